"""The corpus's verdicts, each rejection for the reason that its case is about."""

import pytest

from tests.compiler.frontend.rx.support import lowered, messages
from tests.support import CORPUS, needs_shared

pytestmark = needs_shared

# Part of a message, and the cases that must draw it.
REASONS = {
    "expected `[i32; 3]`, found `[i32; 4]`": "array4",
    "expected `[i32; 2]`, found `[i32; 3]`": "array6 array8",
    "is not declared as mutable": "array5 autoref8 basic3 basic32 misc62",
    "`_` is not a value": "basic7",
    "`n` is a variable": "basic8",
    "expected `bool`, found an integer": "basic9",
    "expected `Card`, found an integer": "basic12",
    "expected an item": "basic13",
    "index 3, which is out of bounds for length 3": "basic15",
    "cannot find value": "basic16 expr35 if11 if12 if13 loop6 misc59",
    "expected `}`, found the end of the file": "basic28 expr3",
    "expected `i32`, found `()`": "basic31 return10 return11",
    "expected `[i32; 6]`, found `[usize; 6]`": "basic33",
    "expected `[i32; 19]`, found `[i32; 20]`": "basic35",
    "expected `;`": "expr1 expr9 expr21 expr27",
    "an integer cannot be dereferenced": "expr4",
    "expected `)`, found `;`": "expr5 expr24 expr28 expr39 expr40",
    "expected `,` or `}`": "expr7",
    "expected `,` or `)`": "expr8 expr31 expr32",
    "expected `{`": "expr11 expr25 loop8 loop10",
    "a condition without parentheses": "expr12",
    "or `]`, found": "expr15 expr16",
    "expected `]`, found `;`": "expr20 expr29",
    "expected an expression": "expr23",
    "expected `[SegmentTreeNode; 63]`, found `[SegmentTreeNode; 60]`": "expr37",
    "expected `bool`, found `()`": "if15",
    "cannot compare": "loop9 misc56 type8 type18",
    "literal out of range for `i32`": "misc57",
    "is defined more than once": "misc58 misc63",
    "missing field": "misc60 misc64",
    "expected `i32`, found `String`": "return1",
    "does not end with a call to `exit`": "return3 return7",
    "`exit` anywhere but at the very end of `main`": "return5 return6",
    "expected `i32`, found `&str`": "return9 type4 type14 type16",
    "cannot apply `+` to `&str` and an integer": "type2",
    "expected `i32`, found `bool`": "type3",
    "expected `bool`, found `i32`": "type6",
    "is a variant without data": "type7",
    "expected `i32`, found `usize`": "type10",
    "expected `Point`, found `&str`": "type11",
    "expected `Status`, found `bool`": "type12",
    "expected `usize`, found `&str`": "type15",
    "cannot apply `+` to `i32` and `()`": "type19",
    "expected `[Task; 2]`, found `[Task; 3]`": "type20",
}
REASON_OF = {case: reason for reason, cases in REASONS.items() for case in cases.split()}
ONLY_2025_REJECTS = {"return3", "return5", "return6", "return7", "expr12", "basic15"}


def cases(verdict):
    rows = (CORPUS / "verdicts.tsv").read_text().splitlines()
    return [row.split()[0] for row in rows if row.split()[1] == verdict]


def source(case):
    return (CORPUS / "verdicts" / f"{case}.rx").read_bytes()


def test_accepted_cases_compile():
    complaints = {case: messages(source(case), edition=2025) for case in cases("accept")}
    assert len(complaints) > 50
    assert {case: found for case, found in complaints.items() if found} == {}


def test_every_rejected_case_has_its_reason():
    assert set(cases("reject")) == set(REASON_OF)


@pytest.mark.parametrize("case", REASON_OF)
def test_a_case_is_rejected_for_its_reason(case):
    found = messages(source(case), edition=2025)
    assert any(REASON_OF[case] in message for message in found), found
    assert lowered(source(case)).ok == (case in ONLY_2025_REJECTS)
