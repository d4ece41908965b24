import pytest

from tests.compiler.frontend.rx.support import lowered, messages, program

ABSENT = [
    ("struct S; impl Drop for S { fn drop(&mut self) {} } ---", "`Drop`", "collected"),
    ("unsafe { }", "`unsafe`", "remove"),
    ("unsafe fn f() {} ---", "`unsafe`", "remove"),
    ("static mut N: i32 = 1; ---", "`static mut`", "&mut"),
    ("fn f(p: *const i32) {} ---", "raw pointers", "&T"),
    ("macro_rules! m { () => {}; } ---", "`macro_rules!`", "function"),
    ("macro_rules! m { ($a:expr) => {}; }", "`macro_rules!`", "function"),
    ('include_str!("a");', "`include_str!`", "function"),
    ('printn!("a");', "`printn!`", "`print"),
    ("std::thread::spawn(|| 1);", "`std::thread`", "one thread"),
    ("use std::sync::Mutex; --- Mutex::new(1);", "`std::sync`", "RefCell"),
    ('std::fs::read("a");', "`std::fs`", "input"),
    ("async fn f() {} ---", "`async`", "directly"),
    ("extern crate rand; ---", "other crates", "`std`"),
    ("rand::random::<u8>();", "`rand`", "another crate"),
    ("mod m; ---", "modules in other files", "mod name {"),
    ("union U { a: i32 } ---", "unions", "enum"),
    ("use std::rc::Rc; --- Rc::strong_count(&Rc::new(1));", "strong_count`", "not counted"),
    ("std::cell::RefCell::new(1).try_borrow();", "try_borrow`", "is counted"),
    ('println!("{:p}", &1);', "`{:p}`", "ptr::eq"),
    ('let s = c"text";', "C strings", "remove"),
    ("size_of::<String>();", "`size_of` for `String`", "scalars"),
    ("vec![1].capacity();", "capacity`", "`len`"),
    ("let e = std::fmt::Error;", "Error`", "never fails"),
    ("i++;", "`++`", "+= 1"),
    ("#[cfg(unix)] fn f() {} ---", "`cfg(unix)`", "test"),
    ('#[export("exit")] fn f() {} ---', "attribute `export`", "remove"),
    ("fn f(a: int) {} ---", "`int`", "i32"),
]

BEYOND_EDITIONS = [
    ("for i in 0..3 { printInt(i); }", "`for` loops", "while"),
    ("let a = match 1 { _ => 2 };", "`match`", "if"),
    ("assert!(true);", "macros", "printlnInt"),
    ("let t = (1, 2);", "tuples", "struct"),
    ("let (a, b): i32 = f();", "tuples", "struct"),
    ("fn f() -> (i32, i32) { } ---", "tuples", "struct"),
    ("let a = t.0;", "tuples", "struct"),
    ("struct P(i32); ---", "tuple structs", "name the fields"),
    ("let r = 0..3;", "ranges", "while"),
    ("let s = &a[..1];", "ranges", "while"),
    ("fn f(s: &[i32]) {} ---", "slices", "&[T; N]"),
    ("let f = |x| x + 1;", "closures", "fn"),
    ("fn f(g: fn()) {} ---", "function values", "call"),
    ("'outer: loop { }", "labels", "flag"),
    ("loop { break 'outer; }", "labels", "flag"),
    ("if let Some(x) = y { }", "`if let`", "=="),
    ("let a = 1 else { return; };", "`let … else`", "if"),
    ("f()?;", "`?`", "return"),
    ("trait T { fn f(&self); } ---", "traits", "impl"),
    ("impl T for S { } ---", "traits", "impl"),
    ("fn f(t: &dyn T) {} ---", "traits", "impl"),
    ("<i32>::f();", "traits", "impl"),
    ("mod m { } ---", "modules", "one file"),
    ("std::mem::swap(a, b);", "modules", "one file"),
    ("crate::main();", "modules", "one file"),
    ("pub fn f() {} ---", "`pub`", "remove"),
    ("static N: i32 = 1; ---", "`static`", "const"),
    ("const fn f() {} ---", "`const fn`", "remove"),
    ("struct S {} impl S { fn f(self: &Self) {} } ---", "`self: T`", "&self"),
    ("let &a = &1;", "patterns", "name"),
    ("let ref a = 1;", "patterns", "name"),
    ("fn f<T>(t: T) {} ---", "generics", "each type"),
    ("let a = 1.5;", "floating-point", "integers"),
    ("let a = b'a';", "byte literals", "remove"),
    ("let s = S { ..t };", "struct update", "every field"),
    ("[a, b] = [1, 2];", "several places", "in turn"),
    ("let a: _ = 1;", "`_` in types", "write the type"),
    ("type T = i32; ---", "aliases", "write the type"),
    ("#[inline] fn f() {} ---", "attribute", "derive"),
]

ADVICE = [
    ("let count = 1; printInt(cuont);", "did you mean `count`?"),
    ("printlnint(1);", "did you mean `printlnInt`?"),
    ("struct Point; --- let p: Pont = Point;", "did you mean `Point`?"),
    ("struct P { width: i32 } fn f(p: P) { p.widht; } ---", "did you mean `width`?"),
    ("struct P { width: i32 } --- P { widht: 1 };", "did you mean `width`?"),
    ("struct P; impl P { fn area(&self) {} } --- P.aera();", "did you mean `area`?"),
    ("enum E { Green } --- E::Gren;", "did you mean `Green`?"),
    ("struct P { x: i32 } impl P { fn f(&self) -> i32 { x } } ---", "did you mean `self.x`?"),
    ("struct P; impl P { fn f() { f(); } } ---", "did you mean `Self::f`?"),
    ("struct P { x: i32 } fn f(p: P) { p.x(); } ---", "remove the parentheses"),
    ("let a = [1]; a.len;", "call it with `.len(…)`"),
    ("let a = vec![1]; a.length();", "write `len`"),
    ('let s: String = "a";', "`String::from(…)`"),
    ("let s: &str = getString();", "`.as_str()`"),
    ('println("{}", 1);', "write `println!`"),
    ("assert_eq(1, 1);", "write `assert_eq!`"),
    ('[1, 2].join(",");', "x.to_string()"),
    ("let a = null;", "use an `Option`"),
    ("for (let i = 0; i < 3; i += 1) {}", "`for i in 0..n"),
    ("match 1 { 1 -> 2 }", "`pattern => value,`"),
    ("fn f() -> i32 { 1; } ---", "remove the `;`"),
    ("let n = 1i32; let a = [0]; a[n];", "`as usize`"),
    ("let n = 1; n = 2;", "`mut n`"),
    ("let mut n = 1; if n = 2 {}", "`==` compares"),
    ("fn f(r: &mut i32) {} --- f(1);", "`&mut`"),
    ("{ let n = 1; } n;", "end of its block"),
    ("let n = 1; fn f() { n; }", "as a parameter"),
    ("let a = true and false;", "`&&`"),
    ("int a = 1;", "`let name: i32"),
    ("function f() {} ---", "starts with `fn`"),
    ("let a = (1 + 2;", "the `(` at 2:21 is still open"),
]


@pytest.mark.parametrize(("text", "name", "advice"), ABSENT)
def test_absent_rust_is_refused_by_name(text, name, advice):
    [error] = lowered(program(text)).diagnostics
    assert error.message.startswith("Rx has no")
    assert name in error.message
    assert advice in error.help


@pytest.mark.parametrize(("text", "name", "advice"), BEYOND_EDITIONS)
def test_an_edition_refuses_the_rest_of_rx_by_name(text, name, advice):
    [error] = lowered(program(text), edition=2026).diagnostics
    assert error.message.startswith("edition 2026 does not allow")
    assert name in error.message
    assert advice in error.help


@pytest.mark.parametrize(("text", "advice"), ADVICE)
def test_advice(text, advice):
    [error] = lowered(program(text)).diagnostics
    assert advice in error.help


def test_an_error_shows_its_place():
    source = 'fn main() {\n    /* é */ let a: i32 = "one";\n}'
    assert lowered(source).diagnostics[0].render(source, "a.rx").splitlines() == [
        "a.rx:2:26: error: mismatched types: expected `i32`, found `&str`",
        ' 2 |     /* é */ let a: i32 = "one";',
        "   |                          ^^^^^ expected `i32`, found `&str`",
    ]


def error_lines(source):
    return [error.span.line for error in lowered(source).diagnostics]


def test_the_parser_goes_on_after_each_error():
    source = """struct S { a i32 }
fn f() {
    let a = (1 + ;
    let b = [0; 3 4];
    if (a) { g(1 2); } else { h(; }
    let fine = S { a: 1 };
    for i of x { a; b; }
}
impl S { fn m(self { } fn n() { 1 + } }
fn g() { let c = 1
    let d = 2; }"""
    assert error_lines(source) == [1, 3, 4, 5, 5, 7, 9, 9, 10]


def test_a_missing_brace_is_one_error():
    assert error_lines("fn main() {\n  while (true)\n    f();\n  }\n  g();\n}\nfn f() {}") == [2]


def test_type_errors_are_independent_and_do_not_echo():
    source = """fn f(a: Missing) -> i32 { a.x + a[0] + a.m(1) }
fn main() {
    let b = nothing + 1;
    let c: bool = b;
    let d: bool = f(b);
    let e = 1
    e = 2;
}"""
    assert error_lines(source) == [1, 3, 5, 6, 7]


def test_errors_stop_at_fifty():
    assert len(messages(program("a;\n" * 500))) == 50


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("let\u00a0a = 1;", "no-break space"),
        ("println(“hi”);", "curly quote"),
        ("let a = 2 − 1;", "minus sign"),
        ("let a = 1；", "fullwidth semicolon"),
        ("let a\u200b = 1;", "zero width space"),
        ("let größe = 1;", "o with diaeresis"),
        ("\0", "U+0000"),
    ],
)
def test_a_pasted_character_is_named(text, name):
    found = messages(program(text))
    assert name in found[0]
    assert all(message.startswith("unexpected character") for message in found)


@pytest.mark.parametrize(
    ("source", "language"),
    [
        ('#include <stdio.h>\nint main() { printf("%d", 1); }', "C"),
        ("int add(int a, int b) {\n  return a + b;\n}", "C"),
        ("def f(x):\n    return x  # it's easy\nprint(f(1))", "Python"),
    ],
)
def test_another_language_is_told_what_we_accept(source, language):
    [message] = messages(source)
    assert f"looks like {language}" in message
    assert "Rx" in message and "LLVM IR" in message


@pytest.mark.parametrize("opening", ['"abc', 'r#"abc"', "/* /* */", "'"])
def test_what_is_never_closed_is_reported_where_it_opens(opening):
    error = lowered(f"fn main() {{\n    {opening}\n}}").diagnostics[-1]
    assert error.message.startswith("unterminated")
    assert error.span[:2] == (2, 5)


def test_every_prefix_of_a_program_gets_a_diagnostic_or_compiles():
    source = """#[derive(Clone)] struct S<'a> { a: [&'a i32; 2], v: Vec<Box<u32>> } use a::{b, c};
    enum E { A } impl<'a> S<'a> where 'a: 'a { const N: usize = 1; fn f(&mut self, b: i32) -> i32 {
    let mut c: i32 = -b as i32; while (c < 3) { c += loop { break 'x' as i32; }; }
    if !true { return r#"s"#.len() as i32; } else { Vec::<i32>::new()[Self::N] } } }
    pub(crate) mod m { #[allow(unused)] pub trait T<A = u8>: Sized { type B: Copy; fn f(self); } }
    fn g<F>(f: F, (a, [b, ..]): (f32, [u8; 2])) -> Option<impl Fn() -> u8> where F: Fn(u8) -> u8 {
    'a: for i in 0..=b { if let 1..=2 | 5 = i { continue 'a; } println!("{a:>1$}{}", f(i), 2); }
    let Some(c @ _) = vec![1e3; 2].pop() else { return None?; };
    match c { _ => Some(move || b'x') } }"""
    assert lowered(source).ok
    for end in range(len(source)):
        result = lowered(source[:end], trace=True)
        assert result.ok != bool(result.diagnostics)
