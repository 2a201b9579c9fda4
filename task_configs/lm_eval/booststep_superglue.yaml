# SuperGLUE's overall score is the mean of its eight tasks' scores, whatever their sizes.
group: booststep_superglue
task:
  - superglue_boolq
  - superglue_cb
  - superglue_copa
  - superglue_multirc
  - superglue_record
  - superglue_rte
  - superglue_wic
  - superglue_wsc
aggregate_metric_list:
  - { metric: score, aggregation: mean, weight_by_size: false }
  - { metric: symbolic_acc, aggregation: mean, weight_by_size: false }
metadata:
  version: 1
