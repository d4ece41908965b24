"""prepare, and the progress of a library's build that any other command has to wait for."""

import sys

from app.cli.report import say
from compiler.link.lld import corrections_object
from compiler.runtime import runtime_object
from compiler.runtime.linking import glue_objects
from compiler.targets import TARGETS
from compiler.toolchain import libraries
from compiler.toolchain.libraries import Library


def prepare() -> None:
    """Build the C and C++ libraries ahead of their first use."""
    for library in libraries.LIBRARIES:
        build_with_progress(library)
    for target in TARGETS:
        runtime_object(target)
    for target in dict.fromkeys(library.target for library in libraries.LIBRARIES):
        glue_objects(target)
        corrections_object(target)
    say("The C and C++ libraries are ready.")


def build_with_progress(library: Library) -> None:
    """On a terminal one line counts up; elsewhere there is a line for each quarter."""
    step = 1 if sys.stderr.isatty() else 25
    shown: dict[Library, int] = {}

    def show(building: Library, fraction: float) -> None:
        percent = int(100 * fraction) // step * step
        if percent > shown.get(building, -1):
            shown[building] = percent
            end = "\r" if step == 1 and percent < 100 else "\n"
            line = f"building {building.title}, which is done only once: {percent}%"
            print(line, end=end, file=sys.stderr, flush=True)

    libraries.build(library, show)
