"""The things that we ask of LLVM. Each runs in a child (process.py) and parses its text afresh."""

from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm

from compiler.llvm.bridge.process import LlvmError, Task, run
from compiler.support.options import Options
from compiler.targets import TARGETS, TargetName

_CODE_FLAGS = (
    "-trap-unreachable",  # so that no block falls off its end
    "-expand-div-rem-bits=64",  # divide wider integers in line: the runtime has no __divti3
)


def target_lines(target: TargetName) -> str:
    record = TARGETS[target]
    return f'target datalayout = "{record.data_layout}"\ntarget triple = "{record.llvm.triple}"\n'


def _machine(target: TargetName) -> Any:
    wanted = TARGETS[target].llvm
    machine = llvm.Target.from_triple(wanted.triple).create_target_machine(
        wanted.cpu, wanted.features, opt=2, reloc="static", codemodel="small", abiname=wanted.abi
    )
    machine.set_asm_verbosity(True)
    return machine


def _parse(text: str) -> Any:
    module = llvm.parse_assembly(text)
    module.verify()
    return module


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


def optimize(text: str, options: Options, flags: Sequence[str]) -> Task:
    def work() -> bytes:
        module = _parse(text)
        tuning = llvm.create_pipeline_tuning_options(speed_level=options.opt)
        tuning.loop_vectorization = tuning.slp_vectorization = options.opt >= 2
        builder = llvm.create_pass_builder(_machine(options.target), tuning)
        builder.getModulePassManager().run(module, builder)
        return str(module).encode()

    return Task(work, flags)


def emit_assembly(text: str, options: Options, flags: Sequence[str]) -> Task:
    def work() -> bytes:
        return str(_machine(options.target).emit_assembly(_parse(text))).encode()

    return Task(work, [*_CODE_FLAGS, *flags, f"-x86-asm-syntax={options.syntax}"])


def emit_object(text: str, options: Options, flags: Sequence[str]) -> Task:
    def work() -> bytes:
        return bytes(_machine(options.target).emit_object(_parse(text)))

    return Task(work, [*_CODE_FLAGS, *flags])
