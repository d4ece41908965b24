"""What a symbol's linkage and name mean in a program that is a single module."""

import re
from collections.abc import Iterable

from compiler.frontend.llvm_ir.tokens import Cursor, Name, read_name

INTERNAL = frozenset({"internal", "private", "linker_private", "linker_private_weak"})
WEAK = frozenset({"weak", "linkonce", "extern_weak"})  # the `_odr` kinds promise equal bodies
COPY = "available_externally"  # a copy, for inlining, of a definition that belongs elsewhere
SHARED = "linkonce_odr"  # an inline function or a template's instance: each user has an equal copy
HONOURED = INTERNAL | WEAK | {COPY}
RETURNS_TWICE = frozenset({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"})
# Other linkers define these at the ends of a section.
_SECTION_BOUNDS = ("__start_", "__stop_", "__init_array_", "__fini_array_", "__preinit_array_")
# The runtime has no such function: it serves calls of these once they are taken apart.
_FORMATTED = re.compile(r"f?printf|__f?printf_chk|(?:__isoc(?:99|23)_)?scanf")

_C_LIBRARY = """
    abort bcmp calloc exit fflush fgetc fprintf fputc fputs free fwrite getc getchar malloc memchr
    memcmp memcpy memmove memset printf putc putchar puts realloc scanf strchr strcmp strcpy strlen
    strncmp wcslen"""
_RX_BUILTINS = """
    getInt getString get_i32 print printInt print_i32 println printlnInt println_i32
    builtin_memcpy builtin_memset"""
RX_BUILTINS = frozenset(_RX_BUILTINS.split())
# For these, the runtime's definition replaces an `available_externally` body. Others keep theirs.
IN_THE_RUNTIME = RX_BUILTINS.union(_C_LIBRARY.split())
_ALSO_SERVED = frozenset({"stdin", "stdout", "stderr", "__assert_fail", "__assert_rtn"})


def needs_library(name: str) -> bool:
    """Whether a program that uses this symbol, but does not define it, needs the C library."""
    served = name in IN_THE_RUNTIME or name in _ALSO_SERVED or _FORMATTED.fullmatch(name)
    return not (served or name.startswith(("rx.", "llvm.")))


def may_be_null(name: str) -> bool:
    """Whether null is the right address for a weak symbol that our linker cannot find."""
    return not (name.startswith(_SECTION_BOUNDS) or _FORMATTED.fullmatch(name))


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
