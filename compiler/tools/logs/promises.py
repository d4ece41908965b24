"""What LLVM's IR may promise that neither our IR nor poison.py keeps.

A pass may rely on a promise of the earlier function, so an input that breaks one is no
counterexample. And a promise that only the later function makes would need a proof of its own.
"""

import re
from collections import Counter
from collections.abc import Iterator

from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import PTR, IntType
from compiler.ir.values import Value
from compiler.tools.logs.marked import Marked, is_scalar, marker
from compiler.tools.prove.verdicts import Counterexample

_ON_VALUES = (
    r"fast|nnan|ninf|nsz|arcp|contract|afn|reassoc|returned|(?:range|nofpclass)\([^()]*\)"
    r"|!range|!fpmath|@llvm\.(?:assume|fmuladd|is\.constant|objectsize)"
)
_ON_POINTERS = (
    r"nonnull|noalias|dereferenceable\w*\(\d+\)|initializes|writable|dead_on_\w+"
    r"|!(?:nonnull|align|dereferenceable\w*|tbaa|alias\.scope|noalias|invariant\.\w+)"
)
_ON_EFFECTS = r"memory\([^()]*\)|readnone|readonly|writeonly|argmemonly|speculatable"
_ON_ENDING = r"mustprogress|willreturn"
_OTHERS = (
    r"noreturn|nounwind|nofree|nosync|norecurse|nocapture|captures\([^()]*\)|!noundef"
    r"|@llvm\.lifetime\.\w+"
)
_FLAGS = re.compile(r"(?<![\w%@.])(?:nsw|nuw|nusw|exact|disjoint|nneg|samesign|inbounds)(?![\w.:])")
_UNSET = re.compile(r"(?<![\w%@.])(?:poison|undef|freeze)(?![\w.:])(?!\*/)")
_ALIGNMENT = re.compile(r"\balign (\d+)")


def _words(*kinds: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w%@.$!-])(?:{'|'.join(kinds)})(?![\w:])")


_ANY = _words(_ON_VALUES, _ON_POINTERS, _ON_EFFECTS, _ON_ENDING, _OTHERS)
_NOT_CODE = re.compile(r'"[^"]*"|;.*')


def _lines(marked: Marked, function: Function) -> Iterator[tuple[Instr | None, str]]:
    """Each line of the function, with its instruction if the reader kept one."""
    by_line = {i.span.line: i for i in function.instrs() if i.span and not marker(i)}
    first = function.span.line if function.span else 1
    for number in range(first, max(by_line, default=first) + 1):
        text = _NOT_CODE.sub("", marked.with_attributes(marked.lines[number - 1]))
        yield by_line.get(number), text


def _only_accessed(pointer: Instr, depth: int = 8) -> bool:
    """If so `inbounds` adds little: an access outside its object is undefined anyway."""
    return all(
        user.op is Op.LOAD
        or (user.op is Op.STORE and user.args[0] is not pointer)
        or (user.op is Op.GEP and depth > 0 and _only_accessed(user, depth - 1))
        for user in pointer.users
    )


def _unspelled(instr: Instr | None, text: str) -> list[str]:
    """The flags and the poison on a line that poison.py does not spell out."""
    values: list[Value] = [instr, *instr.args] if instr else []
    if instr and instr.op is Op.GEP:
        found = [] if _only_accessed(instr) else _FLAGS.findall(text)
    elif (
        instr and instr.args and instr.op is not Op.CALL and isinstance(instr.args[0].type, IntType)
    ):
        found = []
    else:  # that of a constant address can be seen to hold
        found = _FLAGS.findall(re.sub(r"getelementptr[a-z ]*\(", "", text))
    if not instr or not all(is_scalar(v.type) for v in values if v.type.text != "void"):
        found += _UNSET.findall(text) if "@llvm.dbg" not in text and "#dbg" not in text else []
    return found


def _made(marked: Marked, function: Function) -> Counter[tuple[int, str]]:
    """By the id of the row that makes each; 0 for the header and for rows that were dropped."""
    made: Counter[tuple[int, str]] = Counter()
    has_slots = any(instr.op is Op.ALLOCA for instr in function.instrs())
    for instr, text in _lines(marked, function):
        words = _ANY.findall(text) + _unspelled(instr, text)
        if has_slots and re.search(r"\btail call\b", text):
            words.append("tail")
        if instr is None or instr.op is not Op.ALLOCA:
            accessed = instr and {Op.LOAD: instr, Op.STORE: (*instr.args, instr)[0]}.get(instr.op)
            usual = function.module.layout.size(accessed.type) if accessed else 1
            words += [f"align {n}" for n in _ALIGNMENT.findall(text) if int(n) > usual]
        made.update((instr.id if instr else 0, word) for word in words)
    return made


def gained(before: Marked, after: Marked, name: str) -> str:
    """A promise that only the later function makes, if there is one."""
    old, new = (_made(side, side.module.functions[name]) for side in (before, after))
    return next((word for _, word in new - old), "")


def _reachable(function: Function) -> list[Function]:
    found = {function: None}
    for caller in (waiting := [function]):
        for callee in (call.callee for call in caller.calls()):
            if callee and callee not in found:
                found[callee] = None
                waiting.append(callee)
    return waiting


def in_doubt(before: Marked, name: str, example: Counterexample) -> str:
    """A promise of the earlier function that the counterexample may break, if there is one."""
    function = before.module.functions[name]
    functions = _reachable(function)
    instrs = [instr for each in functions for instr in each.instrs()]
    kinds = [_ON_VALUES]
    if any(param.type is PTR for param in function.params) or example.memory:
        kinds.append(_ON_POINTERS)
    if "calls @" in example.before.output + example.after.output:
        kinds.append(_ON_EFFECTS)
    if not example.before.result.startswith(("returns", "exits", "faults")):
        kinds.append(_ON_ENDING)
    compares_addresses = any(
        instr.op in (Op.ICMP, Op.PTRTOINT) and instr.args[0].type is PTR for instr in instrs
    )
    words = _words(*kinds)
    for each in functions:
        for instr, text in _lines(before, each):
            is_address = instr is not None and instr.op is Op.GEP
            unspelled = _unspelled(instr, text) if compares_addresses or not is_address else []
            if found := words.findall(text) + unspelled:
                return str(found[0])
    return ""
