"""Logs for the tests: LLVM's own, made on the spot, and series of IR as a student writes them."""

import subprocess
from functools import cache

from compiler.support.isolation.memory_file import scratch_file
from compiler.toolchain import ZIG

PROGRAM = """
int printf(const char *, ...);
struct P { int x, y; };
static int square(int x) { return x * x; }
int sum(struct P *p, int n) {
    int s = 0;
    for (int i = 0; i < n; i++) for (int j = 0; j < 3; j++) s += square(p[i].x) + j;
    return s;
}
int odd(int n);
int even(int n) { return n ? odd(n - 1) : 1; }
int odd(int n) { return n ? even(n - 1) : 0; }
int pick(int k) { int unused; switch (k) { case 1: return 4; case 7: printf("x"); } return k / 4; }
int main(void) { struct P p[2] = {{1, 2}, {3, 4}}; printf("%d %d\\n", sum(p, 2), even(5)); }
"""


def _run(*command, stdin):
    """LLVM writes a log word by word, which is far slower to a pipe than to a file in memory."""
    with scratch_file("log") as log:
        output = subprocess.check_output(command, input=stdin, stderr=log)
        log.seek(0)
        return output, log.read().decode()


@cache
def clang(*flags, source=PROGRAM):
    """The output and the log."""
    words = ["-target", "x86_64-linux-gnu", "-x", "c", "-O2", "-Wall", "-S", "-o", "-", *flags, "-"]
    return _run(ZIG, "clang", *words, stdin=source.encode())


def unoptimised(source=PROGRAM):
    return clang("-emit-llvm", "-Xclang", "-disable-llvm-passes", source=source)[0]


@cache
def opt(*flags, source=PROGRAM):
    result, log = _run("opt-22", "-S", *flags, stdin=unoptimised(source))
    return result.decode(), log


def bitcode(text):
    return _run("opt-22", "-f", stdin=text.encode())[0]


def series(**modules):
    return "".join(f"; *** IR Dump After {name} ***\n{text}\n" for name, text in modules.items())


def long_log(size):
    """Of about this many bytes: one log of LLVM's again and again, for other functions."""
    body = opt("-O2", "-print-after-all", "-filter-print-funcs=sum")[1]
    return "".join(body.replace("sum", f"sum{n}") for n in range(size // len(body)))
