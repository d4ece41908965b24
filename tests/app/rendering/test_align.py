import random
from itertools import combinations

import pytest

from app.rendering.align import align_by_id, align_by_text, changed_tokens
from app.rendering.folding import PAGE, fold
from app.rendering.markup import tokens
from compiler.trace.rows import Row


def rows(*ids):
    return [Row(id_, f"row {id_}") for id_ in ids]


def kinds(pairs):
    return [(kind, old and old.id, new and new.id) for kind, old, new in pairs]


def test_rows_with_equal_text_are_told_apart_by_id():
    before = [Row(1, "call void @f()"), Row(2, "call void @f()")]
    assert kinds(align_by_id(before, before[1:], "f")) == [("removed", 1, None), ("same", 2, 2)]


def test_a_hoisted_row_moved_and_the_rest_stayed():
    assert kinds(align_by_id(rows(1, 2, 3), rows(3, 1, 2), "f")) == [
        ("moved", None, 3),
        ("same", 1, 1),
        ("same", 2, 2),
        ("moved", 3, None),
    ]


def test_a_replacement_stands_beside_what_it_was_made_from():
    after = [Row(7, "shl", origins=(("f", 1),)), Row(8, "add", origins=(("f", 1),))]
    assert kinds(align_by_id(rows(1), after, "f")) == [("changed", 1, 7), ("added", None, 8)]


def test_an_origin_in_another_function_is_no_match():
    after = [Row(7, "shl", origins=(("callee", 1),))]
    assert kinds(align_by_id(rows(1), after, "f")) == [("removed", 1, None), ("added", None, 7)]


@pytest.mark.parametrize("seed", range(20))
def test_the_fewest_rows_are_called_moved(seed):
    chance = random.Random(seed)
    old, new = chance.sample(range(10), 8), chance.sample(range(10), 8)
    pairs = align_by_id(rows(*old), rows(*new), "f")
    assert [p.before.id for p in pairs if p.before] == old
    assert [p.after.id for p in pairs if p.after] == new
    longest = max(n for n in range(9) if set(combinations(old, n)) & set(combinations(new, n)))
    assert sum(pair.kind == "same" for pair in pairs) == longest


def test_two_compilations_are_matched_without_names():
    a = [Row(1, "%a = add i32 %x, 1"), Row(2, "%b = mul i32 %a, 2"), Row(3, "ret i32 %b")]
    b = [Row(3, "%0 = add i32 %n, 1"), Row(1, "%1 = shl i32 %0, 1"), Row(2, "ret i32 %1")]
    assert [pair.kind for pair in align_by_text(a, b)] == ["same", "changed", "same"]


def test_one_edit_in_thousands_of_rows_is_one_change():
    a = [Row(i, f"%v{i} = add i32 %x, {i}") for i in range(5000)]
    b = [*a[:2500], Row(9999, "call void @f()"), *a[2500:]]
    assert [p for p in kinds(align_by_text(a, b)) if p[0] != "same"] == [("added", None, 9999)]


def test_only_the_changed_tokens_are_marked():
    old, new = Row(1, "%s = add i32 %t, 7"), Row(1, "%s = add nuw i32 %n, 7")
    marks = changed_tokens(old, new, "ir")
    marked = [
        "".join(text for i, (_, text) in enumerate(tokens(row, "ir")) if i in positions).split()
        for row, positions in zip((old, new), marks, strict=True)
    ]
    assert marked == [["%t"], ["nuw", "%n"]]


@pytest.mark.parametrize("seed", range(30))
def test_folds_cover_every_line_once_and_hide_nothing_notable(seed):
    chance = random.Random(seed)
    window = range(chance.randrange(50), chance.randrange(60, 3000))
    notable = sorted(chance.sample(window, min(len(window), chance.choice([1, 5, 300]))))
    focus = chance.choice([None, *notable])
    segments = fold(window, notable, focus)
    assert [line for s in segments for line in range(s.start, s.end)] == list(window)
    kind_of = {line: s.kind for s in segments for line in range(s.start, s.end)}
    assert "same" not in {kind_of[line] for line in notable}
    assert kind_of[notable[0] if focus is None else focus] == "lines"
    assert list(kind_of.values()).count("lines") <= PAGE
