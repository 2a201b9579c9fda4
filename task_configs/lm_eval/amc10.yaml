include: _boxed_answer_template
task: amc10
dataset_kwargs:
  benchmark: amc10
metadata:
  version: 1
