"""The flags that every compiling command takes."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from typer import Argument, Option

import compiler
from compiler.support.diagnostics import UsageError
from compiler.support.limits import Limits
from compiler.support.options import (
    DEFAULT_OPTIONS,
    MAX_GC_LOOP_INTERVAL,
    MAX_REGISTERS,
    MIN_REGISTERS,
    Allocator,
    LanguageName,
    Options,
    PhiStyle,
    PipelineName,
    Syntax,
    TargetName,
    level_named,
)

File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="Rx, C, C++, LLVM IR, assembly or a log of passes; - is standard input.",
        show_default=False,
    ),
]
Plugins = Annotated[
    list[Path] | None,
    Option(
        "--plugin",
        metavar="FILE.py",
        exists=True,
        dir_okay=False,
        help="A Python file that registers passes.",
    ),
]


def _flag(*names: str, help: str, **more: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="Compilation", **more)


def _switch(name: str, help: str) -> Any:
    return _flag(name, help=help, metavar="")  # or the help says `<bool>`, as if it took a value


def _llvm_flag(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel="With --lane llvm")


class Choices(NamedTuple):
    options: Options
    limits: Limits
    target_given: bool
    language: LanguageName | None = None


def load_plugins(plugins: list[Path] | None) -> None:
    for path in plugins or ():
        compiler.load_plugin(path)


def _limits() -> Limits:
    """The server's settings of these names hold here too, but by default a run has no deadline."""
    names = {name: f"PHISCOPE_{name.upper()}" for name in Limits.__struct_fields__}
    given = {
        name: os.environ[variable] for name, variable in names.items() if variable in os.environ
    }
    try:
        limits = msgspec.convert(given, Limits, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"a PHISCOPE_ limit in the environment is wrong: {error}") from None
    for name in given:
        if not getattr(limits, name) > 0:
            raise UsageError(f"{names[name]} must be more than 0")
    return limits


def _choose(
    target: Annotated[
        TargetName | None,
        _flag(help="The machine to compile for.", show_default=DEFAULT_OPTIONS.target),
    ] = None,
    opt: Annotated[
        str, _flag("-O", metavar="LEVEL", help="0, 1 or 2; with --lane llvm also 3, s or z.")
    ] = str(DEFAULT_OPTIONS.opt),
    passes: Annotated[
        str | None, _flag(metavar="A,B,C", help="Passes to run instead of the level's.")
    ] = None,
    regalloc: Annotated[
        Allocator, _flag(help="The register allocator for RISC-V.")
    ] = DEFAULT_OPTIONS.regalloc,
    registers: Annotated[
        int | None,
        _flag(metavar="N", min=MIN_REGISTERS, max=MAX_REGISTERS, help="Allocate only N registers."),
    ] = None,
    phi: Annotated[PhiStyle, _flag(help="How phis become copies on RISC-V.")] = DEFAULT_OPTIONS.phi,
    lane: Annotated[
        PipelineName, _flag(help="The pipeline: our passes and code generator, or LLVM's.")
    ] = DEFAULT_OPTIONS.lane,
    edition: Annotated[
        int | None,
        _flag(metavar="YEAR", min=2025, max=2026, help="Reject what this edition of Rx lacks."),
    ] = None,
    syntax: Annotated[Syntax, _flag(help="The x86-64 assembly syntax.")] = DEFAULT_OPTIONS.syntax,
    unchecked: Annotated[bool, _switch("--unchecked", "No bounds or division checks.")] = False,
    no_swar: Annotated[bool, _switch("--no-swar", "Handle vectors lane by lane.")] = False,
    gc_loop_interval: Annotated[
        int,
        _flag(
            metavar="N", min=1, max=MAX_GC_LOOP_INTERVAL, help="Iterations between a loop's polls."
        ),
    ] = DEFAULT_OPTIONS.gc_loop_interval,
    show_runtime: Annotated[bool, _switch("--show-runtime", "List the runtime too.")] = False,
    verify: Annotated[bool, _switch("--verify", "Verify the code after every stage.")] = False,
    language: Annotated[
        str | None,
        _flag(metavar="NAME", help="rx, c, c++, llvm, asm or dump; else by the suffix or text."),
    ] = None,
    cflags: Annotated[
        str | None, _flag(metavar="'FLAGS'", help="For C and C++: -std=, -D, -W… and the like.")
    ] = None,
    xlen: Annotated[
        Literal["32", "64"] | None, _flag(help="For assembly: its width, as --target also says.")
    ] = None,
    llvm_pipeline: Annotated[
        str | None,
        _llvm_flag("'TEXT'", "Passes to run instead of the level's, as for opt -passes=."),
    ] = None,
    llvm_disable: Annotated[str | None, _llvm_flag("A,B", "Passes to switch off.")] = None,
    triple: Annotated[str | None, _llvm_flag("T", "Such as aarch64-linux-gnu.")] = None,
    cpu: Annotated[str | None, _llvm_flag("C", "Such as x86-64-v3.")] = None,
    features: Annotated[str | None, _llvm_flag("F", "Such as +v or +avx2,-fma.")] = None,
    plugin: Plugins = None,
) -> Choices:
    fields = {
        name: value
        for name, value in locals().items()
        if value is not None and name in Options.__struct_fields__
    }
    for name in fields.keys() & {"passes", "llvm_disable"}:
        fields[name] = tuple(fields[name].replace(",", " ").split())
    fields["opt"] = level_named(opt)
    if xlen is not None:
        fields["xlen"] = int(xlen)
    load_plugins(plugin)
    return Choices(Options(**fields), _limits(), target is not None, language)


_Command = Callable[..., None]


def with_flags(choose: Callable[..., object], name: str) -> Callable[[_Command], _Command]:
    """Give a command the flags of `choose`. Its parameter `name` gets what that returns."""
    shared = inspect.signature(choose).parameters

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def combined(**values: Any) -> None:
            chosen = choose(**{flag: values.pop(flag) for flag in shared})
            command(**{name: chosen}, **values)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != name]
        parameters = [*own, *shared.values()]
        combined.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        combined.__annotations__ = {each.name: each.annotation for each in parameters}
        return combined

    return decorate


with_choices = with_flags(_choose, "choices")
