"""Assembly through the API, the command line, the page's views and exports."""

import pytest

from app.examples import examples
from tests.app.cli.support import phiscope
from tests.app.page.support import compiled, text_of
from tests.app.sharing.exported import views_in

SOURCE = examples()["convention"].source.replace('.attribute arch, "rv32im"', "")
BREACH = "`factorial` returns without restoring the callee-saved register `s1`"


@pytest.mark.parametrize(
    ("options", "target", "notices"),
    [({}, "riscv32", 1), ({"target": "riscv64"}, "riscv64", 0), ({"xlen": 32}, "riscv32", 0)],
)
def test_a_run_has_its_notices(server, options, target, notices):
    made = server.post("compilations", source=SOURCE, options=options)
    assert (made["language"], len(made["diagnostics"])) == ("asm", notices)
    run = server.post(f"compilations/{made['id']}/runs", stdin="5")
    assert (run["target"], run["stdout"]) == (target, "n! = 1\n")
    assert [BREACH in notice for notice in run["notices"]] == [True]


def test_every_tab_that_is_offered_shows_it(server):
    state = compiled(server.http, SOURCE, function="factorial")
    frame = text_of(server.http, "frame", state)
    assert [title for title in ("Cost", "Registers", "Heap", "Prove") if title in frame] == []
    for tab in ("diff", "cfg", "dominators", "assembly"):
        assert "base" in text_of(server.http, "view", state | {"tab": tab}), tab
    html = server.http.post(f"page/export/{state['c']}", json={"functions": []}).text
    assert len(views_in(html)) == 2


def test_the_cost_tab_that_was_left_open_says_why_it_is_empty(server):
    state = compiled(server.http, SOURCE) | {"tab": "cost"}
    assert "Assembly goes through no pass" in text_of(server.http, "view", state)


def test_the_command_line(tmp_path):
    path = tmp_path / "factorial.s"
    path.write_text(SOURCE)
    status, output, errors = phiscope("run", path, "--target", "riscv64", stdin=b"5")
    assert (status, output) == (0, "n! = 1\n")
    assert errors.startswith(f"notice: line 33: {BREACH}")


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_32_bit_ir_is_interpreted_whichever_target_a_run_names(server, target):
    source = 'target triple = "riscv32-unknown-elf"\ndefine i32 @main() { ret i32 7 }'
    made = server.post("compilations", source=source)
    run = server.post(f"compilations/{made['id']}/runs", engine="interp", target=target)
    assert run["exit_code"] == 7
