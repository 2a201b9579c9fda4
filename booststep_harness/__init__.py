"""Prompting strategies, measured inside the evaluation harness you already use."""

__version__ = "0.4.0"
