include: _boxed_answer_template
task: mathvision
doc_to_image: !function booststep_harness.hosts.lm_eval.tasks.pictures
dataset_kwargs:
  benchmark: mathvision
metadata:
  version: 1
