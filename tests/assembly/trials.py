"""Whole programs through the assembler. Each trial returns what went wrong, or nothing."""

import subprocess
from functools import cache

from compiler import Options, compile
from compiler.toolchain import LIBRARY, runner
from compiler.toolchain.libraries import CACHE_HERE, target_flags
from tests.against_gcc import written
from tests.against_gcc.comparing import reference
from tests.assembly.references import ABIS, assemble, difference, gnu_difference
from tests.support import ROOT, normal_output

C_PROGRAMS = sorted((ROOT / "tests/programs/c").glob("*.c"))
OLD_C = """implicit-int implicit-function-declaration int-conversion incompatible-pointer-types
    incompatible-function-pointer-types return-mismatch"""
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


def c_assembly(source, compiler, bits, flags):
    """Both compilers read musl's headers, since that is the library that the program links with."""
    flags = f"-w -fsigned-char -ffp-contract=off {flags} -S in.c -o out.s".split()
    with runner.scratch_folder() as folder:
        (folder / "in.c").write_text(source)
        if compiler == "gcc":
            machine = [f"-march=rv{bits}gc", f"-mabi={ABIS[bits]}", "-nostdinc", *_headers(bits)]
            subprocess.run(["riscv64-linux-gnu-gcc", *machine, *flags], check=True, cwd=folder)
        else:
            plain = ["-g0", "-fno-sanitize=all", "-UNDEBUG", *(f"-Wno-{n}" for n in OLD_C.split())]
            arguments = ["cc", *target_flags(f"riscv{bits}"), *plain, *flags]
            finished = runner.run(runner.Command(arguments, folder, (), (), CACHE_HERE))
            assert not finished.status, finished.log
        return (folder / "out.s").read_text()


@cache
def _headers(bits):
    own = subprocess.check_output(["riscv64-linux-gnu-gcc", "-print-file-name=include"], text=True)
    names = [f"riscv{bits}-linux-musl", "generic-musl", "riscv-linux-any", "any-linux-any"]
    folders = [*(LIBRARY / "libc/include" / name for name in names), own.strip()]
    return [f"-isystem{folder}" for folder in folders]


@cache
def _expected(program, bits):
    """What gcc's build for this machine does. With a 32-bit `long`, what our own build does."""
    if bits == 64:
        return tuple(reference(program, "-fsigned-char"))
    options = Options(target="riscv32", opt=0, cflags="-fsigned-char")
    result = compile(program.source, options, language="c", trace=False).run(program.stdin)
    return result.exit_code, result.stdout


def c_trial(path, compiler, bits, flags):
    """A C compiler's assembly has GNU as's encodings, runs right, and draws no notice."""
    program = written.load(path)
    program = program._replace(stdin=program.stdin or C_INPUT)
    text = c_assembly(program.source, compiler, bits, flags)
    if problem := gnu_difference(text, bits):
        return problem
    result = assemble(text, bits, trace=False).run(program.stdin)
    if (result.exit_code, result.stdout) != _expected(program, bits):
        return f"other output: {result.message}"
    return " ".join([result.message, *result.notices]).strip()
