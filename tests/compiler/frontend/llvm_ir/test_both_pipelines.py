"""Pasted IR means the same, and gets the same refusals, whether we read it or LLVM does."""

import pytest

from compiler import Options, RunOptions, compile
from tests.compiler.frontend.llvm_ir.checks import in_main

pytestmark = pytest.mark.parametrize("lane", ["own", "llvm"])

BIG = "i128 ptrtoint (ptr inttoptr (i64 -1 to ptr) to i128)"
ENTRY = "i32 trunc (i64 sub (i64 ptrtoint (ptr @{} to i64), i64 ptrtoint (ptr @t to i64)) to i32)"
STATUSES = {
    "a signed hexadecimal": (in_main("%a = lshr i32 s0xFF, 28\nret i32 %a"), 15),
    "an address in a wider integer": (
        in_main(f"%high = lshr {BIG}, 60\n%a = trunc i128 %high to i32\nret i32 %a"),
        15,
    ),
    "a barrier's tied input": (
        in_main('%a = call i32 asm "", "=r,r,0"(i32 3, i32 4)\nret i32 %a'),
        4,
    ),
    "a barrier with two results": (
        in_main(
            '%both = call { i32, i32 } asm "", "=r,=r,1,0"(i32 3, i32 4)\n'
            "%a = extractvalue { i32, i32 } %both, 1\nret i32 %a"
        ),
        3,
    ),
    "a barrier that stores": (
        in_main(
            '%p = alloca i32\ncall void asm "", "=*r,0"(ptr elementtype(i32) %p, i32 4)\n'
            "%a = load i32, ptr %p\nret i32 %a"
        ),
        4,
    ),
    "the first true lane": (
        in_main(
            "%m = icmp sgt <4 x i8> <i8 0, i8 -3, i8 5, i8 7>, zeroinitializer\n"
            "%a = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %m, i1 false)\nret i32 %a"
        ),
        2,
    ),
    "a table of distances": (
        f"""@a = constant i32 5
        @b = constant i32 6
        @t = constant [2 x i32] [{ENTRY.format("a")}, {ENTRY.format("b")}]
        @offset = global i32 4
        """
        + in_main(
            "%i = load i32, ptr @offset\n%p = call ptr @llvm.load.relative.i32(ptr @t, i32 %i)\n"
            "%a = load i32, ptr %p\nret i32 %a"
        ),
        6,
    ),
    "everything on one line": (
        'source_filename = "a" declare void @exit(i32) @a = global i32 1 @b = global i32 2 '
        "%t = type { i32 } define i32 @main() { %x = load i32, ptr @b call void @exit(i32 %x) "
        "unreachable }",
        2,
    ),
    "block comments and needless quotes": (
        '/** a * b */ %"T" = type { i32 }\n' + in_main("%a = alloca %T /* ; */ ret i32 2"),
        2,
    ),
    "linkage, and an old vtable": (
        "@table = linkonce_odr dso_local constant { [2 x i32] } { [2 x i32] [i32 8, i32 9] }\n"
        + in_main(
            "%a = load i32, ptr getelementptr ({ [2 x i32] }, ptr @table, i32 0, inrange i32 0, "
            "i32 1)\nret i32 %a"
        ),
        9,
    ),
    "a personality that nothing needs": (
        "define void @p() { ret void }\ndefine i32 @main() personality ptr @p {\nret i32 3\n}",
        3,
    ),
}


def compile_ir(text, lane):
    return compile(text, Options(lane=lane, verify=True), language="llvm", llvm_passes=False)


def error_of(text, lane):
    (error,) = compile_ir(text, lane).diagnostics
    assert error.severity == "error"
    return error


@pytest.mark.parametrize("name", STATUSES)
def test_a_rare_spelling_has_llvms_meaning(name, lane):
    text, status = STATUSES[name]
    compilation = compile_ir(text, lane).check()
    assert compilation.trace.manifest.lane == lane
    assert compilation.run().exit_code == status
    if lane == "own":
        assert compilation.run(b"", RunOptions(engine="interp")).exit_code == status


def nested_constant(depth):
    return f"@v = global ptr {'getelementptr (i8, ptr ' * depth}@v{', i64 1)' * depth}"


def nested_in_a_call(depth):
    type_ = f"{'<{ ' * depth}i8{' }>' * depth}"
    return f"declare void @f({type_})\n" + in_main(f"call void @f({type_} undef)\nret i32 0")


def shuffle(lanes):
    operands = f"<1 x i1> undef, <1 x i1> undef, <{lanes} x i32> undef"
    return in_main(f"%v = shufflevector {operands}\nret i32 0")


@pytest.mark.parametrize(
    ("make", "fits", "limit"),
    [
        (lambda n: f"@v = global <{n} x i1> zeroinitializer", 4096, "vector limit of 4096"),
        (lambda n: f"@v = global <{n} x ptr> zeroinitializer", 64, "vector limit of 4096"),
        (shuffle, 4096, "vector limit of 4096"),
        (lambda n: f"@v = global {'[1 x ' * n}i8{']' * n} undef", 256, "nesting limit of 256"),
        (nested_constant, 256, "nesting limit of 256"),
        (nested_in_a_call, 256, "nesting limit of 256"),
        (lambda n: ";" * n, 1 << 20, "source limit of 1048576"),
    ],
    ids=["lanes", "pointers", "mask", "type", "constant", "argument", "source"],
)
def test_limits_hold_exactly(make, fits, limit, lane):
    assert compile_ir(make(fits), lane).ok
    assert limit in error_of(make(fits + 1), lane).message


@pytest.mark.parametrize(
    ("text", "words", "position"),
    [
        (in_main("ret\u00a0i32 0"), "no-break space", (2, 4)),
        ("/* é */ @s = constant [2 x i8] c“hi”", "curly quote", (1, 33)),
        (in_main("ret \0 i32 0"), "U+0000", (2, 5)),
        ("#include <stdio.h>\n#define N 3\nint main() { return N; }", "looks like C", (1, 1)),
        ("void add(int a) {}", "looks like C", (1, 1)),
        ("def f(x):\n    return x", "looks like Python", (1, 1)),
        ("define i32 @square(int)(i32 %n) {\nret i32 0\n}", "demangled", (1, 12)),
        (in_main("%r = i32 add 1, 2"), "write `%r = add i32 1, 2`", (2, 6)),
    ],
)
def test_what_is_not_ir_is_named(text, words, position, lane):
    error = error_of(text, lane)
    assert words in error.message
    assert error.span[:2] == position


def test_a_constant_on_several_lines_is_not_taken_for_shorthand(lane):
    table = "@t = global [1 x ptr] [\n  ptr getelementptr (i8, ptr @t, i64 1)]\n"
    assert error_of(table + in_main("ret i32 %nothing"), lane).span.line == 4


def test_a_large_alignment_holds_and_a_larger_one_is_refused(lane):
    text = "@a = global i8 1\n@b = global i8 2, align 65536\n@p = global ptr @b\n" + in_main(
        "%p = load volatile i32, ptr @p\n%low = and i32 %p, 65535\n%any = icmp ne i32 %low, 0\n"
        "%status = zext i1 %any to i32\nret i32 %status"
    )
    assert compile_ir(text, lane).check().run().exit_code == 0
    assert (
        "limit of 65536"
        in compile_ir(text.replace("65536", "131072"), lane).diagnostics[-1].message
    )
