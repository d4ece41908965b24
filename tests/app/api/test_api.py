"""The HTTP API, as an outside program sees it."""

from base64 import b64encode
from xml.etree import ElementTree

import pytest

import compiler
from tests.app.support import SUM
from tests.compiler.llvm.logs.support import bitcode, long_log


def get(server, path, **query):
    return server.http.get(f"api/v1/{path}", params=query)


def post(server, path, **body):
    return server.http.post(f"api/v1/{path}", json=body)


def test_a_compilation_lists_its_functions_and_stages(compiled):
    assert (compiled["ok"], compiled["lane"], compiled["diagnostics"]) == (True, "own", [])
    assert compiled["functions"] == ["square", "main"]
    stages = {stage["key"]: stage for stage in compiled["stages"]}
    assert [*stages][:4] == ["tokens", "ast", "desugar", "typed-ast"]
    assert stages["mem2reg"]["phase"] == "optimize"
    assert "main" in stages["mem2reg"]["changed"]
    assert stages["asm"]["phase"] == "backend"


def test_the_id_depends_on_source_and_options_alone(server, compiled):
    same = server.post("compilations", source=SUM, language=None, options={"opt": 2})
    other = server.post("compilations", source=SUM, options={"opt": 0})
    assert same["id"] == compiled["id"] != other["id"]
    assert get(server, f"compilations/{other['id']}").json() == other


@pytest.mark.parametrize(
    ("spelled", "meant"),
    [
        ({"opt": "1", "edition": "2026"}, {"opt": 1, "edition": 2026}),
        ({"opt": "O0"}, {"opt": 0}),
        ({"opt": "-O0"}, {"opt": 0}),
        ({"passes": "mem2reg, dce"}, {"passes": ["mem2reg", "dce"]}),
        ({"passes": ""}, {"passes": []}),
        ({"no-swar": True, "opt": 0}, {"no_swar": True, "opt": 0}),
        ({"target": None, "opt": None, "verify": None}, None),
    ],
)
def test_options_may_be_spelled_as_on_the_command_line(server, spelled, meant):
    one, other = (server.post("compilations", source=SUM, options=o) for o in (spelled, meant))
    assert one["id"] == other["id"]
    assert (one["id"] == server.post("compilations", source=SUM)["id"]) == (meant is None)


def test_null_or_empty_stands_for_absent(server, compiled):
    path = f"compilations/{compiled['id']}"
    assert server.post(f"{path}/runs", stdin=None, engine=None, limits=None)["engine"] == "sim"
    for route in ("stages/dce", "stages/dce/diff", "stages/dce/cfg.svg"):
        whole = get(server, f"{path}/{route}")
        assert get(server, f"{path}/{route}", function="", against="").content == whole.content
    for view in (None, {"stage": "dce", "against": "", "function": None}):
        assert server.post("links", compilation=compiled["id"], view=view)["id"]


def test_a_faulty_program_is_a_200_that_cannot_run(server):
    faulty = server.post("compilations", source="fn main() {\n    let x: i32 = true;\n}")
    first = faulty["diagnostics"][0]
    assert not faulty["ok"]
    assert (first["severity"], first["line"], first["column"]) == ("error", 2, 18)
    assert post(server, f"compilations/{faulty['id']}/runs").status_code == 422


def test_a_stage_is_what_the_library_prints(server):
    options = {"passes": ["mem2reg", "dce", "dce"], "verify": True}
    id_ = server.post("compilations", source=SUM, options=options)["id"]
    trace = compiler.compile(SUM, compiler.Options(passes=("mem2reg",), verify=True)).trace
    assert get(server, f"compilations/{id_}/stages/mem2reg").json()["text"] == trace.text("mem2reg")
    one = get(server, f"compilations/{id_}/stages/mem2reg", function="square").json()
    assert one["text"] == trace.listing("mem2reg", "square").text()
    assert {remark["function"] for remark in one["remarks"]} == {"square"}
    assert get(server, f"compilations/{id_}/stages/dce.2").status_code == 200


def test_a_function_that_was_inlined_away_says_so(server, compiled):
    body = get(server, f"compilations/{compiled['id']}/stages/asm", function="square").json()
    assert body["text"] == ""
    assert "inlined" in body["absent"]


def test_a_diff_is_against_the_previous_stage_or_any_other(server, compiled):
    path = f"compilations/{compiled['id']}/stages/mem2reg/diff"
    diff = get(server, path, function="main").json()
    removed = [line["before"]["text"] for line in diff["lines"] if line["kind"] == "removed"]
    assert any("alloca" in text for text in removed)
    same = get(server, path, function="main", against="mem2reg").json()
    assert {line["kind"] for line in same["lines"]} == {"same"}
    assert len(get(server, path).json()["lines"]) > len(diff["lines"])


@pytest.mark.parametrize("graph", ["cfg", "domtree"])
def test_graphs_are_svg(server, compiled, graph):
    response = get(
        server, f"compilations/{compiled['id']}/stages/lower/{graph}.svg", function="main"
    )
    assert response.headers["content-type"].startswith("image/svg+xml")
    assert "entry" in "".join(ElementTree.fromstring(response.content).itertext())


@pytest.mark.parametrize("engine", ["sim", "native", "interp"])
def test_a_run_has_every_field_on_every_engine(server, compiled, engine):
    run = server.post(f"compilations/{compiled['id']}/runs", stdin="10", engine=engine)
    assert (run["outcome"], run["exit_code"], run["engine"]) == ("exit", 0, engine)
    assert (run["stdout"], run["stderr"]) == ("385\n", "")
    assert (run["cycles"] is not None) == (engine == "sim")
    assert (run["seconds"] is not None) == (engine == "native")
    assert {"collections", "peak_heap_bytes"} <= run["gc"].keys()


def test_a_run_needs_no_body_and_may_choose_its_target(server):
    id_ = server.post("compilations", source="define i32 @main() {\n  ret i32 7\n}")["id"]
    assert server.http.post(f"api/v1/compilations/{id_}/runs").json()["exit_code"] == 7
    assert server.post(f"compilations/{id_}/runs", target="x86_64")["target"] == "x86_64"


def test_a_run_says_what_is_missing(server):
    id_ = server.post("compilations", source="define i32 @f() {\n  ret i32 7\n}")["id"]
    refused = post(server, f"compilations/{id_}/runs")
    assert refused.status_code == 422
    assert "main" in refused.json()["detail"]


@pytest.mark.parametrize(
    "path",
    [
        f"compilations/{'0' * 32}/stages/lower",
        "compilations/%00/stages/lower",
        "compilations/ID/stages/nothing",
        "compilations/ID/stages/lower?function=nothing",
        "compilations/ID/stages/lower/diff?function=main&against=nothing",
        "compilations/ID/stages/lower/cfg.svg?function=nothing",
        "links/nothing",
        "links/%00",
    ],
)
def test_what_does_not_exist_is_a_404(server, compiled, path):
    response = server.http.get(f"api/v1/{path.replace('ID', compiled['id'])}")
    assert response.status_code == 404
    assert response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"", "source"),
        (b"{", "not valid"),
        (b'{"source": "\xff"}', "not valid"),
        (b'{"source": "\\ud800"}', "not valid"),
        (b'{"source": 1}', "source"),
        (b'{"source": "", "language": "go"}', "no language `go`; there are: rx, llvm, c, c++"),
        (b'{"source": "", "options": {"target": "arm"}}', "Use one of: riscv32, riscv64, x86_64"),
        (b'{"source": "", "lang": "rx"}', "Use one of: source, bitcode, language"),
        (b'{"source": "", "limits": {"time": 1}}', "run_seconds"),
        (b'{"source": "", "options": {"opt": 4}}', "opt"),
        (b'{"source": "", "options": {"plugin": "x.py"}}', "plugin"),
        (b'{"source": "", "options": {"passes": ["mem3reg"]}}', "mem3reg"),
        (b'{"source": "", "limits": {"patience": 1}}', "patience"),
    ],
)
def test_a_malformed_request_is_a_422_that_names_the_fault(server, body, named):
    response = server.http.post("api/v1/compilations", content=body)
    assert response.status_code == 422
    assert named in response.json()["detail"]


def test_openapi_describes_every_route_and_option(server):
    document = get(server, "openapi.json").json()
    assert {path.removeprefix("/api/v1") for path in document["paths"]} == {
        "/compilations",
        "/compilations/{id}",
        "/compilations/{id}/stages/{key}",
        "/compilations/{id}/stages/{key}/diff",
        "/compilations/{id}/stages/{key}/cfg.svg",
        "/compilations/{id}/stages/{key}/domtree.svg",
        "/compilations/{id}/stages/{key}/proof",
        "/compilations/{id}/stages/{key}/states",
        "/compilations/{id}/runs",
        "/compilations/{id}/comparisons",
        "/links",
        "/links/{id}",
        "/lectures",
    }
    schemas = document["components"]["schemas"]
    assert [*schemas["Options"]["properties"]] == [*compiler.Options.__struct_fields__]
    assert {*compiler.RunOptions.__struct_fields__} < {*schemas["NewRun"]["properties"]}


def test_a_stage_is_proved_for_one_function(server, compiled):
    stages = f"compilations/{compiled['id']}/stages"
    proof = get(server, f"{stages}/mem2reg/proof", function="square").json()
    assert (proof["stage"], proof["function"], proof["verdict"]) == ("mem2reg", "square", "proved")
    assert get(server, f"{stages}/mem2reg/proof").json()["function"] == "main"
    assert get(server, f"{stages}/mem2reg/proof", function="cube").status_code == 404
    assert "cannot be proved" in get(server, f"{stages}/asm/proof").json()["detail"]


def test_a_run_that_reads_the_clock_is_not_kept(server):
    source = """#include <stdio.h>
    #include <time.h>
    int main(void) {
        struct timespec now;
        timespec_get(&now, TIME_UTC);
        printf("%ld.%09ld", (long)now.tv_sec, now.tv_nsec);
    }"""
    runs = f"compilations/{server.post('compilations', source=source)['id']}/runs"
    first, second = server.post(runs), server.post(runs)
    assert first["read_clock"] and first["stdout"] < second["stdout"]
    assert first["costs"]["library"]["instructions"] > first["costs"]["program"]["instructions"]


def test_bitcode_stands_in_for_the_source(server):
    data = bitcode("define i32 @main() { ret i32 42 }")
    compiled = server.post("compilations", bitcode=b64encode(data).decode())
    assert server.post(f"compilations/{compiled['id']}/runs")["exit_code"] == 42
    refusal = post(server, "compilations", bitcode=b64encode(data[:200]).decode())
    assert refusal.status_code < 500 and "cannot read this bitcode" in refusal.text


def test_only_a_log_may_pass_the_source_limit(server):
    log = long_log(3 << 19)
    assert server.post("compilations", source=log)["lane"] == "dump"
    for body, limit in (
        ({"language": "llvm"}, "source_bytes"),
        ({"limits": {"dump_bytes": 1 << 20}}, "dump_bytes"),
    ):
        refusal = post(server, "compilations", source=log, **body)
        assert refusal.status_code == 413 and limit in refusal.text
