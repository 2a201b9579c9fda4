include: _boxed_answer_template
task: superglue_boolq
dataset_kwargs:
  benchmark: superglue_boolq
metadata:
  version: 1
