# The seven benchmarks of table 1 in the BoostStep paper. Each counts equally, whatever its size.
group: booststep_table1
task: [math500, amc12, amc10_published, aqua, mathbench_college, mathbench_high, olympiadbench]
aggregate_metric_list:
  - { metric: judge_acc, aggregation: mean, weight_by_size: false }
  - { metric: symbolic_acc, aggregation: mean, weight_by_size: false }
metadata:
  version: 1
