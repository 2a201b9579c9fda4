"""Adapters for evaluation harnesses. They translate, and nothing else imports a harness."""
