"""Chooses the verdict for a pair of functions."""

from compiler.tools.prove.pair import Pair
from compiler.tools.prove.verdicts import Proof


def decide(pair: Pair, seconds: float) -> Proof:
    detail = f"`{pair.before.name}` has instructions that are not modelled"
    return Proof(stage="", function=pair.before.name, verdict="unknown", detail=detail)
