"""The page itself: the editor's text and the opening state, around panes that its script fills."""

from dataclasses import asdict

from starlette.requests import Request
from starlette.responses import HTMLResponse

from app.examples import examples, lectures
from app.rendering.controls import (
    COMPILE_CONTROLS,
    PROCESSORS,
    QUICK_CONTROLS,
    foreign_options,
    limit_controls,
)
from app.rendering.state import State
from app.rendering.templating import render
from app.web.parts import service_of, settings_of
from compiler.frontend.languages import DEFAULT_LANGUAGE, LANGUAGES
from compiler.pipeline import LEVELS, PASSES
from compiler.support.options import LanguageName, Options, RunOptions


def render_page(
    request: Request,
    state: State,
    source: str,
    language: LanguageName = DEFAULT_LANGUAGE,
    **more: object,
) -> HTMLResponse:
    """With `c` in the state, `source` is taken as its text and nothing is compiled.

    `more` reaches the templates in templates/slots/, and its `title` names the page.
    """
    service = service_of(request)
    limits = limit_controls(service.limits)
    boot = {
        "state": dict(state),
        "source": source,
        "language": language,
        "highlighting": {name: asdict(each.highlighting) for name, each in LANGUAGES.items()},
        "foreignOptions": {name: foreign_options(name) for name in LANGUAGES},
        "runKeys": RunOptions.__struct_fields__,
        "compileKeys": [*Options.__struct_fields__, "language", *(c.key for c in limits)],
        "levels": {str(level): passes for level, passes in LEVELS.items()},
        "dumpBytes": service.limits.dump_bytes,
        "sourceBytes": service.limits.source_bytes,
    }
    html = render(
        "page/index.html",
        base=f"{settings_of(request).root_path}/",
        nonce=request.state.nonce,
        boot=boot,
        quick_controls=QUICK_CONTROLS,
        compile_controls=COMPILE_CONTROLS,
        processors=PROCESSORS,
        limits=limits,
        passes=sorted(PASSES),
        examples=list(examples().values()),
        lectures=list(lectures().values()),
        **more,
    )
    return HTMLResponse(html, headers={"Cache-Control": "no-store"})
