"""serve, export and delete-link. They import the web app late, so other commands start fast."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.compiling import compile_source
from app.cli.flags import Choices, File, Plugins, with_choices
from app.cli.report import read_source, require_success, write_file
from compiler.support.diagnostics import UsageError

Database = Annotated[
    str | None, Option(metavar="URL", help="Where links and rooms are kept.", show_default="SQLite")
]


def serve(
    host: Annotated[
        str | None, Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Its port.", show_default="8000")
    ] = None,
    database: Database = None,
    plugin: Plugins = None,
) -> None:
    """Serve the page and the HTTP API."""
    from app import server

    server.serve(host, port, database, plugin or ())


@with_choices
def export(
    choices: Choices,
    file: File,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="OUT.html", help="Instead of standard output."),
    ] = None,
    function: Annotated[
        list[str] | None, Option(metavar="NAME", help="A function to include.", show_default="all")
    ] = None,
    prove: Annotated[bool, Option("--prove", metavar="", help="With the verdicts.")] = False,
) -> None:
    """Write one HTML file that shows every stage and works offline."""
    from app.sharing.export import export_html

    if output is None and sys.stdout.isatty():
        raise UsageError("an export is not for a terminal: name a file with -o")
    source = read_source(file, choices.limits, choices.language)
    compilation = compile_source(source, choices)
    require_success(compilation, source)
    html = export_html(
        source.text, compilation, function or (), Path(source.name).name, prove=prove
    )
    write_file(output, html.encode())


def delete_link(
    link: Annotated[str, Argument(help="Its id or its URL.")], database: Database = None
) -> None:
    """Delete a shared link for good."""
    from app.settings import load_settings
    from app.store import links

    if not links.delete_link(link, load_settings(database=database)):
        raise UsageError(f"there is no link {link}")
