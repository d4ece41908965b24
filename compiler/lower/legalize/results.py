"""Changes result types: `main` returns an i32, and on x86-64 large results go through memory."""

from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import PLAIN, Instr, Module, Param, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import (
    I32,
    PTR,
    VOID,
    FunctionType,
    IntType,
    StructType,
    Type,
    VectorType,
    function_type,
)
from compiler.ir.values import Value, zero
from compiler.lower.legalize.rewriter import Rewriter
from compiler.lower.legalize.words import BYTE_WIDTHS


def give_main_a_status(module: Module, ctx: Context) -> None:
    """The runtime exits with the i32 that `main` returns."""
    main = module.functions.get("main")
    if not main or not main.blocks:
        return
    result = main.signature.result
    # Only a missing or narrower result would leave part of the status undefined.
    if result is not VOID and not (isinstance(result, IntType) and result.bits < I32.bits):
        return
    calls = [i for f in module.definitions() for i in f.instrs() if i.callee is main]
    main.signature = function_type(I32, main.signature.params, main.signature.variadic)
    main.result_attrs = PLAIN
    for ret in [block.terminator for block in main.blocks if block.terminator.op is Op.RET]:
        widened = [Builder.before(ret).cast(Op.ZEXT, value, I32) for value in ret.args]
        ret.set_args(widened or [zero(I32)])
    for call in calls:
        builder = Builder.before(call)
        status = builder.call(main, call.args[1:])
        call.replace_with(status if result is VOID else builder.cast(Op.TRUNC, status, result))
    main.touch()
    ctx.remark(main, "returns an i32 now: the program's exit status")


def is_oversized(type_: Type) -> bool:
    """Whether it may not fit x86-64's result registers, which LLVM's statepoints require."""
    if isinstance(type_, StructType):  # only pairs are left
        return any(map(is_oversized, type_.fields))
    if isinstance(type_, VectorType):
        return type_.element.bits not in BYTE_WIDTHS or type_.element.bits * type_.count != 128
    return isinstance(type_, IntType) and type_.bits > 128


class ResultsThroughMemory(Rewriter):
    """Returns each oversized result through an `sret` pointer."""

    def start(self) -> None:
        function, signature = self.function, self.function.signature
        if is_oversized(signature.result):
            function.params.insert(0, Param(function, PTR, "result", _sret(signature)))
            function.signature, function.result_attrs = _with_sret(signature), PLAIN
            function.touch()

    def rewrite(self, instr: Instr) -> bool:
        if instr.op is Op.RET and instr.args and is_oversized(instr.args[0].type):
            self.builder.store(instr.args[0], self.function.params[0])
            self.builder.ret()
            return True
        if instr.op is not Op.CALL or instr.intrinsic or not is_oversized(instr.type):
            return False
        assert isinstance(instr.element, FunctionType)
        slot = self.slot(instr.type, "result")
        args: list[Value] = [slot, *instr.args[1:]]
        attrs = [PLAIN, _sret(instr.element), *instr.attrs[1:]]
        self.builder.call_pointer(instr.args[0], _with_sret(instr.element), args, attrs)
        self.ctx.remark(instr, f"a safepoint cannot return {instr.type}: it goes through memory")
        self.replace(instr, self.builder.load(instr.type, slot))
        return True


def _sret(signature: FunctionType) -> ParamAttrs:
    return ParamAttrs(sret=signature.result)


def _with_sret(signature: FunctionType) -> FunctionType:
    return function_type(VOID, (PTR, *signature.params), signature.variadic)
