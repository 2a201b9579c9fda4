include: _boxed_answer_template
task: superglue_copa
dataset_kwargs:
  benchmark: superglue_copa
metadata:
  version: 1
