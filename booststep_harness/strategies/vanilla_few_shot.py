"""DPMN's baseline: one call, with examples drawn at random from the same human pool."""

from booststep_harness.dpmn.support import Candidates, SupportSet
from booststep_harness.strategies.with_kit import KitStrategy


class VanillaFewShot(KitStrategy):
    def choose(self, candidates: Candidates) -> tuple[None, list[SupportSet]]:
        return None, [candidates.random_set()]
