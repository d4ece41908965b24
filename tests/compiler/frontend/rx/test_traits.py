"""Generics, traits, inference and patterns: programs print what rustc's builds did, and rustc
rejects what we do.
"""

from pathlib import Path

import pytest

from tests.compiler.frontend.rx.support import interpreted, lowered, messages, program
from tests.compiler.frontend.rx.test_typing import rustc_faults
from tests.support import needs, needs_shared

PROGRAMS = sorted((Path(__file__).parent / "typing_programs").glob("*.rs"))

T = "trait T { fn f(&self) -> i32; } struct S; "
M = "mod m { pub struct P { x: i32 } pub struct Q(i32); fn hidden() {} impl P { fn m(&self) {} } } "

REJECTED = [
    # A generic body is checked once, against its bounds.
    (
        "fn f<A>(a: A, b: A) -> A { a + b } ---",
        "cannot apply `+` to `A` and `A`",
        "A: std::ops::Add",
    ),
    ("fn f<A>(a: A) -> bool { a < a } ---", "cannot order `A`", "`A: PartialOrd`"),
    ('fn f<A>(a: A) { println!("{}", a); } ---', "`A` doesn't implement `Display`", "A: Display"),
    ("fn f<A>(a: A) -> A { a.clone() } ---", "no method named `clone`", "`A: Clone`"),
    ("fn f<A>(a: A) -> i32 { a } ---", "expected `i32`, found `A`", ""),
    ("fn f<A>() { fn g(a: A) {} } ---", "cannot find type `A`", "generic parameters"),
    ("fn f<I: Iterator>(a: I::Thing) {} ---", "associated type `Thing` not found", ""),
    ("fn f<const N: usize>(a: [i32; N + 1]) {} ---", "depends on a generic parameter", ""),
    ("struct W<A>(A); --- let w: W = W(1);", "takes 1 type argument, not 0", "`W<A>`"),
    # Bounds
    (T + "fn g(t: impl T) {} --- g(S);", "`S: T` is not satisfied", "impl T for S"),
    ('struct S; --- println!("{:?}", vec![S]);', "`S` doesn't implement `Debug`", "derive(Debug)"),
    ('println!("{}", vec![1]);', "doesn't implement `Display`", "{:?}"),
    ("vec![1.0f64].sort();", "`f64: Ord`", "partial_cmp"),
    ("for i in 5 {}", "is not an iterator", ""),
    ("let v: Vec<u8> = [1i32].into_iter().collect();", "cannot be built from an iterator", ""),
    ("let a: u8 = 1u32.into();", "is not satisfied", ""),
    ("[1].iter().mapp(|x| x);", "no method named `mapp`", "did you mean `map`?"),
    ("vec![1].map(|x| x);", "no method named `map`", ".iter()"),
    ('let a = "1".parse::<i32>()?;', "the `?` operator", "Result"),
    ('fn f() -> Result<u8, String> { Ok("1".parse::<u8>()?) } ---', "couldn't convert", "map_err"),
    ("fn f() -> impl Iterator<Item = u8> { 0..1u32 } ---", "type mismatch", ""),
    ("fn f() -> impl Copy { 1 } --- let a: i32 = f();", "found `impl Copy`", ""),
    ("fn f() -> impl Sized { g() } fn g() -> impl Sized { f() } ---", "contains itself", "Box"),
    ('fn f<A>(a: &A) -> Option<A> { None } --- f("a");', "held by value", ""),
    ("let mut x = None; let g = move || x; x = Some(g);", "infinite size", ""),
    (
        "trait T { fn f(&self) where Self: Sized; } fn g(t: &dyn T) { t.f(); } ---",
        "needs `Self: Sized`",
        "",
    ),
    # Inference
    ("let v = Vec::new();", "type annotations needed", "`v: …`"),
    ("[1].iter().sum();", "type annotations needed", "sum::<…>"),
    ("let f = |x| x; f(1); f(true);", "expected an integer, found `bool`", ""),
    ("let a = 1 + 1.0;", "expected an integer, found a floating-point number", ""),
    ("let a: f64 = 1;", "expected `f64`, found an integer", "`1.0`"),
    ("let a: i32 = Some(1);", "expected `i32`", "unwrap"),
    ("let mut v = Vec::new(); v.push(v);", "mismatched types", ""),
    # Impls
    (T + "impl T for S {} ---", "missing `f`", ""),
    (T + "impl T for S { fn f(&self) -> u32 { 1 } } ---", "incompatible type", ""),
    (T + "impl T for S { fn f(&self) -> i32 { 1 } fn g() {} } ---", "not a member of trait", ""),
    ("trait T {} impl<A> T for A {} impl T for u8 {} ---", "conflicting implementations", ""),
    ("trait T: Clone {} struct S; impl T for S {} ---", "`S: Clone`", "derive(Clone)"),
    ("trait A: B {} trait B: A {} ---", "cycle detected", ""),
    ("impl Default for Option<u8> { fn default() -> Self { None } } ---", "neither is", "struct"),
    ("#[derive(Clone)] struct S(String); impl Copy for S {} ---", "cannot implement `Copy`", ""),
    ("struct S; impl<A> S {} ---", "not constrained", ""),
    ("trait T { fn new() -> Self; } fn f(t: &dyn T) {} ---", "not dyn compatible", ""),
    ("fn f(t: &dyn Iterator) {} ---", "`Item` must be specified", ""),
    (T + "fn g(t: dyn T) {} ---", "behind a reference", "Box<dyn T>"),
    (T + "--- let t: &dyn T = &S;", "`S: T`", ""),
    (
        "trait A { fn f(&self) {} } trait B { fn f(&self) {} } impl A for u8 {} impl B for u8 {} "
        "--- 1u8.f();",
        "multiple applicable items",
        "as A>::f",
    ),
    ("enum L { Cons(i32, Option<L>) } ---", "infinite size", "Box<L>"),
    ("enum E { A = 1, B = 0, C } ---", "`1` is assigned more than once", ""),
    # Modules
    (M + "--- m::hidden();", "function `hidden` is private", "`pub`"),
    (M + "fn f(p: m::P) { p.x; } ---", "field `x` of struct `P` is private", "`pub`"),
    (M + "fn f(p: m::P) { p.m(); } ---", "function `m` is private", "`pub`"),
    (M + "--- m::Q(1);", "private fields", ""),
    (M + "use m::hiden; --- hiden();", "cannot find item `hiden` in `m`", ""),
    ("let m: HashMap<u8, u8>;", "cannot find type `HashMap`", "use std::collections::HashMap"),
    ("enum E { Red } --- let c = Red;", "cannot find value `Red`", "E::Red"),
    # Closures, mutability and initialisation
    ("let n = 0; let mut f = || n += 1;", "not declared as mutable", "mut n"),
    ("let n = 0; let f: fn() -> i32 = || n;", "captures `n`", "impl Fn"),
    ("[1].iter().map(|a, b| a);", "should take 1 argument", ""),
    ("loop { || break; }", "outside of a loop", ""),
    ("let r = std::rc::Rc::new(1); *r = 2;", "does not implement `DerefMut`", "RefCell"),
    ("let v = vec![2, 1]; v.sort();", "cannot borrow `v` as mutable", "mut v"),
    ("let a = Some(1); if let Some(ref mut n) = a {}", "not declared as mutable", ""),
    ("static N: i32 = 1; --- N = 2;", "immutable `static`", ""),
    ("let a; if true { a = 1; } printInt(a);", "`a` isn't initialized", ""),
    ("let a; a = 1; a = 2;", "assign twice", "mut a"),
    ("let a; loop { a = 1; }", "assign twice", "mut a"),
    # Patterns and constants
    ("enum E { A, B } --- match E::B { A => {} };", "a new variable", "`E::A`"),
    ("let (a, b) = (1, 2, 3);", "mismatched types", ""),
    ("match Some(1) { Some(a, b) => {} _ => {} }", "has 2 fields, but `Option::Some` has 1", ""),
    ("match (1, 2) { (a, 0) | (0, _) => {} _ => {} }", "`a` is not bound in all patterns", ""),
    ('match String::new() { "a" => {} _ => {} }', "expected `String`, found `&str`", "as_str"),
    ("struct P { x: u8, y: u8 } fn f(P { x }: P) {} ---", "does not mention `y`", "`..`"),
    ("let [a, b] = [1, 2, 3];", "requires 2 elements", ""),
    ("match 1 { 5..=1 => {} _ => {} }", "range pattern is empty", ""),
    ("let Some(a) = Some(1) else { };", "does not diverge", "return"),
    ("loop { break 'a; }", "undeclared label", ""),
    ("fn f() -> i32 { 1 } const A: i32 = f(); ---", "not a `const fn`", ""),
    ("const fn f(a: u8) -> u8 { a * 2 } const A: u8 = f(200); ---", "overflows `u8`", ""),
    ("const fn f() -> u8 { f() } const A: u8 = f(); ---", "takes too long", ""),
]


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_prints_what_its_rustc_build_did(path):
    assert interpreted(path.read_text()).stdout == path.with_suffix(".out").read_text()


@pytest.mark.parametrize(("text", "reason", "advice"), REJECTED)
def test_rejected_once_and_for_its_reason(text, reason, advice):
    [error] = lowered(program(text)).diagnostics
    assert reason in error.message
    assert advice in error.help


@needs_shared
@needs("rustc")
def test_rustc_rejects_them_too(tmp_path):
    texts = [text for text, *_ in REJECTED]
    assert rustc_faults(texts, tmp_path) == set(texts)


def test_a_type_that_doubles_is_searched_once():
    aliases = "type T0 = u8;" + "".join(f"type T{n + 1} = (T{n}, T{n});" for n in range(40))
    items = "trait X { fn f(&self, a: &T40); } fn g(x: &dyn X) {}"
    assert messages(program(f"{aliases} {items} ---")) == []
    doubled = "let a = 1;" + "let a = (a, a);" * 40
    assert "too large" in messages(program(f"{doubled} let f = || {{ let b = a; }};"))[0]


def test_a_proof_without_end_is_an_error():
    source = "trait T {} impl<A> T for A where Vec<A>: T {} fn f<A: T>() {} --- f::<u8>();"
    assert "is not satisfied" in messages(program(source))[0]


@pytest.mark.parametrize(
    "items",
    [
        "".join(f"use unknown{n}::*;" for n in range(30)),
        "".join(
            f"mod m{n} {{ use super::*; fn f(x: u8) {{}} }} pub use m{n}::*;" for n in range(30)
        ),
        "".join(f"type A{n}<T> = (A{n + 1}<T>, A{n + 1}<T>);" for n in range(40))
        + "type A40<T> = T;",
    ],
    ids=["idle imports", "circular imports", "doubling aliases"],
)
def test_what_has_exponentially_many_paths_is_checked(items):
    assert messages(program(f"{items} --- printInt(1);")) == []


def test_a_long_chain_of_adaptors_is_not_exponential():
    text = f'println!("{{}}", (0..3){".map(|x| x + 1)" * 40}.sum::<i64>());'
    assert interpreted(program(text)).stdout == "123\n"
