"""The standard library: all of it is well typed, and programs print what rustc's builds did."""

import re
from pathlib import Path

import pytest

from compiler.frontend.rx.definitions import ConstDef, Function, Impl, Module, Trait
from compiler.frontend.rx.semantics.library import library
from tests.compiler.frontend.rx import unicode_tables
from tests.compiler.frontend.rx.support import interpreted, messages, program

PROGRAMS = sorted((Path(__file__).parent / "library_programs").glob("*.rs"))
INPUT = b"first\nsecond\r\n\nlast"


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_prints_what_its_rustc_build_did(path):
    run = interpreted(path.read_text("utf-8"), INPUT)
    assert (run.stdout, run.stderr) == (path.with_suffix(".out").read_text("utf-8"), "")


def test_input_that_is_not_utf8_never_becomes_a_string():
    source = "fn main() { std::io::stdin().read_line(&mut String::new()).unwrap(); }"
    assert "not valid UTF-8" in interpreted(source, b"caf\xe9").stderr


def test_a_phantom_is_refused_only_where_it_is_printed():
    items = "use std::marker::PhantomData; #[derive(Debug)] struct Tag(PhantomData<u8>); ---"
    assert messages(program(f"{items} Tag(PhantomData);")) == []
    printed = messages(program(f"{items} dbg!(Tag(PhantomData));"))
    assert printed == ["Rx has no `PhantomData::fmt`"]


def members(definition):
    if isinstance(definition, Module):
        return [each for table in definition.contents.tables.values() for each in table.values()]
    return list(definition.members.values()) if isinstance(definition, Impl | Trait) else []


def test_every_body_in_the_library_is_well_typed():
    """A compilation checks only what it uses. An error here raises `LibraryError`."""
    crate = library()
    pending, checked = [crate.root, *crate.impls.all()], 0
    while pending:
        definition = pending.pop()
        pending += members(definition)
        if isinstance(definition, Function | ConstDef):
            checked += crate.body(definition) is not None
    assert checked > 1500
    assert not crate.failed


def test_the_head_of_every_impl_is_on_one_line_for_the_index():
    for path in unicode_tables.TABLES.parents[1].rglob("*.rx"):
        assert "\n    for " not in "\n".join(re.findall(r"(?m)^impl.*[^{}]\n.*", path.read_text()))
