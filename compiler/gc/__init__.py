"""The compiler's half of garbage collection: safepoints, and the roots that are live at them."""

from compiler.gc.roots import Roots, live_roots
from compiler.gc.safepoints import insert_safepoints

__all__ = ["Roots", "insert_safepoints", "live_roots"]
