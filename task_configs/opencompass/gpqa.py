from mmengine.config import read_base

with read_base():
    from booststep_harness.task_configs.opencompass.parts import (
        from_environment,
        gpqa_diamond,
        infer,
        summarizer,
    )

models = [from_environment]
datasets = [gpqa_diamond]
