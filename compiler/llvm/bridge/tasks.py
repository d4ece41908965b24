"""The things that we ask of LLVM. Each runs in a child (process.py) and parses its text afresh."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import llvmlite.binding as llvm

from compiler.llvm.bridge.process import LlvmError, Task, run
from compiler.support.processor import Processor

_OWN_DIVIDER = re.compile(r"\n(?:define [^@\n]*)?@(?:\"\\01)?__u?(?:div|mod)ti3\b")


def _machine(processor: Processor, level: int) -> Any:
    machine = llvm.Target.from_triple(processor.triple).create_target_machine(
        processor.cpu,
        processor.features,
        opt=level,
        reloc="static",
        codemodel="small" if processor.target else "default",
        abiname=processor.abi,
    )
    machine.set_asm_verbosity(True)
    return machine


def _parse(text: str) -> Any:
    # A context that the parent has used has already settled that no pass is switched off.
    module = llvm.parse_assembly(text, llvm.create_context())
    module.verify()
    return module


def describe(triple: str) -> Task:
    """The result is the data layout, and the log lists the cpus and features."""

    def work() -> bytes:
        machine = llvm.Target.from_triple(triple).create_target_machine(
            features="+help", codemodel="default"
        )
        return str(machine.target_data).encode()

    return Task(work)


def reprint(text: str, *, incomplete: bool = False) -> Task:
    """Parse and verify, then print in LLVM's one spelling. `incomplete` text gets declarations."""
    return Task(lambda: str(_parse(text)).encode(), ["-allow-incomplete-ir"] * incomplete)


def verify_text(text: str) -> str | None:
    """The error that LLVM's parser or verifier finds in this IR, if any."""
    try:
        run(reprint(text))
    except LlvmError as error:
        return str(error)
    return None


def assemble(text: str) -> Task:
    """To bitcode. Some passes depend on the order of a value's uses, so that is kept."""
    return Task(lambda: bytes(_parse(text).as_bitcode()), ["-preserve-bc-uselistorder"])


def disassemble(bitcode: bytes, flags: Sequence[str]) -> Task:
    return Task(lambda: str(llvm.parse_bitcode(bitcode)).encode(), flags)


def optimize(text: str, processor: Processor, level: int, flags: Sequence[str]) -> Task:
    return Task(partial(_optimize, text, processor, level), flags)


def emit_assembly(text: str, processor: Processor, level: int, flags: Sequence[str]) -> Task:
    return Task(partial(_emit_assembly, text, processor, level), _code_flags(text, flags))


def emit_object(text: str, processor: Processor, level: int, flags: Sequence[str]) -> Task:
    return Task(partial(_emit_object, text, processor, level), _code_flags(text, flags))


def _code_flags(text: str, flags: Sequence[str]) -> list[str]:
    # A program's own `__divti3` may well divide, or do something else, so LLVM must not call it.
    in_line = ["-expand-div-rem-bits=64"] * bool(_OWN_DIVIDER.search(text))
    return ["-trap-unreachable", *in_line, *flags]  # no block may fall off its end


def _optimize(text: str, processor: Processor, level: int) -> bytes:
    module = _parse(text)
    tuning = llvm.create_pipeline_tuning_options(speed_level=level)
    tuning.loop_vectorization = tuning.slp_vectorization = level >= 2
    builder = llvm.create_pass_builder(_machine(processor, max(level, 2)), tuning)
    builder.getModulePassManager().run(module, builder)
    return str(module).encode()


def _emit_assembly(text: str, processor: Processor, level: int) -> bytes:
    return str(_machine(processor, level).emit_assembly(_parse(text))).encode()


def _emit_object(text: str, processor: Processor, level: int) -> bytes:
    return bytes(_machine(processor, level).emit_object(_parse(text)))
