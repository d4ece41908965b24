"""Which globals and functions of the two modules are the same object, and what constants hold."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from compiler.ir.layout import Layout
from compiler.ir.nodes import Module
from compiler.ir.types import PTR, VectorType, is_aggregate
from compiler.ir.values import (
    ConstAddress,
    ConstAggregate,
    Constant,
    ConstBytes,
    ConstFloat,
    ConstInt,
    ConstZero,
    Global,
    Symbol,
    const_member,
)
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.memory import Memory, unwritten
from compiler.tools.prove.formulas.objects import Base
from compiler.tools.prove.formulas.operations import Datum, members
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.verdicts import UnmodelledError

_LARGEST_TABLE = 256  # bytes; an unknown index into a larger constant reads an unknown function

# A constant's nonzero bytes, and the pointers in it, by their offsets.
Contents = dict[int, int | Constant]


def contents(constant: Constant, layout: Layout) -> Contents:
    return dict(_pieces(constant, 0, layout))


def _pieces(constant: Constant, at: int, layout: Layout) -> Iterator[tuple[int, int | Constant]]:
    type_, data = constant.type, b""
    if isinstance(constant, ConstBytes):
        data = constant.data
    elif isinstance(constant, ConstInt | ConstFloat):
        data = constant.value.to_bytes(layout.store_size(type_), "little")
    elif isinstance(constant, ConstAggregate) and isinstance(type_, VectorType):
        lanes = [
            lane.value for lane in constant.elements if isinstance(lane, ConstInt | ConstFloat)
        ]
        bits = sum(lane << index * type_.element.bits for index, lane in enumerate(lanes))
        data = bits.to_bytes(layout.store_size(type_), "little")
    elif isinstance(constant, ConstAggregate):
        for index, element in enumerate(constant.elements):
            yield from _pieces(element, at + layout.offset(type_, index), layout)
    elif not isinstance(constant, ConstZero):
        yield at, constant
    yield from ((at + index, byte) for index, byte in enumerate(data) if byte)


class Pages:
    """A page for each symbol. Those that stand for each other in the two modules share theirs.

    Variables and functions do so by name, and constants by what they hold.
    """

    def __init__(self, *modules: Module, share_names: bool) -> None:
        """Two programs do not share names: `@.str.1` is just the second string of each."""
        self._modules, self._share_names = modules, share_names
        self._numbers: dict[object, int] = {}
        self._pages: dict[Symbol, int] = {}
        self._alike: Counter[tuple[Module, object]] = Counter()
        self._visiting: set[Symbol] = set()

    def of(self, symbol: Symbol) -> int:
        if symbol not in self._pages:
            self._pages[symbol] = self._assign(symbol)
        return self._pages[symbol]

    def _assign(self, symbol: Symbol) -> int:
        if not isinstance(symbol, Global):
            return self._number(("function", symbol.name))
        module = next(m for m in self._modules if m.globals.get(symbol.name) is symbol)
        size = module.layout.size(symbol.value_type)
        if not is_known_constant(symbol):
            return self._number(("variable", symbol.name, size, symbol.constant))
        held = (size, self.fingerprint(symbol))
        if self._share_names and all(symbol.name in other.globals for other in self._modules):
            return self._number(("constant", held, symbol.name))
        # Two constants of one module are two objects, even if they hold the same.
        self._alike[module, held] += 1
        return self._number(("constant", held, self._alike[module, held]))

    def fingerprint(self, variable: Global) -> object:
        """Equal for two variables that start with the same bytes."""
        module = next(m for m in self._modules if m.globals.get(variable.name) is variable)
        self._visiting.add(variable)
        held = contents(variable.init, module.layout) if variable.init else {}
        result = tuple((at, self._describe(piece)) for at, piece in held.items())
        self._visiting.remove(variable)
        return result

    def _describe(self, piece: int | Constant) -> object:
        if isinstance(piece, int):
            return piece
        symbol = piece.symbol if isinstance(piece, ConstAddress) else piece
        if not isinstance(symbol, Symbol):
            return piece.ref
        is_cycle = symbol in self._visiting and is_known_constant(symbol)
        return symbol.name if is_cycle else self.of(symbol), getattr(piece, "offset", 0)

    def _number(self, key: object) -> int:
        page = self._numbers.setdefault(key, 2 * len(self._numbers) + 2)
        if page >= space.slots.start:
            raise UnmodelledError("so many globals and functions")
        return page


def is_known_constant(symbol: Symbol) -> bool:
    return isinstance(symbol, Global) and symbol.constant and bool(symbol.init) and not symbol.weak


class Constants:
    """Constants as terms."""

    def __init__(self, pages: Pages, memory: Memory, layout: Layout, hidden: set[str]) -> None:
        self.symbols: dict[Term, Symbol] = {}
        self._pages, self._memory, self._layout, self._hidden = pages, memory, layout, hidden
        self._known: dict[Constant, Datum] = {}
        self._contents: dict[Global, Contents] = {}

    def __getitem__(self, constant: Constant) -> Datum:
        if constant not in self._known:
            self._known[constant] = self._build(constant)
        return self._known[constant]

    def _build(self, constant: Constant) -> Datum:
        type_ = constant.type
        if isinstance(constant, ConstInt | ConstFloat):
            return t.const(constant.value, constant.type.bits)
        if isinstance(constant, Symbol):
            return self._address(constant)
        if isinstance(constant, ConstAddress):
            base = self[constant.symbol] if constant.symbol else t.const(0, space.bits)
            return t.offset(base, constant.offset)
        if type_ is PTR and isinstance(constant, ConstZero):
            return t.const(0, space.bits)
        if is_aggregate(type_) or isinstance(type_, VectorType):
            return tuple(self[const_member(constant, at)] for at in range(len(members(type_))))
        raise UnmodelledError(f"the constant `{constant.ref[:40]}`")

    def _address(self, symbol: Symbol) -> Term:
        page, objects = self._pages.of(symbol), self._memory.objects
        if symbol.weak:  # it may be null, or another module's
            address = objects.declare(f"weak {symbol.name}", Base("any"))
        elif not isinstance(symbol, Global):
            address = objects.declare(f"symbol {page}", Base("global", page, 0, constant=True))
        else:
            size = self._layout.size(symbol.value_type) if symbol.init else None
            hidden = symbol.name in self._hidden
            base = Base("global", page, size, hidden=hidden, constant=symbol.constant)
            address = objects.declare(f"symbol {page}", base, symbol.align or 1)
            if is_known_constant(symbol):
                self._memory.constants[address] = partial(self._read, symbol)
        self.symbols.setdefault(address, symbol)
        return address

    def _read(self, variable: Global, at: Term, size: int) -> Term:
        assert variable.init
        if variable not in self._contents:
            self._contents[variable] = contents(variable.init, self._layout)
        distance, length = t.distance_of(at), self._layout.size(variable.value_type)
        if distance.op == "const":
            return t.concat(self._byte(variable, distance.data + index) for index in range(size))
        result = unwritten("constants", at, size)
        if length <= _LARGEST_TABLE:
            for start in range(0, length - size + 1, size):
                here = t.const(start, space.bits)
                entry = self._read(variable, t.offset(t.base_of(at), here), size)
                result = t.ite(t.eq(distance, here), entry, result)
        return result

    def _byte(self, variable: Global, at: int) -> Term:
        held = self._contents[variable]
        for back in range(space.bytes):
            if isinstance(piece := held.get(at - back), Constant):
                return t.extract(self[piece], 8 * back, 8)
        byte = held.get(at, 0)
        assert isinstance(byte, int)
        return t.const(byte, 8)
