"""The instances' listings again, with a decision tree in place of each `match`'s patterns."""

from collections.abc import Iterator

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.matching import trees
from compiler.frontend.rx.matching.coverage import spell_interval
from compiler.frontend.rx.matching.intervals import Interval
from compiler.frontend.rx.matching.stage import Decisions
from compiler.frontend.rx.matching.trees import Decision, Place
from compiler.frontend.rx.mono import Specialised
from compiler.frontend.rx.mono.listing import InstanceLister
from compiler.frontend.rx.typed_listing import as_written, label
from compiler.support.diagnostics import Span
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import INDENT, TYPE_MARK, BlockRows, Listing, Row

_DEEPEST = 64
_LISTED_CASES = 8


def decided_snapshot(instances: InstanceLister, decisions: Decisions) -> Snapshot:
    listings = [
        _listing(instances, each, decisions)
        if each.body in decisions.bodies
        else instances.listing(each)
        for each in instances.own
    ]
    return Snapshot("tree", instances.preamble, listings)


def _listing(instances: InstanceLister, each: Specialised, decisions: Decisions) -> Listing:
    assert each.body
    lister, rows = instances.lister, []
    work: list[tuple[typed.Node | trees.Tree, typed.Node, int]] = [(each.body, each.body, 0)]
    numbers: dict[typed.Node, int] = {}
    while work:
        node, parent, depth = work.pop()
        if isinstance(node, trees.Tree):
            rows += [
                _row(lister.new_id(), depth + below, text, span)
                for below, text, span in _lines(node, parent)
            ]
            continue
        text = f"Arm {numbers[node]}" if node in numbers else instances.label(node)
        rows.append(_row(lister.id_of(each.name, node), depth, text, node.span))
        children: list[typed.Node | trees.Tree] = [*as_written(node)]
        if isinstance(node, typed.Match):
            numbers.update((arm, number) for number, arm in enumerate(node.arms, 1))
            children.insert(1, decisions[node])
        elif isinstance(node, typed.Let) and node in decisions:
            children[0] = decisions[node]
        elif isinstance(node, typed.Arm):
            del children[0]
        work += [(child, node, depth + 1) for child in reversed(children)]
    return Listing(each.name, f"fn {each.name}", [BlockRows(0, "", rows)], span=each.body.span)


def _row(id_: int, depth: int, text: str, span: Span) -> Row:
    return Row(id_, INDENT * min(depth, _DEEPEST) + text, text.partition(" ")[0], (), (), span)


def _lines(tree: trees.Tree, matcher: typed.Node) -> Iterator[tuple[int, str, Span]]:
    """A test that several paths share is shown once, under a number."""
    arms = matcher.arms if isinstance(matcher, typed.Match) else []
    order = trees.in_order(tree.root)
    seen: set[Decision] = set()
    shared: dict[Decision, int] = {}
    for decision in (following for each in order for following in trees.successors(each)):
        if decision in seen and trees.successors(decision):
            shared.setdefault(decision, len(shared) + 1)
        seen.add(decision)
    seen.clear()
    work: list[tuple[int, Decision | str]] = [(0, tree.root)]
    while work:
        depth, item = work.pop()
        if isinstance(item, str):
            yield depth, item, matcher.span
            continue
        if item in shared:
            yield depth, f"{'Goto' if item in seen else 'Label'} {shared[item]}", matcher.span
            if item in seen:
                continue
            seen.add(item)
        outcomes: list[tuple[str, Decision | str]] = []
        match item:
            case trees.Switch(place=place):
                what = "length of " if isinstance(place.type, types.Slice) else ""
                yield depth, f"Switch {what}{_place(place)}{TYPE_MARK}{place.type}", matcher.span
                outcomes = [(f"Case {_cases(place, own)}", to) for to, own in item.cases.items()]
            case trees.Compare(pattern=pattern):
                constant = label(pattern).partition(" ")[2]
                yield depth, f"Compare {_place(item.place)} with {constant}", pattern.span
                outcomes = [("Case true", item.then), ("Case false", item.otherwise)]
            case trees.Bind():
                yield from ((depth, *_binding(binding)) for binding in item.bindings)
                work.append((depth, item.next))
            case trees.Leaf(arm=arm):
                yield from ((depth, *_binding(binding)) for binding in tree.bindings[arm])
                if item.otherwise:
                    yield depth, f"Guard of arm {arm + 1}", arms[arm].span
                    outcomes = [("Case true", f"Run arm {arm + 1}"), ("Case false", item.otherwise)]
                elif arms:
                    yield depth, f"Run arm {arm + 1}", arms[arm].span
            case _:
                yield depth, "Unreachable" if arms else "Run else", matcher.span
        for text, following in reversed(outcomes):
            work += [(depth + 2, following), (depth + 1, text)]


def _binding(binding: trees.Binding) -> tuple[str, Span]:
    pattern, place = binding
    source = f"{'&' * pattern.by_reference}{_place(place)}"
    return f"Bind {pattern.local.name} = {source}{TYPE_MARK}{pattern.local.type}", pattern.span


def _place(place: Place) -> str:
    """As an expression, in which `value` is what is matched."""
    parent = place.parent
    if not parent:
        return "value"
    base = _place(parent)
    if place.step == "deref":
        return f"*{base}"
    if isinstance(parent.type, types.Adt) and parent.type.head.is_enum:
        base = f"({base} as {parent.type.head.variants[place.first].name})"
    elif parent.step == "deref":
        base = f"({base})"
    if place.step == "middle":
        return f"{base}[{place.first}..{f'len - {place.second}' if place.second else ''}]"
    if place.step == "element":
        return f"{base}[{place.first if place.first >= 0 else f'len - {-place.first}'}]"
    if isinstance(parent.type, types.Adt):
        return f"{base}.{parent.type.head.variants[place.first].fields[place.second].name}"
    return f"{base}.{place.second}"


def _cases(place: Place, intervals: list[Interval]) -> str:
    type_ = place.type
    if isinstance(type_, types.Adt):
        variants = type_.head.variants
        names = [variants[index].name for low, high in intervals for index in range(low, high + 1)]
    else:
        number = types.USIZE if isinstance(type_, types.Slice) else type_
        names = [spell_interval(number, interval) for interval in intervals]
    return " | ".join(names[:_LISTED_CASES] + ["…"] * (len(names) > _LISTED_CASES))
