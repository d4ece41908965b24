"""Replays the lectures of examples/course/, as the gallery opens them."""

import html
import re

import pytest

from app.examples import lectures, load_lecture
from app.resources import EXAMPLES
from compiler.support.diagnostics import UsageError
from tests.app.support import view

# Worked out from the programs, not copied from the compiler: a caption may rest on them.
ANSWERS = {
    "parsing": [
        ["price", "base", "i32", "count", "i32", "i32", "fee", "base", "fee", "count"],
        ["base", "-", "fee", "-", "2", "*", "count"],
        ["51"],
    ],
    "names": [["13"]],
    "dominance": [["then", "if.end"], ["while.test", "while.end"]],
    "ssa": [["if.end.", "if.end"], ["while.test", "if.end"]],
    "dataflow": [
        ["%base", "%n", "%bonus", "%result.", "%i."],
        ["%mode.", "%v", "br label", "%mode."],
    ],
    "optimisation": [["add i32 %b, %a"], ["add i32 %a, %b", "mul i32 %v"]],
    "registers": [["%bonus"]],
    "collection": [[f'"{n}"' for n in (0, 2, 3, 4, 6, 7)], ["9"]],
}


def answer_in(page):
    found = re.findall(r'<label class="choice[^"]* right".*?</label>|<pre .*?</pre>', page, re.S)
    return [html.unescape(re.sub("<[^>]*>", "", each)) for each in found]


def test_the_gallery_lists_the_course(server):
    page = server.http.get("").text
    assert re.findall(r'href="course/([\w-]+)"', page) == list(lectures()) == list(ANSWERS)
    assert server.http.get("course/alchemy").status_code == 404


@pytest.mark.parametrize("name", lectures())
def test_lecture(server, name):
    link = server.http.get(f"course/{name}").headers["Location"]
    assert server.http.get(f"course/{name}").headers["Location"] == link
    page = server.http.get(link).text
    assert lectures()[name].title in page
    following = list(ANSWERS)[lectures()[name].order :][:1]
    assert re.findall(r'id="next-lecture"[^>]* href="course/(\w+)"', page) == following
    expected = list(ANSWERS[name])
    for index, slide in enumerate(lectures()[name].steps):
        opened = server.http.get(f"{link}/steps/{index}").json()
        state = opened["state"]
        assert opened["caption"] == slide.caption != ""
        frame = server.http.post("page/frame", data=state).text
        for key in ("stage", "function", "tab"):  # the page falls back on others without a word
            assert f'data-{key}="{state[key]}"' in frame
        page = view(server.http, **state)
        assert '<div class="empty"' not in page, (index, page)
        if "steps.algorithm" in state:
            assert re.search(f'value="{state["steps.algorithm"]}"[^>]* selected', page)
        assert answer_in(page) == [] or not slide.question
        if slide.question:
            found = answer_in(view(server.http, **state, **{"question.reveal": "1"}))
            wanted = expected.pop(0)
            assert len(found) == len(wanted), found
            assert all(part in text for part, text in zip(wanted, found, strict=True)), found
    assert not expected


PARSING = (EXAMPLES / "course" / "1-parsing.toml").read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lecture_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "1-parsing.toml"
    path.write_text(PARSING, encoding, newline="\r\n")
    assert load_lecture(path) == lectures()["parsing"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("mine", PARSING, "needs a number first"),
        ("9-mine", PARSING.replace('trees"', "trees"), "line 1"),
        ("9-mine", PARSING.replace("caption", "captoin"), "unknown field `captoin`"),
        ("9-mine", PARSING.replace("programs.price", "programs.prize"), "step 1 .*programs.price"),
        ("9-mine", 'title = ""\nsummary = ""\nprograms = {}\nsteps = []', "length >= 1"),
    ],
    ids=["name", "syntax", "field", "program", "empty"],
)
def test_a_faulty_lecture_is_named_with_its_fault(tmp_path, name, text, cause):
    path = tmp_path / f"{name}.toml"
    path.write_text(text, "utf-8")
    with pytest.raises(UsageError, match=f"`{name}.toml` cannot be read: .*{cause}"):
        load_lecture(path)
