"""Take `printf` and `scanf` apart at compile time, into one runtime call per piece of the format.

So the runtime needs no variadic function, and a simple program need not wait for the C library. A
call that chooses among constant formats, which clang makes of two calls in an `if`, first becomes
one call for each. A program that needs the library anyway, if only for a format that is not a
constant or has a `%f`, keeps all its calls.

Before:
    %unused = call i32 (ptr, ...) @printf(ptr @format, i64 %n)    <- "%ld" and a newline

After:
    %v5 = call i32 @rx.printf.int(i64 %n, i32 100, i32 0, i32 0, i32 -1)
    %v6 = call i32 @rx.printf.char(i32 10, i32 0, i32 0)
"""

from compiler.driver.context import Context
from compiler.ir.address import gep_terms
from compiler.ir.builder import Builder
from compiler.ir.edit import split_block
from compiler.ir.layout import Layout
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.runtime_names import needs_library
from compiler.ir.types import PTR, IntType
from compiler.ir.values import (
    NULL,
    ConstAddress,
    ConstAggregate,
    ConstBytes,
    ConstZero,
    Global,
    Symbol,
    Value,
    const_address,
)
from compiler.lower.legalize.emitter import resized
from compiler.lower.legalize.format_pieces import Printf, Scanf, UnsupportedFormatError
from compiler.support.diagnostics import START, Diagnostic

# Each function's name, and which of a call's operands is its format.
_PRINTFS = {"printf": 1, "__printf_chk": 2, "fprintf": 2, "__fprintf_chk": 3}
_SCANFS = {"scanf": 1, "__isoc99_scanf": 1, "__isoc23_scanf": 1}


def expand_formats(module: Module, ctx: Context) -> None:
    formatted = _formatted(module)
    # The library's `%ld` would misread the `long` of a module that was made for Windows.
    has_usual_long = module.layout.long_bytes == ctx.target.word_bytes
    if not formatted or (has_usual_long and needs_c_library(module)):
        return
    for declared, position in formatted.items():
        still_used = False
        for function in module.definitions():
            users = [instr for instr in function.instrs() if declared in instr.args]
            calls = [user for user in users if user.op is Op.CALL and user.args[0] is declared]
            plain = [each for call in calls for each in _one_for_each_format(call, position, ctx)]
            done = [call for call in plain if _expand(call, position, ctx)]
            still_used |= len(calls) < len(users) or len(done) < len(plain)
            function.erase_all(done)
        # Keep the declaration while a call is left, or an instruction or a global holds its
        # address.
        mentions = (variable.init.ref for variable in module.globals.values() if variable.init)
        if not still_used and not any(declared.ref in text for text in mentions):
            del module.functions[declared.name]


def _formatted(module: Module) -> dict[Function, int]:
    """Where each function has its format. A program that defines its own `printf` keeps it."""
    return {
        declared: position
        for name, position in (_PRINTFS | _SCANFS).items()
        if (declared := module.functions.get(name)) and not declared.blocks
    }


def needs_c_library(module: Module) -> bool:
    """Whether its code uses a symbol or a format that the runtime cannot serve."""
    formatted, weak = _formatted(module), set(module.weak_declarations())
    foreign: set[Value] = {
        *(each for each in module.functions.values() if not each.blocks),
        *(each for each in module.globals.values() if not each.init),
    }
    for function in module.definitions():
        for instr in function.instrs():
            for used in foreign.intersection(instr.args):
                if isinstance(used, Symbol) and used.name not in weak and needs_library(used.name):
                    return True
            if (callee := instr.callee) in formatted and callee:
                given = instr.args[formatted[callee] :]
                formats = _choices(given[0], module.layout) if given else []
                is_plain = (Printf if callee.name in _PRINTFS else Scanf).is_plain
                texts = [_string_at(each, module.layout) or b"" for each in formats]
                if not texts or not all(map(is_plain, texts)):
                    return True
    return False


def _expand(call: Instr, position: int, ctx: Context) -> bool:
    name = call.args[0].ref[1:]
    expansion = (Printf if name in _PRINTFS else Scanf)(call, call.args[position + 1 :])
    try:
        if len(call.args) <= position:
            raise UnsupportedFormatError("it has no format")
        format_ = _string_at(call.args[position], expansion.module.layout)
        if format_ is None:
            raise UnsupportedFormatError("its format is not a constant string")
        result = expansion.expand(format_)
    except UnsupportedFormatError as error:
        call.function.erase_all(expansion.made())
        message = f"this call to `{name}` is left to the C library: {error}"
        ctx.decline(call, message)
        ctx.diagnostics.append(Diagnostic(message, call.span or START, "warning"))
        return False
    if isinstance(call.type, IntType):
        call.replace_uses(resized(expansion.builder, result, call.type.bits, signed=True))
    ctx.remark(call, f"`{name}` became one call for each piece of its constant format")
    return True


def _one_for_each_format(call: Instr, position: int, ctx: Context) -> list[Instr]:
    """The calls that take this one's place. Comparing the format's address chooses among them."""
    if len(call.args) <= position:
        return [call]
    function, chosen = call.function, call.args[position]
    formats = _choices(chosen, function.module.layout)
    if len(formats) == 1 and isinstance(chosen, Instr):
        call.set_arg(position, formats[0])
    if len(formats) < 2:
        return [call]
    ctx.remark(call, f"its format is one of {len(formats)} constants: each gets a call of its own")
    builder = Builder(call.block, call)
    after = split_block(call, "format.done")
    blocks = []
    for format_ in formats[:-1]:
        other = function.add_block("format.other", after=builder.block)
        blocks.append(function.add_block("format.this", after=builder.block))
        builder.branch(builder.icmp("eq", chosen, format_), blocks[-1], other)
        builder.move_to_end(other)
    copies = []
    for format_, block in zip(formats, [*blocks, builder.block], strict=True):
        builder.move_to_end(block)
        copies.append(builder.copy(call, list(call.args)))
        copies[-1].set_arg(position, format_)
        builder.jump(after)
    if call.users:
        result = builder.phi(call.type, call.name, after)
        for copy in copies:
            result.add_incoming(copy, copy.block)
        call.replace_uses(result)
    call.erase()
    return copies


def _choices(format_: Value, layout: Layout) -> list[Value]:
    """The constant strings that reach it by selects, phis and tables; none if anything else can."""
    found: dict[Value, None] = {}
    seen: set[Value] = {NULL}  # what an unwritten variable holds, on a path that is never taken
    stack = [format_]
    while stack:
        value = stack.pop()
        if value in seen:
            continue
        seen.add(value)
        if _string_at(value, layout) is not None:
            variable, offset = _constant_and_offset(value, layout)
            found[const_address(variable, offset or 0)] = None
        elif alternatives := _alternatives(value, layout):
            stack += reversed(alternatives)
        else:
            return []
    return list(found)


def _alternatives(value: Value, layout: Layout) -> list[Value]:
    if not isinstance(value, Instr):
        return []
    if value.op is Op.PHI:
        return value.args
    if value.op is Op.SELECT:
        return value.args[1:]
    table = _constant_and_offset(value.args[0], layout)[0] if value.op is Op.LOAD else None
    if not table or not table.init:
        return []
    entries = table.init.elements if isinstance(table.init, ConstAggregate) else [table.init]
    return list(entries) if all(entry.type is PTR for entry in entries) else []


def _string_at(address: Value, layout: Layout) -> bytes | None:
    variable, offset = _constant_and_offset(address, layout)
    if variable is None or offset is None:
        return None
    if isinstance(variable.init, ConstBytes):
        return variable.init.data[offset:].partition(b"\0")[0]
    return b"" if isinstance(variable.init, ConstZero) else None


def _constant_and_offset(address: Value, layout: Layout) -> tuple[Global | None, int | None]:
    """The constant variable that an address lies in, and where in it, as far as that is known."""
    offset, is_known = 0, True
    while isinstance(address, Instr) and address.op is Op.GEP:
        step, variable_terms = gep_terms(layout, address.element, address.args[1:])
        address, offset, is_known = address.args[0], offset + step, is_known and not variable_terms
    if isinstance(address, ConstAddress) and address.symbol:
        offset, address = offset + address.offset, address.symbol
    if isinstance(address, Global) and address.constant:
        return address, offset if is_known else None
    return None, None
