"""What the zygote loads once for all workers, and what a worker does while it waits."""

from contextlib import suppress

from app.service.protocol import Rehearsal
from compiler import llvm
from compiler.compilation import compile
from compiler.frontend.c import clang
from compiler.support.limits import MIB
from compiler.support.options import Options
from compiler.targets import DEFAULT_TARGET, beside

_PROGRAM = """
struct Pair { a: i32, b: i32 }
fn sum(pair: &Pair) -> i32 { pair.a + pair.b / 3 }
fn main() {
    let mut values: [i32; 20] = [0; 20];
    let mut i: usize = 0;
    while i < 20 {
        let pair: Pair = Pair { a: getInt(), b: i as i32 };
        if i % 2 == 0 { values[i] = sum(&pair); }
        i += 1;
    }
    printlnInt(values[getInt() as usize]);
    exit(0);
}
"""
# Rx reads its standard library as programs need it, and keeps what it has checked.
_RUST_PROGRAM = """
use std::collections::HashMap;
#[derive(Debug, Clone, PartialEq)]
struct Word { text: String, weight: Option<f64> }
fn main() {
    let mut counts = HashMap::new();
    for text in "a b".split_whitespace() {
        *counts.entry(text.to_string()).or_insert(0) += 1;
    }
    let mut lengths: Vec<usize> = counts.keys().map(|text| text.chars().count()).collect();
    lengths.sort();
    let words = vec![Word { text: format!("{:>4}", lengths[0]), weight: "1".parse().ok() }];
    println!("{words:?} {}", (1..=9).filter(|n| n % 2 == 0).sum::<i32>());
}
"""
_C_PROGRAM = """
#include <stdio.h>
struct pair { int a; double b; };
static int sum(const struct pair *pair) { return pair->a + pair->b / 3; }
int main(void) {
    struct pair pair = {getchar(), 2};
    for (int i = 0; i < 20; i++) printf("%d\\n", i % 2 ? i : sum(&pair));
}
"""
_HEAP_BYTES = 8 * MIB  # about what a short program takes

_anchors: list[bytes] = []


def warm_up() -> None:
    """Run a program on the usual two targets, which loads LLVM, the runtime and the engines."""
    for target in (DEFAULT_TARGET, beside(DEFAULT_TARGET)):
        with suppress(Exception):  # the request that meets the same fault will report it
            compile(_PROGRAM, Options(target=target)).run(b"")
    with suppress(Exception):
        compile(_RUST_PROGRAM, stop_after="lower")
    with suppress(Exception):
        compile(_C_PROGRAM)  # the C front end, and the reader of IR
    with suppress(Exception):
        compile(_C_PROGRAM, Options(lane="llvm"))


def rehearse(rehearsal: Rehearsal) -> None:
    """In a waiting worker: write to the zygote's pages as any compile does, which copies them."""
    with suppress(Exception):
        if rehearsal.llvm_target:  # first, since a fork shares the pages again
            llvm.expect_compilation(rehearsal.llvm_target)
        if rehearsal.with_clang:
            clang.expect_translation()
        compile(_PROGRAM)
    # And have a heap ready. Python gives an arena back to the system only when it is all free.
    _anchors.extend([bytes(400) for _ in range(_HEAP_BYTES // 400)][::1000])


def dismiss() -> None:
    """End the processes that `rehearse` started."""
    llvm.dismiss()
    clang.dismiss()
