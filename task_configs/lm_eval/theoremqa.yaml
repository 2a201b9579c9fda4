include: _boxed_answer_template
task: theoremqa
dataset_kwargs:
  benchmark: theoremqa
metadata:
  version: 1
