"""Takes the debug information out of clang's IR, and leaves the metadata that passes use.

For pasted IR, LLVM does that as it reprints it. clang's is valid and in LLVM's spelling already, so
it can do without that process, beside which nothing else could run.
"""

import re

from compiler.llvm.bridge.syntax import STRING

_RECORD = re.compile(r"\n    #dbg_.*")
_OF_DECLARATION = re.compile(r"\ndeclare !dbg !\d+")
# What an attachment looks like is none if a quote follows it: then it is inside a string.
_LOCATION = re.compile(r', !dbg !\d+(?![^"\n]*")')
_SUBPROGRAM = re.compile(r' !dbg !\d+(?![^"\n]*")')
_LOOP = re.compile(r', !llvm\.loop (!\d+)(?![^"\n]*")')
_TUPLE = re.compile(r"\n(![\w.]+) = ((?:distinct )?!\{.*)")
_OPERAND = re.compile(rf"(?:, )?(!\d+)|{STRING}")


def without_debug_info(ir: str) -> str:
    code, _, metadata = ir.partition("\n\n!")
    tuples = dict(_TUPLE.findall(f"\n!{metadata}"))  # all other nodes are debug information
    tuples.pop("!llvm.dbg.cu", None)

    def plain(name: str) -> str:
        return _OPERAND.sub(lambda each: each[0] * (not each[1] or each[1] in tuples), tuples[name])

    code = _OF_DECLARATION.sub("\ndeclare", _RECORD.sub("", code))
    code = _SUBPROGRAM.sub("", _LOCATION.sub("", code))
    code = _LOOP.sub(lambda loop: loop[0] * ("," in plain(loop[1])), code)  # if it has properties
    used = [*(name for name in tuples if not name[1].isdigit()), *re.findall(r"!\d+", code)]
    kept: dict[str, str] = {}
    for name in used:
        if name in tuples and name not in kept:
            kept[name] = plain(name)
            used += re.findall(r"!\d+", kept[name])
    return "".join([code, "\n\n", *(f"{name} = {node}\n" for name, node in kept.items())])
