"""Makes the README's picture: `python -m tests.browser.screenshot`."""

from tempfile import TemporaryDirectory

from tests.browser.support import Explorer, chromium, live_server
from tests.support import ROOT


def main():
    with TemporaryDirectory() as folder, live_server(folder) as url, chromium() as browser:
        viewport = {"width": 1440, "height": 900}
        explorer = Explorer(browser, url, viewport=viewport, device_scale_factor=1.5)
        explorer.open(ran=1, verify=0)  # tests verify by default; a visitor does not
        page = explorer.page
        explorer.view.locator(".row.after", has_text="add i32 %steps").locator(".o").click()
        page.locator(".history").wait_for()
        page.locator(".row[data-heat]").first.wait_for()
        page.mouse.move(0, 0)
        page.screenshot(path=ROOT / "docs" / "screenshot.png")


if __name__ == "__main__":
    main()
