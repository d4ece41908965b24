"""The first call that differs is found, or the comparison says that none can be blamed."""

from random import Random

import pytest

from benchmarks.first_difference import FAULTS, trial
from compiler.support.limits import Limits
from compiler.support.options import Options, RunOptions
from compiler.tools.compare import Program, compare, first_different_line, recording, search
from compiler.tools.compare.report import OutputDifference
from tests.support import ROOT

STUDENT = ROOT / "examples" / "student"
REFERENCE = (STUDENT / "digest.rx").read_text()

TABLE = """
struct Table { used: bool, cells: [[i32; 3]; 4], items: Vec<i32>, last: Option<i32> }
impl Table {
    fn put(&mut self, i: usize, x: i32) { self.cells[i][1] = x * 2; self.used = true; }
    fn add(&mut self, x: i32) { self.items.push(x + 1); self.last = None; }
    fn total(&self) -> i32 {
        let mut sum = self.last.unwrap_or(0);
        for i in 0..4 { sum += self.cells[i][1]; }
        for i in 0..self.items.len() { sum += self.items[i]; }
        sum
    }
}
fn show(x: i32) { if x > 5 { printlnInt(x); } }
fn main() {
    let mut table = Table { used: false, cells: [[0; 3]; 4], items: Vec::new(), last: None };
    for i in 0..4 { table.put(i, i as i32 + 3); table.add(7); }
    show(table.total());
    show(9);
}
"""


def compared(a, b, stdin=b"", options=None, seconds=20, **how):
    programs = [
        p if isinstance(p, Program) else Program(p, options=options or Options()) for p in (a, b)
    ]
    a, b = ((program, program.compile().check()) for program in programs)
    return compare(a, b, stdin, RunOptions(**how), Limits(run_seconds=seconds))


def edited(source, old, new, **more):
    assert source.count(old) == 1
    return compared(source, source.replace(old, new), **more)


@pytest.mark.parametrize("start", ["target datalayout", "declare"], ids=["32-bit", "64-bit"])
def test_a_shift_for_a_division(start):
    text = (STUDENT / "digest.ll").read_text()
    found = compared(REFERENCE, text[text.index(start) :], b"10")
    assert not found.alike
    assert found.first.message == "`digest(-55)` returned -13, expected -12"
    assert (found.first.function, found.first.callers, found.notes) == ("digest", ["main"], [])
    assert (found.first.a.line, found.first.b.text) == (13, "ret i32 %r")
    assert (found.first.b.number, found.first.b.stage) == (1, "input")


def test_a_register_that_was_not_restored_is_traced_to_the_callee():
    found = compared(*((STUDENT / name).read_text() for name in ("sum.rx", "sum.s")), b"10")
    assert found.first.message.startswith("`sum` did not restore `s1`, which `main` still needed")
    assert (found.first.a.text, found.first.b.text) == ("printlnInt(n);", "li s1, 0")
    assert (found.first.function, found.notes) == ("sum", [])


def test_the_reference_may_be_b_or_assembly_too():
    wrong = (STUDENT / "digest.s").read_text()
    assert compared(wrong, REFERENCE, b"10").first.message.endswith("returned -12, expected -13")
    found = compared(wrong.replace("srai a0, a0, 2", "li t0, 4; div a0, a0, t0"), wrong, b"10")
    assert found.first.message == "`main` printed `-13`, expected `-12`"
    assert found.notes[0].startswith("Neither program gives signatures")


def test_a_fault_of_the_convention_is_a_difference():
    broken = (STUDENT / "squares.s").read_text().replace("main:", "main: addi sp, sp, -4")
    found = compared((STUDENT / "squares.rx").read_text(), broken, b"3")
    assert "misaligned" in found.first.message
    assert found.first.b.text == "call getInt"


@pytest.mark.parametrize("seed", range(3))
def test_seeded_faults_in_our_own_assembly(seed):
    options = Options(target=("riscv32", "riscv64")[seed % 2], opt=0)
    assert trial(TABLE, b"", options, FAULTS[seed], Random(seed)).is_right


@pytest.mark.parametrize(
    ("old", "new", "function", "message"),
    [
        ("x * 2", "x * 3", "Table.put", "(self, 0, 3)` left `self.cells[0][1]` = 9, expected 6"),
        ("x + 1", "x + 2", "Table.add", "left `self.items[0]` = 9, expected 8"),
        ("Vec::new()", "vec![4]", "main", "called `Table.add(self, 7)` with `self.items"),
        ("+ 3", "+ 4", "main", "called `Table.put(self, 0, 4)`, expected `Table.put(self, 0, 3)`"),
        (
            "0..4 { table",
            "0..3 { table",
            "main",
            "called `Table.total(self)` with `self.cells[3][1]` = 0, expected 12",
        ),
        ("0..4 { table", "1..4 { table", "main", "(self, 1, 4)`, expected `Table.put(self, 0, 3)`"),
        ("printlnInt(x)", "printlnInt(-x)", "show", "`show(68)` printed `-68`, expected `68`"),
        ("x > 5", "x < 10", "show", "`show(68)` did not print `68` before it returned"),
        ("0..4 { sum", "0..5 { sum", "Table.total", "B faults (line 8: "),
        (
            "show(9);",
            "show(9); exit(3);",
            "main",
            "B exits with status 3, where A exits with status 0",
        ),
    ],
)
def test_each_way_of_going_wrong(old, new, function, message):
    found = edited(TABLE, old, new)
    assert message in found.first.message
    assert found.first.function == function


def test_an_endless_loop_is_blamed_and_not_what_it_calls():
    source = """
    fn step(x: i32) -> i32 { x & 1 }
    fn count(n: i32) -> i32 { let mut i = 0; while i < n { i += step(1); } i }
    fn main() { printlnInt(count(getInt())); }"""
    found = edited(source, "i += step", "i |= step", stdin=b"5", seconds=1, options=Options(opt=0))
    assert (found.b.outcome, found.first.function) == ("limit", "count")
    assert "`count(5)` never returned in B" in found.first.message


def test_two_endless_programs_are_not_called_alike():
    source = Program("fn main() { loop {} }", options=Options(opt=0))
    found = compared(source, source, seconds=0.2)
    assert (found.alike, found.first) == (False, None)
    assert found.notes[0].startswith("No call can be blamed: both were stopped")


C = """
int getInt(void); void printlnInt(int);
struct Pair { char tag; int low, high; };
int history[4];
void fill(int *to, int n) { for (int i = 0; i < n; i++) to[i] = i * i; }
int sum(int *from, int n) { int s = 0; for (int i = 0; i < n; i++) s += from[i]; return s; }
void widen(struct Pair *p) { p->low -= 1; p->high += p->tag; history[2] = 5; }
double half(long long x, float by) { return x / by; }
int main(void) {
    int numbers[100]; struct Pair p = {3, 10, 20};
    fill(numbers, 5); widen(&p);
    printlnInt(sum(numbers, 5) + p.low + 2 * p.high + history[2] + (int)half(1LL << 33, 1e9f));
}
"""


@pytest.mark.parametrize("target", ["riscv32", "riscv64"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("i * i", "i + i", "`fill(to, 5)` left `to[1]` = 2, expected 1 (2 more differ)"),
        ("] = 5", "] = 6", "`widen(p)` left `history"),
        ("x / by", "x / by / 2", "`half(8589934592, 1000000000.0)` returned 4.29"),
    ],
)
def test_c_with_memory_that_was_never_written(old, new, message, target):
    assert message in edited(C, old, new, options=Options(target=target)).first.message


def test_another_layout_is_no_difference():
    other = C.replace("char tag; int low, high;", "int high, low; char tag;")
    other = other.replace("{3, 10, 20}", "{20, 10, 3}").replace("s += from", "s -= from")
    found = compared(C, other)
    assert found.first.message == "`sum(from, 5)` returned -30, expected 30"
    assert "lays out `%struct.Pair` in its own way" in found.notes[0]


def test_another_language_with_other_names():
    rx = "struct P { x: i32 } impl P { fn get(&self, k: i32) -> i32 { self.x * k } }"
    rx += "fn main() { printlnInt(P { x: 4 }.get(3)); }"
    c = "#include <stdio.h>\nint P_get(int *p, int k) { return *p + k; }\n"
    c += 'int main() { int x = 4; printf("%d\\n", P_get(&x, 3)); }'
    assert compared(rx, c).first.message == "`P_get(self, 3)` returned 7, expected 12"


FACTORIAL = """fn fact(n: i32) -> i32 { if n <= 1 { 1 } else { n * fact(n - 1) } }
fn main() { printlnInt(fact(getInt())); }"""
BY_HAND = """fact: addi sp, sp, -16; sw ra, 12(sp); li t1, 1; ble a0, t1, 1f
    mv t0, a0; sw t0, 8(sp); addi a0, a0, -1; call fact
    lw t0, 8(sp); mul a0, a0, t0
1:  lw ra, 12(sp); addi sp, sp, 16
    ret
main: addi sp, sp, -16; sw ra, 12(sp); call getInt; call fact; call printlnInt; li a0, 0; call exit
"""


def test_a_breach_of_the_convention_is_named_with_the_difference():
    found = compared(FACTORIAL, Program(BY_HAND.replace("lw t0, 8(sp);", ""), "asm"), b"5")
    assert found.first.message == "`fact(3)` returned 4, expected 6"
    assert found.notes[0].startswith("B breaks the calling convention at line 3, in `fact`")


def test_a_stack_pointer_that_is_not_restored_is_shown_at_the_return():
    first = compared(FACTORIAL, Program(BY_HAND.replace("sp, 16", "sp, 12"), "asm"), b"5").first
    assert first.message.startswith("`fact` did not restore `sp`; then")
    assert first.b.line == 5


SMALL = """declare void @printlnInt(i32)
define i32 @f(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}
define i32 @main() {
  %v = call i32 @f(i32 4)
  call void @printlnInt(i32 %v)
  ret i32 0
}
"""
UNUSED = "declare void @missing()\ndefine internal void @g() { call void @missing() ret void }"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (SMALL + UNUSED, 4),
        ("\ufeff" + SMALL.replace("\n", "\r"), 4),
        ("; *** IR Dump After SROAPass on [module] ***\n" + SMALL, 5),
    ],
    ids=["dead code with an undefined symbol", "BOM and CR", "a log"],
)
def test_other_kinds_of_text(text, line):
    first = compared(SMALL, text.replace("%x, 1", "%x, 2")).first
    assert first.message == "`f(4)` returned 6, expected 5"
    assert (first.b.line, first.b.text) == (line, "ret i32 %y")


LATE = """
fn put(a: &mut [i32; 500], i: i32) { a[(i % 500) as usize] += if i == 2900 { 1 } else { 1 }; }
fn sum(a: &[i32; 500]) -> i32 { let mut s = 0; for i in 0..500 { s += a[i]; } s }
fn main() { let mut a = [0; 500]; for i in 0..3000 { put(&mut a, i); } printlnInt(sum(&a)); }
"""


@pytest.mark.parametrize("bound", [(search, "_ALLOWANCE", 1 << 24), (recording, "CAPACITY", 1024)])
def test_a_run_that_is_too_long_to_hash_or_to_log(monkeypatch, bound):
    monkeypatch.setattr(*bound)
    found = edited(LATE, "2900 { 1 }", "2900 { 2 }")
    assert found.first.message == "`put(a, 2900)` left `a[400]` = 7, expected 6"
    assert found.first.b.number == 2901


@pytest.mark.parametrize("model", ["weights", "reimu", "caches"])
def test_costs_add_up_and_the_worst_comes_first(model):
    slow = Program(LATE, options=Options(opt=0, regalloc="spill-all"))
    found = compared(LATE, slow, cost_model=model)
    assert found.alike
    assert found.costs[0].function == "put"
    put = found.costs[0]
    assert put.a.stores == 3000  # although it was inlined
    assert put.a.spills < put.b.spills < put.b.loads + put.b.stores
    for side in "ab":
        parts = [getattr(cost, side) for cost in (*found.costs, found.outside)]
        assert sum(part.cycles for part in parts if part) == getattr(found, side).cycles
        assert all(part.cycles >= part.instructions >= 0 for part in parts if part)


def test_x86_has_counts_but_no_cycles_and_its_calls_are_followed_on_risc_v():
    x86 = Options(target="x86_64")
    (main, *_) = compared(REFERENCE, REFERENCE, b"5", x86).costs
    assert (main.a == main.b, main.a.cycles, main.a.spills) == (True, None, None)
    assert edited(REFERENCE, "x / 4", "x / 2", stdin=b"5", options=x86).first.function == "digest"


@pytest.mark.parametrize(
    ("a", "b", "difference"),
    [
        (b"1\n2\n", b"1\n2\n", None),
        (b"1\n2\n", b"1\n", (2, "2\n", None)),
        (b"1\r\x0c\n2", b"1\r\x0c\n2\n", (2, "2", "2\n")),
        (b"\xfe", b"\xff", (1, "\\xfe", "\\xff")),
    ],
)
def test_outputs_are_compared_by_their_bytes(a, b, difference):
    assert first_different_line(a, b) == (difference and OutputDifference(*difference))
