"""Scalar replacement of aggregates: split a struct or array slot into one slot for each field.

Before:
    %pair = alloca { i32, i32 }
    %copy = alloca { i32, i32 }
    call void @llvm.memset.p0.i64(ptr %pair, i8 1, i64 8, i1 false)
    store i32 %x, ptr %pair
    call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %pair, i64 8, i1 false)
    %second = getelementptr i8, ptr %copy, i64 4
    %a = load i32, ptr %copy
    %b = load i32, ptr %second
    %sum = add i32 %a, %b

After:
    %sum = add i32 %x, 16843009        <- 0x01010101, from the memset

The slot is cut into pieces by how it is accessed, not by its declared type. For that, every access
must be at a constant offset, and the address must not escape. A `memcpy` or `memset` becomes a load
or store of each piece that it covers. The pieces are then ordinary scalar slots, and mem2reg is run
on them.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from compiler.analysis.heap import uses_collector
from compiler.analysis.locations import accessed_type, has_spare_bits
from compiler.driver.context import Context
from compiler.ir.address import gep_terms
from compiler.ir.builder import Builder
from compiler.ir.layout import Layout
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import (
    I1,
    I8,
    I64,
    PTR,
    NumberType,
    StructType,
    Type,
    int_type,
    is_aggregate,
    member_count,
    member_type,
)
from compiler.ir.values import FALSE, ConstInt, Value, const, zero
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.folding import repeated_byte
from compiler.passes.helpers.punning import Access, cut_alike, take_apart
from compiler.passes.memory import mem2reg

MOST_PIECES = 48  # each may want a register
MOST_COPIED_BYTES = 128  # a longer copy is better left to `memcpy` than written out


class _UnsplittableError(Exception):
    """Its message completes "… stays in memory: "."""


class _Piece(NamedTuple):
    start: int
    end: int
    type: Type


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    slots = [i for i in function.instrs() if i.op is Op.ALLOCA and not i.args]
    if slots and function.calls_returns_twice():
        for slot in slots:
            ctx.decline(slot, f"{slot.ref} stays in memory: {mem2reg.AFTER_LONGJMP}")
        return
    while slots := [slot for slot in slots if not slot.erased]:
        refusals: dict[Instr, str] = {}
        dead: list[Instr] = []
        scalars = [scalar for slot in slots for scalar in _split(slot, refusals, dead, ctx)]
        function.erase_all(dead)
        function.move_slots_to_top(scalars)
        holds_addresses = any(scalar.element is PTR for scalar in scalars)
        mem2reg.promote(function, scalars, ctx)
        # Promoting a piece that held a slot's address may stop that slot escaping: go round again.
        if not holds_addresses:
            for slot, reason in refusals.items():
                ctx.decline(slot, f"{slot.ref} stays in memory: {reason}")
            break


def _split(slot: Instr, refusals: dict[Instr, str], dead: list[Instr], ctx: Context) -> list[Instr]:
    """Returns the scalar slots. Adds to `dead` what they replace, for the caller to erase."""
    if not mem2reg.obstacle(slot):
        return [slot]
    layout = slot.function.module.layout
    try:
        accesses, addresses = _find_accesses(slot, layout)
        while layout.size(slot.element) <= MOST_COPIED_BYTES and _refine(accesses):
            ctx.remark(slot, f"the accesses to {slot.ref} overlap, so the wider ones are cut up")
            accesses, addresses = _find_accesses(slot, layout)
        pieces = _cut(slot, accesses, layout)
    except _UnsplittableError as error:
        refusals[slot] = str(error)
        return []
    # `run` moves them all up at once. Made at the top, each would shift the whole block.
    builder = Builder.before(slot.function.entry.terminator, slot)
    scalars = [builder.alloca(piece.type, f"{slot.name}.at{piece.start}") for piece in pieces]
    for scalar in scalars:
        scalar.variable = slot.variable
    listed = ", ".join(f"{piece.type.text} at {piece.start}" for piece in pieces) or "nothing"
    ctx.remark(slot, f"split {slot.ref} into {listed}: every access has a constant offset")
    starts = [piece.start for piece in pieces]
    if journal := slot.function.module.journal:
        journal.split(slot, dict(zip(starts, scalars, strict=True)))
    for access in accesses:
        covered = slice(bisect_left(starts, access.start), bisect_left(starts, access.end))
        _redirect(access, list(zip(starts[covered], scalars[covered], strict=True)))
        if access.instr.op is Op.CALL:
            access.instr.set_args([])  # so that the slot at its other end no longer sees it
            dead.append(access.instr)
    dead += addresses
    return scalars


def _find_accesses(slot: Instr, layout: Layout) -> tuple[list[Access], list[Instr]]:
    """The accesses, and the slot with all the addresses that are computed from it."""
    accesses, offsets, stack = [], {slot: 0}, [slot]
    while stack:
        address = stack.pop()
        for user in address.users:
            if user.op is Op.GEP:
                offset, terms = gep_terms(layout, user.element, user.args[1:])
                if terms:
                    raise _UnsplittableError(f"its index {terms[0][0].ref} is not a constant")
                offsets[user] = offsets[address] + offset
                stack.append(user)
            else:
                start = offsets[address]
                accesses.append(Access(user, address, start, start + _size(user, address, layout)))
    # `_redirect` rewrites one end of a copy, and the other end must then still exist.
    if len({access.instr for access in accesses}) < len(accesses):
        raise _UnsplittableError("it is copied onto itself")
    # No piece could stand for such an access.
    if any(a.start < 0 or a.end > layout.size(slot.element) or a.end == a.start for a in accesses):
        raise _UnsplittableError("an access is empty or outside it")
    return accesses, list(offsets)


def _refine(accesses: list[Access]) -> bool:
    """Make accesses that overlap agree better. Whether that changed any."""
    if _overlap(accesses):
        return take_apart(accesses) or cut_alike(accesses)
    return any(access.instr.op is Op.CALL for access in accesses) and take_apart(accesses)


def _overlap(accesses: list[Access]) -> bool:
    plain = {
        (a.start, a.end, accessed_type(a.instr).text) for a in accesses if a.instr.op is not Op.CALL
    }
    ends = {at for a in accesses if a.instr.op is Op.CALL for at in (a.start, a.end)}
    return any(second[0] < first[1] for first, second in pairwise(sorted(plain))) or any(
        start < at < end for start, end, _ in plain for at in ends
    )


def _size(user: Instr, address: Value, layout: Layout) -> int:
    """How many bytes `user` touches. Refuses any use of the address that we cannot rewrite."""
    if user.op is Op.LOAD or (user.op is Op.STORE and user.args[0] is not address):
        if user.volatile:
            raise _UnsplittableError("an access to it is volatile")
        return layout.store_size(accessed_type(user))
    if user.intrinsic in ("memcpy", "memmove", "memset"):
        _, target, source, size, volatile = user.args
        if isinstance(size, ConstInt) and volatile is FALSE and target is not source:
            return size.value
    if user.op is Op.CALL:
        raise _UnsplittableError(f"its address is passed to {user.args[0].ref}")
    raise _UnsplittableError(f"its address is used as a value by a {user.op.name}")


def _cut(slot: Instr, accesses: list[Access], layout: Layout) -> list[_Piece]:
    """Choose the pieces: one for each load or store, and more for all bytes that are copied out."""
    pieces = {
        _Piece(start, end, accessed_type(instr)): None
        for instr, _, start, end in accesses
        if instr.op is not Op.CALL
    }
    bulk = [access for access in accesses if access.instr.op is Op.CALL]
    for _, _, start, end in (access for access in bulk if access.is_copy_out):
        if end - start > MOST_COPIED_BYTES:
            raise _UnsplittableError(f"{end - start} bytes of it are copied at once")
        _cover(slot, start, end, pieces, layout)
    if len(pieces) > MOST_PIECES:
        raise _UnsplittableError(f"it has more than {MOST_PIECES} pieces")
    ordered = sorted(pieces, key=lambda piece: piece.start)
    for first, second in pairwise(ordered):
        # Overlapping pieces, as in a union, would not see each other's stores.
        if second.start < first.end:
            both = f"{first.type.text} and as {second.type.text}"
            raise _UnsplittableError(f"byte {second.start} is accessed as {both}")
    for piece in ordered:
        touching = [a for a in bulk if a.start < piece.end and piece.start < a.end]
        _check_bulk(slot, piece, touching, layout)
    return ordered


def _check_bulk(slot: Instr, piece: _Piece, bulk: list[Access], layout: Layout) -> None:
    """Refuse unless loads and stores of a piece can stand for the calls that touch it."""
    name = piece.type.text
    for instr, _, start, end in bulk:
        if piece.start < start or end < piece.end:
            raise _UnsplittableError(f"a {instr.intrinsic} covers only part of its {name}")
        if instr.intrinsic == "memset" and not repeated_byte(instr.args[2], piece.type):
            raise _UnsplittableError(f"a memset gives its {name} no known value")
    copies_out = sum(access.is_copy_out for access in bulk)
    # Copied in and out again, the bytes must survive, but an `i7` would keep only seven bits.
    if 0 < copies_out < len(bulk) and not _keeps_all_bits(slot, piece, layout):
        raise _UnsplittableError(f"copying through its {name} would lose the padding bits")


def _keeps_all_bits(slot: Instr, piece: _Piece, layout: Layout) -> bool:
    if piece.type is I1:  # an access may never run, so only the slot's type shows that it is one
        return piece in _leaves(slot.element, 0, piece.start, piece.end, layout)
    return not has_spare_bits(piece.type)


def _cover(slot: Instr, start: int, end: int, pieces: dict[_Piece, None], layout: Layout) -> None:
    """Add pieces until none of these bytes is left out: the type's own first, then integers."""
    free = set(range(start, end)).difference(*(range(p.start, p.end) for p in pieces))
    leaves = list(_leaves(slot.element, 0, start, end, layout))
    for leaf, following in zip(leaves, [*(leaf.start for leaf in leaves[1:]), end], strict=False):
        if free.issuperset(range(leaf.start, leaf.end)) and not has_spare_bits(leaf.type):
            pieces[leaf] = None
            free.difference_update(range(leaf.start, leaf.end))
        elif leaf.type is PTR and leaf not in pieces and uses_collector(slot.function.module):
            # The collector would not see it, and could free the object.
            raise _UnsplittableError("a pointer in it would be copied as an integer")
        # The padding after a bool holds nothing. Other padding may: think of a C union.
        if leaf.type is I1:
            free.difference_update(range(leaf.end, following))
    for at in range(start, end):
        if at in free:
            size = next(n for n in (4, 2, 1) if at % n == 0 and free.issuperset(range(at, at + n)))
            pieces[_Piece(at, at + size, int_type(8 * size))] = None
            free.difference_update(range(at, at + size))


def _leaves(type_: Type, at: int, start: int, end: int, layout: Layout) -> Iterator[_Piece]:
    """The scalars that overlap bytes `start` to `end`, of a value of this type at `at`."""
    size = layout.size(type_)
    if not size or at >= end or at + size <= start:
        return
    if not is_aggregate(type_):
        yield _Piece(at, at + layout.store_size(type_), type_)
        return
    indices = range(member_count(type_))
    if not isinstance(type_, StructType):
        stride = layout.offset(type_, 1)
        indices = indices[max(0, start - at) // stride : (end - at) // stride + 1]
    for index in indices:
        inner = at + layout.offset(type_, index)
        yield from _leaves(member_type(type_, index), inner, start, end, layout)


def _redirect(access: Access, covered: list[tuple[int, Instr]]) -> None:
    """Make an access use the scalars that it covers, each given with its offset in the slot."""
    instr, address, start, _ = access
    if instr.op is not Op.CALL:
        instr.align = 0
        instr.set_arg(len(instr.args) - 1, covered[0][1])
        return
    builder = Builder.before(instr)
    target, source = instr.args[1:3]
    for offset, scalar in covered:
        type_ = scalar.element
        if instr.intrinsic == "memset":
            builder.store(repeated_byte(source, type_) or zero(type_), scalar)
            continue
        other = source if target is address else target
        if offset != start:
            other = builder.gep(I8, other, [const(I64, offset - start)])
        # Nothing says how the other side is aligned, and x86 faults on a misaligned vector.
        fits_word = type_ is PTR or (isinstance(type_, NumberType) and type_.bits <= 64)
        align = 0 if fits_word else 1
        if target is address:
            builder.store(builder.load(type_, other, align=align), scalar)
        else:
            builder.store(builder.load(type_, scalar), other, align)
