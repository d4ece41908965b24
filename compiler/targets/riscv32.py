"""32-bit RISC-V: RV64's registers and conventions with a word of half the size.

A program without floats is RV32IM and ILP32. With floats or the C library it is RV32IMAFD and
ILP32D, which passes integers in the same way.
"""

from msgspec.structs import replace

from compiler.targets.riscv64 import RISCV64

RISCV32 = replace(
    RISCV64,
    name="riscv32",
    title="RISC-V 32",
    beside="riscv64",
    word_bytes=4,
    pointer_bytes=4,
    data_layout="e-m:e-p:32:32-i64:64-n32-S128",
    general=replace(RISCV64.general, bytes=4),
    vector_isa="RV32IMFD",
    machine="compiler.backend.riscv.description:RV32",
    llvm=replace(
        RISCV64.llvm, triple="riscv32-unknown-linux-gnu", cpu="generic-rv32", abi="ilp32d"
    ),
    linking=replace(
        RISCV64.linking,
        library_cpu="generic_rv32+m+a+f+d",
        library_on_demand=True,
        float_opcodes=frozenset({0x07, 0x27, 0x43, 0x47, 0x4B, 0x4F, 0x53}),
    ),
    processor="compiler.execute.processors.riscv:RV32",
)
