include: _boxed_answer_template
task: amc12
dataset_kwargs:
  benchmark: amc12
metadata:
  version: 1
