"""The names inside one function, which may be used before they are defined."""

from typing import NoReturn

from compiler.frontend.llvm_ir.tokens import Cursor, Name, read_name
from compiler.ir.nodes import Block, Function, Local
from compiler.ir.types import Type
from compiler.ir.values import Value, zero
from compiler.support.diagnostics import did_you_mean


class _Forward(Local):
    """Stands in for a value until its definition is read."""

    __slots__ = ("first_use", "value")

    def __init__(self, function: Function, type_: Type, token: str, first_use: int) -> None:
        self.function = function
        self.type = type_
        self.ref = token
        self.users = {}
        self.variable = ""
        self.first_use = first_use
        self.value: Value | None = None


def value_name(written: Name) -> str:
    """Numbered values must count upwards in LLVM's text, so we name them instead."""
    return f"v{written}" if isinstance(written, int) else written


class Scope:
    def __init__(self, cursor: Cursor, function: Function) -> None:
        self.cursor = cursor
        self.function = function
        self._values: dict[Name, Value] = {}
        self._forward: dict[Name, _Forward] = {}
        self._blocks: dict[Name, Block] = {}
        self._unplaced: dict[Name, int] = {}  # blocks named so far only as targets
        self._placed: list[Block] = []
        self._next_number = 0

    def _claim(self, written: Name | None, at: int) -> Name:
        """The name of a new definition. One that has none gets the next number."""
        name = self._next_number if written is None else written
        if isinstance(name, int):
            self._next_number = name + 1
        if name in self._values or (name in self._blocks and name not in self._unplaced):
            self.cursor.fail(f"%{name} is defined twice; in SSA form each name is set once", at)
        return name

    def define(self, written: Name | None, value: Value, at: int) -> None:
        name = self._claim(written, at)
        self._values[name] = value
        if forward := self._forward.pop(name, None):
            if forward is value:
                self.cursor.fail(f"%{name} is a copy of itself", at)
            if value.type is not forward.type:
                self._wrong_type(forward.ref, value, forward.type, forward.first_use)
            forward.replace_uses(value)
            forward.value = value

    def value(self, type_: Type) -> Value:
        cursor = self.cursor
        at = cursor.position
        token, cursor.position = cursor.tokens[at], at + 1
        name = read_name(token[1:])
        found = self._values.get(name) or self._forward.get(name)
        if found is None:
            found = self._forward[name] = _Forward(self.function, type_, token, at)
        while type(found) is _Forward and found.value:
            found = found.value
        if found.type is not type_:
            self._wrong_type(token, found, type_, at)
        return found

    def _wrong_type(self, token: str, value: Value, wanted: Type, at: int) -> NoReturn:
        self.cursor.fail(f"expected `{wanted}`, but {token} has the type `{value.type}`", at)

    def target(self) -> Block:
        if not self.cursor.peek().startswith("%"):
            self.cursor.expected("a block's name, such as `%exit`")
        at, name = self.cursor.position, read_name(self.cursor.take()[1:])
        if name not in self._blocks:
            self._unplaced[name] = at
        return self._block(name)

    def _block(self, name: Name) -> Block:
        if name not in self._blocks:
            numbered = f"bb{name}" if self._placed else "entry"
            self._blocks[name] = self.function.add_block(
                numbered if isinstance(name, int) else name
            )
        return self._blocks[name]

    def place_block(self, written: Name | None, at: int) -> Block:
        name = self._claim(written, at)
        self._unplaced.pop(name, None)
        block = self._block(name)
        block.span = self.cursor.span(at)
        self._placed.append(block)
        return block

    def finish(self, skipped: list[Name]) -> None:
        """`skipped` names values whose definitions never run and were not read."""
        for name in skipped:
            if unread := self._forward.pop(name, None):
                unread.replace_uses(zero(unread.type))
        for name, at in self._unplaced.items():
            placed = [known for known in self._blocks if known not in self._unplaced]
            self.cursor.fail(f"there is no block %{name}", at, _suggestion(name, placed))
        for name, forward in self._forward.items():
            help_ = _suggestion(name, list(self._values))
            self.cursor.fail(f"{forward.ref} is never defined", forward.first_use, help_)
        self.function.set_block_order(self._placed)


def _suggestion(name: Name, known: list[Name]) -> str:
    return did_you_mean(f"%{name}", (f"%{other}" for other in known))
