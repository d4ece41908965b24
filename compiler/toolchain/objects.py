"""Compiles our own few files of C: those that are linked beside the C library, and hooks."""

from collections.abc import Sequence
from pathlib import Path

from compiler.support.diagnostics import CannotRunError
from compiler.targets import TargetName
from compiler.toolchain import runner
from compiler.toolchain.libraries import CACHE_HERE, target_flags

_FLAGS = ("-c", "-O2", "-g0", "-D_GNU_SOURCE", "-ffreestanding", "-ffunction-sections")


def compile_object(source: Path, target: TargetName, flags: Sequence[str] = ()) -> bytes:
    return _compile(source, ["cc", *target_flags(target), *_FLAGS, *flags])


def compile_for_host(source: Path, triple: str) -> bytes:
    """For a hook of the simulator's. It may include no header of the system's."""
    flags = ["-c", "-O2", "-std=c23", "-fPIC", "-nostdinc", "-fno-stack-protector"]
    return _compile(source, ["clang", f"--target={triple}", *flags])


def _compile(source: Path, command: Sequence[str]) -> bytes:
    arguments = [*command, str(source), "-o", "object.o"]
    with runner.scratch_folder() as folder:
        finished = runner.run(runner.Command(arguments, folder, [source.parent], (), CACHE_HERE))
        if finished.status:
            raise CannotRunError(f"clang failed on phiscope's {source.name}: {finished.log}")
        return (folder / "object.o").read_bytes()
