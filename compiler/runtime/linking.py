"""Links a program with the runtime alone if that serves, or else with a library too."""

from functools import cache
from pathlib import Path

from compiler.link.executable import Executable
from compiler.link.linker import check_runnable, link, serves
from compiler.link.lld import link_with_library
from compiler.link.objects import ObjectCode
from compiler.runtime import runtime_object
from compiler.support.diagnostics import CannotRunError
from compiler.support.disk_cache import kept_on_disk
from compiler.targets import TargetName
from compiler.toolchain import LIBRARY, libraries, runner

_GLUE = Path(__file__).parent / "glue"
_FLAGS = ("-c", "-O2", "-g0", "-D_GNU_SOURCE", "-ffreestanding", "-ffunction-sections")


def link_program(program: ObjectCode) -> Executable:
    check_runnable(program)
    runtime = runtime_object(program.target)
    if serves(runtime, program):
        return link(program, runtime)
    return link_with_library(program, runtime, glue_objects(program.target))


@cache
def glue_objects(target: TargetName) -> dict[str, bytes]:
    """The C code that joins the runtime and the library, compiled once for each target and kept."""
    return kept_on_disk(f"glue-{target}", dict[str, bytes], lambda: _compile_glue(target))


def _compile_glue(target: TargetName) -> dict[str, bytes]:
    musl = [f"arch/{target}", "arch/generic", "src/include", "src/internal"]
    internals = [f"-I{LIBRARY / 'libc' / 'musl' / folder}" for folder in musl]
    objects = {}
    with runner.scratch_folder() as folder:
        for source in sorted(_GLUE.glob("*.c")):
            name = f"{source.stem}.o"
            flags = [*libraries.target_flags(target), *_FLAGS, *internals * (name == "streams.o")]
            arguments = ["cc", *flags, str(source), "-o", name]
            command = runner.Command(arguments, folder, [_GLUE], environment=libraries.CACHE_HERE)
            finished = runner.run(command)
            if finished.status:
                raise CannotRunError(f"clang failed on the runtime's {source.name}: {finished.log}")
            objects[name] = (folder / name).read_bytes()
    return objects
