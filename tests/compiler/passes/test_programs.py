"""What -O2 as a whole must do, and must not do, to Rx programs."""

import pytest

from compiler import Options, RunOptions, compile
from compiler.ir.ops import Op
from compiler.ir.types import PTR
from compiler.passes.calls import inline
from compiler.pipeline import LEVELS
from tests.compiler.passes.support import behaviour, optimized


def instrs(source, passes=LEVELS[2]):
    return [i for f in optimized(source, passes).module.definitions() for i in f.instrs()]


def test_checks_go_when_callers_bound_the_index():
    source = """fn fill(grid: &mut [i32; 400], size: i32) {
        let mut i = 0;
        while i < size {
            let mut j = size - 1;
            while j > i { grid[(i * 20 + j) as usize] = getInt(); j -= 1; }
            i += 1;
        }
    }
    fn main() { let mut g = [0; 400]; fill(&mut g, SIZE); fill(&mut g, 7); printlnInt(g[1]); }"""
    for size, checked in (("20", False), ("21", True)):
        faults = [i for i in instrs(source.replace("SIZE", size)) if i.op is Op.UNREACHABLE]
        assert bool(faults) == checked


def test_two_mutable_references_may_alias():
    source = """fn bump(a: &mut i32, b: &mut i32, n: i32) {
        let mut i = 0;
        while i < n { *a += 1; *b *= 2; i += 1; }
    }
    fn main() { let mut x = 1; bump(&mut x, &mut x, getInt()); printlnInt(x); }"""
    without_inlining = [name for name in LEVELS[2] if name != "inline"]
    assert behaviour(source, without_inlining, b"3")[2] == "22\n"


def test_a_fault_comes_at_the_same_point():
    source = """fn main() {
        let mut a = [1; 8];
        let d = getInt();
        let mut i = 0;
        while i < 9 { printlnInt(a[i as usize]); if i == 4 { a[0] = 10 / d; } i += 1; }
    }"""
    for stdin, lines in ((b"0", 5), (b"2", 8)):
        result = behaviour(source, LEVELS[2], stdin)
        assert result == behaviour(source, (), stdin)
        assert (result[0], result[2]) == ("fault", "1\n" * lines)


def test_with_the_collector_pointers_stay_pointers_inside_their_objects():
    source = """struct Pair { tag: i32, item: Box<i32> }
    fn main() {
        let mut v = Vec::<Pair>::new();
        let mut i = 0;
        while i < 50 { let p = Pair { tag: i, item: Box::<i32>::new(i) }; v.push(p); i += 1; }
        let mut k: usize = 1;
        while k < v.len() { let q = v[k - 1]; printlnInt(*q.item + v[k].tag); k += 1; }
    }"""
    code = instrs(source)
    assert not any(i.op is Op.PTRTOINT or (i.op is Op.LOAD and i.type.text == "i64") for i in code)
    assert any(i.op is Op.PHI and i.type is PTR and i.name.startswith("at") for i in code)
    stressed = compile(source).run(b"", RunOptions(gc_stress=True))
    assert stressed.stdout == "".join(f"{2 * k - 1}\n" for k in range(1, 50))


@pytest.mark.parametrize("name", dict.fromkeys(LEVELS[2]))
def test_code_that_never_runs_may_be_its_own_operand(name):
    source = """define internal i32 @f(i32 %mask, ptr %p) {
    entry:
      ret i32 %mask
    orphan:
      %x = and i32 %x, %mask
      %q = getelementptr i8, ptr %q, i64 1
      %y = call i32 @f(i32 5, ptr %q)
      %z = srem i32 %z, 7
      store i32 %z, ptr %q
      br label %orphan
    }
    define i32 @main() {
      %r = call i32 @f(i32 5, ptr null)
      ret i32 %r
    }"""
    assert behaviour(source, [name])[:2] == ("exit", 5)


def chain(links, body):
    functions = [f"fn f{n}(x: i32, go: bool) {{ {body.format(n - 1)} }}" for n in range(1, links)]
    ends = "fn f0(x: i32, go: bool) { printlnInt(x); }"
    return f"{ends} {' '.join(functions)} fn main() {{ f{links - 1}(getInt(), getInt() > 0); }}"


def test_a_chain_of_straight_calls_is_inlined_without_a_new_block():
    (main,) = optimized(chain(50, "f{}(x, go);"), ["mem2reg", "inline"]).module.definitions()
    assert len(main.blocks) == 1


def test_inline_stops_copying_a_body_that_is_long_but_costs_nothing(monkeypatch):
    monkeypatch.setattr(inline, "COPYING_FLOOR", 0)
    source = chain(30, "if go {{ f{}(x, go); }}")
    compilation = optimized(source, ["mem2reg", "inline"])
    assert any("budget for copying" in r.message for r in compilation.trace.remarks("inline"))
    assert behaviour(source, ["mem2reg", "inline"], b"7 1")[2] == "7\n"


def test_effects_go_all_the_way_round_a_cycle_of_calls():
    functions = "".join(
        f"fn f{n}(p: &mut i32, x: i32) {{ if x > 0 {{ f{(n + 1) % 6}(p, x - 1); }} {write} }}"
        for n, write in enumerate(["", "", "", "*p += 1;", "", ""])
    )
    source = f"{functions} fn main() {{ let mut y = 0; f0(&mut y, 12); printlnInt(y); }}"
    assert behaviour(source, ["mem2reg", "mem-forward", "dse"])[2] == "2\n"


def test_an_iterator_inside_a_recursive_function_is_inlined():
    source = """struct Tree { value: u32, children: Vec<Tree> }
    impl Tree {
        fn total(&self) -> u32 { self.value + self.children.iter().map(|c| c.total()).sum::<u32>() }
    }
    fn grow(depth: u32) -> Tree {
        Tree { value: depth, children: (0..depth).map(grow).collect() }
    }
    fn main() { println!("{}", grow(getInt() as u32).total()); }"""
    total = optimized(source, LEVELS[2]).module.functions["Tree.total"]
    assert {call.callee for call in total.calls() if call.callee.blocks} == {total}
    assert behaviour(source, LEVELS[2], b"4")[2] == "15\n"


@pytest.mark.parametrize("test", ["n--", "n-- > 0", "n-- >= 1", "(unsigned char)n-- != 0"])
def test_a_test_before_the_step_counts_alike(test):
    source = f"""#include <stdio.h>
    int main(void) {{
        int n, sum = 0;
        while (scanf("%d", &n) == 1) {{ while ({test}) sum = 3 * sum % 101 + n; printf("%d ", n); }}
        printf("%d", sum);
    }}"""
    printed = [
        compile(source, Options(opt=opt), language="c").run(b"0 1 2 7").stdout for opt in (0, 2)
    ]
    assert printed[0] == printed[1] and printed[0].startswith("-1 -1 -1 -1 ")


def test_unrolling_does_not_count_what_it_makes_constant():
    source = """#include <stdio.h>
    int main(void) {
        unsigned x[8] = { 1, 2, 3, 4, 5, 6, 7, 8 }, n;
        scanf("%u", &n);
        while (n--)
            for (int i = 0; i < 8; i++) {
                x[i] += x[(i + 1) % 8] ^ x[(i + 2) % 8];
                x[(i + 3) % 8] ^= x[(i + 4) % 8] + x[(i + 5) % 8];
                x[(i + 6) % 8] -= x[(i + 7) % 8] | x[i];
            }
        printf("%u", x[0]);
    }"""
    plain, built = (compile(source, Options(opt=opt), language="c") for opt in (0, 2))
    assert "[8 x i32]" not in built.trace.listing("legalize", "main").text()
    assert built.run(b"5").stdout == plain.run(b"5").stdout
