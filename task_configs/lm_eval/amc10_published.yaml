include: _boxed_answer_template
task: amc10_published
dataset_kwargs:
  benchmark: amc10_published
metadata:
  version: 1
