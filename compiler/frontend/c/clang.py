"""Runs clang on the user's text, in a file system that holds only that and the toolchain."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from math import ceil
from pathlib import Path
from typing import NamedTuple

from compiler.frontend.c.headers import EVERY_HEADER, leading_includes
from compiler.support.disk_cache import kept_on_disk
from compiler.support.limits import MIB, Limits
from compiler.support.processor import Processor, feature_list
from compiler.targets import TargetName
from compiler.toolchain import LIBRARY
from compiler.toolchain.runner import (
    Command,
    Running,
    can_start_ahead,
    run,
    scratch_folder,
    start,
    start_ahead,
)

MAIN_FILES = {"c": "main.c", "c++": "main.cpp"}
HEADERS = "/toolchain"  # where clang sees the toolchain's files

_OUTPUT_BYTES = 64 * MIB

_ALWAYS = (
    *("--no-default-config", "-fno-crash-diagnostics"),
    *("-Xclang", "-working-directory=/source", "-fdebug-compilation-dir=/source"),
    *("-fno-caret-diagnostics", "-fdiagnostics-print-source-range-info"),
    # At -O0 clang forbids all inlining. At -O2 without its passes, the IR is fit to optimise.
    *("-O2", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-g"),
    *("-gno-key-instructions", "-fno-pic", "-fno-stack-protector", "-fno-unwind-tables"),
)
_MUSL_NAMES = {r"i\d86": "x86", "amd64": "x86_64", "arm64|aarch64": "aarch64", "arm|thumb": "arm"}
_MUSL_NAMES |= {
    "(ppc|powerpc)64": "powerpc64",
    "ppc": "powerpc",
    "mips64": "mips64",
    "mips": "mips",
}
_WITHOUT_HINTS = ("-Xclang", "-disable-lifetime-markers")
# Recent compilers refuse these, but textbooks and contest entries are full of them.
_ONLY_WARNINGS = """
    implicit-int implicit-function-declaration int-conversion incompatible-pointer-types
    incompatible-function-pointer-types return-mismatch c++11-narrowing register
    reserved-user-defined-literal"""
# How the toolchain configures libc++ when it builds it: the headers must agree.
_LIBCXX = """
    ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS HAS_MONOTONIC_CLOCK HAS_TERMINAL HAS_MUSL_LIBC
    DISABLE_VISIBILITY_ANNOTATIONS HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0 HAS_FILESYSTEM
    HAS_RANDOM_DEVICE HAS_LOCALIZATION HAS_UNICODE HAS_WIDE_CHARACTERS HAS_NO_STD_MODULES
    HAS_TIME_ZONE_DATABASE PSTL_BACKEND_SERIAL HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE
    ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE"""


class Job(NamedTuple):
    source: str
    language: str
    target: TargetName
    processor: Processor
    flags: Sequence[str]  # the user's
    limits: Limits
    hints: bool  # lifetimes, which only LLVM's passes use


class Runs(NamedTuple):
    """clang gives one result a run, so the runs go side by side."""

    ir: Running
    tree: Running | None = None
    preprocessor: Running | None = None


class _Ready(NamedTuple):
    folder: Path
    runs: list[Running]
    stack: ExitStack


_ready: list[_Ready] = []


def expect_translation() -> None:
    """Starts clang for a text that is still to come. The caller must `dismiss` it in the end."""
    if can_start_ahead():
        with ExitStack() as stack:
            folder = _new_folder(stack)
            command = _confined(folder, ["clang"])
            runs = [stack.enter_context(start_ahead(command)) for _ in Runs._fields]
            _ready.append(_Ready(folder, runs, stack.pop_all()))


def dismiss() -> None:
    while _ready:
        _ready.pop().stack.close()


@contextmanager
def translating(job: Job, *, views: bool) -> Iterator[Runs]:
    if not all((each.folder / "overlay.json").exists() for each in _ready):
        dismiss()  # it waited so long that its folder was tidied away
    folder, waiting, stack = _ready.pop() if _ready else (None, [], ExitStack())

    def begin(command: Command) -> Running:
        if not waiting or (running := waiting.pop()).wait(0):  # it may have been killed
            return stack.enter_context(start(command))
        running.proceed(command)
        return running

    with stack:
        folder = folder or _new_folder(stack)
        _lay_out(folder, job)
        main = ("-x", job.language, MAIN_FILES[job.language])
        parse = (*_precompiled_headers(folder, job), *main)
        actions = [("-S", "-emit-llvm", "-o", "-", *parse)]
        if views:
            actions += [
                ("-fsyntax-only", "-Xclang", "-ast-dump", "-w", *parse),
                ("-E", "-w", *main),
            ]
        yield Runs(*(begin(_command(folder, job, each)) for each in actions))


def _new_folder(stack: ExitStack) -> Path:
    folder = stack.enter_context(scratch_folder())
    (folder / "source").mkdir()
    (folder / "overlay.json").touch()
    return folder


def _lay_out(folder: Path, job: Job) -> None:
    source = folder / "source"
    if job.language == "c++":
        (source / "extra" / "bits").mkdir(parents=True)
        (source / "extra" / "bits" / "stdc++.h").write_text(EVERY_HEADER)
    (source / MAIN_FILES[job.language]).write_text(job.source, "utf-8")
    roots = [
        {"type": "directory-remap", "name": name, "external-contents": str(path)}
        for name, path in (("/source", source), (HEADERS, LIBRARY))
    ]
    overlay = {"version": 0, "redirecting-with": "redirect-only", "use-external-names": False}
    (folder / "overlay.json").write_text(
        json.dumps({**overlay, "roots": roots}, ensure_ascii=False), "utf-8"
    )


def _command(folder: Path, job: Job, action: Sequence[str]) -> Command:
    arguments = ["clang", "-ivfsoverlay", str(folder / "overlay.json"), *_flags(job), *action]
    return _confined(folder, arguments)._replace(
        seconds=ceil(job.limits.clang_seconds),
        memory_bytes=job.limits.clang_bytes,
        file_bytes=_OUTPUT_BYTES,
    )


def _confined(folder: Path, arguments: Sequence[str]) -> Command:
    return Command(
        arguments,
        folder / "source",
        readable=[folder / "overlay.json"],
        environment={"SOURCE_DATE_EPOCH": "0"},  # `__TIME__` must not change the result
    )


def target_flags(language: str, target: str, root: str = HEADERS) -> list[str]:
    """The target, and its headers under `root`."""
    family = re.sub(r"(?<!aarch)(?:_?64|32)$", "", target)
    libc = (f"{target}-linux-musl", "generic-musl", f"{family}-linux-any", "any-linux-any")
    folders = ["include", *(f"libc/include/{name}" for name in libc), "libunwind/include"]
    flags = [f"--target={target}-linux-musl", "-nostdinc"]
    if language == "c++":
        folders[:0] = ["libcxx/include", "libcxxabi/include"]
        flags += [f"-D_LIBCPP_{setting}" for setting in _LIBCXX.split()]
        flags += ["-D_LIBCXXABI_DISABLE_VISIBILITY_ANNOTATIONS", "-isystem/source/extra"]
    return flags + [f"-isystem{root}/{name}" for name in folders]


def _flags(job: Job) -> list[str]:
    ours = [*_processor_flags(job), *_ALWAYS, *_WITHOUT_HINTS * (not job.hints)]
    if not {"-Werror", "-pedantic-errors"} & {*job.flags}:
        ours += [f"-Wno-error={name}" for name in _ONLY_WARNINGS.split()]
    # Last, so that `-ffast-math` does not undo it: the targets would round differently.
    contraction = [flag for flag in job.flags if flag.startswith("-ffp-contract=")]
    return [*ours, *job.flags, "-ffp-contract=off", *contraction, "-Wno-overriding-option"]


def _processor_flags(job: Job) -> list[str]:
    """Another system's triple still gets musl's headers: its code is only for reading."""
    processor, name = job.processor, job.processor.architecture
    if processor.target:
        flags = target_flags(job.language, job.target)
    else:
        musl = next((musl for like, musl in _MUSL_NAMES.items() if re.match(like, name)), name)
        flags = [*target_flags(job.language, musl), f"--target={processor.triple}"]
    if not processor.is_baseline:
        if processor.cpu not in ("", "generic"):
            flag = "-march" if re.match(r"x86|amd64|i\d86|mips|loongarch|s390", name) else "-mcpu"
            flags.append(f"{flag}={processor.cpu}")
        for feature in feature_list(processor.features):
            flags += ["-Xclang", "-target-feature", "-Xclang", feature]
    return flags


class _NotPrecompiledError(Exception):
    pass


def _precompiled_headers(folder: Path, job: Job) -> list[str]:
    """The flags that load the C++ headers with which the text starts, parsed once and kept.

    That saves seconds at each edit, and keeps the headers' hundred megabytes out of the tree's
    dump. The text's own `#include` lines then meet their guards.
    """
    includes = leading_includes(job.source) if job.language == "c++" else ""
    if not includes:
        return []
    (folder / "source" / "extra" / "leading.h").write_text(includes, "utf-8")

    def precompile() -> bytes:
        action = ("-x", "c++-header", "extra/leading.h", "-w", "-o", "-")
        finished = run(_command(folder, job, ("-fpch-instantiate-templates", *action)))
        if finished.status:
            raise _NotPrecompiledError
        return finished.output

    key = sha256(json.dumps([includes, _flags(job)]).encode()).hexdigest()[:32]
    try:
        compiled = kept_on_disk(f"headers-{key}", bytes, precompile, large=True)
    except _NotPrecompiledError:
        return []  # the usual run will report the error at its line
    (folder / "source" / "leading.pch").write_bytes(compiled)
    flags = ("-include-pch", "/source/leading.pch", "-fno-validate-pch")  # the key has done that
    return [word for flag in flags for word in ("-Xclang", flag)]
