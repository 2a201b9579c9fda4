include: _boxed_answer_template
task: superglue_wsc
dataset_kwargs:
  benchmark: superglue_wsc
metadata:
  version: 1
