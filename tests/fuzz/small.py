"""The small readers. Each must give a result or a refusal that names the cause.

Any text is tried as C flags, as LLVM's pipeline, as a file with `RUN:` lines and as one whose
language is to be found. One that starts with `title` is a lecture's file. One that starts with `/`
is a route, and then a line `key=value` for each key of the page's state.
"""

import html
import json
import re
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl

import msgspec
from fastapi.testclient import TestClient

from app.examples import examples, lectures, load_lecture
from app.rendering.registry import TABS
from app.rendering.state import compile_request, opening_state
from app.server import create_app
from app.settings import Settings
from compiler import Options
from compiler.frontend.c.flags import allowed_flags
from compiler.frontend.languages import LANGUAGES, detect_language
from compiler.frontend.pointer_width import stated_pointer_bytes
from compiler.llvm.optimizer.offers import offers_for
from compiler.llvm.optimizer.pipelines import check_pipeline
from compiler.support.diagnostics import UsageError
from compiler.support.limits import DEFAULT_LIMITS
from compiler.support.source import clean_source
from tests.fuzz.mutation import Mutator
from tests.fuzz.support import FaultError, check_diagnostics, files, strings

_FOLDER = tempfile.TemporaryDirectory()
_EXAMPLES = ("colouring", "gc-root", "convention", "own-passes", "one-lane")
_FLAGS = [
    "-std=c11 -D 'F(x, y)=x + 1' -UNDEBUG -Wall -fno-builtin -ftemplate-depth=9",
    "module(function(loop-mssa(licm<allowspeculation>), simplifycfg<a=1;b>)), default<O2>",
    '; RUN: opt -passes="sroa,gvn" \\\n; RUN: -mtriple riscv64 -mattr=+v -O2 < %s | FileCheck %s\n'
    'target triple = "x86_64-linux"\nattributes #0 = { "target-cpu"="x" "target-features"="+avx" }',
]
_VALUES = ["?", "-?", "?,?", "?:?", "?.?", "null", "[?]", "{}", '{"kind": ?}', "nan", "1e999", ""]


@cache
def _client():
    database = f"sqlite:///{_FOLDER.name}/fuzz.db"
    settings = Settings(
        database=database, workers=1, allowed_hosts=("testserver",), run_seconds=1, proof_seconds=1
    )
    return TestClient(create_app(settings)).__enter__()  # it lasts as long as the process


@cache
def _programs():
    """Each one's compilation, by a name that stays the same when the compiler changes."""
    found = {name: examples()[name] for name in _EXAMPLES}
    for lecture in lectures().values():
        found |= {f"{lecture.name}.{name}": each for name, each in lecture.programs.items()}
    ids = {}
    for name, program in found.items():
        body = {"source": program.source, "options": msgspec.to_builtins(program.options)}
        ids[name] = _client().post("api/v1/compilations", json=body).json()["id"]
    return ids


def _address(route, state):
    return "".join([f"/{route}\n", *(f"{key}={value}\n" for key, value in state.items())])


def _offered(state):
    """This view, and some of those that its controls lead to."""
    yield _address("page/view", state)
    page = html.unescape(_client().post("page/view", data=_with_ids(state)).text)
    changes = {}
    for text in re.findall(r"""='(\{".*?\})'""", page):
        with suppress(ValueError):
            change = json.loads(text)
            changes[str(change.keys())] = {k: v or "" for k, v in change.items()}
    changes |= {key: {key: "1"} for key in re.findall(r'data-state="(.*?)"', page)}
    yield from (_address("page/view", state | change) for change in changes.values())
    for route, query in dict(re.findall(r'"(page/parts/[-\w]+)\?(.*?)"', page)).items():
        yield _address(route, state | dict(parse_qsl(query)) | {"c": state["c"]})


def _addresses():
    selected = {"sel": "3", "line": "2", "ran": "1"}
    for name in _EXAMPLES:
        state = opening_state(examples()[name]) | {"c": name, "a": _EXAMPLES[0]} | selected
        for tab in TABS:
            yield from _offered(state | {"tab": tab})
        for route in ("", "page/frame", "page/locate", "page/share", "page/parts/history"):
            yield _address(route, state)
        yield _address("page/parts/heat", state)
        yield _address("page/parts/debug-move", state | {"move": '{"kind": "step"}', "at": "9"})
    for lecture in lectures().values():
        for step in lecture.steps:
            state = {"c": f"{lecture.name}.{step.program}", **step.view}
            yield _address("page/parts/ask", state | selected)
            if step.question:
                state |= {f"question.{key}": value for key, value in step.question.items()}
                state |= {"tab": "question", "picked": "1 2", "typed": "7"}
                yield _address("rooms", state)
                yield _address("page/view", state | {"question.reveal": "1"})
            yield from _offered(state)


def seeds():
    texts = [text[:600] for text in files("examples/*", "../shared/cases/llvm/*.ll")]
    texts += [text for text in strings("tests/compiler/llvm/*.py") if "RUN:" in text]
    return [*_addresses(), *texts, *_FLAGS * 30, *files("examples/course/*.toml") * 5]


def mutator(seeds):
    return Mutator(seeds, _VALUES)


def check(text):
    source = clean_source(text)
    assert detect_language(source) in LANGUAGES
    assert stated_pointer_bytes(source) in (None, 4, 8)
    check_diagnostics(offers_for(source, Options()), source)
    with suppress(UsageError):
        assert all(re.fullmatch(r"-[^\0\n]+", flag) for flag in allowed_flags(text))
    with suppress(UsageError):
        check_pipeline(Options(llvm_pipeline=text), DEFAULT_LIMITS)
    if text.startswith("title"):
        _check_lecture(text)
    elif found := re.match(r"/((?:page/(?:parts/)?)?[-a-z]*)\n", text):
        _check_address(found[1], dict(re.findall(r"(?m)^(.*?)=(.*)", text)))


def _check_lecture(text):
    path = Path(_FOLDER.name, "1-lecture.toml")
    path.write_text(text)
    with suppress(UsageError):
        lecture = load_lecture(path)
        assert {step.program for step in lecture.steps} <= lecture.programs.keys()


def _with_ids(state):
    return state | {key: _programs().get(state[key], state[key]) for key in "ca" if key in state}


def _check_address(route, state):
    state = _with_ids(state)
    with suppress(UsageError):
        compile_request(state)
    if route == "rooms":
        _check_room(state)
    elif route == "page/share":
        shared = _ask("POST", route, json={"state": state, "source": None})
        if shared.is_success:
            assert _ask("GET", f"l/{shared.json()['id']}").is_success
    elif route:
        _ask("POST", route, data=state)
    else:
        _ask("GET", "", params=state)


def _check_room(state):
    created = _ask("POST", "rooms", json={"state": state, "source": None})
    if created.is_success:
        code, rooms = created.json()["code"], _client().app.state.rooms
        assert _ask("GET", f"r/{code}").is_success
        if poll := _client().portal.call(rooms.current, code).poll:
            picked = [*poll.choices[:1], *state.get("picked", "").split()[2:]]
            answer = {"picked": picked, "typed": state.get("typed", "")}
            _ask("PUT", f"rooms/{code}/answers/{poll.id}", json=answer)
        _ask("DELETE", f"rooms/{code}", headers={"room-secret": created.json()["secret"]})


def _ask(method, route, **how):
    response = _client().request(method, f"/{route}", **how)
    if bug := re.search(r"which is a bug in phiscope.*", response.text):
        raise FaultError("a job failed", bug[0][27:])
    assert response.status_code < 500, response.text
    return response
