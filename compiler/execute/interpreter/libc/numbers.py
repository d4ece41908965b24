"""<math.h>, <ctype.h>, random numbers and the reading of numbers from text."""

import inspect
import re
from errno import ERANGE
from functools import lru_cache, partial

from compiler.execute.interpreter.libc.process import Process
from compiler.execute.interpreter.libc.pure_functions import SIGNATURES
from compiler.execute.interpreter.library import Builtin
from compiler.ir.arith import signed

_RANDOM = {"rand": "i:", "random": "l:", "drand48": "d:"}
_SEEDS = {"srand": "i:i", "srandom": "i:i", "srand48": "i:l"}
_POINTED_BYTES = {"I": 4, "F": 4, "D": 8}
_NUMBER = re.compile(rb"\s*[-+]?(?:[eEpP][-+]|[\w.()])*")  # at least all that `strtod` would read


def exports(process: Process) -> dict[str, Builtin]:
    def read(name: str, signature: str) -> Builtin:
        if signature[0] in "fd":
            return lambda text, end: _read_number(process, name, signature, text, end)
        return lambda text, end, base: _read_number(process, name, signature, text, end, base)

    strtod, strtol = read("strtod", "d:ll"), read("strtol", "l:lli")
    strtoul = read("strtoul", "l:lli")
    long_bits = 8 * process.layout.long_bytes
    return {
        **{name: _borrowed(process, name, kind) for name, kind in SIGNATURES.items()},
        **{name: _borrowed(process, name, kind) for name, kind in (_RANDOM | _SEEDS).items()},
        "abs": lambda n: abs(signed(n, 32)),
        "labs": lambda n: abs(signed(n, long_bits)),
        "llabs": lambda n: abs(signed(n, 64)),
        "strtod": strtod,
        "strtof": read("strtof", "f:ll"),
        "strtol __isoc23_strtol": partial(_read_long, process, strtol, True),
        "strtoll __isoc23_strtoll": strtol,
        "strtoul __isoc23_strtoul": partial(_read_long, process, strtoul, False),
        "strtoull __isoc23_strtoull": strtoul,
        "atof": lambda text: strtod(text, 0),
        "atoi atol atoll": partial(_decimal, process),
    }


def _borrowed(process: Process, name: str, signature: str) -> Builtin:
    def function(*arguments: int) -> int:
        library, size = process.borrowed, _POINTED_BYTES.get(signature[-1])
        if not size:
            return library.call(name, signature, *arguments)
        cell = library.put(bytes(size))
        result = library.call(name, signature, *arguments[:-1], cell)
        process.memory.write(arguments[-1], library.read(cell, size))
        return result

    # A call costs far more than a look-up, and a character is classified again and again.
    builtin = lru_cache(512)(function) if name.startswith(("is", "to")) else function
    vars(builtin)["__signature__"] = _taking(len(signature) - 2)
    return builtin


@lru_cache
def _taking(count: int) -> inspect.Signature:
    kind = inspect.Parameter.POSITIONAL_ONLY
    return inspect.Signature([inspect.Parameter(f"x{index}", kind) for index in range(count)])


def _number_at(process: Process, address: int) -> bytes:
    """Not the whole string, or reading a long one number by number would take quadratic time."""
    found, start = process.memory.locate(address, 1, "read")
    match = _NUMBER.match(found.data, start)
    assert match
    return bytes(match[0])


def _read_number(
    process: Process, name: str, signature: str, text: int, end: int, *base: int
) -> int:
    library = process.borrowed
    cell, copy = library.put(bytes(8)), library.put(_number_at(process, text) + b"\0", 8)
    library.take_errno()
    value = library.call(name, signature, copy, cell, *base)
    if errno := library.take_errno():
        process.fail(errno)
    if end:
        stop = int.from_bytes(library.read(cell, 8), "little") or copy
        process.store_pointer(end, text + stop - copy)
    return value


def _read_long(
    process: Process, read: Builtin, is_signed: bool, text: int, end: int, base: int
) -> int:
    """The borrowed function's `long` has 64 bits, and the program's may have fewer."""
    value: int = read(text, end, base)
    bits, is_negative = (
        8 * process.layout.long_bytes,
        _number_at(process, text).lstrip()[:1] == b"-",
    )
    size = -value % (1 << 64) if is_negative else value
    most = (1 << bits - 1) - 1 + is_negative if is_signed else (1 << bits) - 1
    if size <= most:
        return value
    process.fail(ERANGE)
    return most


def _decimal(process: Process, text: int) -> int:
    digits = re.match(rb"\s*([-+]?)0*(\d{1,64})", _number_at(process, text))
    return int(digits[1] + digits[2]) if digits else 0
