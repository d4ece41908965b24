"""The optimisation passes by name, and the list that each level runs."""

from compiler.context import FunctionPass, Pass
from compiler.passes import cfg_clean, dce, mem2reg

PASSES: dict[str, Pass] = {
    pass_.name: pass_
    for pass_ in (
        FunctionPass("mem2reg", mem2reg.run),
        FunctionPass("dce", dce.run),
        FunctionPass("cfg-clean", cfg_clean.run),
    )
}

LEVELS: dict[int, tuple[str, ...]] = {
    0: (),
    1: ("mem2reg", "dce", "cfg-clean"),
    2: ("mem2reg", "dce", "cfg-clean"),
}
