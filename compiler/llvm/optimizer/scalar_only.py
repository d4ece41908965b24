"""Says why the vectoriser leaves each loop on a processor without vectors. LLVM does not even look
at the loops then, and so makes no remark."""

from compiler.analysis.cfg import reverse_postorder
from compiler.llvm.dumps.dumped import Dumped
from compiler.llvm.dumps.remarks import Said
from compiler.support.processor import Processor

VECTORISER = "LoopVectorizePass"

_REASON = "loop not vectorized: this processor has no vector registers, unlike x86-64 and RV64GCV"


def lacks_vectors(processor: Processor) -> bool:
    return bool(processor.is_baseline and processor.target and processor.target.vector is None)


def declined_loops(function: Dumped) -> list[Said]:
    """A remark on the branch that closes each loop."""
    labels = {block.label for block in function.blocks}
    succs = {b.label: [to for to, _ in b.edges if to in labels] for b in function.blocks}
    order = reverse_postorder(function.blocks[0].label, succs.__getitem__)
    rank = {label: at for at, label in enumerate(order)}
    latches = {label for label in order if any(rank[to] <= rank[label] for to in succs[label])}
    lines = (block.lines[-1].source for block in function.blocks if block.label in latches)
    return [Said("", line, _REASON) for line in lines if line]
