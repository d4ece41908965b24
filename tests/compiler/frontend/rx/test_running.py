"""What lowered programs do. rustc confirms the outputs of those that mean the same in Rust."""

import pytest

import compiler
from compiler.support.options import Options, RunOptions
from tests.compiler.frontend.rx.support import interpreted, program
from tests.generator import rust
from tests.support import needs, needs_shared

SAY = "fn say(n: i32) -> i32 { printlnInt(n); n } "
P = "#[derive(Clone, Copy, PartialEq)] struct P { x: i32, y: i32 } "
TREE = "#[derive(Clone, PartialEq)] struct T { name: String, kids: Vec<T>, n: Box<i32> } "
LEAF = (
    "fn leaf(s: &str) -> T "
    "{ T { name: String::from(s), kids: Vec::<T>::new(), n: Box::<i32>::new(1) } } "
)

# These mean the same in Rust. Each is the program, then its output with spaces for newlines.
SHARED_WITH_RUST = [
    ("say(2147483647 + say(1)); say(65536 * say(65536));", "1 -2147483648 65536 0"),
    (
        "say(-7 / 2); say(-7 % 2); say(7 % -2); say((4294967295u32 / 2) as i32);",
        "-3 -1 1 2147483647",
    ),
    ("say(-8 >> 1); say((-8i32 as u32 >> 28) as i32); say(1 << say(33));", "-4 15 33 2"),
    ("say(1 + 2 * 3 << 1 & 15 | 16 ^ 3); say(-2i32 as u32 as i32 - 1 - 1); say(!5);", "31 -4 -6"),
    ("say((3000000000u32 > 1) as i32); say((false < true) as i32); say('é' as i32);", "1 1 233"),
    ("let b = say(0) > 0 && say(1) > 0 || say(2) > 0; say(b as i32);", "0 2 1"),
    ("let mut a = [0; 2]; a[say(1) as usize] = say(5); a[say(0) as usize] += say(6);", "5 1 6 0"),
    ("let mut x = 1; say(x + { x = 10; x }); x += { x = 20; 1 }; say(x);", "11 21"),
    ("let a = [say(3); 4]; let b = [say(4); 0]; say(a[3]);", "3 4 3"),
    (P + "--- let p = P { y: say(1), x: say(2) }; say(p.x);", "1 2 2"),
    (P + "--- let mut p = P { x: 1, y: 2 }; p = P { x: p.y, y: p.x }; say(p.x); say(p.y);", "2 1"),
    ("let mut a = [1, 2]; a = [a[1], a[0]]; say(a[1]); a = [a[0]; 2]; say(a[1]);", "1 2"),
    (
        P + "fn flip(p: &P) -> P { P { x: p.y, y: p.x } } --- "
        "let mut p = P { x: 1, y: 2 }; p = flip(&p); say(p.y);",
        "1",
    ),
    (
        "fn f(mut a: [i32; 2], n: i32) -> i32 { a[0] += n; a[0] } --- "
        "let mut a = [1, 2]; say(f(a, { a[0] = 50; 3 })); say(a[0]);",
        "4 50",
    ),
    ("let mut a = [[0; 2]; 2]; let mut b = [1, 1]; a[{ b[0] = 9; 1 }] = b; say(a[1][0]);", "1"),
    (
        P
        + "fn f() -> P { P { x: 1, y: loop { return P { x: 2, y: break 3 }; } } } --- say(f().x);",
        "1",
    ),
    ("const A: [i32; 2] = [1, 2]; --- A[0] = 5; let r = &mut A; r[1] = 6; say(A[0] + A[1]);", "3"),
    (
        "fn f() -> &'static [i32; 2] { &[4, 2 + 3] } fn g() -> i32 { let a = [9; 8]; a[1] } --- "
        "let r = f(); g(); say(r[1]);",
        "5",
    ),
    (
        "fn f() -> &'static [&'static i32; 2] { &[&1, &2] } fn h() -> &'static i32 { &[5, 6][1] } "
        "fn g() -> i32 { let a = [9; 30]; a[1] } --- let r = f(); let s = h(); g(); "
        "say(*r[1] + *s);",
        "8",
    ),
    ("let r = &mut [&1; 2]; r[0] = &4; say(*r[0] + *r[1]); say(*[&1; 2][0]);", "5 1"),
    ("let x = 1; { let x = x + 1; say(x); } say(x); let x = [x]; say(x[0]);", "2 1 1"),
    (
        "let mut i = 0; let n = loop { i += 1; if i < 3 { continue; } break i * 2; }; say(n);",
        "6",
    ),
    (
        "let a = [-1; 3]; let b = [true; 3]; let c = [258; 3]; say(a[2] + b[2] as i32 + c[2]);",
        "258",
    ),
    ("let mut a = [1, 2, 3, 4, 5, 6, 7, 8, -9]; a[0] = 0; say(a[8] + a.len() as i32);", "0"),
    ("fn f(_: (), a: [(); 2]) -> () { a[1] } --- say((f((), [(); 2]) == ()) as i32);", "1"),
    ('print("a\\\n   b");' + r'print("\x41\\\"\n"); say("é\0".len() as i32);', r"abA\" 3"),
    (r'println(r#"\n"q""#);', r'\n"q"'),
    (
        "let mut s = (-5).to_string(); s.append(4294967295u32.to_string().as_str()); "
        'let t = s.clone(); s.append("!"); println(s.as_str()); say((s == t) as i32);',
        "-54294967295! 0",
    ),
    (
        "let mut v = Vec::<[i32; 2]>::new(); while v.len() < 9 { v.push([v.len() as i32; 2]); } "
        "say(v.remove(2)[1]); say(v[2][0]); say(v.remove(7)[0]); say(v.len() as i32);",
        "2 3 8 7",
    ),
    (
        TREE + LEAF + '--- let mut a = leaf("a"); a.kids.push(leaf("b")); let mut b = a.clone(); '
        "say((a == b) as i32); *b.kids[0].n = 2; say((a == b) as i32); say(*a.kids[0].n); "
        'b.kids[0].name.append("c"); println(a.kids[0].name.as_str());',
        "1 0 1 b",
    ),
    (
        "let a = Box::<Box<i32>>::new(Box::<i32>::new(1)); let mut b = a.clone(); **b += 1; "
        'say(**a); say((a != b) as i32); say(([&1] == [&1]) as i32 + ("a" == "ab") as i32);',
        "1 1 1",
    ),
    (
        "#[derive(Clone)] struct A { n: i32 } impl A { fn clone() -> i32 { 1 } } "
        "#[derive(Clone)] struct B; impl B { fn clone(&mut self) -> B { say(2); B } } "
        "struct C; impl C { fn clone(self) -> C { say(3); C } } --- "
        "say(A { n: A::clone() }.clone().n); B.clone(); (&mut B).clone(); (&C).clone(); C.clone();",
        "1 2 3",
    ),
    (
        "let mut v = Vec::<()>::new(); while v.len() < 20 { v.push(()); } v.remove(3); "
        "let r = &v; say(Vec::<()>::len(r) as i32 + (v == v.clone()) as i32);",
        "20",
    ),
    ("let a = [[7; 0], []]; say((a[0] == []) as i32 + [a[1], []].len() as i32);", "3"),
    (
        "fn memcpy() -> i32 { 1 } struct rx; impl rx { fn alloc() -> i32 { 2 } } "
        "fn llvm() -> i32 { fn trap() -> i32 { 3 } trap() } fn printInt(n: i32) { print_i32(n*2) }"
        "--- { fn f() -> i32 { 4 } say(f()); } { fn f() -> i32 { 5 } say(f()); } "
        "printInt(memcpy() + rx::alloc() + llvm() + *Box::<i32>::new(0));",
        "4 5 12",
    ),
]
ONLY_RX = [
    ("let m = -2147483648; say(m / say(-1)); say(m % -1);", "-1 -2147483648 0"),
    ("let n: usize = 0; say((n - 1 >> 1) as i32); say(-1 as u32 as i32);", "2147483647 -1"),
    ("let mut i = 0; while i < 2 { let a: [i32; 2]; say(a[1]); a[1] = 7; i += 1; }", "0 0"),
    (
        "fn f(a: &mut i32, b: &mut i32) -> i32 { *a = 1; *b = 2; *a } --- "
        "let mut x = 0; say(f(&mut x, &mut x));",
        "2",
    ),
    ("let mut a = Vec::<i32>::new(); let mut b = a; b.push(1); say(a.len() as i32);", "1"),
    ('let mut s = String::from("ab"); s.append(s.as_str()); println(s.as_mut_str());', "abab"),
    (
        "enum E { A, B } fn f() -> &E { &E::B } --- say((*f() == E::B && E::A != E::B) as i32);",
        "1",
    ),
    ("let mut i = 0; loop { while ({ i += 1; if i > 2 { break; } true }) {} } say(i);", "3"),
]


@pytest.mark.parametrize(("text", "expected"), SHARED_WITH_RUST + ONLY_RX)
def test_output(text, expected):
    source = program(text) + SAY
    assert interpreted(source).stdout.split() == expected.split()
    optimised = compiler.compile(source, Options(verify=True), trace=False)
    assert optimised.run(b"", RunOptions(gc_stress=True)).stdout.split() == expected.split()


@needs_shared
@needs("rustc")
def test_rustc_prints_the_same(tmp_path):
    executable = rust.build([program(text) + SAY for text, _ in SHARED_WITH_RUST], tmp_path)
    for number, (text, expected) in enumerate(SHARED_WITH_RUST):
        assert rust.run(executable, number)[1].split() == expected.split(), text


@pytest.mark.parametrize("use", ["v.len();", "v.push(1);", "print(s.as_str());", "*r = 1;"])
def test_a_handle_or_reference_that_was_never_set_is_null(use):
    result = interpreted(program(f"let mut v: Vec<i32>; let s: String; let r: &mut i32;\n{use}"))
    assert (result.outcome, result.line) == ("fault", 3)
    assert "null pointer" in result.message


def test_input_and_status():
    source = program("let n = getInt(); let s = getString(); println(s.as_str()); exit(n);")
    result = interpreted(source, b" \n 42 the rest\r\nnext")
    assert (result.stdout, result.exit_code) == (" the rest\n", 42)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("[1, 2][2];", "index 2 is out of bounds for length 2"),
        ("[(); 2][getInt() as usize + 2];", "index 2 is out of bounds for length 2"),
        ("Vec::<i32>::new()[0];", "index 0 is out of bounds for length 0"),
        ("Vec::<i32>::new().remove(0);", "index 0 is out of bounds for length 0"),
        ("1 / 0;", "division by zero"),
        ("let mut a = 1u32; a %= getInt() as u32;", "division by zero"),
        ("Simd::<u4, 2>::splat(1)[2];", "index 2 is out of bounds for length 2"),
        ("Simd::<u4, 2>::splat(1) / Simd::from_array([1, 0]);", "division by zero"),
    ],
)
def test_a_fault_names_its_line(statement, message):
    result = interpreted(program(f"printInt(1);\n{statement}\nprintInt(2);"))
    assert (result.outcome, result.exit_code, result.stdout) == ("fault", 101, "1")
    assert f"line 3: {message}" in result.stderr
