"""Each limit at its default, just below and just above, through the API and the command line.

The limits on time and on the compiler's memory are lowered for their tests, in test_workers.py.
"""

from collections.abc import Callable
from typing import NamedTuple

import pytest

from app.limits import LIMIT_NAMES
from benchmarks.scaling import call_chain
from compiler.support.limits import MIB
from tests.app.cli.support import phiscope
from tests.app.support import ENDLESS, SUM

KIB = 1024
RETURN = "define i32 @main() {\n  ret i32 0\n}\n"


class Trial(NamedTuple):
    source: str
    stdin: str = ""
    passes: str = "dce"


class Limit(NamedTuple):
    trial: Callable[[int], Trial]  # of a size
    below: int
    above: int
    words: str  # by which a refusal names it


def padded(size):
    """Bytes count, not characters, and neither CR nor a byte-order mark does."""
    text = RETURN + ";" + "é" * (size // 2 - len(RETURN))
    return Trial("\ufeff" + text.replace("\n", "\r\n") + "x" * (size - len(text.encode())))


def in_main(body, before=""):
    return Trial(f"{before}\ndefine i32 @main() {{\n{body}\n  ret i32 0\n}}\n")


def printing(size):
    full_lines, rest = divmod(size, 8)
    loop = f"let mut i: i32 = 0; while i < {full_lines} {{ printlnInt(1234567); i += 1; }}"
    return Trial(f"fn main() {{ {loop} {'printInt(1);' * rest} }}")


def reading(size):
    return Trial("fn main() { getInt(); }", "7".rjust(size))


def nested_blocks(depth):
    return Trial("fn main() { " + "{" * depth + "}" * depth + " }")


def nested_types(depth):
    return in_main(f"%p = alloca {'[1 x ' * depth}i8{']' * depth}")


def on_the_stack(size):
    return in_main(f"%p = alloca [{size} x i8]\nstore volatile i8 1, ptr %p")


def on_the_heap(size):
    """As in C, a `malloc` past the limit gives null."""
    body = f"%p = call ptr @malloc(i64 {size})\nstore volatile i8 1, ptr %p"
    return in_main(body, "declare ptr @malloc(i64)")


def in_globals(size):
    return in_main("store volatile i8 1, ptr @g", f"@g = global [{size} x i8] zeroinitializer")


def vector(bits):
    type_ = f"<{bits // 64} x i64>"
    return in_main(f"%v = add {type_} zeroinitializer, zeroinitializer")


LIMITS = {
    "source": Limit(padded, MIB, MIB + 1, "source"),
    "input": Limit(reading, MIB, MIB + 1, "stdin_bytes"),
    "output": Limit(printing, MIB, MIB + 1, "output_bytes"),
    "nested blocks": Limit(nested_blocks, 256, 257, "nest"),
    "nested types": Limit(nested_types, 256, 257, "nest"),
    "vector": Limit(vector, 4096, 4096 + 64, "4096"),
    "passes": Limit(lambda n: Trial(RETURN, passes="dce," * n), 200, 201, "200"),
    "stack": Limit(on_the_stack, 64 * MIB - 64 * KIB, 64 * MIB + 1, "stack"),
    "heap": Limit(on_the_heap, 255 * MIB, 256 * MIB + 1, "null pointer"),
    "globals": Limit(in_globals, 255 * MIB, 256 * MIB + 1, "heap"),
}


def through_api(server, trial):
    """What stopped it, if anything did."""
    body = {"source": trial.source, "options": {"passes": trial.passes}}
    compiled = server.http.post("api/v1/compilations", json=body).json()
    if not compiled.get("ok"):
        return compiled.get("detail") or compiled["diagnostics"][0]["message"]
    path = f"api/v1/compilations/{compiled['id']}/runs"
    run = server.http.post(path, json={"stdin": trial.stdin}).json()
    return run.get("detail") or run["message"]


def through_cli(folder, trial):
    (folder / "program").write_bytes(trial.source.encode())
    arguments = ("run", "program", "--passes", trial.passes)
    status, _, errors = phiscope(*arguments, stdin=trial.stdin.encode(), cwd=folder)
    assert status in ((1, 2, 101) if errors else (0,))
    return errors


@pytest.mark.parametrize("name", LIMITS)
def test_just_below_and_above(server, tmp_path, name):
    limit = LIMITS[name]
    for through, place in ((through_api, server), (through_cli, tmp_path)):
        assert through(place, limit.trial(limit.below)) == ""
        assert limit.words in through(place, limit.trial(limit.above))


def assert_refused(server, path, status, limit, **body):
    response = server.http.post(f"api/v1/{path}", json=body)
    assert (response.status_code, response.json()["limit"]) == (status, limit)
    assert limit in response.json()["detail"]


def test_what_the_server_can_see_at_once_is_refused_by_status(server, compiled):
    runs = f"compilations/{compiled['id']}/runs"
    for size in (MIB + 1, 13 * MIB):  # the larger is not even read
        assert_refused(server, "compilations", 413, "source_bytes", source="x" * size)
    assert_refused(server, runs, 413, "stdin_bytes", stdin="x" * (MIB + 1))
    options = {"passes": ["dce"] * 201}
    assert_refused(server, "compilations", 422, "passes", source=SUM, options=options)
    assert_refused(server, runs, 422, "heap_bytes", heap_limit=256 * MIB + 1)


@pytest.mark.parametrize("name", LIMIT_NAMES)
def test_no_limit_can_be_raised(server, compiled, name):
    limits = {name: 1e12}
    assert_refused(server, "compilations", 422, name, source=SUM, limits=limits)
    assert_refused(server, f"compilations/{compiled['id']}/runs", 422, name, limits=limits)


def test_limits_can_be_lowered(server, compiled):
    deep = f"fn main() {{ exit({'(' * 20}0{')' * 20}); }}"
    assert server.post("compilations", source=deep)["ok"]
    refused = server.post("compilations", source=deep, limits={"nesting": 10})
    assert "nest" in refused["diagnostics"][0]["message"]
    path = f"compilations/{compiled['id']}/runs"
    assert server.post(path, stdin="10", limits={"output_bytes": 4})["outcome"] == "exit"
    assert server.post(path, stdin="10", limits={"output_bytes": 3})["outcome"] == "limit"
    endless = server.post("compilations", source=ENDLESS, limits={"run_seconds": 0.2})
    run = server.post(f"compilations/{endless['id']}/runs", stdin="0")
    assert run["outcome"] == "limit"
    assert "0.2" in run["message"]


def test_a_time_limit_that_is_met_inside_llvm_says_so(server):
    request = {"options": {"lane": "llvm"}, "limits": {"compile_seconds": 3}}
    stopped = server.post("compilations", source=call_chain(400), **request)
    assert stopped["diagnostics"][0]["message"].endswith("was stopped in `llvm-optimizer`")
