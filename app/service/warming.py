"""Work that is done ahead, so that no visitor's compilation waits for it."""

import select
import socket
from contextlib import suppress

from compiler.compilation import compile
from compiler.driver.stages import StopRequestedError
from compiler.support.options import Options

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


def warm_up() -> None:
    """In the zygote: load the runtime for both targets, and let Python specialise its bytecode."""
    for target in ("riscv64", "x86_64"):
        with suppress(Exception):  # the request that meets the same fault will report it
            compile(_PROGRAM, Options(target=target)).run(b"")


def rehearse(channel: socket.socket) -> None:
    """In a new worker: compile something, until a task comes.

    A fork copies each page when it first writes to it, and in Python even reading an object does.
    That costs a first compile some 40 ms.
    """

    def stop_for_a_task(_stage: str) -> None:
        if select.select([channel], [], [], 0)[0]:
            raise StopRequestedError

    with suppress(Exception):
        compile(_PROGRAM, on_start=stop_for_a_task)
