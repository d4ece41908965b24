"""A live server and a browser to drive it, for the tests and for the screenshot command."""

import os
import shutil
import socket
import threading
import time
from contextlib import contextmanager
from copy import copy
from urllib.parse import parse_qsl, urlencode, urlsplit

import uvicorn
from playwright.sync_api import expect, sync_playwright

import hatch_build
from app.server import create_app
from app.settings import Settings
from tests.plugins import plugins_forgotten_afterwards

# The headless shell comes first: it opens a context at a fraction of the full browser's cost.
_NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "chrome"]
CHROMIUM = next(filter(None, map(shutil.which, _NAMES)), None)
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 90_000))  # only a failing test waits this long

# Firefox is to reach the test's server, which has a numeric address, and nothing else.
_QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.topsites.contile.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}

_SETTLED = """() => !("compiling" in document.body.dataset) && !("framing" in document.body.dataset)
    && !("stepping" in document.body.dataset) && !document.querySelector("#view[aria-busy]")"""


@contextmanager
def live_server(folder, **settings):
    """Yields the page's address. The bundle is rebuilt first if it is stale."""
    hatch_build.bundle()
    with plugins_forgotten_afterwards(), socket.create_server(("127.0.0.1", 0)) as listener:
        chosen = Settings(**{"database": f"sqlite:///{folder}/page.db", "workers": 2, **settings})
        config = uvicorn.Config(
            create_app(chosen), log_level="warning", timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            assert thread.is_alive(), "the server did not start"
            time.sleep(0.02)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}{chosen.root_path}/"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def driver():
    """Playwright, of which a thread can have only one."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright


def launch_chromium(playwright, **options):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"], **options)


def launch_firefox(playwright, **options):
    """The system's own, over WebDriver BiDi; Playwright's usual protocol needs a patched build."""
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=FIREFOX,
        firefox_user_prefs=_QUIET_FIREFOX,
        env={**os.environ, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},  # or it ignores that server
        **options,
    )


@contextmanager
def chromium():
    with driver() as playwright, launch_chromium(playwright) as browser:
        yield browser


class Explorer:
    """One visitor. Each action returns once the page has settled; `page` is Playwright's."""

    def __init__(self, browser, url, **context):
        self.url = url
        self.context = browser.new_context(**{"viewport": LAPTOP, **context})
        self.context.set_default_timeout(PATIENCE_MS)
        self.errors = []
        self._open_page()

    def second_tab(self):
        """A blank one in the same browser, with the same storage."""
        other = copy(self)
        other._open_page()
        return other

    def _open_page(self):
        self.page = page = self.context.new_page()
        self.view = page.locator("#view")
        page.on("console", lambda m: self.errors.append(m.text) if m.type == "error" else None)
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    def open(self, source=None, **state):
        """The page in that state, on the opening example or on `source`."""
        self.page.goto(f"{self.url}?{urlencode({'verify': 1, **state})}")
        self.settle()
        if source is not None:
            self.paste(source)
            self.set(**state)
        return self

    def settle(self):
        self.page.wait_for_function(_SETTLED)

    def paste(self, source):
        self.page.locator(".cm-content").evaluate("editor => editor.focus()")
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.locator(".cm-content").evaluate(
            """(editor, text) => {
                const clipboardData = new DataTransfer();
                clipboardData.setData("text/plain", text);
                // Firefox's ClipboardEvent takes no data from a script.
                const paste = new Event("paste", {bubbles: true, cancelable: true});
                editor.dispatchEvent(Object.assign(paste, {clipboardData}));
                editor.blur();
            }""",
            source,
        )
        self.settle()

    def set(self, **state):
        """Change the state as a control would."""
        self.page.evaluate(
            """patch => {
                const control = document.body.appendChild(document.createElement("button"));
                control.dataset.set = JSON.stringify(patch);
                control.click();
                control.remove();
            }""",
            state,
        )
        self.settle()

    def tab(self, title):
        """In one step of the history, even if its group is closed."""
        button = self.page.locator(f"#tab-{title.lower()}")
        button.wait_for(state="attached")
        button.click() if button.is_visible() else button.dispatch_event("click")
        self.settle()

    @property
    def tabs(self):
        """The titles of those on offer, in every group."""
        return self.page.locator("#tabs [id^=tab-]").all_text_contents()

    def stage(self, key):
        button = self.page.locator(f'#stages [data-stage="{key}"]')
        if "idle" in button.get_attribute("class") and not button.is_visible():
            self.page.locator("#stage-fold").click()
        button.click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def function(self, name):
        self.page.locator("#function").click()
        self.page.get_by_role("combobox", name="Search functions").fill(name)
        self.page.locator("#picker-list [aria-selected=true]").click()
        self.settle()

    def run(self, stdin=""):
        self.tab("Run")
        self.page.locator("#stdin").fill(stdin)
        self.page.locator("#run").click()
        self.settle()

    @property
    def state(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    def serious_violations(self, within="html"):
        """What axe-core finds, as (rule, element) pairs."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate((hatch_build.MODULES / "axe-core" / "axe.min.js").read_text())
        audit = "async css => (await axe.run(css, {resultTypes: ['violations']})).violations"
        found = self.page.evaluate(audit, within)
        serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
        return [(rule["id"], node["html"][:200]) for rule in serious for node in rule["nodes"]]
