"""Match compilation: checks that patterns cover every value, and turns them into decision trees."""

from compiler.frontend.rx.matching.stage import Decisions, compile_matches

__all__ = ["Decisions", "compile_matches"]
