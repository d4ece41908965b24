"""Changes to clang's IR that pasted IR would get a notice for. Each line keeps its number."""

import re

from compiler.frontend.llvm_ir.linkage import SHARED
from compiler.frontend.source_map import SourceMap
from compiler.ir.runtime_names import RX_BUILTINS

_TRIPLE = re.compile(r'(?<=\ntarget triple = ")[^"]*')
_ATTRIBUTES = re.compile(r"\nattributes #.*")
_PROCESSOR = re.compile(r' "(?:target-cpu|target-features|tune-cpu)"="[^"]*"')
_COPY = "define available_externally "
_COPY_OF_BUILTIN = re.compile(rf"\n{_COPY}(?=[^@\n]*@(?:{'|'.join(sorted(RX_BUILTINS))})\()")


def retarget(ir: str, triple: str) -> str:
    """The processor is the options' to choose."""
    ir = _TRIPLE.sub(triple, ir, count=1)
    return _ATTRIBUTES.sub(lambda group: _PROCESSOR.sub("", group[0]), ir)


def keep_inline_bodies(ir: str) -> str:
    """C's `inline void print(int)` is the user's own function, and no copy of Rx's built-in."""
    return _COPY_OF_BUILTIN.sub(f"\ndefine {SHARED} ", ir)


def for_our_passes(ir: str, source_map: SourceMap) -> str:
    """Leave out the bodies that libc++ has ready, such as those of `std::string`.

    clang repeats them only so that they can be inlined, which would bury the user's code.
    """
    if _COPY not in ir:
        return ir
    lines = ir.split("\n")
    groups = re.findall(r"\nattributes (#\d+) = \{ alwaysinline ", ir)  # the library lacks these
    for number in source_map.library:
        header = lines[number - 1]
        if header.startswith(_COPY) and " @_Z" in header and set(groups).isdisjoint(header.split()):
            end = lines.index("}", number)
            declared = header.removeprefix(_COPY).removesuffix(" {").partition(" personality ")[0]
            lines[number - 1 : end + 1] = [f"declare {declared}", *[""] * (end + 1 - number)]
    return "\n".join(lines)
