"""All around the open tab: the pipeline, the function picker, the tab bar and notices."""

from collections import Counter
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from app.views.registry import chosen_tab, offered_tabs
from app.views.scene import Scene, read_listing
from app.views.templating import render
from compiler.trace.chunks import unpack
from compiler.trace.manifest import Manifest, Phase, Remark

_PHASES: dict[Phase, str] = {
    "frontend": "Front end",
    "optimize": "Optimise",
    "swar": "Legalise",
    "gc": "Collector",
    "backend": "Back end",
}


class _Entry(NamedTuple):
    """A line of the pipeline."""

    key: str
    seconds: float
    change: tuple[int, int] | None  # to the chosen function
    functions_changed: int
    findings: int  # of a stage that changes no code: its remarks on the chosen function
    new_form: bool  # it changes every row, so it shows its size instead
    failed: bool
    current: bool


def render_frame(scene: Scene) -> str:
    stages = scene.manifest.stages
    return render(
        "page/frame.html",
        scene=scene,
        phases=_phases(scene),
        tabs=offered_tabs(scene) if stages else [],
        tab=chosen_tab(scene),
        line=_first_line(scene) if stages else None,
        notices=_notices(scene.manifest),
    )


def _phases(scene: Scene) -> list[tuple[str, Markup]]:
    stages, failure = scene.manifest.stages, scene.manifest.failure
    lines = zip([None, *stages], stages, scene.hosts if stages else [], strict=False)
    phases = []
    for phase, run in groupby(lines, lambda line: line[1].phase):
        entries = [
            _Entry(
                stage.key,
                stage.seconds,
                stage.changed.get(function),
                len(stage.changed),
                _findings(scene.trace.chunks[stage.remarks])[function]
                if stage.remarks and not stage.changed
                else 0,
                new_form=previous is None or previous.form != stage.form,
                failed=failure is not None and failure.stage == stage.key,
                current=stage is scene.stage,
            )
            for previous, stage, function in run
        ]
        phases.append((_PHASES[phase], Markup("".join(map(_entry_html, entries)))))
    return phases


@lru_cache(maxsize=256)
def _findings(remarks: bytes) -> Counter[str]:
    return Counter(r.function for r in unpack(remarks, list[Remark]) if r.kind != "declined")


@lru_cache(maxsize=4096)
def _entry_html(entry: _Entry) -> str:
    """A step to the next stage changes two lines of perhaps two hundred."""
    return render("page/stage.html", entry=entry)


def _first_line(scene: Scene) -> int | None:
    """Where the function starts in the source."""
    if scene.function != scene.chosen_function:
        return None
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
