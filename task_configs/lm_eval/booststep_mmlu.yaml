include: _boxed_answer_template
task: booststep_mmlu
dataset_kwargs:
  benchmark: booststep_mmlu
metadata:
  version: 1
