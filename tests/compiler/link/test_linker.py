import io
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

from compiler.link import relocations
from compiler.link.startup import startup_object, startup_source
from compiler.support.diagnostics import CannotRunError
from tests.compiler.execute.support import build, needs_native
from tests.support import needs

TARGETS = ["riscv64", "x86_64"]
needs_x86_as = [needs("as"), needs_native]
ASSEMBLERS = [
    pytest.param(
        "riscv64", ["riscv64-linux-gnu-as", "-march=rv64im"], marks=needs("riscv64-linux-gnu-as")
    ),
    pytest.param("x86_64", ["as"], marks=needs_x86_as),
]


def assemble(assembler, text, folder):
    subprocess.run([*assembler, "-o", folder / "a.o"], input=text, text=True, check=True)
    return ELFFile(io.BytesIO((folder / "a.o").read_bytes()))


@pytest.mark.parametrize(("target", "assembler"), ASSEMBLERS)
def test_the_start_up_bytes_are_what_gnu_as_makes(target, assembler, tmp_path):
    theirs, ours = assemble(assembler, startup_source(target), tmp_path), startup_object(target)
    assert theirs.get_section_by_name(".text").data() == ours.sections["text"].data
    symbols = theirs.get_section_by_name(".symtab")
    references = [
        (each["r_offset"], symbols.get_symbol(each["r_info_sym"]).name, each["r_addend"])
        for each in theirs.get_section_by_name(".rela.text").iter_relocations()
    ]
    assert references == [(each.offset, each.symbol, each.addend) for each in ours.relocations]


@needs("riscv64-linux-gnu-as")
@pytest.mark.parametrize(
    ("kind", "blank", "filled", "values"),
    [
        ("JAL", "jal .", "jal .{:+}", [2, 2048, -4096, 0xFF002, -(1 << 20)]),
        ("BRANCH", "beq a0, a1, .", "beq a0, a1, .{:+}", [2, 2048, 4094, -4096]),
        ("HI20", "lui a0, 0", "lui a0, %hi({})", [0x7FF, 0x800, 0x12345FFF]),
        ("LO12_I", "ld a0, 0(a1)", "ld a0, %lo({})(a1)", [0x7FF, 0x800, 0x12345FFF]),
        ("LO12_S", "sd a0, 0(a1)", "sd a0, %lo({})(a1)", [0x7FF, 0x800, 0x12345FFF]),
    ],
)
def test_riscv_relocations_encode_as_gnu_as_does(kind, blank, filled, values, tmp_path):
    lines = [".option norelax", blank, *map(filled.format, values), ""]
    assembled = assemble(["riscv64-linux-gnu-as", "-march=rv64im"], "\n".join(lines), tmp_path)
    code = assembled.get_section_by_name(".text").data()
    for index, value in enumerate(values, 1):
        word = bytearray(code[:4])
        assert relocations.apply(word, 0, relocations.RISCV[f"R_RISCV_{kind}"], value)
        assert word == code[4 * index : 4 * index + 4]


def test_a_value_that_does_not_fit_is_not_written():
    word = bytearray(4)
    assert not relocations.apply(word, 0, relocations.RISCV["R_RISCV_JAL"], 1 << 20)
    assert word == bytes(4)


DEEP = """fn down(n: i32) -> i32 {
    let mut frame: [i32; 1000] = [0; 1000];
    if n > 0 { frame[(n % 1000) as usize] = down(n - 1); }
    frame[(n % 1000) as usize] + 1
}
fn main() { printlnInt(down(getInt())); exit(9); }"""


@pytest.mark.parametrize(
    ("target", "runner"),
    [
        pytest.param("riscv64", ["qemu-riscv64"], marks=needs("qemu-riscv64")),
        pytest.param("x86_64", [], marks=needs_native),
    ],
)
def test_the_file_runs_by_itself_with_a_stack_beyond_the_usual_8_mib(target, runner, tmp_path):
    path = tmp_path / "a.out"
    path.write_bytes(build(DEEP, target, opt=0).executable().elf)
    path.chmod(0o700)
    done = subprocess.run([*runner, path], input=b"5000", capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (9, b"5001\n", b"")


@pytest.mark.parametrize("target", TARGETS)
def test_one_segment_is_executable_and_it_is_not_writable(target):
    executable = build(DEEP, target, opt=0).executable()
    elf = ELFFile(io.BytesIO(executable.elf))
    flags = [(segment["p_type"], segment["p_flags"]) for segment in elf.iter_segments()]
    assert flags == [("PT_LOAD", 4), ("PT_LOAD", 5), ("PT_LOAD", 6), ("PT_GNU_STACK", 6)]
    (down,) = elf.get_section_by_name(".symtab").get_symbol_by_name("down")
    assert executable.row_at(down["st_value"]).function == "down"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("lane", ["own", "llvm"])
def test_the_runtimes_private_symbols_are_out_of_reach(target, lane):
    source = """@rx.host = external global i64
    declare i64 @rx.syscall(i64)
    declare ptr @getenv(ptr)
    define i32 @main() {
      call i64 @rx.syscall(i64 39)
      %value = call ptr @getenv(ptr @rx.host)
      store volatile i8 0, ptr %value
      ret i32 0
    }"""
    with pytest.raises(CannotRunError, match=r"uses `rx.host`, `rx.syscall`, which neither"):
        build(source, target, lane=lane).executable()


@pytest.mark.parametrize("target", TARGETS)
def test_a_programs_own_definition_wins_only_inside_it(target):
    source = """declare void @printlnInt(i32)
    define i32 @_start() noinline { ret i32 1 }
    define i32 @rx.start() noinline { ret i32 20 }
    define i32 @exit() noinline { ret i32 300 }
    define i32 @main() {
      %a = call i32 @_start()
      %b = call i32 @rx.start()
      %c = call i32 @exit()
      %ab = add i32 %a, %b
      %sum = add i32 %ab, %c
      call void @printlnInt(i32 %sum)
      ret i32 4
    }"""
    result = build(source, target, opt=0).run()
    assert (result.stdout, result.exit_code) == ("321\n", 4)


def test_a_program_without_main_says_so():
    with pytest.raises(CannotRunError, match="no `main`"):
        build("fn helper() {}").executable()


@pytest.mark.parametrize("target", TARGETS)
def test_globals_beyond_the_address_range_are_refused(target):
    source = """@a = global [3000000000 x i8] zeroinitializer
    define i32 @main() {
      store volatile i8 1, ptr @a
      ret i32 0
    }"""
    with pytest.raises(CannotRunError, match="exceed 2 GiB"):
        build(source, target).executable()
