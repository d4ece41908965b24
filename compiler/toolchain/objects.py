"""Compiles our own few files of C, which are linked beside the C library."""

from collections.abc import Sequence
from pathlib import Path

from compiler.support.diagnostics import CannotRunError
from compiler.targets import TargetName
from compiler.toolchain import runner
from compiler.toolchain.libraries import CACHE_HERE, target_flags

_FLAGS = ("-c", "-O2", "-g0", "-D_GNU_SOURCE", "-ffreestanding", "-ffunction-sections")


def compile_object(source: Path, target: TargetName, flags: Sequence[str] = ()) -> bytes:
    arguments = ["cc", *target_flags(target), *_FLAGS, *flags, str(source), "-o", "object.o"]
    with runner.scratch_folder() as folder:
        finished = runner.run(runner.Command(arguments, folder, [source.parent], (), CACHE_HERE))
        if finished.status:
            raise CannotRunError(f"clang failed on phiscope's {source.name}: {finished.log}")
        return (folder / "object.o").read_bytes()
