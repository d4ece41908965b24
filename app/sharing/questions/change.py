"""The diff on show, as the questions about a pass read it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.pictures import graph_of
from compiler.tools.explain import account_of
from compiler.trace.manifest import Stage


@dataclass
class Change:
    ctx: ViewContext
    earlier: Stage
    stages: list[Stage]  # those that made it
    before: FlowGraph
    after: FlowGraph

    @property
    def doer(self) -> str:
        first, last = self.stages[0].key, self.stages[-1].key
        return f"`{last}`" if first == last else f"the pipeline from `{first}` to `{last}`"

    @property
    def given(self) -> str:
        return f"This is the code before `{self.stages[0].key}`."

    @property
    def account(self) -> str:
        return "" if self.stages[1:] else account_of(self.stages[0], self.ctx.manifest)

    def why(self, *ids: int) -> str:
        """What the passes said of these rows or blocks."""
        said = dict.fromkeys(message for id_ in ids for message in self._remarks.get(id_, ()))
        return "; ".join(said)

    @cached_property
    def _remarks(self) -> dict[int | None, list[str]]:
        by_id = defaultdict(list)
        for stage in self.stages:
            for remark in self.ctx.trace.remarks(stage.key, self.ctx.function):
                by_id[remark.id].append(remark.message)
        return by_id


def change_of(ctx: ViewContext) -> Change:
    stages, earlier = ctx.manifest.stages, ctx.against
    between = stages[stages.index(earlier) + 1 : ctx.position + 1] if earlier else []
    if not earlier or not between or earlier.form != ctx.stage.form:
        raise NothingToShowError("This stage has no earlier code of its form to compare with.")
    return Change(ctx, earlier, between, graph_of(ctx, earlier), graph_of(ctx))
