"""Compiling IR as written, and asking the interpreter and GNU binutils for a second opinion."""

import subprocess

import compiler
from compiler import Options, RunOptions

ALLOCATORS = ("spill-all", "linear-scan", "graph-coloring")
PHI_STYLES = ("copies", "split-edges")

PRINT = """
declare void @printlnInt(i32)
define internal void @show(i64 %x) {
  %low = trunc i64 %x to i32
  %shifted = lshr i64 %x, 32
  %high = trunc i64 %shifted to i32
  call void @printlnInt(i32 %high)
  call void @printlnInt(i32 %low)
  ret void
}
"""


def build(source, *, trace=True, explain=(), passes=(), **options):
    """No IR pass runs unless asked for, so the back end sees what the test wrote."""
    options = Options(verify=True, passes=passes, **options)
    compilation = compiler.compile(source, options, trace=trace, explain=explain).check()
    assert compilation.trace.manifest.lane == options.lane, compilation.diagnostics
    return compilation


def output(compilation, engine="sim"):
    result = compilation.run(b"", RunOptions(engine=engine))
    assert result.outcome == "exit", result.message
    return result.stdout


def agrees_with_interpreter(source, **options):
    compilation = build(source, trace=False, **options)
    expected = output(compilation, "interp")
    assert expected and output(compilation) == expected
    return compilation


def lines(compilation, function, stage="asm"):
    """The function's instructions, without comments."""
    rows = compilation.trace.listing(stage, function).rows()
    return [row.text.split("  #")[0] for row in rows]


def opcodes(compilation, function, stage="asm"):
    return [line.split()[0] for line in lines(compilation, function, stage)]


def messages(compilation, stage):
    return "\n".join(remark.message for remark in compilation.trace.remarks(stage))


def run_tool(*command):
    return subprocess.run(command, capture_output=True, check=True, timeout=60).stdout


def under_qemu(compilation, directory):
    path = directory / "program"
    path.write_bytes(compilation.executable().elf)
    path.chmod(0o755)
    return subprocess.run(["qemu-riscv64", path], capture_output=True, input=b"", timeout=60)
