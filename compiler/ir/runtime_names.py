"""The symbols that our own runtime serves. A program that uses another needs the C library."""

import re

# The runtime has no such function: it serves calls of these once they are taken apart.
FORMATTED = re.compile(r"f?printf|__f?printf_chk|(?:__isoc(?:99|23)_)?scanf")

_C_LIBRARY = """
    abort bcmp calloc exit fflush fgetc fprintf fputc fputs free fwrite getc getchar malloc memchr
    memcmp memcpy memmove memset printf putc putchar puts realloc scanf strchr strcmp strcpy strlen
    strncmp wcslen"""
_RX_BUILTINS = """
    getInt getString get_i32 print printInt print_i32 println printlnInt println_i32
    builtin_memcpy builtin_memset __rx_alloc"""
RX_BUILTINS = frozenset(_RX_BUILTINS.split())
# For these, the runtime's definition replaces an `available_externally` body. Others keep theirs.
IN_THE_RUNTIME = RX_BUILTINS.union(_C_LIBRARY.split())
_ALSO_SERVED = frozenset({"stdin", "stdout", "stderr", "__assert_fail", "__assert_rtn"})


def needs_library(name: str) -> bool:
    """Whether a program that uses this symbol, but does not define it, needs the C library."""
    served = name in IN_THE_RUNTIME or name in _ALSO_SERVED or FORMATTED.fullmatch(name)
    return not (served or name.startswith(("rx.", "llvm.")))
