include: _boxed_answer_template
task: mathbench_college
dataset_kwargs:
  benchmark: mathbench_college
metadata:
  version: 1
