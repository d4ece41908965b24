"""The Heap tab without a browser: what it says of unusual programs and hand-edited addresses."""

import pytest

from app.examples import examples
from app.rendering.state import opening_state
from tests.app.page.support import compiled, text_of
from tests.support import ROOT

STRINGS = examples()["gc-strings"].source
PROGRAMS = ROOT / "tests" / "compiler" / "lower" / "gc" / "programs"


@pytest.fixture
def view(client):
    """The tab's text for a program and a state."""

    def show(source, **state):
        return text_of(client, "view", {**compiled(client, source, **state), "tab": "heap"})

    return show


def test_the_interior_example_has_objects_that_only_a_pointer_into_them_keeps(view):
    example = examples()["gc-interior"]
    text = view(example.source, **opening_state(example))
    assert 'Live strings 1 "Ada"' in text
    assert "into +4" in text
    assert "into +16" in text
    assert "[i32] line 3 1 (" in text
    assert "Vec<i32> line 2 1 (" not in text


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_any_collection_of_a_long_run_can_be_opened(view, target):
    source = STRINGS.replace("8000", "800").replace("1000", "100")
    text = view(source, target=target, gc_stress="1", collection="1301")
    assert "Collection 1,301" in text
    assert "a sample of the collections" in text
    assert '"600"' in text
    assert '"700"' not in text


@pytest.mark.parametrize(("number", "shown"), [("x", 1), ("-4", 1), ("9" * 30, 5)])
def test_a_collection_that_does_not_exist_becomes_the_nearest(view, number, shown):
    assert f"Collection {shown} started" in view(STRINGS, collection=number)


def test_cycles_and_globals_are_drawn(view):
    assert "Box<Node>" in view((PROGRAMS / "cycles.rx").read_text(), gc_stress="1", collection="60")
    assert "@table+32" in view(
        (PROGRAMS / "ir_roots.ll").read_text(), gc_stress="1", collection="9"
    )


def test_a_strings_text_is_shown_as_text(view):
    source = r"""fn main() {
        let odd = String::from("<b>\n\0"); let long = String::from("LONG");
        println(1.to_string().as_str()); print(odd.as_str()); print(long.as_str());
    }""".replace("LONG", "x" * 500)
    text = view(source, gc_stress="1", collection="2")
    assert r'"<b>\n\x00"' in text
    assert f'"{"x" * 60}…"' in text


@pytest.mark.parametrize(
    ("source", "state", "says"),
    [
        ("fn main() {}", {}, "Nothing here is collected"),
        (STRINGS, {"lane": "llvm"}, "allocates but never collects"),
        (STRINGS, {"heap_limit": "100"}, "out of memory: the heap limit is 100 bytes"),
        (STRINGS.replace("kept[7]", "kept[9]"), {}, "index 9 is out of bounds"),
        ("fn main() { println(getString().as_str()); }", {}, "No collection ran"),
        ("fn name() -> String { getString() }", {}, "no main function"),
        ("fn name() -> String { getString() }", {"heap": "safepoints"}, "The frame on RISC-V"),
        (
            f"fn pure() {{}}\n{STRINGS}",
            {"heap": "safepoints", "function": "pure", "opt": "0"},
            "has no safepoints",
        ),
        (STRINGS, {"heap": "safepoints", "listing": "nonsense", "heap.call": "0"}, "root"),
    ],
)
def test_it_says_what_there_is_to_say(view, source, state, says):
    assert says in view(source, **state)


def test_the_picture_says_how_many_roots_it_leaves_out(view):
    source = """fn hold(n: i32) -> i32 {
        let a = Box::<i32>::new(n);
        if n == 0 { return *a; }
        let below = hold(n - 1);
        below + *a
    }
    fn main() { printlnInt(hold(34)); }"""
    deep = view(source, gc_stress="1", opt="1", collection="35")
    assert "From the roots the first 24 of 3" in deep
    assert "the first" not in view(source, gc_stress="1", opt="1", collection="3")


def test_globals_beyond_those_that_are_recorded_are_counted(view):
    def holding(count):
        """Each global holds an object, and then one more is allocated."""
        lines = [f"@g{n} = global ptr null" for n in range(count)]
        lines += ["declare ptr @rx.alloc(ptr, i64)", "define i32 @main() {"]
        for n in range(count + 1):
            lines.append(f"%p{n} = call ptr @rx.alloc(ptr null, i64 8)")
            lines.append(f"store volatile ptr %p{n}, ptr @g{n % count}")
        source = "\n".join([*lines, "ret i32 0", "}"])
        return view(source, gc_stress="1", opt="0", collection="999")

    assert "From the roots the first 16 of at least 20 " in holding(20)
    assert "From the roots @g0 " in holding(16)
