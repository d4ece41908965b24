"""What a state shows."""

import pytest

from compiler.tools.debug.states import Call, Continue
from tests.compiler.tools.debug.sessions import FIBONACCI, debugging

SWAP = """\
define i32 @main() {
entry:
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ -2, %entry ], [ %a, %loop ]
  %half = sitofp i32 %b to float
  %again = icmp sgt i32 %a, 0
  br i1 %again, label %loop, label %done
done:
  ret i32 %b
}
"""


def test_each_row_of_ir_is_a_step_that_gives_its_value():
    with debugging(SWAP) as ask:
        answer = ask("input", step=0, after=50)
    assert [state.line for state in answer.states] == [3, *[5, 6, 7, 8, 9] * 2, 11]
    given = [(v.name, v.text) for s in answer.states for v in s.frames[0].values if v.changed]
    assert given == [
        *[("%a", "1"), ("%b", "-2"), ("%half", "-2.0"), ("%again", "true")],
        *[("%a", "-2"), ("%b", "1"), ("%half", "1.0"), ("%again", "false")],
    ]


def test_each_call_has_its_own_values():
    with debugging(FIBONACCI, "9", passes=("mem2reg",)) as ask:
        frames = ask("mem2reg", move=Call("fib", 4)).state.frames
    assert [frame.values[0].text for frame in frames[:4]] == ["6", "7", "8", "9"]


@pytest.mark.parametrize(
    ("options", "slot"),
    [
        ({"opt": 0}, "saved ra"),
        ({"opt": 1, "lane": "llvm"}, "saved ra"),
        ({"opt": 0, "target": "x86_64"}, "return address"),
    ],
)
def test_a_frame_has_the_address_to_which_it_returns(options, slot):
    with debugging(FIBONACCI, "2", **options) as ask:
        inside = ask("asm", move=Continue((3,)))
        (saved,) = (each for each in inside.state.frames[0].slots if each.name == slot)
        later = ask("asm", step=inside.step, after=150).states
    assert saved.text == next(state.pc for state in later if state.depth < inside.state.depth)


def test_what_a_step_changed_is_marked():
    with debugging(FIBONACCI, "9", opt=0) as ask:
        entered, grown, saved = ask("asm", move=Call("fib"), after=2).states
    assert [[r.name for r in s.registers if r.changed] for s in (entered, grown, saved)] == [
        ["ra"],
        ["sp"],
        [],
    ]
    assert entered.frames[0].slots == []
    (slot,) = (each for each in saved.frames[0].slots if each.changed)
    assert (slot.name, [each.address for each in saved.written]) == ("saved ra", [slot.address])


@pytest.mark.parametrize(
    ("stage", "target"), [("gc-safepoints", "riscv64"), ("asm", "riscv64"), ("asm", "x86_64")]
)
def test_a_safepoint_has_its_roots(stage, target):
    source = """\
fn make(n: i32) -> Box<i32> { Box::new(n) }
fn main() {
    let kept = make(41);
    let other = make(1);
    printlnInt(*kept + *other);
}"""
    with debugging(source, passes=("mem2reg",), target=target) as ask:
        (root,) = ask(stage, move=Call("make", 2)).state.frames[1].roots
        assert root.name == "kept"
        assert ask(stage, step=10**9).state.frames[0].roots is None
        memory = ask(stage, move=Call("make", 2), address=root.text, size=4).state.memory
    assert memory.data == "29000000"


@pytest.mark.parametrize("stage", ["lower", "asm"])
def test_memory_that_is_not_there_is_marked(stage):
    with debugging(FIBONACCI) as ask:
        for address in ("0x10", "0xffffffffffffffff"):
            assert ask(stage, address=address, size=2).state.memory.data == "????"
