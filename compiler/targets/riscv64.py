"""64-bit RISC-V with integer multiplication (RV64IM), compiled by our own back end."""

from compiler.targets.target import Abi, Assembly, Linking, Llvm, RegisterClass, Target, registers

RISCV64 = Target(
    name="riscv64",
    title="RISC-V 64",
    family="RISC-V",
    word_bytes=8,
    pointer_bytes=8,
    data_layout="e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    general=RegisterClass(
        "general",
        registers(
            "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7"
            " s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6"
        ),
        bytes=8,
    ),
    vector=None,
    vector_isa="RV64IM",
    abi=Abi(
        arguments=registers("a0 a1 a2 a3 a4 a5 a6 a7"),
        results=registers("a0 a1"),
        temporaries=registers("t0 t1 t2 t3 t4 t5 t6"),
        callee_saved=registers("s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s0"),
        stack_pointer="sp",
        frame_pointer="s0",
        return_address="ra",
        stack_align=16,
        va_list="pointer",
        byval_on_stack=False,
    ),
    assembly=Assembly(
        memory_operand="{offset}({base})", instruction_bytes=4, glossary="riscv", suffixes=False
    ),
    machine="compiler.backend.riscv.description:RV64",
    chains_frames=False,
    llvm=Llvm(
        triple="riscv64-unknown-linux-gnu",
        cpu="generic-rv64",
        features="+m,-relax",
        abi="lp64",
        lacking_conventions="compiler.llvm.codegen.riscv:LACKING_CONVENTIONS",
        decoder="compiler.llvm.codegen.riscv:decoder",
    ),
    linking=Linking(
        elf_machine=243,
        relocations="compiler.link.relocations:RISCV",
        differences={39: "R_RISCV_32_PCREL"},  # R_RISCV_SUB32
        startup_relocations={
            "call ": "R_RISCV_CALL_PLT",
            "%hi(": "R_RISCV_HI20",
            "%lo(": "R_RISCV_LO12_I",
        },
    ),
    processor="compiler.execute.processors.riscv:RV64",
    counts_cycles=True,
)
