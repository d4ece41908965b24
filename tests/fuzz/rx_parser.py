"""Fuzzes the Rx parser, checker and lowering: `python -m tests.fuzz.rx_parser -max_total_time=600`.

Any text must give a diagnostic, or IR that verifies. What an edition accepts, the default must.
"""

import random
import re
import sys

import atheris

with atheris.instrument_imports(include=["compiler.frontend.rx"]):
    import compiler.frontend.rx  # noqa: F401

from compiler.support.source import clean_source
from tests.compiler.frontend.rx import test_diagnostics, test_editions, test_running, test_typing
from tests.compiler.frontend.rx.support import lowered, program

_VECTORS = """let mut v = Simd::<i4, 4>::from_array([1, -2, 3, 4]); v[1] += v.reduce_sum();
let mut m: Mask<i4, 4> = v.simd_lt(Simd::splat(2)); m.set(1, m[0]); v <<= 1; v[0].to_string();
m.select(-v / v, v.shift_elements_left::<1>(0)).cast::<u8>().to_array(); (!m).to_bitmask();"""
_CASES = [
    *test_typing.REJECTED,
    *test_diagnostics.ABSENT,
    *test_editions.NOT_2026,
    *(test_running.SHARED_WITH_RUST + test_running.ONLY_RX) * 4,
]
_TEXTS = [case[0] for case in _CASES] + test_typing.ACCEPTED * 4 + [_VECTORS] * 20
SEEDS = [program(text) + test_running.SAY * ("say(" in text) for text in _TEXTS]
PIECES = re.compile(r'"[^"\n]*"|\w+|::|->|&&|\|\||[-+<>=!]=|<<|>>|\S')
VOCABULARY = PIECES.findall(" ".join(SEEDS))
# Put in an operand's place, these keep the syntax right and so reach the later passes.
OPERANDS = ["(return)", "(loop {})", "()", "[]", "[(); 0]", "(break)", '*"s"', "&1", "{}", "true"]
WRAPPERS = [
    "& ?",
    "&mut ?",
    "* ?",
    "({ ? })",
    "[ ? ]",
    "[ ? ; 2]",
    "? .clone()",
    "( ? == ? )",
    "- ?",
]
WRAPPERS += ["(if true { ? } else { return })", "(loop { break ? })", "( ? = ? )", "? [0]"]


def mutate(data, max_size, seed):
    """Mostly by whole tokens, since changed bytes seldom get past the first line."""
    rng = random.Random(seed)
    if rng.random() < 0.05:
        return atheris.Mutate(data, max_size)
    fresh = len(data) < 20 or rng.random() < 0.5
    pieces = PIECES.findall(rng.choice(SEEDS) if fresh else data.decode(errors="replace")) or ["a"]
    for _ in range(rng.randint(1, 2)):
        operands = [i for i, piece in enumerate(pieces) if re.fullmatch(r"\d+|[a-z]", piece)]
        if operands and rng.random() < 0.65:
            at = rng.choice(operands)
            inner = rng.choice([pieces[at], pieces[rng.choice(operands)], rng.choice(OPERANDS)])
            pieces[at] = rng.choice([*WRAPPERS, "?", "?", "?"]).replace("?", inner)
        else:
            at, start = rng.randrange(len(pieces) + 1), rng.randrange(len(VOCABULARY))
            pieces[at : at + rng.choice([0, 1, 1, 4])] = VOCABULARY[
                start : start + rng.choice([0, 1, 4])
            ]
    return " ".join(pieces).encode()[:max_size]


def check(data):
    source, edition = clean_source(data), (2025, 2026, None, None, None)[len(data) % 5]
    result = lowered(source, edition=edition, trace=len(data) % 7 == 0)
    assert all(diagnostic.render(source, "f.rx") for diagnostic in result.diagnostics)
    assert not (edition and result.ok) or lowered(source).ok


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-len_control=0", "-max_len=1500"], check, custom_mutator=mutate)
    atheris.Fuzz()
