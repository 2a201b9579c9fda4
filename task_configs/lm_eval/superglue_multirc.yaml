include: _boxed_answer_template
task: superglue_multirc
dataset_kwargs:
  benchmark: superglue_multirc
metadata:
  version: 1
