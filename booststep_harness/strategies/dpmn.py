"""DPMN (Tavangari and Kolfati, 2026, algorithm 1): a router mixes each question's examples."""

from dataclasses import replace

from booststep_harness.dpmn.support import Candidates, SupportSet, human_places
from booststep_harness.settings import Settings
from booststep_harness.strategies.with_kit import KitStrategy


class Dpmn(KitStrategy):
    options = (*KitStrategy.options, "sets", "marginalize", "router", "mix")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.kit.say_what_differs()

    def choose(self, candidates: Candidates) -> tuple[float, list[SupportSet]]:
        mix = self.kit.mix_for(candidates)
        (sets,) = candidates.sets([human_places(mix, self.settings.k)], self.settings.sets)
        if not self.settings.marginalize:
            sets = [replace(max(sets, key=lambda each: each.weight), weight=1.0)]
        return round(mix, 4), sets
