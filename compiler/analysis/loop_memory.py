"""What a loop reads and writes, and which instructions its first iteration is sure to run."""

from compiler.analysis.aliasing import MEMORY_OPS, Access, Aliasing
from compiler.analysis.dominators import dominators
from compiler.analysis.effects import is_math
from compiler.analysis.induction import always_ends
from compiler.analysis.locations import Location, accessed_type
from compiler.analysis.loops import Loop
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.types import Type

_MOST_COMPARED = 200  # with more accesses than this, only whole objects are told apart


class LoopMemory:
    def __init__(self, loop: Loop[Block], aliasing: Aliasing) -> None:
        self.loop = loop
        self.aliasing = aliasing
        self._tree = dominators(loop.header.function)
        self.accesses = {
            instr: aliasing.access(instr)
            for block in loop.blocks
            for instr in block.instrs
            if instr.op in MEMORY_OPS
        }
        self.has_calls = any(instr.op is Op.CALL and instr.has_effect for instr in self.accesses)
        self._writers = [(instr, a) for instr, a in self.accesses.items() if a.writes]
        self._certain = self._find_certain()

    def writer_of(self, reader: Access) -> Instr | None:
        """Something in the loop that may write what this reads."""
        place = reader.source if len(self._writers) <= _MOST_COMPARED else None
        for instr, access in self._writers:
            if access.writes & reader.reads and (
                place is None
                or (
                    access.may_write(place)
                    and any(access.may_supply(t, place) for t in reader.types)
                )
            ):
                return instr
        return None

    def stored_places(self) -> list[tuple[Location, list[Instr]]]:
        """Each place that is stored to, with all its loads and stores of that type."""
        groups: dict[tuple[Location, Type], list[Instr]] = {}
        for instr, access in self.accesses.items():
            place = access.source or access.target
            if place and instr.op is not Op.CALL and instr.block in self.loop.blocks:
                groups.setdefault((place, accessed_type(instr)), []).append(instr)
        return [
            (place, group)
            for (place, _), group in groups.items()
            if any(instr.op is Op.STORE for instr in group)
        ]

    def other_access(self, location: Location, group: list[Instr]) -> Instr | None:
        """Something in the loop, outside the group, that may touch this place."""
        own, exact = set(group), len(self.accesses) <= _MOST_COMPARED
        for instr, access in self.accesses.items():
            if instr in own or not (access.reads | access.writes) & location.objects:
                continue
            if not exact or access.may_read(location) or access.may_write(location):
                return instr
        return None

    def may_be_read_from(self, block: Block, location: Location) -> bool:
        """False if the block ends the program without reading the place, as a failed check does."""
        return block.instrs[-1].op is not Op.UNREACHABLE or any(
            instr.op in MEMORY_OPS and self.aliasing.access(instr).may_read(location)
            for instr in block.instrs
        )

    def always_runs(self, instr: Instr) -> bool:
        """Whether entering the loop means running it, with no output or fault on the way."""
        return instr in self._certain

    def _find_certain(self) -> set[Instr]:
        """Walk the loop in reverse postorder until the first iteration might exit, fault or hang.

        Whatever can run before a block is listed before it, or is in an inner loop whose header is.
        """
        loop, tree = self.loop, self._tree
        inner = {child.header: child for child in loop.children}
        certain: set[Instr] = set()
        seen: set[Block] = set()
        for block in loop.blocks:
            if block is not loop.header and any(
                pred not in seen and not tree.dominates(block, pred) for pred in block.preds
            ):
                break  # an irreducible cycle, which might never end
            seen.add(block)
            if all(tree.dominates(block, latch) for latch in loop.latches):
                for instr in block.instrs:
                    certain.add(instr)
                    if self._interrupts(instr):
                        break
            passed = inner[block].blocks if block in inner else [block]
            if not all(map(self._runs_through, passed)):
                break
            if block in inner and not always_ends(block.function, passed):
                break
        return certain

    def _runs_through(self, block: Block) -> bool:
        stays = all(succ in self.loop.blocks for succ in block.succs)
        return stays and not any(map(self._interrupts, block.instrs))

    def _interrupts(self, instr: Instr) -> bool:
        """Whether it may print, fault or never return."""
        if instr.op is not Op.CALL or not instr.has_effect:
            return False
        return not self.accesses[instr].target and not is_math(instr)
