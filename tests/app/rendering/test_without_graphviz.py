"""A machine that lacks the system libraries of Graphviz's wheel."""

import hatch_build
from benchmarks.serving import Server
from tests.app.page.support import COLLATZ, compiled, text_of

ERROR = "libX11.so.6: cannot open shared object file"


def test_the_server_starts_and_each_graph_says_what_is_missing(tmp_path, monkeypatch):
    (tmp_path / "pygraphviz.py").write_text(f"raise ImportError({ERROR!r})")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    hatch_build.bundle()
    with Server(tmp_path, workers=1) as server:
        client = server.http
        state = compiled(client, COLLATZ, function="collatz", passes="mem2reg")
        assert "phi" in text_of(client, "view", state)
        tabs = ("cfg", "dominators", "steps")
        answers = [text_of(client, "view", {**state, "tab": tab}) for tab in tabs]
        path = f"api/v1/compilations/{state['c']}/stages/mem2reg/cfg.svg?function=collatz"
        answers.append(client.get(path).json()["detail"])
    for answer in answers:
        assert ERROR in answer
        assert "libx11-6" in answer
