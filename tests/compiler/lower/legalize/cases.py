"""Seeded cases of one operation each, on integers or vectors, and programs that run many.

A case is a few lines of IR that compute `%r` from `%a`, `%b` and `%c`, with operands and the
result that the model expects. Operands come from globals of their exact size, so the interpreter
catches a load that reads too much; results land between guard bytes, which catch such a store.
"""

import re
from typing import NamedTuple

import compiler
from compiler.support.options import Options
from tests.compiler.lower.legalize import model

GUARD = 0xA5


class Data(NamedTuple):
    """A scalar is one lane, not marked as a vector."""

    width: int
    lanes: list
    is_vector: bool

    @property
    def type(self):
        return f"<{len(self.lanes)} x i{self.width}>" if self.is_vector else f"i{self.width}"

    @property
    def suffix(self):
        return f"v{len(self.lanes)}i{self.width}" if self.is_vector else f"i{self.width}"

    @property
    def bits(self):
        return sum(lane % (1 << self.width) << i * self.width for i, lane in enumerate(self.lanes))

    @property
    def size(self):
        return (self.width * len(self.lanes) + 7) // 8

    @property
    def literal(self):
        listed = ", ".join(f"i{self.width} {lane}" for lane in self.lanes)
        return f"<{listed}>" if self.is_vector else str(self.lanes[0])

    def like(self, lanes, width=None):
        return Data(width or self.width, list(lanes), self.is_vector)


class Case(NamedTuple):
    body: str
    operands: list
    expected: Data


def scalar(width, value):
    return Data(width, [value], False)


def roll(rng, width, count):
    """`count` None makes a scalar. Extreme values are far likelier than by chance."""
    top = 1 << (width - 1)
    edges = [0, 1, top, top - 1, 2 * top - 1]
    lanes = [
        rng.choice(
            [rng.choice(edges), rng.getrandbits(width), rng.getrandbits(rng.randint(1, width))]
        )
        for _ in range(count or 1)
    ]
    return Data(width, lanes, count is not None)


def call(name, result, *operands, suffix=None, flag=""):
    listed = ", ".join(f"{data.type} %{arg}" for arg, data in zip("abc", operands, strict=False))
    return f"call {result} @llvm.{name}.{suffix or operands[0].suffix}({listed}{flag})"


def _right_operand(rng, name, a):
    """One for which the operation is defined."""
    w, b = a.width, roll(rng, a.width, len(a.lanes)).lanes
    if name in ("shl", "lshr", "ashr"):
        b = [rng.choice([0, w - 1, rng.randrange(w), rng.randrange(w)]) for _ in b]
    if name[1:] in ("div", "rem"):
        b = [lane or 1 for lane in b]
    return a.like(b)


def binary(rng, name, a, splat=False):
    w, b = a.width, _right_operand(rng, name, a)
    if splat:
        b = a.like(b.lanes[:1] * len(b.lanes))
    if name in ("sdiv", "srem"):  # the least value over -1 overflows
        pairs = zip(a.lanes, b.lanes, strict=True)
        a = a.like(0 if (x, y) == (1 << (w - 1), (1 << w) - 1) else x for x, y in pairs)
    expected = a.like(model.BINARY[name](w, x, y) for x, y in zip(a.lanes, b.lanes, strict=True))
    if not splat:
        return Case(f"%r = {name} {a.type} %a, %b", [a, b], expected)
    body = f"""%one = insertelement {a.type} poison, i{w} %b, i32 0
%all = shufflevector {a.type} %one, {a.type} poison, <{len(a.lanes)} x i32> zeroinitializer
%r = {name} {a.type} %a, %all"""
    return Case(body, [a, scalar(w, b.lanes[0])], expected)


def intrinsic(rng, name, a):
    function = model.INTRINSICS[name]
    if name == "bswap":
        a = a.like(roll(rng, -(-a.width // 16) * 16, len(a.lanes)).lanes, -(-a.width // 16) * 16)
    operands = [a] + [
        _right_operand(rng, name, a) for _ in range(function.__code__.co_argcount - 2)
    ]
    rows = zip(*(operand.lanes for operand in operands), strict=True)
    flag = ", i1 false" if name in ("abs", "ctlz", "cttz") else ""
    body = f"%r = {call(name, a.type, *operands, flag=flag)}"
    return Case(body, operands, a.like(function(a.width, *row) for row in rows))


def _near(rng, a):
    """Often equal to `a` in a lane, or all but one bit."""
    other = roll(rng, a.width, len(a.lanes)).lanes
    pairs = zip(a.lanes, other, strict=True)
    return a.like(rng.choice([x, y, y, x ^ 1 << rng.randrange(a.width)]) for x, y in pairs)


def compare(rng, predicate, a):
    b = _near(rng, a)
    flags = (model.compare(predicate, a.width, *row) for row in zip(a.lanes, b.lanes, strict=True))
    return Case(f"%r = icmp {predicate} {a.type} %a, %b", [a, b], a.like(flags, 1))


def three_way(rng, name, a):
    b = _near(rng, a)
    order = [
        model.compare(f"{name[0]}gt", a.width, *row) - model.compare(f"{name[0]}lt", a.width, *row)
        for row in zip(a.lanes, b.lanes, strict=True)
    ]
    result = a.like(order, rng.choice([2, 8, 32]))
    body = f"%r = {call(name, result.type, a, b, suffix=f'{result.suffix}.{a.suffix}')}"
    return Case(body, [a, b], result)


def with_overflow(rng, name, a):
    """The wrapped result, inverted where it overflowed."""
    b, mask = _right_operand(rng, name, a), a.like(a.lanes, 1).type
    pair = f"{{ {a.type}, {mask} }}"
    body = f"""%p = {call(f"{name}.with.overflow", pair, a, b)}
%value = extractvalue {pair} %p, 0
%flag = extractvalue {pair} %p, 1
%not = xor {a.type} %value, {a.like([-1] * len(a.lanes)).literal}
%r = select {mask} %flag, {a.type} %not, {a.type} %value"""
    lanes = [
        model.BINARY[name[1:]](a.width, x, y) ^ -model.overflows(name, a.width, x, y)
        for x, y in zip(a.lanes, b.lanes, strict=True)
    ]
    return Case(body, [a, b], a.like(lanes))


def select(rng, _, a):
    b, mask = _right_operand(rng, "", a), a.like([rng.getrandbits(1) for _ in a.lanes], 1)
    lanes = (x if m else y for x, y, m in zip(a.lanes, b.lanes, mask.lanes, strict=True))
    return Case(
        f"%r = select {mask.type} %c, {a.type} %a, {a.type} %b", [a, b, mask], a.like(lanes)
    )


def _other_width(rng, a):
    widths = [1, 2, 4, 8, 16, 32, 64, rng.randint(1, 64), a.width + 1, a.width * 2]
    return min(64, 4096 // len(a.lanes), rng.choice(widths))


def use_mask(rng, use, a):
    """Two comparisons, perhaps of different widths, combined and then used."""
    first, second = rng.sample(model.PREDICATES, 2)
    b, mask = _near(rng, a), a.like(a.lanes, 1).type
    width = rng.choice([a.width, _other_width(rng, a)])
    c = a.like(roll(rng, width, len(a.lanes)).lanes, width)
    limit, logic = c.like([c.lanes[0]] * len(c.lanes)), rng.choice(["and", "or", "xor"])
    flags = [
        model.BINARY[logic](
            1, model.compare(first, a.width, x, y), model.compare(second, width, z, c.lanes[0])
        )
        for x, y, z in zip(a.lanes, b.lanes, c.lanes, strict=True)
    ]
    body = f"""%m = icmp {first} {a.type} %a, %b
%n = icmp {second} {c.type} %c, {limit.literal}
%k = {logic} {mask} %m, %n\n"""
    if use == "select":
        body += f"%r = select {mask} %k, {c.type} %c, {c.type} zeroinitializer"
        expected = c.like(z * flag for z, flag in zip(c.lanes, flags, strict=True))
    elif use in ("zext", "sext"):
        expected = c.like((-f if use == "sext" else f for f in flags), max(2, width))
        body += f"%r = {use} {mask} %k to {expected.type}"
    elif use == "count":
        expected = scalar(len(flags), sum(flags))
        body += f"%a.bits = bitcast {mask} %k to {expected.type}\n"
        body += f"%r = call {expected.type} @llvm.ctpop.{expected.type}({expected.type} %a.bits)"
    elif use == "bitcast":
        expected = scalar(len(flags), a.like(flags, 1).bits)
        body += f"%r = bitcast {mask} %k to {expected.type}"
    else:
        name = rng.choice(model.REDUCTIONS)
        expected = scalar(1, model.reduced(name, 1, flags))
        body += f"%r = call i1 @llvm.vector.reduce.{name}.v{len(flags)}i1({mask} %k)"
    return Case(body, [a, b, c], expected)


def cast(rng, name, a):
    width = _other_width(rng, a) if a.is_vector else rng.randint(1, 200)
    if width == a.width:
        width += 1 if width == 1 else -1
    if width < a.width:
        name = "trunc"
    lanes = (model.signed(x, a.width) if name == "sext" else x for x in a.lanes)
    result = a.like(lanes, width)
    return Case(f"%r = {name} {a.type} %a to {result.type}", [a], result)


def bitcast(rng, _, a):
    total = a.width * len(a.lanes)
    width = rng.choice([w for w in (*range(1, 65), total) if total % w == 0])
    result = Data(width, [a.bits >> at for at in range(0, total, width)], width < total)
    if rng.random() < 0.5:
        a, result = result._replace(lanes=[x % (1 << width) for x in result.lanes]), a
    return Case(f"%r = bitcast {a.type} %a to {result.type}", [a], result)


def reduction(rng, name, a):
    if name in ("mul", "and", "or"):  # random lanes would nearly always give 0, or all ones
        rare = [
            1 << rng.randrange(a.width) if rng.random() < 2 / len(a.lanes) else 0 for _ in a.lanes
        ]
        dense = (
            [x | 1 for x in a.lanes] if name == "mul" else [x ^ (1 << a.width) - 1 for x in rare]
        )
        a = a.like(rare if name == "or" else dense)
    body = f"%r = {call(f'vector.reduce.{name}', f'i{a.width}', a)}"
    return Case(body, [a], scalar(a.width, model.reduced(name, a.width, a.lanes)))


def element(rng, name, a):
    index, new = scalar(rng.choice([32, 64]), rng.randrange(len(a.lanes))), roll(rng, a.width, None)
    at = index.lanes[0]
    if name == "extractelement":
        body = f"%r = extractelement {a.type} %a, {index.type} %b"
        return Case(body, [a, index], scalar(a.width, a.lanes[at]))
    body = f"%r = insertelement {a.type} %a, {new.type} %c, {index.type} %b"
    return Case(body, [a, index, new], a.like(a.lanes[:at] + new.lanes + a.lanes[at + 1 :]))


def shuffle(rng, pattern, a):
    n, b = len(a.lanes), _right_operand(rng, "", a)
    start = rng.randrange(n)
    picks = {
        "random": [rng.randrange(2 * n) for _ in range(rng.randint(1, 2 * n))],
        "slide": range(start, start + n),
        "reverse": range(start + n - 1, start - 1, -1),
        "zip": [i // 2 + i % 2 * n for i in range(2 * n)],
        "stride": range(start % 3, 2 * n, rng.randint(2, 5)),
        "blend": [i + n * rng.getrandbits(1) for i in range(n)],
        "broadcast": [start] * rng.randint(1, 2 * n),
    }[pattern]
    picks = list(picks)[: 4096 // max(32, a.width)]
    mask = f"<{len(picks)} x i32> <{', '.join(f'i32 {pick}' for pick in picks)}>"
    body = f"%r = shufflevector {a.type} %a, {a.type} %b, {mask}"
    return Case(body, [a, b], a.like((a.lanes + b.lanes)[pick] for pick in picks))


def by_splat(rng, name, a):
    return binary(rng, name, a, splat=True)


def _each(maker, names):
    return [(maker, name) for name in names]


SCALAR_OPERATIONS = [
    *_each(binary, model.BINARY),
    *_each(intrinsic, model.INTRINSICS),
    *_each(compare, model.PREDICATES),
    *_each(three_way, ["scmp", "ucmp"]),
    *_each(with_overflow, [s + op for s in "su" for op in ("add", "sub", "mul")]),
    *_each(cast, ["zext", "sext"]),
    (select, "select"),
]
VECTOR_OPERATIONS = [
    *SCALAR_OPERATIONS,
    *_each(by_splat, ["mul", "shl", "lshr", "ashr", "udiv", "urem"]),
    *_each(use_mask, ["select", "zext", "sext", "bitcast", "count", "reduce"]),
    *_each(reduction, model.REDUCTIONS),
    *_each(element, ["extractelement", "insertelement"]),
    *_each(shuffle, ["random", "slide", "reverse", "zip", "stride", "blend", "broadcast"]),
    (bitcast, "bitcast"),
]


def _byte_string(data):
    return "".join(f"\\{byte:02X}" for byte in data)


def _functions(rng, number, case, stray_bits):
    """The operands are loaded, passed as arguments, or (the second one) a constant."""
    body, result = case.body, case.expected.type
    named = dict(zip("abc", case.operands, strict=False))
    if "b" in named and rng.random() < 0.3:
        body = body.replace("%b,", f"{named['b'].literal},")
        body = re.sub(r"%b$|%b(?=\))", named["b"].literal, body, flags=re.M)
    text = ""
    for name, data in named.items():
        stray = rng.getrandbits(8) << data.width * len(data.lanes) if data.is_vector else 0
        stored = ((data.bits | stray * stray_bits) % 256**data.size).to_bytes(data.size, "little")
        text += f'@{name}{number} = global [{data.size} x i8] c"{_byte_string(stored)}"\n'
    if rng.random() < 0.4:
        params = ", ".join(f"{data.type} %{name}" for name, data in named.items())
        text += (
            f"define {result} @inner{number}({params}) noinline {{\n{body}\nret {result} %r\n}}\n"
        )
        body = f"%r = call {result} @inner{number}({params})"
    loads = "".join(f"%{n} = load {d.type}, ptr @{n}{number}, align 1\n" for n, d in named.items())
    store = f"store {result} %r, ptr %out, align 1"
    body = f"{loads}{body}\n{store}\nret void"
    return f"{text}define void @case{number}(ptr %out) noinline {{\n{body}\n}}\n"


class Program:
    """Runs the cases and prints the buffer of their results, as 32-bit numbers."""

    def __init__(self, rng, cases, stray_bits=True):
        """Our loads ignore stray bits after a vector's last lane; LLVM's need not."""
        self.cases = cases
        self.texts = [
            _functions(rng, number, case, stray_bits) for number, case in enumerate(cases)
        ]
        self.offsets, size = [], 1
        for case in cases:
            self.offsets.append(size)
            size += case.expected.size + 1
        self.size = -(-size // 4) * 4

    @property
    def source(self):
        calls = "".join(
            f"call void @case{number}(ptr getelementptr (i8, ptr @out, i64 {offset}))\n"
            for number, offset in enumerate(self.offsets)
        )
        return f"""{"".join(self.texts)}
@out = global [{self.size} x i8] c"{_byte_string([GUARD] * self.size)}", align 4
declare void @printlnInt(i32)
define i32 @main() {{
entry:
{calls}br label %print
print:
%i = phi i64 [ 0, %entry ], [ %next, %print ]
%at = getelementptr i8, ptr @out, i64 %i
%number = load i32, ptr %at
call void @printlnInt(i32 %number)
%next = add i64 %i, 4
%more = icmp ult i64 %next, {self.size}
br i1 %more, label %print, label %done
done:
ret i32 0
}}
"""

    def run(self, **options):
        """Compile it, run it on the simulator and check every result."""
        compilation = compiler.compile(self.source, Options(verify=True, **options), trace=False)
        result = compilation.check().run()
        assert result.outcome == "exit", result.message
        self.check(result.stdout)

    def check(self, stdout):
        out = b"".join(int(line).to_bytes(4, "little", signed=True) for line in stdout.split())
        assert len(out) == self.size
        for case, text, offset in zip(self.cases, self.texts, self.offsets, strict=True):
            end = offset + case.expected.size
            found = int.from_bytes(out[offset:end], "little")
            # LLVM leaves open what a store puts in the spare bits of the last byte.
            found %= 1 << case.expected.width * len(case.expected.lanes)
            assert found == case.expected.bits, f"{found:#x}, not {case.expected.bits:#x}:\n{text}"
            assert out[offset - 1] == out[end] == GUARD, f"wrote outside its result:\n{text}"
