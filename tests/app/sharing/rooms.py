"""A presenter, and followers who answer."""

from contextlib import closing

from tests.app.support import SUM, listening

PHI = {"tab": "question", "stage": "mem2reg", "function": "main", "question.kind": "phi"}


class Presenter:
    def __init__(self, server, source=SUM):
        self.source = source
        self.id = server.post("compilations", source=source)["id"]
        self.room = server.http.post("rooms", json=self.step(stage="lower")).json()
        self.code = self.room["code"]

    def step(self, **state):
        return {"source": self.source, "state": {"c": self.id, **state}}

    def show(self, server, secret=None, **state):
        headers = {"Room-Secret": self.room["secret"] if secret is None else secret}
        return server.http.put(f"rooms/{self.code}", json=self.step(**state), headers=headers)


def browser_in(server, code):
    browser = server.client()
    browser.get(f"r/{code}")
    return browser


def asked(listener):
    return listener.until("step", lambda step: step["poll"])["poll"]


def answer_across(one, two):
    """Two browsers answer on two replicas, one of them on both. Gives the room and one's cookie."""
    presenter = Presenter(one)
    code = presenter.code
    presenter.show(one, **PHI)
    with (
        listening(two, code) as follower,
        listening(one, code, "presenter", presenter.room["secret"]) as own,
        closing(browser_in(two, code)) as ada,
        closing(browser_in(two, code)) as ben,
    ):
        poll = asked(follower)
        path, (first, second, *_) = f"rooms/{code}/answers/{poll['id']}", poll["choices"]
        assert ada.put(path, json={"picked": ["no such"]}).status_code == 422
        assert ada.put(one.url + path, json={"picked": [first]}).is_success
        assert ada.put(path, json={"picked": [second, second]}).is_success
        assert ben.put(path, json={"picked": [second, first]}).is_success
        tally = own.until("tally", lambda tally: tally["answered"] == 2)
        assert tally["counts"] == {first: 1, second: 2}
        assert ada.get(one.url + path).json() == {"answer": second}
        presenter.show(one, **PHI, **{"question.reveal": "1"})
        assert follower.until("tally")["right"] == 1  # only the loop's header gets a phi
        return presenter, ada.cookies["phiscope"]
