"""lm-evaluation-harness: the `booststep` model and our tasks."""
