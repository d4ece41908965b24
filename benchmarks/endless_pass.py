"""A plugin for crowd.py: it computes on a function named `endless` until the server stops it."""

from compiler import register_pass
from compiler.driver.context import Context
from compiler.ir.nodes import Function


@register_pass("endless", after="mem2reg")
def run(function: Function, _: Context) -> None:
    while function.name == "endless":
        pass
