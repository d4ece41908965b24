"""The phiscope compiler: a library that never imports the web application.

The names in `__all__` are promised to stay; every other module is private. They load on first
use, so that a program that only reads traces does not load LLVM.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from compiler.analysis.dominators import dominators
    from compiler.analysis.loops import loops
    from compiler.compilation import Compilation, compile, resume
    from compiler.driver.context import Context
    from compiler.driver.stages import StageError
    from compiler.execute.result import RunResult
    from compiler.ir.builder import Builder
    from compiler.ir.nodes import Block, Function, Instr
    from compiler.ir.ops import Op
    from compiler.ir.types import IntType
    from compiler.ir.values import ConstInt, Value, const
    from compiler.plugins import load_plugin, register_pass
    from compiler.support.diagnostics import CannotRunError, Diagnostic, SourceError, UsageError
    from compiler.support.fingerprint import version
    from compiler.support.limits import Limits
    from compiler.support.options import Options, RunOptions
    from compiler.tools.bisect import Verdict, bisect
    from compiler.tools.call import call
    from compiler.trace.manifest import Trace

_HOMES = {
    "analysis.dominators": "dominators",
    "analysis.loops": "loops",
    "tools.bisect": "Verdict bisect",
    "tools.call": "call",
    "compilation": "Compilation compile resume",
    "driver.context": "Context",
    "support.diagnostics": "CannotRunError Diagnostic SourceError UsageError",
    "driver.stages": "StageError",
    "execute.result": "RunResult",
    "support.fingerprint": "version",
    "ir.builder": "Builder",
    "ir.nodes": "Block Function Instr",
    "ir.ops": "Op",
    "ir.types": "IntType",
    "ir.values": "ConstInt Value const",
    "support.limits": "Limits",
    "support.options": "Options RunOptions",
    "plugins": "load_plugin register_pass",
    "trace.manifest": "Trace",
}

__all__ = [
    "Block",
    "Builder",
    "CannotRunError",
    "Compilation",
    "ConstInt",
    "Context",
    "Diagnostic",
    "Function",
    "Instr",
    "IntType",
    "Limits",
    "Op",
    "Options",
    "RunOptions",
    "RunResult",
    "SourceError",
    "StageError",
    "Trace",
    "UsageError",
    "Value",
    "Verdict",
    "bisect",
    "call",
    "compile",
    "const",
    "dominators",
    "load_plugin",
    "loops",
    "register_pass",
    "resume",
    "version",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
