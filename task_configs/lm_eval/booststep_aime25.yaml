include: _boxed_answer_template
task: booststep_aime25
dataset_kwargs:
  benchmark: booststep_aime25
metadata:
  version: 1
