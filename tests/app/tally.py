"""A plugin with a made-up language. Each line `tally N` prints the sum of the Ns so far."""

import re

from compiler import Builder, Diagnostic, Function, Op, SourceError, const
from compiler.frontend.front_end import FrontEnd
from compiler.frontend.language import Highlighting, Language
from compiler.frontend.languages import register_language
from compiler.ir.types import I32, VOID, FunctionType
from compiler.support.diagnostics import Span
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import INDENT, BlockRows, Listing, Row


class TallyFrontEnd(FrontEnd):
    def ast(self):
        self.tallies = []
        for number, line in enumerate(self.source.splitlines(), 1):
            span = Span(number, 1, number, len(line) + 1)
            if found := re.fullmatch(r"tally (\d+)", line):
                self.tallies.append((int(found[1]), span))
            elif line and not line.startswith("#"):
                raise SourceError(Diagnostic("expected `tally` and a number", span))

    def stage(self, name):
        if name == "ast":
            return self.ctx.stage(name, "frontend", self.tree)
        return super().stage(name)

    def tree(self):
        rows = [Row(1, "Program", "Program")]
        for id_, (amount, span) in enumerate(self.tallies, 2):
            rows.append(Row(id_, f"{INDENT}Tally {amount}", "Tally", span=span))
        return Snapshot("tree", "", [Listing("main", "", [BlockRows(0, "", rows)])])

    def lower(self):
        show = self.module.declare("printlnInt", FunctionType(VOID, (I32,), False))
        main = Function(self.module, "main", FunctionType(I32, (), False))
        builder, total = Builder(main.add_block("entry")), const(I32, 0)
        for amount, span in self.tallies:
            builder.span = span
            total = builder.binary(Op.ADD, total, const(I32, amount), "total")
            builder.call(show, [total])
        builder.ret(const(I32, 0))


register_language(
    Language(
        name="tally",
        title="Tally marks",
        suffixes=(".tally",),
        sign=r"^tally \d",
        front_end=TallyFrontEnd,
        highlighting=Highlighting(
            line_comment="#",
            rules=((r"#.*", "comment"), (r"tally\b", "keyword"), (r"\d+", "number")),
            lexer="python",
        ),
    )
)
