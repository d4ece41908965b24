"""Programs for the engines' tests."""

import platform

import pytest

import compiler
from compiler.support.isolation import seccomp
from compiler.support.limits import Limits
from compiler.support.options import Options

_NATIVE = (platform.system(), platform.machine()) == ("Linux", "x86_64") and seccomp.launch_filter()
needs_native = pytest.mark.skipif(not _NATIVE, reason="needs x86-64 Linux with libseccomp")

ENGINES = [
    pytest.param("riscv64", "sim", id="riscv64"),
    pytest.param("x86_64", "sim", id="x86_64"),
    pytest.param("x86_64", "native", id="native", marks=needs_native),
]
WITH_INTERP = [*ENGINES, pytest.param("riscv64", "interp", id="interp")]


def build(source, target="riscv64", limits=None, **options):
    chosen = Options(target=target, verify=True, **options)
    limits = Limits(**{"run_seconds": 120, **(limits or {})})
    return compiler.compile(source, chosen, limits=limits, llvm_passes=False).check()


def run(source, target, engine, stdin=b"", limits=None, **options):
    result = build(source, target, limits, **options).run(stdin, compiler.RunOptions(engine=engine))
    assert result.engine == engine
    return result


def after_printing(body):
    """IR that prints 7, has an opaque zero in `%zero`, and goes on with `body` from line 8."""
    return f"""@cell = global i32 0
@text = constant [2 x i8] c"hi"
declare void @printlnInt(i32)
declare i32 @getInt()
define i32 @main() {{
  %zero = call i32 @getInt()
  call void @printlnInt(i32 7)
{body}
}}
"""
