"""Floats, structs, and wide and odd integers cross calls as clang's do, in both directions."""

import subprocess
from operator import add

import pytest

from tests.compiler.backend.support import build, run_tool
from tests.support import needs

pytestmark = needs("clang", "riscv64-linux-gnu-as", "riscv64-linux-gnu-ld", "qemu-riscv64")

MACHINES = {
    "riscv64": ("-march=rv64imfd", "-mabi=lp64d"),
    "riscv32": ("-march=rv32imfd", "-mabi=ilp32d"),
}
HEAD = """
#if __riscv_xlen == 32
#define __int128 long long // here too it means two words
#endif
#define BIG ((__int128)5 << __riscv_xlen | 3)
typedef struct { __int128 x; } Aligned;
typedef struct { long a, b; } Pair;
typedef struct { char c; __int128 x; } Large;
typedef struct { float x, y; } Floats;
typedef struct { double x; float y; } Unequal;
typedef struct { char n; double x; } Mixed;
typedef struct __attribute__((packed)) { float x; long n; } Packed;
typedef struct { float x[3]; } Three;
"""
# A type, a value of it, and what holds of `x` if it has that value.
KINDS = [
    ("__int128", "BIG", "x == BIG"),
    ("Aligned", "(Aligned){BIG}", "x.x == BIG"),
    ("Pair", "(Pair){1, 2}", "x.a == 1 && x.b == 2"),
    ("Large", "(Large){7, BIG}", "x.c == 7 && x.x == BIG"),
    ("double", "-2.5", "x == -2.5"),
    ("Floats", "(Floats){1.5, 0.1f}", "x.x == 1.5 && x.y == 0.1f"),
    ("Unequal", "(Unequal){0.1, 3}", "x.x == 0.1 && x.y == 3"),
    ("Mixed", "(Mixed){7, 0.1}", "x.n == 7 && x.x == 0.1"),
    ("Packed", "(Packed){0.5, -9}", "x.x == 0.5 && x.n == -9"),
    ("Three", "(Three){{1, 2, 3}}", "x.x[0] == 1 && x.x[2] == 3"),
    ("_Complex double", "(1.0 + 2.0i)", "__real__ x == 1 && __imag__ x == 2"),
    # The rest cannot be variadic arguments.
    ("float", "0.1f", "x == 0.1f"),
    ("_BitInt(100)", "(_BitInt(100))-BIG", "x == -BIG"),
    ("_BitInt(24)", "(_BitInt(24))dirty", "x + 0LL == -2"),
    ("unsigned _BitInt(40)", "(unsigned _BitInt(40))dirty", "x + 0LL == 0x3400fffffe"),
]
# How many integers and floats come before the argument: each class of registers runs out.
BEFORE = [(1, 0), (2, 1), (7, 0), (8, 7), (9, 0), (10, 0), (9, 1), (0, 8), (7, 8), (6, 9), (8, 9)]
START = """
void *memcpy(volatile char *to, char *from, unsigned long size) {
    while (size--) to[size] = from[size];
    return (void *)to;
}
void _start(void) {
    register long status __asm__("a0") = check();
    __asm__ volatile("li a7, 93; ecall" : : "r"(status));
}
"""


def program():
    """Callees and their caller, which returns the number of the first call that goes wrong."""
    callees = caller = HEAD + "static volatile long long dirty = 0x123400fffffe;\n"
    tests = []
    for kind, (type_, value, holds) in enumerate(KINDS):
        functions = {f"{type_} give{kind}(void)": f"return {value};"}
        tests.append(f"({{ {type_} x = give{kind}(); {holds}; }})")
        for longs, doubles in BEFORE:
            params = "".join(
                [f"double d{n}, " for n in range(doubles)] + [f"long a{n}, " for n in range(longs)]
            )
            name = f"named{kind}_{longs}_{doubles}"
            header = f"int {name}({params}{type_} x, long last, float more)"
            functions[header] = f"return {holds} && last == 9 && more == 4;"
            tests.append(f"{name}({'0, ' * (doubles + longs)}{value}, 9, 4)")
        for header, body in functions.items():
            callees += f"{header} {{ {body} }}\n"
            caller += f"{header};\n"
    return callees, caller, tests


def variadic_calls():
    callees, caller, tests = "", "", []
    for kind, (type_, value, holds) in enumerate(KINDS[:-4]):
        caller += f"int variadic{kind}(double first, int skipped, ...);\n"
        callees += f"""int variadic{kind}(double first, int skipped, ...) {{
            __builtin_va_list list;
            __builtin_va_start(list, skipped);
            while (skipped--) __builtin_va_arg(list, long);
            {type_} x = __builtin_va_arg(list, {type_});
            return first == 2 && {holds} && __builtin_va_arg(list, long) == 9;
        }}\n"""
        tests += [f"variadic{kind}(2, {n}, {'0L, ' * n}{value}, 9L)" for n in (0, 1, 5, 6, 7, 8)]
    header = f"int late({''.join(f'long a{n}, ' for n in range(9))}...)"
    callees += f"""{header} {{
        __builtin_va_list list;
        __builtin_va_start(list, a8);
        return a8 == 8 && __builtin_va_arg(list, double) == 0.5;
    }}\n"""
    return callees, f"{caller}{header};\n", [*tests, f"late({'8, ' * 9}0.5)"]


def clang(target):
    return "clang", f"--target={target}", *MACHINES[target], "-O1", "-ffreestanding"


def status_of_linked(ours, theirs, language, directory, target="riscv64"):
    (directory / "ours.s").write_text(build(ours, opt=0, target=target).trace.text("asm"))
    (directory / f"theirs.{language}").write_text(theirs)
    (directory / "start.c").write_text(f"int check(void);{START}")
    objects = [directory / f"{name}.o" for name in ("ours", "theirs", "start")]
    run_tool("riscv64-linux-gnu-as", *MACHINES[target], directory / "ours.s", "-o", objects[0])
    run_tool(*clang(target), "-w", "-c", directory / f"theirs.{language}", "-o", objects[1])
    run_tool(*clang(target), "-c", directory / "start.c", "-o", objects[2])
    linker = ("riscv64-linux-gnu-ld", f"-melf{target[-2:]}lriscv", "--no-relax")
    run_tool(*linker, *objects, "-o", directory / "program")
    return subprocess.run([f"qemu-{target}", directory / "program"], timeout=60).returncode


@pytest.mark.parametrize("we_call", [True, False])
@pytest.mark.parametrize("target", MACHINES)
def test_arguments_and_results_of_c(we_call, target, tmp_path):
    callees, caller, tests = map(add, program(), variadic_calls())
    checks = "".join(f"if (!{test}) return {number};\n" for number, test in enumerate(tests, 1))
    caller += f"int check(void) {{ {checks} return 0; }}"
    ours, theirs = (caller, callees) if we_call else (callees, caller)
    (tmp_path / "ours.c").write_text(ours)
    text = run_tool(*clang(target), "-S", "-emit-llvm", tmp_path / "ours.c", "-o", "-").decode()
    failed = status_of_linked(text, theirs, "c", tmp_path, target)
    assert not failed, tests[failed - 1]


WIDER_CALLEE = """
define { i8, i128, i8 } @wider(i256 %x) {
  %high = lshr i256 %x, 190
  %part = trunc i256 %high to i128
  %result = insertvalue { i8, i128, i8 } { i8 1, i128 0, i8 2 }, i128 %part, 1
  ret { i8, i128, i8 } %result
}"""
WIDER_CALLER = f"""
declare {{ i8, i128, i8 }} @wider(i256)
define i32 @check() {{
  %result = call {{ i8, i128, i8 }} @wider(i256 {40 << 190})
  %part = extractvalue {{ i8, i128, i8 }} %result, 1
  %last = extractvalue {{ i8, i128, i8 }} %result, 2
  %narrow = trunc i128 %part to i8
  %sum = add i8 %narrow, %last
  %status = zext i8 %sum to i32
  ret i32 %status
}}"""


@pytest.mark.parametrize("sides", [(WIDER_CALLER, WIDER_CALLEE), (WIDER_CALLEE, WIDER_CALLER)])
def test_what_goes_through_memory_keeps_its_own_layout(sides, tmp_path):
    assert status_of_linked(*sides, "ll", tmp_path) == 42
