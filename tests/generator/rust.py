"""A second opinion on the front end and the interpreter: the same programs, built by rustc."""

import subprocess

from tests.generator.programs import generate
from tests.generator.trials import header, reference
from tests.support import SHARED

# Without optimisation rustc assumes nothing about aliasing, so these only silence its checker.
_UNCHECKED_BORROWS = """
fn unbound<'a, T>(r: &mut T) -> &'a mut T { unsafe { &mut *(r as *mut T) } }
fn shared<'a, T>(r: &T) -> &'a T { unsafe { &*(r as *const T) } }
"""
_LINTS = ("warnings", "arithmetic_overflow", "overflowing_literals", "unconditional_panic")
_FLAGS = [
    "--edition",
    "2021",
    "-Coverflow-checks=off",
    "-Ccodegen-units=1",
    *(f"-A{lint}" for lint in _LINTS),
]


class RefusedError(Exception):
    """rustc did not accept a program."""


def build(programs, directory):
    """One executable for all the programs; its argument says which to run."""
    modules = [
        f"mod p{n} {{ use super::*; {text}\npub fn run() {{ main() }} }}"
        for n, text in enumerate(programs)
    ]
    table = ", ".join(f"p{n}::run as fn()" for n in range(len(programs)))
    main = (
        f"fn main() {{ [{table}][std::env::args().nth(1).unwrap().parse::<usize>().unwrap()]() }}"
    )
    prelude = (SHARED / "tools" / "prelude.rs").read_text()
    path = directory / "programs.rs"
    path.write_text("\n".join([*modules, main, _UNCHECKED_BORROWS, prelude]))
    command = ["rustc", *_FLAGS, "--out-dir", directory, path]
    built = subprocess.run(command, capture_output=True, text=True, timeout=900)
    if built.returncode:
        raise RefusedError(built.stderr[:4000])
    return directory / "programs"


def run(executable, number, stdin=""):
    command = [executable, str(number)]
    ran = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    return ran.returncode, ran.stdout


def disagreements(seeds, directory):
    executable = build([generate(seed, portable=True, as_rust=True) for seed in seeds], directory)
    found = []
    for number, seed in enumerate(seeds):
        source = generate(seed, portable=True)
        ours = reference(source)
        if run(executable, number, header(source, "input")) != (ours.status, ours.stdout):
            found.append(seed)
    return found
