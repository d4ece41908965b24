"""64-bit RISC-V with multiplication and floats (RV64IMFD), compiled by our own back end."""

from compiler.targets.target import Abi, Assembly, Linking, Llvm, RegisterClass, Target, registers

RISCV64 = Target(
    name="riscv64",
    title="RISC-V 64",
    family="RISC-V",
    beside="x86_64",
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
    floating=RegisterClass(
        "float",
        registers(
            "ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7"
            " fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11"
        ),
        bytes=8,
    ),
    vector=None,
    vector_isa="RV64IMFD",
    abi=Abi(
        arguments=registers("a0 a1 a2 a3 a4 a5 a6 a7"),
        results=registers("a0 a1"),
        temporaries=registers("t0 t1 t2 t3 t4 t5 t6"),
        callee_saved=registers("s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s0"),
        float_arguments=tuple(f"fa{number}" for number in range(8)),
        float_results=registers("fa0 fa1"),
        float_temporaries=tuple(f"ft{number}" for number in range(12)),
        float_callee_saved=tuple(f"fs{number}" for number in range(12)),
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
        features="+m,+f,+d,-relax",
        abi="lp64d",
        lacking_conventions="compiler.llvm.codegen.riscv:LACKING_CONVENTIONS",
        decoder="compiler.llvm.codegen.riscv:decoder",
    ),
    linking=Linking(
        elf_machine=243,
        elf_flags=4,  # EF_RISCV_FLOAT_ABI_DOUBLE
        relocations="compiler.link.relocations:RISCV",
        differences={39: "R_RISCV_32_PCREL"},  # R_RISCV_SUB32
        startup_relocations={
            "call ": "R_RISCV_CALL_PLT",
            "%hi(": "R_RISCV_HI20",
            "%lo(": "R_RISCV_LO12_I",
        },
        library_cpu="generic_rv64+m+a+f+d",  # musl needs the atomics; nothing is compressed
    ),
    processor="compiler.execute.processors.riscv:RV64",
    counts_cycles=True,
)
