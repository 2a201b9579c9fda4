from mmengine.config import read_base

with read_base():
    from booststep_harness.task_configs.opencompass.parts import (
        from_environment,
        infer,
        math500,
        summarizer,
    )

models = [from_environment]
datasets = [math500]
