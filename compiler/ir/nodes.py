"""Instructions, blocks, functions and modules in SSA form.

Read the fields freely, but edit only through the methods: they keep both ends of every use and
edge in step, and count the versions that tell the driver what changed and which analyses are stale.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from compiler.ir import intrinsics
from compiler.ir.facts import IN_ARRAY, Fact
from compiler.ir.journal import Journal
from compiler.ir.layout import Layout
from compiler.ir.ops import Op
from compiler.ir.types import VOID, FunctionType, StructType, Type, spell
from compiler.ir.values import Global, Symbol, Value
from compiler.support.diagnostics import Span
from compiler.trace.rows import BlockRows, Origin, Row

_T = TypeVar("_T")
_MAX_ORIGINS = 6
_NEARBY = 64  # instructions
_LONGEST_NAME = 200  # LLVM refuses a local name of over 1,024 bytes


class ParamAttrs(NamedTuple):
    """What the calling convention needs to know about an argument or a result."""

    extend: str = ""  # "signext" or "zeroext"
    byval: Type | None = None
    sret: Type | None = None
    align: int = 0


PLAIN = ParamAttrs()


def origins_of(node: Instr | Block) -> tuple[Origin, ...]:
    """The `origins` of something made from `node`: itself, then its ancestors, the oldest last."""
    origins = ((node.function.name, node.id), *node.origins)
    return origins if len(origins) <= _MAX_ORIGINS else (*origins[:-2], origins[-1])


class Local(Value):
    """A value of one function. `users` is an ordered set; `variable` is its name in the source."""

    __slots__ = ("function", "id", "name", "span", "users", "variable")

    function: Function
    id: int
    name: str
    span: Span | None
    users: dict[Instr, None]
    variable: str

    def replace_uses(self, new: Value) -> None:
        if new is self:
            return
        if journal := self.function.module.journal:
            journal.replaced(self, new)
        users, self.users = self.users, {}
        for user in users:
            user.args = [new if arg is self else arg for arg in user.args]
            user.row = None
        if isinstance(new, Local):
            new.users.update(users)
            new.variable = new.variable or self.variable
        if users:
            self.function.version += 1


class Param(Local):
    __slots__ = ("attrs",)

    def __init__(self, function: Function, type_: Type, name: str, attrs: ParamAttrs) -> None:
        self.function = function
        self.type = type_
        self.attrs = attrs
        self.id = function.new_id()
        self.name, self.ref = function.new_name(name, self.id)
        self.span = function.span
        self.users = {}
        self.variable = ""


class Instr(Local):
    """One class for every opcode; ops.py says which fields each uses. A Builder makes them."""

    __slots__ = (
        "align",
        "args",
        "attrs",
        "block",
        "blocks",
        "element",
        "erased",
        "fact",
        "indices",
        "op",
        "origins",
        "predicate",
        "row",
        "volatile",
    )

    def __init__(
        self, block: Block, op: Op, type_: Type, args: list[Value], name: str = ""
    ) -> None:
        self.function = function = block.function
        self.block = block
        self.op = op
        self.type = type_
        self.args = args
        self.id = function.new_id()
        self.name, self.ref = ("", "") if type_ is VOID else function.new_name(name, self.id)
        self.span = None
        self.origins: tuple[Origin, ...] = ()
        self.users = {}
        self.variable = ""
        self.blocks: tuple[Block, ...] = ()
        self.predicate = ""
        self.element: Type = VOID
        self.indices: tuple[int, ...] = ()
        self.attrs: tuple[ParamAttrs, ...] = ()  # lines up with `args`; the first is the result's
        self.align = 0  # 0: the type's own
        self.volatile = False
        self.fact: Fact | None = None
        self.erased = False
        self.row: Row | None = None  # the printer's cache
        for arg in args:
            if isinstance(arg, Local):
                arg.users[self] = None

    @property
    def callee(self) -> Function | None:
        """The function that a direct call reaches. None for a weak one, which may be replaced."""
        if self.op is Op.CALL:
            target = self.args[0]
            if (
                isinstance(target, Function)
                and target.signature is self.element
                and not target.weak
            ):
                return target
        return None

    @property
    def intrinsic(self) -> str | None:
        callee = self.callee
        return callee.intrinsic if callee else None

    @property
    def has_effect(self) -> bool:
        """Whether it must run even if nothing uses its value."""
        op = self.op
        if op is Op.CALL:
            return self.intrinsic not in intrinsics.PURE
        return op.has_effect or self.volatile

    def touch(self) -> None:
        """Call this after assigning a plain field (`op`, `predicate`, `element`, `align`, …)."""
        self.set_fact(None)

    def set_fact(self, fact: Fact | None) -> None:
        """Every other edit drops the fact, since it may no longer be true."""
        self.fact, self.row = fact, None
        self.function.version += 1

    def set_equal_arg(self, index: int, value: Value) -> None:
        """`set_arg` for a value that is known to be equal, so that the fact still holds."""
        fact = self.fact
        self.set_arg(index, value)
        self.fact = fact

    def set_arg(self, index: int, value: Value) -> None:
        old = self.args[index]
        if old is value:
            return
        self.args[index] = value
        if isinstance(old, Local) and old not in self.args:
            del old.users[self]
        if isinstance(value, Local):
            value.users[self] = None
        self.touch()

    def set_args(self, args: Iterable[Value]) -> None:
        new = list(args)
        self._drop_uses()
        self.args = new
        for arg in new:
            if isinstance(arg, Local):
                arg.users[self] = None
        self.touch()

    def replace_arg(self, old: Value, new: Value) -> None:
        self.set_args([new if arg is old else arg for arg in self.args])

    def set_blocks(self, blocks: Iterable[Block]) -> None:
        """Set a terminator's targets or a phi's predecessors. The targets' phis are left alone."""
        new = tuple(blocks)
        if self.op.is_terminator:
            for target in new:
                target.count_edge(self.block, 1)
            for target in self.blocks:
                target.count_edge(self.block, -1)
        self.blocks = new
        self.touch()

    def replace_block(self, old: Block, new: Block) -> None:
        self.set_blocks([new if block is old else block for block in self.blocks])

    def incoming(self, pred: Block) -> Value:
        return self.args[self.blocks.index(pred)]

    def add_incoming(self, value: Value, pred: Block) -> None:
        self.args.append(value)
        self.blocks += (pred,)
        if isinstance(value, Local):
            value.users[self] = None
        self.touch()

    def remove_incoming(self, pred: Block) -> None:
        index = self.blocks.index(pred)
        self.blocks = self.blocks[:index] + self.blocks[index + 1 :]
        old = self.args.pop(index)
        if isinstance(old, Local) and old not in self.args:
            del old.users[self]
        self.touch()

    def move_before(self, anchor: Instr) -> None:
        if journal := self.function.module.journal:
            journal.moved(self)
        del self.block.instrs[self.block.index(self)]
        self.block = anchor.block
        self.block.instrs.insert(self.block.index(anchor), self)
        if self.fact and self.fact is not IN_ARRAY:  # it may now run where it did not
            self.touch()
        self.function.version += 1

    def replace_with(self, value: Value) -> None:
        self.replace_uses(value)
        self.erase()

    def erase(self) -> None:
        """Linear in the block's length: `Function.erase_all` is for many at once."""
        del self.block.instrs[self.block.index(self)]
        self.unlink()

    def unlink(self) -> None:
        """Remove its uses and edges. The caller takes it out of its block's list."""
        self._drop_uses()
        if self.blocks and self.op.is_terminator:
            for target in self.blocks:
                target.count_edge(self.block, -1)
        self.erased = True
        self.function.version += 1

    def _drop_uses(self) -> None:
        for arg in self.args:
            if isinstance(arg, Local):
                arg.users.pop(self, None)


def made_by(value: Value, op: Op) -> Instr | None:
    return value if type(value) is Instr and value.op is op else None


class Block:
    """Phis first, a terminator last. `preds` counts the edges from each predecessor."""

    __slots__ = (
        "_found",
        "function",
        "id",
        "instrs",
        "listing",
        "name",
        "origins",
        "preds",
        "ref",
        "span",
    )

    def __init__(self, function: Function, name: str) -> None:
        self.function = function
        self.id = function.new_id()
        self.name, self.ref = function.new_name(name or f"bb{self.id}", self.id)
        self.instrs: list[Instr] = []
        self.preds: dict[Block, int] = {}
        self.span: Span | None = None
        self.origins: tuple[Origin, ...] = ()
        self.listing: BlockRows | None = None  # the printer's cache
        self._found = (0, 0)

    def __repr__(self) -> str:
        return self.ref

    @property
    def terminator(self) -> Instr:
        return self.instrs[-1]

    @property
    def is_terminated(self) -> bool:
        return bool(self.instrs) and self.instrs[-1].op.is_terminator

    @property
    def succs(self) -> tuple[Block, ...]:
        """Each successor once."""
        targets = self.instrs[-1].blocks
        if len(targets) < 2 or (len(targets) == 2 and targets[0] is not targets[1]):
            return targets
        return tuple(dict.fromkeys(targets))

    def phis(self) -> list[Instr]:
        count = 0
        for instr in self.instrs:
            if instr.op is not Op.PHI:
                break
            count += 1
        return self.instrs[:count]

    def index(self, instr: Instr) -> int:
        """The search spreads from two earlier answers. So edits along a long block take linear
        time, even in turn with edits at another place, such as among its slots."""
        instrs, reach = self.instrs, _NEARBY
        while reach < len(instrs):
            for near, other in (self._found, self._found[::-1]):
                with suppress(ValueError):
                    found = instrs.index(instr, max(0, near - reach), near + reach)
                    self._found = (found, other if reach == _NEARBY else near)
                    return found
            reach *= 4
        self._found = (instrs.index(instr), self._found[0])
        return self._found[0]

    def count_edge(self, pred: Block, change: int) -> None:
        before = self.preds.get(pred, 0)
        if before + change:
            self.preds[pred] = before + change
        else:
            del self.preds[pred]
        if before > 1 or before + change > 1:  # LLVM's text repeats a phi's entry for each edge
            for phi in self.phis():
                phi.row = None
        self.function.cfg_version += 1

    def take_tail(self, source: Block, start: int = 0) -> None:
        """Move `source.instrs[start:]`, which ends in its terminator, to the end of this block."""
        moved = source.instrs[start:]
        del source.instrs[start:]
        for instr in moved:
            instr.block = self
        self.instrs += moved
        for target in moved[-1].blocks:
            target.count_edge(source, -1)
            target.count_edge(self, 1)
        for target in self.succs:
            for phi in target.phis():
                phi.replace_block(source, self)
        self.function.version += 1


class Function(Symbol):
    """A definition, or without blocks a declaration.

    `attrs` holds any of `noinline`, `alwaysinline`, `noreturn`, `returns_twice` and `cold`. Values
    and blocks take their ids from one counter and their names from one set. Neither is ever reused.

    A `library` function is not the user's: it comes from a header or a standard library. Its code
    has no spans, and views fold it away.
    """

    __slots__ = (
        "_analyses",
        "_names",
        "align",
        "attrs",
        "blocks",
        "cfg_version",
        "intrinsic",
        "library",
        "module",
        "next_id",
        "params",
        "result_attrs",
        "signature",
        "span",
        "version",
    )

    def __init__(
        self,
        module: Module,
        name: str,
        signature: FunctionType,
        param_names: Sequence[str] = (),
        param_attrs: Sequence[ParamAttrs] = (),
        *,
        internal: bool = False,
        attrs: Iterable[str] = (),
        span: Span | None = None,
    ) -> None:
        super().__init__(name, internal)
        self.module = module
        self.signature = signature
        self.attrs = frozenset(attrs)
        self.align = 0  # of its address, if more than the target gives anyway
        self.result_attrs = PLAIN
        self.span = span
        self.library = False
        self.intrinsic = intrinsics.intrinsic_of(name)
        self.blocks: list[Block] = []
        self.next_id = 1
        self.version = 0
        self.cfg_version = 0
        self._names: set[str] = set()
        self._analyses: dict[Callable[[Function], Any], tuple[int, Any]] = {}
        names = param_names or [""] * len(signature.params)
        flags = param_attrs or [PLAIN] * len(signature.params)
        self.params = [Param(self, *p) for p in zip(signature.params, names, flags, strict=True)]
        module.functions[name] = self

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    def instrs(self) -> list[Instr]:
        """A copy, so that the caller may edit while it walks."""
        return [instr for block in self.blocks for instr in block.instrs]

    def calls(self) -> list[Instr]:
        """The list is shared: do not edit it."""
        return self.analysis(_calls)

    def calls_returns_twice(self) -> bool:
        """Whether it calls `setjmp` or its like, so that control may arrive where no edge leads."""
        return any(
            isinstance(callee := call.args[0], Function) and "returns_twice" in callee.attrs
            for call in self.calls()
        )

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def new_name(self, hint: str, id_: int) -> tuple[str, str]:
        """An unused name like `hint`, and its printed form."""
        name = hint[:_LONGEST_NAME] or f"v{id_}"
        if name in self._names:
            stem, _, suffix = name.rpartition(".")
            name = f"{stem if stem and suffix.isdigit() else name}.{id_}"
            while name in self._names:
                name += "_"
        self._names.add(name)
        is_plain = not hint or spell(hint) == hint  # hints repeat, so their spellings are cached
        return name, f"%{name if is_plain else spell(name)}"

    def add_block(self, name: str = "", after: Block | None = None) -> Block:
        block = Block(self, name)
        self.blocks.insert(self.blocks.index(after) + 1 if after else len(self.blocks), block)
        self.touch_cfg()
        return block

    def set_block_order(self, blocks: list[Block]) -> None:
        if blocks != self.blocks:
            self.blocks = blocks
            self.touch_cfg()

    def remove_blocks(self, blocks: Iterable[Block]) -> None:
        """Delete blocks that nothing else jumps to, and their entries in surviving phis."""
        dead = dict.fromkeys(blocks)
        if not dead:
            return
        for block in dead:
            for succ in block.succs if block.is_terminated else ():
                for phi in succ.phis() if succ not in dead else ():
                    if block in phi.blocks:
                        phi.remove_incoming(block)
            for instr in block.instrs:
                instr.unlink()
            block.instrs = []
        self.blocks = [block for block in self.blocks if block not in dead]
        self.touch_cfg()

    def erase_all(self, instrs: Iterable[Instr]) -> None:
        touched: dict[Block, None] = {}
        for instr in instrs:
            if not instr.erased:
                instr.unlink()
                touched[instr.block] = None
        for block in touched:
            block.instrs = [instr for instr in block.instrs if not instr.erased]

    def move_slots_to_top(self, slots: Iterable[Instr]) -> None:
        """Put those of these fixed-size slots that are in the entry block at its start."""
        if chosen := set(slots):
            self.entry.instrs.sort(key=lambda instr: instr not in chosen)
            self.version += 1

    def touch(self) -> None:
        """Call this after assigning the signature, parameters or attributes."""
        self.version += 1

    def touch_cfg(self) -> None:
        self.version += 1
        self.cfg_version += 1

    def cfg_analysis(self, compute: Callable[[Function], _T]) -> _T:
        """`compute(self)`, remembered until a block or an edge changes."""
        return self._remembered(compute, self.cfg_version)

    def analysis(self, compute: Callable[[Function], _T]) -> _T:
        """`compute(self)`, remembered until anything in the function changes."""
        return self._remembered(compute, self.version)

    def _remembered(self, compute: Callable[[Function], _T], version: int) -> _T:
        known = self._analyses.get(compute)
        if known is None or known[0] != version:
            known = self._analyses[compute] = (version, compute(self))
        result: _T = known[1]
        return result


def _calls(function: Function) -> list[Instr]:
    call = Op.CALL
    return [instr for block in function.blocks for instr in block.instrs if instr.op is call]


class Module:
    """All that a module means is in its printed text, so any stage can be pasted in as input."""

    def __init__(self) -> None:
        self.structs: dict[str, StructType] = {}
        self.globals: dict[str, Global] = {}
        self.functions: dict[str, Function] = {}
        self.layout = Layout()
        self.journal: Journal | None = None

    def definitions(self) -> list[Function]:
        return [function for function in self.functions.values() if function.blocks]

    def weak_declarations(self) -> list[str]:
        symbols: list[Symbol] = [f for f in self.functions.values() if not f.blocks]
        symbols += [variable for variable in self.globals.values() if variable.init is None]
        return [symbol.name for symbol in symbols if symbol.weak]

    def declare(self, name: str, signature: FunctionType, attrs: Iterable[str] = ()) -> Function:
        """The function of this name, declared now if the module lacks it."""
        return self.functions.get(name) or Function(self, name, signature, attrs=attrs)

    def add_global(self, variable: Global) -> Global:
        self.globals[variable.name] = variable
        return variable

    def unused_name(self, hint: str) -> str:
        name, count = hint, len(self.globals)
        while name in self.globals or name in self.functions:
            name, count = f"{hint}.{count}", count + 1
        return name
