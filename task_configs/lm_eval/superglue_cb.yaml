include: _boxed_answer_template
task: superglue_cb
dataset_kwargs:
  benchmark: superglue_cb
metadata:
  version: 1
