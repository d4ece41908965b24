"""The same point in the pipelines of two compilations, which may have different passes."""

from difflib import SequenceMatcher

from compiler.trace.manifest import Stage


def counterpart(stages: list[Stage], index: int, others: list[Stage]) -> int:
    """The index in `others` of the same run of the pass, or else of the last stage before it.

    Keys will not do: without the first `sccp`, the second one is called `sccp` and not `sccp.2`.
    """
    mine, theirs = ([stage.name for stage in each] for each in (stages, others))
    matcher = SequenceMatcher(None, mine, theirs, autojunk=False)
    for tag, start, end, low, high in matcher.get_opcodes():
        if start <= index < end:
            if tag == "equal":
                return low + index - start
            # `input` stands for `lower`, and one target's first machine code for the other's.
            near = [low - 1] * (low > 0) + [*range(low, high)]
            return next((i for i in near if others[i].form == stages[index].form), max(low - 1, 0))
    raise IndexError(index)
