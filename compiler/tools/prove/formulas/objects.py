"""Objects in memory: their addresses, which one a pointer is in, and whether an access fits.

An address is any word. The object of `p + d` is that of `p`, which is what the passes
assume of every access that runs. A pointer's *base* is the `p` that is left when all is added up.
"""

from typing import Literal, NamedTuple

from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.terms import Term

SIZE_BITS = 31  # room for 1 GiB
SHARED = ""  # the region of memory that holds all but the private slots

# A `parameter` never points into this call's own slots. An `unknown` pointer comes from memory, a
# call or an integer, so its object has escaped. A `new` one is from `malloc` or its like, in this
# call. Nothing is known of `any`.
Kind = Literal["slot", "global", "parameter", "new", "unknown", "any"]


class Base(NamedTuple):
    kind: Kind
    page: int = 0  # of a slot or global
    size: int | None = None
    region: str = SHARED
    hidden: bool = False  # no unknown pointer reaches it
    constant: bool = False
    is_local: bool = False  # a parameter that points into no global


class Footprint(NamedTuple):
    """The objects that a call or loop may touch."""

    bases: tuple[Term, ...] = ()
    unknown: bool = False  # and all that have escaped
    globals_: bool = False  # and with those, every global


_UNKNOWN = Base("unknown")


class Objects:
    def __init__(self) -> None:
        self.bases: dict[Term, Base] = {}
        self.apart: set[frozenset[Term]] = set()  # pairs of bases that callers keep apart
        self.facts: dict[Term, Term] = {}  # what is true of a variable, wherever it is used
        self._arms: dict[Term, tuple[Term, ...]] = {}

    def declare(self, name: str, base: Base, align: int = 1) -> Term:
        address = t.free(name, space.bits)
        self.bases[address] = base
        if base.page:
            facts = [
                t.eq(
                    t.free("object", space.page_bits, address), t.const(base.page, space.page_bits)
                ),
                t.slt(t.const(0, space.bits), address),
            ]
            if low_bits := align.bit_length() - 1:
                facts.append(t.eq(t.extract(address, 0, low_bits), t.const(0, low_bits)))
            self.facts[address] = t.all_of(facts)
        return address

    def of(self, base: Term) -> Base:
        return self.bases.get(base, _UNKNOWN)

    def arms(self, pointer: Term) -> tuple[Term, ...]:
        """The bases that a pointer may have, looking through choices. Null is not one."""
        base = t.base_of(pointer)
        if base.op != "ite":
            return () if base is t.const(0, space.bits) else (base,)
        if base not in self._arms:
            arms = self.arms(base.args[1]) + self.arms(base.args[2])
            self._arms[base] = tuple(dict.fromkeys(arms))
        return self._arms[base]

    def page(self, pointer: Term) -> Term:
        base = t.base_of(pointer)
        if page := self.of(base).page:
            return t.const(page, space.page_bits)
        return t.free("object", space.page_bits, base)

    def same_object(self, p: Term, q: Term) -> Term:
        """For pointers whose bases are not choices."""
        a, b = t.base_of(p), t.base_of(q)
        if a is b:
            return t.TRUE
        for one, other in ((self.of(a), self.of(b)), (self.of(b), self.of(a))):
            if one.region or (one.hidden and other.kind == "unknown"):
                return t.FALSE
            if one.kind == "slot" and other.kind == "parameter":
                return t.FALSE
            if one.kind == "new" and other.kind not in ("unknown", "any"):
                return t.FALSE
        return t.FALSE if frozenset((a, b)) in self.apart else t.eq(self.page(a), self.page(b))

    def covers(self, footprint: Footprint, pointer: Term) -> Term:
        named = t.any_of(self.same_object(base, pointer) for base in footprint.bases)
        if not footprint.unknown or self.of(t.base_of(pointer)).region:
            return named
        shielded = (base for base in self.bases if self._is_shielded(base, footprint))
        return t.or_(named, t.not_(t.any_of(self.same_object(b, pointer) for b in shielded)))

    def _is_shielded(self, base: Term, footprint: Footprint) -> bool:
        known = self.of(base)
        return known.hidden and (known.is_local or not footprint.globals_)

    def regions(self, footprint: Footprint) -> list[str]:
        regions = [self.of(base).region for base in footprint.bases] + [SHARED] * footprint.unknown
        return list(dict.fromkeys(regions))

    def fits(self, pointer: Term, length: Term) -> Term:
        """Whether these bytes lie inside the pointer's object."""
        base, position = t.base_of(pointer), t.distance_of(pointer)
        known = self.of(base)
        if not known.page:
            position = t.add(position, t.free("position", space.bits, base))
        if known.size is None:
            size = t.resize(t.free("size", SIZE_BITS, self.page(base)), space.bits)
        else:
            size = t.const(known.size, space.bits)
        return t.and_(t.ule(length, size), t.ule(position, t.sub(size, length)))

    def is_writable(self, pointer: Term) -> Term:
        known = self.of(t.base_of(pointer))
        if known.page:
            return t.FALSE if known.constant else t.TRUE
        return t.free("writable", 1, self.page(pointer))
