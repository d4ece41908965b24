"""Representations, instances and the runtime's calls. The `.out` files are from rustc's builds."""

from pathlib import Path

import pytest

import compiler
from compiler.support.options import Options, RunOptions
from tests.compiler.frontend.rx.support import interpreted, lowered, messages, program

FOLDER = Path(__file__).with_name("lowering_programs")
WAYS = [("interp", 0), ("sim", 0), ("sim", 2), ("native", 2)]
each_way = pytest.mark.parametrize(("engine", "level"), WAYS)


def run(source, engine, level, stdin=b""):
    target = "x86_64" if engine == "native" else "riscv64"
    options = Options(opt=level, target=target)
    built = compiler.compile(source, options, trace=False, lower=engine != "interp").check()
    return built.run(stdin, RunOptions(engine=engine, gc_stress=engine != "interp"))


@each_way
@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.rs")), ids=lambda path: path.stem)
def test_programs_print_what_rustc_does(path, engine, level):
    result = run(path.read_text("utf-8"), engine, level)
    assert (result.outcome, result.notices) == ("exit", [])
    assert result.stdout == path.with_suffix(".out").read_text("utf-8")


@each_way
def test_the_ir_of_the_first_release_still_runs(engine, level):
    result = run((FOLDER / "released.ll").read_text(), engine, level, b"word\n")
    assert result.stdout == "last: word01234\n2\n"
    assert result.stderr == "fault: line 13: index 7 is out of bounds for length 5\n"


PANICS = """fn main() {
    let (none, mut v) = (None::<u8>, vec![1, 2]);
    eprintln!("begun");
    match getInt() {
        0 => { Some(1u8).unwrap(); v.swap(0, 1); }
        1 => { none.unwrap(); }
        2 => v.swap(0, 2),
        3 => assert_eq!(v[0], 2, "sum of {}", 1),
        _ => { (0..3).map(|i| v[i]).count(); }
    }
}"""


@pytest.mark.parametrize(("engine", "level"), [("interp", 0), ("sim", 2), ("native", 0)])
def test_a_panic_in_the_library_names_the_line_that_called_it(engine, level):
    built = compiler.compile(PANICS, Options(opt=level), trace=False).check()
    endings = {
        b"1": (6, "panicked: called `Option::unwrap()` on a `None` value"),
        b"2": (7, "index 2 is out of bounds for length 2"),
        b"3": (8, "panicked: assertion `left == right` failed: sum of 1\n  left: 1\n right: 2"),
        b"4": (9, "index 2 is out of bounds for length 2"),
    }
    for stdin, (line, text) in endings.items():
        result = built.run(stdin, RunOptions(engine=engine))
        assert (result.exit_code, result.line) == (101, line)
        assert result.stderr == f"begun\nfault: line {line}: {text}\n"
        assert result.message.endswith(f"line {line}: {text}")


@pytest.mark.parametrize("engine", ["interp", "sim"])
def test_a_main_that_returns_an_error_ends_with_1(engine):
    read = "let mut s = String::new(); std::io::stdin().read_line(&mut s).unwrap();"
    source = f"fn main() -> Result<(), String> {{ {read} Err(s) }}"
    result = run(source, engine, 0, b"one\r\ntwo")
    assert (result.exit_code, result.stderr) == (1, 'Error: "one\\r\\n"\n')


@each_way
def test_a_reference_survives_the_growth_that_rust_would_refuse(engine, level):
    text = """let mut v = vec![Box::new(1)]; let mut s = String::from("ab");
        let (first, end, text) = (&v[..], &v[1..], &s[1..]);
        for n in 0..40 { v.push(Box::new(n)); s.push('c'); }
        print!("{:?} {:?} {}", first, end, text);"""
    assert run(program(text), engine, level).stdout == "[1] [] b"


def test_a_function_may_have_the_name_of_one_that_the_library_calls():
    text = """fn exit(n: i32) { print!("{n}") } fn floor(x: f64) -> f64 { x.floor() + 1.0 }
        --- exit(floor(1.5) as i32); std::process::exit(3);"""
    result = run(program(text), "native", 0)
    assert (result.stdout, result.exit_code) == ("2", 3)


def test_instances_have_readable_names_and_the_library_has_no_lines():
    text = """struct S<T>(T); impl<T> S<T> { fn get<U>(self, _: U) -> T { self.0 } }
        fn id<T>(x: T) -> T { x } fn unused<T>() {}
        --- id(S('a').get(1u8)); id("a"); [2, 1].sort();"""
    trace = lowered(program(text), trace=True).trace
    own = {"main", "id<char>", "id<&str>", "S<char>.get<u8>"}
    assert {listing.name for listing in trace.listings("monomorphisation")} == own
    library = [listing for listing in trace.listings("lower") if listing.name not in own]
    assert library
    assert not any(row.span for listing in library for row in listing.rows())
    remarks = [remark.message for remark in trace.remarks("monomorphisation")]
    assert "a copy of `id` with T = &str, first needed on line 4" in remarks
    assert "`unused` is generic and never used, so it makes no code" in remarks


@pytest.mark.parametrize(
    "text",
    [
        "fn f<T>(x: T) { f(Some(x)) } --- f(1);",
        "fn f<T: Copy>(x: T) { f((x, x)); f([x]) } --- f(1);",
        "fn f(g: impl Fn()) { f(|| g()) } --- f(|| ());",
        "#[derive(Clone)] struct N<T>(T, Vec<N<(T, T)>>); --- N(1, Vec::new()).clone();",
    ],
)
def test_instantiation_without_end_meets_its_limit(text):
    [message] = messages(program(text))
    assert "instantiation limit of 64" in message


def test_too_many_instances_meet_theirs():
    steps = "".join(
        f"fn f{n}<T>() {{ f{n + 1}::<(T,)>(); f{n + 1}::<[T; 1]>() }}" for n in range(20)
    )
    [message] = messages(program(f"{steps} fn f20<T>() {{}} --- f0::<u8>();"))
    assert "the limit is 10,000" in message


def test_library_code_that_is_written_in_place_does_not_multiply():
    levels = "".join(f"let t{n + 1} = (t{n}, t{n});" for n in range(16))
    source = program(f'let t0 = (); {levels} println!("{{:?}} {{}}", t16, t16 < t16);')
    assert len(lowered(source, trace=True).trace.text("lower").splitlines()) < 20_000


def test_a_loop_over_an_array_does_not_allocate():
    source = program('for (a, b) in [(1, 2), (3, 4)].into_iter().rev() { print!("{a}{b}") }')
    assert "rx.type" not in lowered(source, trace=True).trace.text("lower")
    assert interpreted(source).stdout == "3412"


def test_printing_needs_neither_a_function_nor_the_collector():
    source = program('let n = 2; println!("{n} and {}", "text");')
    text = lowered(source, trace=True).trace.text("lower")
    assert text.count("define ") == 1
    assert "rx.type" not in text
    assert interpreted(source).stdout == "2 and text\n"


@pytest.mark.parametrize(
    "body",
    [
        "(0..n).filter(|i| i % 3 == 0).map(|i| i * i).sum()",
        "let mut s = 0; for i in 0..n { if i % 3 == 0 { s += i * i; } } s",
    ],
)
def test_iterators_cost_what_the_plain_loop_does(body):
    def counted(body):
        source = program(f"fn f(n: i32) -> i32 {{ {body} }} --- printInt(f(getInt()));")
        return compiler.compile(source, trace=False).run(b"3000", RunOptions(engine="sim"))

    plain = "let mut s = 0; let mut i = 0; while i < n { if i % 3 == 0 { s += i * i; } i += 1; } s"
    ours, loop = counted(body), counted(plain)
    assert ours.stdout == loop.stdout
    assert ours.cycles <= 1.05 * loop.cycles
