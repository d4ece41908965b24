"""The common functions of C's library, for the interpreter.

Those that touch the program's memory are written here, so that a bad pointer is reported. Those
whose exact result only the real library knows, such as `sin` and `rand`, are `borrowed` from it.
"""

from collections.abc import Iterator

from compiler.execute.interpreter.libc import numbers
from compiler.execute.interpreter.libc.printf import Printer
from compiler.execute.interpreter.libc.process import Process
from compiler.execute.interpreter.libc.replaced import with_narrow_size
from compiler.execute.interpreter.libc.scanf import Scanner
from compiler.execute.interpreter.libc.stdio import Stdio
from compiler.execute.interpreter.libc.stdlib import Stdlib
from compiler.execute.interpreter.libc.strings import Strings
from compiler.execute.interpreter.library import Builtin


def c_library(process: Process) -> dict[str, Builtin]:
    library = dict(_by_name(process))
    return library | {with_narrow_size(name): builtin for name, builtin in library.items()}


def _by_name(process: Process) -> Iterator[tuple[str, Builtin]]:
    """A part lists a function with several names under all of them at once."""
    parts = [part(process).exports() for part in (Stdio, Printer, Scanner, Strings, Stdlib)]
    for exports in (*parts, numbers.exports(process)):
        for names, builtin in exports.items():
            yield from ((name, builtin) for name in names.split())
