"""What LLVM knows of a processor: whether its names exist, and which engines can run its code."""

import re
from functools import lru_cache
from typing import NamedTuple

import llvmlite.binding as llvm

from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.process import LlvmError, run
from compiler.support.diagnostics import UsageError, did_you_mean
from compiler.support.processor import Processor, baseline, feature_list
from compiler.targets import NATIVE_TARGET, TARGETS
from compiler.toolchain import runner

_TRIPLE = re.compile(r"[\w.]{1,32}(?:-[\w.]{0,32}){1,4}", re.ASCII)
_LISTED = re.compile(r"(?m)^  (\S+) +- ")
_MOST_FEATURES = 512
_NAMED = 4

# What the simulator has beyond the target's own. It would misread AVX as SSE, and its counters
# take every RISC-V instruction to be four bytes long.
_SIMULATED = {"cx16", "crc32", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"}
_SIMULATED |= {"a", "zaamo", "zalrsc", "zifencei"}
_OTHER_CONVENTION = {"soft-float"}  # it passes floats in other registers


class Architecture(NamedTuple):
    data_layout: str
    cpus: list[str]
    features: list[str]


@lru_cache(64)
def architecture(triple: str) -> Architecture:
    try:
        if not _TRIPLE.fullmatch(triple):
            raise LlvmError
        (output,) = run(tasks.describe(triple))
    except LlvmError:
        example = "a triple looks like `aarch64-linux-gnu`"
        raise UsageError(f"LLVM has no code generator for `{triple[:80]}`: {example}") from None
    cpus, _, features = output.log.partition("Available features")
    return Architecture(output.result.decode(), _LISTED.findall(cpus), _LISTED.findall(features))


def target_lines(processor: Processor) -> str:
    target, triple = processor.target, processor.triple
    layout = target.data_layout if target else architecture(triple).data_layout
    return f'target datalayout = "{layout}"\ntarget triple = "{triple}"\n'


def check_processor(processor: Processor) -> None:
    """Raises UsageError. LLVM itself would ignore a wrong name, or abort."""
    if processor.is_baseline:
        return
    if processor.architecture.startswith("spirv"):
        raise UsageError("SPIR-V is not a processor's assembly, and the views cannot show it")
    features = [feature[1:] for feature in feature_list(processor.features)]
    if len(features) > _MOST_FEATURES:
        raise UsageError(f"{len(features)} features are more than the limit of {_MOST_FEATURES}")
    for name in filter(None, [processor.cpu]):
        _check_name(name, "cpu", processor)
    for name in features:
        _check_name(name, "feature", processor)
    _smallest_program(processor)


def _check_name(name: str, kind: str, processor: Processor) -> None:
    def names(triple: str) -> list[str]:
        return architecture(triple).cpus if kind == "cpu" else architecture(triple).features

    if name in (known := names(processor.triple)):
        return
    homes = (
        f"{t.name} has it: choose that target"
        for t in TARGETS.values()
        if name in names(t.llvm.triple)
    )
    hint = next(homes, "") or did_you_mean(name, known) or f"there are: {', '.join(known[:200])}"
    raise UsageError(f"{processor.architecture} has no {kind} `{name[:80]}`; {hint}")


@lru_cache(64)
def _smallest_program(processor: Processor) -> str:
    text = target_lines(processor) + "define void @f() {\n  ret void\n}\n"
    try:
        (output,) = run(tasks.emit_assembly(text, processor, 2, ()))
    except LlvmError as error:
        reason = str(error).removeprefix("LLVM ERROR: ").partition("\n")[0]
        raise UsageError(f"LLVM cannot compile for {processor.title}: {reason}") from None
    return output.result.decode(errors="replace")


@lru_cache(64)
def extensions(processor: Processor) -> frozenset[str]:
    """Of a target's processor: its features, with all that they and the cpu imply."""
    if isa := re.search(r'\.attribute\s+5, "rv\d+(\w+)"', _smallest_program(processor)):
        return frozenset(re.sub(r"\d+p\d+$", "", each) for each in isa[1].split("_"))
    # Only RISC-V's assembly lists them. For the others, clang writes them into its IR.
    arguments = ["clang", "-cc1", "-triple", processor.triple, "-emit-llvm", "-o", "-", "f.c"]
    arguments += ["-target-cpu", processor.cpu] * (processor.cpu != "generic")
    arguments += [w for each in feature_list(processor.features) for w in ("-target-feature", each)]
    with runner.scratch_folder() as folder:
        (folder / "f.c").write_text("void f(void) {}")
        finished = runner.run(runner.Command(arguments, folder))
    listed = re.search(r'"target-features"="([^"]*)"', finished.output.decode())
    if not listed:
        raise UsageError(f"clang does not know the features of {processor.title}")
    return frozenset(each[1:] for each in listed[1].split(",") if each.startswith("+"))


def refusals(processor: Processor) -> dict[str, str]:
    """For each engine that cannot run this processor's code: why, and which settings would."""
    if processor.is_baseline:
        return {}
    target, start = processor.target_name, f"this code is for {processor.title}"
    if not target:
        advice = f"clear `triple`, `cpu` and `features` to run it as {' or '.join(TARGETS)} Linux"
        return dict.fromkeys(("sim", "native"), f"{start}, which no engine runs: {advice}")
    has, usual = extensions(processor), extensions(baseline(target))
    clear = "clear `cpu` and `features`"
    if needed := usual - has - {"cx8", "mmx", "fxsr", "cmov"}:  # these play no part in the ABI
        reason = f"{start}, but the runtime and libraries need {_some(needed)}: {clear}"
        return dict.fromkeys(("sim", "native"), reason)
    if other := has & _OTHER_CONVENTION:
        reason = f"{start}, but the runtime and libraries were built without {_some(other)}"
        return dict.fromkeys(("sim", "native"), f"{reason}: {clear}")
    found = {}
    if target != NATIVE_TARGET:
        found["native"] = f"{start}, and `native` runs {NATIVE_TARGET}: {clear}"
    else:
        clear += ", or choose the cpu `x86-64-v2`"
        host = llvm.get_host_cpu_features()
        if lacking := {name for name in has if host.get(name) is False}:
            found["native"] = f"{start}, and this machine lacks {_some(lacking)}: {clear}"
    if lacking := set(has - usual - _SIMULATED):
        advice = clear if "native" in found else f"choose the engine `native`, or {clear}"
        found["sim"] = f"{start}, and the simulator lacks {_some(lacking)}: {advice}"
    return found


def _some(names: set[str] | frozenset[str]) -> str:
    more = len(names) - _NAMED
    listed = ", ".join(f"`{name}`" for name in sorted(names)[:_NAMED])
    return listed + f" and {more} more" * (more > 0)
