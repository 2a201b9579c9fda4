include: _boxed_answer_template
task: booststep_demo
dataset_kwargs:
  benchmark: booststep_demo
metadata:
  version: 1
