"""Seeded IR of the kinds that Rx never makes: any control flow, odd widths, punned memory.

Every object has 32 bytes, which are also read as a vector and as a struct of two arrays.
"""

import random
from typing import NamedTuple

from compiler.ir.ops import PREDICATES

PRELUDE = """
%Halves = type { [4 x i32], [4 x i32] }
declare void @printlnInt(i32)
declare void @exit(i32)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
@shared = internal global [32 x i8] zeroinitializer
@hidden = internal global ptr @shared
@fuel = internal global i32 0
"""
OPERATORS = ("add", "add", "sub", "mul", "and", "or", "xor")
VARIABLES = ("%x", "%y", "%z")
OBJECT = "[8 x i32]"
# As C passes small structs. None has padding, which a store of it need not keep.
PUNS = (
    *("i8", "i16", "i24", "i32", "i40", "i48", "i56", "i64", "float", "double", "<2 x float>"),
    *("{ i32, float }", "[2 x i64]", "{ <2 x float>, i64 }", "<{ i8, i32 }>", "[2 x [2 x i8]]"),
    "{ {}, i16 }",
)


class _Signature(NamedTuple):
    """`(ptr %p, ptr %q, i32 %n)`, perhaps with `%q` by value and a result in memory."""

    name: str
    byval: bool
    sret: bool

    def listed(self, result, p, q, n):
        rest = f"ptr {p}, ptr {f'byval({OBJECT}) ' * self.byval}{q}, i32 {n}"
        if self.sret:
            return f"void {self.name}(ptr sret({OBJECT}) {result}, {rest})"
        return f"i32 {self.name}({rest})"


class _Function:
    """Values live in slots, so that any jump is valid; `fuel` ends every cycle."""

    def __init__(self, rng, signature, callees):
        self.rng, self.signature, self.callees = rng, signature, callees
        self.lines, self.count, self.counters = [], 0, []
        self.type = f"i{rng.choice((3, 8, 13, 32, 32, 64, 128))}"

    def emit(self, text):
        self.count += 1
        self.lines.append(f"%t{self.count} = {text}")
        return f"%t{self.count}"

    def resize(self, value, old, new):
        if old == new:
            return value
        op = "trunc" if int(old[1:]) > int(new[1:]) else self.rng.choice(("zext", "sext"))
        return self.emit(f"{op} {old} {value} to {new}")

    def number(self):
        return str(self.rng.choice((0, 1, 1, 2, 3, -1, -2, -4)))

    def value(self, depth=2):
        rng, t = self.rng, self.type
        kind = rng.randrange(10) if depth else rng.randrange(3)
        if kind == 0:
            return self.number()
        if kind < 4:
            return self.emit(f"load {t}, ptr {rng.choice(VARIABLES)}")
        if kind < 6:
            return self.emit(
                f"{rng.choice(OPERATORS)} {t} {self.value(depth - 1)}, {self.value(0)}"
            )
        if kind == 6:
            op = rng.choice(("shl", "lshr", "ashr", "sdiv", "srem", "udiv", "urem"))
            by = rng.choice((1, 2)) if "sh" in op else rng.choice((2, 3))
            return self.emit(f"{op} {t} {self.value(depth - 1)}, {by}")
        if kind == 7:
            return self.emit(f"select i1 {self.test()}, {t} {self.value(0)}, {t} {self.value(0)}")
        width = rng.choice(("i8", "i32", "i32", "i32"))
        return self.resize(self.emit(f"load {width}, ptr {self.address()}"), width, t)

    def test(self):
        predicate = self.rng.choice(PREDICATES)
        return self.emit(f"icmp {predicate} {self.type} {self.value(1)}, {self.value(0)}")

    def object(self):
        choice = self.rng.choice(("%p", "%p", "%q", "%a", "%a", "%b", "%b", "@shared", None))
        return choice or self.emit("load ptr, ptr @hidden")

    def word(self, depth=2):
        return self.resize(self.value(depth), self.type, "i32")

    def index(self):
        """One in 0..7."""
        if self.counters and self.rng.randrange(3):
            return self.emit(f"load i32, ptr {self.rng.choice(self.counters)}")
        return self.emit(f"and i32 {self.rng.choice(('%n', self.word(0)))}, 7")

    def address(self):
        base, kind = self.object(), self.rng.randrange(6)
        if kind < 1 + 2 * bool(self.counters):
            return self.emit(f"getelementptr i32, ptr {base}, i32 {self.index()}")
        return self.emit(f"getelementptr i8, ptr {base}, i64 {self.rng.choice((0, 0, 4, 4, 5))}")

    def assign(self, word):
        value = self.resize(word, "i32", self.type)
        self.lines.append(f"store {self.type} {value}, ptr {self.rng.choice(VARIABLES)}")

    def copy(self, target, source):
        self.lines.append(
            f"call void @llvm.memcpy.p0.p0.i64(ptr {target}, ptr {source}, i64 32, i1 0)"
        )

    def either(self, condition, *arms):
        name = f"if{len(self.lines)}"
        self.lines.append(f"br i1 {condition}, label %{name}.0, label %{name}.1")
        for number, arm in enumerate(arms):
            self.lines.append(f"{name}.{number}:")
            arm()
            self.lines.append(f"br label %{name}.end")
        self.lines.append(f"{name}.end:")

    def has_fuel(self):
        left = self.emit(f"add i32 {self.emit('load i32, ptr @fuel')}, 1")
        self.lines.append(f"store i32 {left}, ptr @fuel")
        return self.emit(f"icmp slt i32 {left}, 30")

    def statement(self):
        rng, t, kind = self.rng, self.type, self.rng.randrange(21)
        if kind == 20:
            self.punned()
        elif kind < 4:
            self.lines.append(f"store {t} {self.value()}, ptr {rng.choice(VARIABLES)}")
        elif kind < 7:
            self.lines.append(f"store i32 {self.word()}, ptr {self.address()}")
        elif kind < 9:
            self.copy(self.object(), self.object())
        elif kind == 9:
            at = self.emit(f"getelementptr i8, ptr {self.object()}, i64 {rng.choice((0, 4, 5))}")
            self.lines.append(f"call void @llvm.memset.p0.i64(ptr {at}, i8 1, i64 8, i1 0)")
        elif kind < 13 and len(self.counters) < 2:
            self.counted_loop()
        elif kind < 15:
            self.in_a_field()
        elif kind == 15:
            vector = self.emit(f"load <4 x i16>, ptr {self.object()}, align 4")
            lane = self.emit(f"extractelement <4 x i16> {vector}, i32 {rng.randrange(4)}")
            self.assign(self.resize(lane, "i16", "i32"))
        elif kind == 16:
            self.either(self.test(), self.statement, self.statement)
        elif kind == 17 or not self.callees:
            self.lines.append(f"call void @printlnInt(i32 {self.word()})")
        else:
            self.call(rng.choice(self.callees))

    def call(self, callee):
        args = callee.listed("%result", self.object(), self.object(), self.word(0))
        if callee.sret:
            self.lines.append(f"call {args}")
            self.copy(self.object(), "%result")
        else:
            self.assign(self.emit(f"call {args}"))

    def punned(self):
        """Move bytes about as any type, in a slot that never escapes."""
        rng = self.rng

        def place(base):
            offset = rng.choice((0, 0, 4, 8, 8, rng.randrange(9)))
            return self.emit(f"getelementptr i8, ptr {base}, i64 {offset}")

        self.copy("%pun", self.object())
        for _ in range(rng.randint(1, 4)):
            ends = [place("%pun"), place(rng.choice(("%pun", self.object())))]
            source, target = rng.sample(ends, 2)
            type_, size = rng.choice(PUNS), rng.randint(1, 12)
            if rng.randrange(5):
                value = self.emit(f"load {type_}, ptr {source}, align 1")
                self.lines.append(f"store {type_} {value}, ptr {target}, align 1")
            else:
                self.lines.append(
                    f"call void @llvm.memset.p0.i64(ptr {target}, i8 255, i64 {size}, i1 0)"
                )
        self.copy(self.object(), "%pun")

    def in_a_field(self):
        """Touch word `i` of an object as `low[i]` or as `high[i - 4]`, whichever it is in."""
        base, index = self.rng.choice(("%p", "%a")), self.index()

        def touch(field):
            inner = self.emit(f"add i32 {index}, -4") if field else index
            half = self.emit(f"getelementptr %Halves, ptr {base}, i32 0, i32 {field}")
            at = self.emit(
                f"getelementptr [4 x i32], ptr {half}, i32 0, i32 {inner}, !inarray !{{}}"
            )
            if self.rng.randrange(2):
                self.lines.append(f"store i32 {self.word(0)}, ptr {at}")
            else:
                self.assign(self.emit(f"load i32, ptr {at}"))

        self.either(self.emit(f"icmp ult i32 {index}, 4"), lambda: touch(0), lambda: touch(1))

    def counted_loop(self):
        rng, name, counter = self.rng, f"loop{len(self.lines)}", f"%i{len(self.counters)}"
        start, step, test, far = rng.choice(
            (
                (0, 1, "slt", 8),
                (0, 1, "ne", 8),
                (1, 2, "ule", 7),
                (7, -1, "sgt", 0),
                (6, -2, "sge", 0),
            )
        )
        bound = rng.choice((self.index(), 4, far, far))
        self.lines += [f"store i32 {start}, ptr {counter}", f"br label %{name}", f"{name}:"]
        i = self.emit(f"load i32, ptr {counter}")
        more = self.emit(f"icmp {test} i32 {i}, {bound}")
        self.lines += [f"br i1 {more}, label %{name}.body, label %{name}.end", f"{name}.body:"]
        self.counters.append(counter)
        for _ in range(rng.choice((1, 1, 2, 3))):
            self.in_a_loop(i, f"{name}.end")
        self.counters.pop()
        following = self.emit(f"add i32 {i}, {step}")
        self.lines += [f"store i32 {following}, ptr {counter}", f"br label %{name}", f"{name}.end:"]

    def in_a_loop(self, i, end):
        rng, t, kind = self.rng, self.type, self.rng.randrange(9)
        if kind < 2:
            value = rng.choice(("0", self.emit(f"load i32, ptr {self.address()}")))
            at = self.emit(f"getelementptr i32, ptr {self.object()}, i32 {i}")
            self.lines.append(f"store i32 {value}, ptr {at}")
        elif kind == 2:
            variable = rng.choice(VARIABLES)
            grown = self.emit(f"add {t} {self.emit(f'load {t}, ptr {variable}')}, {self.number()}")
            self.lines.append(f"store {t} {grown}, ptr {variable}")
        elif kind == 3:
            left = rng.choice((i, self.emit(f"add i32 {i}, 1")))
            right = rng.choice((3, 7, "%odd"))
            self.assign(self.emit(f"{rng.choice(('srem', 'urem', 'mul'))} i32 {left}, {right}"))
        elif kind == 4:
            stay = f"stay{len(self.lines)}"
            self.lines += [f"br i1 {self.test()}, label %{stay}, label %{end}", f"{stay}:"]
        else:
            self.statement()

    def jump(self, number, blocks):
        rng = self.rng
        ahead = [f"label %b{rng.randint(number + 1, min(number + 3, blocks))}" for _ in range(3)]
        kind = rng.randrange(6)
        if kind == 0:
            self.lines.append(f"br {ahead[0]}")
        elif kind == 1:
            t, value = self.type, self.value()
            self.lines.append(
                f"switch {t} {value}, {ahead[0]} [ {t} 0, {ahead[1]} {t} 1, {ahead[2]} ]"
            )
        elif kind < 4:
            self.lines.append(f"br i1 {self.test()}, {ahead[0]}, {ahead[1]}")
        else:
            again = self.emit(f"and i1 {self.has_fuel()}, {self.test()}")
            self.lines.append(f"br i1 {again}, label %b{rng.randint(0, number)}, {ahead[0]}")

    def text(self):
        rng, t = self.rng, self.type
        self.lines += ["%i0 = alloca i32", "%i1 = alloca i32"]
        self.lines += [f"{variable} = alloca {t}" for variable in VARIABLES]
        self.lines += [f"{slot} = alloca {OBJECT}" for slot in ("%a", "%b", "%result", "%pun")]
        self.lines.append("%odd = or i32 %n, 1")
        for slot in ("%a", "%b"):
            if rng.randrange(2):
                self.copy(slot, rng.choice(("%p", "%q", "@shared")))
            else:
                self.lines.append(f"call void @llvm.memset.p0.i64(ptr {slot}, i8 0, i64 32, i1 0)")
        for variable in VARIABLES:
            first = rng.choice((self.number(), self.resize("%n", "i32", t)))
            self.lines.append(f"store {t} {first}, ptr {variable}")
        blocks = rng.randint(1, 5)
        self.lines.append("br label %b0")
        for number in range(blocks):
            self.lines.append(f"b{number}:")
            for _ in range(rng.randrange(4)):
                self.statement()
            self.jump(number, blocks)
        self.lines.append(f"b{blocks}:")
        if rng.randrange(4) == 0:
            self.either(self.has_fuel(), lambda: self.call(self.signature), self.statement)
        if rng.randrange(8) == 0:
            leave = "call void @exit(i32 3)"
            self.either(self.test(), lambda: self.lines.append(leave), self.statement)
        if self.signature.sret:
            self.copy("%out", self.object())
        self.lines.append("ret void" if self.signature.sret else f"ret i32 {self.word()}")
        linkage = rng.choice(("internal ", "internal ", ""))
        body = "\n".join(self.lines)
        header = self.signature.listed("%out", "%p", "%q", "%n")
        return f"define {linkage}{header} {{\nentry:\n{body}\n}}\n"


def generate(seed):
    rng = random.Random(seed)
    signatures = [_Signature(f"@{name}", rng.random() < 0.3, rng.random() < 0.3) for name in "fgh"]
    functions = [_Function(rng, s, signatures[:n]).text() for n, s in enumerate(signatures)]
    main = [f"{slot} = alloca {OBJECT}" for slot in ("%u", "%v", "%result")]
    main += [f"call void @llvm.memset.p0.i64(ptr {s}, i8 2, i64 32, i1 0)" for s in ("%u", "%v")]
    if rng.randrange(4) == 0:
        main.append("store ptr %v, ptr @hidden")
    for n, callee in enumerate(reversed(signatures)):
        other = rng.choice(("%v", "%v", "%v", "%u", "@shared"))
        call = f"call {callee.listed('%result', '%u', other, rng.randint(-3, 9))}"
        if callee.sret:
            main += [call, "call void @llvm.memcpy.p0.p0.i64(ptr %u, ptr %result, i64 32, i1 0)"]
        else:
            main += [f"%r{n} = {call}", f"call void @printlnInt(i32 %r{n})"]
    for n, base in enumerate(("%u", "%v", "@shared") * 8):
        main.append(f"%at{n} = getelementptr i32, ptr {base}, i32 {n // 3}")
        main += [f"%w{n} = load i32, ptr %at{n}", f"call void @printlnInt(i32 %w{n})"]
    body = "\n".join(main)
    return f"{PRELUDE}{''.join(functions)}define i32 @main() {{\n{body}\nret i32 0\n}}\n"
