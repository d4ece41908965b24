"""RV32: pairs of words, the runtime and the C library, on each engine and in both pipelines."""

import io
from functools import cache
from pathlib import Path
from random import Random

import pytest
from elftools.elf.elffile import ELFFile

from compiler import Options, RunOptions, compile, resume
from compiler.support.limits import MIB, Limits
from compiler.tools.explain import explain_opcode
from compiler.tools.prove import changed_pairs, prove_programs, prove_stage
from tests.against_gcc.comparing import Program, rv32_reference
from tests.programs.rv32 import under_qemu, wrong_engines
from tests.support import CORPUS, needs, needs_shared

pytestmark = needs("qemu-riscv32", "riscv64-linux-gnu-gcc")

PAIRS = Path(__file__).with_name("pairs.c").read_text()
NARROW = 'target triple = "riscv32-unknown-elf"\n'
INTERPRETER = RunOptions(engine="interp")


def build(source, **options):
    return compile(source, Options(target="riscv32", verify=True, **options)).check()


@cache
def gcc_prints():
    return rv32_reference(Program(PAIRS)).stdout


@pytest.mark.parametrize("options", [{"opt": 0}, {"registers": 4}, {"lane": "llvm"}], ids=str)
def test_pairs_of_words_agree_with_gcc(options):
    compilation = build(PAIRS, **options)
    assert compilation.run().stdout == gcc_prints()
    assert under_qemu(compilation.executable().elf) == (0, gcc_prints())


@pytest.mark.parametrize("stage", ["input", "legalize"])
def test_the_interpreter_takes_them_whole_or_in_halves(stage):
    stopped = compile(PAIRS, Options(target="riscv32", opt=0), stop_after=stage).check()
    assert resume(stopped.trace, stage, lower=False).run(b"", INTERPRETER).stdout == gcc_prints()


def test_the_runtime_divides_as_python_does():
    rng = Random(0)
    sized = lambda: rng.getrandbits(rng.randint(1, 64)) | rng.choice([0, 0xFFFF, 0xFFFFFFFF])  # noqa: E731
    pairs = [(sized(), sized() or 1) for _ in range(3000)]
    pairs += [((b << 32) % 2**64 - 1 if b % 2**32 else b, b) for _, b in pairs[:500]]
    source = """fn wide() -> u64 { (getInt() as u32 as u64) << 32 | getInt() as u32 as u64 }
    fn main() {
        for _ in 0..getInt() {
            let (a, b) = (wide(), wide());
            println!("{} {} {}", a / b, a % b, a as i64 / b as i64);
        }
    }"""

    def signed_quotient(a, b):
        a, b = (n - (n >> 63 << 64) for n in (a, b))
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    words = [half for pair in pairs for n in pair for half in divmod(n, 2**32)]
    printed = build(source).run(" ".join(map(str, [len(pairs), *words])).encode()).stdout
    assert printed.splitlines() == [f"{a // b} {a % b} {signed_quotient(a, b)}" for a, b in pairs]


@needs_shared
@pytest.mark.parametrize("opt", [0, 2])
def test_a_program_of_the_corpus(opt):
    assert wrong_engines(CORPUS / "programs" / "comprehensive42.rx", opt) == []


@pytest.mark.parametrize(
    ("value", "arch", "flags"),
    [("getInt()", "rv32im", 0), ("(getInt() as f64 * 1.5) as i32", "rv32imafd", 4)],
)
def test_only_floats_make_the_executable_need_a_float_unit(value, arch, flags):
    compilation = build(f"fn main() {{ printlnInt({value}); }}")
    assert f'.attribute arch, "{arch}"' in compilation.trace.text("asm")
    elf = ELFFile(io.BytesIO(compilation.executable().elf))
    assert (elf.elfclass, elf["e_flags"]) == (32, flags)
    assert elf.get_section_by_name(".symtab").get_symbol_by_name("main")[0]["st_size"]


def test_the_glossary_gives_each_target_its_own_width():
    assert explain_opcode("div", "riscv32").startswith("Signed 32-bit")
    assert explain_opcode("div", "riscv64").startswith("Signed 64-bit")
    assert "low 5 bits" in explain_opcode("sll", "riscv32")
    assert "low 6 bits" in explain_opcode("sll", "riscv64")


def test_the_extreme_integers_are_printed():
    numbers = "-2147483648 2147483647 999999999 1000000000 0"
    printed = build("fn main() { for _ in 0..5 { printlnInt(getInt()); } }").run(numbers.encode())
    assert printed.stdout.split() == numbers.split()


@pytest.mark.parametrize(
    ("start", "asked", "chosen"),
    [
        (NARROW, "riscv64", "riscv32"),
        ('target datalayout = "e-m:e-p:32:32-i64:64-n32-S128"\n', "riscv64", "riscv32"),
        ('target datalayout = "e-m:e-p270:32:32-i64:64"\n', "riscv64", "riscv64"),
        ('target triple = "x86_64-pc-linux-gnu"\n', "riscv32", "riscv64"),
        (f"; {NARROW}", "riscv64", "riscv64"),
        ("", "riscv32", "riscv32"),
    ],
)
@pytest.mark.parametrize("lane", ["own", "llvm"])
def test_the_size_of_its_pointers_chooses_the_target_of_ir(start, asked, chosen, lane):
    size = "ptrtoint (ptr getelementptr (ptr, ptr null, i32 1) to i32)"
    source = f"{start}define i32 @main() {{ ret i32 {size} }}"
    compilation = compile(source, Options(target=asked, lane=lane), trace=False)
    result = compilation.run()
    assert (result.target, result.exit_code) == (chosen, 4 if chosen == "riscv32" else 8)
    said = any(f"compiled for {chosen}" in each.message for each in compilation.diagnostics)
    assert said == (asked != chosen)


COURSE_ALLOCATOR = """
declare ptr @__rx_alloc(i32, i32)
define i32 @main() {
  %small = call ptr @__rx_alloc(i32 1, i32 1)
  %block = call ptr @__rx_alloc(i32 40, i32 256)
  %address = ptrtoint ptr %block to i32
  %low = and i32 %address, 255
  %last = getelementptr i8, ptr %block, i32 36
  %zero = load i32, ptr %last
  store i32 7, ptr %block
  store i8 1, ptr %small
  %seven = load volatile i32, ptr %block
  %sum = add i32 %low, %zero
  %status = add i32 %sum, %seven
  ret i32 %status
}"""


@pytest.mark.parametrize("target", ["riscv64", "riscv32", "x86_64"])
def test_the_courses_allocator(target):
    compilation = compile(COURSE_ALLOCATOR, Options(target=target, opt=0), trace=False)
    assert compilation.run().exit_code == compilation.run(b"", INTERPRETER).exit_code == 7
    assert compilation.executable().library is None
    greedy = compile(COURSE_ALLOCATOR.replace("i32 40", "i32 -1"), Options(target=target, opt=0))
    assert "out of memory" in greedy.run().message


def test_the_collector_may_be_given_a_32_bit_size():
    source = COURSE_ALLOCATOR.replace("__rx_alloc(i32,", "rx.alloc(ptr,").replace("255", "0")
    source = source.replace("__rx_alloc(i32 1,", "rx.alloc(ptr null,")
    source = source.replace("__rx_alloc(i32 40,", "rx.alloc(ptr null,")
    assert build(NARROW + source, opt=0).run().exit_code == 7


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("let v = vec![0u64; (1 << 29) + 1]; printlnInt(v[9] as i32);", "out of memory"),
        ("let a = [getInt(); 500_000_000]; printlnInt(a[getInt() as usize]);", "stack overflow"),
        ("let a = big(); let b = big(); printlnInt(a[1] + b[2] + big()[3]);", "stack overflow"),
        ("fn f(n: i32) -> i32 { f(n + 1) * 3 + getInt() } f(0);", "stack overflow"),
    ],
)
def test_sizes_beyond_a_word_do_not_wrap(body, message):
    source = f"fn big() -> [i32; 400_000_000] {{ [getInt(); 400_000_000] }} fn main() {{ {body} }}"
    options, limits = Options(target="riscv32", opt=0), Limits(stack_bytes=MIB, heap_bytes=1 << 40)
    assert message in compile(source, options, limits=limits, trace=False).run().message


SUM = """
fn sum(a: &[i32; 100], wide: i64) -> i64 {
    let (mut total, mut i) = (0, 0);
    while i < 100 { total += a[i]; i += 1; }
    total as i64 + wide
}"""


def test_the_passes_are_proved_with_32_bit_pointers():
    trace = build(SUM, unchecked=True, passes=("mem2reg", "loop-rotate", "loop-reduce")).trace
    stages = [stage for stage, _ in changed_pairs(trace) if stage in ("loop-reduce", "legalize")]
    assert [prove_stage(trace, stage, "sum").verdict for stage in stages] == ["proved"] * 2


def test_a_counterexample_has_32_bit_pointers_in_memory():
    def reading(index):
        source = f"""{NARROW}define i32 @f(ptr %table) {{
          %at = getelementptr ptr, ptr %table, i32 {index}
          %p = load ptr, ptr %at
          %n = load i32, ptr %p
          ret i32 %n
        }}"""
        return build(source).trace

    proof = prove_programs(reading(0), reading(1), "f")
    assert proof.verdict == "differs"
    assert any(each.value.startswith("&object") for each in proof.counterexample.memory)
