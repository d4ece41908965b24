"""Lets C programs print in LLVM's pipeline, although the runtime has no variadic function.

Each `printf` or `scanf` with a constant format, or a choice of such, becomes a call of a small
function that holds just that call. Those functions lie inside our subset, so our own pass can take
their formats apart. A program that needs the C library anyway is left as it is.
"""

import re

from msgspec.structs import replace

from compiler.driver.context import Context
from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.layout import Layout
from compiler.ir.printer import print_ir
from compiler.ir.runtime_names import needs_library
from compiler.llvm.bridge.syntax import NAME, call_arguments, make_local
from compiler.llvm.dumps.origins import Sources
from compiler.lower.legalize.formats import expand_formats
from compiler.support.diagnostics import START, SourceError

_CALL = re.compile(
    rf"(%{NAME} = )?(?:\w*tail )?call [^@]*@((?:__\w*)?f?(?:printf|scanf)(?:_chk)?)\("
)
_DECLARED = re.compile(rf"(?m)^(?:declare (?!extern_weak)[^@\n]*@({NAME})|@({NAME}) = external )")
_CONSTANT = re.compile(
    rf'^(@{NAME}) = .*?constant (\[\d+ x i8\] (?:c"[^"]*"|zeroinitializer))', re.MULTILINE
)
_ARGUMENT = re.compile(rf"(i\d+|ptr) (?:[a-z_]+(?:\([^)]*\)| \d+)? )*([@%]{NAME}|-?\w+|.*\))")
_CHOICE = re.compile(rf"(%{NAME}) = (?:select i1 [^,]*, (?=ptr)|phi ptr )(.*)")
_ALTERNATIVE = re.compile(rf"(?:^ptr |, ptr |\[ )([@%]{NAME}|\w+)")


class _Strings:
    """The module's constant strings, and the values that can only be one of them."""

    def __init__(self, preamble: str, lines: list[str], sources: Sources) -> None:
        self.texts: dict[str, str] = dict(_CONSTANT.findall(preamble))
        self._alternatives: dict[tuple[str, str], list[str]] = {}
        for number, line in enumerate(lines):
            if (choice := _CHOICE.match(line)) and (source := sources[number]):
                self._alternatives[source.function, choice[1]] = _ALTERNATIVE.findall(choice[2])

    def choices(self, function: str, value: str) -> list[str]:
        """The strings that reach `value` by selects and phis; none if anything else can."""
        reached = [value]
        for each in reached:
            alternatives = self._alternatives.get((function, each), [])
            if not alternatives and each not in self.texts:
                return []
            reached += [new for new in dict.fromkeys(alternatives) if new not in reached]
        return [each for each in reached if each in self.texts]


def wrap_formats(
    preamble: str, lines: list[str], sources: Sources, long_bytes: int, ctx: Context
) -> str:
    """Rewrites the calls among `lines`, and returns the functions that they now call."""
    only_way = long_bytes != ctx.target.word_bytes  # the library's `%ld` would misread it
    if not only_way and _needs_library(preamble, lines):
        return ""
    strings = _Strings(preamble, lines, sources)
    added: dict[str, None] = {}
    calls: dict[int, str | None] = {}
    for number, line in enumerate(lines):
        call, source = _CALL.match(line), sources[number]
        if not call or not source or not re.search(rf"(?m)^declare .*@{call[2]}\(", preamble):
            continue
        calls[number] = None
        matches = [_ARGUMENT.fullmatch(argument) for argument in call_arguments(line)]
        arguments = [(match[1], match[2]) for match in matches if match]
        choices = [strings.choices(source.function, value) for _, value in arguments]
        position = next((index for index, found in enumerate(choices) if found), None)
        if position is None or not all(matches):
            continue
        name, formats = f"{call[2]}.line.{number}", choices[position]
        types, texts = [type_ for type_, _ in arguments], [strings.texts[each] for each in formats]
        trial = Context(ctx.options, ctx.limits)
        whole = _wrapper(name, call[2], types, position, texts)
        wrapper = _expanded(whole, call[2], long_bytes, trial)
        ctx.diagnostics += [replace(d, span=source.row.span or START) for d in trial.diagnostics]
        if wrapper:
            arguments += [("ptr", format_) for format_ in formats[1:]]
            listed = ", ".join(f"{type_} {value}" for type_, value in arguments)
            calls[number] = f"{call[1] or ''}call i32 @{name}({listed})"
            added |= dict.fromkeys(_pieces(wrapper, name, preamble))
    if not only_way and not all(calls.values()):
        return ""
    for number, wrapped in calls.items():
        lines[number] = wrapped or lines[number]
    return make_local("\n".join([*added, ""]))


def _needs_library(preamble: str, lines: list[str]) -> bool:
    foreign = {name for pair in _DECLARED.findall(preamble) for name in pair if name}
    used = set(re.findall(rf"@({NAME})", "\n".join(lines)))
    return any(map(needs_library, foreign & used))


def _wrapper(name: str, callee: str, types: list[str], position: int, formats: list[str]) -> str:
    """It has its own copy of each format. To tell which one it was given, it takes the addresses
    of all but the first after the call's arguments.
    """
    parameters = [f"{type_} %argument.{index}" for index, type_ in enumerate(types)]
    copies = [f"@format.{index} = internal constant {text}" for index, text in enumerate(formats)]
    chosen, originals, body = "@format.0", [], []
    for index in range(1, len(formats)):
        originals.append(f"ptr %original.{index}")
        body += [
            f"%is.{index} = icmp eq ptr %argument.{position}, %original.{index}",
            f"%chosen.{index} = select i1 %is.{index}, ptr @format.{index}, ptr {chosen}",
        ]
        chosen = f"%chosen.{index}"
    passed = [*parameters[:position], f"ptr {chosen}", *parameters[position + 1 :]]
    return f"""
        {" ".join(copies)}
        declare i32 @{callee}(...)
        define internal i32 @{name}({", ".join(parameters + originals)}) alwaysinline {{
          {" ".join(body)}
          %result = call i32 (...) @{callee}({", ".join(passed)})
          ret i32 %result
        }}"""


def _expanded(text: str, callee: str, long_bytes: int, ctx: Context) -> str | None:
    try:
        module = parse_ir(text)
        printed_with, module.layout = module.layout, Layout.for_pointers(ctx.target.pointer_bytes)
        module.layout.long_bytes = long_bytes
        expand_formats(module, ctx)
        module.layout = printed_with  # no format is left to need the other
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
