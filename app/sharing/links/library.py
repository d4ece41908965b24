"""Makes links and lectures, and opens them."""

import asyncio
import time
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from app.errors import InvalidError, NotFoundError
from app.examples import Lecture, Slide, lectures
from app.rendering.context import ViewContext
from app.rendering.names import demangle
from app.rendering.registry import chosen_tab
from app.rendering.templating import counted
from app.service.client import Client, acting_for, current_client
from app.service.compiled import Compiled, CompileRequest, digest
from app.service.service import Service
from app.service.single_flight import SingleFlight
from app.settings import Settings
from app.sharing.links.document import Link, Step, Text, decode, encode
from app.sharing.links.pinning import capture, complete
from app.sharing.questions.question import TAB, unrevealed
from app.store.links import LinkStore
from app.store.results import Pins, Results
from compiler.frontend.languages import LANGUAGE_TITLES
from compiler.support.processor import processor_of
from compiler.support.source import clean_source


class StepOfLink(Struct, forbid_unknown_fields=True):
    """A step of an existing link, counted from 0. Without `caption` it keeps its own."""

    link: str
    step: int = 0
    caption: Text | None = None


class Library:
    def __init__(self, service: Service, results: Results, settings: Settings) -> None:
        self._service, self._results = service, results
        self._store = LinkStore(results, settings.link_store_bytes)
        self._mark_seconds = settings.mark_expiry_days * 86400
        self._making: SingleFlight[None] = SingleFlight()

    async def share(
        self, step: Step, title: str = "", description: str = "", *, mark: bool = False
    ) -> tuple[str, Link]:
        """A `mark` is a step on its way into a lecture: it expires, and the lecture does not."""
        step, seen, pins = await self._pin(replace(step, view=unrevealed(step.view)))
        link = Link(
            title=title.strip() or step.label,
            description=description.strip() or _describe(seen.compiled),
            steps=[step],
        )
        expires = time.time() + self._mark_seconds if mark else None
        return await asyncio.to_thread(self._store.add, encode(link), pins, expires), link

    async def compose(self, title: str, description: str, parts: Sequence[StepOfLink]) -> str:
        """A lecture. It holds its steps' results itself, so it outlives their links."""
        links = {id_: await self.open(id_) for id_ in dict.fromkeys(part.link for part in parts)}
        steps = []
        for part in parts:
            step = step_of(links[part.link], part.step)
            steps.append(step if part.caption is None else replace(step, caption=part.caption))
        ids = {
            id_
            for step in steps
            for id_ in (step.compilation, step.view.get("a"))
            if isinstance(id_, str)
        }
        keys: list[str] = []
        for id_ in links:
            keys += await asyncio.to_thread(self._results.held, f"link:{id_}", ids)
        count = counted(len(steps), "step")
        lecture = Link(
            title=title.strip() or "Lecture",
            description=description.strip() or f"A lecture in {count}, replayed by the arrow keys.",
            steps=steps,
        )
        return await asyncio.to_thread(self._store.add, encode(lecture), Pins([], [], keys))

    async def open(self, id_: str) -> Link:
        stored = await asyncio.to_thread(self._store.get, id_) if id_.isalnum() else None
        if stored is None:
            raise NotFoundError("There is no such link. It may be mistyped, or have been deleted.")
        return decode(stored)

    async def shipped(self, lecture: Lecture) -> str:
        """The link to a lecture of the course. Each version of the compiler makes it once."""
        id_ = self._id_of(lecture)
        if await asyncio.to_thread(self._store.get, id_) is None:
            with self._making.join(id_, lambda _: self._make(id_, lecture)) as flight:
                await flight.result()
        return id_

    def lecture_after(self, id_: str) -> Lecture | None:
        """The next of the course, if this link is one of its lectures."""
        pairs = pairwise(lectures().values())
        return next((later for lecture, later in pairs if self._id_of(lecture) == id_), None)

    def _id_of(self, lecture: Lecture) -> str:
        return digest(self._service.version, lecture)

    async def _make(self, id_: str, lecture: Lecture) -> None:
        steps, pins = [], Pins([], [], [])
        with acting_for(Client(current_client().id)):
            for slide in lecture.steps:
                step, _, more = await self._pin(await step_of_slide(self._service, lecture, slide))
                steps.append(step)
                pins = Pins([*pins.requests, *more.requests], [*pins.results, *more.results], [])
        link = Link(title=lecture.title, description=lecture.summary, steps=steps)
        await asyncio.to_thread(self._store.add, encode(link), pins, id_=id_)

    async def _pin(self, step: Step) -> tuple[Step, ViewContext, Pins]:
        step = await self._tried_again(step)
        seen, pins = await capture(self._service, self._results, step, complete)
        step = replace(  # an interrupted compilation is pinned under an id of its own
            step,
            compilation=seen.compiled.id,
            view=step.view | ({"a": seen.state["a"]} if "a" in seen.state else {}),
            label=_label(seen),
            draft=None if step.draft == clean_source(seen.compiled.request.source) else step.draft,
        )
        return step, seen, pins

    async def _tried_again(self, step: Step) -> Step:
        """A link lasts, so it must not keep a compilation that only bad luck stopped."""
        shown, view = await self._service.open_for_link(step.compilation), step.view
        if isinstance(other := view.get("a"), str) and other:
            view = view | {"a": (await self._service.open_for_link(other)).id}
        return replace(step, compilation=shown.id, view=view)


def step_of(link: Link, index: int) -> Step:
    if not 0 <= index < len(link.steps):
        raise InvalidError(f"That link has no step {index}: it has {len(link.steps)}, from 0.")
    return link.steps[index]


async def step_of_slide(service: Service, lecture: Lecture, slide: Slide) -> Step:
    program = lecture.programs[slide.program]
    compiled = await service.compile(
        CompileRequest(source=program.source, language=program.language, options=program.options)
    )
    view = {"stdin": program.stdin, **slide.view}
    if slide.question:
        asked = {"from": view.get("tab", "diff"), **slide.question}
        view |= {"tab": TAB} | {f"{TAB}.{key}": value for key, value in asked.items()}
    return Step(compilation=compiled.id, view=view, caption=slide.caption)


def _label(ctx: ViewContext) -> str:
    if not ctx.manifest.stages or not ctx.function:
        return "A program in phiscope"
    tab = chosen_tab(ctx)
    place = demangle(ctx.function)[:120]
    if not ctx.ignores_stage:
        place += f" after {ctx.stage.key}"
    if tab.name == "debug" and ctx.state.get("at_stage") == ctx.stage.key:
        place += f", step {max(ctx.number('at'), 0):,}"
    return place if tab.name == "diff" else f"{tab.title}: {place}"


def _describe(compiled: Compiled) -> str:
    manifest = compiled.manifest
    lines = len(compiled.request.source.splitlines())
    language = LANGUAGE_TITLES.get(manifest.language, manifest.language)
    processor = processor_of(manifest.options)
    target = processor.target.family if processor.target else processor.title
    program = f"{counted(lines, 'line')} of {language}"
    if manifest.failure:
        return f"{program}, on which the compiler fails in {manifest.failure.stage}."
    if not manifest.ok:
        return f"{program}, and the errors that the compiler finds in them."
    return f"{program} on the way to {target}, in {len(manifest.stages)} stages to step through."
