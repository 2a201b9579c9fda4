"""Which strategies there are. Every user of a host runs this, so it imports none of them."""

from importlib.metadata import entry_points

ENTRY_POINT_GROUP = "booststep.strategies"
BUILT_IN = {
    "zero_shot": "booststep_harness.strategies.zero_shot:ZeroShot",
    "few_shot": "booststep_harness.strategies.few_shot:FewShot",
    "self_consistency": "booststep_harness.strategies.self_consistency:SelfConsistency",
    "stepwise": "booststep_harness.strategies.stepwise:Stepwise",
    "booststep": "booststep_harness.strategies.booststep:BoostStep",
    "lookahead": "booststep_harness.strategies.lookahead:Lookahead",
    "tree": "booststep_harness.strategies.tree:Tree",
    "dpmn": "booststep_harness.strategies.dpmn:Dpmn",
    "vanilla_few_shot": "booststep_harness.strategies.vanilla_few_shot:VanillaFewShot",
}


def strategy_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names)]))
