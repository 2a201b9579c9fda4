include: _boxed_answer_template
task: superglue_wic
dataset_kwargs:
  benchmark: superglue_wic
metadata:
  version: 1
