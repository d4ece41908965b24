"""The source's variables at any row of any stage: their values, or why there is none.

The program is compiled again with a journal (history.py). Each row then inherits, pass by pass,
what was known at the row that it came from (steps.py). docs/internals/debugger.md has the method.
"""

from compiler.tools.debug.variables.describe import (
    Described,
    Frame,
    SourceFrame,
    Variable,
    Variables,
)
from compiler.tools.debug.variables.recompile import find_variables

__all__ = ["Described", "Frame", "SourceFrame", "Variable", "Variables", "find_variables"]
