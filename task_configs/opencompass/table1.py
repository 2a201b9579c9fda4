"""Table 1 of the BoostStep paper: three strategies on seven benchmarks."""

from mmengine.config import read_base

with read_base():
    from booststep_harness.task_configs.opencompass.parts import (
        amc10_published,
        amc12,
        aqua,
        booststep,
        few_shot,
        infer,
        math500,
        mathbench_college,
        mathbench_high,
        olympiadbench,
        summarizer,
        zero_shot,
    )

models = [zero_shot, few_shot, booststep]
datasets = [math500, amc12, amc10_published, aqua, mathbench_college, mathbench_high, olympiadbench]
summarizer["summary_groups"] = [dict(name="mean", subsets=[each["abbr"] for each in datasets])]
