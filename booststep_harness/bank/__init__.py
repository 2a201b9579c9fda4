"""Step banks: read, index, retrieve, and keep a test problem out of its own examples."""

from booststep_harness.bank.bank import Bank, Retriever
from booststep_harness.bank.catalog import open_bank

__all__ = ["Bank", "Retriever", "open_bank"]
