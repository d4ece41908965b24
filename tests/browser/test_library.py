import time

from playwright.sync_api import expect

from tests.browser.support import live_server
from tests.compiler.toolchain.support import NEEDS_LIBC, still_building


def test_a_run_shows_its_wait_for_the_library_and_then_the_librarys_cost(
    visitor, tmp_path, monkeypatch
):
    with (
        still_building(tmp_path, monkeypatch) as finish,
        live_server(tmp_path, workers=1, run_seconds=2) as url,
    ):
        waiting = visitor(url).open(NEEDS_LIBC, tab="run")
        waiting.page.locator("#run").click()
        banner = waiting.page.locator("#library-wait")
        expect(banner).to_contain_text("Building the C library for RISC-V 64")
        past_the_limit = time.monotonic() + 2
        assert 0.5 < banner.locator("progress").evaluate("bar => bar.value") < 0.6

        other = visitor(url).open(tab="run", ran=1)  # the wait does not hold the one worker
        expect(other.page.locator("#stdout")).to_have_text("111")
        expect(other.page.locator("#library-wait")).to_be_empty()

        time.sleep(max(0, past_the_limit - time.monotonic()))
        finish()
        expect(waiting.page.locator("#stdout")).to_have_text("0.5")
        expect(banner).to_be_empty()
        expect(waiting.page.locator("#parts tbody th")).to_have_text(
            ["your program", "the library", "the runtime"]
        )
        expect(waiting.page.locator("#library-functions")).to_contain_text("printf_core")
        assert waiting.serious_violations() == []
        for each in (waiting, other):
            each.page.goto("about:blank")
