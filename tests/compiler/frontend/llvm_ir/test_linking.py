"""What a linker would do for pasted IR: weak symbols, constructors and names."""

from compiler.ir.runtime_names import IN_THE_RUNTIME
from compiler.runtime import runtime_object
from tests.compiler.frontend.llvm_ir.checks import (
    assert_sound_text,
    both_lanes,
    build,
    case,
    in_main,
    optimised,
    outcomes,
)

# Weak symbols


def test_a_weak_definition_is_not_taken_for_the_final_one():
    text = """
    @limit = weak constant i32 5
    define weak i32 @hook() { ret i32 1 }
    define linkonce_odr i32 @same() { ret i32 2 }
    define i32 @main() {
      call i32 @hook()
      %a = call i32 @same()
      %b = load i32, ptr @limit
      %c = add i32 %a, %b
      ret i32 %c
    }"""
    result = optimised(text)
    assert "call i32 @hook()" in result
    assert "load i32, ptr @limit" in result
    assert "call i32 @same()" not in result
    assert_sound_text(result)
    assert outcomes(text, "own") == {(7, "")}
    assembly = build(text, trace=True).trace.text("asm")
    assert ".weak hook" in assembly
    assert ".weak limit" in assembly


@both_lanes
def test_a_weak_declaration_or_a_copy_gives_way_to_the_runtime(lane):
    text = """
    declare extern_weak i32 @puts(ptr)
    declare i32 @__overflow(i32)
    @text = constant [2 x i8] c"b\\00"
    define available_externally i32 @putchar(i32 %c) noinline {
      %r = call i32 @__overflow(i32 %c)
      ret i32 %r
    }
    define available_externally i32 @unused() {
      %r = call i32 @__overflow(i32 0)
      ret i32 %r
    }
    """ + in_main("call i32 @putchar(i32 97)\ncall i32 @puts(ptr @text)\nret i32 0")
    assert outcomes(text, lane) == {(0, "ab")}


def test_a_weak_printf_is_not_taken_for_absent():
    text = "declare extern_weak i32 @printf(ptr, ...)\n@p = global ptr @printf\n"
    text += in_main("""%address = load volatile ptr, ptr @p
      %present = icmp ne ptr %address, null
      %r = zext i1 %present to i32
      ret i32 %r""")
    for lane in ("own", "llvm"):
        assert build(text, lane=lane).run().exit_code == 1


def test_the_readers_list_of_the_runtimes_functions_is_complete():
    symbols = runtime_object("riscv64").symbols.items()
    functions = {name for name, symbol in symbols if symbol.exported and symbol.is_function}
    plain = {name for name in functions if not name.startswith(("rx.", "__"))}
    assert plain | {"printf", "fprintf", "scanf", "__rx_alloc"} == IN_THE_RUNTIME


# Constructors


def printing(name, letter, more=""):
    return f"define void @{name}() {{\ncall i32 @putchar(i32 {ord(letter)})\n{more}ret void\n}}\n"


def listed(kind, *entries):
    entry = "{ i32, ptr, ptr }"
    items = ", ".join(f"{entry} {{ i32 {order}, ptr @{f}, ptr null }}" for order, f in entries)
    return f"@llvm.global_{kind} = appending global [{len(entries)} x {entry}] [{items}]\n"


ORDERED = (
    "declare i32 @putchar(i32)\ndeclare void @exit(i32)\n"
    + "".join(printing(letter, letter) for letter in "abcdwxz")
    + printing("y", "y", "call void @exit(i32 4)\n")
    + listed("ctors", (65535, "c"), (200, "b"), (65535, "d"))
    + listed("dtors", (200, "z"), (65535, "x"), (65535, "w"), (300, "y"))
    + '@first = global ptr @a, section ".init_array.101"\n'
)


def test_constructors_and_destructors_run_in_order_once_and_not_after_a_fault():
    exits = ORDERED + in_main("call void @exit(i32 3)\nunreachable")
    assert outcomes(exits, "own") == {(4, "abcdwxyz")}
    assert build(ORDERED + in_main("call void @abort()\nunreachable")).run().stdout == "abcd"


def test_apples_section_for_constructors_is_one_too():
    text = case("init_array").replace(".init_array", "__DATA,__mod_init_func,mod_init_funcs")
    assert build(text).run().stdout == "42\n"


# Names


@both_lanes
def test_a_name_of_digits_is_not_a_number(lane):
    text = """
    %0 = type { i8 }
    %"0" = type { i32 }
    @0 = global i32 1
    @"0" = global %"0" { i32 2 }
    @unnamed.0 = global i32 4
    @.L0 = global i32 8
    @_.L0 = global i32 16
    define i32 @main() {
      %1 = load i32, ptr @0
      %"1" = load i32, ptr @"0"
      br label %"2"
    "2":
      br label %2
    2:
      %a = load i32, ptr @unnamed.0
      %b = load i32, ptr @.L0
      %c = load i32, ptr @_.L0
      %3 = or i32 %1, %"1"
      %4 = or i32 %3, %a
      %5 = or i32 %4, %b
      %6 = or i32 %5, %c
      ret i32 %6
    }"""
    assert outcomes(text, lane) == {(31, "")}
    assert build(text, lane=lane, trace=True).trace.listing("asm", "main").rows()
