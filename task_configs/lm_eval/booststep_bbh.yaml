include: _boxed_answer_template
task: booststep_bbh
dataset_kwargs:
  benchmark: booststep_bbh
metadata:
  version: 1
