"""Finds the stage with a function's final code, or a stage's counterpart in another compilation."""

from difflib import SequenceMatcher

from compiler.trace.manifest import Manifest, Stage


def counterpart(stages: list[Stage], index: int, others: list[Stage]) -> int:
    """The index in `others` of the same run of the pass, or else of the last stage before it.

    Keys can differ: without the first `sccp`, the second one is called `sccp` and not `sccp.2`.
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


def code_stage(manifest: Manifest, function: str) -> Stage | None:
    """`asm`, or for a function of the runtime the stage that lists those."""
    stages = [stage for stage in manifest.stages if stage.form == "asm"]
    having = [stage for stage in stages if function in stage.functions]
    return next(reversed(having or stages), None)


def did_nothing(manifest: Manifest, index: int) -> bool:
    """Whether a stage left the whole program as it was."""
    stage, before = manifest.stages[index], manifest.stages[index - 1]
    failed = manifest.failure is not None and manifest.failure.stage == stage.key
    same = index > 0 and (stage.form, stage.preamble) == (before.form, before.preamble)
    return same and not (stage.changed or stage.removed or failed)
