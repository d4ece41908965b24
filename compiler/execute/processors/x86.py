"""The simulated x86-64 processor, and the class and memory accesses of each instruction."""

import re
from collections.abc import Iterable, Iterator

import unicorn
from unicorn import x86_const as x86

from compiler.execute.cost import Access, Cost
from compiler.execute.processors import Processor
from compiler.llvm.codegen.x86 import disassemble
from compiler.targets import x86_64


def x86_cost(mnemonic: str, operands: str) -> Cost:
    """An instruction that computes with memory keeps its class, and has its accesses counted."""
    accesses = 0 if mnemonic in ("lea", "nop") else operands.count("[")
    writes = "[" in operands.partition(",")[0]
    if mnemonic in ("push", "pop", "leave"):
        return Cost("store" if mnemonic == "push" else "load", accesses + 1)
    if mnemonic in ("call", "ret", "jmp"):
        return Cost("jump", accesses + (mnemonic != "jmp"))
    if mnemonic.startswith("j"):
        return Cost("branch")
    if mnemonic in ("syscall", "ud2", "int3"):
        return Cost("system")
    if "div" in mnemonic or "sqrt" in mnemonic or "mul" in mnemonic:
        return Cost("multiply" if "mul" in mnemonic else "divide", accesses)
    if accesses and mnemonic.startswith(("mov", "rep", "set")):
        return Cost("store" if writes else "load", accesses)
    rewrites = accesses and writes and mnemonic not in ("cmp", "test", "bt")
    return Cost("arithmetic", accesses + bool(rewrites))


def _costs(code: bytes) -> Iterator[tuple[int, int, Cost]]:
    for offset, size, mnemonic, operands in disassemble(code):
        yield offset, size, x86_cost(mnemonic, operands)


def _is_call(code: bytes) -> bool:
    could_be = b"\xe8" in code or b"\xff" in code  # the disassembler is slow
    return could_be and any(mnemonic == "call" for _, _, mnemonic, _ in disassemble(code))


def _numbers(names: Iterable[str]) -> tuple[int, ...]:
    return tuple(getattr(x86, f"UC_X86_REG_{name.upper()}") for name in names)


# The word that an instruction pushes or pops without naming it.
_STACK_ACCESSES = {
    **dict.fromkeys(("push", "call"), Access(8, -8, ((x86.UC_X86_REG_RSP, 1),))),
    **dict.fromkeys(("pop", "ret"), Access(8, 0, ((x86.UC_X86_REG_RSP, 1),))),
    "leave": Access(8, 0, ((x86.UC_X86_REG_RBP, 1),)),
}
_MEMORY_OPERAND = re.compile(r"(?:(\w+) )?(?:ptr )?(?:(\w+):)?\[(.*?)\]")
_SIZES = {"word": 2, "dword": 4, "qword": 8, "tbyte": 10, "xword": 10, "xmmword": 16}


def _named_accesses(operands: str, end: int) -> Iterator[Access]:
    """Read from the text: Capstone's detailed decoding takes longer than most runs."""
    for width, segment, address in _MEMORY_OPERAND.findall(operands):
        displacement, terms = 0, [(x86.UC_X86_REG_FS_BASE, 1)] * (segment == "fs")
        for term in address.replace(" - ", " + -").split(" + "):
            name, _, scale = term.partition("*")
            if not name[0].isalpha():
                displacement += int(name, 0)
            elif name == "rip":
                displacement += end
            elif name != "riz":  # Capstone's name for no index
                terms.append((_numbers([name])[0], int(scale or 1)))
        yield Access(_SIZES.get(width, 1), displacement, tuple(terms))


def _accesses(code: bytes, address: int) -> Iterator[tuple[int, list[Access]]]:
    for offset, size, mnemonic, operands in disassemble(code):
        accesses: list[Access] = []
        if "[" in operands and not mnemonic.startswith(("lea", "nop", "prefetch")):
            accesses += _named_accesses(operands, address + offset + size)
        if mnemonic in _STACK_ACCESSES:
            accesses.append(_STACK_ACCESSES[mnemonic])
        if accesses:
            yield address + offset, accesses


X86_64 = Processor(
    unicorn.UC_ARCH_X86,
    unicorn.UC_MODE_64,
    pc=x86.UC_X86_REG_RIP,
    by_dwarf_number=_numbers(x86_64.X86_64.general.registers),
    floats=_numbers(x86_64.X86_64.floating.registers),
    syscall_exception=None,
    syscall_instruction=x86.UC_X86_INS_SYSCALL,
    syscall_number=x86.UC_X86_REG_RAX,
    syscall_arguments=_numbers(("rdi", "rsi", "rdx", "r10")),
    syscall_result=x86.UC_X86_REG_RAX,
    syscalls={0: "read", 1: "write", 9: "mmap", 11: "munmap", 19: "readv", 20: "writev", 60: "exit"}
    | {158: "arch_prctl", 218: "set_tid_address", 228: "clock_gettime", 231: "exit"},
    thread_pointer=x86.UC_X86_REG_FS_BASE,
    returns=b"\xc3",
    is_call=_is_call,
    exceptions={0: "division", 13: "protection", 14: "protection", 0x80: "syscall"},
    overshoot=0,
    # Full precision, rounding to nearest, every exception masked, and an empty x87 stack.
    initial={
        x86.UC_X86_REG_FPCW: 0x037F,
        x86.UC_X86_REG_FPTAG: 0xFFFF,
        x86.UC_X86_REG_MXCSR: 0x1F80,
    },
    costs=_costs,
    accesses=_accesses,
)
