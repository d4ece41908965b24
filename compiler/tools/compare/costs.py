"""Where two programs that behave alike spend their cycles, function by function.

Inlining would make the lists hard to compare. So code that we inlined counts under the function
that it was written in, if the other program ran that function.
"""

from collections import defaultdict
from collections.abc import Container

from compiler.compilation import Compilation
from compiler.execute.cost import cycles_of
from compiler.execute.processors import processor_of
from compiler.execute.result import Profile, RunResult
from compiler.link.executable import IMAGE_BASE
from compiler.support.options import RunOptions
from compiler.tools.compare.builds import can_follow
from compiler.tools.compare.code import Code
from compiler.tools.compare.pairing import Readable, pair_names
from compiler.tools.compare.report import FunctionCost, Spent

Ran = tuple[Compilation, RunResult]


def by_function(a: Ran, b: Ran, options: RunOptions, readable: Readable) -> list[FunctionCost]:
    """Functions have B's names."""
    names = [compilation.trace.manifest.functions for compilation, _ in (a, b)]
    in_b = pair_names(names[0], names[1], readable)
    ran_a, ran_b = (
        set(result.profile.functions) if result.profile else set() for _, result in (a, b)
    )
    apart = {name for name, other in in_b.items() if name in ran_a or other in ran_b}
    ours = {in_b.get(name, name): spent for name, spent in _spent(*a, options, apart).items()}
    theirs = _spent(*b, options, {in_b[name] for name in apart})
    costs = [FunctionCost(name, ours.get(name), theirs.get(name)) for name in theirs | ours]
    in_cycles = a[1].cycles is not None and b[1].cycles is not None

    def size(spent: Spent | None) -> int:
        return 0 if spent is None else (spent.cycles or 0) if in_cycles else spent.instructions

    return sorted(
        costs, key=lambda cost: (size(cost.a) - size(cost.b), -size(cost.b), cost.function)
    )


def outside(a: RunResult, b: RunResult) -> FunctionCost:
    def spent(result: RunResult) -> Spent:
        parts = [cost for part, cost in (result.costs or {}).items() if part != "program"]
        cycles = None if result.cycles is None else sum(part.cycles or 0 for part in parts)
        return Spent(cycles=cycles, instructions=sum(part.instructions for part in parts))

    return FunctionCost("(runtime and libraries)", spent(a), spent(b))


def _homes(compilation: Compilation, function: str, apart: Container[str]) -> dict[int, str]:
    """For each inlined row, the innermost function around it that is listed apart."""
    trace = compilation.trace
    stages = [stage for stage in trace.manifest.stages if stage.form == "asm"]
    listing = trace.listing(stages[-1].key, function) if stages else None
    return {
        row.id: home
        for row in (listing.rows() if listing else ())
        if (home := next((name for name, _ in reversed(row.origins) if name in apart), None))
    }


def _spent(
    compilation: Compilation, result: RunResult, options: RunOptions, apart: Container[str]
) -> dict[str, Spent]:
    executable, profile = compilation.executable(), result.profile or Profile()
    price = processor_of(executable.target).costs
    code = Code(executable) if can_follow(executable.target) else None
    homes = {name: _homes(compilation, name, apart) for name in profile.functions}
    frames = {name: code.frame_registers(name) for name in profile.functions} if code else {}
    penalties = {
        "l1_misses": options.l1_penalty,
        "l2_misses": options.l2_penalty,
        "mispredictions": options.branch_penalty,
    }
    totals: dict[str, Spent] = defaultdict(lambda: Spent(cycles=0, spills=0 if code else None))

    def add(function: str, instructions: int, cycles: int) -> None:
        totals[function].instructions += instructions
        totals[function].cycles = (totals[function].cycles or 0) + cycles

    for name, function in profile.functions.items():
        add(name, function.instructions, function.cycles or 0)
    for row in executable.rows:
        ran = profile.functions.get(row.function)
        if not (count := ran.rows.get(row.row, 0) if ran else 0):
            continue
        home = homes[row.function].get(row.row, row.function)
        spent, start = totals[home], row.offset - IMAGE_BASE
        stalled = (
            (stall, where.rows.get(row.function, {})) for stall, where in profile.stalls.items()
        )
        instructions, cycles = (
            0,
            sum(penalties[stall] * rows.get(row.row, 0) for stall, rows in stalled),
        )
        for offset, _, cost in price(executable.elf[start : start + row.size]):
            instructions += count
            cycles += count * cycles_of(cost, options.cost_model)
            spent.loads += count * (cost.kind == "load")
            spent.stores += count * (cost.kind == "store")
            spent.branches += count * (cost.kind == "branch")
            if (
                code
                and cost.accesses
                and code.instructions[row.offset + offset].base in frames[row.function]
            ):
                spent.spills = (spent.spills or 0) + count
        add(row.function, -instructions, -cycles)
        add(home, instructions, cycles)
    for spent in totals.values():
        spent.cycles = None if result.cycles is None else spent.cycles
    return dict(totals)
