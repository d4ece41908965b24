"""Finds all that a view of the page is made from, by rendering it and noting what it asked for."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, get_args

import msgspec

from app.errors import GoneError, InvalidError
from app.service.client import Usage, acting_for, current_client
from app.service.compiled import Compiled, bundle
from app.service.service import Service
from app.store.results import Pins, Result, Results, StoredRequest
from app.views.render import render_view
from app.views.state import spell, state_of_request
from compiler.options import Target

_COMPILATION_KEYS = ("c", "a")  # the one on show, and the one that it is compared with


@dataclass(frozen=True)
class Capture:
    compiled: Compiled
    state: dict[str, str]
    html: str
    pins: Pins


def page_state(compiled: Compiled, view: Mapping[str, Any]) -> dict[str, str]:
    """The state in which the page shows this view. The page's own options have the last word."""
    spelled = {key: spell(value) for key, value in view.items()}
    state = state_of_request(compiled.request) | spelled | {"c": compiled.id}
    return {key: value for key, value in state.items() if value}


async def capture(
    service: Service, store: Results, id_: str, view: Mapping[str, Any], *, complete: bool
) -> Capture:
    """Besides the view, the pins cover every result that this browser has been shown.

    With `complete`, both targets are made first, and the view leaves nothing to load later.
    """
    client, usage = current_client(), Usage()
    state = page_state(await service.open(id_), view)
    shown = {key: service.settle(await service.open(state[key])) for key in _keys_in(state)}
    state |= {key: compiled.id for key, compiled in shown.items()}
    with acting_for(replace(client, usage=usage)):
        for compiled in shown.values() if complete else ():
            await complete_targets(service, compiled)
        html = await render_view(service, state, live=not complete)
    compilations = usage.compilations | {compiled.id: compiled for compiled in shown.values()}
    seen = await asyncio.to_thread(store.held, f"browser:{client.id}", list(compilations))
    pins = Pins(
        [
            StoredRequest(c.id, c.version, msgspec.json.encode(c.request))
            for c in compilations.values()
        ],
        [
            *usage.results.values(),
            *(Result(c.id, c.id, bundle(c.trace)) for c in compilations.values()),
        ],
        seen,
    )
    return Capture(shown["c"], state, html, pins)


async def complete_targets(service: Service, compiled: Compiled) -> None:
    for target in get_args(Target) if compiled.ok else ():
        with suppress(GoneError, InvalidError):  # the sender could not see it either
            await service.for_target(compiled, target)


def _keys_in(state: Mapping[str, str]) -> list[str]:
    return [key for key in _COMPILATION_KEYS if key in state]
