"""Each way in which a pass can corrupt a function is caught."""

import pytest

from compiler.analysis.verifier import InvalidIRError, verify
from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.builder import Builder
from compiler.ir.types import I64
from compiler.ir.values import const

LOOP = """
define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}"""


@pytest.mark.parametrize(
    ("corrupt", "words"),
    [
        (lambda v: v["next"].erase(), "not defined in this function"),
        (lambda v: v["next"].set_arg(1, const(I64, 1)), "expected i32"),
        (lambda v: v["more"].move_before(v["next"]), "does not dominate"),
        (lambda v: v["i"].move_before(v["more"]), "phis must come first"),
        (lambda v: v["i"].remove_incoming(v["entry"]), "each predecessor"),
        (lambda v: v["done"].terminator.erase(), "terminator"),
        (lambda v: Builder.before(v["more"]).unreachable(), "must be last"),
        (lambda v: v["loop"].terminator.replace_block(v["done"], v["entry"]), "entry block"),
        (lambda v: v["more"].args.__setitem__(1, v["i"]), "users is out of date"),
        (lambda v: v["done"].preds.clear(), "predecessors is out of date"),
    ],
)
def test_corruption_is_named(corrupt, words):
    module = parse_ir(LOOP)
    function = module.functions["f"]
    corrupt({node.name: node for node in (*function.blocks, *function.instrs())})
    with pytest.raises(InvalidIRError, match=words):
        verify(module)
