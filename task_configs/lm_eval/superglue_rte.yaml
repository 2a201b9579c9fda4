include: _boxed_answer_template
task: superglue_rte
dataset_kwargs:
  benchmark: superglue_rte
metadata:
  version: 1
