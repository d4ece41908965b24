"""Monomorphisation: a copy of each generic function for each list of types that it is used at."""

from compiler.frontend.rx.mono.collect import monomorphise
from compiler.frontend.rx.mono.instances import Instances, Specialised

__all__ = ["Instances", "Specialised", "monomorphise"]
