"""Writes the database of a new stored format: `python -m tests.server.write_stored N`.

Beside format-N.db it writes format-N.json, which says what test_stored.py must find in it.
"""

import json
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from app.examples import examples
from app.rendering.state import opening_state
from benchmarks.serving import Server
from tests.app.support import SUM, view

RAN = {"stdin": "10", "ran": "1"}
FAULTY = "fn main() { let x: i32 = true; }"


def stage_hashes(server, id_):
    path = f"api/v1/compilations/{id_}"
    hashes = {}
    for stage in server.http.get(path).json()["stages"]:
        body = server.http.get(f"{path}/stages/{stage['key']}").json()
        content = [body["text"], *(remark["message"] for remark in body["remarks"])]
        hashes[stage["key"]] = sha256(json.dumps(content).encode()).hexdigest()[:12]
    return hashes


def figures(html):
    """The numbers from 100 up that a view shows, which a later version may dress differently."""
    return set(re.findall(r"\b[1-9][\d,]+\d\b", re.sub(r"<[^>]*>|&#\w+;", " ", html)))


def share(server, source, state, visits):
    """Visit these views as a browser does, then share the first."""
    events = server.http.post("page/compile", data={"source": source, **state}).text.splitlines()
    state = {**state, "c": json.loads(events[-1])["id"]}
    views = [state | visit for visit in visits]
    for each in views:
        for _ in range(10 * (each.get("tab") == "cost")):  # it comes a few points at a time
            server.http.post("page/parts/cost-chart", data=each)
        view(server.http, **each)
    shown = {"source": source, "state": views[0], "title": "Kept é"}
    link = server.http.post("page/share", json=shown).json()["id"]
    return {
        "id": link,
        "body": server.http.get(f"api/v1/links/{link}").json(),
        "stages": stage_hashes(server, state["c"]),
        "views": [[each, sorted(figures(view(server.http, **each)))] for each in views],
    }


def fill(server):
    short = {"passes": "mem2reg,inline,dce", "stage": "mem2reg", "function": "main", **RAN}
    a = server.post("compilations", source=SUM, options={"opt": 0})["id"]
    tabs = ["compare", "diff", "cfg", "dominators", "steps", "assembly", "run", "cost"]
    visits = [{"tab": tab} for tab in tabs]
    visits += [{"tab": "run", "engine": "native"}, {"tab": "registers", "stage": "regalloc"}]
    links = [share(server, SUM, {**short, "a": a}, visits), share(server, FAULTY, {}, [{}])]
    for name in ("gc-strings", "swar-dot"):
        state = opening_state(examples()[name]) | {"opt": "1"}
        links.append(share(server, examples()[name].source, state, [{}]))
    steps = [{"link": link["id"], "caption": f"Step {n}"} for n, link in enumerate(links)]
    lecture = server.post("lectures", steps=steps, title="Week 1")["id"]
    shown = {"source": SUM, "state": links[0]["views"][1][0], "caption": "Now"}
    return {
        "links": links,
        "lecture": {
            "id": lecture,
            "steps": server.http.get(f"api/v1/links/{lecture}").json()["steps"],
        },
        "room": server.http.post("rooms", json=shown).json() | {"shown": shown},
    }


def main():
    target = Path(__file__).with_name(f"format-{int(sys.argv[1])}.db")
    if target.exists():
        sys.exit(f"{target.name} stands for what users have stored: never write it again")
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder)) as server:
            expected = fill(server)
        with closing(sqlite3.connect(Path(folder) / "store.db")) as database:
            database.execute("VACUUM INTO ?", [str(target)])
    target.with_suffix(".json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
