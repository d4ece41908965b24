"""Compiles a piece of our own IR for this processor. Users' IR never comes here."""

from functools import cache
from typing import Any

import llvmlite.binding as llvm


@cache
def _engine(text: str) -> Any:
    """Cached for good, since the code lives only as long as its engine."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(text), machine)
    engine.finalize_object()
    return engine


def function_address(text: str, name: str) -> int:
    return int(_engine(text).get_function_address(name))
