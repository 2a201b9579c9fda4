include: _boxed_answer_template
task: mathverse
doc_to_image: !function booststep_harness.hosts.lm_eval.tasks.pictures
dataset_kwargs:
  benchmark: mathverse
metadata:
  version: 1
