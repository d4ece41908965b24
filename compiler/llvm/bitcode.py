"""Bitcode, which opens as the IR that it stands for."""

import llvmlite.binding as llvm

from compiler.llvm.bridge.process import LlvmError, Task, run
from compiler.support.diagnostics import Diagnostic, SourceError
from compiler.support.limits import Limits
from compiler.support.source import over_limit

_BYTES_PER_BYTE_OF_TEXT = 8  # at most; a module's text is nearly always the longer


def disassemble(data: bytes, limits: Limits) -> str:
    over = over_limit(limits, "source_bytes")
    if len(data) > _BYTES_PER_BYTE_OF_TEXT * limits.source_bytes:
        raise SourceError(Diagnostic(f"the bitcode has {len(data)} bytes, {over}"))
    try:
        (output,) = run(Task(lambda: str(llvm.parse_bitcode(data)).encode()))
    except LlvmError as error:
        reason = " ".join(str(error).removeprefix("LLVM bitcode parsing error").split())[:300]
        raise SourceError(Diagnostic(f"LLVM 22 cannot read this bitcode: {reason}")) from None
    text = output.result.removeprefix(b"; ModuleID = ''\n").removeprefix(
        b"; ModuleID = '<string>'\n"
    )
    if len(text) > limits.source_bytes:
        raise SourceError(Diagnostic(f"as text the bitcode has {len(text)} bytes, {over}"))
    return text.decode(errors="replace")
