"""Finds all that a view of the page is made from, by rendering it and noting what it asked for."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from app.errors import GoneError, InvalidError, TooLargeError
from app.page.render import open_context, render_part, render_view
from app.page.verdicts import known_verdicts
from app.rendering.context import ViewContext
from app.rendering.proofs import SECONDS_PER_ANSWER, change_on_show, more_proofs, prove_change
from app.rendering.state import spell, state_of_request
from app.service.client import Usage, acting_for, current_client
from app.service.compiled import Compiled, bundle
from app.service.service import Service
from app.sharing.links.document import Step
from app.store.results import Pins, Result, Results, StoredRequest

_T = TypeVar("_T")

_COMPILATION_KEYS = ("c", "a")  # the one on show, and the one that it is compared with
_INPUT_KEYS = ("stdin", "typed")  # what was run, and what has been typed since
_VIEW_BYTES = 1 << 16  # beside standard input
_VIEW_DEPTH = 8


def page_state(compiled: Compiled, view: Mapping[str, Any]) -> dict[str, str]:
    """The state in which the page shows this view. The page's own options take precedence."""
    spelled = {key: spell(value) for key, value in view.items()}
    state = state_of_request(compiled.request) | spelled | {"c": compiled.id}
    return {key: value for key, value in state.items() if value}


async def capture(
    service: Service,
    store: Results,
    step: Step,
    look: Callable[[ViewContext], Awaitable[_T]],
) -> tuple[_T, Pins]:
    """The result of `look` on a step, and pins for what it used or this browser was shown."""
    _check_sizes(service, step)
    client, usage = current_client(), Usage()
    state = page_state(await service.open(step.compilation), step.view)
    shown = {key: service.settle(await service.open(state[key])) for key in _keys_in(state)}
    state |= {key: compiled.id for key, compiled in shown.items()}
    with acting_for(replace(client, usage=usage)):
        seen = await look(await open_context(service, state))
    requests, results = [], list(usage.results.values())
    for id_, compiled in (usage.compilations | {c.id: c for c in shown.values()}).items():
        requests.append(StoredRequest(id_, compiled.version, msgspec.json.encode(compiled.request)))
        results.append(Result(id_, id_, bundle(compiled.trace)))
    ids = [request.id for request in requests]
    earlier = await asyncio.to_thread(store.held, f"browser:{client.id}", ids)
    return seen, Pins(requests, results, earlier)


async def complete(ctx: ViewContext) -> ViewContext:
    """Make what the page makes on demand: the targets on show, the open tab and a run's counts.

    Of the verdicts it finds only the one on show, and keeps the others that have been found.
    """
    service = ctx.service
    for key in _keys_in(ctx.state):
        await complete_targets(service, await service.open(ctx.state[key]))
    if change := change_on_show(ctx):
        await more_proofs(ctx, prove_change, [change], SECONDS_PER_ANSWER)
    await known_verdicts(ctx)
    await render_view(service, ctx.state)
    await render_part(service, "heat", ctx.state)
    return ctx


async def complete_targets(service: Service, compiled: Compiled) -> None:
    for target in compiled.manifest.targets if compiled.ok else ():
        with suppress(GoneError, InvalidError):  # the sender could not see it either
            await service.for_target(compiled, target)


def _check_sizes(service: Service, step: Step) -> None:
    limits = service.limits
    limits.check_source(step.draft or "", "dump" if step.view.get("language") == "dump" else None)
    for key in _INPUT_KEYS:
        limits.check_size("stdin_bytes", "Standard input", str(step.view.get(key, "")))
    if not _is_shallow(step.view, _VIEW_DEPTH):
        raise InvalidError(f"A view may nest at most {_VIEW_DEPTH} deep.")
    if len(msgspec.json.encode(step.view | dict.fromkeys(_INPUT_KEYS, ""))) > _VIEW_BYTES:
        raise TooLargeError(f"A view may have at most {_VIEW_BYTES:,} bytes beside its input.")


def _is_shallow(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_shallow(item, depth - 1) for item in items)


def _keys_in(state: Mapping[str, str]) -> list[str]:
    return [key for key in _COMPILATION_KEYS if key in state]
