"""What the runtime's functions, and the C library's commonest, take and give back.

Assembly declares none of this, and the check of its calling convention needs it.
"""

from typing import Literal, NamedTuple

Result = Literal["void", "word", "fresh", "zeroed", "copied"]


class Signature(NamedTuple):
    # A letter for each: `c` a byte, `i` 32 bits, `w` a word, `s` a string that is read, and `f`
    # a format for printf, with the arguments that it asks for.
    parameters: str
    # All but `void` are one word. The others say what becomes of memory: a `fresh` block has never
    # been written, and a `copied` one has been written where its source has.
    result: Result = "word"


def _all(names: str, parameters: str, result: Result = "word") -> dict[str, Signature]:
    return dict.fromkeys(names.split(), Signature(parameters, result))


SIGNATURES = {
    **_all("getInt get_i32 getString getchar", ""),
    **_all("printInt print_i32 printlnInt println_i32 exit", "i", "void"),
    **_all("print println", "s", "void"),
    **_all("puts strlen atoi", "s"),
    **_all("putchar", "c"),
    **_all("putc fputc", "cw"),
    **_all("fputs", "sw"),
    **_all("printf", "f"),
    **_all("fprintf sprintf", "wf"),
    **_all("snprintf", "wwf"),
    **_all("getc fgetc fflush", "w"),
    **_all("strcpy strcat", "ws"),
    **_all("strcmp", "ww"),
    **_all("memcmp strncmp", "www"),
    **_all("memset builtin_memset", "wcw"),
    **_all("memcpy memmove builtin_memcpy", "www", "copied"),
    **_all("malloc", "w", "fresh"),
    **_all("calloc", "ww", "zeroed"),
    **_all("realloc", "ww"),
    **_all("free", "w", "void"),
    **_all("__rx_alloc", "ii"),
}
