"""VLMEvalKit, upstream or as ms-vlmeval: the `booststep` models."""
