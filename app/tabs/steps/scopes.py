"""Name lookup in one function: scopes open and close, and each name is sought from the inside."""

from collections import defaultdict

from app.rendering.graphs.shapes import shorten
from app.rendering.graphs.walkthrough import Frame, Piece, Table, TableRow, table
from compiler.support.diagnostics import Span
from compiler.trace.syntax_steps import Binding, ScopeStep, ScopeSteps

_MOST_LINES, _MOST_ITEMS, _LONGEST_LINE = 60, 6, 400
_OPENING = (
    "Scopes nest, so they form a stack. A name is sought from the innermost outwards, and the"
    " latest declaration wins. Functions and constants are entered before any body is read, and so"
    " may be used above their definitions."
)


class ScopeWalk:
    def __init__(self, log: ScopeSteps, lines: list[str]) -> None:
        self._log, self._lines, self._extent = log, lines, log.span
        self._items: defaultdict[int, list[int]] = defaultdict(list)
        for number, binding in enumerate(log.bindings):
            if not binding.is_variable:
                self._items[binding.scope].append(number)

    def __len__(self) -> int:
        return len(self._log.steps) + 1

    def stack(self, number: int) -> dict[int, list[int]]:
        """The scopes that are open after so many steps, outermost first, with their bindings."""
        log = self._log
        stack = {scope: list(self._items[scope]) for scope in range(log.outer)}
        for step in log.steps[:number]:
            if step.action == "open":
                stack[step.subject] = list(self._items[step.subject])
            elif step.action == "close":
                del stack[step.subject]
            elif step.action == "declare":
                stack[log.bindings[step.subject].scope].append(step.subject)
        return stack

    def frame(self, number: int) -> Frame:
        stack = self.stack(number)
        if number == 0:
            source = self._source(self._extent.line, [])
            return Frame(_OPENING, tables=[self._table(stack, None)], source=source)
        step = self._log.steps[number - 1]
        span, marked = step.span, [(step.span, "current")]
        if step.action == "open":
            marked = [(Span(span.line, span.column, span.line, span.column + 1), "current")]
        elif step.action == "close":
            marked = [(Span(span.end_line, span.end_column - 1, *span[2:]), "current")]
        elif step.action == "lookup" and (declared := self._log.bindings[step.subject].span):
            marked.append((declared, "concerned"))
        caption = self._caption(step, self.stack(number - 1))
        source = self._source(marked[0][0].line, marked)
        return Frame(caption, tables=[self._table(stack, step)], source=source)

    def _caption(self, step: ScopeStep, before: dict[int, list[int]]) -> str:
        log = self._log
        if step.action == "open":
            items = self._names(self._items[step.subject])
            caption = f"Open a scope: {log.scopes[step.subject]}."
            return caption + f" Its items are visible all through it: {items}." * bool(items)
        if step.action == "close":
            gone = before.pop(step.subject)
            names = {log.bindings[number].name for number in gone}
            back = [n for n in self._visible(before).values() if log.bindings[n].name in names]
            caption = (
                f"Close the scope ({log.scopes[step.subject]}), and forget {self._names(gone)}."
            )
            return caption + "".join(
                f" {_the(log.bindings[n])} is visible again." for n in back[:3]
            )
        binding = log.bindings[step.subject]
        if step.action == "declare":
            caption = f"Declare `{binding.name}` in the innermost scope, from here to its end."
            if (hidden := self._visible(before).get(binding.name)) is not None:
                caption += f" {_the(log.bindings[hidden])} is now shadowed."
            return caption
        passed = list(reversed(before)).index(binding.scope)
        where = "the innermost scope" if not passed else f"{passed} scope{'s' * (passed > 1)} out"
        caption = f"Look up `{binding.name}`: found {'in ' * (not passed)}{where}"
        kind = f"variable of type `{binding.meaning}`" if binding.is_variable else binding.meaning
        line = f", declared on line {binding.span.line}" if binding.span else ""
        return f"{caption} ({log.scopes[binding.scope]}). It is a {kind}{line}."

    def _visible(self, stack: dict[int, list[int]]) -> dict[str, int]:
        bindings = self._log.bindings
        return {bindings[number].name: number for held in stack.values() for number in held}

    def _names(self, numbers: list[int]) -> str:
        names = list(dict.fromkeys(f"`{self._log.bindings[n].name}`" for n in numbers))
        return ", ".join(names[:_MOST_ITEMS]) + " and more" * (len(names) > _MOST_ITEMS)

    def _table(self, stack: dict[int, list[int]], step: ScopeStep | None) -> Table:
        log, visible = self._log, self._visible(stack)
        current = step.subject if step and step.action in ("declare", "lookup") else None
        rows: list[TableRow] = []
        at = 0
        for scope, held in reversed(stack.items()):
            title = log.scopes[scope]
            # A file may have hundreds of items, and the library has more than this function uses.
            shown = held if scope >= log.outer else held[:_MOST_ITEMS] * (scope > 0)
            shown = [*shown, current] if current in held and current not in shown else shown
            for number in reversed(shown):
                binding = log.bindings[number]
                is_hidden = visible[binding.name] != number and number != current
                at = len(rows) if number == current else at
                line = str(binding.span.line) if binding.span else ""
                meaning = shorten(binding.meaning, 40) + " (shadowed)" * is_hidden
                style = "current" if number == current else "dim" * is_hidden
                rows.append(
                    TableRow([title, binding.name, meaning, line], style + " first" * bool(title))
                )
                title = ""
            is_partial = len(shown) < len(held) or scope == 0
            if title or is_partial:
                rows.append(TableRow([title, "…" * is_partial, "", ""], "first" * bool(title)))
        columns = ["scope", "name", "is", "line"]
        return table("Scopes, innermost first", columns, rows, lambda row: row, at)

    def _source(self, centre: int, marked: list[tuple[Span, str]]) -> dict[int, list[Piece]]:
        top, bottom = self._extent.line, min(self._extent.end_line, len(self._lines))
        first = max(top, min(centre - _MOST_LINES // 2, bottom + 1 - _MOST_LINES))
        shown = {}
        for number in range(first, min(first + _MOST_LINES, bottom + 1)):
            text, pieces, at = shorten(self._lines[number - 1], _LONGEST_LINE), [], 0
            for span, style in sorted(marked):
                if span.line == number and span.column > at:
                    end = span.end_column - 1 if span.end_line == number else len(text)
                    pieces += [
                        (text[at : span.column - 1], ""),
                        (text[span.column - 1 : end], style),
                    ]
                    at = end
            shown[number] = [*pieces, (text[at:], "")]
        return shown


def _the(binding: Binding) -> str:
    where = f"line {binding.span.line}" if binding.span else "the library"
    return f"The `{binding.name}` of {where}"
