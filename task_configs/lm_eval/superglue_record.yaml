include: _boxed_answer_template
task: superglue_record
dataset_kwargs:
  benchmark: superglue_record
metadata:
  version: 1
