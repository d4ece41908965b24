"""What the default dialect accepts and rejects. rustc confirms each verdict that it shares."""

import json
import subprocess

import pytest

from tests.compiler.frontend.rx.support import messages, program
from tests.support import SHARED, needs, needs_shared

S = "struct S { x: i32 } impl S { fn get(&self) -> i32 { self.x } fn set(&mut self) {} } "

ACCEPTED = [
    "let a: u32 = 1 + 2 * 3; let b: usize = 1 << a; let c: isize = -(1 + 2);",
    "let a: i32 = -2147483648; let b = 4294967295 as u32; let c = 0xFFFF_FFFFu32 - 0b1000 + 0o7;",
    "let a: &u32 = &(1 + 2); let b: [usize; 2] = [1, 2]; let c = [1, 2u32]; let d: u32 = c[0];",
    "let a = if true { 1 } else { 2usize }; let b: usize = a;",
    "let a = 1; let b = &a + &a * 2 - -&a; let mut c = 1; c += &a; c <<= 2usize; let d = !&true;",
    "let mut a = 1; let b = 2; let c = &b == &mut a; let d = &&b < &&b; let e = () == ();",
    "let a = 'a' < 'b' && false < true; let b = true as u32 + 'a' as u32; let c = true ^ false;",
    'let a = "x" == "y"; let b = String::from("x") != 1.to_string(); let c = [1, 2] == [1, 2];',
    "fn f(r: &i32) {} --- let mut a = 1; f(&mut a); f(&&&a); f(&Box::<i32>::new(1));",
    "fn f(r: &mut i32) {} --- let mut a = 1; f(&mut &mut a); f(&mut Box::<i32>::new(1));",
    "let mut a = 1; let b = 2; let c: [&i32; 2] = [&mut a, &&b];",
    "let mut a = 1; let b = 2; let r = if b > 1 { &mut a } else { &b }; let s: &i32 = r;",
    "let a = 1; let r: &i32 = loop { break &&a; }; let s: &i32 = { if true { &&a } else { &a } };",
    "fn f() -> i32 { return 1; } fn g() -> i32 { loop {} } fn h() -> S { loop {}; } struct S; ---",
    "fn f(c: bool) -> i32 { if c { return 1; } else { return 2; }; } ---",
    "fn f() -> i32 { let a: i32 = return 1; } fn g() -> i32 { printInt(return 1); } ---",
    "fn f() -> i32 { loop { loop { break; } } } fn g() -> i32 { if return 1 {}; } ---",
    "let a: i32 = if true { 1 } else { return }; let b = loop { if true { break 1; } continue; };",
    "if true { 1 } else { 2 }.to_string(); { } -1; loop { break } [1]; while false {} *&1;",
    S + "--- let mut s = S { x: 1 }; let r = &mut &mut s; r.set(); r.x = r.get(); S::set(r);",
    S + "--- let mut b = Box::<S>::new(S { x: 1 }); b.set(); b.x += S::get(&b); (*b).x = 1;",
    S + "fn f() -> S { S { x: 1 } } --- f().x = 2; f().set(); let r = &mut f(); *r = f();",
    "let mut a = 1; let r = [&mut a]; *r[0] = 2;",
    "const A: [i32; N] = [1; N]; const N: usize = M * 2; const M: usize = 3; --- A[0] = 1;",
    "struct P { a: [i32; P::N] } impl P { const N: usize = Self::M + 1; const M: usize = 1; } ---",
    "const P: Q = Q { a: [1, 2] }; struct Q { a: [usize; 2] } --- let b: [i32; 2] = [0; P.a[1]];",
    'const T: &str = "x"; const B: bool = 1 < 2 && !false; const U: u32 = -1i32 as u32 >> 1; ---',
    "f(); fn f() { g(); fn g() {} } struct T; impl T { fn t() {} } T::t();",
    "struct T; --- { impl T { fn inner() {} } } T::inner();",
    "struct f { f: i32 } fn f() -> f { let f = 1; f { f } } --- f();",
    "let f = 1; { fn f() {} f(); } let g: i32 = f;",
    "fn printInt(b: bool) {} struct Vec; struct String { a: i32 } --- printInt(true); let v = Vec;",
    "struct L { next: Vec<L>, other: Box<Self> } ---",
    "use std::fmt::{self, Debug as D, *}; struct R<'a> { r: &'a i32 } ---",
    "fn f<'a, 'b: 'a>(a: &'a i32, _: &'b i32) -> &'a i32 where 'b: 'a { a } --- let _ = f(&1, &2);",
    "struct R<'a>{ r: &'a i32 } impl<'a> R<'a> { fn f(&'a self) {} } --- let r: R<'_> = R{r: &1};",
    "#[derive(Clone, PartialEq, Eq)] struct T { t: Vec<T>, r: &'static str } ---",
    "struct N; --- let n = N; let r: &N = (&n).clone(); let a = 1; let b: &i32 = (&&a).clone();",
    "let a: Vec<Vec<i32>>= Vec::<Vec<i32>>::new(); let b: [i32; 0] = []; let c: &[u32; 0] = &[];",
    "let a = [Box::<i32>::new(1); 1]; /* a /* nested */ comment: é */ ;;",
    "let a: i32; a = 1;",
    "let a = () == return;",
    'let a = &1u32 < &&2u32; let b = "a" < &String::new();',
    "let a = [1u32; 0]; let b = a == []; let c = [a, []]; let d = [[], c[0]];",
    "let a: &&[i32; 0] = &&[]; let b: &[bool; 0] = &&[]; let c = if true { [] } else { [a; 0] };",
    "let a = [[[1]; 0], []]; let b: &[u32; 0] = &[[], [2; 0]][0];",
]

# Rust rejects these.
ONLY_RX_ACCEPTS = [
    "struct T; --- let a = T; let b = a; let c = a; let d = [T; 3];",
    "let mut a = 1; let r = &mut a; let s = &mut a; *r = *s;",
    "enum E { A } --- let same = E::A == E::A;",
    "let a = [1]; let b = a[5] / 0;",
    "let a: [i32; 2]; a[0] = 1; a = [2, 3]; a[1] += 1;",
    "let a = -1 as u32; let b = a as usize < 3; let c = a as usize << 3;",
    "let a = [] == [1; 0];",
    "let box = 1; let try = box;",
    "loop { while break {} }",
    "use nothing::at::all; ---",
    'String::from(&&"a");',
    "#[derive(PartialEq)] struct T; impl T { fn eq(&self) {} } --- (&&T).eq();",
    "struct T; impl T { fn clone_from(&self) {} } --- (&mut &T).clone_from();",
    'use std::mem::swap as print; fn max() {} --- use std::cmp::max; max(); print("");',
    "use std::f64::consts::*; --- let E = 2; let a: i32 = E;",
    "fn f(Ok: i32) -> i32 { let mut None = Ok; None += 1; None } ---",
    "struct T; impl T { fn into(&self) -> i32 { 1 } } --- let a: i32 = T.into();",
]

REJECTED = [
    ("let a: i32 = 2147483648;", "out of range for `i32`"),
    ("let a = -2147483649;", "out of range for `i32`"),
    ("let a = 1u32 + 4294967296;", "out of range for `u32`"),
    ("let a = 3000000000 as i32;", "out of range for `i32`"),
    ("let a = (3000000000 + 0) as u32;", "out of range for `i32`"),
    ("let a: u32 = -1;", "unsigned type `u32`"),
    ("let a: usize = -(1 + 1);", "unsigned type `usize`"),
    ("let a = 1i32 + 1u32;", "expected `i32`, found `u32`"),
    ("let a = 1usize + 1u32;", "expected `usize`, found `u32`"),
    ("let a = true + true;", "cannot apply `+`"),
    ("let a = true << 1;", "cannot apply `<<`"),
    ("let a = -true;", "cannot apply unary operator `-`"),
    ("let a = !'a';", "cannot apply unary operator `!`"),
    ("let a = &&1 + 1;", "cannot apply `+`"),
    ("let a = &mut 1 + 1;", "cannot apply `+`"),
    ("let mut r = &1; r += 1;", "cannot apply `+`"),
    ("let a = 1 && true;", "expected `bool`"),
    ("if &true {}", "expected `bool`, found `&bool`"),
    ("let a = [1]; a[0i32];", "expected `usize`, found `i32`"),
    ("let a = 1; a[0];", "cannot index"),
    ("let a = &1 == 1;", "cannot compare"),
    ("let a = 1 < 2 < 3;", "cannot be chained"),
    ("let a = 1 == 1 == true;", "cannot be chained"),
    ("let a = [1] == [1, 2];", "cannot compare"),
    (S + "--- let a = S { x: 1 } == S { x: 1 };", "cannot compare `S` with `==`"),
    ("enum E { A } --- let a = E::A < E::A;", "cannot order"),
    ("let a = 1 as bool;", "cannot cast"),
    ("let a = 65u32 as char;", "cannot cast"),
    ("let a = &1 as i32;", "cannot cast"),
    ("let a: &mut i32 = &1;", "mismatched types"),
    ("let mut a = 1; let r: &mut i32 = &mut &a;", "mismatched types"),
    ("let mut a = 1; let r: &mut i32 = &&mut a;", "mismatched types"),
    ("let a: i32 = Box::<i32>::new(1);", "expected `i32`, found `Box<i32>`"),
    ("let a = if true { 1 } else { false };", "mismatched types"),
    ("let a: i32 = if true { 1 };", "expected `i32`, found `()`"),
    ("if true { 1 } printInt(1);", "expected `()`"),
    ("{ 1 } printInt(1);", "expected `()`"),
    ("while true { 1 }", "expected `()`"),
    ("fn f() -> i32 { while true { return 1; } } ---", "expected `i32`, found `()`"),
    ("fn f() -> i32 { loop { break; } } ---", "expected `i32`, found `()`"),
    ("fn f() -> i32 { exit(0); } ---", "expected `i32`, found `()`"),
    ("fn f() -> i32 { true || return 1; } ---", "expected `i32`, found `()`"),
    ("fn f() -> i32 { if true { return 1; } else if true { return 2; }; } ---", "found `()`"),
    ("fn f() -> i32 { return 1; true } ---", "expected `i32`, found `bool`"),
    ("fn f() -> i32 { return; } ---", "expected `i32`, found `()`"),
    ("return; let a: bool = 1;", "expected `bool`"),
    ("break;", "`break` outside of a loop"),
    ("loop { fn f() { continue; } }", "`continue` outside of a loop"),
    ("while true { break 1; }", "`break` with a value"),
    ("loop { break 1; break; };", "mismatched types"),
    ("let a = 1; a = 2;", "not declared as mutable"),
    ("let a = 1; let r = &mut a;", "cannot borrow `a` as mutable"),
    ("let a: i32; a = 1; let r = &mut a;", "cannot borrow `a` as mutable"),
    ("fn f(a: i32) { a += 1; } ---", "not declared as mutable"),
    ("let mut a = 1; let r = &a; *r = 2;", "behind a `&` reference"),
    ("let mut a = 1; let r = &&mut a; **r = 2;", "`**r`, which is behind a `&` reference"),
    (S + "fn f(s: &&mut S) { s.set(); } ---", "behind a `&` reference"),
    (S + "impl S { fn f(&self) { self.x = 1; } } ---", "cannot assign to `self.x`"),
    (S + "impl S { fn f(self) { self.set(); } } ---", "not declared as mutable"),
    ("let b = Box::<i32>::new(1); *b = 2;", "not declared as mutable"),
    ("let v = Vec::<&mut i32>::new(); *v[0] = 2;", "`*v[_]`, as `v` is not declared as mutable"),
    ("let v = Vec::<i32>::new(); v.push(1);", "not declared as mutable"),
    ("1 = 2;", "invalid left-hand side"),
    ("const A: i32 = 1; --- A = 2;", "invalid left-hand side"),
    ("const A: i32 = 1; --- let mut A = 2;", "names a constant"),
    ("const A: i32 = B; const B: i32 = A; ---", "cycle detected"),
    ("const A: bool = true || A; ---", "cycle detected"),
    ("let b = true; let a = [0; (true || b) as usize];", "`b` is a variable"),
    ("fn f(a: [i32; n], n: usize) {} ---", "`n` is a variable"),
    ("fn f(a: &[usize; a[0]]) {} ---", "`a` is a variable"),
    ("const A: [usize; A[0]] = [1]; ---", "cycle detected"),
    ("const A: i32 = 2147483647 + 1; ---", "overflows `i32`"),
    ("const A: u32 = 0 - 1; ---", "overflows `u32`"),
    ("const A: i32 = -2147483648 % -1; ---", "overflows `i32`"),
    ("const A: i32 = 1 << 32; ---", "a shift by 32 overflows"),
    ("const A: i32 = 1 / 0; ---", "division by zero"),
    ("const A: i32 = [1][1]; ---", "out of bounds"),
    ("const A: i32 = getInt(); ---", "`getInt` is not a `const fn`"),
    ("let n = 1; let a = [0; n];", "`n` is a variable"),
    ("let n: usize = 1; let a = [0; n];", "`n` is a variable"),
    ("const N: i32 = 1; --- let a: [i32; N] = [1];", "expected `usize`, found `i32`"),
    ("let a = 1; fn f() -> i32 { a }", "cannot find value `a`"),
    ("{ fn f() {} } f();", "cannot find function `f`"),
    ("fn f() {} const f: i32 = 1; ---", "defined more than once"),
    ("struct T; enum T {} ---", "defined more than once"),
    ("struct T { a: i32, a: i32 } ---", "field `a` is defined more than once"),
    ("enum E { A, A } ---", "variant `A` is defined more than once"),
    ("fn f(a: i32, a: i32) {} ---", "parameter `a` is defined more than once"),
    (S + "impl S { const get: i32 = 1; } ---", "associated name `get` is defined more than once"),
    ("impl i32 { } ---", "needs a struct or enum"),
    (S + "impl S { use std::fmt; } ---", "holds only functions, constants and types"),
    ("#![derive(Clone)] struct T; ---", "attribute `derive`"),
    ("fn f(&self) {} ---", "only a function in an `impl`"),
    (S + "impl S { fn f() { fn g() -> Self { loop {} } } } ---", "`Self` means something only"),
    ("struct A { b: [B; 0] } struct B { a: A } ---", "infinite size"),
    ("fn f(s: str) {} ---", "behind a reference"),
    ('let s = *"a";', "behind a reference"),
    (S + "--- let s = S { };", "missing field `x`"),
    (S + "--- let s = S { x: 1, x: 2 };", "more than once"),
    (S + "--- let s = S { x: 1, y: 2 };", "no field named `y`"),
    (S + "impl S { fn new() {} } --- S { x: 1 }.new();", "no method named `new`"),
    (S + "--- S { x: 1 }.get(1);", "takes 0 arguments, but 1 was given"),
    (S + "--- S::get(S { x: 1 });", "expected `&S`, found `S`"),
    (S + "--- S { x: 1 }.clone();", "no method named `clone`"),
    ("let a = 1; a();", "expected a function"),
    ("1();", "expected a function, found an integer"),
    (S + "impl S { const N: i32 = 1; } --- S::N();", "`S::N` is a constant"),
    (S + "--- S::new();", "no associated item named `new`"),
    (S + "--- S { x: 1 }.get::<i32>();", "takes no type arguments"),
    ("let a: i32<i32> = 1;", "takes no type arguments"),
    ("fn f(v: Vec<1>) {} ---", "expected a type"),
    ("enum E { A } --- E { a: 1 };", "`E` is no struct"),
    (S + "impl S { fn f(a: i32, &self) {} } ---", "must be the first parameter"),
    (S + "impl S { struct T; } ---", "holds only functions, constants and types"),
    ("#[derive(Copy)] struct T; ---", "needs `Clone` too"),
    ("#[derive(Eq)] struct T; ---", "needs `PartialEq` too"),
    ("#[derive(Clone)] #[derive(Clone)] struct T; ---", "derived more than once"),
    ("#[derive(Clone, Copy)] struct T { s: String } ---", "cannot derive `Copy`"),
    ("#[derive(Clone)] struct T { r: &'static mut i32 } ---", "cannot derive `Clone`"),
    ("struct U; #[derive(PartialEq)] struct T { u: Vec<U> } ---", "cannot derive `PartialEq`"),
    ("#[derive(Clone)] fn f() {} ---", "only a struct or an enum"),
    ("struct T { s: String } --- [T { s: getString() }; 2];", "cannot repeat `T`"),
    ("let a = [];", "type annotations needed"),
    ("let a = [[], []].len();", "type annotations needed"),
    ("let a = [][0].x;", "type annotations needed"),
    ("let a = [[], [1; missing]];", "cannot find value"),
    ("let a = [] == missing;", "cannot find value"),
    ("let a = [] == [1];", "cannot compare `[_; 0]` with `[{integer}; 1]`"),
    ("struct T; --- let a: [T; 0] = []; let b = [] == a;", "cannot compare `[T; 0]` with `==`"),
    (S + "--- if S { x: 1 }.x > 0 {}", "needs parentheses"),
    ("let a = _;", "`_` is not a value"),
    ("let a = 0b12;", "not a digit in base 2"),
    ("let a = 0x;", "no digits"),
    ("let a = 1abc;", "invalid suffix"),
    ("let a = 'ab';", "exactly one character"),
    ('let a = "\\q";', "escape"),
    ('let a = "\\x80";', "escape"),
    ("let loop = 1;", "found keyword `loop`"),
]

# Rust accepts these.
ONLY_RX_REJECTS = [
    ("let a: usize = 4294967296;", "out of range for `usize`"),
]

# The editions reject these, and the default dialect follows Rust.
BEYOND_THE_COURSE = [
    ("let a = 1; let b: u32 = a;", 2026, "expected `u32`, found `i32`"),
    ("let a; a = 1;", 2025, "without a type"),
    ("let b: Box<i32> = Box::new(1);", 2026, "takes 1 type argument"),
    ("let v: Vec<i32> = Vec::new();", 2026, "takes 1 type argument"),
    ("print(&getString());", 2025, "expected `&str`, found `&String`"),
    ("enum E { A } --- let a: i32 = E::A as i32;", 2025, "cannot cast"),
    ('let a: bool = "a" < "b";', 2025, "cannot order"),
    ('let a: bool = getString() == "b";', 2025, "cannot compare"),
    ('let a: String = "b".to_string();', 2025, "no method named `to_string`"),
    ("let a: String = String::from('b');", 2025, "expected `&str`, found `char`"),
    ('let a: String = getString() + "b";', 2025, "cannot apply `+`"),
    ("let a = i32::MAX;", 2026, "no associated item named `MAX`"),
    ("let a = 1i32.abs();", 2026, "no method named `abs`"),
    ("Vec::<i32>::new().pop();", 2026, "no method named `pop`"),
    ("const A: i32 = { 1 }; ---", 2026, "cannot contain a block"),
    ("const A: &i32 = &1; ---", 2026, "cannot contain a borrow"),
    ("#[derive(Debug)] struct T {} ---", 2026, "`Debug`"),
    ("let a: u8 = 1;", 2026, "`u8`"),
    ("let a: Option<i32> = None;", 2026, "`Option`"),
    ("let a = 1u64;", 2026, "invalid suffix"),
    ("fn f() {} --- let g = f;", 2026, "function values"),
]


@pytest.mark.parametrize("text", ACCEPTED + ONLY_RX_ACCEPTS)
def test_accepted(text):
    assert messages(program(text)) == []


@pytest.mark.parametrize(("text", "reason"), REJECTED + ONLY_RX_REJECTS)
def test_rejected_once_and_for_its_reason(text, reason):
    [message] = messages(program(text))
    assert reason in message


@pytest.mark.parametrize(("text", "edition", "reason"), BEYOND_THE_COURSE)
def test_only_an_edition_rejects(text, edition, reason):
    assert messages(program(text)) == []
    assert any(reason in message for message in messages(program(text), edition=edition))


@pytest.mark.parametrize("source", ["fn main(a: i32) {}", "fn main() -> i32 { 0 }"])
def test_main_takes_and_returns_nothing(source):
    assert "`main`" in messages(source)[0]


def _outside_macros(span):
    return span if span["file_name"] == "<anon>" else _outside_macros(span["expansion"]["span"])


def rustc_faults(texts, directory):
    """The texts that rustc finds fault with. One fault can hide another, so it is asked again."""
    prelude = (SHARED / "tools" / "prelude.rs").read_text()
    command = "rustc --edition 2021 --crate-type lib --emit mir --error-format json -A warnings"
    left, faulty = list(texts), set()
    while True:
        modules = [f"mod m{n} {{ use super::*; {program(t)} }}" for n, t in enumerate(left)]
        source = "".join(module.replace("\n", " ") + "\n" for module in modules) + prelude
        options = {"input": source, "cwd": directory, "capture_output": True, "text": True}
        ran = subprocess.run([*command.split(), "-"], **options, timeout=120)
        errors = [json.loads(line) for line in ran.stderr.splitlines()]
        spans = [span for error in errors for span in error["spans"] if span["is_primary"]]
        spans = [_outside_macros(span) for span in spans]
        found = {left[s["line_start"] - 1] for s in spans if s["line_start"] <= len(left)}
        if not found:
            assert ran.returncode == 0, ran.stderr
            return faulty
        faulty |= found
        left = [text for text in left if text not in faulty]


@needs_shared
@needs("rustc")
def test_rustc_gives_the_verdicts_that_these_lists_claim(tmp_path):
    refused = ONLY_RX_ACCEPTS + [text for text, _ in REJECTED]
    taken = ACCEPTED + [text for text, *_ in ONLY_RX_REJECTS + BEYOND_THE_COURSE]
    assert rustc_faults(refused + taken, tmp_path) == set(refused)
