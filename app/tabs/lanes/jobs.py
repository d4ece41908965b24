"""The workers' side of the Lanes tab: one vector instruction's steps, and what it costs."""

from msgspec import Struct

import compiler
from app.errors import InvalidError
from app.service.jobs import job
from app.service.subject import Subject, last_portable_stage
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.ir.nodes import Instr
from compiler.ir.printer import print_ir
from compiler.support.diagnostics import UsageError
from compiler.support.options import Options, RunOptions, TargetName
from compiler.targets import DEFAULT_TARGET, NATIVE_TARGET, TARGETS
from compiler.tools.lanes.code_size import instruction_count
from compiler.tools.lanes.isolate import NAME, computes_with_vectors, isolate
from compiler.tools.lanes.steps import LaneSteps, lane_steps

# Several short runs, so that on a busy machine one of them is likely not to be interrupted.
_INSTRUCTIONS_TO_TIME, _RUNS = 1_000_000, 5
_BUFFER = "[512 x i8]"  # the longest vector


class Chosen(Struct, frozen=True):
    function: str
    row: int


class StepsRequest(Struct, frozen=True):
    chosen: Chosen
    operands: list[str]
    seed: int
    word: int


class StepsAnswer(Struct):
    steps: LaneSteps | None
    problem: str = ""  # what is wrong with the user's operands; random ones are used instead


class LaneCost(Struct):
    """Each pair is with SWAR and without, for a function that loads, operates and stores."""

    instructions: dict[str, tuple[int, int]]  # by target
    seconds: tuple[float | None, float | None]  # per native call


def _instruction(subject: Subject, chosen: Chosen) -> Instr:
    module = restore_module(subject.trace, last_portable_stage(subject.trace.manifest) or "")
    function = module.functions.get(chosen.function)
    for instr in function.instrs() if function else ():
        if instr.id == chosen.row and computes_with_vectors(instr):
            return instr
    raise InvalidError("That is not a vector instruction.")


@job("lane-steps", compiles=False)
def find_steps(subject: Subject, request: StepsRequest) -> StepsAnswer:
    instr, problem = _instruction(subject, request.chosen), ""
    own = subject.options.target
    target = own if TARGETS[own].vector is None else DEFAULT_TARGET  # one word to a register
    for operands in (request.operands, []):
        try:
            steps = lane_steps(instr, operands, request.seed, request.word, target)
            return StepsAnswer(steps, problem)
        except UsageError as error:
            problem = str(error)
    return StepsAnswer(None, problem)


@job("lane-cost", compiles=False, runs=2)
def measure_cost(subject: Subject, chosen: Chosen) -> LaneCost:
    function = isolate(_instruction(subject, chosen), through_memory=True)
    text = print_ir(function.module)

    def build(source: str, target: TargetName, no_swar: bool) -> compiler.Compilation:
        options = Options(target=target, passes=(), no_swar=no_swar)
        return compiler.compile(source, options, limits=subject.limits, trace=False).check()

    def count(target: TargetName, no_swar: bool) -> int:
        code = build(text, target, no_swar).code
        assert code
        return instruction_count(code, NAME)

    def time(no_swar: bool) -> float | None:
        calls = _INSTRUCTIONS_TO_TIME // (instructions[NATIVE_TARGET][no_swar] + 10)
        program = build(text + _timing_loop(len(function.params), calls), NATIVE_TARGET, no_swar)
        runs = [program.run(b"", RunOptions(engine="native")) for _ in range(_RUNS)]
        timed = [run.seconds / calls for run in runs if run.seconds and run.outcome == "exit"]
        return min(timed, default=None)

    shown = dict.fromkeys([*subject.trace.manifest.targets, NATIVE_TARGET])
    instructions = {str(target): (count(target, False), count(target, True)) for target in shown}
    return LaneCost(instructions, (time(False), time(True)))


def _timing_loop(params: int, calls: int) -> str:
    """The first operand is zero and the others all ones, so that no division can fault."""
    buffers = ["@zeros", *["@ones"] * params][: params - 1]
    ones = "\\FF" * 512
    return f"""
@zeros = global {_BUFFER} zeroinitializer, align 512
@ones = global {_BUFFER} c"{ones}", align 512
@result = global {_BUFFER} zeroinitializer, align 512
define i32 @main() {{
entry:
  br label %loop
loop:
  %done = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @{NAME}({", ".join(f"ptr {buffer}" for buffer in [*buffers, "@result"])})
  %next = add i32 %done, 1
  %more = icmp ult i32 %next, {calls}
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}}
"""
