"""Seeded IR of the kinds that Rx never makes: any control flow, odd widths, punned memory."""

import random

from compiler.ir.ops import PREDICATES

PRELUDE = """
declare void @printlnInt(i32)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
@shared = internal global [32 x i8] zeroinitializer
@hidden = internal global ptr @shared
@fuel = internal global i32 0
"""
OPERATORS = ("add", "add", "sub", "mul", "and", "or", "xor")
VARIABLES = ("%x", "%y", "%z")


class _Function:
    """Values live in slots, so that any jump is valid; `fuel` ends every cycle."""

    def __init__(self, rng, callees):
        self.rng, self.callees, self.lines, self.count = rng, callees, [], 0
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

    def address(self):
        base, kind = self.object(), self.rng.randrange(6)
        if kind == 0:
            index = self.emit(f"and i32 {self.resize(self.value(0), self.type, 'i32')}, 3")
            return self.emit(f"getelementptr i32, ptr {base}, i32 {index}")
        return self.emit(f"getelementptr i8, ptr {base}, i64 {self.rng.choice((0, 0, 4, 4, 5))}")

    def statement(self):
        rng, t, kind = self.rng, self.type, self.rng.randrange(14)
        if kind < 5:
            self.lines.append(f"store {t} {self.value()}, ptr {rng.choice(VARIABLES)}")
        elif kind < 8:
            self.lines.append(
                f"store i32 {self.resize(self.value(), t, 'i32')}, ptr {self.address()}"
            )
        elif kind == 8:
            target, source = self.object(), self.object()
            self.lines.append(
                f"call void @llvm.memcpy.p0.p0.i64(ptr {target}, ptr {source}, i64 32, i1 0)"
            )
        elif kind == 9:
            self.lines.append(
                f"call void @llvm.memset.p0.i64(ptr {self.address()}, i8 1, i64 8, i1 0)"
            )
        elif kind == 10:
            self.counted_loop()
        elif kind == 11 or not self.callees:
            self.lines.append(f"call void @printlnInt(i32 {self.resize(self.value(), t, 'i32')})")
        else:
            args = f"ptr {self.object()}, ptr {self.object()}, i32 {self.number()}"
            result = self.emit(f"call i32 {rng.choice(self.callees)}({args})")
            self.lines.append(
                f"store {t} {self.resize(result, 'i32', t)}, ptr {rng.choice(VARIABLES)}"
            )

    def counted_loop(self):
        rng, name = self.rng, f"loop{len(self.lines)}"
        bound = self.emit(f"and i32 {self.resize(self.value(0), self.type, 'i32')}, 7")
        start, step, test = rng.choice(
            ((0, 1, "slt"), (1, 2, "ule"), (7, -1, "sgt"), (6, -2, "sge"))
        )
        self.lines += [f"store i32 {start}, ptr %i", f"br label %{name}", f"{name}:"]
        i = self.emit("load i32, ptr %i")
        more = self.emit(f"icmp {test} i32 {i}, {rng.choice((bound, 4))}")
        self.lines += [f"br i1 {more}, label %{name}.body, label %{name}.end", f"{name}.body:"]
        at = self.emit(f"getelementptr i32, ptr {self.object()}, i32 {i}")
        total = self.emit(f"add i32 {self.emit(f'load i32, ptr {self.address()}')}, {i}")
        self.lines.append(f"store i32 {total}, ptr {rng.choice((at, at, self.address()))}")
        variable = rng.choice(VARIABLES)
        grown = self.emit(
            f"add {self.type} {self.emit(f'load {self.type}, ptr {variable}')}, {self.number()}"
        )
        self.lines.append(f"store {self.type} {grown}, ptr {variable}")
        following = self.emit(f"add i32 {i}, {step}")
        self.lines += [f"store i32 {following}, ptr %i", f"br label %{name}", f"{name}.end:"]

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
            left = self.emit(f"add i32 {self.emit('load i32, ptr @fuel')}, 1")
            self.lines.append(f"store i32 {left}, ptr @fuel")
            again = self.emit(f"and i1 {self.emit(f'icmp slt i32 {left}, 30')}, {self.test()}")
            self.lines.append(f"br i1 {again}, label %b{rng.randint(0, number)}, {ahead[0]}")

    def text(self, name):
        rng, t = self.rng, self.type
        self.lines += ["%i = alloca i32", *(f"{variable} = alloca {t}" for variable in VARIABLES)]
        for slot in ("%a", "%b"):
            self.lines.append(f"{slot} = alloca [8 x i32]")
            self.lines.append(f"call void @llvm.memset.p0.i64(ptr {slot}, i8 0, i64 32, i1 0)")
        for variable in VARIABLES:
            first = rng.choice((self.number(), self.resize("%n", "i32", t)))
            self.lines.append(f"store {t} {first}, ptr {variable}")
        blocks = rng.randint(1, 7)
        self.lines.append("br label %b0")
        for number in range(blocks):
            self.lines.append(f"b{number}:")
            for _ in range(rng.randrange(4)):
                self.statement()
            self.jump(number, blocks)
        self.lines.append(f"b{blocks}:")
        self.lines.append(f"ret i32 {self.resize(self.value(), t, 'i32')}")
        linkage = rng.choice(("internal ", "internal ", ""))
        body = "\n".join(self.lines)
        return f"define {linkage}i32 {name}(ptr %p, ptr %q, i32 %n) {{\nentry:\n{body}\n}}\n"


def generate(seed):
    rng = random.Random(seed)
    names = ["@f", "@g", "@h"]
    functions = [_Function(rng, names[:n]).text(name) for n, name in enumerate(names)]
    main = ["%u = alloca [8 x i32]", "%v = alloca [8 x i32]"]
    main += [f"call void @llvm.memset.p0.i64(ptr {s}, i8 2, i64 32, i1 0)" for s in ("%u", "%v")]
    if rng.randrange(4) == 0:
        main.append("store ptr %v, ptr @hidden")
    for n, name in enumerate(reversed(names)):
        other = rng.choice(("%v", "%v", "%v", "%u", "@shared"))
        main.append(f"%r{n} = call i32 {name}(ptr %u, ptr {other}, i32 {rng.randint(-3, 9)})")
        main.append(f"call void @printlnInt(i32 %r{n})")
    for n, base in enumerate(("%u", "%v", "@shared") * 3):
        main.append(f"%at{n} = getelementptr i32, ptr {base}, i32 {n // 3}")
        main += [f"%w{n} = load i32, ptr %at{n}", f"call void @printlnInt(i32 %w{n})"]
    body = "\n".join(main)
    return f"{PRELUDE}{''.join(functions)}define i32 @main() {{\n{body}\nret i32 0\n}}\n"
