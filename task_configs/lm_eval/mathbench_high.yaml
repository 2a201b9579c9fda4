include: _boxed_answer_template
task: mathbench_high
dataset_kwargs:
  benchmark: mathbench_high
metadata:
  version: 1
