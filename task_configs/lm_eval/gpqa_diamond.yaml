include: _boxed_answer_template
task: gpqa_diamond
dataset_kwargs:
  benchmark: gpqa_diamond
metadata:
  version: 1
