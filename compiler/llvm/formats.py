"""Lets C programs print in LLVM's lane, although the runtime has no variadic function.

Each `printf` or `scanf` with a constant format becomes a call of a small function that holds just
that call. Those functions lie inside our subset, so our own pass can take their formats apart.
"""

import re

from msgspec.structs import replace

from compiler.context import Context
from compiler.diagnostics import START, SourceError
from compiler.ir.printer import print_ir
from compiler.irtext import parse_ir
from compiler.legalize.formats import expand_formats
from compiler.llvm.origins import Sources
from compiler.llvm.syntax import NAME, call_arguments, make_local

_CALL = re.compile(
    rf"(%{NAME} = )?(?:\w*tail )?call [^@]*@((?:__\w*)?f?(?:printf|scanf)(?:_chk)?)\("
)
_CONSTANT = re.compile(
    rf'^(@{NAME}) = .*?constant (\[\d+ x i8\] (?:c"[^"]*"|zeroinitializer))', re.MULTILINE
)
_ARGUMENT = re.compile(rf"(i\d+|ptr) (?:[a-z_]+(?:\([^)]*\)| \d+)? )*([@%]{NAME}|-?\w+|.*\))")


def wrap_formats(preamble: str, lines: list[str], sources: Sources, ctx: Context) -> str:
    """Rewrites the calls among `lines`, and returns the functions that they now call."""
    strings = dict(_CONSTANT.findall(preamble))
    added: dict[str, None] = {}
    for number, line in enumerate(lines):
        call = _CALL.match(line)
        if not call or not re.search(rf"(?m)^declare .*@{call[2]}\(", preamble):
            continue
        arguments = [_ARGUMENT.fullmatch(argument) for argument in call_arguments(line)]
        typed = [(argument[1], argument[2]) for argument in arguments if argument]
        name = f"{call[2]}.line.{number}"
        source = sources[number]
        trial = Context(ctx.options, ctx.limits)
        wrapper = _wrapper(name, call[2], typed, strings, trial) if all(arguments) else None
        span = source.row.span if source and source.row.span else START
        ctx.diagnostics += [replace(diagnostic, span=span) for diagnostic in trial.diagnostics]
        if wrapper:
            listed = ", ".join(f"{type_} {value}" for type_, value in typed)
            lines[number] = f"{call[1] or ''}call i32 @{name}({listed})"
            added |= dict.fromkeys(_pieces(wrapper, name, preamble))
    return make_local("\n".join([*added, ""]))


def _wrapper(
    name: str, callee: str, arguments: list[tuple[str, str]], strings: dict[str, str], ctx: Context
) -> str | None:
    parameters = [f"{type_} %argument.{index}" for index, (type_, _) in enumerate(arguments)]
    position = next((i for i, (_, value) in enumerate(arguments) if value in strings), None)
    if position is None:
        return None
    passed = [*parameters[:position], "ptr @format", *parameters[position + 1 :]]
    text = f"""
        @format = internal constant {strings[arguments[position][1]]}
        declare i32 @{callee}(...)
        define internal i32 @{name}({", ".join(parameters)}) alwaysinline {{
          %result = call i32 (...) @{callee}({", ".join(passed)})
          ret i32 %result
        }}"""
    try:
        module = parse_ir(text)
        expand_formats(module, ctx)
    except SourceError as error:
        ctx.diagnostics += [replace(each, severity="warning") for each in error.diagnostics]
        return None
    return None if callee in module.functions else print_ir(module)


def _pieces(wrapper: str, name: str, preamble: str) -> list[str]:
    """Its globals under names of their own, the declarations that are new, and the function."""
    for symbol in re.findall(rf"(?m)^@({NAME}) = internal", wrapper):
        wrapper = re.sub(
            rf"(?m)(^|[ (])@{re.escape(symbol)}(?![-\w$.])", rf"\1@{name}.{symbol}", wrapper
        )
    head, _, function = wrapper.partition("\ndefine ")
    declared = re.compile(rf"declare [^@]*(@{NAME}\()")
    new = [
        line for line in head.split("\n") if not ((d := declared.match(line)) and d[1] in preamble)
    ]
    return [*new, f"define {function}"]
