"""The Jinja environment, with the filters and functions that every template has."""

import json
import re
from functools import cache
from html import escape
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from app.rendering.controls import CONTROLS
from app.rendering.markup import highlight, row_html, selectable
from app.rendering.names import TARGET_NAMES, demangle, distinct_names, with_readable_symbols
from app.resources import STATIC, TEMPLATES
from compiler.targets import TARGETS

_CODE = re.compile(r"`([^`]+)`")


def sets(patch: dict[str, object] | None = None, /, **more: object) -> Markup:
    """The attribute that makes a click change the page's state. None removes a key."""
    return Markup(f'data-set="{escape(json.dumps({**(patch or {}), **more}))}"')


def prose(text: str) -> Markup:
    """Plain text, with what stands between backticks set as code."""
    return Markup(with_readable_symbols(_CODE.sub(r"<code>\1</code>", str(escape(text)))))


def number(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, scale in (("µs", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s"


def change(now: float | None, before: float | None) -> str:
    """As a signed percentage; a difference too small for that, or one from zero, as itself."""
    if now is None or before is None or now == before:
        return ""
    percent = abs(now / before - 1) * 100 if before else 0
    size = f"{percent:,.1f}%" if percent >= 0.05 else f"{abs(now - before):,.10g}"
    return ("+" if now > before else "−") + size


def asset(name: str) -> str:
    """The URL of a file of the bundle. It changes when the bundle does."""
    return f"static/{name}?v={(STATIC / 'stamp').read_text()[:12]}"


@cache
def slot(name: str) -> list[str]:
    """The templates that other parts of the app put into a place of the page."""
    paths = sorted((TEMPLATES / "slots" / name).glob("*.html"))
    return [path.relative_to(TEMPLATES).as_posix() for path in paths]


@pass_context
def function_name(context: Context, symbol: str) -> str:
    """Demangled, and told apart from the compilation's other functions of that name."""
    name: str = context.get("function_names", dict)().get(symbol) or demangle(symbol)
    return name


environment = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_FILTERS = (change, counted, duration, number, prose)
_FUNCTIONS = (asset, highlight, row_html, selectable, sets, slot)
environment.filters.update({each.__name__: each for each in _FILTERS})
environment.filters["demangle"] = function_name
environment.globals.update({each.__name__: each for each in _FUNCTIONS})
environment.globals.update(controls=CONTROLS, targets=TARGETS, target_names=TARGET_NAMES)


def render(template: str, /, **context: Any) -> str:
    @cache
    def function_names() -> dict[str, str]:
        manifest = context["ctx"].manifest if "ctx" in context else context.get("manifest")
        return distinct_names(manifest.functions if manifest else ())

    return environment.get_template(template).render(context, function_names=function_names)
