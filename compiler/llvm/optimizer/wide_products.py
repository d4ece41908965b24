"""Makes very wide products calls of a loop, between LLVM's optimiser and its code generator.

LLVM would write out every partial product, and take over half a minute for 4,000 bits. A
remainder and a check for overflow each hide such a product.
"""

import re

from compiler.llvm.bridge.syntax import NAME
from compiler.support.processor import Processor

WIDEST_INLINE = 1024

_OPERAND = rf"%{NAME}|-?\w+"
_OPERATION = re.compile(
    rf"(?m)^(  %{NAME} = )(mul|[us]rem) (?:n[us]w )*i(\d{{4,}}) ({_OPERAND}), ({_OPERAND})(?=,|$)"
)
_CHECKED = re.compile(r"(?m)^(  .*call [^@\n]*)@llvm\.([us]mul)\.with\.overflow\.i(\d+)(?=\()")


def with_product_loops(text: str, processor: Processor) -> str:
    """Only for our targets: the loop assumes that a number's low word comes first."""
    if not processor.target:
        return text
    word_bits, functions = 8 * processor.target.word_bytes, dict[str, str]()
    prefix = "@rx"
    while re.search(rf"{prefix}\.[us]?(?:mul|rem)\.i", text):
        prefix += "_"

    def function(op: str, bits: int) -> str:
        name = f"{prefix}.{op}.i{bits}"
        if op == "mul":
            functions[name] = _loop(name, bits, word_bits)
        elif op.endswith("rem"):
            functions[name] = _remainder(name, op[0], bits, function("mul", bits))
        else:
            functions[name] = _checked(name, op[0], bits, function("mul", 2 * bits))
        return name

    def called(found: re.Match[str]) -> str:
        start, op, bits, *operands = found.groups()
        if int(bits) <= WIDEST_INLINE:
            return found[0]
        if not operands:
            return start + function(op, int(bits))
        arguments = ", ".join(f"i{bits} {operand}" for operand in operands)
        return f"{start}call i{bits} {function(op, int(bits))}({arguments})"

    return _CHECKED.sub(called, _OPERATION.sub(called, text)) + "".join(functions.values())


def _remainder(name: str, sign: str, bits: int, multiply: str) -> str:
    """As LLVM computes it. Its division is a loop already."""
    number = f"i{bits}"
    return f"""
define internal {number} {name}({number} %a, {number} %b) nounwind {{
  %quotient = {sign}div {number} %a, %b
  %product = call {number} {multiply}({number} %quotient, {number} %b)
  %result = sub {number} %a, %product
  ret {number} %result
}}
"""


def _checked(name: str, sign: str, bits: int, multiply: str) -> str:
    """The product, and whether it overflowed."""
    number, double, widen = f"i{bits}", f"i{2 * bits}", "sext" if sign == "s" else "zext"
    pair = f"{{ {number}, i1 }}"
    return f"""
define internal {pair} {name}({number} %a, {number} %b) nounwind {{
  %a.wide = {widen} {number} %a to {double}
  %b.wide = {widen} {number} %b to {double}
  %product = call {double} {multiply}({double} %a.wide, {double} %b.wide)
  %low = trunc {double} %product to {number}
  %low.wide = {widen} {number} %low to {double}
  %overflowed = icmp ne {double} %product, %low.wide
  %first = insertvalue {pair} poison, {number} %low, 0
  %result = insertvalue {pair} %first, i1 %overflowed, 1
  ret {pair} %result
}}
"""


def _loop(name: str, bits: int, word_bits: int) -> str:
    """Long multiplication, of the low half only."""
    count = -(-bits // word_bits)
    number, padded, word, double = (
        f"i{n}" for n in (bits, count * word_bits, word_bits, 2 * word_bits)
    )
    widen, narrow = ("zext", "trunc") if number != padded else ("bitcast", "bitcast")
    return f"""
define internal {number} {name}({number} %a, {number} %b) nounwind {{
entry:
  %left = alloca {padded}
  %right = alloca {padded}
  %product = alloca {padded}
  %a.padded = {widen} {number} %a to {padded}
  %b.padded = {widen} {number} %b to {padded}
  store {padded} %a.padded, ptr %left
  store {padded} %b.padded, ptr %right
  store {padded} 0, ptr %product
  br label %row
row:
  %i = phi {word} [ 0, %entry ], [ %i.next, %row.end ]
  %x.at = getelementptr {word}, ptr %left, {word} %i
  %x = load {word}, ptr %x.at
  %x.wide = zext {word} %x to {double}
  br label %column
column:
  %k = phi {word} [ %i, %row ], [ %k.next, %column ]
  %carry = phi {double} [ 0, %row ], [ %high, %column ]
  %j = sub {word} %k, %i
  %y.at = getelementptr {word}, ptr %right, {word} %j
  %y = load {word}, ptr %y.at
  %y.wide = zext {word} %y to {double}
  %old.at = getelementptr {word}, ptr %product, {word} %k
  %old = load {word}, ptr %old.at
  %old.wide = zext {word} %old to {double}
  %part = mul {double} %x.wide, %y.wide
  %added = add {double} %part, %old.wide
  %sum = add {double} %added, %carry
  %low = trunc {double} %sum to {word}
  store {word} %low, ptr %old.at
  %high = lshr {double} %sum, {word_bits}
  %k.next = add {word} %k, 1
  %more.columns = icmp ult {word} %k.next, {count}
  br i1 %more.columns, label %column, label %row.end
row.end:
  %i.next = add {word} %i, 1
  %more.rows = icmp ult {word} %i.next, {count}
  br i1 %more.rows, label %row, label %done
done:
  %whole = load {padded}, ptr %product
  %result = {narrow} {padded} %whole to {number}
  ret {number} %result
}}
"""
