import pytest

from tests.compiler.frontend.rx.support import lowered, messages, program

ABSENT = [
    ("for i in 0..3 { printInt(i); }", "`for` loops", "while"),
    ("let a = match 1 { _ => 2 };", "`match`", "if"),
    ('println!("{}", 1);', "`println!`", "printlnInt"),
    ("let v = vec![1, 2];", "`vec!`", "push"),
    ("let t = (1, 2);", "tuples", "struct"),
    ("let (a, b) = f();", "tuples", "struct"),
    ("fn f() -> (i32, i32) { } ---", "tuples", "struct"),
    ("let a = t.0;", "tuples", "struct"),
    ("struct P(i32); ---", "tuple structs", "name the fields"),
    ("let r = 0..3;", "ranges", "while"),
    ("let s = &a[1..];", "ranges", "while"),
    ("fn f(s: &[i32]) {} ---", "slices", "&[T; N]"),
    ("let f = |x| x + 1;", "closures", "fn"),
    ("fn f() {} --- let g = f;", "function values", "call"),
    ("'outer: loop { }", "labels", "flag"),
    ("loop { break 'outer; }", "labels", "flag"),
    ("if let Some(x) = y { }", "`if let`", "=="),
    ("trait T { fn f(&self); } ---", "traits", "impl"),
    ("impl T for S { } ---", "traits", "impl"),
    ("mod m { } ---", "modules", "one file"),
    ("std::mem::swap(a, b);", "modules", "one file"),
    ("pub fn f() {} ---", "`pub`", "remove"),
    ("static N: i32 = 1; ---", "`static`", "const"),
    ("const fn f() {} ---", "`const fn`", "remove"),
    ("struct S; impl S { fn f(self: &Self) {} } ---", "`self: T`", "&self"),
    ("let &a = &1;", "patterns", "name"),
    ("fn f<T>(t: T) {} ---", "generics", "each type"),
    ('let s = c"text";', "C strings", "remove"),
    ("let a = 1.5;", "floating-point", "integers"),
    ("enum E { A(i32) } ---", "variants with data", "struct"),
    ("let s = S { ..t };", "struct update", "every field"),
    ("i++;", "`++`", "+= 1"),
    ("let a: Option<i32> = 1;", "`Option`", "struct"),
    ("type T = i32; ---", "aliases", "write the type"),
    ("#[inline] fn f() {} ---", "attribute `inline`", "derive"),
    ('#[export("exit")] fn f() {} ---', "attribute `export`", "derive"),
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
    ("let a = [1]; a.iter();", "`while` loop"),
    ('let s = "a".to_string();', "`String::from(…)`"),
    ('let b = getString() == "a";', "`.as_str()`"),
    ("let a = None;", "no `Option`"),
    ("fn f() -> i32 { 1; } ---", "remove the `;`"),
    ("let n = 1; let a = [0]; a[n];", "`as usize`"),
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
    for i in x { a; b; }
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
    if !true { return r#"s"#.len() as i32; } else { Vec::<i32>::new()[Self::N] } } }"""
    assert lowered(source).ok
    for end in range(len(source)):
        result = lowered(source[:end], trace=True)
        assert result.ok != bool(result.diagnostics)
