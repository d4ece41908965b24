"""Compile a program, read its stages, and run it."""

import asyncio
import secrets
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from pydantic import AfterValidator

from app.api.models import (
    CompilationBody,
    DiffBody,
    NewComparison,
    NewCompilation,
    NewRun,
    NewState,
    RemarkBody,
    StageBody,
    StateBody,
)
from app.api.openapi import described
from app.api.options import options_from
from app.errors import InvalidError, NotFoundError
from app.rendering import comparisons
from app.rendering.graphs.pictures import plain_svg
from app.rendering.proofs import prove_change
from app.service.compiled import CompileRequest
from app.service.standard_jobs import RunRequest, debug
from app.tabs.diff.view import diff_lines
from app.web.parts import json_response, read_json, service_of
from compiler.execute.result import RunResult
from compiler.frontend.languages import LLVM_IR, detect_language, with_target_given
from compiler.support.diagnostics import UsageError
from compiler.support.source import is_bitcode
from compiler.tools.compare.report import Comparison
from compiler.tools.debug.states import Question, SamePlace
from compiler.tools.prove.verdicts import Proof
from compiler.trace.manifest import Manifest

router = APIRouter(prefix="/compilations", tags=["compilations"])

_SVG = "image/svg+xml"
_DID_NOT_COMPILE = "This program did not compile, so it cannot run: see its diagnostics."
_BEYOND_ANY_RUN = 1 << 62  # JSON's numbers have no bound, but a job's parameters have 64 bits

# `?function=` with nothing after it counts as absent.
Name = Annotated[str | None, AfterValidator(lambda name: name or None)]


@router.post("", **described(CompilationBody, 413, body=NewCompilation))
async def create_compilation(request: Request) -> Response:
    """A faulty program is a 200 whose `ok` is false."""
    new = await read_json(request, NewCompilation)
    service, source, language = service_of(request), new.source, new.language
    if source is None and new.bitcode is not None:
        if not is_bitcode(new.bitcode):
            raise InvalidError("`bitcode` does not start as LLVM's bitcode does.")
        limits = service.limits.lowered(dict(new.limits or {}))
        source, language = await service.disassemble(new.bitcode, limits), LLVM_IR.name
    elif source is None or new.bitcode is not None:
        raise InvalidError("Give either `source` or `bitcode`.")
    options = options_from(new.options)
    if getattr(new.options, "target", None):
        options = with_target_given(options, language or detect_language(source))
    wanted = CompileRequest(
        source=source,
        language=language,
        options=options,
        limits=new.limits or {},
    )
    return json_response(CompilationBody.of(await service.compile(wanted)))


@router.get("/{id}", **described(CompilationBody, 404, 410))
async def get_compilation(request: Request, id: str) -> Response:
    return json_response(CompilationBody.of(await service_of(request).open(id)))


@router.get("/{id}/stages/{key}", **described(StageBody, 404, 410))
async def get_stage(request: Request, id: str, key: str, function: Name = None) -> Response:
    """One function after a stage, or without `function` the whole module."""
    trace = (await service_of(request).open(id)).trace
    _check_names(trace.manifest, key, function)
    remarks = [RemarkBody.of(remark) for remark in trace.remarks(key, function)]
    if function is None:
        return json_response(StageBody(trace.text(key), remarks))
    if listing := trace.listing(key, function):
        return json_response(StageBody(listing.text(), remarks))
    return json_response(StageBody("", remarks, _why_absent(trace.manifest, key, function)))


@router.get("/{id}/stages/{key}/diff", **described(DiffBody, 404, 410))
async def get_diff(
    request: Request, id: str, key: str, function: Name = None, against: Name = None
) -> Response:
    """Rows are matched by id. `against` defaults to the stage before.

    Without `function`, the lines of every function that differs follow one another.
    """
    trace = (await service_of(request).open(id)).trace
    _check_names(trace.manifest, key, function)
    keys = [stage.key for stage in trace.manifest.stages]
    against = against or next(reversed(keys[: keys.index(key)]), None)
    after, before = trace.manifest.stage(key).functions, {}
    if against:
        _check_names(trace.manifest, against, None)
        before = trace.manifest.stage(against).functions
    differing = [name for name in before | after if before.get(name) != after.get(name)]
    names = differing if function is None else [function]
    lines = await asyncio.to_thread(
        lambda: [line for name in names for line in diff_lines(trace, key, name, against)]
    )
    remarks = [RemarkBody.of(remark) for remark in trace.remarks(key, function)]
    return json_response(DiffBody(key, against, function, lines, remarks))


@router.get("/{id}/stages/{key}/cfg.svg", **described(_SVG, 404, 410))
async def get_cfg(request: Request, id: str, key: str, function: Name = None) -> Response:
    """The control-flow graph of `function`; by default of `main`, or else of the first."""
    return await _graph(request, id, key, function, "cfg")


@router.get("/{id}/stages/{key}/domtree.svg", **described(_SVG, 404, 410))
async def get_domtree(request: Request, id: str, key: str, function: Name = None) -> Response:
    """The dominator tree of `function`; by default of `main`, or else of the first."""
    return await _graph(request, id, key, function, "domtree")


@router.get("/{id}/stages/{key}/proof", **described(Proof, 404, 410))
async def get_proof(request: Request, id: str, key: str, function: Name = None) -> Response:
    """Whether the stage kept the meaning of `function`; by default of `main`, or else the first."""
    service = service_of(request)
    compiled = await service.open(id)
    change = (key, _present_function(compiled.manifest, key, function))
    return json_response(await service.job(compiled, prove_change, change))


@router.post(
    "/{id}/stages/{key}/states",
    **described(StateBody, 404, 410, 413, body=NewState, optional_body=True),
)
async def get_state(request: Request, id: str, key: str) -> Response:
    """The state of the stage's run at a step. A step beyond the end gives the last state."""
    new = await read_json(request, NewState)
    service = service_of(request)
    compiled = await service.open(id)
    if any(each.severity == "error" for each in compiled.manifest.diagnostics):
        raise InvalidError(_DID_NOT_COMPILE)
    for each in (key, new.move.stage) if isinstance(new.move, SamePlace) else (key,):
        _check_names(compiled.manifest, each, None)
    service.limits_of(compiled.request).check_size("stdin_bytes", "Standard input", new.stdin or "")
    question = Question(
        stage=key,
        stdin=new.stdin or "",
        step=new.step and min(new.step, _BEYOND_ANY_RUN),
        move=new.move,
        before=new.before or 0,
        after=new.after or 0,
        address=new.address,
        size=new.size,
    )
    answer = await service.job(compiled, debug, question)
    return json_response(StateBody.of(answer, new.wants_details))


@router.post("/{id}/runs", **described(RunResult, 404, 410, 413, body=NewRun, optional_body=True))
async def create_run(request: Request, id: str) -> Response:
    """A program that faults or meets a limit is a 200: see `outcome` and `message`."""
    new = await read_json(request, NewRun)
    service = service_of(request)
    compiled = await service.open(id)
    if not compiled.ok:
        raise InvalidError(_DID_NOT_COMPILE)
    attempt = secrets.token_hex(8)  # each request counts as a new attempt
    run = RunRequest(
        stdin=new.stdin or "",
        options=new.options,
        target=new.target,
        limits=new.limits or {},
        attempt=attempt if new.engine == "native" else "",
    )
    return json_response(await service.run(compiled, run, attempt))


@router.post("/{id}/comparisons", **described(Comparison, 404, 410, 413, body=NewComparison))
async def create_comparison(request: Request, id: str) -> Response:
    """Runs this program, B, and the reference: the first call that differs, or else the costs."""
    new, service = await read_json(request, NewComparison), service_of(request)
    a, b = await service.open(new.a), await service.open(id)
    if not (a.ok and b.ok):
        raise InvalidError(f"{'B' if a.ok else 'A'} did not compile: see its diagnostics.")
    service.limits_of(b.request).check_size("stdin_bytes", "Standard input", new.stdin or "")
    wanted = comparisons.against(a, RunRequest(stdin=new.stdin or "", options=new.options))
    return json_response(
        await service.job(b, comparisons.compare_with, wanted, secrets.token_hex(8))
    )


async def _graph(
    request: Request, id_: str, key: str, function: str | None, kind: Literal["cfg", "domtree"]
) -> Response:
    service = service_of(request)
    compiled = await service.open(id_)
    function = _present_function(compiled.manifest, key, function)
    return Response(await plain_svg(service, compiled, key, function, kind), media_type=_SVG)


def _present_function(manifest: Manifest, key: str, function: str | None) -> str:
    _check_names(manifest, key, function)
    present = manifest.stage(key).functions
    if function is None:
        return "main" if "main" in present else next(iter(present), "main")
    if function not in present:
        raise NotFoundError(_why_absent(manifest, key, function))
    return function


def _check_names(manifest: Manifest, key: str, function: str | None) -> None:
    try:
        manifest.stage(key)
    except UsageError as error:
        raise NotFoundError(str(error)) from None
    if function is not None and function not in manifest.functions:
        raise NotFoundError(f"there is no function `{function}` in this compilation")


def _why_absent(manifest: Manifest, key: str, function: str) -> str:
    earlier = manifest.stages[: manifest.stages.index(manifest.stage(key)) + 1]
    reasons = [stage.removed[function] for stage in earlier if function in stage.removed]
    return f"`{function}` was {reasons[-1]}" if reasons else f"`{key}` has no `{function}`"
