"""The flags that choose a cost model and describe its caches."""

from typing import Annotated, Any

from typer import Option

from app.cli.flags import with_flags
from compiler.support.diagnostics import UsageError
from compiler.support.options import CACHE_SETTINGS, DEFAULT_RUN, CostModel, RunOptions


def _flag(help: str, metavar: str | None = "N") -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Cost model")


def _choose(
    cost_model: Annotated[
        CostModel, _flag("How counts become cycles. The flags below are for caches.", None)
    ] = DEFAULT_RUN.cost_model,
    l1_bytes: Annotated[int, _flag("The first-level cache's size.")] = DEFAULT_RUN.l1_bytes,
    l1_ways: Annotated[int, _flag("Its lines in a set.")] = DEFAULT_RUN.l1_ways,
    l1_penalty: Annotated[int, _flag("Cycles for a miss in it.")] = DEFAULT_RUN.l1_penalty,
    l2_bytes: Annotated[int, _flag("The second level's size.")] = DEFAULT_RUN.l2_bytes,
    l2_ways: Annotated[int, _flag("Its lines in a set.")] = DEFAULT_RUN.l2_ways,
    l2_penalty: Annotated[int, _flag("Further cycles for a miss in it.")] = DEFAULT_RUN.l2_penalty,
    line_bytes: Annotated[
        int, _flag("The size of a line, in both levels.")
    ] = DEFAULT_RUN.line_bytes,
    predictor_entries: Annotated[
        int, _flag("The predictor's two-bit counters.")
    ] = DEFAULT_RUN.predictor_entries,
    history_bits: Annotated[
        int, _flag("The latest outcomes that help to choose one.")
    ] = DEFAULT_RUN.history_bits,
    branch_penalty: Annotated[
        int, _flag("Cycles for a misprediction.")
    ] = DEFAULT_RUN.branch_penalty,
) -> RunOptions:
    options = RunOptions(**locals())
    options.check()
    for name in () if cost_model == "caches" else CACHE_SETTINGS:
        if getattr(options, name) != getattr(DEFAULT_RUN, name):
            raise UsageError(f"--{name.replace('_', '-')} needs --cost-model caches")
    return options


with_cost_model = with_flags(_choose, "model")
