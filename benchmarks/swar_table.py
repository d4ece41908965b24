"""Instructions for one vector operation, ours beside LLVM -O2's: `python -m benchmarks.swar_table`.

Each function loads vectors of ⌊128/w⌋ lanes, operates and stores. Counts are static, with `ret`.
"""

import sys
from collections.abc import Iterable

import compiler
from benchmarks.tables import print_header, print_row
from compiler.ir.intrinsics import REDUCTIONS
from compiler.ir.ops import PREDICATES, Op
from compiler.support.options import Options, PipelineName, TargetName
from compiler.tools.lanes.code_size import instruction_count

WIDTHS = (1, 2, 3, 4, 7, 8)
TARGETS: tuple[TargetName, ...] = ("riscv64", "x86_64")

Counts = dict[str, tuple[int, int]]  # ours and LLVM's, by operation


def operations(w: int) -> dict[str, tuple[str, str]]:
    """For each operation, the type of `%r` and the code that makes it.

    The code may use the vectors `%a` and `%b`, the mask `%m`, the lane `%x` and the index `%i`.
    """
    n = 128 // w
    v, lane, mask, suffix = f"<{n} x i{w}>", f"i{w}", f"<{n} x i1>", f"v{n}i{w}"
    splat = (
        f"%one = insertelement {v} poison, {lane} %x, i32 0\n"
        f"%all = shufflevector {v} %one, {v} poison, <{n} x i32> zeroinitializer"
    )

    def shuffle(picks: Iterable[int]) -> tuple[str, str]:
        listed = ", ".join(f"i32 {pick}" for pick in picks)
        return v, f"%r = shufflevector {v} %a, {v} %b, <{n} x i32> <{listed}>"

    table = {op.name: (v, f"%r = {op} {v} %a, %b") for op in Op.BY_NAME.values() if op.is_binary}
    for name in ("shl", "lshr", "ashr"):
        table[f"{name} by a constant"] = v, f"%r = {name} {v} %a, splat ({lane} {w // 2})"
        table[f"{name} by a splat"] = v, f"{splat}\n%r = {name} {v} %a, %all"
    for predicate in PREDICATES:
        table[f"icmp {predicate}"] = mask, f"%r = icmp {predicate} {v} %a, %b"
    table["select"] = v, f"%r = select {mask} %m, {v} %a, {v} %b"
    for name in ("umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"):
        table[name] = v, f"%r = call {v} @llvm.{name}.{suffix}({v} %a, {v} %b)"
    table["abs"] = v, f"%r = call {v} @llvm.abs.{suffix}({v} %a, i1 false)"
    table["ctpop"] = v, f"%r = call {v} @llvm.ctpop.{suffix}({v} %a)"
    for index, kind in ((n // 2 + 1, "constant"), ("%i", "variable")):
        table[f"extractelement, {kind}"] = lane, f"%r = extractelement {v} %a, i64 {index}"
        table[f"insertelement, {kind}"] = v, f"%r = insertelement {v} %a, {lane} %x, i64 {index}"
    table["splat"] = v, splat.replace("%all", "%r")
    table["shuffle: slide"] = shuffle(range(1, n + 1))
    table["shuffle: reverse"] = shuffle(reversed(range(n)))
    table["shuffle: interleave"] = shuffle(i // 2 + i % 2 * n for i in range(n))
    for name, bits in (("zext", 2 * w), ("sext", 2 * w), ("trunc", w // 2)):
        if bits:
            table[name] = f"<{n} x i{bits}>", f"%r = {name} {v} %a to <{n} x i{bits}>"
    table["bitcast"] = f"i{n * w}", f"%r = bitcast {v} %a to i{n * w}"
    for name in REDUCTIONS:
        table[f"reduce.{name}"] = (
            lane,
            f"%r = call {lane} @llvm.vector.reduce.{name}.{suffix}({v} %a)",
        )
    return table


def function_text(name: str, w: int, result: str, code: str) -> str:
    n = 128 // w
    types = {"a": f"<{n} x i{w}>", "b": f"<{n} x i{w}>", "m": f"<{n} x i1>", "x": f"i{w}"}
    loads = "".join(f"%{value} = load {type_}, ptr %p{value}\n" for value, type_ in types.items())
    header = f"define void @{name}(ptr %pa, ptr %pb, ptr %pm, ptr %px, i64 %i, ptr %out)"
    return f"{header} {{\n{loads}{code}\nstore {result} %r, ptr %out\nret void\n}}\n"


def measure(width: int, target: TargetName, only: Iterable[str] = ()) -> Counts:
    table = operations(width)
    chosen = list(only) or list(table)
    source = "".join(function_text(f"f{i}", width, *table[name]) for i, name in enumerate(chosen))

    def counts(lane: PipelineName) -> list[int]:
        options = Options(target=target, lane=lane)
        code = compiler.compile(source, options, language="llvm", trace=False).check().code
        assert code
        return [instruction_count(code, f"f{index}") for index in range(len(chosen))]

    return dict(zip(chosen, zip(counts("own"), counts("llvm"), strict=True), strict=True))


def main() -> int:
    worse = 0
    for target in TARGETS:
        columns = [measure(width, target) for width in WIDTHS]
        print_header(f"{target}: ours / LLVM's", *(f"i{width}" for width in WIDTHS))
        for name in columns[-1]:
            cells = []
            for column in columns:
                ours, theirs = column.get(name, (0, 0))
                worse += ours > theirs
                mark = "**" if ours > theirs else ""
                cells.append(f"{mark}{ours} / {theirs}{mark}" if ours else "")
            print_row(name, *cells)
    print(f"\nCells in which we take more instructions than LLVM: {worse}")
    return int(worse > 0)


if __name__ == "__main__":
    sys.exit(main())
