"""Step banks: read, index, retrieve, and keep a test problem out of its own examples."""

from booststep_harness.bank.bank import Bank
from booststep_harness.bank.catalog import open_bank
from booststep_harness.bank.retriever import Retriever

__all__ = ["Bank", "Retriever", "open_bank"]
