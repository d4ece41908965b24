"""A `RefCell` panics where a build by rustc does, and nowhere else."""

import subprocess

import compiler
from compiler.support.options import Options, RunOptions
from tests.compiler.frontend.rx.support import lowered, messages, program
from tests.support import needs

ITEMS = """use std::{cell::*, rc::Rc};
type List = RefCell<Vec<i32>>;
fn add(c: &List) -> bool { c.borrow_mut().push(1); true }
fn first(c: &List) -> Option<i32> { let all = c.borrow(); let n = *all.get(9)?; Some(n) }
fn lent(c: &List) -> Ref<'_, Vec<i32>> { let all = c.borrow(); all }
fn length(c: &List) -> usize { c.borrow().len() }
trait Count { fn more(&mut self) -> u128; }
impl Count for u128 { fn more(&mut self) -> u128 { *self += 1; *self } }
impl Count for u8 { fn more(&mut self) -> u128 { *self += 1; *self as u128 } }
fn counter<T: Count + 'static>(n: T) -> Rc<RefCell<dyn Count>> { Rc::new(RefCell::new(n)) }
"""
PANICS = [
    "let a = c.borrow_mut(); let b = c.borrow_mut();",
    "let other = c.clone(); let a = other.borrow(); a.len(); add(&c);",
    "let mut a = c.borrow_mut(); a.push(2); length(&c);",
    "let a = c.borrow(); let b = c.borrow(); drop(a); add(&c);",
    "let a = c.borrow(); if a.is_empty() { drop(a); } add(&c);",
    "for _ in c.borrow().iter() { add(&c); }",
    "if let Some(_) = c.borrow().get(9) {} else { add(&c); }",
    "match c.borrow().len() { 0 => {} _ => { add(&c); } };",
    "c.borrow_mut().push(c.borrow().len() as i32);",
    "let a = c.borrow(); c.take();",
    "let a = c.borrow_mut(); List::clone(&c);",
    'format!("{:?} {}", c.borrow(), add(&c));',
    "let d = counter(1u8); let a = d.borrow(); d.borrow_mut().more();",
]
RUNS = [
    "let a = c.borrow(); let b = c.borrow(); length(&c);",
    "let a = c.borrow_mut(); drop(a); add(&c); let b = c.borrow(); b; add(&c);",
    "{ let a = c.borrow_mut(); } let n = c.borrow()[0]; let _ = c.borrow(); add(&c);",
    "if c.borrow().len() == 1 { add(&c); } while c.borrow().len() < 4 { add(&c); }",
    "let both = c.borrow().len() == 1 && add(&c); (both && c.borrow()[0] == 7, add(&c));",
    "match 1 { 1 if c.borrow().len() == 1 => add(&c), _ => false };",
    "(match length(&c) { 1 => c.borrow()[0], _ => 0 }, add(&c));",
    "first(&c); length(&c); lent(&c); add(&c); let f = || c.borrow().len(); f(); add(&c);",
    "'o: for n in 0..3 { let a = c.borrow_mut(); loop { if n < 2 { continue 'o } break 'o } }",
    "'b: { let a = c.borrow(); if a.len() == 1 { break 'b; } } add(&c);",
    "let None = c.borrow().first().copied() else { add(&c); return };",
    "while let Some(_) = c.borrow_mut().pop() {} add(&c);",
    "let d = List::default(); let mut a = c.borrow(); a = d.borrow(); add(&c);",
    "let d = List::default(); let mut a = c.borrow(); std::mem::replace(&mut a, d.borrow());",
    "let a = c.borrow(); let end = || drop(a); end(); add(&c);",
    "match c.borrow_mut() { a => { drop(a); add(&c); } };",
    "let n = c.borrow().len(); *c.borrow_mut() = vec![n as i32]; assert_eq!(c.borrow()[0], 1);",
    'let a = c.borrow_mut(); assert!(format!("{c:?}").contains("<borrowed>")); drop(a);',
    "assert_eq!(counter(4u8).borrow_mut().more() + counter(1u128 << 70).borrow_mut().more() >> 1,"
    " (1 << 69) + 3);",
]
CASES = [(text, 101) for text in PANICS] + [(text, 0) for text in RUNS]
STATUSES = [status for _, status in CASES]
SOURCE = f"""{ITEMS}
fn main() {{
    let (c, mut line) = (Rc::new(RefCell::new(vec![7])), String::new());
    std::io::stdin().read_line(&mut line).unwrap();
    match line.len() {{
        {"".join(f"{n} => {{ {text} }}" for n, (text, _) in enumerate(CASES))}
        _ => {{}}
    }}
    add(&c);
}}"""
INPUTS = [b"." * n for n in range(len(CASES))]


def test_a_borrow_that_conflicts_panics():
    built = compiler.compile(SOURCE, Options(opt=0, verify=True), trace=False, lower=False).check()
    results = [built.run(stdin, RunOptions(engine="interp")) for stdin in INPUTS]
    assert [result.exit_code for result in results] == STATUSES
    assert all("RefCell already" in result.stderr for result in results[: len(PANICS)])


@needs("rustc")
def test_rustc_agrees(tmp_path):
    command = ["rustc", "--edition", "2021", "-A", "warnings", "-o", tmp_path / "cells", "-"]
    subprocess.run(command, input=SOURCE.encode(), check=True)
    runs = [subprocess.run(tmp_path / "cells", input=n, capture_output=True) for n in INPUTS]
    assert [run.returncode for run in runs] == STATUSES


def test_the_code_that_ends_borrows_grows_with_the_function():
    def size(count):
        steps = "let a = c.borrow(); if *a == 1 { return; }" * count
        source = f"fn f(c: &std::cell::RefCell<i32>) {{ {steps} }}"
        return len(lowered(source, trace=True).trace.text("lower").splitlines())

    assert size(120) < 2.3 * size(60)


def test_a_value_that_would_lie_elsewhere_keeps_its_type():
    items = "use std::cell::RefCell; trait T {} struct W(Simd<u32, 16>); impl T for W {}"
    text = f"{items} --- let c: &RefCell<dyn T> = &RefCell::new(W(Simd::splat(1)));"
    assert "vectors are too wide" in messages(program(text))[0]
