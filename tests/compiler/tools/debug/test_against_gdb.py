"""Registers and memory at sampled steps, against those that gdb reads from qemu."""

import random
import re
import subprocess
import time

import pytest

from compiler.execute.processors import ADDRESS_SPACES
from compiler.targets import TARGETS
from compiler.tools.debug.states import Step
from tests.compiler.tools.debug.sessions import compiled, debugging, path_of, recorded
from tests.support import needs

pytestmark = needs("gdb-multiarch", "qemu-riscv64", "qemu-riscv32", "qemu-x86_64")

PROGRAM = """\
#include <stdio.h>
unsigned table[96];
double scale = 1.5;
__attribute__((noinline)) unsigned mix(unsigned seed, int depth) {
    volatile unsigned local[3] = {seed, seed >> 3, depth};
    for (int i = depth; i < 96; i += 5) {
        seed = seed * 1103515245 + 12345;
        table[seed % 96] += table[i] < seed ? seed >> 9 : local[i % 3];
    }
    scale = scale * 0.75 + (seed & 255);
    return depth ? mix(seed, depth - 1) ^ mix(seed + local[1], depth - 1) : seed;
}
int main(void) {
    printf("%u\\n", mix(getchar(), 5));
    return 0;
}
"""
SAMPLES = 6
STACK_BYTES = 96


def ask_gdb(folder, elf, target, commands):
    program, socket, stdin = folder / "program", folder / "socket", folder / "stdin"
    program.write_bytes(elf)
    program.chmod(0o700)
    stdin.write_text("x")
    script = folder / "commands"
    script.write_text("\n".join([f"target remote {socket}", *commands, "kill"]))
    with stdin.open() as keyboard:
        qemu = subprocess.Popen([f"qemu-{target}", "-g", socket, program], stdin=keyboard)
    try:
        while not socket.exists() and qemu.poll() is None:
            time.sleep(0.01)
        gdb = ["gdb-multiarch", "-nx", "-batch", "-x", script, program]
        return subprocess.run(gdb, capture_output=True, text=True, timeout=240, check=True).stdout
    finally:
        qemu.kill()
        qemu.wait()


@pytest.mark.parametrize(("target", "opt"), [("riscv64", 2), ("riscv32", 0), ("x86_64", 2)])
def test_registers_and_memory_are_those_of_qemu(tmp_path, target, opt):
    options, record = {"target": target, "opt": opt}, TARGETS[target]
    executable, run = (
        compiled(PROGRAM, **options).executable(),
        recorded(PROGRAM, "asm", "x", **options),
    )
    path = [site for site, _ in path_of(run)]
    assert len(path) > 20_000  # so that checkpoints are used
    # gdb takes long to pass a breakpoint, so it goes to a row that is rare, and steps from there.
    rare = [step for step, site in enumerate(path) if site.begins][1:]
    chance = random.Random(1)
    anchors = sorted(chance.sample(rare[::2], SAMPLES))
    ahead = {anchor: chance.randrange(60) for anchor in anchors}
    table, names = executable.symbols["table"], record.general.registers
    start = run.starts["mix"]
    commands, passed = [f"break *{start}"], 0
    for anchor in anchors:
        commands += [f"ignore 1 {rare.index(anchor) - passed}", "continue"]
        passed = rare.index(anchor) + 1
        for site in path[anchor + 1 : anchor + 1 + ahead[anchor]]:  # a row may be two instructions
            commands += [f"while $pc != {run.rows[run.sites.index(site)].offset}", "stepi", "end"]
        commands += [f'printf "= %lx\\n", ${name.replace("s0", "fp")}' for name in ("pc", *names)]
        dumps = {"table": (table, f"{table + 384}"), "stack": ("$sp", f"$sp+{STACK_BYTES}")}
        for name, (low, high) in dumps.items():
            commands.append(f"dump binary memory {tmp_path}/{name}{anchor} {low} {high}")
    printed = ask_gdb(tmp_path, executable.elf, target, commands)
    mask, space = (1 << record.word_bits) - 1, ADDRESS_SPACES[record.word_bytes]
    numbers = iter(int(each, 16) & mask for each in re.findall(r"^= (\w+)$", printed, re.M))
    theirs = {a: {name: next(numbers) for name in ("pc", *names)} for a in anchors}

    def is_kernels_choice(value):
        return value - space.arguments in range(4096)

    with debugging(PROGRAM, "x", **options) as ask:
        for anchor in chance.sample(anchors, SAMPLES):
            step = anchor + ahead[anchor]
            state = ask(
                "asm", step=step + 1, move=Step(back=True), address=hex(table), size=384
            ).state
            ours = {r.name: int(r.bits, 16) for r in state.registers if not r.floating}
            ours = {name: value for name, value in ours.items() if not is_kernels_choice(value)}
            assert len(ours) >= len(names) - 3
            assert ours | {"pc": int(state.pc, 16)} == {n: theirs[anchor][n] for n in ("pc", *ours)}
            assert state.memory.data == (tmp_path / f"table{anchor}").read_bytes().hex()
            sp = hex(ours[record.abi.stack_pointer])
            stack = ask("asm", step=step, address=sp, size=STACK_BYTES).state.memory
            assert stack.data == (tmp_path / f"stack{anchor}").read_bytes().hex()
