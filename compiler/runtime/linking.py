"""Links a program with the runtime alone if that serves, or else with a library too."""

from functools import cache
from pathlib import Path

from compiler.link.executable import Executable
from compiler.link.linker import check_runnable, link, serves
from compiler.link.lld import link_with_library
from compiler.link.objects import ObjectCode
from compiler.runtime import runtime_object
from compiler.support.disk_cache import kept_on_disk
from compiler.targets import TargetName
from compiler.toolchain import LIBRARY
from compiler.toolchain.objects import compile_object

_GLUE = Path(__file__).parent / "glue"


def link_program(program: ObjectCode) -> Executable:
    check_runnable(program)
    runtime = runtime_object(program.target)
    if serves(runtime, program):
        executable = link(program, runtime)
    else:
        executable = link_with_library(program, runtime, glue_objects(program.target))
    executable.refusals = program.refusals
    return executable


@cache
def glue_objects(target: TargetName) -> dict[str, bytes]:
    """The C code that joins the runtime and the library, compiled once for each target and kept."""
    return kept_on_disk(f"glue-{target}", dict[str, bytes], lambda: _compile_glue(target))


def _compile_glue(target: TargetName) -> dict[str, bytes]:
    musl = [f"arch/{target}", "arch/generic", "src/include", "src/internal"]
    internals = [f"-I{LIBRARY / 'libc' / 'musl' / folder}" for folder in musl]
    return {
        f"{source.stem}.o": compile_object(source, target, internals * (source.stem == "streams"))
        for source in sorted(_GLUE.glob("*.c"))
    }
