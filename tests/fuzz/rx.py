"""Any text must give a diagnostic, or IR that verifies. The default takes what an edition does."""

import re
from contextlib import suppress
from unittest.mock import patch

from compiler import Options, compile
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.syntax.lexer import tokenize
from compiler.support.diagnostics import SourceError
from compiler.support.source import clean_source
from tests.compiler.frontend.rx import (
    test_cells,
    test_desugar,
    test_diagnostics,
    test_editions,
    test_running,
    test_traits,
    test_typing,
)
from tests.compiler.frontend.rx.support import program
from tests.fuzz.mutation import Mutator
from tests.fuzz.support import check_outcome, files, strings
from tests.generator.programs import generate

_VECTORS = """let mut v = Simd::<i4, 4>::from_array([1, -2, 3, 4]); v[1] += v.reduce_sum();
let mut m: Mask<i4, 4> = v.simd_lt(Simd::splat(2)); m.set(1, m[0]); v <<= 1; v[0].to_string();
m.select(-v / v, v.shift_elements_left::<1>(0)).cast::<u8>().to_array(); (!m).to_bitmask();"""
_SPELLINGS = r"""/* /* b */ */ let (s, w) = (r#"a"b"#, 0b1_0usize); let t = (b"\x7f\n", b'a', 1e3);
'a: loop { print!("{s:>w$} {0:+08.2e} {:#?} {{\u{e9}}} {n:*^#5x}\
    {1:.*}", t.2, 1, n = 0o7); break 'a }"""
# Put in an operand's place, these keep the syntax right and so reach the later passes.
_OPERANDS = """(return)  (loop {})  ()  []  [(); 0]  (break)  *"s"  {}  true  &?  &mut ?  *?  -?  _
({ ? })  [?]  [?; 2]  ? .clone()  (? == ?)  (? = ?)  ? [0]  (?,)  (|| ?)  (|| ?)()  Some(?)  None
(if true { ? } else { return })  (loop { break ? })  (move |z| z)(?)  vec![?]  panic!()  (? as _)
(match ? { z => z })  (?..)  1.5  'c'  Box::new(?)  main  Default::default()  ? .into()  z @ ?
(? | ?)  ref ?  ..  dbg!(?)  Self"""


def seeds():
    cases = [
        *test_typing.REJECTED,
        *test_traits.REJECTED,
        *test_diagnostics.ABSENT,
        *test_diagnostics.BEYOND_EDITIONS,
        *test_editions.NOT_2026,
        *(test_desugar.BAD_MACROS + test_desugar.PANICS + test_desugar.MEANINGS) * 2,
        *test_running.SHARED_WITH_RUST,
        *test_running.ONLY_RX,
        *test_typing.ACCEPTED,
        *test_typing.BEYOND_THE_COURSE,
        *(f"{test_cells.ITEMS} --- {text}" for text in test_cells.RUNS),
        *[_VECTORS, _SPELLINGS] * 10,
    ]
    bodies = [case if isinstance(case, str) else case[0] for case in cases]
    texts = [program(body) + test_running.SAY * ("say(" in body) for body in bodies]
    texts += [text for text in strings("tests/compiler/frontend/rx/*.py") if "fn main" in text]
    texts += files("examples/*.rx", "../shared/cases/rust/*.rs")
    texts += files("tests/compiler/frontend/rx/*/*.rs") * 3
    return texts + [generate(seed, full=True) for seed in range(30)]


def mutator(seeds):
    return Mutator(seeds, re.split("  |\n", _OPERANDS))


@patch("compiler.frontend.rx.semantics.evaluate.MOST_STEPS", 2000)  # many loops never end
def check(text):
    source, edition = clean_source(text), (2025, 2026, *[None] * 9)[len(text) % 11]
    with suppress(SourceError):
        _check_tokens(source)
    result = _lowered(source, edition, trace=len(text) % 7 == 0)
    assert not (edition and result.ok) or _lowered(source, None).ok


def _check_tokens(source):
    """Their spans cut their own text out of the source."""
    lines = source.split("\n")
    for token in tokenize(source, Report(None))[:-1]:
        line, column, end_line, end_column = token.span
        text = "\n".join([*lines[line - 1 : end_line - 1], lines[end_line - 1][: end_column - 1]])
        assert text[column - 1 :] in (token.text, f"r#{token.text}")


def _lowered(source, edition, trace=False):
    options = Options(opt=0, verify=True, edition=edition)
    result = compile(source, options, language="rx", trace=trace, lower=False)
    check_outcome(result, source)
    return result
