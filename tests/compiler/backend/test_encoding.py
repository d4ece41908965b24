"""Our bytes against those that GNU as makes of our printed assembly."""

import random
from itertools import product

import pytest
from elftools.elf.elffile import ELFFile

from compiler.backend.riscv.isa import (
    BRANCHES,
    FLOAT_OPS,
    IMMEDIATE_OPS,
    LOADS,
    REGISTER_OPS,
    SIGN_OPS,
    STORES,
)
from compiler.backend.riscv.printer import symbol_text
from compiler.ir.ops import PREDICATES, Op
from tests.compiler.backend.mixed_ir import mixed_program
from tests.compiler.backend.pressure_ir import program
from tests.compiler.backend.support import PRINT, build, messages, opcodes, output, run_tool
from tests.compiler.backend.test_floats import programs
from tests.support import needs

binutils = needs("riscv64-linux-gnu-as")


def clear_immediate(data, offset):
    """Where the linker will write, GNU as leaves a guess and we leave zero."""
    word = int.from_bytes(data[offset : offset + 4], "little")
    kept = {0x23: 0x01FFF07F, 0x37: 0xFFF, 0x17: 0xFFF, 0x6F: 0xFFF}.get(word & 0x7F, 0xFFFFF)
    data[offset : offset + 4] = (word & kept).to_bytes(4, "little")


def assert_gnu_agrees(compilation, tmp_path):
    """Returns the mnemonics that were compared."""
    source, built = tmp_path / "program.s", tmp_path / "program.o"
    source.write_text(compilation.trace.text("asm"))
    run_tool("riscv64-linux-gnu-as", "-march=rv64imfd", "--fatal-warnings", source, "-o", built)
    code = compilation.code
    with built.open("rb") as file:
        elf = ELFFile(file)
        names = [symbol.name for symbol in elf.get_section_by_name(".symtab").iter_symbols()]
        for name, section in code.sections.items():
            theirs = elf.get_section_by_name(f".{name}")
            ours = {r.offset: r for r in code.relocations if r.section == name}
            table = elf.get_section_by_name(f".rela.{name}")
            listed = table.iter_relocations() if table else ()
            targets = {r["r_offset"]: (names[r["r_info_sym"]], r["r_addend"]) for r in listed}
            expected = bytearray(theirs.data()[: section.size])
            found = bytearray(section.data or section.size)
            for offset, relocation in ours.items():
                assert targets[offset] == (symbol_text(relocation.symbol), relocation.addend)
                clear_immediate(expected, offset)
            for row in code.rows if name == "text" else ():
                if row.size == 8:  # GNU as leaves even a far jump to a label to the linker
                    for data, offset in product((expected, found), (row.offset, row.offset + 4)):
                        clear_immediate(data, offset)
            assert expected == found
    return {row.opcode for listing in compilation.trace.listings("asm") for row in listing.rows()}


@binutils
def test_the_whole_instruction_set(tmp_path):
    operations = [op.name for op in Op.BY_NAME.values() if op.is_binary]
    operations += [f"icmp {predicate}" for predicate in PREDICATES]
    body = "".join(
        f"%r{n} = {op} {t} %{t}, {right}\nstore {'i1' if 'icmp' in op else t} %r{n}, ptr %p\n"
        for n, (op, t, right) in enumerate(
            (op, t, right) for op in operations for t in ("i32", "i64") for right in (f"%{t}", 5)
        )
    )
    each = f"define void @each(ptr %p, i32 %i32, i64 %i64) {{\n{body}ret void\n}}"
    seen = assert_gnu_agrees(build(program(0, size=30) + each, registers=8), tmp_path)
    every = {*REGISTER_OPS, *IMMEDIATE_OPS, *LOADS, *STORES, *BRANCHES}
    assert every - seen <= {"mulh", "mulhu", "mulhsu", "lwu", "flw", "fld", "fsw", "fsd"}


@binutils
def test_the_float_instructions(tmp_path):
    seen = set()
    for t in ("float", "double"):
        seen |= assert_gnu_agrees(build(programs(t)[0]), tmp_path)
    seen |= assert_gnu_agrees(build(mixed_program(0, size=200)), tmp_path)
    only_assembled = {f"{op}.{f}" for op in ("fmsub", "fnmsub", "fnmadd") for f in "sd"}
    assert {*FLOAT_OPS, *SIGN_OPS, "flw", "fld", "fsw", "fsd"} - seen - only_assembled == {
        *("fsgnjn.s", "fsgnjn.d", "fsgnjx.s", "fsgnjx.d"),  # only as `fneg` and `fabs`
        "fmv.s",
    }


@binutils
def test_constants_of_every_shape(tmp_path):
    rng = random.Random(0)
    values = [2**k + d for k in range(64) for d in (-1, 0, 2047)] + [-(2**k) for k in range(64)]
    values += [byte * 0x0101010101010101 for byte in range(256)]
    values += [rng.getrandbits(rng.randint(1, 64)) << rng.randrange(40) for _ in range(300)]
    values = [(value + 2**63) % 2**64 - 2**63 for value in values]
    calls = "".join(f"call void @show(i64 {value})\n" for value in values)
    compilation = build(f"{PRINT}define i32 @main() {{\n{calls}ret i32 0\n}}")
    halves = [int(line) for line in output(compilation).split()]
    assert [
        high << 32 | low % 2**32 for high, low in zip(halves[::2], halves[1::2], strict=True)
    ] == values
    assert_gnu_agrees(compilation, tmp_path)


@binutils
def test_any_name_and_any_data(tmp_path):
    names = ["a0", "sp", "x5", "1st", ".text", ".L0.entry", "a b", r"\22\0A.incbin", "é"]
    names += ["$", "a0$", "."]
    functions = "".join(
        f'define i32 @"{name}"() {{\n"{name}":\nret i32 {n}\n}}\n' for n, name in enumerate(names)
    )
    calls = "".join(
        f'%r{n} = call i32 @"{name}"()\ncall void @printlnInt(i32 %r{n})\n'
        for n, name in enumerate(names)
    )
    data = r"""
@"#;" = global { i8, i64, [3 x i16], i128, i1 }
  { i8 -1, i64 -2, [3 x i16] [i16 1, i16 0, i16 3], i128 -4, i1 true }
@text = constant [5 x i8] c"\22\\\0A\FF1"
@lanes = global <5 x i7> <i7 1, i7 2, i7 3, i7 4, i7 -1>, align 64
@links = constant [3 x ptr] [ptr @"a b", ptr null, ptr getelementptr (i8, ptr @text, i64 -2)]
@blank = internal global [100000 x i32] zeroinitializer
"""
    read = (
        '%v = load i32, ptr getelementptr (i8, ptr @"#;", i64 8)\ncall void @printlnInt(i32 %v)\n'
    )
    compilation = build(
        f"{PRINT}{data}{functions}define i32 @main() {{\n{calls}{read}ret i32 0\n}}"
    )
    assert output(compilation).split() == [*map(str, range(len(names))), "-2"]
    assert_gnu_agrees(compilation, tmp_path)


@binutils
def test_equal_elements_are_listed_once(tmp_path):
    def array(element, values):
        return f"[{len(values)} x {element}] [{', '.join(f'{element} {v}' for v in values)}]"

    item = "{ ptr, [20 x i16], i8 }"
    first, second = (
        f"{{ ptr @main, {array('i16', [n] * 19 + [n * 11])}, i8 {n} }}" for n in (1, 2)
    )
    items = array(item, [first] * 30 + ["zeroinitializer"] * 40 + [second] * 17 + [first])
    reads = "".join(
        f"%p{n} = getelementptr {item}, ptr @items, i32 {n}, i32 1, i32 {19 - n % 2}\n"
        f"%v{n} = load i16, ptr %p{n}\n%w{n} = zext i16 %v{n} to i32\n"
        f"call void @printlnInt(i32 %w{n})\n"
        for n in (28, 29, 30, 69, 70, 85, 86, 87)
    )
    compilation = build(
        f"{PRINT}@items = global {items}\ndefine i32 @main() {{\n{reads}ret i32 0}}"
    )
    assert output(compilation).split() == ["11", "1", "0", "0", "22", "2", "22", "1"]
    assert compilation.trace.text("asm").count(".dword main") == 3
    assert_gnu_agrees(compilation, tmp_path)


def test_a_new_block_never_takes_the_label_of_one_in_the_input():
    for number in range(5, 20):
        source = f"""define i32 @f(i1 %c, i32 %x) {{
select.{number}:
  %y = select i1 %c, i32 %x, i32 5
  ret i32 %y
}}"""
        labels = [block.label for block in build(source).trace.listing("isel", "f").blocks]
        assert len(set(labels)) == len(labels) == 4


def long_loop(count):
    stores = "store i32 %i, ptr %p\n" * count
    return f"""{PRINT}
@cell = global [128 x i8] zeroinitializer
define void @f(ptr %p) {{
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %tail ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %tail, label %body
body:
  call void @printlnInt(i32 %i)
  {stores}
  br label %tail
tail:
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, 5
  br i1 %again, label %head, label %done
done:
  call void @show(i64 9)
  ret void
}}
define i32 @main() {{
  call void @f(ptr @cell)
  ret i32 0
}}"""


@binutils
@pytest.mark.parametrize("count", [1018, 1021, 1023])
def test_branches_around_their_reach(count, tmp_path):
    compilation = build(long_loop(count))
    assert output(compilation) == "0\n2\n4\n0\n9\n"
    assert count < 1023 or "over 4 KiB away" in messages(compilation, "asm")
    assert_gnu_agrees(compilation, tmp_path)


@binutils
def test_jumps_and_calls_beyond_jal(tmp_path, monkeypatch):
    """A real megabyte of code is too slow for a test, so the reach is made smaller."""
    monkeypatch.setattr("compiler.backend.riscv.expand.JUMP_REACH", 1 << 13)
    monkeypatch.setattr("compiler.backend.riscv.assemble.JUMP_REACH", 1 << 13)
    compilation = build(long_loop(2100))
    monkeypatch.undo()
    assert {"jump", "call"} <= set(opcodes(compilation, "f"))
    assert output(compilation) == "0\n2\n4\n0\n9\n"
    assert_gnu_agrees(compilation, tmp_path)
