"""Match compilation: random patterns beside a matcher that just tries each arm on every value."""

import itertools
import random
import re
from typing import NamedTuple

import pytest

from tests.compiler.frontend.rx.support import interpreted, lowered, messages, program

ENUM = "#[derive(Clone, Copy)] enum E { A, B(u8), C(bool, u8) }"
BYTES = (0, 1, 2, 3, 4, 9, 10, 255)  # one from each interval that the patterns can tell apart
# A type is "bool", "u8", "E", or a kind and the types inside it.
SHAPES = (
    ("tuple", "E", "bool"),
    ("tuple", "u8", "u8"),
    ("option", "E"),
    ("slice", "bool"),
    ("slice", ("option", "bool")),
    ("array", "bool"),
    ("tuple", ("ref", ("option", "bool")), ("option", ("ref", "u8"))),
    ("tuple", "str", ("option", "str")),
)


class Pattern(NamedTuple):
    text: str
    matches: object  # gives the bound bytes, or None


def spelled(type_):
    if isinstance(type_, str):
        return "&str" if type_ == "str" else type_
    forms = {"tuple": "({})", "option": "Option<{}>", "slice": "&[{}]", "array": "[{}; 4]"}
    return forms.get(type_[0], "&{}").format(", ".join(map(spelled, type_[1:])))


def values(type_):
    """Each as Rx text, and as a constructor's name with its fields."""
    if type_ in ("bool", "u8", "str"):
        own = {"bool": ("false", "true"), "u8": BYTES, "str": ('""', '"a"', '"ab"', '"b"')}[type_]
        return [(str(value), value) for value in own]
    if type_ == "E":
        kinds = [("E::A", ()), ("E::B({})", ("u8",)), ("E::C({})", ("bool", "u8"))]
    else:
        kind, *inner = type_
        kinds = {
            "tuple": [("({})", inner)],
            "option": [("None", ()), ("Some({})", inner)],
            "ref": [("&{}", inner)],
            "array": [("[{}]", inner * 4)],
            "slice": [("&[{}]", inner * length) for length in range(5)],
        }[kind]
    return [
        (form.format(", ".join(text for text, _ in parts)), (form, [value for _, value in parts]))
        for form, fields in kinds
        for parts in itertools.product(*map(values, fields))
    ]


def all_of(parts, given):
    found = [part.matches(value) for part, value in zip(parts, given, strict=True)]
    return None if None in found else [bound for each in found for bound in each]


def constructor(form, parts):
    text = form.format(", ".join(part.text for part in parts))
    return Pattern(text, lambda value: all_of(parts, value[1]) if value[0] == form else None)


def either(*parts):
    def matches(value):
        return next((m for part in parts if (m := part.matches(value)) is not None), None)

    return Pattern(f"({' | '.join(part.text for part in parts)})", matches)


def sequence(rng, type_, names):
    is_array, has_rest = type_[0] == "array", rng.random() < 0.6
    count = rng.randrange(3) if has_rest else 4 if is_array else rng.randrange(4)
    parts = [pattern(rng, type_[1], names) for _ in range(count)]
    cut = rng.randint(0, count)
    texts = [part.text for part in parts]

    def matches(value):
        given = value[1]
        if has_rest and len(given) > count:
            given = given[:cut] + given[len(given) - count + cut :]
        return all_of(parts, given) if len(given) == count else None

    return Pattern(
        f"{'&' * (not is_array)}[{', '.join(texts[:cut] + ['..'] * has_rest + texts[cut:])}]",
        matches,
    )


def pattern(rng, type_, names):
    """`names` gets the variables that it binds, and is None where it may bind none."""
    chance = rng.random()
    if chance < 0.2:
        return Pattern("_", lambda _: [])
    if chance < 0.35:
        if type_ == "E" and names is not None:
            names.append(name := f"x{len(names)}")
            bound = Pattern(name, lambda value: [value])
            flag = pattern(rng, "bool", None)
            return either(constructor("E::C({})", [flag, bound]), constructor("E::B({})", [bound]))
        return either(pattern(rng, type_, None), pattern(rng, type_, None))
    if type_ == "u8":
        low, high = rng.choice([(0, 0), (1, 1), (2, 2), (0, 3), (1, 9), (3, 255), (10, 255)])
        text, binds = str(low) if low == high else f"{low}..={high}", names is not None
        if binds:
            names.append(f"x{len(names)}")
        text = f"({names[-1]} @ {text})" if binds else f"({text})"
        return Pattern(text, lambda value: [value] * binds if low <= value <= high else None)
    if type_ in ("bool", "str"):
        text = rng.choice(values(type_)[:3])[0]
        return Pattern(text, lambda value: [] if value == text else None)
    if type_[0] in ("slice", "array"):
        return sequence(rng, type_, names)
    if type_ == "E":
        form, fields = rng.choice(
            [("E::A", ()), ("E::B({})", ["u8"]), ("E::C({})", ["bool", "u8"])]
        )
    elif type_[0] == "option" and rng.random() < 0.4:
        form, fields = "None", ()
    else:
        form, fields = {"tuple": "({})", "option": "Some({})", "ref": "&{}"}[type_[0]], type_[1:]
    return constructor(form, [pattern(rng, field, names) for field in fields])


def random_arms(rng, type_):
    arms = []
    while len(arms) < 3 or rng.random() < 0.75:
        names = []
        if (made := pattern(rng, type_, names)).text != "_":
            arms.append((made, names, rng.random() < 0.25))
    return arms


@pytest.mark.parametrize("seed", range(64))
def test_random_matches_agree_with_trying_each_arm(seed):
    rng, type_ = random.Random(seed), SHAPES[seed % len(SHAPES)]
    arms, given = random_arms(rng, type_), values(type_)
    text = "".join(
        f"{made.text}{' if g' * guarded} => {1000 * n}{''.join(f' + {x} as i32' for x in names)},"
        for n, (made, names, guarded) in enumerate(arms)
    )

    def source(last_arms, body=""):
        function = f"fn f(v: {spelled(type_)}, g: bool) -> i32 {{ match v {{ {last_arms} }} }}"
        return program(f"{ENUM} {function} --- {body}")

    def result(value, guards_hold):
        for number, (made, _, guarded) in enumerate(arms):
            if (guards_hold or not guarded) and (bound := made.matches(value)) is not None:
                return 1000 * number + sum(bound)
        return -1

    def run(all_arms):
        listed = f"let all: [{spelled(type_)}; {len(given)}] = [{', '.join(t for t, _ in given)}];"
        each = "printlnInt(f(all[i], false)); printlnInt(f(all[i], true)); i += 1;"
        body = f"{listed} let mut i = 0; while i < {len(given)} {{ {each} }}"
        return list(map(int, interpreted(source(all_arms, body)).stdout.split()))

    expected = [result(value, holds) for _, value in given for holds in (False, True)]
    errors = messages(source(text))
    assert bool(errors) == (-1 in expected)
    assert run(f"{text} _ => -1" if errors else text) == expected
    if errors:  # the case that it names is really missing
        [case] = re.findall("`(.*)` is not covered", errors[0])
        named = run(f"{case.replace('u8::MAX', '255')} => 1, _ => 0")
        assert any(is_named and got == -1 for is_named, got in zip(named, expected, strict=True))


@pytest.mark.parametrize(
    ("text", "case"),
    [
        ("enum C { R, G, B } fn f(c: C) { match c { C::R | C::B => {} } } ---", "C::G"),
        ("fn f<T>(x: Option<T>) { match x { Some(_) => {} } } ---", "None"),
        ("fn f<T>(x: &[T]) { let g = || match x { [] | [_, _, ..] => {} }; } ---", "&[_]"),
        ("match 1u8 { 0..=9 | 11.. => {} }", "10"),
        ("match 1 { 0 => {} }", "i32::MIN..=-1"),
        ("match 'a' { '\\0'..='z' => {} }", "'{'..='\\u{d7ff}'"),
        ('match "a" { "a" => {} }', "_"),
        ("match true { true if 1 > 0 => {} false => {} }", "true"),
        ("match (1.0, true) { (0.0, _) | (_, true) => {} }", "(_, false)"),
        ("struct P { x: u8, y: bool } fn f(P { y: true, .. }: P) {} ---", "P { y: false, .. }"),
        ("let Ok(x): Result<u8, u8> = Ok(1);", "Err(_)"),
        ("for Some(x) in [Some(1)] {}", "None"),
    ],
)
def test_the_error_names_a_missing_case(text, case):
    [message] = messages(program(text))
    assert f"`{case}` is not covered" in message


def test_a_variant_without_values_needs_no_arm():
    text = "enum V {} fn f(v: V) -> u8 { match v {} } --- let Ok(x): Result<u8, V> = Ok(1);"
    assert messages(program(text)) == []


def pairs_of_flags(count):
    """One tree for these doubles with each arm, since a failed arm leaves its second flag known."""
    rows = [["_"] * (2 * count) for _ in range(count)]
    for index, row in enumerate(rows):
        row[index] = "true"
        row[2 * count - 1 - index] = "true"
        row[count + index] = "true"
    arms = "".join(f"[{', '.join(row)}] => {n}," for n, row in enumerate(rows))
    return f"fn f(v: [bool; {2 * count}]) -> i32 {{ match v {{ {arms} _ => -1 }} }}"


def test_a_tree_that_would_explode_is_split():
    body = "let mut v = [false; 60]; v[20] = true; v[39] = true; printlnInt(f(v));"
    source = program(f"{pairs_of_flags(30)} --- {body} v[50] = true; printlnInt(f(v));")
    assert interpreted(source).stdout == "-1\n20\n"
    result = lowered(source, trace=True)
    assert result.trace.text("lower").count("br i1") < 30 * 30
    assert "tried in groups" in result.trace.remarks("match")[0].message


def test_alternatives_in_many_columns_do_not_multiply():
    columns = ", ".join(f"Ok(x{n}) | Err(x{n})" for n in range(40))
    text = f"let v: [Result<i32, i32>; 40] = [Err(2); 40]; let [{columns}] = v; printInt(x0 + x39);"
    assert interpreted(program(text)).stdout == "4"


def test_no_path_tests_a_value_twice():
    arms = "(0, 0) => 1, (0, _) => 2, (_, 0) => 3, _ => 4"
    trace = lowered(f"fn f(v: (u8, u8)) -> u8 {{ match v {{ {arms} }} }}", trace=True).trace
    rows = [line.strip() for line in trace.text("match").splitlines()]
    assert [row.split()[1] for row in rows if row.startswith("Switch")] == [
        "value.0",
        "value.1",
        "value.1",
    ]
    assert "4 arms became a decision tree of 3 tests" in trace.remarks("match")[0].message
