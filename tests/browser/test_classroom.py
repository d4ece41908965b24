"""A presenter, two followers and a projector."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.app.support import SUM
from tests.browser.support import PHONE


class Wire:
    """A relay to the test's server that can be cut, as a lecture hall's network can."""

    def __init__(self, url):
        self._target = ("127.0.0.1", urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        self.connected = True
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.connected = False
        for end in self._sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def close(self):
        self._sockets.append(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self.connected:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


def expect_text(followers, selector, text):
    for follower in followers:
        expect(follower.page.locator(selector)).to_contain_text(text)


def start_room(teacher):
    teacher.page.get_by_role("button", name="Present").click()
    teacher.page.get_by_role("button", name="Start a room").click()
    expect(teacher.page.get_by_alt_text("QR code")).to_be_visible()
    code = teacher.page.locator("#room-code").inner_text()
    teacher.press("Escape")
    return code


@pytest.mark.firefox
def test_a_presenter_drives_two_followers(visitor, server):
    teacher = visitor().open(SUM, stage="lower", function="main")
    code = start_room(teacher)
    secret = teacher.page.evaluate("JSON.parse(sessionStorage['phiscope.room:/']).secret")

    wire, asked = Wire(server), []
    both = laptop, phone = visitor(), visitor(viewport=PHONE)
    for follower in both:
        follower.page.on("request", lambda request: asked.append(request.url))
    laptop.page.goto(f"{server}r")
    laptop.page.get_by_label("The code").fill(code.lower())
    laptop.page.get_by_role("button", name="Join").click()
    phone.page.goto(f"{wire.url}r/{code}")
    expect_text(both, "#follow-status", "Live")
    expect_text([teacher], "#audience", "2 followers")
    assert laptop.serious_violations() == []

    asked.clear()
    teacher.stage("mem2reg")
    teacher.view.locator(".row.after", has_text="phi").first.click(position={"x": 3, "y": 3})
    expect_text(both, "#view .row.is-selected", "phi")
    teacher.paste(SUM.replace("x * x", "x * y"))
    expect_text([laptop], "#problems", "y")
    teacher.paste(SUM.replace("x * x", "x * x * x"))
    teacher.run("3")
    expect_text(both, "#view", "36")
    expect_text([laptop], ".cm-content", "x * x * x")
    assert [url for url in asked if "/static/" not in url] == []

    wire.cut()
    expect_text([phone], "#follow-status", "Reconnecting")
    laptop.tab("Diff")
    laptop.stage("ast")
    expect_text([laptop], "#follow-status", "Looking around")
    teacher.page.reload()
    teacher.settle()
    teacher.set(tab="diff", stage="asm")
    wire.connected = True
    expect_text([phone], "#context h2", "asm")
    expect_text([laptop], "#context h2", "ast")
    laptop.page.get_by_role("button", name="Return to live").click()
    expect_text([laptop], "#context h2", "asm")
    assert not [url for url in asked if url.endswith("page/compile")]

    laptop.page.get_by_role("button", name="Fork").click()
    expect_text([teacher], "#audience", "1 follower")
    laptop.paste(SUM.replace("x * x", "x + 100"))
    laptop.run("1")
    expect_text([laptop], "#view", "101")
    expect_text([teacher], ".cm-content", "x * x * x")

    laptop.page.goto(f"{server}r/{code}/projector")
    expect_text([laptop], "#context h2", "asm")
    size = "parseFloat(getComputedStyle(document.querySelector('#view .row')).fontSize)"
    expect_text([laptop], "#view", "main")
    assert laptop.page.evaluate(size) > 1.2 * teacher.page.evaluate(size)
    assert not [each for each in (teacher, *both) if secret in each.page.content() + each.page.url]

    teacher.page.once("dialog", lambda dialog: dialog.accept())
    teacher.page.get_by_role("button", name="End", exact=True).click()
    expect_text(both, "#follow-status", "The room has ended")
    phone.page.goto("about:blank")
    wire.close()
    phone.errors[:] = [error for error in phone.errors if "net::ERR_" not in error]


def test_a_late_answer_does_not_hide_the_presenters_errors(visitor, server):
    teacher, follower, held = visitor().open(SUM), visitor(), []
    code = start_room(teacher)
    teacher.paste(SUM.replace("x * x", "x * y"))
    follower.page.route("**/page/outcome", lambda route: held.append(route))
    with follower.page.expect_event("requestfailed", lambda request: "outcome" in request.url):
        follower.page.goto(f"{server}r/{code}")
    expect_text([follower], "#problems", "y")
