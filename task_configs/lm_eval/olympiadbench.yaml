include: _boxed_answer_template
task: olympiadbench
dataset_kwargs:
  benchmark: olympiadbench
metadata:
  version: 1
