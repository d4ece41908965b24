"""Random C from Csmith, as clang's IR, against the same IR built by clang and run natively."""

import random
import subprocess

from tests.generator.trials import Behaviour, discrepancy, random_setup

# Csmith's default programs have thousands of lines.
_SIZE = "--max-funcs 3 --max-block-depth 4 --max-array-dim 2 --max-array-len-per-dim 6"
_HEADERS = "-I/usr/include/csmith"


def _run(directory, command):
    subprocess.run(command.split(), cwd=directory, check=True)


def compare(seed, directory, patience):
    """What differs, or None. Raises TimeoutExpired after `patience`: some programs never end."""
    choose = random.Random(seed).choice
    volatiles = choose(["--volatiles", "--no-volatiles"])
    level = choose(["-O0", "-O1", "-O2", "-O3", "-O2 -Xclang -disable-llvm-passes"])
    _run(directory, f"csmith --seed {seed} --no-argc {_SIZE} {volatiles} -o program.c")
    _run(directory, f"clang -w {_HEADERS} {level} -S -emit-llvm program.c -o program.ll")
    _run(directory, "clang -w program.ll -o program")
    checksum = subprocess.check_output([directory / "program"], text=True, timeout=patience)
    source, setup = (directory / "program.ll").read_text(), random_setup(seed, may_fault=True)
    return discrepancy(source, setup, Behaviour("exit", 0, checksum, ""))
