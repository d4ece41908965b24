"""The start-up code as an object.

start/*.s is assembly with each instruction's bytes beside it, so that linking needs no assembler.
A test has GNU `as` confirm every byte.
"""

import re
from functools import cache
from importlib.resources import files

from compiler.link.host import HOST_BYTES, SETUP_BYTES, SIGNAL_STACK_BYTES, Host
from compiler.link.objects import Definition, ObjectCode, Relocation, Section
from compiler.link.relocations import kinds_of
from compiler.targets import TARGETS, TargetName


def startup_source(target: TargetName) -> str:
    return (files("compiler.link") / "start" / f"{target}.s").read_text("utf-8")


@cache
def startup_object(target: TargetName) -> ObjectCode:
    linking, kinds = TARGETS[target].linking, kinds_of(target)
    forms = "|".join(map(re.escape, linking.startup_relocations))
    code, relocations = bytearray(), []
    symbols = {
        "rx.host": Definition("data", 0, HOST_BYTES),
        "rx.signal_stack": Definition("bss", 0, SIGNAL_STACK_BYTES),
        "rx.setup": Definition("data", HOST_BYTES, SETUP_BYTES),
    }
    for line in startup_source(target).splitlines():
        if line.endswith(":") and not line.startswith(("#", ".L")):
            symbols[line[:-1]] = Definition("text", len(code), is_function=True)
        elif line.startswith(" "):
            instruction, _, encoding = line.partition("#")
            code += bytes.fromhex(encoding)
            if reference := re.search(rf"({forms})(rx\.[\w.]+)", instruction):
                form, symbol = reference.groups()
                kind = linking.startup_relocations[form]
                at = len(code) - kinds[kind].size  # it patches the line's last bytes
                relocations.append(Relocation("text", at, kind, symbol, linking.startup_addend))
    data = Host().pack(TARGETS[target].word_bytes).ljust(HOST_BYTES + SETUP_BYTES, b"\0")
    return ObjectCode(
        target,
        {
            "text": Section(bytes(code), len(code), 16),
            "data": Section(data, len(data), 8),
            "bss": Section(b"", SIGNAL_STACK_BYTES, 16),
        },
        symbols,
        relocations,
    )
