from mmengine.config import read_base

with read_base():
    from booststep_harness.task_configs.opencompass.parts import (
        amc12,
        from_environment,
        infer,
        summarizer,
    )

models = [from_environment]
datasets = [amc12]
