"""Nothing that has a meaning is dropped from pasted IR: it is honoured, or Run is refused by name.

The modules in cases/ are mostly clang's. What they print is what they print when clang links them.
"""

import re
from pathlib import Path

import pytest

from compiler import Options, RunOptions, compile
from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.printer import print_ir
from compiler.ir.runtime_names import IN_THE_RUNTIME
from compiler.runtime import runtime_object
from compiler.support.diagnostics import CannotRunError, UnsupportedError
from compiler.support.limits import Limits
from tests.compiler.frontend.llvm_ir.checks import assert_sound_stages, assert_sound_text, in_main

TARGETS = ["riscv64", "x86_64"]
both_lanes = pytest.mark.parametrize("lane", ["own", "llvm"])
both_targets = pytest.mark.parametrize("target", TARGETS)


def case(name):
    return (Path(__file__).with_name("cases") / f"{name}.ll").read_text("utf-8")


def build(text, *, trace=False, **options):
    chosen = Options(verify=True, **options)
    return compile(text, chosen, language="llvm", trace=trace, llvm_passes=False).check()


def outcomes(text, lane, stdin=b"", *, targets=TARGETS, interpret=True, stress=False):
    """The different endings that the levels, targets and engines give."""
    found = set()
    for opt in (0, 2):
        for target in targets:
            compilation = build(text, lane=lane, target=target, opt=opt)
            engines = ["sim"] if target == "riscv64" else ["native"]
            if interpret and target == targets[0] and compilation.trace.manifest.lane == "own":
                engines.append("interp")
            for engine in engines:
                result = compilation.run(stdin, RunOptions(engine=engine, gc_stress=stress))
                found.add((result.exit_code, " ".join(result.stdout.split())))
    return found


@both_lanes
@pytest.mark.parametrize(
    ("name", "stdin", "status", "output"),
    [
        ("pointer_vector", b"", 42, ""),
        ("pointer_pair_from_clang", b"", 42, ""),
        ("weak", b"", 0, "-1 -2"),
        ("init_array", b"", 0, "42"),
        ("constructor", b"5", 0, "58 bye"),
        ("envp", b"", 0, "1 1"),
        ("c99_inline", b"", 0, "49"),
        ("local_label_name", b"", 7, ""),
        ("calling_convention", b"", 42, ""),
        ("windows_long", b"-5", 0, "-5 7 fffffffb"),
    ],
)
def test_it_runs_as_where_it_was_made(name, stdin, status, output, lane):
    assert outcomes(case(name), lane, stdin, stress=True) == {(status, output)}


@pytest.mark.parametrize("name", ["weak", "windows_long", "pointer_vector", "musttail"])
def test_every_stage_keeps_the_meaning_in_its_text(name):
    compilation = build(case(name), trace=True)
    assert compilation.trace.manifest.lane == "own"
    assert_sound_stages(compilation.trace)


# Tail calls

THREADED = """
@code = global [3 x ptr] [ptr @count, ptr @add, ptr @stop]
define i32 @count(i64 %n, i32 %sum) {
  %room = alloca i8, i64 %n
  store volatile i8 1, ptr %room
  %done = icmp eq i32 %sum, 600000
  %index = select i1 %done, i64 2, i64 1
  %at = getelementptr ptr, ptr @code, i64 %index
  %next = load ptr, ptr %at
  %r = musttail call i32 %next(i64 %n, i32 %sum)
  ret i32 %r
}
define i32 @add(i64 %n, i32 %sum) {
  %more = add i32 %sum, 2
  %next = load ptr, ptr @code
  %r = musttail call i32 %next(i64 %n, i32 %more)
  ret i32 %r
}
define i32 @stop(i64 %n, i32 %sum) {
  %r = udiv i32 %sum, 100000
  ret i32 %r
}
""" + in_main("%r = call i32 @count(i64 4000, i32 0)\nret i32 %r")

UNLIKE_SIGNATURES = """
define tailcc i32 @down(i32 %n, i32 %a) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %go
go:
  %r = tail call tailcc i32 @swap(i8 1, i32 %a, i32 %n)
  ret i32 %r
end:
  ret i32 %a
}
define tailcc i32 @swap(i8 %step, i32 %a, i32 %n) {
  %by = zext i8 %step to i32
  %m = sub i32 %n, %by
  %b = xor i32 %a, %n
  %r = tail call tailcc i32 @down(i32 %m, i32 %b)
  ret i32 %r
}
""" + in_main("%r = call tailcc i32 @down(i32 9000002, i32 0)\nret i32 %r")


@both_lanes
@pytest.mark.parametrize(
    ("text", "status"),
    [(case("musttail"), 2), (THREADED, 6), (UNLIKE_SIGNATURES, 9000003 % 256)],
    ids=["direct", "indirect", "tailcc"],
)
def test_guaranteed_tail_calls_take_no_stack(text, status, lane):
    assert outcomes(text, lane, interpret=False) == {(status, "")}


def test_the_interpreter_takes_no_stack_for_them_either():
    text = case("musttail").replace("9000001", "5001")
    small = Limits(stack_bytes=1 << 16)
    result = compile(text, Options(opt=0), limits=small).run(b"", RunOptions(engine="interp"))
    assert result.exit_code == 2


def test_a_cycle_of_tail_calls_may_swap_byval_arguments():
    text = """
    define i32 @f(ptr byval(i32) %a, ptr byval(i32) %b, i32 %n) {
      %old = load i32, ptr %a
      %new = add i32 %old, %n
      store i32 %new, ptr %a
      %done = icmp eq i32 %n, 0
      br i1 %done, label %end, label %go
    go:
      %m = sub i32 %n, 1
      %r = musttail call i32 @f(ptr byval(i32) %b, ptr byval(i32) %a, i32 %m)
      ret i32 %r
    end:
      ret i32 %new
    }
    @x = global i32 10
    @y = global i32 20
    """ + in_main("""
      %r = call i32 @f(ptr byval(i32) @x, ptr byval(i32) @y, i32 5)
      %y = load i32, ptr @y
      %sum = add i32 %r, %y
      ret i32 %sum""")
    assert build(text).trace.manifest.lane == "own"
    assert outcomes(text, "own") == {(20 + 4 + 2 + 20, "")}


def test_a_tail_call_on_no_cycle_stays_a_call():
    text = case("musttail").replace("musttail call i64 @even", "call i64 @even")
    assert list(parse_ir(text).functions) == ["even", "odd", "main"]


# Vectors of pointers

LANES = """
declare ptr @rx.alloc(ptr, i64)
declare void @rx.gc.collect()
@pair = global { i8, <2 x ptr> } zeroinitializer
@triple = global { [3 x ptr], i32 } { [3 x ptr] zeroinitializer, i32 100 }
@one = global i32 1
define ptr @new(i32 %n) noinline {
  %p = call ptr @rx.alloc(ptr null, i64 8)
  store i32 %n, ptr %p
  %q = getelementptr i32, ptr %p, i32 1
  %m = mul i32 %n, 10
  store i32 %m, ptr %q
  ret ptr %p
}
define void @fill() noinline {
  %i = load volatile i32, ptr @one
  %a = call ptr @new(i32 1)
  %v0 = insertelement <2 x ptr> splat (ptr @one), ptr %a, i32 0
  %b = call ptr @new(i32 2)
  %v1 = insertelement <2 x ptr> %v0, ptr %b, i32 %i
  %v2 = getelementptr i32, <2 x ptr> %v1, <2 x i64> <i64 0, i64 1>
  %same = icmp eq <2 x ptr> %v1, %v2
  %v3 = select <2 x i1> %same, <2 x ptr> %v1, <2 x ptr> %v2
  %v4 = shufflevector <2 x ptr> %v3, <2 x ptr> <ptr null, ptr @one>, <3 x i32> <i32 1, i32 3, i32 0>
  call void @rx.gc.collect()
  store <3 x ptr> %v4, ptr @triple, align 8
  %v5 = load <3 x ptr>, ptr @triple, align 8
  store [3 x ptr] zeroinitializer, ptr @triple
  %v6 = shufflevector <3 x ptr> %v5, <3 x ptr> poison, <2 x i32> <i32 2, i32 0>
  %at = getelementptr { i8, <2 x ptr> }, ptr @pair, i32 0, i32 1
  store <2 x ptr> %v6, ptr %at
  ret void
}
""" + in_main("""
  call void @fill()
  call void @rx.gc.collect()
  %v = load <2 x ptr>, ptr getelementptr (i8, ptr @pair, i64 16)
  %words = ptrtoint <2 x ptr> %v to <2 x i64>
  %w = inttoptr <2 x i64> %words to <2 x ptr>
  %i = load volatile i32, ptr @one
  %p = extractelement <2 x ptr> %w, i32 0
  %q = extractelement <2 x ptr> %w, i32 %i
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  %z = load i32, ptr getelementptr (i8, ptr @triple, i64 24)
  %xy = add i32 %x, %y
  %xyz = add i32 %xy, %z
  ret i32 %xyz""")


@both_lanes
def test_pointers_in_vectors_are_roots_through_every_operation(lane):
    assert build(LANES, lane=lane).trace.manifest.lane == lane
    assert outcomes(LANES, lane, stress=True) == {(121, "")}


def test_any_integer_may_choose_a_lane_of_pointers_in_memory():
    text = """
    @a = global i32 40
    @b = global i32 2
    @v = global {i8, [1 x <2 x ptr>]} {i8 0, [1 x <2 x ptr>] [<2 x ptr> <ptr @a, ptr @b>]}
    define i32 @main(i32 %one) {
      %at = getelementptr {i8, [1 x <2 x ptr>]}, ptr @v, i64 0, i32 1, i64 0, i32 %one
      %b = load ptr, ptr %at
      %a = load ptr, ptr getelementptr (<2 x ptr>, ptr @v, i64 0, i64 2)
      %x = load i32, ptr %a
      %y = load i32, ptr %b
      %r = add i32 %x, %y
      ret i32 %r
    }"""
    assert outcomes(text, "own") == outcomes(text, "llvm") == {(42, "")}


def test_a_wide_vector_of_pointers_in_a_stack_slot_is_a_root():
    text = in_main("""
      %slot = alloca <4 x ptr>, align 32
      %p = call ptr @rx.alloc(ptr null, i64 8)
      store i32 7, ptr %p
      %v = insertelement <4 x ptr> poison, ptr %p, i32 3
      store volatile <4 x ptr> %v, ptr %slot
      call void @rx.gc.collect()
      %w = load volatile <4 x ptr>, ptr %slot
      %q = extractelement <4 x ptr> %w, i32 3
      %r = load i32, ptr %q
      ret i32 %r""")
    assert outcomes(text, "own", stress=True) == {(7, "")}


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


# Another platform's ABI


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [("varargs_x86", "x86_64", "riscv64"), ("varargs_apple", "riscv64", "x86_64")],
)
def test_a_va_list_runs_on_the_target_that_shares_it(name, right, wrong):
    assert outcomes(case(name), "own", targets=[right]) == {(0, "60")}
    for text in (case(name), re.sub(r"(?m)^target .*", "", case(name))):
        with pytest.raises(CannotRunError, match=f"`sum` uses the `va_list` .* target {right}"):
            build(text, target=wrong).run()


def test_the_va_arg_instruction_runs_anywhere_if_the_list_has_room():
    text = re.sub(r"(?m)^target .*", "", case("varargs_apple"))
    assert outcomes(text.replace("alloca ptr", "alloca [4 x ptr]"), "own") == {(0, "60")}


BYVAL = """
define i32 @spoil(ptr %p) {
  %old = load i32, ptr %p
  store i32 100, ptr %p
  ret i32 %old
}
@n = global i32 4
""" + in_main(
    "%a = call i32 @spoil(ptr byval(i32) @n)\n%b = load i32, ptr @n\n"
    "%c = add i32 %a, %b\nret i32 %c"
)


def test_byval_on_the_call_alone_makes_a_copy():
    assert outcomes(BYVAL, "own") == {(8, "")}
    assert outcomes(BYVAL, "llvm", targets=["riscv64"]) == {(8, "")}


def test_the_interpreter_faults_on_such_a_call_through_a_pointer():
    text = BYVAL.replace("%a = call i32 @spoil", "%f = load volatile ptr, ptr @f\n%a = call i32 %f")
    result = build(f"@f = global ptr @spoil\n{text}").run(b"", RunOptions(engine="interp"))
    assert "@spoil disagree on what is `byval`" in result.message


SECTION_START = '@a = global i32 7, section "mine"\n@__start_mine = extern_weak global i32\n'
SECTION_START += in_main("%r = load i32, ptr @__start_mine\nret i32 %r")
RETURNS = in_main("%r = call i32 @f()\nret i32 %r")


@pytest.mark.parametrize(
    ("text", "lane", "words"),
    [
        (BYVAL, "llvm", "`spoil` has a `byval`"),
        (
            "@f = ifunc i32 (), ptr @pick\ndefine ptr @pick() {\nret ptr @main\n}\n" + RETURNS,
            "own",
            "`ifunc` `f`",
        ),
        ('define i32 @f() section ".init" {\nret i32 0\n}\n' + RETURNS, "own", r"`\.init`"),
        (
            'target triple = "x86_64-pc-windows-msvc"\ndeclare i32 @wcslen(ptr)\n'
            + RETURNS.replace("@f()", "@wcslen(ptr @main)"),
            "own",
            "16-bit characters",
        ),
        (SECTION_START, "own", "`__start_mine`"),
    ],
    ids=["byval", "ifunc", "init", "wcslen", "bounds"],
)
def test_what_would_run_wrongly_is_refused_by_name(text, lane, words):
    with pytest.raises(CannotRunError, match=words):
        build(text, lane=lane, target="x86_64").run()


def test_llvms_pipeline_has_the_bounds_of_a_section():
    assert build(SECTION_START, lane="llvm", target="x86_64").run().exit_code == 7


# What the optimiser must respect


def optimised(text):
    return print_ir(build(text).optimized_module())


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


def test_a_function_keeps_its_alignment_in_our_lane():
    text = """
    @own = thread_local global i32 7
    @table = global [2 x ptr] [ptr @f, ptr @g]
    define i32 @before() { ret i32 0 }
    define i32 @f() align 64 { ret i32 0 }
    define internal i32 @g() #0 { %r = load i32, ptr @own ret i32 %r }
    attributes #0 = { align=1024 }
    """ + in_main("""
      %f = load volatile i32, ptr @table
      %at = getelementptr ptr, ptr @table, i64 1
      %g = load volatile i32, ptr %at
      %callee = load volatile ptr, ptr %at
      %seven = call i32 %callee()
      %f.low = urem i32 %f, 64
      %g.low = urem i32 %g, 1024
      %low = or i32 %f.low, %g.low
      %aligned = icmp eq i32 %low, 0
      %r = select i1 %aligned, i32 %seven, i32 1
      ret i32 %r""")
    assert outcomes(text, "own") == {(7, "")}
    trace = build(text, trace=True).trace
    assert ".balign 64" in trace.text("asm")
    assert_sound_stages(trace)
    assert build(text, trace=True, target="x86_64").run().exit_code == 7


def test_the_readers_list_of_the_runtimes_functions_is_complete():
    symbols = runtime_object("riscv64").symbols.items()
    functions = {name for name, symbol in symbols if symbol.exported and symbol.is_function}
    plain = {name for name in functions if not name.startswith(("rx.", "__"))}
    assert plain | {"printf", "fprintf", "scanf", "__rx_alloc"} == IN_THE_RUNTIME


def test_a_volatile_copy_or_fill_is_never_removed():
    fill = "call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 4, i1 true)\n"
    text = case("volatile_copy") + f"define void @f() {{\n%slot = alloca i32\n{fill * 2}ret void }}"
    assert len(re.findall(r"call void @llvm\.mem\w+.*, i1 true\)", optimised(text))) == 5


@pytest.mark.parametrize("declaration", ["declare i32 @setjmp(ptr)", ""])
def test_a_longjmp_finds_what_was_stored_through_a_parameter(declaration):
    text = """
    @buffer = global [64 x i64] zeroinitializer
    declare void @longjmp(ptr, i32)
    define internal i32 @f(ptr %p) {
      store i32 1, ptr %p
      %again = call i32 @setjmp(ptr @buffer)
      %first = icmp eq i32 %again, 0
      br i1 %first, label %leave, label %back
    leave:
      store i32 2, ptr %p
      call void @longjmp(ptr @buffer, i32 1)
      unreachable
    back:
      %seen = load i32, ptr %p
      ret i32 %seen
    }
    """ + in_main("%x = alloca i32\n%r = call i32 @f(ptr %x)\nret i32 %r")
    assert build(declaration + text).run().exit_code == 2


def test_a_function_that_calls_setjmp_is_not_inlined():
    compilation = build(case("returns_twice"), trace=True)
    assert compilation.trace.manifest.lane == "own"
    assert any("sj" in row.text for row in compilation.trace.listing("asm", "outer").rows())


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("define void @f() naked { unreachable }", "`naked`"),
        ("define void @f() #0 { ret void }\nattributes #0 = { cold newer(3) }", "`newer`"),
        ('define void @f() "interrupt"="machine" { ret void }', '`"interrupt"`'),
        ("define x86_intrcc void @f() { ret void }", "`x86_intrcc`"),
        ("define void @f(ptr inalloca(i32) %p) { ret void }", "`inalloca`"),
        ("define void @f() addrspace(1) { ret void }", "address space"),
        ("define void @f() { %p = alloca i8, addrspace(5) ret void }", "address space"),
        ("define void @f() { call void @f() resume i32 0 }", "`resume`"),
        ('define void @f() { call void @f() [ "ptrauth"(i32 0, i64 0) ] ret void }', "ptrauth"),
        ('define void @f() "instrument-function-entry"="f" { ret void }', "instrument"),
        ("define void @f(...) { musttail call void (...) @f(...) ret void }", "`musttail`"),
        ("@g = newer global i8 0", "`newer`"),
        ("@g = global i8 0, newer", "`newer`"),
        ('@g = global ptr null, section ".ctors.65000"', "`.ctors.65000`"),
    ],
)
def test_what_is_not_known_to_be_harmless_goes_to_llvm(text, named):
    with pytest.raises(UnsupportedError) as caught:
        parse_ir(text)
    assert named in caught.value.diagnostics[0].message


def test_what_is_harmless_stays_in_our_lane():
    text = """
    $f = comdat any
    @g = hidden thread_local(initialexec) global i8 0, section "mine", code_model "large", align 1
    define weak_odr dso_local swiftcc noundef i32 @f(ptr swiftself "a"="b" %p) unnamed_addr #0 \
section ".text.f" comdat align 64 gc "x" personality ptr @f { ret i32 3 }
    define i32 @main() { %r = notail call swiftcc i32 @f(ptr null) [ "mine"(i8 1) ] ret i32 %r }
    attributes #0 = { alignstack=16 uwtable(sync) memory(argmem: read) ssp \
"instrument-function-entry-inlined"="mcount" }"""
    compilation = build(text)
    assert (compilation.trace.manifest.lane, compilation.run().exit_code) == ("own", 3)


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


# Lone functions and old syntax


@both_targets
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("lone_function", "supplied a declaration of @putchard"),
        ("lone_function_with_metadata", "!12 is not defined"),
        ("address_space", "takes LLVM's pipeline"),
    ],
)
def test_a_lone_function_compiles_in_llvms_pipeline(name, said, target):
    lane = "own" if name == "address_space" else "llvm"  # that one goes there by itself
    compilation = build(case(name), target=target, trace=True, lane=lane)
    assert any(said in each.message for each in compilation.diagnostics)
    (listing,) = compilation.trace.listings("input")
    for row in listing.rows():
        assert row.opcode in case(name).splitlines()[row.span.line - 1]
    assert compilation.trace.listing("asm", listing.name).rows()


def test_a_lone_function_may_lack_its_comdat_and_debug_information():
    text = """define linkonce_odr float @f(float %x) #0 comdat personality ptr @p !dbg !9 {
        #dbg_value(float %x, !10, !DIExpression(), !11)
      call void @llvm.dbg.value(metadata float %x, metadata !10, metadata !DIExpression()), !dbg !11
      %scale = load float, ptr @scale, !dbg !11, !tbaa !3
      %y = fmul float %x, %scale
      ret float %y
    }"""
    assert build(text, opt=0, trace=True).trace.listing("asm", "f").rows()
    (error,) = compile(text.replace("%y\n", "%z\n"), Options(lane="llvm")).diagnostics
    assert (error.message, error.span.line) == ("use of undefined value '%z'", 6)


def test_syntax_before_llvm_3_7_runs_with_floats():
    text = r"""
    %pair = type { double, double (double)* }
    @format = private constant [4 x i8] c"%d\0A\00"
    @pair = global %pair { double 1.5, double (double)* @twice }
    declare i32 @printf(i8*, ...)
    define double @twice(double %x) nounwind readnone {
      %1 = fadd double %x, %x
      ret double %1
    }
    define i32 @main() {
      %1 = load volatile double* getelementptr inbounds (%pair* @pair, i32 0, i32 0), !tbaa !0
      %2 = getelementptr inbounds %pair* @pair, i32 0, i32 1
      %3 = load double (double)** %2, align 8
      %4 = call double %3(double %1)
      %5 = fptosi double %4 to i32
      %6 = call i32 (i8*, ...)* @printf(i8* getelementptr ([4 x i8]* @format, i32 0, i32 0), i32 %5)
      ret i32 0
    }
!0 = metadata !{metadata !"double", null}
"""
    assert outcomes(text, "own") == {(0, "3")}
