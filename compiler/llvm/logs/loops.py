"""Puts the blocks that LLVM prints after a loop pass back into their function.

Such a dump has only the preheader, the loop and its exits, and nameless values have new numbers.
If the pass kept the function's blocks and edges, the others' numbers follow by counting. If not,
the parts no longer fit, and the change shows at the next dump of the whole function.
"""

import re
from collections import defaultdict
from functools import lru_cache

from compiler.llvm.bridge.syntax import NAME, STRING

_MARKS = re.compile(r"\n; (?:Preheader:|Loop:|Exit blocks)")
_BLOCK_START = re.compile(rf"(?<!\n)\n++(?={NAME}:)")
_DEFINITION = re.compile(rf"\n  %({NAME}) = ([^!\n]*)")
_NUMBER = re.compile(rf"(?:(?<=%)|\A)(\d+)(?![\w.$-])|{STRING}")
_LOCAL = re.compile(rf"%({NAME})")
_TARGET = re.compile(rf"label %({NAME})")
_COMMENT = re.compile(r"(?<=:) +; (?:preds|No pred).*")


def splice(function: str, loop: str) -> str | None:
    """The function's text with the loop's blocks, or None if they do not fit."""
    header, brace, entry, old = _parts(function)
    new = _blocks(_COMMENT.sub("", _MARKS.sub("", loop)), entry)
    if brace and all(old.get(label) == text for label, text in new.items()):
        return function
    names: dict[str, str] = {}  # the new name of each old value and block that still exists
    number = int(entry)
    for label, text in old.items():
        names[label] = str(number) if label.isdigit() else label
        number += label.isdigit()
        printed = new.get(names[label])
        for name, _ in _DEFINITION.findall(printed or text):
            if printed is None:
                names[name] = str(number) if name.isdigit() else name
            elif name.isdigit() and name != str(number):
                return None
            number += name.isdigit()
        if printed is not None:
            names |= _survivors(text, printed)
    if not brace or not new.keys() <= {names[label] for label in old}:
        return None
    defined = {name for text in old.values() for name, _ in _DEFINITION.findall(text)}
    kept = {name for text in new.values() for name, _ in _DEFINITION.findall(text)}
    lost = {name for name in defined - names.keys() if name.isdigit() or name not in kept}
    blocks = []
    for label, text in old.items():
        if (printed := new.get(names[label])) is None:
            if lost.intersection(_LOCAL.findall(text)):
                return None
            blocks.append(_NUMBER.sub(lambda m: names.get(m[1], m[0]), text))
        elif [names.get(to) for to in _TARGET.findall(text)] == _TARGET.findall(printed):
            blocks.append(printed)
        else:
            return None
    return header + brace + "\n\n".join(blocks).removeprefix(f"{entry}:\n") + "\n}"


@lru_cache(1)
def _parts(function: str) -> tuple[str, str, str, dict[str, str]]:
    """Kept, since most passes change nothing, and each of them is printed for every loop."""
    header, brace, body = _COMMENT.sub("", function).removesuffix("\n}").partition(" {\n")
    entry = str(len(re.findall(r"%\d+[,)]", header)))  # its number, if it has no label
    return header, brace, entry, _blocks(f"\n{body}", entry)


def _blocks(text: str, entry: str) -> dict[str, str]:
    unlabelled, *blocks = _BLOCK_START.split(text.rstrip())
    if unlabelled.strip():
        blocks.insert(0, f"{entry}:\n" + unlabelled.strip("\n"))
    return {block.partition(":")[0]: block for block in blocks}


def _survivors(before: str, after: str) -> dict[str, str]:
    """The nameless values of a block that can be known again by their instruction."""
    kinds: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, text in enumerate((before, after)):
        for name, instruction in _DEFINITION.findall(text):
            if name.isdigit():
                kinds[re.sub(r"%\d+", "", instruction)][side].append(name)
    return {
        old: new
        for olds, news in kinds.values()
        if len(olds) == len(news)
        for old, new in zip(olds, news, strict=True)
    }
