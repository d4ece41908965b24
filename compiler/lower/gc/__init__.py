"""The compiler's half of garbage collection: safepoints, and the roots that are live at them."""

from compiler.lower.gc.roots import Roots, live_roots
from compiler.lower.gc.safepoints import insert_safepoints

__all__ = ["Roots", "insert_safepoints", "live_roots"]
