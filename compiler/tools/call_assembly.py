"""Runs one function of a program in assembly, by appending a `main` that calls it.

Assembly has no signatures, so each argument is an integer in a register, and the result is `a0`.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from compiler.compilation import compile
from compiler.execute.engines import execute
from compiler.execute.result import RunResult
from compiler.execute.watch import Machine
from compiler.frontend.assembly.statements import LITERAL, NAME, read_statements
from compiler.ir.arith import signed
from compiler.ir.types import int_type
from compiler.support.diagnostics import CannotRunError, UsageError
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import DEFAULT_RUN, Options, RunOptions
from compiler.support.source import clean_source
from compiler.targets import TARGETS
from compiler.tools.call import parse_number
from compiler.trace.manifest import Manifest

_WORD = re.compile(f"{LITERAL}|{NAME}")
_ARGUMENT_REGISTERS = 8
_OWN_MAIN = "main.own"


class _Result:
    """Reads `a0` from outside. A function without a result leaves it unfit for printing."""

    def __init__(self, returned: int) -> None:
        self._returned, self._text = returned, b""

    def breakpoints(self) -> Mapping[int, Callable[[Machine], None]]:
        return {self._returned: self._read}

    def _read(self, machine: Machine) -> None:
        self._text = b"%d" % machine.argument(0)

    def report(self, machine: Machine) -> bytes:
        return self._text


def _before_end(source: str) -> str:
    """Nothing after `.end` is read."""
    text = clean_source(source)
    for name, _, span, is_label in read_statements(text):
        if name.lower() == ".end" and not is_label:
            lines = text.split("\n")[: span.line]
            return "\n".join([*lines[:-1], lines[-1][: span.column - 1]])
    return text


def _label(function: str, source: str, options: Options, limits: Limits) -> str:
    """As the text spells it, which may be in quotes, or with our own assembly's escapes."""
    trace = compile(source, options, language="asm", limits=limits).check().trace
    listing = trace.listing("asm", function)
    if not (listing and listing.header):
        raise UsageError(f"`{function}` has no label to call")
    return _OWN_MAIN if function == "main" else listing.header.removesuffix(":")


def call_assembly(
    source: str,
    manifest: Manifest,
    function: str,
    arguments: Sequence[str],
    stdin: bytes = b"",
    options: RunOptions = DEFAULT_RUN,
    limits: Limits = DEFAULT_LIMITS,
) -> RunResult:
    """As `call`. The text keeps its lines, so those of notices and faults are the user's."""
    if options.engine != "sim":
        raise CannotRunError(f"RISC-V assembly runs only on `sim`, not on `{options.engine}`")
    if function not in manifest.functions:
        raise UsageError(f"there is no function `{function}` to call")
    if len(arguments) > _ARGUMENT_REGISTERS:
        raise UsageError(f"a function in assembly can be given {_ARGUMENT_REGISTERS} arguments")
    word = int_type(8 * TARGETS[manifest.options.target].word_bytes)
    numbers = [parse_number(f"a{n}", text.strip(), word) for n, text in enumerate(arguments)]
    width = replace(manifest.options, xlen=word.bits)
    main = [
        ".text; .balign 4; unimp; .globl main; main:",
        *(f"li a{n}, {signed(number & word.mask, word.bits)}" for n, number in enumerate(numbers)),
        f"call {_label(function, source, width, limits)}",
        "li a0, 0; li a7, 93; ecall",  # not `call exit`: many programs have a label of that name
    ]
    text = _WORD.sub(lambda name: _OWN_MAIN if name[0] == "main" else name[0], _before_end(source))
    built = compile("\n".join([text, *main]), width, language="asm", limits=limits, trace=False)
    executable = built.check().executable()
    last_line = max(executable.rows, key=lambda row: row.line)
    result = execute(executable, stdin, options, limits, _Result(last_line.offset))
    returned, result.watched = result.watched, None
    if returned:
        own = result.stdout_bytes
        own += b"\n" * (own[-1:] not in (b"", b"\n"))
        result.set_output(own + b"%d\n" % signed(int(returned), word.bits), result.stderr_bytes)
    return result
