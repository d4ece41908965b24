from contextlib import contextmanager

from compiler import plugins
from compiler.frontend.languages import LANGUAGE_TITLES, LANGUAGES
from compiler.pipeline import LEVELS, PASSES


@contextmanager
def plugins_forgotten_afterwards():
    """A pass registered in the tests' own process would otherwise join every later -O2."""
    tables = (
        PASSES,
        LEVELS,
        LANGUAGES,
        LANGUAGE_TITLES,
        plugins._summaries,
        plugins.PLUGIN_SOURCES,
    )
    before = [dict(table) for table in tables]
    try:
        yield
    finally:
        for table, content in zip(tables, before, strict=True):
            table.clear()
            table.update(content)
