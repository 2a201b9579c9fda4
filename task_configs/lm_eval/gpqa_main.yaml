include: _boxed_answer_template
task: gpqa_main
dataset_kwargs:
  benchmark: gpqa_main
metadata:
  version: 1
