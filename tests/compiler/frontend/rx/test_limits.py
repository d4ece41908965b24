import pytest

import compiler
from tests.compiler.frontend.rx.support import interpreted, lowered, messages, program

NESTINGS = {
    "parentheses": lambda n: f"printInt({'(' * n}7{')' * n});",
    "blocks": lambda n: f"{'{' * n} printInt((7)); {'}' * n}",
    "ifs": lambda n: f"{'if (true) {' * n} printInt(7); {'}' * n}",
    "loops": lambda n: f"{'loop {' * n} printInt(7); {'break; }' * n}",
    "calls": lambda n: (
        f"fn f(a: i32) -> i32 {{ a }} --- let a = {'f(' * n}7{')' * n}; printInt(a);"
    ),
    "prefixes": lambda n: f"printInt({'!' * n}7);",
    "arrays": lambda n: (
        f"let a: {'[' * n}i32{'; 1]' * n} = {'[' * n}7{']' * n}; printInt(a{'[0]' * n});"
    ),
    "functions": lambda n: f"{'f(); fn f() {' * n} printInt(7); {'}' * n}",
    "inferred types": lambda n: f"let a = 7; {'let a = &a;' * n} printInt(7);",
    "structs": lambda n: (
        "".join(f"struct S{i + 1} {{ s: S{i} }}" for i in range(n))
        + f"struct S0; --- let s: S{n}; printInt(7);"
    ),
}

LINKS = 5000
CHAINS = {
    "sum": (f"let a = getInt(); printInt(a{' + a' * LINKS});", LINKS + 1),
    "and": (f"let a = getInt() > 0; printInt((a{' && a' * LINKS}) as i32);", 1),
    "casts": (f"printInt(getInt(){' as i32' * LINKS});", 1),
    "methods": (f"printInt(getInt(){'.clone()' * LINKS});", 1),
    "else if": (f"let a = getInt(); printInt({'if a == 0 { 0 } else ' * LINKS}{{ 9 }});", 9),
    "constant": (f"const N: i32 = 0{' + 1' * LINKS}; --- printInt(N);", LINKS),
    "constants": (
        "".join(f"const C{i}: i32 = C{i + 1};" for i in range(LINKS))
        + f"const C{LINKS}: i32 = 3; --- printInt(C0);",
        3,
    ),
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_works_up_to_its_limit(kind):
    assert interpreted(program(NESTINGS[kind](256))).stdout == "7"
    [message] = messages(program(NESTINGS[kind](257)))
    assert "the nesting limit is 256" in message


@pytest.mark.parametrize(
    ("link", "last"),
    [
        ("type A{} = A{};", "type A{} = u8;"),
        ("trait A{}: A{} {{}}", "trait A{} {{}}"),
        ("enum A{} {{ X = A{}::X as isize }}", "enum A{} {{ X }}"),
    ],
    ids=["aliases", "supertraits", "discriminants"],
)
def test_definitions_that_each_need_the_next_are_nesting(link, last):
    def chain(length):
        links = "".join(link.format(n, n + 1) for n in range(length - 1))
        return program(f"{links}{last.format(length - 1)} ---")

    assert messages(chain(256)) == []
    assert messages(chain(257)) == ["nested too deeply: the nesting limit is 256 levels"]


def test_an_alias_cannot_stand_for_a_type_that_is_too_deep():
    doublings = "".join(f"type A{n + 1}<T> = A{n}<A{n}<T>>;" for n in range(40))
    [message] = messages(program(f"type A0<T> = (T,); {doublings} ---"))
    assert "the nesting limit is 256" in message


@pytest.mark.parametrize("start", ["{", "{:", "{a:"])
def test_a_placeholder_of_many_spaces_gets_an_answer(start):
    [message] = messages(program(f'print!("{start}{" " * 500_000}!}}");'))
    assert "invalid format string" in message


def test_the_nesting_limit_is_a_setting():
    assert "limit is 3" in messages(program("((((1))));"), limits=compiler.Limits(nesting=3))[0]


@pytest.mark.parametrize("kind", CHAINS)
def test_a_flat_chain_is_not_nesting(kind):
    text, expected = CHAINS[kind]
    assert interpreted(program(text), b"1", trace=True).stdout == str(expected)


def test_a_chain_longer_than_the_usual_recursion_limit():
    assert lowered(program(f"const N: i32 = 0{'+1' * 40_000}; ---")).ok


@pytest.mark.parametrize(
    "text",
    [
        "let a = [0; 1000000000];",
        "let a = &&[0; 1000000000];",
        "fn f(a: &[[i32; 65536]; 65536]) -> i32 { a[1][1] } ---",
        "struct S { a: [i32; 4000000000] } --- Vec::<S>::new();",
        "const A: [i32; 100000000] = [1; 100000000]; --- A[0];",
    ],
)
def test_a_value_too_large_is_an_error(text):
    [message] = messages(program(text))
    assert "too large" in message


def test_a_constant_is_weighed_without_being_spelled_out():
    doublings = "".join(
        f"struct S{i + 1} {{ a: S{i}, b: S{i} }} "
        f"const C{i + 1}: S{i + 1} = S{i + 1} {{ a: C{i}, b: C{i} }};"
        for i in range(28)
    )
    first = "struct S0 { n: i32 } const C0: S0 = S0 { n: 1 };"
    [message] = messages(program(f"{first}{doublings} --- &C28;"))
    assert "the limit is 1,048,576 values" in message


def test_variables_that_cannot_fit_the_stack_are_a_warning():
    result = lowered(program("let a = [0; 20000000];"))
    [warning] = result.diagnostics
    assert result.ok
    assert "the stack limit is 67,108,864" in warning.message


def test_the_source_limit_counts_bytes():
    source = "fn main() {} // é".ljust((1 << 20) - 1)
    assert messages(source) == []
    assert "over the source limit of 1048576 bytes" in messages(f"{source} ")[0]


@pytest.mark.parametrize(
    "line", ["for " + f"{'a' * 50} in " * 19_000, f"import {' ' * 10**6}!"], ids=["for", "import"]
)
def test_an_enormous_line_that_is_nearly_python_gets_an_answer(line):
    assert messages(line)


def test_a_vector_has_at_most_4096_bits():
    assert messages("fn f(v: Simd<u4, 1024>) {}") == []
    assert "the vector limit is 4096" in messages("fn f(v: Simd<u4, 1025>) {}")[0]
