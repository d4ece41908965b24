"""A benchmark whose result nobody uses measures nothing: the optimiser deletes it. Run says so."""

from compiler.trace.manifest import Trace

_REMARK = "deleted the whole loop"


def deleted_loop_notices(trace: Trace) -> list[str]:
    """One sentence for each loop of the source that was deleted because it had no effect."""
    notices: dict[object, str] = {}
    for stage in trace.manifest.stages:
        for remark in trace.remarks(stage.key) if stage.phase == "optimize" else ():
            if remark.message.startswith(_REMARK):
                line = f" at line {remark.span.line}" if remark.span else ""
                notices.setdefault(
                    line or remark.function,  # inlining makes copies of one loop
                    f"The whole loop{line} in `{remark.function}` was deleted by `{stage.key}`, "
                    "because nothing uses its result. To measure it, print the result.",
                )
    return list(notices.values())
