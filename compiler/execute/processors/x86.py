"""The simulated x86-64 processor, and the class and memory accesses of each instruction."""

from collections.abc import Iterable, Iterator

import unicorn
from capstone import CS_ARCH_X86, CS_MODE_64, CS_OP_MEM, Cs, CsInsn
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


def _numbers(names: Iterable[str]) -> tuple[int, ...]:
    return tuple(getattr(x86, f"UC_X86_REG_{name.upper()}") for name in names)


# The word that an instruction pushes or pops without naming it.
_STACK_ACCESSES = {
    **dict.fromkeys(("push", "call"), Access(8, -8, ((x86.UC_X86_REG_RSP, 1),))),
    **dict.fromkeys(("pop", "ret"), Access(8, 0, ((x86.UC_X86_REG_RSP, 1),))),
    "leave": Access(8, 0, ((x86.UC_X86_REG_RBP, 1),)),
}


def _named_accesses(instruction: CsInsn) -> Iterator[Access]:
    for operand in instruction.operands:
        if operand.type != CS_OP_MEM:
            continue
        memory = operand.mem
        scales = [(memory.base, 1), (memory.index, memory.scale)]
        terms = [(instruction.reg_name(number), scale) for number, scale in scales if number]
        displacement = memory.disp
        if terms == [("rip", 1)]:
            displacement, terms = displacement + instruction.address + instruction.size, []
        if instruction.reg_name(memory.segment) == "fs":
            terms.append(("fs_base", 1))
        registers = tuple((_numbers([name])[0], scale) for name, scale in terms if name != "riz")
        yield Access(operand.size or 1, displacement, registers)


def _accesses(code: bytes, address: int) -> Iterator[tuple[int, list[Access]]]:
    decoder = Cs(CS_ARCH_X86, CS_MODE_64)
    decoder.detail = True
    for offset, size, mnemonic, operands in disassemble(code):
        accesses: list[Access] = []
        if "[" in operands and not mnemonic.startswith(("lea", "nop", "prefetch")):
            (instruction,) = decoder.disasm(code[offset : offset + size], address + offset)
            accesses += _named_accesses(instruction)
        if mnemonic in _STACK_ACCESSES:
            accesses.append(_STACK_ACCESSES[mnemonic])
        if accesses:
            yield address + offset, accesses


X86_64 = Processor(
    unicorn.UC_ARCH_X86,
    unicorn.UC_MODE_64,
    pc=x86.UC_X86_REG_RIP,
    by_dwarf_number=_numbers(x86_64.X86_64.general.registers),
    syscall_exception=None,
    syscall_instruction=x86.UC_X86_INS_SYSCALL,
    syscall_number=x86.UC_X86_REG_RAX,
    syscall_arguments=_numbers(("rdi", "rsi", "rdx", "r10")),
    syscall_result=x86.UC_X86_REG_RAX,
    syscalls={0: "read", 1: "write", 9: "mmap", 11: "munmap", 19: "readv", 20: "writev", 60: "exit"}
    | {158: "arch_prctl", 218: "set_tid_address", 228: "clock_gettime", 231: "exit"},
    thread_pointer=x86.UC_X86_REG_FS_BASE,
    returns=b"\xc3",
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
