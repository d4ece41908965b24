"""What a symbol's linkage and name mean in a program that is a single module."""

from collections.abc import Iterable

from compiler.frontend.llvm_ir.tokens import Cursor, Name, read_name
from compiler.ir.runtime_names import FORMATTED

INTERNAL = frozenset({"internal", "private", "linker_private", "linker_private_weak"})
WEAK = frozenset({"weak", "linkonce", "extern_weak"})  # the `_odr` kinds promise equal bodies
COPY = "available_externally"  # a copy, for inlining, of a definition that belongs elsewhere
SHARED = "linkonce_odr"  # an inline function or a template's instance: each user has an equal copy
HONOURED = INTERNAL | WEAK | {COPY}
RETURNS_TWICE = frozenset({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"})
# Other linkers define these at the ends of a section.
_SECTION_BOUNDS = ("__start_", "__stop_", "__init_array_", "__fini_array_", "__preinit_array_")


def may_be_null(name: str) -> bool:
    """Whether null is the right address for a weak symbol that our linker cannot find."""
    return not (name.startswith(_SECTION_BOUNDS) or FORMATTED.fullmatch(name))


def is_weak(name: str, words: Iterable[str]) -> bool:
    return not WEAK.isdisjoint(words) and may_be_null(name)


def assembler_names(cursor: Cursor) -> dict[Name, str]:
    """New names for the symbols that an assembler would take for its own labels, or for numbers."""
    names = dict.fromkeys(read_name(token[1:]) for token in cursor.distinct if token[:1] == "@")
    taken, renamed = set(names), {}
    for name in names:
        if isinstance(name, int) or name.isdigit() or name.startswith(".L"):
            new = f"unnamed.{name}" if isinstance(name, int) else f"_{name}"
            while new in taken:
                new += "_"
            taken.add(new)
            renamed[name] = new
    return renamed
