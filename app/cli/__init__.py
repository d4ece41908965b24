"""The `phiscope` command. Status 1 is a fault in the program's text, 2 wrong usage, 70 our bug."""

import os
import signal
import sys
import traceback
from typing import Annotated

import typer

import compiler
from app.cli import comparing, compiling, investigating, preparing, proving, serving
from app.cli.report import BAD_PROGRAM, BAD_USAGE, OUR_BUG, say
from app.rendering.names import demangle_all
from compiler.support.diagnostics import CannotRunError, SourceError, UsageError
from compiler.toolchain import libraries

cli = typer.Typer(
    help="See what a compiler does to a program, one pass at a time.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    serving.serve,
    compiling.check,
    compiling.build,
    compiling.run,
    investigating.passes,
    investigating.bisect,
    comparing.compare,
    proving.prove,
    preparing.prepare,
    serving.export,
    serving.delete_link,
):
    cli.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"phiscope, compiler version {compiler.version()}")
        raise typer.Exit


@cli.callback()
def _before_any_command(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            metavar="",
            callback=_show_version,
            is_eager=True,
            help="Show the compiler's version and exit.",
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        with libraries.obtained_by(preparing.build_with_progress):
            cli(prog_name="phiscope")
    except UsageError as error:
        say(f"error: {demangle_all(str(error))}")
        sys.exit(BAD_USAGE)
    except (CannotRunError, SourceError) as error:
        say(f"error: {demangle_all(str(error))}")
        sys.exit(BAD_PROGRAM)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except Exception:
        traceback.print_exc()
        say("error: this is a bug in phiscope, not in your program")
        sys.exit(OUR_BUG)
