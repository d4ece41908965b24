"""Checks that a `let` without a value is assigned before it is read, and once unless `mut`."""

from typing import NamedTuple

from compiler.frontend.rx import typed
from compiler.frontend.rx.semantics.checker import Checker
from compiler.frontend.rx.types import NEVER


class _State(NamedTuple):
    """Sets of variables, a bit for each. Where control cannot reach, both are empty."""

    unset: int = 0  # on some path
    set: int = 0  # on some path

    def join(self, other: "_State") -> "_State":
        return _State(self.unset | other.unset, self.set | other.set)


_UNREACHABLE = _State()


def check_initialisation(cx: Checker, body: typed.Body) -> None:
    _Flow(cx).after(body.value, _State())


class _Flow:
    def __init__(self, cx: Checker) -> None:
        self.cx = cx
        self.bits = {local: 1 << at for at, local in enumerate(cx.unassigned)}
        self.breaks: dict[typed.Label, _State] = {}
        self.continues: dict[typed.Label, _State] = {}
        self.assignments: list[tuple[typed.Assign, typed.Local]] = []  # to immutable variables

    def after(self, node: typed.Node | None, state: _State) -> _State:
        match node:
            case None:
                return state
            case typed.Variable() if state.unset & self.bits.get(node.local, 0):
                message = f"used binding `{node.local.name}` isn't initialized"
                self.cx.error(node.span, message, help="assign to it on every path that leads here")
            case typed.Assign(op="", target=typed.Variable(local=local)) if local in self.bits:
                return self.assign(node, local, self.after(node.value, state))
            case typed.Let(value=None):
                found = (n.local for n in typed.walk(node) if isinstance(n, typed.Bind))
                bits = sum(self.bits.get(local, 0) for local in found)
                return _State(state.unset | bits, state.set & ~bits)
            case typed.Let():
                state = self.after(node.value, state)
                self.after(node.otherwise, state)
                return state
            case typed.Binary(op="&&" | "||"):
                state = self.after(node.left, state)
                return state.join(self.after(node.right, state))
            case typed.If():
                ends = _UNREACHABLE
                for branch in node.branches:
                    state = self.after(branch.condition, state)
                    ends = ends.join(self.after(branch.body, state))
                return ends.join(self.after(node.otherwise, state))
            case typed.Match():
                state, ends = self.after(node.scrutinee, state), _UNREACHABLE
                for arm in node.arms:
                    ends = ends.join(self.after(arm, state))
                return ends
            case typed.While() | typed.Loop():
                return self.loop(node, state)
        for child in typed.children(node):
            state = self.after(child, state)
        if isinstance(node, typed.Break | typed.Continue):
            jumps = self.breaks if isinstance(node, typed.Break) else self.continues
            jumps[node.label] = state.join(jumps.get(node.label, _UNREACHABLE))
        if isinstance(node, typed.Block) and node.label:
            return state.join(self.breaks.get(node.label, _UNREACHABLE))
        return _UNREACHABLE if isinstance(node, typed.Expr) and node.type is NEVER else state

    def assign(self, node: typed.Assign, local: typed.Local, state: _State) -> _State:
        bit = self.bits[local]
        if not local.mutable:
            self.assignments.append((node, local))
            if state.set & bit:
                self.twice(node, local)
        return _State(state.unset & ~bit, state.set | bit)

    def loop(self, node: typed.While | typed.Loop, entry: _State) -> _State:
        first, exits = len(self.assignments), _UNREACHABLE
        state = entry
        if isinstance(node, typed.While):
            state = exits = self.after(node.condition, entry)
        again = self.after(node.body, state).join(self.continues.get(node.label, _UNREACHABLE))
        for assignment, local in self.assignments[first:]:
            if again.set & entry.unset & self.bits[local]:
                self.twice(assignment, local)
        exits = exits.join(self.breaks.get(node.label, _UNREACHABLE))
        return _State(exits.unset, exits.set | again.set)

    def twice(self, node: typed.Assign, local: typed.Local) -> None:
        message = f"cannot assign twice to immutable variable `{local.name}`"
        self.cx.error(node.span, message, help=f"declare it as `mut {local.name}`")
