"""What a selection still means in another function or compilation."""

from app.rendering.selection import Selection
from compiler.trace.rows import Row


def test_a_selection_keeps_only_its_line_in_another_function_or_compilation():
    text = "c0ffee/a%2Fb%40c/7,3@4:9:4:14@%x"
    made = Selection("a/b@c", (7, 3), 4, "%x")
    assert Selection.parse(text, "main", "c0ffee12") == made == made.seen_in("a/b@c")
    assert Selection.parse(text, "main", "decade12") == Selection("main", line=4)
    assert made.seen_in("main") == Selection("main", line=4)
    assert Selection.parse("7,3@4:9:4:14@%x", "a/b@c", "decade12") == made


def test_a_selection_does_not_take_another_functions_ids_for_its_own():
    selection = Selection.parse("7@@", "main", "c0ffee")
    assert selection.covers(Row(20, "", origins=(("main", 7),)))
    assert not selection.covers(Row(20, "", origins=(("inlined", 7),)))
