"""x86-64 with SSE2 and the System V ABI, compiled by LLVM's code generator."""

from compiler.targets.target import Abi, Assembly, Linking, Llvm, RegisterClass, Target, registers

_XMM = tuple(f"xmm{number}" for number in range(16))
_SSE = RegisterClass("vector", _XMM, bytes=16)

X86_64 = Target(
    name="x86_64",
    title="x86-64",
    family="x86-64",
    beside="riscv64",
    word_bytes=8,
    pointer_bytes=8,
    data_layout="e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    general=RegisterClass(
        "general", registers("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15"), 8
    ),
    floating=_SSE,
    vector=_SSE,
    vector_isa="SSE2",
    has_conditional_move=True,
    abi=Abi(
        arguments=registers("rdi rsi rdx rcx r8 r9"),
        results=registers("rax rdx"),
        temporaries=registers("rax r10 r11"),
        callee_saved=registers("rbx r12 r13 r14 r15 rbp"),
        float_arguments=_XMM[:8],
        float_results=_XMM[:2],
        float_temporaries=_XMM[8:],
        stack_pointer="rsp",
        frame_pointer="rbp",
        return_address=None,
        stack_align=16,
        va_list="struct",
        byval_on_stack=True,
    ),
    assembly=Assembly(
        dialects=("intel", "att"),
        memory_operand="[{base}{offset:+}]",
        instruction_bytes=None,
        glossary="x86",
        suffixes=True,
    ),
    machine=None,
    chains_frames=True,
    llvm=Llvm(
        triple="x86_64-unknown-linux-gnu",
        cpu="x86-64",
        lacking_conventions="compiler.llvm.codegen.x86:LACKING_CONVENTIONS",
        decoder="compiler.llvm.codegen.x86:decoder",
    ),
    linking=Linking(
        elf_machine=62,
        relocations="compiler.link.relocations:X86_64",
        differences={},
        startup_relocations={"call ": "R_X86_64_PC32", "rip + ": "R_X86_64_PC32"},
        library_cpu="x86_64",
        startup_addend=-4,  # the processor counts from the instruction's end
    ),
    processor="compiler.execute.processors.x86:X86_64",
    counts_cycles=False,
)
