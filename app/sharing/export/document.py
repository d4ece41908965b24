"""The head of an exported file: the page around the views. Their parts follow it, in order."""

import re
from base64 import b64encode
from hashlib import sha256
from itertools import pairwise
from typing import Any

from markupsafe import Markup
from msgspec import Struct, to_builtins

from app.rendering.chosen_options import options_in_words
from app.rendering.names import demangle
from app.rendering.source import source_lines, source_to_interleave
from app.rendering.stages import did_nothing
from app.rendering.templating import render
from app.resources import STATIC, TEMPLATES
from app.service.compiled import Compiled
from app.sharing.export.plan import Cell, plan_export, proofs_by_cell
from app.sharing.export.views import context_of, render_assembly
from app.sharing.links.document import Title
from compiler.support.diagnostics import UsageError
from compiler.support.options import TargetName
from compiler.support.source import clean_source
from compiler.tools.prove.verdicts import Proof
from compiler.trace.manifest import Manifest, Trace

_SCRIPTS = {"debug": "exported-debugger.js", "question": "exported-question.js"}


class Choice(Struct, frozen=True):
    functions: list[str]  # none means all
    title: Title = ""
    view: dict[str, str] = {}  # the page's state: the function, stage and tab on which it opens, …


class Snapshot(Struct, frozen=True):
    """A tab that needs the server, as the page showed it. The file has it for that one stage."""

    title: str
    html: str
    heat: dict[str, Any]
    revealed: str = ""  # a question with its answer, packed so that the file's text does not tell


def other_targets(manifest: Manifest) -> list[TargetName]:
    return [target for target in manifest.targets if target != manifest.options.target]


def render_head(
    compiled: Compiled,
    others: list[Trace],
    choice: Choice,
    proofs: list[Proof],
    snapshot: Snapshot | None = None,
) -> str:
    """`others` has a trace for each other target that could be compiled for."""
    manifest, plan = compiled.manifest, plan_export(compiled.trace, choice.functions)
    # The assembly is the file's first part.
    final = {name: row[-1].function for name, row in plan.cells.items()}
    assembled = list(dict.fromkeys(final.values()))
    places = {cell: (n, i) for n, part in enumerate(plan.parts, 1) for i, cell in enumerate(part)}
    verdicts = {cell: proof.verdict for cell, proof in proofs_by_cell(manifest, proofs).items()}
    table = [
        {
            "stages": [(*places[cell], _size(manifest, cell), verdicts.get(cell)) for cell in row],
            "assembly": (0, assembled.index(final[name])),
            "moves": _moves(compiled, row),
        }
        for name, row in plan.cells.items()
    ]
    interleaved = source_to_interleave(compiled, choice.view)
    style = _page_style() + (TEMPLATES / "export" / "export.css").read_text("utf-8")
    script = (TEMPLATES / "export" / "export.js").read_text("utf-8")
    if snapshot and (own := _SCRIPTS.get(choice.view.get("tab", ""))):
        script = (STATIC / own).read_text("utf-8") + script
    return render(
        "export/export.html",
        title=choice.title or "phiscope",
        manifest=manifest,
        source=source_lines(clean_source(compiled.request.source), manifest.language),
        functions=list(plan.cells),
        idle=[did_nothing(manifest, index) for index in range(len(manifest.stages))],
        options=options_in_words(manifest.options),
        table={"functions": table, "opening": choice.view, "snapshot": to_builtins(snapshot)},
        snapshot=snapshot,
        opening=choice.view,
        assembly=Markup(render_assembly([compiled.trace, *others], assembled, interleaved)),
        icon=_data_url("icon.svg", "image/svg+xml"),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; img-src data:; font-src data:; "
        f"style-src '{_hash(style)}'; script-src '{_hash(script)}'",
    )


def _size(manifest: Manifest, cell: Cell) -> tuple[int, int] | None:
    """The rows added and removed. A stage that starts a new form has none to remove."""
    stage = manifest.stages[cell.position]
    size = stage.changed.get(cell.function)
    same_form = cell.position and manifest.stages[cell.position - 1].form == stage.form
    return size if same_form or not size else (size[0], 0)


def _moves(compiled: Compiled, row: list[Cell]) -> list[tuple[int, str]]:
    """Each stage from which another function holds the code, with the words that say so."""
    moves, fates = [], []
    for before, cell in pairwise(row):
        if cell.function != before.function:
            fate = context_of(compiled, before).absence(before.function)
            fates.append(f"{demangle(before.function)} was {fate}")
            moves.append((cell.position, "; ".join(fates)))
    return moves


def _page_style() -> str:
    if not (STATIC / "page.css").exists():
        raise UsageError("the page's styles are not built: run `python hatch_build.py`")
    return re.sub(
        r'url\("?\./([^")]+\.woff2)"?\)',
        lambda font: f"url({_data_url(font[1], 'font/woff2')})",
        (STATIC / "page.css").read_text("utf-8"),
    )


def _data_url(name: str, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode((STATIC / name).read_bytes()).decode()}"


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
