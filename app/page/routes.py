"""The page, and what its script asks for. None of these routes is part of the public API."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request
from starlette.responses import HTMLResponse, Response, StreamingResponse

from app.errors import InvalidError, NotFoundError, UnavailableError
from app.examples import examples
from app.page.compiling import compile_events, outcome
from app.page.frame import function_at_line, render_frame
from app.page.render import open_context, render_part, render_view
from app.page.shell import render_page
from app.rendering.state import State, opening_state, state_of_request
from app.rendering.templating import prose, render
from app.service.service import Service
from app.web.parts import json_response, service_of
from compiler.frontend.languages import DEFAULT_LANGUAGE, detect_language, size_limit_of
from compiler.support.source import clean_source, is_bitcode
from compiler.targets import TargetName
from compiler.tools.explain import OPCODES, OpcodeKind, explain_opcode
from compiler.tools.explain.registers import explain_register

router = APIRouter(include_in_schema=False)


async def _service(request: Request) -> Service:
    return service_of(request)  # FastAPI would call a plain function in a thread


async def _state(request: Request) -> State:
    """From the body, which has room for a program and its input, and then from the query.

    A long source follows the form as it is, on a line of its own: escaping it would take seconds.
    """
    form, _, source = (await request.body()).decode(errors="replace").partition("\n")
    state = dict(parse_qsl(form)) | ({"source": source} if source else {})
    return state | {k: v for k, v in request.query_params.items() if v}


ServiceIn = Annotated[Service, Depends(_service)]
StateIn = Annotated[State, Depends(_state)]


@router.api_route("/", methods=["GET", "HEAD"])
async def page(request: Request, service: ServiceIn, state: StateIn) -> Response:
    expired = False
    if "c" in state:
        try:
            asked = await service.request_of(state["c"])
            state = {**state_of_request(asked), **state}
            return render_page(request, state, asked.source, asked.language or DEFAULT_LANGUAGE)
        except (NotFoundError, UnavailableError):
            expired = "example" not in state
            state = {} if expired else {key: state[key] for key in state if key != "c"}
    example = examples().get(state.get("example", "")) or next(iter(examples().values()))
    state = {**opening_state(example), **state}
    return render_page(request, state, example.source, example.language, expired=expired)


@router.post("/page/compile")
async def compile_source(service: ServiceIn, state: StateIn) -> Response:
    events = compile_events(service, state)
    first = await anext(events)

    async def all_events() -> AsyncIterator[bytes]:
        yield first
        async for event in events:
            yield event

    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(all_events(), media_type="application/x-ndjson", headers=headers)


@router.post("/page/outcome")
async def known_outcome(service: ServiceIn, state: StateIn) -> Response:
    return json_response(outcome(await service.open(state.get("c", ""))))


@router.post("/page/frame")
async def frame(service: ServiceIn, state: StateIn) -> Response:
    return HTMLResponse(render_frame(await open_context(service, state, partial=True)))


@router.post("/page/view")
async def view(service: ServiceIn, state: StateIn) -> Response:
    return HTMLResponse(await render_view(service, state, live=True))


@router.api_route("/page/parts/{name}", methods=["GET", "POST"])
async def part(name: str, service: ServiceIn, state: StateIn) -> Response:
    result = await render_part(service, name, state)
    return HTMLResponse(result) if isinstance(result, str) else result


@router.post("/page/functions")
async def functions(service: ServiceIn, state: StateIn) -> Response:
    ctx = await open_context(service, state, partial=True)
    return HTMLResponse(render("page/functions.html", ctx=ctx) if ctx.manifest.stages else "")


@router.post("/page/locate")
async def locate(service: ServiceIn, state: StateIn) -> Response:
    ctx = await open_context(service, state, partial=True)
    if not ctx.manifest.stages:
        return json_response({})
    name = await asyncio.to_thread(function_at_line, ctx, ctx.number("line"))
    return json_response({"function": name})


@router.post("/page/stage-text")
async def stage_text(service: ServiceIn, state: StateIn) -> Response:
    ctx = await open_context(service, state)
    if not ctx.manifest.stages or ctx.stage.form != "ir":
        raise InvalidError("Only a stage in IR can be opened as input.")
    return json_response({"source": ctx.trace.text(ctx.stage.key)})


@router.post("/page/decode")
async def decode(request: Request, service: ServiceIn, name: str = "") -> Response:
    """`language` is given if the file's name says something else than its text."""
    data = await request.body()
    if is_bitcode(data):
        return json_response({"source": await service.disassemble(data)})
    source = await asyncio.to_thread(clean_source, data)
    if "dump_bytes" in (size_limit_of(source), size_limit_of(source, detect_language("", name))):
        service.limits.check_size("dump_bytes", "The log", source)
    by_name = detect_language(source, name)
    language = {} if by_name == detect_language(source) else {"language": by_name}
    return json_response({"source": source, **language})


@router.get("/page/source/{id_}")
async def source_of(id_: str, service: ServiceIn) -> Response:
    """For a room's followers, when it is too long to come with each step."""
    return json_response({"source": clean_source((await service.request_of(id_)).source)})


@router.get("/page/examples/{name}")
async def example(name: str) -> Response:
    if name not in examples():
        raise NotFoundError(f"There is no example `{name}`.")
    chosen = examples()[name]
    return json_response({"source": chosen.source, "state": opening_state(chosen)})


@router.get("/page/opcodes/{syntax}/{opcode}")
async def meaning(syntax: OpcodeKind, opcode: str) -> Response:
    return HTMLResponse(prose(explain_opcode(opcode, syntax) or ""))


@router.get("/page/registers/{target}/{word:path}")
async def purpose(target: TargetName, word: str) -> Response:
    return HTMLResponse(prose(explain_register(word, target) or ""))


@router.get("/page/facts/ir/{name}")
async def fact(name: str) -> Response:
    return HTMLResponse(prose(OPCODES["facts"].get(name.removeprefix("!"), "")))
