"""The bodies of the API's requests and answers."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from app.api.options import NewOptions
from app.errors import InvalidError
from app.limits import LIMIT_NAMES
from app.service.compiled import Compiled
from app.tabs.diff.view import DiffLine
from compiler.support.diagnostics import Diagnostic, Severity, UsageError
from compiler.support.options import (
    CostModel,
    Engine,
    LanguageName,
    RunOptions,
    TargetName,
)
from compiler.tools.debug.states import (
    MOST_MEMORY_BYTES,
    MOST_STATES,
    Address,
    Answer,
    Ending,
    Move,
    State,
    StepNumber,
)
from compiler.trace.manifest import Failure, Lane, Phase, Remark

LimitName = Literal[LIMIT_NAMES]  # type: ignore[valid-type]
LoweredLimits = dict[LimitName, Annotated[float, Meta(gt=0)]]


class NewCompilation(Struct, forbid_unknown_fields=True):
    """Without `language`, it is detected from the text. `limits` can lower the server's limits.

    `bitcode`, in Base64, may stand in place of `source`.
    """

    source: str | None = None
    bitcode: bytes | None = None
    language: LanguageName | None = None
    options: NewOptions | None = None  # type: ignore[valid-type]
    limits: LoweredLimits | None = None


class _RunSettings(Struct, forbid_unknown_fields=True):
    stdin: str | None = None
    gc_stress: bool | None = None
    heap_limit: Annotated[int, Meta(ge=1)] | None = None
    cost_model: CostModel | None = None
    l1_bytes: int | None = None
    l1_ways: int | None = None
    l1_penalty: int | None = None
    l2_bytes: int | None = None
    l2_ways: int | None = None
    l2_penalty: int | None = None
    line_bytes: int | None = None
    predictor_entries: int | None = None
    history_bits: int | None = None
    branch_penalty: int | None = None

    @property
    def options(self) -> RunOptions:
        given = {name: getattr(self, name, None) for name in RunOptions.__struct_fields__}
        options = RunOptions(**{name: value for name, value in given.items() if value is not None})
        try:
            options.check()
        except UsageError as error:
            raise InvalidError(f"{error}.") from None
        return options


class NewRun(_RunSettings):
    """`target` defaults to the compilation's, and is x86-64 on the native engine."""

    engine: Engine | None = None
    target: TargetName | None = None
    limits: LoweredLimits | None = None


class NewComparison(_RunSettings, kw_only=True):
    """`a` is the id of the reference's compilation."""

    a: str


class OfferBody(Struct):
    """Options that would serve better. An empty value stands for the default."""

    label: str
    options: dict[str, str]


class NewState(Struct, forbid_unknown_fields=True):
    """Without `step`, a run that faults is at its fault and any other at its start. `move` is made
    from there. With `before` or `after`, even 0, the answer has `states` with every detail.
    """

    stdin: str | None = None
    step: StepNumber | None = None
    move: Move | None = None
    before: Annotated[int, Meta(ge=0, le=MOST_STATES // 2)] | None = None
    after: Annotated[int, Meta(ge=0, lt=MOST_STATES // 2)] | None = None
    address: Address = ""
    size: Annotated[int, Meta(ge=1, le=MOST_MEMORY_BYTES)] = 64

    @property
    def wants_details(self) -> bool:
        return self.before is not None or self.after is not None or bool(self.address)


class FrameBody(Struct):
    function: str
    line: int | None
    variables: dict[str, str]


class StateBody(Struct):
    """The program before its row number `step`. The last is `steps - 1`, with all the output."""

    step: int
    steps: int
    function: str
    line: int | None
    stdout: str
    frames: list[FrameBody]
    registers: dict[str, int] | None
    stage: str
    ending: Ending
    notice: str
    states: list[State] | None

    @classmethod
    def of(cls, answer: Answer, details: bool) -> "StateBody":
        state = answer.state
        frames = [
            FrameBody(each.function, each.line, {v.name: v.text for v in each.variables})
            for each in state.frames
        ]
        general = {r.name: int(r.bits, 16) for r in state.registers or () if not r.floating}
        return cls(
            answer.step,
            answer.steps,
            frames[0].function,
            state.line,
            answer.stdout[: state.stdout],
            frames,
            general or None,
            answer.stage,
            answer.ending,
            answer.notice,
            answer.states if details else None,
        )


class DiagnosticBody(Struct):
    """Lines and columns count from 1, columns in code points; the end is exclusive."""

    severity: Severity
    message: str
    line: int
    column: int
    end_line: int
    end_column: int
    label: str
    help: str
    offer: OfferBody | None

    @classmethod
    def of(cls, it: Diagnostic) -> "DiagnosticBody":
        offer = OfferBody(it.offer.label, dict(it.offer.options)) if it.offer else None
        return cls(it.severity, it.message, *it.span, it.label, it.help, offer)


class StageSummary(Struct):
    key: str
    name: str
    phase: Phase
    changed: list[str]
    seconds: float


class CompilationBody(Struct):
    """If a pass failed, `failure` names it and `stages` holds those before it."""

    id: str
    ok: bool
    language: LanguageName
    lane: Lane
    diagnostics: list[DiagnosticBody]
    functions: list[str]
    stages: list[StageSummary]
    failure: Failure | None

    @classmethod
    def of(cls, compiled: Compiled) -> "CompilationBody":
        manifest, failure = compiled.manifest, compiled.manifest.failure
        failed = [Diagnostic(f"`{failure.stage}` failed: {failure.message}")] if failure else []
        return cls(
            compiled.id,
            manifest.ok,
            manifest.language,
            manifest.lane,
            [DiagnosticBody.of(diagnostic) for diagnostic in (*manifest.diagnostics, *failed)],
            manifest.functions,
            [
                StageSummary(s.key, s.name, s.phase, [*s.changed], s.seconds)
                for s in manifest.stages
            ],
            failure,
        )


class RemarkBody(Struct):
    """What a pass did or declined to do. `id` is that of an instruction or a block."""

    function: str
    id: int | None
    kind: Literal["done", "declined", "note"]
    message: str
    line: int | None
    column: int | None

    @classmethod
    def of(cls, it: Remark) -> "RemarkBody":
        line, column = it.span[:2] if it.span else (None, None)
        return cls(it.function, it.id, it.kind, it.message, line, column)


class StageBody(Struct):
    """If the function is not there at this stage, `text` is empty and `absent` says why."""

    text: str
    remarks: list[RemarkBody]
    absent: str | None = None


class DiffBody(Struct):
    stage: str
    against: str | None
    function: str | None
    lines: list[DiffLine]
    remarks: list[RemarkBody]
