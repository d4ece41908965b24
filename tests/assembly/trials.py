"""Whole programs through the assembler. Each trial returns what went wrong, or nothing."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from compiler import Options, compile
from compiler.toolchain import runner
from compiler.toolchain.libraries import CACHE_HERE, target_flags
from tests.assembly.references import ABIS, assemble, difference, gnu_difference
from tests.support import ROOT, normal_output

C_PROGRAMS = sorted((ROOT / "tests/programs/c").glob("*.c"))
C_INPUT = b"7 hello\nmore text\n"


def read_back(path, bits, opt=2, run=True):
    """Our own printed assembly gives the same bytes, the same functions and the same run."""
    first = compile(path.read_bytes(), Options(target=f"riscv{bits}", opt=opt)).check()
    second = compile(first.trace.text("asm")).check()
    if second.options.target != first.options.target or second.diagnostics:
        return f"read as {second.options.target}: {second.diagnostics}"
    if problem := difference(second.code, first.code):
        return problem
    functions = [list(each.trace.manifest.stage("asm").functions) for each in (first, second)]
    if functions[0] != functions[1]:
        return f"other functions: {set(functions[0]) ^ set(functions[1])}"
    if not run:
        return ""
    stdin, expected = path.with_suffix(".in"), path.with_suffix(".out")
    result = second.run(stdin.read_bytes() if stdin.exists() else b"")
    if normal_output(result.stdout) != normal_output(expected.read_text()):
        return f"other output: {result.message}"
    return " ".join([result.message, *result.notices]).strip()


def c_assembly(path, compiler, bits, flags):
    """Both compilers read musl's headers, since that is the library that the program links with."""
    flags = ["-w", "-fsigned-char", *flags.split(), "-S", str(path), "-o"]
    if compiler == "gcc":
        machine = [f"-march=rv{bits}gc", f"-mabi={ABIS[bits]}", "-nostdinc", *_headers(bits)]
        command = ["riscv64-linux-gnu-gcc", *machine, *flags, "-"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout
    arguments = ["cc", *target_flags(f"riscv{bits}"), "-g0", "-fno-sanitize=all", *flags, "out.s"]
    with runner.scratch_folder() as folder:
        finished = runner.run(runner.Command(arguments, folder, [path.parent], (), CACHE_HERE))
        assert not finished.status, finished.log
        return (folder / "out.s").read_text()


@cache
def _headers(bits):
    from compiler.toolchain import LIBRARY

    own = subprocess.check_output(["riscv64-linux-gnu-gcc", "-print-file-name=include"], text=True)
    folders = [f"riscv{bits}-linux-musl", "generic-musl", "riscv-linux-any", "any-linux-any"]
    return [
        f"-isystem{each}"
        for each in (*(LIBRARY / "libc/include" / f for f in folders), own.strip())
    ]


def expected_of_c(text, path, bits):
    """What GNU as and qemu make of the same assembly, where there is a library for them."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program"
        subprocess.run(["gcc", "-w", "-fsigned-char", path, "-lm", "-o", program], check=True)
        done = subprocess.run([program], input=C_INPUT, capture_output=True, timeout=60)
    return done.returncode, done.stdout.decode()


def c_trial(path, compiler, bits, flags):
    text = c_assembly(path, compiler, bits, flags)
    if problem := gnu_difference(text, bits):
        return problem
    result = assemble(text, bits, trace=False).run(C_INPUT)
    if (result.exit_code, result.stdout) != expected_of_c(text, path, bits):
        return f"other output: {result.message}"
    return " ".join([result.message, *result.notices]).strip()
