"""Sugar means what it does in Rust, and its errors and remarks point at the user's text."""

import pytest

from tests.compiler.frontend.rx.support import interpreted, lowered, program

# The text, the message, and the part of the text that is blamed.
BAD_MACROS = [
    ('println!("{} and {}", 1);', "needs 2 arguments, but it is given 1", "{}"),
    ('println!("\\t{2}", 1);', "needs 3 arguments", "{2}"),
    ('println!("{}", 1, 22);', "never used", "22"),
    ('println!("a\\n{nobody:3}");', "cannot find value `nobody`", "{nobody:3}"),
    ('println!("{{ {p.x}");', "cannot read `{p.x}`", "{p.x}"),
    ('println!("a { b");', "never closed", "{"),
    ('println!("{{}");', "closes nothing", "}"),
    ('println!("{:d}", 1);', "unknown format trait `d`", "{:d}"),
    ('println!("{:70000}", 1);', "at most 65535", "{:70000}"),
    ('println!("{:1$}", 1, 2u8);', "mismatched types", "2u8"),
    ('println!("{a} {}", a = 1, 22);', "cannot follow named", "22"),
    ('println!("{a}", a = 1, a = 2);', "named `a` already", "a"),
    ("let n = 1; println!(n);", "must be a string literal", "n"),
    ('println!("{:x}", 1.5);', "LowerHex", "1.5"),
    ('println!("{}", [1]);', "doesn't implement `Display`", "[1]"),
    ("assert_eq!(1);", "at least 2 arguments", "assert_eq!(1)"),
    ("let n = 1; assert!(n = 1);", "can have names", "n = 1"),
    ("format!();", "at least 1 argument", "format!()"),
    ('let n = 1; write!(n, "a");', "cannot write into an integer", "n"),
    ("for Some(n) in [Some(1)] {}", "refutable pattern in a binding: `None`", "Some(n)"),
    ("for x in 0.0..1.0 {}", "a range of `{float}` is not an iterator", "0.0..1.0"),
    ("let n = _;", "`_` is not a value", "_"),
    ("if true || let 1 = 1 {}", "joined to other parts by `&&`", "let 1 = 1"),
    ("#[derive(Debg)] struct S;", "cannot derive `Debg`", "Debg"),
    ("#[derive(Default)] enum E { A }", "no default variant", "Default"),
]

PANICS = [
    ('let n = 3; panic!("{n} is {}", "odd")', "3 is odd"),
    ("panic!()", "explicit panic"),
    ('todo!("{}", 1)', "not yet implemented: 1"),
    ("unreachable!()", "internal error: entered unreachable code"),
    ("assert!(1  +1 < (2))", "assertion failed: 1 +1 < (2)"),
    ('assert_eq!(1, 2, "n{}", 0)', "assertion `left == right` failed: n0\n  left: 1\n right: 2"),
    ('debug_assert_ne!("a", "a")', 'assertion `left != right` failed\n  left: "a"\n right: "a"'),
    ('"x".parse::<u8>().expect("no")', "no: ParseIntError { kind: InvalidDigit }"),
    ("&[1, 2][1..3]", "range 1..3 is out of bounds for length 2"),
    ('&"é"[1..]', "bytes 1..2 are not whole characters of `é`"),
]

MEANINGS = [
    # A length or a constant argument is an expression, wherever its type stands.
    (
        "struct S<const N: usize>([u8; if let Some(n) = Some(2) { n } else { 0 }]);"
        " fn f(a: [u8; matches!(1, 0..2) as usize]) -> usize { a.len() } ---"
        " let S::<{ line!() as usize * 0 }>(b) = S::<0>([1, 2]);"
        ' print!("{}{}", b.len(), f([0] as [u8; { let (a, b); (a, b) = (1, 0); a + b }]));',
        "21",
    ),
    # What desugaring names cannot be captured or hidden by the program.
    (
        "enum Option { Some } mod std {} struct Range; fn next() {} ---"
        ' let iter = 5; for i in 0..2 { print!("{i}{iter}"); }',
        "0515",
    ),
    ("struct bool; #[derive(PartialEq)] struct S; --- if S == S { printInt(1); }", "1"),
    (
        "for n in 0..4 { if n == 0 { printInt(0); } else if let 1 | 2 = n && n > 1 { printInt(2); }"
        " else if n == 1 { printInt(1); } else { printInt(3); } }",
        "0123",
    ),
    (
        "let mut v = vec![1, 2, 3];"
        " 'a: while let Some(n) = v.pop() && n > 1 { loop { printInt(n); continue 'a; } }",
        "32",
    ),
    (
        "struct P { x: i32, y: i32 } --- let (mut a, mut b); P { x: a, .. } = P { x: 1, y: 2 };"
        ' (_, [b, ..]) = (0, [a + 1, 9]); (a, b) = (b, a); print!("{a}{b}");',
        "21",
    ),
    ('let t = ((1, 2), 3.); print!("{} {} {}", t.0.1, t.1, 1.max(2));', "2 3 2"),
    ("const _: u8 = 1; const _: () = (); ---", ""),
    ("#[cfg(test)] mod t { fn f() { missing(); } } #[test] fn g() { missing(); } ---", ""),
    ('print!("{}", matches!(3, n @ 1.. if n < 3) as i32 + dbg!(2));', "2"),
]


@pytest.mark.parametrize(("text", "message", "blamed"), BAD_MACROS)
def test_an_error_points_at_the_users_text(text, message, blamed):
    source = program(text)
    [error] = lowered(source).diagnostics
    line, column, _, end = error.span
    assert message in error.message
    assert source.split("\n")[line - 1][column - 1 : end - 1] == blamed


@pytest.mark.parametrize(("text", "message"), PANICS)
def test_a_panic_has_its_message_and_the_users_line(text, message):
    run = interpreted(program(f"{text};"))
    assert run.stderr == f"fault: line 2: panicked: {message}\n"


@pytest.mark.parametrize(("text", "output"), MEANINGS)
def test_meaning(text, output):
    assert interpreted(program(text), trace=True).stdout == output


def test_each_rewrite_has_a_remark_at_its_text():
    source = """#[derive(Clone)] struct S;
fn f() -> Option<u8> {
    for i in
        0..2 {
        if let 1 = i { println!("{i}{0}{0}", 1); }
    }
    None?
}"""
    remarks = lowered(source, trace=True).trace.remarks("desugar")
    found = sorted((remark.span[0], remark.message.split(" became")[0]) for remark in remarks)
    assert found == [
        (1, "`derive(Clone)`"),
        (3, "`for`"),
        (4, "the range"),
        (5, "`if let`"),
        (5, "`println!`"),
        (7, "`?`"),
    ]


def test_simple_printing_needs_no_function_of_the_library():
    source = program('let (n, s) = (1u64, "a"); println!("{n} {s:>3} {} {:.1}", true, 0.5);')
    assert [fn.name for fn in lowered(source).module.functions.values() if fn.blocks] == ["main"]


@pytest.mark.parametrize(
    ("length", "message"),
    [
        ("_ + 1", "`_` is not a value"),
        ("1..2", "mismatched types: expected `usize`, found `Range<{integer}>`"),
        ("{ const N: usize = 1; N }", "Rx has no items inside a type"),
        ("loop {}", "cannot evaluate this constant: it takes too long"),
    ],
)
def test_a_faulty_length_in_a_type(length, message):
    [error] = lowered(f"fn f(a: [u8; {length}]) {{}}").diagnostics
    assert error.message == message
