"""Values, places and endings of a run, as a counterexample shows them."""

from itertools import groupby

from compiler.execute.interpreter.values import Datum
from compiler.ir import ieee
from compiler.ir.arith import signed
from compiler.ir.types import I1, PTR, VOID, FloatType, IntType, Type, VectorType, member_type
from compiler.tools.prove.concrete.runs import Run
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.verdicts import Named

_LONGEST_TEXT = 400
_MOST_ENTRIES = 64


def spell(type_: Type, value: Datum, run: Run) -> str:
    if isinstance(value, tuple):
        members = (spell(member_type(type_, at), each, run) for at, each in enumerate(value[:128]))
        text = shorten(", ".join(members))
        return f"<{text}>" if isinstance(type_, VectorType) else f"{{ {text} }}"
    if isinstance(type_, FloatType):
        number = ieee.decode(type_.bits, value)
        return f"nan ({value:#x})" if number != number else repr(number)
    if isinstance(type_, IntType):
        return ("false", "true")[value] if type_ is I1 else str(signed(value, type_.bits))
    return pointer(value, run) if type_ is PTR else ""


def shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


def _object(page: int, run: Run) -> str | None:
    if page in run.symbols:
        return run.symbols[page].ref
    if page in run.given.sizes:
        return f"object{list(run.given.sizes).index(page) + 1}"
    return "heap" if page in space.heap else "stack" if page in space.stack else None


def pointer(address: int, run: Run) -> str:
    page = address + (1 << space.page_shift - 1) >> space.page_shift
    name, offset = _object(page, run), address - (page << space.page_shift)
    if name is None:
        return f"{address:#x}" if address else "null"
    return f"&{name}{offset:+}" if offset else f"&{name}"


def place(address: int, data: bytes, run: Run) -> Named:
    """Four or eight bytes, as a pointer if they look like one."""
    page, start = divmod(address, 1 << space.page_shift)
    number = int.from_bytes(data, "little")
    is_pointer = len(data) == space.bytes and _object(number >> space.page_shift, run)
    text = pointer(number, run) if is_pointer else str(signed(number, 8 * len(data)))
    return Named(f"{_object(page, run)}[{start}..{start + len(data)}]", text)


def left_at(address: int, run: Run) -> Named:
    found = run.objects[address >> space.page_shift]
    start = address - found.base & ~3
    return place(found.base + start, bytes(found.data[start : start + 4]), run)


def given_memory(run: Run) -> list[Named]:
    given, entries = run.given, []
    for page, size in given.sizes.items():
        entries.append(Named(f"{_object(page, run)}", f"{size} bytes"))
    used = sorted(
        at
        for at, byte in given.memory.items()
        if (byte and at >> space.page_shift in given.sizes) or at >> space.page_shift in run.symbols
    )
    for start, addresses in groupby(used, lambda at: at & -space.bytes):
        data = bytes(given.memory.get(start + at, 0) for at in range(space.bytes))
        if _object(int.from_bytes(data, "little") >> space.page_shift, run):
            entries.append(place(start, data, run))
        else:
            halves = dict.fromkeys(at - start & 4 for at in addresses)
            entries += [place(start + half, data[half : half + 4], run) for half in halves]
    for name in dict.fromkeys(call.name for call in run.calls if call.name in given.results):
        type_ = run.function.module.functions[name].signature.result
        results = (spell(type_, result, run) for result in given.results[name])
        entries.append(Named(f"@{name} gives", shorten(", ".join(results))))
    if len(entries) > _MOST_ENTRIES:
        entries[_MOST_ENTRIES:] = [Named("…", f"{len(entries) - _MOST_ENTRIES} more places")]
    return entries


def ending(run: Run) -> str:
    type_ = run.function.signature.result
    if run.ending == "returns":
        return "returns" if type_ is VOID else f"returns {spell(type_, run.value, run)}"
    if run.ending == "exits":
        return f"exits with status {run.value}"
    if run.ending == "unfinished":
        return f"is still running after {run.steps:,} instructions"
    where = f" at line {run.line}" if run.line else ""
    return f"faults{where}: {run.value}" if run.ending == "faults" else f"is undefined: {run.value}"
