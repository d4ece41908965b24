"""All around the open tab: the pipeline, the function picker, the tab bar and notices."""

from itertools import groupby, pairwise

from app.views.registry import chosen_tab, offered_tabs
from app.views.scene import Scene, read_listing
from app.views.templating import render
from compiler.trace.manifest import Manifest, Phase

_PHASES: dict[Phase, str] = {
    "frontend": "Front end",
    "optimize": "Optimise",
    "swar": "Legalise",
    "gc": "Collector",
    "backend": "Back end",
}


def render_frame(scene: Scene) -> str:
    stages = scene.manifest.stages
    return render(
        "page/frame.html",
        scene=scene,
        phases=[(_PHASES[phase], list(run)) for phase, run in groupby(stages, lambda s: s.phase)],
        # A stage that starts a new form changes every row, so it shows its size instead.
        fresh={s.key for s in stages[:1]}
        | {b.key for a, b in pairwise(stages) if a.form != b.form},
        tabs=offered_tabs(scene) if stages else [],
        tab=chosen_tab(scene),
        line=_first_line(scene) if stages else None,
        notices=_notices(scene.manifest),
    )


def _first_line(scene: Scene) -> int | None:
    """Where the function starts in the source."""
    listing = read_listing(scene.trace, scene.stage, scene.function)
    return listing.span.line if listing and listing.span else None


def _notices(manifest: Manifest) -> list[str]:
    return [
        d.message[:1].upper() + d.message[1:]
        for d in manifest.diagnostics
        if d.severity == "notice"
    ]


def function_at_line(scene: Scene, line: int) -> str | None:
    """A function with code from this source line at the chosen stage; the chosen one if it has."""
    for name in dict.fromkeys([scene.function, *scene.stage.functions]):
        listing = read_listing(scene.trace, scene.stage, name)
        if listing and any(row.span and row.span.line == line for row in listing.rows()):
            return name
    return None
