"""What the debugger is asked, and what it answers.

A step is one executed row of the program's own code. The state at step N is the program about to
run that row, after N others. Addresses are text, since a browser's numbers cannot hold them all.

Links store these for good: add a field only with a default, and never change a field's meaning.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from compiler.execute.result import Outcome

MOST_STATES, MOST_MEMORY_BYTES = 200, 4096  # in one answer

StepNumber = Annotated[int, Meta(ge=0)]
Address = Annotated[str, Meta(pattern="^(0x[0-9a-fA-F]{1,16})?$")]
RowName = tuple[str, int]  # a function, and a row's id in it


class Step(Struct, frozen=True, tag="step", tag_field="kind", forbid_unknown_fields=True):
    """To the next line or row. `over` enters no call, and `out` leaves the function."""

    unit: Literal["line", "row"] = "row"
    calls: Literal["into", "over", "out"] = "into"
    back: bool = False


class Continue(Struct, frozen=True, tag="continue", tag_field="kind", forbid_unknown_fields=True):
    """To the next breakpoint, or else to the end of the run. "Run to here" has just one."""

    lines: tuple[int, ...] = ()
    rows: tuple[RowName, ...] = ()
    back: bool = False


class LastWrite(Struct, frozen=True, tag="write", tag_field="kind", forbid_unknown_fields=True):
    """Back to the row that wrote one of these. `frame` is an index into the state's `frames`."""

    variable: str = ""
    value: int | None = None  # the id of an SSA value
    register: str = ""
    address: Address = ""
    size: Annotated[int, Meta(ge=1, le=1 << 30)] = 1
    frame: StepNumber = 0


class Call(Struct, frozen=True, tag="call", tag_field="kind", forbid_unknown_fields=True):
    """To the first row of a function's call. The first call has the number 1."""

    function: str
    number: Annotated[int, Meta(ge=1)] = 1


class SamePlace(Struct, frozen=True, tag="stage", tag_field="kind", forbid_unknown_fields=True):
    """To where the run at another stage is, at the step from which the move starts."""

    stage: str


Move = Step | Continue | LastWrite | Call | SamePlace


class Question(Struct, frozen=True, kw_only=True):
    stage: str
    stdin: str = ""
    step: int | None = None  # None: at the fault if the run has one, else at its start
    move: Move | None = None  # made from `step`
    # How many of the neighbouring states to send too.
    before: int = 0
    after: int = 0
    # A stretch of memory to show in each state.
    address: Address = ""
    size: int = 0


class Variable(Struct, kw_only=True):
    name: str
    type: str
    text: str  # the value, or why there is none
    available: bool = True
    where: str = ""
    address: str = ""  # if it is in memory
    changed: bool = False  # here and below: by the last step


class Value(Struct, kw_only=True):
    """An SSA value, as its row last left it in this call."""

    id: int
    name: str
    text: str
    changed: bool = False


class Register(Struct, kw_only=True):
    name: str
    bits: str  # in hexadecimal
    text: str  # as a signed number, or as a float
    floating: bool = False
    holds: str = ""  # the variables that are in it
    changed: bool = False


class Slot(Struct, kw_only=True):
    """A piece of a stack frame. In IR it is an `alloca`."""

    place: str  # "16(sp)", "%sum.addr"
    address: str
    size: int
    name: str  # "saved ra", "spill of n", a variable's name, or nothing
    text: str
    changed: bool = False


class Root(Struct, kw_only=True):
    name: str
    place: str
    text: str


class Frame(Struct, kw_only=True):
    """An inlined call has its variables; the rest is in the frame that it was inlined into."""

    function: str
    line: int | None
    variables: list[Variable] = []
    inlined: bool = False
    # The row that is about to run, or in an outer frame the call, and the function that has it.
    host: str = ""
    row: int = 0
    block: int = 0
    values: list[Value] = []  # in IR
    slots: list[Slot] = []  # from the highest address down
    roots: list[Root] | None = None  # None unless the row is a safepoint


class Bytes(Struct):
    address: str
    data: str  # two hexadecimal digits for each byte, or `??` where there is no memory
    name: str = ""  # the variable that is there


class State(Struct, kw_only=True):
    step: int
    function: str  # that has the row
    row: int
    block: int
    line: int | None
    depth: int  # how many of the program's own calls are under way below this one
    frames: list[Frame]  # the innermost first
    begins: bool = False  # the row is its function's first
    stop_line: int = 0  # its line, if a step by lines may stop here
    more_frames: int = 0  # the outermost calls, which are left out
    globals: list[Variable] = []
    registers: list[Register] | None = None  # None in IR
    pc: str = ""
    written: list[Bytes] = []  # by the last step
    memory: Bytes | None = None  # what the question asked for
    # How many characters of the answer's `stdout` and `stderr` there are so far.
    stdout: int = 0
    stderr: int = 0


class Ending(Struct, kw_only=True):
    """With `limit`, the program goes on after the last step, and `message` names the limit."""

    outcome: Outcome
    exit_code: int
    message: str = ""
    line: int | None = None


class Answer(Struct, kw_only=True):
    stage: str  # that ran: a stage that cannot run has the nearest one that can stand in
    step: int
    steps: int  # the last state is that of step `steps - 1`, and has all the output
    states: list[State]  # consecutive, and among them that of `step`
    stdout: str  # as of the last of them
    stderr: str
    ending: Ending
    notice: str = ""  # why the move did not end just where it was meant to

    @property
    def state(self) -> State:
        return self.states[self.step - self.states[0].step]
