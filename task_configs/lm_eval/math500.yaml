include: _boxed_answer_template
task: math500
dataset_kwargs:
  benchmark: math500
metadata:
  version: 1
