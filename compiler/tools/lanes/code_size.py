"""How many machine instructions a function has: the measure in which SWAR is compared."""

from compiler.link.objects import ObjectCode
from compiler.targets import TARGETS


def instruction_count(code: ObjectCode, function: str) -> int:
    sizes = [row.size for row in code.rows if row.function == function and row.size]
    width = TARGETS[code.target].assembly.instruction_bytes
    return sum(sizes) // width if width else len(sizes)  # a row such as `li` may be several
