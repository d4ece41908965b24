"""C through the API, the command line and exports."""

import pytest

from tests.app.cli.support import phiscope
from tests.app.page.support import compiled, text_of
from tests.app.sharing.exported import views_in

SIGN = """\
int printf(const char *, ...);
int main(void) {
    volatile char c = N;
    printf("%d\\n", c);
}
"""
CPP = "#include <cstdlib>\nlong half(long a) { return std::div(a, 2L).quot; }\n"


def test_each_target_runs_its_own_compilation(server):
    made = server.post("compilations", source=SIGN, options={"cflags": "-DN=200 -w"})
    assert (made["language"], made["diagnostics"]) == ("c", [])
    runs = f"compilations/{made['id']}/runs"
    assert server.post(runs)["stdout"] == "200\n"
    assert server.post(runs, target="x86_64")["stdout"] == "-56\n"


def test_a_flag_outside_the_list_is_refused_by_name(server):
    body = {"source": SIGN, "options": {"cflags": "-O3"}}
    refusal = server.http.post("api/v1/compilations", json=body)
    assert refusal.status_code == 422
    assert "does not accept `-O3`" in refusal.json()["detail"]


def test_the_page_opens_on_the_users_function_and_an_export_has_only_those(server):
    state = compiled(server.http, CPP)
    assert "half(long) after" in text_of(server.http, "frame", state)
    html = server.http.post(f"page/export/{state['c']}", json={"functions": []}).text
    assert len(views_in(html)) == 1


def test_a_stage_of_cpp_can_be_pasted_back(server):
    state = compiled(server.http, CPP, stage="mem2reg")
    text = server.http.post("page/stage-text", data=state).json()["source"]
    made = server.post("compilations", source=text)
    assert (made["ok"], made["language"]) == (True, "llvm")
    assert "_Z4halfl" in made["functions"]


def test_the_language_flag_overrides_the_suffix(tmp_path):
    (path := tmp_path / "size.c").write_text("int main() { return sizeof 'a' + N; }")
    assert phiscope("run", path, "--cflags", "-DN=10")[0] == 14
    assert phiscope("run", path, "--cflags", "-DN=10", "--language", "c++")[0] == 11


@pytest.mark.parametrize(
    ("body", "counted"),
    [("return n;", True), ("va_list v; va_start(v, n); return va_arg(v, int);", False)],
)
def test_ir_for_x86_is_counted_only_if_it_runs_alike_on_our_back_end(server, body, counted):
    source = (
        f"#include <stdarg.h>\nint f(int n, ...) {{ {body} }}\nint main() {{ return f(1, 7); }}"
    )
    state = compiled(server.http, source, target="x86_64", stage="input", ran="1", tab="cfg")
    view = text_of(server.http, "view", state)
    assert ("entry" in view, "×" in view) == (True, counted)


def test_the_command_line_takes_and_shows_names_as_they_are_written(tmp_path):
    (path := tmp_path / "twice.txt").write_text("int twice(int x) { return 2 * x; }")
    cpp = (path, "--language", "c++")
    assert phiscope("run", *cpp, "--call", "twice", "--arg", "4")[:2] == (0, "8\n")
    assert "\ntwice(int):\n" in phiscope("build", *cpp, "--demangle")[1]
    proved = phiscope("prove", *cpp, "--function", "twice", "--stage", "mem2reg")[1]
    assert proved.startswith("proved  twice(int) after mem2reg")
