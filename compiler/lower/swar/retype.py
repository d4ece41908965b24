"""`swar-legalize`, for values: phis, arguments and results take words, and the glue is deleted.

Before:
    define <8 x i8> @f(<8 x i8> %a, <8 x i8> %b) {
    entry:
    %a.w0 = bitcast <8 x i8> %a to i64
    %v8 = and i64 %a.w0, 9187201950435737471
    ...
    %r = bitcast i64 %r.w0 to <8 x i8>
    ret <8 x i8> %r

After:
    define i64 @f(i64 %a, i64 %b) {
    entry:
    %v8 = and i64 %a, 9187201950435737471
    ...
    ret i64 %r.w0
"""

from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr
from compiler.ir.types import Type, VectorType, is_aggregate
from compiler.ir.values import Constant, Value
from compiler.lower.legalize.breakdown import TypeBreakdown
from compiler.lower.legalize.memory import Place
from compiler.lower.legalize.splitter import Splitter
from compiler.lower.legalize.words import Words
from compiler.lower.swar.access import load_vector, store_vector
from compiler.lower.swar.find import only_forwards
from compiler.lower.swar.forms import Converter
from compiler.lower.swar.glue import Glue
from compiler.lower.swar.target import VectorTarget


class VectorSplitter(Splitter):
    def __init__(
        self,
        function: Function,
        ctx: Context,
        breakdown: TypeBreakdown,
        target: VectorTarget,
        glue: Glue,
    ) -> None:
        super().__init__(function, ctx, breakdown)
        self.convert = Converter(self.emit, target)
        self.glue = glue
        self._replacements: dict[Value, Value] = {}

    def rewrite(self, instr: Instr) -> bool:
        if instr in self.glue.part_of:
            vector, index = self.glue.part_of[instr]
            self.replace(instr, self.parts(vector)[index].value)
        elif instr in self.glue.made_of:
            parts = [self._replacements.get(part, part) for part in self.glue.made_of[instr]]
            self.define(instr, [self.emit.word(part) for part in parts])
        elif instr not in self.glue.instrs:
            # An instruction that still computes on vectors is one that SSE2 has: leave it.
            return (only_forwards(instr) or is_aggregate(instr.type)) and super().rewrite(instr)
        return True

    def replace(self, instr: Instr, value: Value) -> None:
        self._replacements[instr] = value
        super().replace(instr, value)

    def split_constant(self, constant: Constant) -> Words:
        return self.convert.parts(self.convert.constant(constant))

    def load_parts(self, type_: Type, place: Place) -> Words:
        assert isinstance(type_, VectorType)
        return self.convert.parts(load_vector(self.convert, type_, place))

    def store_parts(self, type_: Type, place: Place, parts: Words) -> None:
        assert isinstance(type_, VectorType)
        store_vector(self.convert, self.convert.from_parts(type_, parts), place)
