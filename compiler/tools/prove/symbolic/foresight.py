"""Guesses, during the earlier side's walk, which way a new branch of the later side will go.

The walk follows both ways, so a wrong guess only makes the proof fail.
"""

from compiler.ir.nodes import Block, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.values import Constant, Value
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.operations import Datum, operate
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.shapes import is_same
from compiler.tools.prove.symbolic.graph import identity, kind_of
from compiler.tools.prove.symbolic.sides import World
from compiler.tools.prove.verdicts import UnmodelledError
from compiler.trace.rows import Origin


class Foresight:
    def __init__(self, world: World) -> None:
        self._world = world
        params = zip(world.pair.before.params, world.arguments, strict=True)
        self._latest: dict[Origin, tuple[Local, Datum]] = {identity(p): (p, v) for p, v in params}

    def note(self, row: Local, value: Datum) -> None:
        self._latest[identity(row)] = row, value

    def goes_to(self, source: Block, target: Block) -> Term:
        branch = source.terminator
        if branch.op is not Op.BR or not branch.args:
            return t.TRUE
        condition: Term = self._value(branch.args[0])
        return condition if branch.blocks[0] is target else t.not_(condition)

    def _value(self, value: Value) -> Datum:
        """A row that is no copy of an earlier one is worked out from its operands."""
        if isinstance(value, Constant):
            return self._world.constants[value]
        assert isinstance(value, Local)
        for origin in (identity(value), *getattr(value, "origins", ())[:1]):
            row, found = self._latest.get(origin, (value, None))
            if found is not None and is_same(row.type, value.type):
                return found
        if not isinstance(value, Instr) or value.op is Op.PHI or kind_of(value) != "pure":
            raise UnmodelledError("a new branch that depends on more than arithmetic")
        operands = [self._value(arg) for arg in value.args[value.op is Op.CALL :]]
        return operate(value, operands, self._world.layout)
