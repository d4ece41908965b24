"""Looks for a value that no pattern matches (Maranget, "Warnings for pattern matching").

The patterns are the rows of a matrix. For each kind of value that its first column tells apart,
keep the rows that accept that kind, put the value's fields in the column's place, and go on. A
value is missing if no row is left.
"""

from collections.abc import Iterator

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.matching.intervals import Interval, Pieces, domain, interval_of
from compiler.frontend.rx.types import Adt, Type

Cell = typed.Pattern | None  # None matches anything
Row = tuple[Cell, ...]

# The question is NP-hard. This many rows may be looked at, and some more for each pattern.
_BASE_STEPS, _STEPS_PER_NODE = 100_000, 50


class TooComplexError(Exception):
    pass


def missing_case(type_: Type, patterns: list[typed.Pattern]) -> str | None:
    """A value that none of the patterns matches, written as a pattern."""
    if not patterns:
        first = type_.head.variants[:1] if isinstance(type_, Adt) and type_.head.is_enum else []
        return None if _is_empty(type_) else _variant(type_, 0, None) if first else "_"
    nodes = sum(1 for pattern in patterns for _ in typed.walk(pattern))
    search = _Search(_BASE_STEPS + _STEPS_PER_NODE * nodes)
    found = search.missing([(pattern,) for pattern in patterns], 1)
    return found[0] if found else None


def _is_empty(type_: Type) -> bool:
    return domain(type_) == []


def _alternatives(cell: Cell) -> Iterator[Cell]:
    while isinstance(cell, typed.Bind):
        cell = cell.inner
    if isinstance(cell, typed.OrPattern):
        for alternative in cell.alternatives:
            yield from _alternatives(alternative)
    else:
        yield None if isinstance(cell, typed.Wildcard) else cell


class _Search:
    def __init__(self, steps: int) -> None:
        self._steps = steps
        self._covered: set[tuple[Row, ...]] = set()

    def missing(self, rows: list[Row], width: int) -> list[str] | None:
        if not rows:
            return ["_"] * width
        self._steps -= len(rows) * (1 + width // 16)
        if self._steps < 0:
            raise TooComplexError
        key = tuple(dict.fromkeys(rows))
        if key in self._covered or any(all(map(_is_wild, row)) for row in key):
            return None
        found = self._by_first([(a, *r[1:]) for r in key for a in _alternatives(r[0])], width)
        if found is None:
            self._covered.add(key)
        return found

    def _by_first(self, rows: list[Row], width: int) -> list[str] | None:
        heads = [row[0] for row in rows if row[0]]
        others = [row[1:] for row in rows if not row[0]]
        whole = domain(heads[0].type) if heads else None
        is_constant = any(isinstance(h, typed.ConstantPattern | typed.RangePattern) for h in heads)
        if heads and whole is None and not is_constant:  # all its values are of one kind
            return self._as(heads[0], _array_arity(heads), rows, width)
        if whole is None:  # no list of floats or strings is complete
            rest = self.missing(others, width - 1)
            return None if rest is None else ["_", *rest]
        type_ = heads[0].type
        intervals = [interval_of(head) for head in heads]
        if isinstance(type_, Adt):
            intervals = [(index, index) for index in range(len(type_.head.variants))]
        elif isinstance(type_, types.Slice):
            intervals = [(length, length) for length in range(_longest(heads))]
        pieces = Pieces(whole, intervals)
        accepting: list[list[Row]] = [[] for _ in pieces.pieces]
        for row in rows:
            for index in pieces.inside(interval_of(row[0])) if row[0] else ():
                accepting[index].append(row)
        cases = list(zip(pieces.pieces, accepting, strict=True))
        # A kind that no row names is the likeliest to be missing, and if it is not, none is.
        for piece, own in cases:
            if not own and not _is_impossible(type_, piece[0]):
                rest = self.missing(others, width - 1)
                return None if rest is None else [_spell(type_, piece, None), *rest]
        wild = [row for row in rows if not row[0]]
        for piece, own in cases:
            if own and (first := own[0][0]):
                arity = piece[0] if isinstance(type_, types.Slice) else 0
                if found := self._as(first, arity, own + wild, width, piece):
                    return found
        return None

    def _as(
        self,
        model: typed.Pattern,
        length: int,
        rows: list[Row],
        width: int,
        piece: Interval = (0, 0),
    ) -> list[str] | None:
        """Among values of one kind: that of `model`, and of this `length` if it is a slice."""
        arity = len(_fields(model, length))
        opened = [(*(_fields(r[0], length) if r[0] else [None] * arity), *r[1:]) for r in rows]
        found = self.missing(opened, arity + width - 1)
        return None if found is None else [_spell(model.type, piece, found[:arity]), *found[arity:]]


def _is_wild(cell: Cell) -> bool:
    while isinstance(cell, typed.Bind):
        cell = cell.inner
    return cell is None or isinstance(cell, typed.Wildcard)


def _longest(heads: list[typed.Pattern]) -> int:
    """From this length on, the patterns treat all slices alike."""
    slices = [head for head in heads if isinstance(head, typed.SlicePattern)]
    exact = max((len(s.before) + len(s.after) + 1 for s in slices if not s.rest), default=0)
    open_ = [s for s in slices if s.rest]
    ends = (max((len(getattr(s, end)) for s in open_), default=0) for end in ("before", "after"))
    return max(exact, sum(ends))


def _array_arity(heads: list[typed.Pattern]) -> int:
    """The middle of a long array, which no pattern looks at, is left out."""
    type_ = heads[0].type
    if not isinstance(type_, types.Array):
        return 0
    is_known = isinstance(type_.args[1], types.Const)
    return min(type_.length, _longest(heads)) if is_known else _longest(heads)


def _fields(pattern: typed.Pattern, length: int) -> list[Cell]:
    match pattern:
        case typed.VariantPattern():
            return [*pattern.fields]
        case typed.DerefPattern():
            return [pattern.inner]
        case typed.SlicePattern():
            between = length - len(pattern.before) - len(pattern.after)
            return [*pattern.before, *[None] * between, *pattern.after]
    return []


def _is_impossible(type_: Type, variant: int) -> bool:
    """Whether a variant holds a type without values, as the `Err` of `Result<T, Infallible>`."""
    if not isinstance(type_, Adt):
        return False
    fields = type_.head.variants[variant].fields
    return any(_is_empty(types.substitute(field.type, type_.args)) for field in fields)


def _spell(type_: Type, piece: Interval, fields: list[str] | None) -> str:
    """Without `fields`, any will do."""
    low, high = piece
    if isinstance(type_, Adt):
        return _variant(type_, low, fields)
    if isinstance(type_, types.Slice | types.Array):
        shown = ["_"] * low if fields is None else fields
        is_cut = isinstance(type_, types.Array) and str(type_.args[1]) != str(len(shown))
        return f"[{', '.join([*shown, '..'] if high > low or is_cut else shown)}]"
    if isinstance(type_, types.Tuple):
        return f"({', '.join(fields or ())}{',' * (len(type_.args) == 1)})"
    if isinstance(type_, types.Ref):
        return f"{'&mut ' if type_.mutable else '&'}{(fields or ['_'])[0]}"
    return spell_interval(type_, piece)


def _variant(type_: Type, index: int, fields: list[str] | None) -> str:
    variant = type_.head.variants[index]
    name = variant.name if type_.head.is_library else str(variant)
    shown = fields or ["_"] * len(variant.fields)
    if not variant.fields:
        return name
    if variant.fields[0].name.isdigit():
        return f"{name}({', '.join(shown)})"
    named = [f"{f.name}: {s}" for f, s in zip(variant.fields, shown, strict=True) if s != "_"]
    return f"{name} {{ {', '.join(named + ['..'] * (len(named) < len(shown)))} }}"


def spell_interval(type_: Type, interval: Interval) -> str:
    return "..=".join(_number(type_, end) for end in dict.fromkeys(interval))


def _number(type_: Type, value: int) -> str:
    if type_ is types.BOOL:
        return ("false", "true")[value]
    if type_ is types.CHAR:
        return repr(chr(value)) if chr(value).isprintable() else f"'\\u{{{value:x}}}'"
    if isinstance(type_, types.Int) and value and value in (type_.low, type_.high):
        return f"{type_}::{'MIN' if value < 0 else 'MAX'}"
    return str(value)
