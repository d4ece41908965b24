"""A seeded user who edits, clicks, goes Back, reloads and opens tabs at random, while presenting.

The model knows only what the user typed and saw. It demands that every program can be had again,
from an editor or from Recent, that no marked step is lost, and that a follower and a link's reader
see what the sender sees. `SEEDS=100-150` takes other walks, and `STEPS=80` longer ones.
"""

import os
import random
import time
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import expect

from tests.browser.support import PATIENCE_MS, Explorer

FIRST, _, LAST = os.environ.get("SEEDS", "1-3").partition("-")
STEPS = int(os.environ.get("STEPS", 30))
MOST_TABS, MOST_RECENT = 3, 20
TYPO = " oops"
TABS = ["Diff", "Diff", "CFG", "Dominators", "Assembly", "Run", "Registers"]

PROGRAM = """\
fn scale{0}(x: u32) -> u32 {{
    if x > {0} {{ x / 3 }} else {{ x * {0} }}
}}
fn main() {{
    let mut n: u32 = getInt() as u32;
    while n > 50 {{ n = scale{0}(n) - 1; }}
    printlnInt((n + {0}) as i32);
}}
"""

SIGHT = """() => {
    const seen = (css) => [...document.querySelectorAll(css)].filter((e) => e.checkVisibility());
    const text = (element) => (element.innerText ?? element.textContent).replace(/\\s+/g, " ");
    const words = (css) => seen(css).map(text);
    return {
        source: seen(".cm-line").map((line) => line.textContent),
        "marked source": words(".span-selected").join(""),
        problems: words("#problems li, #problems button"),
        options: [...document.querySelectorAll("#quick-options :checked")].map((e) => e.value),
        heading: words("#function, #context h2, #context .badge"),
        stage: words("#stages [aria-current]"),
        tab: words("#tabs [aria-selected=true]"),
        view: words("#view").join().replace(/ (See an example|Open as input)/g, ""), // own offers
        input: seen("#stdin").map((field) => field.value),
        selected: words("#view .is-selected"),
        history: words("#inspector"),
    };
}"""


def text_of(explorer):
    return "\n".join(explorer.page.locator(".cm-line").all_text_contents())


def _difference(part, sent, read):
    sent, read = str(sent), str(read)
    first = next((i for i in range(len(sent)) if sent[i] != read[i : i + 1]), 0)
    excerpt = slice(max(0, first - 30), first + 170)
    return f"{part}\n    {sent[excerpt]}\n    {read[excerpt]}"


def expect_same_sight(sender, reader, who):
    """Parts of a page arrive by themselves, so a difference has some time to go."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while True:
        sent, read = (each.page.evaluate(SIGHT) for each in (sender, reader))
        if sent == read:
            return
        if time.monotonic() > deadline:
            differences = [_difference(k, sent[k], read[k]) for k in sent if sent[k] != read[k]]
            pytest.fail(
                "\n".join([f"the sender and {who} differ, at {sender.page.url}", *differences])
            )
        reader.page.wait_for_timeout(50)


@dataclass
class Tab:
    explorer: Explorer
    outdated: set[str] = field(default_factory=set)  # texts that the user has since edited here
    reopened: set[str] = field(default_factory=set)  # these may also stand earlier in its history


class Walk:
    """The methods in ACTIONS are what the user does, in the tab `self.tab`."""

    def __init__(self, seed, visitor):
        self.random = random.Random(seed)
        self.tabs = [Tab(visitor().open())]
        self.tab = self.presenter = self.tabs[0]
        self.follower, self.reader = visitor(), visitor()
        self.work = set()  # the latest text of each program that the user has written
        self.marked = 0  # steps of the lecture, which is never saved
        self.serial = 10  # makes each edit unlike any other

        self.page.get_by_role("button", name="Present").click()
        self.page.get_by_role("button", name="Start a room").click()
        expect(self.page.locator("#room-url")).to_be_visible()
        self.room = self.page.input_value("#room-url")
        self.follower.page.goto(self.room)
        self.explorer.press("Escape")

    @property
    def explorer(self):
        return self.tab.explorer

    @property
    def page(self):
        return self.explorer.page

    def step(self):
        (action,) = self.random.choices(list(ACTIONS), list(ACTIONS.values()))
        print(f"tab {self.tabs.index(self.tab)}: {action.__name__}")  # shown if the test fails
        action(self)
        self.explorer.settle()
        expect_same_sight(self.presenter.explorer, self.follower, "a follower")

    def _pick(self, choices):
        choice = self.random.choice(choices)
        print("   ", getattr(choice, "__name__", choice))
        return choice

    def _click_any(self, css, **how):
        if count := self.page.locator(css).count():
            self.page.locator(css).nth(self._pick(range(count))).click(**how)

    def _new_number(self):
        self.serial += 1
        return self.serial

    def _edited(self, before, after):
        if before in self.work:
            self.tab.outdated.add(before)
        self.tab.outdated.discard(after)
        self.work = self.work - {before} | {after}

    def _type(self, keys="", erase=0, is_copy=False):
        """At the end of the text. Editing a copy leaves the original to be kept as well."""
        before = text_of(self.explorer)
        self.page.locator(".cm-content").press("ControlOrMeta+End")
        for _ in range(erase):
            self.page.keyboard.press("Backspace")
        self.page.keyboard.type(keys)
        after = before[: len(before) - erase] + keys
        expect(self.page.locator(".cm-line")).to_have_text(after.split("\n"))
        self._edited(None if is_copy else before, after)

    def write(self):
        if text_of(self.explorer).endswith(TYPO):
            self._type(erase=len(TYPO))
        else:
            self._type(self._pick([f"/*{self._new_number()}*/", TYPO]))

    def write_and_leave_at_once(self):
        self.write()
        self._pick([Walk.back, Walk.reload, Walk.open_an_example])(self)

    def paste_over(self):
        text = PROGRAM.format(self._new_number())
        self.explorer.paste(text)
        self.work.add(text)

    def open_a_file(self):
        text = PROGRAM.format(self._new_number())
        file = {"name": "program.rx", "mimeType": "text/plain", "buffer": text.encode()}
        self.page.locator("#file").set_input_files(file)
        expect(self.page.locator(".cm-line")).to_have_text(text.split("\n"))
        self.work.add(text)

    def open_an_example(self):
        self.page.get_by_role("button", name="Examples").click()
        name = self._pick(["collatz", "inlining", "swap"])
        with self.page.expect_response("**/page/examples/*") as answer:
            self.page.locator(f"#gallery [data-example={name}]").click()
        expect(self.page.locator(".cm-line")).to_have_text(
            answer.value.json()["source"].split("\n")
        )

    def open_a_recent_one(self):
        if programs := self._recent(self.explorer):
            programs[self._pick(range(len(programs)))].click()
            self.tab.reopened.add(text_of(self.explorer))

    def _recent(self, explorer):
        """The entries of the menu, which is left open if it has any."""
        button = explorer.page.get_by_role("button", name="Recent")
        if not button.count():
            return []
        button.click()
        programs = explorer.page.locator("#recent-list [data-program]").all()
        if not programs:
            explorer.press("Escape")
        return programs

    def choose_a_stage(self):
        self._click_any("#stages [data-stage]:visible")

    def choose_a_tab(self):
        title = self._pick(TABS)
        if title in self.explorer.tabs:
            self.explorer.tab(title)

    def choose_a_function(self):
        if self.page.locator("#function").count():
            self.page.locator("#function").click()
            expect(self.page.locator("#picker-list [role=option]").first).to_be_visible()
            self._click_any("#picker-list [role=option]")

    def choose_an_option(self):
        name = self._pick(["-O0", "-O2", "x86-64", "RISC-V 64", "LLVM", "phiscope"])
        self.page.get_by_role("radio", name=name).click()

    def select_a_row(self):
        self._click_any("#view .row[data-id]:visible", position={"x": 12, "y": 6})

    def select_and_move_on(self):
        self.select_a_row()
        self.explorer.settle()
        self.choose_a_stage()

    def run(self):
        if "Run" in self.explorer.tabs:
            self.explorer.run(str(self._new_number()))

    def type_input_without_running(self):
        if self.page.locator("#stdin").count():
            self.page.locator("#stdin").fill(str(self._new_number()))

    def back(self):
        self._travel(self.page.go_back, self.page.go_forward)

    def forward(self):
        self._travel(self.page.go_forward, self.page.go_back)

    def _travel(self, go, come_back):
        go()
        if self.page.url == "about:blank":
            come_back()
        self.explorer.settle()
        text = text_of(self.explorer)
        assert text not in self.tab.outdated - self.tab.reopened, "an edit was taken back"

    def reload(self):
        text, typed = text_of(self.explorer), self.page.evaluate(SIGHT)["input"]
        self.page.reload()
        self.explorer.settle()
        self.page.locator(".cm-content").press("ControlOrMeta+z")
        assert text_of(self.explorer) == text, "reload and undo changed the text"
        assert self.page.evaluate(SIGHT)["input"] == typed

    def change_tabs(self):
        if len(self.tabs) < MOST_TABS and self._pick([True, False]):
            address = self._pick([self.explorer.url, self.page.url])
            self.tabs.append(Tab(self.explorer.second_tab()))
            self.tab = self.tabs[-1]
            self.page.goto(address)
            self.explorer.settle()
            if address != self.explorer.url:  # as with a link, Back returns to what it names
                self.tab.reopened.add(text_of(self.explorer))
        else:
            self.tab = self.tabs[self._pick(range(len(self.tabs)))]
        self.page.bring_to_front()

    def close_the_tab(self):
        if self.tab is not self.presenter:
            self.page.close()
            self.tabs.remove(self.tab)
            self.tab = self.presenter
            self.page.bring_to_front()

    def mark_a_step(self):
        self.page.locator("#view").press("m")
        self.marked += 1
        expect(self.page.locator("#lecture-place")).to_have_text(f"{self.marked} of {self.marked}")

    def fork_in_another_tab(self):
        here, self.tab = self.tab, Tab(self.explorer.second_tab())
        self.page.goto(self.room)
        expect_same_sight(self.presenter.explorer, self.explorer, "a follower in the same browser")
        self.page.get_by_role("button", name="Fork").click()
        self._type(f"/*{self._new_number()}*/", is_copy=True)
        self.page.close()
        self.tab = here
        self.page.bring_to_front()

    def share(self):
        self.page.get_by_role("button", name="Share").click()
        expect(self.page.locator("#share-status")).to_have_attribute("data-kind", "done")
        self.reader.page.goto(self.page.input_value("#share-url"))
        self.explorer.press("Escape")
        self.page.mouse.move(0, 0)
        expect_same_sight(self.explorer, self.reader, "a link's reader")

    def recover(self):
        """Every text that the user can get at: in the open tabs, and by Recent in a new one."""
        visit = self.explorer.second_tab()
        visit.page.goto(visit.url)
        visit.settle()
        expect(visit.page.locator("#lecture-steps li")).to_have_count(self.marked)
        texts = {text_of(each) for each in (visit, *(tab.explorer for tab in self.tabs))}
        programs = self._recent(visit)
        assert len(programs) < MOST_RECENT, "too long a walk: the oldest may rightly be gone"
        for slot in [program.get_attribute("data-program") for program in programs]:
            visit.page.locator(f'[data-program="{slot}"]').click()
            texts.add(text_of(visit))
            self._recent(visit)
        return texts


ACTIONS = {
    Walk.write: 5,
    Walk.write_and_leave_at_once: 2,
    Walk.paste_over: 1,
    Walk.open_a_file: 1,
    Walk.open_an_example: 1,
    Walk.open_a_recent_one: 1,
    Walk.choose_a_stage: 2,
    Walk.choose_a_tab: 3,
    Walk.choose_a_function: 1,
    Walk.choose_an_option: 2,
    Walk.select_a_row: 2,
    Walk.select_and_move_on: 3,
    Walk.run: 2,
    Walk.type_input_without_running: 3,
    Walk.back: 4,
    Walk.forward: 2,
    Walk.reload: 2,
    Walk.change_tabs: 3,
    Walk.close_the_tab: 1,
    Walk.mark_a_step: 2,
    Walk.fork_in_another_tab: 1,
    Walk.share: 3,
}


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_no_work_is_lost_and_readers_see_what_the_sender_sees(visitor, seed):
    walk = Walk(seed, visitor)
    for _ in range(STEPS):
        walk.step()
    walk.share()
    assert walk.work - walk.recover() == set(), "these programs are lost"
