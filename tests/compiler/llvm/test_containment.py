"""IR cannot reach a file or the environment. The files here are the test's own."""

import os
import signal

import msgspec
import pytest

import compiler
from compiler.llvm.bridge.process import LlvmError, Task, run
from compiler.support.isolation import seccomp
from compiler.support.options import Options
from compiler.trace.chunks import unpack
from tests.compiler.execute.support import needs_native

SECRET = "the secret text"
MAIN = "define i32 @main() {{\n{}\n  ret i32 0\n}}\n"

each_way = pytest.mark.parametrize(
    ("lane", "target"), [(lane, t) for lane in ("own", "llvm") for t in ("riscv64", "x86_64")]
)


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "secret").write_text(SECRET)
    return tmp_path / "secret"


def compile_ir(text, lane, target):
    options = Options(lane=lane, target=target, verify=True)
    return compiler.compile(text, options, language="llvm", llvm_passes=False)


def everything(compilation):
    chunks = [unpack(chunk, object) for chunk in compilation.trace.chunks.values()]
    sections = compilation.code.sections.values() if compilation.code else ()
    return msgspec.json.encode([compilation.trace.manifest, chunks]) + b"".join(
        section.data for section in sections
    )


@each_way
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('module asm ".incbin \\22PATH\\22"\n' + MAIN.format(""), 1),
        (MAIN.format('  call void asm sideeffect ".incbin \\22PATH\\22", ""()'), 2),
        (MAIN.format('  %f = fneg float 1.0\n  call void asm\n"\\2Eincbin \\22PATH\\22", ""()'), 3),
    ],
    ids=["module", "inline", "disguised"],
)
def test_assembly_is_refused(text, line, lane, target, secret):
    compilation = compile_ir(text.replace("PATH", str(secret)), lane, target)
    error = compilation.diagnostics[-1]
    assert (error.severity, error.span.line) == ("error", line)
    assert "assembly" in error.message
    assert SECRET.encode() not in everything(compilation)


@each_way
def test_an_empty_template_is_accepted(lane, target):
    text = MAIN.format('  call void asm sideeffect "", "~{memory}"()')
    assert compile_ir(text, lane, target).check().run().outcome == "exit"


@each_way
def test_names_and_sections_are_never_read_as_directives(lane, target, secret):
    directive = f"x\\0A.incbin \\22{secret}\\22\\0A"
    text = f"""source_filename = "{secret}"
    $"group{directive}" = comdat any
    @"{directive}" = global i32 5, section "data{directive}", comdat($"group{directive}")
    define i32 @main() section "text{directive}" {{
      %v = load volatile i32, ptr @"{directive}"
      ret i32 %v
    }}"""
    compilation = compile_ir(text, lane, target).check()
    assert SECRET.encode() not in everything(compilation)
    lines = compilation.trace.text("asm").splitlines()
    assert not any(line.strip().startswith(".incbin") for line in lines)
    assert compilation.run().exit_code == 5


def test_a_function_may_have_the_name_of_an_assemblers_label():
    text = "define i32 @.LBB0_1() noinline { ret i32 5 }\n" + MAIN.format("call i32 @.LBB0_1()")
    assert compile_ir(text, "own", "x86_64").check().run().outcome == "exit"


@each_way
@pytest.mark.parametrize("name", ["rx.syscall", "rx.host", "_start"])
def test_no_name_leads_to_the_system(name, lane, target):
    text = f"declare void @{name}()\n" + MAIN.format(f"  call void @{name}()")
    with pytest.raises(compiler.CannotRunError, match=f"`{name}`"):
        compile_ir(text, lane, target).check().run()


@needs_native
def test_llvms_process_can_neither_open_a_file_nor_use_one_of_ours(secret):
    with pytest.raises(LlvmError, match="Operation not permitted"):
        run(Task(secret.read_bytes))
    with open(secret, "rb") as file, pytest.raises(LlvmError, match="Bad file descriptor"):
        run(Task(lambda: os.read(file.fileno(), 100)))


def test_a_crash_of_llvms_process_is_an_error_of_ours():
    with pytest.raises(LlvmError, match="crashed"):
        run(Task(os.abort))


def test_a_child_that_the_kernel_kills_lacked_memory(monkeypatch):
    monkeypatch.setattr(seccomp, "compute_filter", lambda: None)  # so that it can play the kernel
    with pytest.raises(MemoryError):
        run(Task(lambda: signal.raise_signal(signal.SIGKILL)))


def test_llvms_lack_of_memory_is_ours():
    def abort():
        os.write(2, b"LLVM ERROR: out of memory\nAllocation failed\n")
        os.abort()

    for work in (abort, lambda: bytes(1 << 60)):
        with pytest.raises(MemoryError):
            run(Task(work))
