"""Builds one text with gcc and with phiscope, and says where the two differ."""

import re
import subprocess
import tempfile
from difflib import unified_diff
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import compiler
from compiler.frontend.c.clang import target_flags
from compiler.link.lld import corrections_object
from compiler.support.limits import Limits
from compiler.support.options import Options, RunOptions
from compiler.toolchain import LIBRARY
from compiler.toolchain.libraries import Library, archives

CHAR = {"riscv64": "-funsigned-char", "x86_64": "-fsigned-char"}
CONFIGURATIONS = [Options(target=target, opt=opt) for target in CHAR for opt in (0, 2)]
ON_RV32 = [Options(target="riscv32", opt=opt) for opt in (0, 2)]

_LIMITS = Limits(run_seconds=120)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"(.+?)".*', re.MULTILINE)
# A float that does not fit its integer gives each processor's own result.
_TRAPS = ("-fsanitize=float-cast-overflow", "-fsanitize-undefined-trap-on-error")
_GCC = ("-w", "-Wno-psabi", "-ffp-contract=off", *_TRAPS)
_START = """
.globl _start
_start:
    la a0, main
    lw a1, 0(sp)
    addi a2, sp, 4
    tail __libc_start_main
"""


class Program(NamedTuple):
    source: str
    language: str = "c"
    stdin: bytes = b""
    char_matters: bool = True  # if not, one build by gcc serves both targets


class Behaviour(NamedTuple):
    status: int
    stdout: str


class NoReferenceError(Exception):
    """gcc's build did not end by itself, so there is nothing to compare with."""


def with_headers(source, folder, within=()):
    """Pastes in each `#include "…"` that the folder has, since clang sees no file of ours."""

    def paste(include):
        name = include[1]
        if name in within or not (folder / name).is_file():
            return include[0]
        return with_headers((folder / name).read_text("utf-8"), folder, (*within, name))

    return _INCLUDE.sub(paste, source)


def reference(program, char, patience=60):
    """What gcc's build does on this machine, with that flag for the sign of `char`."""
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / "program"
        gcc = ["g++" if program.language == "c++" else "gcc", *_GCC, char]
        command = [*gcc, "-x", program.language, "-", "-o", built, "-lm"]
        subprocess.run(command, input=program.source.encode(), check=True)
        return _behaviour([built], program, patience)


def rv32_reference(program, patience=60):
    """What the cross gcc's build does under qemu. This machine's own has a longer `long`."""
    headers = [flag for flag in target_flags("c", "riscv32", str(LIBRARY)) if "/libc/" in flag]
    gcc = ["riscv64-linux-gnu-gcc", "-march=rv32imafd", "-mabi=ilp32d", "-mno-relax", "-fno-pic"]
    with tempfile.TemporaryDirectory() as folder:
        built, start, corrections = (Path(folder) / name for name in ("program", "s.s", "c.o"))
        start.write_text(_START)
        corrections.write_bytes(corrections_object("riscv32"))
        command = [*gcc, *_GCC, "-static", "-nostdlib", *headers, "-o", built, start]
        command += ["-x", "c", "-", "-x", "none", corrections, "-Wl,--gc-sections,--start-group"]
        command += [*archives(Library("c", "riscv32")), "-Wl,--end-group"]
        made = subprocess.run(command, input=program.source.encode(), capture_output=True)
        if b"__int128" in made.stderr:
            raise NoReferenceError("needs a 64-bit target")
        assert not made.returncode, made.stderr.decode()
        return _behaviour(["qemu-riscv32", built], program, 4 * patience)


def _behaviour(command, program, patience):
    try:
        ran = subprocess.run(command, input=program.stdin, capture_output=True, timeout=patience)
    except subprocess.TimeoutExpired:
        raise NoReferenceError("does not end at once") from None
    if ran.returncode < 0:
        raise NoReferenceError("is undefined")
    return Behaviour(ran.returncode, ran.stdout.decode(errors="replace"))


def difference(program, options, expected, engine="sim"):
    """None if our own pipeline's build behaves as expected, or else what went wrong."""
    try:
        compilation = compiler.compile(
            program.source, options, language=program.language, limits=_LIMITS, trace=False
        ).check()
        if compilation.trace.manifest.lane != options.lane:
            return f"left our pipeline: {compilation.diagnostics[-1].message}"
        result = compilation.run(program.stdin, RunOptions(engine=engine))
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    if result.outcome != "exit":
        return f"{result.outcome} at line {result.line}: {result.message}"
    if result.stdout != expected.stdout:
        lines = unified_diff(expected.stdout.splitlines(True), result.stdout.splitlines(True), n=0)
        return "wrong output:\n" + "".join(islice(lines, 2, 12))
    if result.exit_code != expected.status:
        return f"wrong status: {result.exit_code}, not {expected.status}"
    return None


def differences(program, configurations=CONFIGURATIONS, patience=60):
    """A line for each configuration that goes wrong. Raises NoReferenceError."""
    built = cache(lambda char: reference(program, char, patience))
    built_for_rv32 = cache(lambda: rv32_reference(program, patience))

    def expected(target):
        if target == "riscv32":
            return built_for_rv32()
        return built(CHAR[target if program.char_matters else "x86_64"])

    return [
        f"{_flags(options)}: {found}"
        for options in configurations
        if (found := difference(program, options, expected(options.target)))
    ]


def _flags(options):
    flags = f"--target {options.target} -O{options.opt} --regalloc {options.regalloc}"
    flags += f" --phi {options.phi}" + " --verify" * options.verify
    return flags + (f" --registers {options.registers}" if options.registers else "")
