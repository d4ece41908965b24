"""Instruction selection: each IR instruction becomes a few RISC-V ones on virtual registers.

Before:
      %less = icmp slt i64 %a, %b
      br i1 %less, label %then, label %else
    then:
      %scaled = mul i64 %a, 8
      ret i64 %scaled

After:
      slt %less, %a, %b
      bnez %less, .L0.then
      j .L0.else
    .L0.then:
      slli %scaled, %a, 3    <- a shift is quicker than a multiplication
      mv a0, %scaled         <- the calling convention wants the result in a0
      ret

It looks at one instruction at a time and leaves the code in SSA form. Combining neighbours, such
as a comparison and its branch, is left to `peephole`.
"""

from collections.abc import Callable
from functools import partial

from compiler.analysis.cfg import block_order
from compiler.analysis.heap import Collecting
from compiler.backend.machine.frequencies import order_blocks
from compiler.backend.machine.mir import CallSite, MBlock, MFunction, MInstr, Slot, Source
from compiler.backend.riscv import arithmetic, calls, control, convention, floats, memory, switches
from compiler.backend.riscv.emitter import Emitter
from compiler.ir.intrinsics import ON_FLOATS
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.lower.gc.roots import live_roots

_SELECTORS: dict[Op, Callable[[Emitter, Instr], int | None]] = {
    **{op: arithmetic.select_binary for op in Op.BY_NAME.values() if op.is_binary},
    **{op: arithmetic.select_cast for op in Op.BY_NAME.values() if op.is_cast},
    **{op: floats.select_float for op in Op.BY_NAME.values() if op.is_float},
    Op.ICMP: arithmetic.select_compare,
    Op.SELECT: control.select_choice,
    Op.ALLOCA: memory.select_alloca,
    Op.GEP: memory.select_address,
    Op.LOAD: memory.select_load,
    Op.STORE: memory.select_store,
    Op.INSERTVALUE: lambda e, instr: None,  # `ret` looks through it
    Op.EXTRACTVALUE: lambda e, instr: calls.member(e, instr.args[0], instr.indices[0]),
}


def select_instructions(function: Function, selected: MFunction, collecting: Collecting) -> None:
    _Selector(function, selected, collecting).run()


def _returns_twice(call: Instr) -> bool:
    target = call.args[0]
    return isinstance(target, Function) and "returns_twice" in target.attrs


class _Selector:
    def __init__(self, function: Function, selected: MFunction, collecting: Collecting) -> None:
        self.collecting = collecting
        self.order = block_order(function)
        collects = function in collecting.functions
        self.e = e = Emitter(function, selected, collects)
        self.roots = live_roots(function, collecting)
        instrs = [instr for block in self.order for instr in block.instrs]
        allocas = [instr for instr in instrs if instr.op is Op.ALLOCA]
        made_calls = [instr for instr in instrs if instr.op is Op.CALL]
        e.function.outgoing_bytes = convention.outgoing_bytes(made_calls, e.word)
        memory.plan_locals(e, allocas)
        self.optimize = selected.ctx.options.opt != 0
        # A tail call frees the frame first, and the callee may hold the address of a local or of a
        # variadic argument, or `longjmp` back here.
        needs_frame = allocas or function.signature.variadic or any(map(_returns_twice, made_calls))
        self.allows_tail_calls = self.optimize and not needs_frame

    def run(self) -> None:
        e = self.e
        phis = {phi: new for block in self.order for phi, new in self._declare_block(block)}
        e.block = e.blocks[e.ir.entry]
        calls.receive_parameters(e)
        for block in self.order:
            e.block = e.blocks[block]
            self._select_block(block)
        for phi, new in phis.items():
            new.uses = tuple(e.phi_inputs[phi])
        order_blocks(e.function)

    def _declare_block(self, block: Block) -> list[tuple[Instr, MInstr]]:
        """Make the block and its phis first: a back edge needs them before its turn comes."""
        e = self.e
        e.blocks[block] = new = MBlock(block.id, block.name, Source(block.span, block.origins))
        e.function.blocks.append(new)
        phis = block.phis()
        for phi in phis:
            e.derive_from(phi)
            e.bind(phi, e.register_for(phi.type))
            e.phi_inputs[phi] = []
            new.phis.append(e.function.instr(e.source, "phi", (e.registers[phi],)))
        return list(zip(phis, new.phis, strict=True))

    def _select_block(self, block: Block) -> None:
        e = self.e
        *body, last = block.instrs[len(e.block.phis) :]
        returns, result = self._returned(last)
        tail = None
        if (
            returns
            and self.allows_tail_calls
            and body
            and calls.can_be_tail_call(e, body[-1], result)
        ):
            tail = body.pop()
        for instr in body:
            e.derive_from(instr)
            op = instr.op
            if op.is_binary and self.optimize and control.is_only_chosen(instr):
                e.deferred[instr] = partial(self._select_late, instr)
                continue
            register = self._select_call(instr) if op is Op.CALL else _SELECTORS[op](e, instr)
            if register is not None:
                e.bind(instr, register)
        e.derive_from(tail or last)
        if tail:
            calls.emit_tail_call(e, tail)
            message = "a tail call: the callee returns straight to our caller"
            e.function.remark(e.block.instrs[-1], message)
        elif returns:
            calls.emit_return(e, result)
        elif last.op is Op.SWITCH:
            switches.emit_switch(e, last)
        elif last.op is Op.UNREACHABLE:
            e.emit("unimp")
        elif last.args:
            control.emit_branch(e, block, last.args[0], last.blocks[0], last.blocks[1])
        else:
            control.emit_jump(e, block, last.blocks[0])

    def _select_late(self, instr: Instr) -> int:
        e, source = self.e, self.e.source
        e.derive_from(instr)
        register = arithmetic.select_binary(e, instr)
        assert register is not None
        e.bind(instr, register)
        e.source = source
        return register

    def _returned(self, last: Instr) -> tuple[bool, Value | None]:
        """Whether a block returns, and what. A jump to a block that only returns counts too."""
        exit_ = last
        if self.optimize and last.op is Op.BR and not last.args:
            instrs = last.blocks[0].instrs
            if len(instrs) == 1 or instrs[-2].op is Op.PHI:
                exit_ = instrs[-1]
        if exit_.op is not Op.RET:
            return False, None
        result = exit_.args[0] if exit_.args else None
        if isinstance(result, Instr) and exit_ is not last and result.block is exit_.block:
            result = self.e.incoming(result, last.block)
        return True, result

    def _select_call(self, instr: Instr) -> int | None:
        e, callee = self.e, instr.callee
        if callee and callee.intrinsic in ON_FLOATS:
            return floats.select_float_intrinsic(e, instr, callee.intrinsic)
        if callee and callee.intrinsic:
            return calls.select_intrinsic(e, instr, callee.intrinsic)
        site = CallSite(e.machine.caller_saved, collects=self.collecting.may_collect(instr))
        site.returns_twice = _returns_twice(instr)
        if site.collects:
            bases = (e.places[alloca].base for alloca in self.roots[instr].slots)
            site.locals = [base for base in bases if isinstance(base, Slot)]
        elif callee and "noreturn" in callee.attrs and not callee.blocks:
            site.returns = instr.block.terminator.op is not Op.UNREACHABLE
        if callee and "cold" in callee.attrs:
            e.block.cold = True
        return calls.emit_call(e, instr, site)
