"""Tell the trace what the allocator did: remarks on spills, where values ended, and each step."""

from math import inf

from compiler.backend.machine.mir import MInstr
from compiler.backend.regalloc.intervals import Interval
from compiler.backend.regalloc.problem import Problem
from compiler.trace import allocation
from compiler.trace.allocation import Allocation, LiveInterval, Locations, Spills, Step


def report(problem: Problem) -> None:
    function, ctx = problem.function, problem.function.ctx
    for whole in problem.spilled:
        fate = f"spilled to {whole.slot.name}" if whole.slot else "built again where it is used"
        first = problem.timeline.instrs[whole.ranges[0] >> 1]
        message = f"{problem.name(whole)} is {fate}: {whole.reason}"
        function.remark(first, message)
    spills = _count_spills(problem)
    summary = f"registers used: {spills.registers}; values spilled: {spills.values}"
    function.remark(None, summary, "note")
    ctx.attach(allocation.SPILLS, function.name, spills)
    ctx.attach(allocation.LOCATIONS, function.name, _locations(problem))
    if problem.explain:
        ctx.attach(allocation.ALLOCATION, function.name, _explanation(problem))


def _count_spills(problem: Problem) -> Spills:
    instrs = [instr for block in problem.function.blocks for instr in block.instrs]
    machine = problem.function.machine
    spill_code = [instr for instr in instrs if instr.spill_slot]
    moves = [instr for instr in instrs if instr.op in machine.moves]
    return Spills(
        values=sum(bool(whole.slot) for whole in problem.timeline.whole_intervals()),
        stores=sum(not instr.defs for instr in spill_code),
        loads=sum(bool(instr.defs) for instr in spill_code),
        copies=sum(move.uses[0] not in (machine.zero, move.defs[0]) for move in moves),
        registers=len({interval.register for interval in problem.placed()}),
    )


def _locations(problem: Problem) -> Locations:
    locations = {}
    for id_, register in problem.function.values.items():
        whole = problem.timeline.interval_of.get(register)
        if whole and whole.register:
            locations[id_] = problem.function.names[whole.register]
        elif whole and whole.slot:
            locations[id_] = f"stack slot {whole.slot.name}"
    return locations


def _explanation(problem: Problem) -> Allocation:
    function, timeline = problem.function, problem.timeline
    # Graph colouring may decide on an interval and later join it to another.
    decisions = [
        decision
        for decision in problem.decisions
        if timeline.interval_of[decision.interval.whole.members[0]] is decision.interval.whole
    ]
    wholes = sorted(timeline.whole_intervals(), key=lambda whole: whole.ranges[0])
    listed = dict.fromkeys([*wholes, *(decision.interval for decision in decisions)])
    index = {interval: number for number, interval in enumerate(listed)}

    def register_name(register: int) -> str:
        return function.names[register] if register else ""

    def describe(interval: Interval) -> LiveInterval:
        whole, cost = interval.whole, problem.splitter.cost(interval)
        return LiveInterval(
            [function.names[member] for member in whole.members],
            _constant_text(problem, whole.constant) if whole.constant else problem.variable(whole),
            interval.ranges,
            interval.points,
            index[whole],
            index[problem.parent.get(interval, interval)],
            register_name(interval.register),
            whole.slot.name if whole.slot else "",
            interval.reason,
            round(cost, 1) if cost < inf else None,
            interval.register_class.name,
        )

    return Allocation(
        [function.names[register] for each in problem.registers.values() for register in each],
        [describe(interval) for interval in listed],
        [Step(d.action, index[d.interval], register_name(d.register), d.reason) for d in decisions],
        tuple(each.move for each in problem.registers),
    )


def _constant_text(problem: Problem, instr: MInstr) -> str:
    if instr.slot:
        return f"&{instr.slot.holds[0]}"
    return f"&{instr.symbol}" if instr.symbol else problem.machine.number_text(instr)
