"""Reads the optimisation remarks that LLVM prints among its dumps.

On standard error a remark has a position and a message, but not its kind. So the kind is told from
the wording, and a wording that we do not know is a plain note.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from compiler.driver.context import Context
from compiler.llvm.dumps.origins import FILE, Sources
from compiler.trace.rows import Listing

# Other passes' analyses count instructions, or list every slot of the frame.
_ANALYSES = "loop-|inline|licm|gvn|slp-|vector|tailcall|sample-|hardware-loops|lower-matrix"
OPTIMISER_FLAGS = (
    "-pass-remarks=.",
    "-pass-remarks-missed=.",
    f"-pass-remarks-analysis=^({_ANALYSES})",
)
MACHINE_FLAGS = ("-pass-remarks-missed=^(regalloc|shrink-wrap)$",)

# llvmlite's LLVM starts the line with the severity, and lld with its own name or with nothing.
_REMARK = re.compile(
    rf"\n(?:remark: |(?:ld\.lld: )?(?:warning: )?)(?:{FILE}|<unknown>):(\d+):\d+: (.*)"
)
# A call's place in our own numbering, and the allocator's copies and costs beside its spills.
_NOISE = re.compile(r" at callsite .*|\d+ virtual registers copies |\S+ total [a-z ]+? cost ")
_CALLER = re.compile(r" inlined into '(.*?)'")
_DECLINED = re.compile(
    r"\bnot\b|\b(?:cannot|failed|unable|impossible|against)\b|\b(?:spills|reloads) .*generated in",
    re.IGNORECASE,
)
_DONE = re.compile(
    r"inlined into|eliminated|^(?:hoisting|sinking|moving|promoting|transforming|transformed)"
    r"|\b(?:vectorized|interleaved|unrolled|unroll and jammed|peeled|deleted|distributed|merged)\b"
    r"|\b(?:interchanged|flattened|fused|folded|formed|replaced|split cold)\b|eliminating",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"(?<!\w)'([^']*)'")


class Said(NamedTuple):
    function: str  # empty if only its line can tell
    line: int  # see origins.py
    message: str
    printout: bool = False  # all that a pass such as `print<loops>` wrote

    @property
    def kind(self) -> Literal["done", "declined", "note"]:
        if self.printout:
            return "note"
        words = re.sub(r"`[^`]*`", "", self.message)  # a function may be called `not`
        return "declined" if _DECLINED.search(words) else "done" if _DONE.search(words) else "note"


def read_remarks(text: str) -> list[Said]:
    found = []
    for line, message in _REMARK.findall(text):
        caller = _CALLER.search(message)
        message = _QUOTED.sub(r"`\1`", _NOISE.sub("", message)).strip()
        if not message.startswith("generated in "):
            found.append(Said(caller[1] if caller else "", int(line), message))
    return found


def place_remarks(
    remarks: Iterable[Said], versions: list[Mapping[str, Listing]], sources: Sources, ctx: Context
) -> None:
    """Each goes to a row that came from its line, in the first of the `versions` that has one."""
    rows: dict[str, dict[tuple[str, int], int]] = {}
    for remark in remarks:
        source = sources[remark.line]
        name = sources.real_name(remark.function)
        if not any(name in version for version in versions):
            name = source.function if source else next(iter(versions[0]), "") * (not name)
        if not name or (not source and not remark.printout and not sources.is_numbered(name)):
            continue  # about a library's code
        if source and name not in rows:
            listings = [version[name] for version in reversed(versions) if name in version]
            every = [row for listing in listings for row in reversed(listing.rows())]
            rows[name] = {row.origins[0]: row.id for row in every if row.origins}
            rows[name] |= {(name, row.id): row.id for row in every}
        id_ = rows[name].get((source.function, source.row.id)) if source else None
        ctx.remark_row(name, id_, remark.message, source.row.span if source else None, remark.kind)
