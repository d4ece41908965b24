"""Machine code for the program as one of LLVM's IR stages left it, without the later passes."""

import re

from compiler.link.objects import ObjectCode
from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.process import LlvmError, run
from compiler.llvm.bridge.syntax import NAME, call_arguments, make_local, with_target
from compiler.llvm.optimizer.pipelines import gate_flags
from compiler.llvm.optimizer.wide_products import with_product_loops
from compiler.llvm.processors import refusals, target_lines
from compiler.support.diagnostics import CannotRunError, UsageError
from compiler.support.options import as_llvm_sees
from compiler.support.processor import processor_of
from compiler.trace.manifest import Trace
from compiler.trace.rows import Listing, module_text

_DECLARED = re.compile(rf"(?m)^(?:([%@]{NAME}) = |declare [^@\n]*(@{NAME})\().*")
_SYMBOL = re.compile(rf"(@{NAME})\(")
_ONLY_METADATA = re.compile(r"(?m)^  (?:tail )?call void @llvm\.[\w.]+\(metadata .*\n")


def code_at_stage(trace: Trace, key: str) -> ObjectCode:
    """Raises CannotRunError if that stage is not a whole program."""
    from compiler.llvm.codegen.object_file import ObjectFile

    if trace.manifest.stage(key).form != "ir":
        raise UsageError(f"`{key}` is not a stage of IR")
    options = as_llvm_sees(trace.manifest.options)
    processor, listings = processor_of(options), trace.listings(key)
    if not processor.target:
        raise CannotRunError(refusals(processor)["sim"])
    _check_calls(listings)
    text = module_text(_whole_preamble(trace, key, listings), listings)
    text = with_target(make_local(_ONLY_METADATA.sub("", text)), target_lines(processor))
    text = with_product_loops(text, processor)
    flags = gate_flags(options, listed=False)
    try:
        (output,) = run(tasks.emit_object(text, processor, options.code_level, flags))
    except LlvmError as error:
        reason = " ".join(str(error).split())[:200]
        raise CannotRunError(f"this stage cannot be compiled by itself: {reason}") from None
    code = ObjectFile(output.result, options.target).code
    code.refusals = trace.manifest.refusals
    return code


def _whole_preamble(trace: Trace, key: str, listings: list[Listing]) -> str:
    """A pass on one function may add a global, which LLVM shows only with the next whole module."""
    stages = trace.manifest.portable_stages
    later = {
        stage.preamble: stage.key for stage in stages[stages.index(trace.manifest.stage(key)) :]
    }
    own, *others = map(trace.preamble, later.values())
    known = {each[1] or each[2] for each in _DECLARED.finditer(own)}
    known |= {symbol[1] for each in listings if (symbol := _SYMBOL.search(each.header))}
    used = set(re.findall(rf"[%@]{NAME}", module_text("", listings)))
    added = []
    for line in _DECLARED.finditer("".join(others)):
        if (name := line[1] or line[2]) in used and name not in known:
            known.add(name)
            added.append(f"{line[0]}\n")
    return own + "".join(added)


def _check_calls(listings: list[Listing]) -> None:
    """A pass that changes a function's parameters changes its callers too, but LLVM shows each
    caller only when its own turn comes."""
    wanted = {
        symbol[1]: types
        for each in listings
        if (symbol := _SYMBOL.search(each.header)) and "..." not in (types := _types(each.header))
    }
    for row in (
        row for each in listings for row in each.rows() if row.opcode in ("call", "invoke")
    ):
        callee = _SYMBOL.search(row.text)
        direct = callee and callee[1] in wanted and "...) @" not in row.text
        if callee and direct and _types(row.text) != wanted[callee[1]]:
            raise CannotRunError(f"at this stage a call of `{callee[1][1:]}` does not yet match it")


def _types(call: str) -> list[str]:
    return [argument.partition(" ")[0] for argument in call_arguments(call)]
