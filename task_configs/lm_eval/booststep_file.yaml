include: _boxed_answer_template
task: booststep_file
dataset_kwargs:
  benchmark: booststep_file
metadata:
  version: 1
