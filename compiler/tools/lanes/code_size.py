"""How many machine instructions a function has: the measure in which SWAR is compared."""

from compiler.link.objects import ObjectCode


def instruction_count(code: ObjectCode, function: str) -> int:
    sizes = [row.size for row in code.rows if row.function == function and row.size]
    return sum(sizes) // 4 if code.target == "riscv64" else len(sizes)  # `li` may be several
