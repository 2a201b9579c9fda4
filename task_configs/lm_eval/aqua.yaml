include: _boxed_answer_template
task: aqua
dataset_kwargs:
  benchmark: aqua
metadata:
  version: 1
