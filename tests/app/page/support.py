"""Asks the page's routes as its script does."""

import html
import json
import re

from app.examples import examples

COLLATZ = examples()["collatz"].source


def last_event(client, source, **state):
    answer = client.post("/page/compile", data={"source": source, "verify": "1", **state})
    return json.loads(answer.text.splitlines()[-1])


def compiled(client, source, **state):
    """The state in which the page shows `source`."""
    return {**state, "c": last_event(client, source, **state)["id"]}


def text_of(client, route, state):
    """What a fragment reads as, without its markup."""
    answer = client.post(f"/page/{route}", data=state)
    assert answer.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", answer.text)).split())
