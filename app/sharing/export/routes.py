"""The Export button. Workers make the file, a part in each job, so its size meets no time limit."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import msgspec
from fastapi import APIRouter, Request, Response

from app.errors import GoneError, InvalidError, JobFailedError, NotFoundError
from app.page.compiling import is_viewable
from app.page.render import render_part as render_page_part
from app.page.render import render_view
from app.rendering.names import distinct_names
from app.rendering.proofs import known_proofs, prove_change
from app.rendering.registry import TABS
from app.service.client import acting_for, current_client
from app.service.compiled import Compiled, bundle, unbundle
from app.service.jobs import job
from app.service.service import Service
from app.service.subject import Subject
from app.sharing.export.document import Choice, Snapshot, other_targets, render_head
from app.sharing.export.plan import Cell, changes_in, plan_export
from app.sharing.export.views import pack, render_part
from app.sharing.questions.question import REVEAL, is_asked, unrevealed
from app.web.parts import json_response, read_json, service_of
from compiler.support.diagnostics import UsageError
from compiler.tools.prove.verdicts import Proof

router = APIRouter(include_in_schema=False)

_OPENING_KEYS = ("function", "stage", "tab", "prove", "interleave")
_SNAPSHOT_TABS = ("run", "debug", "cost", "compare", "steps")


@job("export-head", compiles=False)
def head_job(
    subject: Subject, wanted: tuple[Choice, list[bytes], list[Proof], Snapshot | None]
) -> str:
    choice, others, proofs, snapshot = wanted
    return render_head(
        _compiled(subject), [unbundle(other) for other in others], choice, proofs, snapshot
    )


@job("export-part", compiles=False, background=True)
def part_job(subject: Subject, wanted: tuple[list[Cell], list[Proof]]) -> str:
    return render_part(_compiled(subject), *wanted)


def _compiled(subject: Subject) -> Compiled:
    return Compiled("", subject.request, "", subject.trace, done=True)


@router.get("/page/export/{id}/functions")
async def functions(request: Request, id: str, chosen: str = "") -> Response:
    """The user's own, and the one on show."""
    manifest = (await _open(service_of(request), id)).manifest
    shown, offered = distinct_names(manifest.functions), {*manifest.own_functions, chosen}
    return json_response([(name, shown[name]) for name in manifest.functions if name in offered])


@router.post("/page/export/{id}")
async def export(request: Request, id: str, part: int | None = None) -> Response:
    """The whole file, or one of the `Export-Parts` that make it up, counted from 0."""
    choice, service = await read_json(request, Choice), service_of(request)
    compiled = await _open(service, id)
    try:
        parts = (await asyncio.to_thread(plan_export, compiled.trace, choice.functions)).parts
    except UsageError as error:
        raise InvalidError(str(error)) from None
    numbers = range(1 + len(parts))
    if part is not None and part not in numbers:
        raise NotFoundError(f"This export has no part {part}: its last is {numbers[-1]}.")
    texts = []
    for number in numbers if part is None else [part]:
        if await request.is_disconnected():
            break
        cells = parts[number - 1] if number else None
        changes = (
            changes_in(compiled.trace, cells or chain(*parts)) if "prove" in choice.view else ()
        )
        proofs = await known_proofs(service, compiled, prove_change, changes)
        texts.append(await _draw(service, compiled, choice, cells, proofs))
    headers = {"Content-Disposition": "attachment", "Export-Parts": str(len(numbers))}
    return Response("".join(texts), media_type="text/html", headers=headers)


async def _open(service: Service, id_: str) -> Compiled:
    compiled = await service.open(id_)
    if not is_viewable(compiled.manifest) or not compiled.manifest.stages:
        raise InvalidError("This program does not compile, so there is nothing to export.")
    return compiled


async def _snapshot(service: Service, state: dict[str, str]) -> Snapshot | None:
    if is_asked(state):
        asked = await render_view(service, unrevealed(state))
        revealed = await render_view(service, state | {REVEAL: "1"})
        return Snapshot(TABS[state["tab"]].title, asked, {}, pack(revealed.encode()))
    if state.get("tab") not in _SNAPSHOT_TABS:
        return None
    heat = await render_page_part(service, "heat", state)
    counts = {} if isinstance(heat, str) else msgspec.json.decode(heat.body)
    return Snapshot(TABS[state["tab"]].title, await render_view(service, state), counts)


async def _draw(
    service: Service,
    compiled: Compiled,
    choice: Choice,
    cells: list[Cell] | None,
    proofs: list[Proof],
) -> str:
    """The part that has these cells, or else the head."""
    others, snapshot = [], None
    if cells is None:
        snapshot = await _snapshot(service, {**choice.view, "c": compiled.id, "whole": "1"})
        if snapshot is None:  # then the input, for one, has no business in the file
            view = {key: value for key, value in choice.view.items() if key in _OPENING_KEYS}
            choice = msgspec.structs.replace(choice, view=view)
        for target in other_targets(compiled.manifest):
            with suppress(GoneError, JobFailedError):
                others.append(bundle(await service.for_target(compiled, target)))
    with acting_for(replace(current_client(), browser=False)):  # no link needs to pin the file
        try:
            if cells is None:
                return await service.job(compiled, head_job, (choice, others, proofs, snapshot))
            return await service.job(compiled, part_job, (cells, proofs))
        except JobFailedError as error:
            hint = " Choose other functions, or use `phiscope export`." if error.limit else ""
            raise JobFailedError(error.message + hint, error.limit) from None
