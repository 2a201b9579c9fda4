include: _boxed_answer_template
task: math500_level5
dataset_kwargs:
  benchmark: math500_level5
metadata:
  version: 1
