include: _boxed_answer_template
task: booststep_aime24
dataset_kwargs:
  benchmark: booststep_aime24
metadata:
  version: 1
