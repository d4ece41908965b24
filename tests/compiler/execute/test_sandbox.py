"""A native program gets its pipes, memory and the clock, and nothing else.

IR has no way to say a system call, so these programs are written as bytes. All that they aim at is
in the test's own folder.
"""

import os
import re
import struct
import subprocess
from pathlib import Path

import psutil
import pytest

from compiler.execute.engines import execute
from compiler.execute.supervisor import Streams
from compiler.ir.types import escape
from compiler.link.linker import link
from compiler.link.objects import Definition, ObjectCode, Relocation, Section
from compiler.runtime import runtime_object
from compiler.support.isolation import memory_file, seccomp
from compiler.support.limits import Limits
from compiler.support.options import RunOptions
from tests.compiler.execute.support import build, needs_native

pytestmark = needs_native

_MOVE_TO = [
    b"\x48\xb8",
    b"\x48\xbf",
    b"\x48\xbe",
    b"\x48\xba",
    b"\x49\xba",
    b"\x49\xb8",
    b"\x49\xb9",
]
SYSCALL, INT_80, RET, MOVE_EAX = b"\x0f\x05", b"\xcd\x80", b"\xc3", b"\xb8"
READ, WRITE, OPEN, MMAP, MPROTECT, SIGACTION, GETPID, SOCKET = 0, 1, 2, 9, 10, 13, 39, 41
FORK, EXECVE, CREAT, UNLINK, PRCTL, EXECVEAT = 57, 59, 85, 87, 157, 322
PATH = object()


def program(code, relocations=(), path=""):
    text = os.fsencode(path) + b"\0"
    sections = {"text": Section(code, len(code), 16), "rodata": Section(text, len(text), 1)}
    symbols = {
        "main": Definition("text", 0, len(code), True, True),
        "path": Definition("rodata", 0),
    }
    return link(
        ObjectCode("x86_64", sections, symbols, list(relocations)), runtime_object("x86_64")
    )


def calling(*registers, path="", instruction=SYSCALL):
    """A `main` that makes one system call and returns its result."""
    code, relocations = b"", []
    for move, value in zip(_MOVE_TO, registers, strict=False):
        if value is PATH:
            relocations.append(Relocation("text", len(code) + 2, "R_X86_64_64", "path"))
        code += move + struct.pack("<q", 0 if value is PATH else value)
    return program(code + instruction + RET, relocations, path)


def run(executable, engine="native"):
    result = execute(executable, b"", RunOptions(engine=engine), Limits(run_seconds=120))
    assert result.engine == engine
    return result


def assert_stopped(result, number):
    assert (result.outcome, result.exit_code) == ("fault", 101)
    assert f"a system call that is not allowed (number {number})" in result.message


@pytest.mark.parametrize("engine", ["native", "sim"])
def test_a_file_cannot_be_made_though_outside_the_sandbox_it_is(engine, tmp_path):
    executable = calling(CREAT, PATH, 0o600, path=tmp_path / "made")
    assert_stopped(run(executable, engine), CREAT)
    assert not (tmp_path / "made").exists()
    (tmp_path / "a.out").write_bytes(executable.elf)
    (tmp_path / "a.out").chmod(0o700)
    subprocess.run([tmp_path / "a.out"], timeout=60)
    assert (tmp_path / "made").exists()


@pytest.mark.parametrize("engine", ["native", "sim"])
@pytest.mark.parametrize(
    ("definition", "ending"),
    [
        ('@code = constant {}, section ".text"', "invalid jump"),
        ("define i32 @code(ptr, i32) prologue {} {{ unreachable }}", f"allowed (number {CREAT})"),
    ],
    ids=["section", "prologue"],
)
def test_nor_by_machine_code_inside_ir(definition, ending, engine, tmp_path):
    def array(data):
        return f'[{len(data)} x i8] c"{escape(data)}"'

    source = f"""{definition.format(array(MOVE_EAX + struct.pack("<i", CREAT) + SYSCALL + RET))}
    @path = constant {array(bytes(tmp_path / "made") + bytes(1))}
    define i32 @main() {{
      %status = call i32 @code(ptr @path, i32 384)
      ret i32 %status
    }}"""
    assert ending in run(build(source, "x86_64", lane="llvm", opt=0).executable(), engine).message
    assert os.listdir(tmp_path) == []


FORBIDDEN = {
    "open": (OPEN, PATH, 0),
    "unlink": (UNLINK, PATH),
    "execve": (EXECVE, PATH, 0, 0),
    "execveat, which the launcher's own filter allows": (EXECVEAT, -100, PATH, 0, 0, 0),
    "fork": (FORK,),
    "socket": (SOCKET, 1, 1, 0),
    "getpid": (GETPID,),
    "a signal handler": (SIGACTION, 31, 0, 0, 8),
    "another filter": (PRCTL, 22, 2, 0),
    "mprotect": (MPROTECT, 0x400000, 4096, 7),
    "executable memory": (MMAP, 0, 4096, 7, 0x22, -1, 0),
    "a mapping of a descriptor": (MMAP, 0, 4096, 1, 0x02, 0, 0),
    "a mapping over the code": (MMAP, 0x400000, 4096, 3, 0x32, -1, 0),
    "another descriptor": (WRITE, 4, PATH, 1),
    "reading the output": (READ, 1, PATH, 1),
}


@pytest.mark.parametrize("name", FORBIDDEN)
def test_any_other_system_call_stops_the_program(name, tmp_path):
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    script.chmod(0o700)
    assert_stopped(run(calling(*FORBIDDEN[name], path=script)), FORBIDDEN[name][0])
    assert os.listdir(tmp_path) == ["script"]


def test_the_32_bit_entry_is_closed_too():
    assert run(calling(20, instruction=INT_80)).outcome == "fault"  # its getpid


def test_what_is_allowed_works():
    result = run(calling(WRITE, 1, PATH, 5, path="hello"))
    assert (result.outcome, result.exit_code, result.stdout) == ("exit", 5, "hello")


def test_memory_is_bounded():
    assert run(calling(MMAP, 0, 1 << 20, 3, 0x4022, -1, 0)).exit_code == 0  # a page's address
    assert run(calling(MMAP, 0, 1 << 30, 3, 0x4022, -1, 0)).exit_code == -12 & 0xFF  # ENOMEM


def test_data_cannot_be_executed():
    jump = b"\x48\xb8" + bytes(8) + b"\xff\xe0"
    result = run(program(jump, [Relocation("text", 2, "R_X86_64_64", "path")], b"\xc3"))
    assert "invalid jump" in result.message


@pytest.mark.parametrize("engine", ["native", "sim"])
def test_there_is_no_environment(engine, monkeypatch):
    monkeypatch.setenv("PHISCOPE_TEST_SECRET", "1")
    source = """define i32 @main(i32 %argc, ptr %argv) {
      %at = getelementptr ptr, ptr %argv, i64 2
      %first = load ptr, ptr %at
      %any = icmp ne ptr %first, null
      %status = select i1 %any, i32 99, i32 %argc
      ret i32 %status
    }"""
    assert run(build(source, "x86_64").executable(), engine).exit_code == 1


@pytest.mark.parametrize("engine", ["native", "sim"])
def test_the_c_library_finds_no_environment(engine, monkeypatch):
    monkeypatch.setenv("PHISCOPE_TEST_SECRET", "1")
    source = """#include <stdlib.h>
    extern char **environ;
    int main(void) { return getenv("PHISCOPE_TEST_SECRET") || environ[0] ? 99 : 7; }"""
    assert run(build(source, "x86_64").executable(), engine).exit_code == 7


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("launch_filter", None, "libseccomp"),
        ("launch_filter", bytes(8), "refused"),  # a filter that the kernel rejects
        ("program_filter", bytes(8), "refused"),
    ],
)
def test_without_seccomp_nothing_runs_natively(name, value, reason, monkeypatch, tmp_path):
    monkeypatch.setattr(seccomp, name, lambda _has_library: value)
    executable = calling(CREAT, PATH, 0o600, path=tmp_path / "made")
    result = execute(executable, b"", RunOptions(engine="native"))
    assert result.engine == "sim"
    assert reason in result.notices[0]
    assert os.listdir(tmp_path) == []


def test_a_native_run_needs_neither_a_temporary_folder_nor_pythons_memfd(monkeypatch, tmp_path):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    for cached in (seccomp.launch_filter, seccomp.program_filter, seccomp.compute_filter):
        cached.cache_clear()
    program = build("fn main() { printInt(5); }", "x86_64")
    result = program.run(b"", RunOptions(engine="native"))
    assert (result.engine, result.stdout) == ("native", "5")


def test_a_kernel_without_memory_files_falls_back_to_the_simulator(monkeypatch):
    monkeypatch.setitem(memory_file._MEMFD_CREATE, "x86_64", 9999)  # no such call
    program = build("fn main() { printInt(6); }", "x86_64")
    result = program.run(b"", RunOptions(engine="native"))
    assert (result.engine, result.stdout) == ("sim", "6")
    assert "memory file" in result.notices[0]


def test_every_thread_of_the_simulator_is_confined():
    def filters(status):
        return int(re.search(r"Seccomp_filters:\s*(\d+)", status.read_text())[1])

    class Onlooker(Streams):
        """Looks at the simulator when the program's output comes, while it waits for input."""

        def __getitem__(self, descriptor):
            for child in set(psutil.Process().children()) - others:
                seen.extend(map(filters, Path(f"/proc/{child.pid}/task").glob("*/status")))
            os.write(typing, b"1\n")
            return super().__getitem__(descriptor)

    executable = build("fn main() { printInt(1); getInt(); }").executable()
    others, seen = set(psutil.Process().children()), []
    stdin, typing = os.pipe()
    with open(stdin), open(typing), open(os.devnull, "w") as nowhere:
        streams = Onlooker(stdin, nowhere.fileno(), nowhere.fileno())
        execute(executable, streams, RunOptions(engine="sim"), Limits(run_seconds=60))
    assert len(seen) >= 2
    assert set(seen) == {filters(Path("/proc/self/status")) + 1}


def test_riscv_code_falls_back_to_the_simulator():
    executable = build("fn main() { printInt(4); }").executable()
    result = execute(executable, b"", RunOptions(engine="native"))
    assert (result.engine, result.stdout) == ("sim", "4")
    assert "only x86-64" in result.notices[0]
