"""Records a log's steps as stages."""

import re

from compiler.driver.context import Context
from compiler.frontend.dump.modules import MODULE, LoggedModule, ir_stages, why_not_whole
from compiler.frontend.dump.text import as_printed
from compiler.llvm.bridge.syntax import count_mentions, substitute, unquote
from compiler.llvm.logs.changes import Changes, Step
from compiler.llvm.logs.lines import read_lines, read_machine_lines
from compiler.llvm.logs.matching import History
from compiler.llvm.logs.sections import Section, Text, sections
from compiler.support.diagnostics import Diagnostic, Severity, SourceError, Span
from compiler.trace.manifest import Form, Phase
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import Listing

_MOST_IDLE_STEPS = 40  # a student's passes are all listed; LLVM has hundreds that change nothing
# Each stage lists every function, so these two bound the manifest.
_MOST_STAGES = 2000
_MOST_ENTRIES = 1_000_000
_HIDDEN = r",? ![\w.-]+ !\d+| #\d+"
_HEADING = "`; *** IR Dump After NAME ***`"


def replay(log: str, ctx: Context) -> None:
    ctx.begin_work("read-log")
    log = as_printed(log)
    found = _complete_sections(log, ctx)
    changes = Changes(found)
    if not (changes.ir.texts or changes.ir.steps or changes.machine.texts):
        raise SourceError(_nothing_in(log, found))
    if len(changes.modules) > 1:
        message = (
            f"the log has {len(changes.modules)} modules, which are shown as one and cannot be run;"
            " rustc writes one with `-C codegen-units=1`"
        )
        ctx.diagnostics.append(Diagnostic(message, severity="notice"))
    if changes.unseen:
        message = (
            f"what `{changes.unseen[0]}` did last is not shown: the log has only a loop's blocks"
        )
        ctx.diagnostics.append(
            Diagnostic(f"{message}; `-print-module-scope` prints more", severity="notice")
        )
    steps = changes.ir.steps + changes.machine.steps
    idle = sum(not (step.functions or step.gone) for step in steps)
    stages = _Stages(ctx, lists_idle=idle <= _MOST_IDLE_STEPS, one_module=len(changes.modules) < 2)
    if stages.record("ir", changes.ir.steps):
        stages.record("machine", changes.machine.steps)
    assert ctx.recorder
    if len(changes.modules) < 2 and (reason := why_not_whole(ir_stages(ctx.recorder.manifest))):
        message = f"Cost, bisect and Prove need whole modules, but {reason}"
        ctx.diagnostics.append(Diagnostic(message, severity="notice"))


def _say(ctx: Context, message: str, line: int, severity: Severity) -> None:
    ctx.diagnostics.append(Diagnostic(message, Span(line, 1, line, 1), severity))


def _nothing_in(log: str, found: list[Section]) -> Diagnostic:
    if "*** IR for function" in log or re.search(r"(?m)^[-+](?:define|  %)", log):
        message = "this log has diffs, and not the IR itself"
        return Diagnostic(message, help="make it with `-print-changed` or `-print-changed=quiet`")
    if found or "*** IR Dump" in log:
        return Diagnostic("no heading of this log has a whole function under it")
    help_ = "`-print-after-all` and `-print-changed` write them to standard error: add `2> my.log`"
    return Diagnostic(f"this log has no heading such as {_HEADING}", help=help_)


def _complete_sections(log: str, ctx: Context) -> list[Section]:
    found = list(sections(log))
    if "*** IR for function" in log:
        raise SourceError(_nothing_in(log, found))
    if found and _is_cut_short(found, log):
        message = "the log is cut short: its last dump is left out"
        _say(ctx, message, found.pop().heading_line, "warning")
    if broken := [section for section in found if section.broken]:
        more = f", and so are {len(broken) - 1} more" * (len(broken) > 1)
        message = f"a function under this heading has no end, so the dump is left out{more}"
        _say(ctx, message, broken[0].heading_line, "warning")
    return [section for section in found if not section.broken]


def _is_cut_short(found: list[Section], log: str) -> bool:
    """A module that ends between two functions would look as if the pass had deleted the rest."""
    *earlier, last = found
    tail = log[log.rfind("\n") + 1 :]
    if last.broken or (last.kind == "loop" and tail):
        return True
    before = next((s for s in reversed(earlier) if s.module_id == last.module_id != ""), None)
    if last.kind != "ir" or not last.module_id or not before:
        return False
    for mark in ("\nattributes #", "\n!"):
        if mark in before.text and mark not in last.text and before.functions:
            return True
    names = list(before.functions)
    lost = names[len(last.functions) :] if names[: len(last.functions)] == [*last.functions] else []
    if any(
        not re.search(r"define (?:internal|private|linkonce)", before.functions[f].text)
        for f in lost
    ):
        return True
    if lost and not set(lost).isdisjoint(map(unquote, count_mentions(last.text))):
        return True
    if tail.startswith(("!", "attributes", "declare")):
        return f"\n{tail}\n" not in before.text
    return not set(re.findall(r"!\d+|#\d+", last.text)) <= set(
        re.findall(r"\n(?:attributes )?([!#]\d+) =", last.text)
    ) and bool(re.search(r"\n(?:attributes #|!)\d+ =", before.text))


class _Stages:
    def __init__(self, ctx: Context, *, lists_idle: bool, one_module: bool) -> None:
        assert ctx.recorder
        self._ctx, self._recorder = ctx, ctx.recorder
        self._lists_idle, self._one_module = lists_idle, one_module
        self._histories: dict[str, History] = {}
        self._listings: dict[str, Listing] = {}
        self._offsets: dict[str, list[int]] = {}
        self._outside: list[str] = []
        self._preamble = ""
        self._entries = 0

    def record(self, form: Form, steps: list[Step]) -> bool:
        """Whether there was room for them all."""
        self._listings, self._preamble = {}, ""
        for history in self._histories.values():
            history.start_over()
        stages = self._recorder.manifest.stages
        for step in steps:
            if len(stages) >= _MOST_STAGES or self._entries > _MOST_ENTRIES:
                line = max([text.line for text in step.functions.values()], default=1) or 1
                message = f"only the first {len(stages):,} stages are shown"
                _say(
                    self._ctx,
                    f"{message}: `-filter-print-funcs` makes a shorter log",
                    line,
                    "warning",
                )
                return False
            self._step(form, step)
        return True

    def _step(self, form: Form, step: Step) -> None:
        ctx, stages = self._ctx, self._recorder.manifest.stages
        changed = [f for f, text in step.functions.items() if self._update(form, f, text)]
        for function in step.gone:
            self._listings.pop(function, None)
        preamble, module = self._preamble, step.module
        if module and module.outside != self._outside:
            self._outside = module.outside
            self._preamble = "".join(f"{substitute(_HIDDEN, '', s)}\n" for s in module.outside)
        is_idle = not (changed or step.gone or preamble != self._preamble)
        if is_idle and (not stages or not self._lists_idle or step.name == "unprinted"):
            if stages and module and self._one_module and MODULE not in stages[-1].attachments:
                # It shows the whole module as the stage before it left it.
                stages[-1].attachments[MODULE] = {"": self._recorder.put(self._logged(module))}
            return
        self._entries += len(self._listings)
        phase: Phase = "backend" if form == "machine" else "optimize" if stages else "frontend"
        snapshot = Snapshot(form, self._preamble, list(self._listings.values()))
        with ctx.stage(step.name, phase, lambda: snapshot):
            if module and self._one_module:
                ctx.attach(MODULE, "", self._logged(module))
            for function in changed:
                if note := step.notes.get(function) or step.title:
                    ctx.remark_row(function, None, note, kind="note")
            for function in step.gone:
                ctx.notes.removed[function] = f"gone from the module by the end of {step.name}"

    def _logged(self, module: Section) -> LoggedModule:
        for function, text in module.functions.items():
            if function not in self._offsets:
                self._offsets[function] = [at for at, _, _ in read_lines(text.text)[0]]
        lines = {f: (text.line, self._offsets[f]) for f, text in module.functions.items()}
        return LoggedModule(module.text, module.line, lines)

    def _update(self, form: Form, function: str, text: Text) -> bool:
        """Whether its rows differ from those that it had."""
        history = self._histories.get(function) or History(function)
        self._histories[function] = history
        read = read_lines(text.text) if form == "ir" else read_machine_lines(function, text.text)
        self._offsets.pop(function, None)
        if text.line:
            self._offsets[function] = [at for at, _, _ in read[0]]
        new, old = history.listing(*read, text.line), self._listings.get(function)
        if old and _contents(old) == _contents(new):
            return False
        self._listings[function] = new
        return True


def _contents(listing: Listing) -> object:
    return listing.header, [
        (block.id, block.label, block.edges, [(row.id, row.text) for row in block.rows])
        for block in listing.blocks
    ]
