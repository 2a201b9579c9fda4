include: _boxed_answer_template
task: aime23
dataset_kwargs:
  benchmark: aime23
metadata:
  version: 1
