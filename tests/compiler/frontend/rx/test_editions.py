"""An edition only rejects more: the default dialect accepts everything here."""

import pytest

from tests.compiler.frontend.rx.support import messages, program

NOT_2025 = [
    ("let a = 1;", "`let` without a type"),
    ("let _a: i32 = 1;", "names that start with `_`"),
    ("use a::b; ---", "`use`"),
    ("fn f(a: &'static i32) {} ---", "lifetimes"),
    ("#[derive(Clone)] struct T; ---", "attributes"),
    ("fn f(a: Box<i32>) {} ---", "`Box`"),
    ("Vec::<i32>::new();", "`Vec`"),
    ("1.clone();", "`clone`"),
    ("print_i32(1);", "`print_i32`"),
    ("if true {}", "without parentheses"),
    ("while (false) || (false) {}", "without parentheses"),
    ("if (true) {} else if false {}", "without parentheses"),
    ("if (true) { exit(1); }", "`exit` anywhere but"),
    ("fn f() { fn main() { exit(0); } } ---", "`exit` anywhere but"),
    ("fn f(a: &[i32; 2]) -> i32 { a[2] } ---", "out of bounds"),
    ("fn f(a: Simd<u4, 4>) {} ---", "`Simd`"),
]
NOT_2026 = [
    ("enum E {} ---", "enums"),
    ("struct T; ---", "unit structs"),
    ("struct T { a: i32 } --- let a = 1; T { a };", "field shorthand"),
    ("let _ = 1;", "`_` as a pattern"),
    ("fn f(_: i32) {} ---", "`_` as a pattern"),
    ("fn f() {}", "items inside blocks"),
    ("'a';", "characters"),
    ('"a";', "strings"),
    ("fn f(s: String) {} ---", "`String`"),
    ("exit(0);", "`exit`"),
    ("1.to_string();", "`to_string`"),
    ("let a: i32;", "without an initialiser"),
    ("const A: i32 = 1 + 1; ---", "constant expressions"),
    ("const A: i32 = - -1; ---", "constant expressions"),
    ("const A: [i32; 1] = [1]; ---", "constant expressions"),
    ("let a = [0; 1 + 1];", "constant expressions"),
    ("struct T {} --- [T {}; 2];", "not `Copy`"),
    ("1 as usize < 2usize;", "right after a cast"),
    ("let box = 1;", "reserved word"),
    ("let n: usize = 1; n + 1;", "expected `usize`, found `i32`"),
    ("let r: &u32 = &1;", "expected `&u32`, found `&i32`"),
    ("let a = [1u32, 2];", "expected `u32`, found `i32`"),
    ("let a = if true { 1 } else { 2u32 };", "mismatched types"),
    ("fn get_i32() {} ---", "redefining `get_i32`"),
    ("struct Vec {} ---", "redefining `Vec`"),
    ("struct Clone {} ---", "redefining `Clone`"),
    ("loop { while break {} }", "out of a `while` condition"),
]
FINE_IN_2025 = [
    "struct Vec; impl Vec { fn clone(&self) {} } --- let v: Vec = Vec; v.clone();",
    "fn f(_: i32) {} --- let _: i32 = 1; let a: i32; if ((1) < (2)) {}",
]
FINE_IN_2026 = [
    "const A: i32 = -(B); const B: i32 = (-1); const N: usize = 2; --- let a = [A; N];",
    "let a: [u32; 2] = [1, if true { 2 } else { 3 }]; let b: isize = -1; a[0]; 1u32 << 2; a.len();",
    "printlnInt(get_i32()); print_i32(getInt()); while loop { break false; } {}",
    "#[derive(Clone, Copy)] struct T {} --- let _t = [T {}; 2]; let v = Vec::<T>::new().clone();",
]


@pytest.mark.parametrize(("text", "reason"), NOT_2025)
def test_2025_rejects(text, reason):
    source = program(f"{text} exit(0);")
    assert messages(source) == []
    assert any(reason in message for message in messages(source, edition=2025))


@pytest.mark.parametrize(("text", "reason"), NOT_2026)
def test_2026_rejects(text, reason):
    assert messages(program(text)) == []
    assert any(reason in message for message in messages(program(text), edition=2026))


@pytest.mark.parametrize("text", FINE_IN_2025)
def test_2025_accepts(text):
    assert messages(program(f"{text} exit(0)"), edition=2025) == []


@pytest.mark.parametrize("text", FINE_IN_2026)
def test_2026_accepts(text):
    assert messages(program(text), edition=2026) == []


@pytest.mark.parametrize("edition", [2025, 2026])
def test_only_an_edition_demands_main(edition):
    assert messages("fn f() {}") == []
    assert "without `main`" in messages("fn f() {}", edition=edition)[0]


@pytest.mark.parametrize("header", ["main<'a>()", "main() where i32: 'static"])
def test_2026_wants_a_main_without_generics(header):
    assert messages(f"fn {header} {{}}") == []
    assert "on `main`" in messages(f"fn {header} {{}}", edition=2026)[0]
    assert messages(f"fn not_{header} {{}} fn main<>() {{}}", edition=2026) == []
