"""Runs one C program twice: through clang and us, and through gcc and the system's C library."""

import subprocess

import compiler
from compiler.support.options import Options


def clang_ir(source, level="-O0"):
    command = ["clang", level, "-w", "-S", "-emit-llvm", "-xc", "-", "-o", "-"]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout


def build(text, **options):
    return compiler.compile(text, Options(verify=True, **options), trace=False).check()


def with_libc(source, directory):
    """A function from standard input to the status and both streams."""
    program = directory / "reference"
    command = ["gcc", "-w", "-fno-builtin", "-xc", "-", "-o", program]
    subprocess.run(command, input=source, text=True, check=True)
    return lambda stdin=b"": run_command([program], stdin)


def run_command(command, stdin):
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=60)
    return done.returncode, done.stdout, done.stderr


def observed(result):
    assert result.outcome == "exit", result.message
    return result.exit_code, result.stdout_bytes, result.stderr_bytes
