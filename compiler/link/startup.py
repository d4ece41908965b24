"""The start-up code as an object.

start/*.s is assembly with each instruction's bytes beside it, so that linking needs no assembler.
A test has GNU `as` confirm every byte.
"""

import re
from functools import cache
from importlib.resources import files

from compiler.link.host import HOST_BYTES, SETUP_BYTES, SIGNAL_STACK_BYTES, Host
from compiler.link.objects import Definition, ObjectCode, Relocation, Section
from compiler.support.options import TargetName

_REFERENCE = re.compile(r"(call |rip \+ |%hi\(|%lo\()(rx\.[\w.]+)")
_RISCV_KINDS = {"call ": "R_RISCV_CALL_PLT", "%hi(": "R_RISCV_HI20", "%lo(": "R_RISCV_LO12_I"}


def startup_source(target: TargetName) -> str:
    return (files("compiler.link") / "start" / f"{target}.s").read_text("utf-8")


@cache
def startup_object(target: TargetName) -> ObjectCode:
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
            start = len(code)
            code += bytes.fromhex(encoding)
            if reference := _REFERENCE.search(instruction):
                form, symbol = reference.groups()
                relocations.append(
                    Relocation("text", start, _RISCV_KINDS[form], symbol)
                    if target == "riscv64"
                    else Relocation("text", len(code) - 4, "R_X86_64_PC32", symbol, -4)
                )
    data = Host().pack() + bytes(SETUP_BYTES)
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
