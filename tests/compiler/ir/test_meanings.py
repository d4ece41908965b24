"""The opcodes' meanings against LLVM's constant folder and Z3's own operators.

Folding and the interpreter share the meanings, so their agreeing with each other shows nothing.
"""

import random
from functools import cache
from itertools import product

import llvmlite.binding as llvm
import pytest
import z3

from compiler.execute.interpreter import interpret
from compiler.frontend.llvm_ir import parse_ir
from compiler.ir import arith, intrinsics
from compiler.ir.intrinsics import INTRINSICS
from compiler.ir.meanings import COMPARISONS
from compiler.ir.ops import Op
from compiler.passes.helpers.folding import evaluate
from compiler.tools.prove.formulas.z3_words import on_bit_vectors, unsigned

WIDTHS = (1, 2, 7, 8, 16, 32, 33, 48, 64, 65, 128)
WIDEST_LANE = 64
BINARY = [op.name for op in Op.BY_NAME.values() if op.is_binary]
WHOLE = [op.name for op in Op.BY_NAME.values() if op.whole_meaning]
ON_INTEGERS = sorted(intrinsics.PURE - intrinsics.ON_FLOATS.keys())
NAMES = [*BINARY, *COMPARISONS, "zext", "sext", "trunc", "select", *ON_INTEGERS]


def test_every_meaning_is_tested():
    have_one = {op.name for op in Op.BY_NAME.values() if op.meaning and not op.is_float}
    assert have_one - set(NAMES) == {"ptrtoint", "inttoptr"}  # they share the meaning of `zext`
    assert Op.PTRTOINT.meaning is Op.INTTOPTR.meaning is Op.ZEXT.meaning
    assert {name for name, each in INTRINSICS.items() if each.meaning} == intrinsics.PURE
    assert set(Z3_OPERATORS) == {name for name in NAMES if not name.startswith("vector.")}


# Against LLVM


def edge_values(bits):
    top = 1 << bits
    values = (0, 1, bits - 1, top // 2 - 1, top // 2, top - 2, top - 1)
    return sorted({value % top for value in (*values, random.Random(bits).randrange(top))})


def is_defined(name, bits, row):
    """LLVM gives poison for the rest."""
    if name in ("shl", "lshr", "ashr"):
        return row[1] < bits
    if name in ("sdiv", "srem") and row == (1 << bits - 1, (1 << bits) - 1):
        return False
    return name not in ("udiv", "urem", "sdiv", "srem") or row[1] != 0


def spelled(bits, lanes):
    """The type, and the constant with its type. One lane stands for a scalar."""
    if len(lanes) == 1:
        return f"i{bits}", f"i{bits} {lanes[0]}"
    type_ = f"<{len(lanes)} x i{bits}>"
    return type_, f"{type_} <{', '.join(f'i{bits} {lane}' for lane in lanes)}>"


def instructions(name, bits, rows):
    """Each instruction that applies `name` to these rows, one to a lane, and its result's type."""

    def of_width(width):
        return spelled(width, rows)[0]

    type_ = of_width(bits)
    a, *rest = [spelled(bits, column)[1] for column in zip(*rows, strict=True)]
    if name in BINARY or name in COMPARISONS:
        text = f"{name} {a}, {rest[0].removeprefix(type_)}"
        return [(type_, text) if name in BINARY else (of_width(1), f"icmp {text}")]
    if name in ("zext", "sext", "trunc"):
        others = [w for w in WIDTHS if (w < bits if name == "trunc" else w > bits)]
        others = [w for w in others if w <= WIDEST_LANE or len(rows) == 1]
        return [(of_width(w), f"{name} {a} to {of_width(w)}") for w in others]
    if name == "select":
        conditions = [spelled(1, [(x ^ y) & 1 for x, y in rows])[1], "i1 0", "i1 1"]
        return [(type_, f"select {condition}, {a}, {rest[0]}") for condition in conditions]
    if (name == "bswap" and bits % 16) or (name.startswith("vector.") and len(rows) == 1):
        return []
    result = of_width(5) if name in ("scmp", "ucmp") else type_
    result = f"{{ {type_}, {of_width(1)} }}" if name.endswith("overflow") else result
    result = f"i{bits}" if name.startswith("vector.") else result
    flag = ["i1 false"] * (name in ("abs", "ctlz", "cttz"))
    suffixes = [5, bits] if name in ("scmp", "ucmp") else [bits]
    symbol = ".".join([name, *(f"v{len(rows)}" * (len(rows) > 1) + f"i{w}" for w in suffixes)])
    return [(result, f"call {result} @llvm.{symbol}({', '.join([a, *rest, *flag])})")]


def operand_count(name):
    if name in INTRINSICS:
        return len(INTRINSICS[name].operands.replace("poison_flag", "").split())
    return 1 if name in ("zext", "sext", "trunc") else 2


def lane_cases(name):
    rng = random.Random(name)
    for bits in WIDTHS:
        rows = list(product(edge_values(bits), repeat=operand_count(name)))
        rows = [row for row in rng.sample(rows, min(len(rows), 64)) if is_defined(name, bits, row)]
        # LLVM does not fold a vector's overflow; lower/legalize tests that against its model.
        in_vectors = rows and bits <= WIDEST_LANE and not name.endswith("overflow")
        vectors = [rng.choices(rows, k=count) for count in (2, 3, 3, 4) if in_vectors]
        for group in [*([row] for row in rows), *vectors]:
            yield from instructions(name, bits, group)


def whole_cases(name):
    vector, pair = "<3 x i7> <i7 1, i7 -2, i7 35>", "{ i8, [2 x i16] }"
    nested = f"{pair} {{ i8 1, [2 x i16] [i16 2, i16 3] }}"
    return {
        "bitcast": [
            ("i21", f"bitcast {vector} to i21"),
            ("<3 x i7>", "bitcast i21 -123456 to <3 x i7>"),
            ("<2 x i12>", f"bitcast {spelled(4, (1, -2, 3, 0, 7, 5))[1]} to <2 x i12>"),
            ("<6 x i4>", f"bitcast {spelled(12, (-9, 5))[1]} to <6 x i4>"),
        ],
        "extractvalue": [
            (type_, f"extractvalue {nested}, {path}")
            for type_, path in (("i8", "0"), ("[2 x i16]", "1"), ("i16", "1, 0"), ("i16", "1, 1"))
        ],
        "insertvalue": [
            (pair, f"insertvalue {nested}, {rest}")
            for rest in ("i8 9, 0", "i16 9, 1, 0", "i16 9, 1, 1", "[2 x i16] [i16 8, i16 9], 1")
        ],
        "extractelement": [("i7", f"extractelement {vector}, i32 {at}") for at in range(3)],
        "insertelement": [
            ("<3 x i7>", f"insertelement {vector}, i7 9, i32 {at}") for at in range(3)
        ],
        "shufflevector": [
            ("<4 x i7>", f"shufflevector {vector}, {spelled(7, (4, 5, 6))[1]}, {mask}")
            for _, mask in (spelled(32, (0, 5, 3, 2)), spelled(32, (4, 4, 1, 0)))
        ],
    }[name]


def program(cases):
    """Writes the bytes of each result to standard output."""
    body = "".join(
        f"%r{n} = {text}\nstore volatile {type_} %r{n}, ptr @result\ncall void @show()\n"
        for n, (type_, text) in enumerate(cases)
    )
    return f"""@result = global [128 x i8] zeroinitializer, align 128
        @stdout = external global ptr
        declare i64 @fwrite(ptr, i64, i64, ptr)
        define void @show() {{
          %stream = load ptr, ptr @stdout
          call i64 @fwrite(ptr @result, i64 1, i64 128, ptr %stream)
          ret void
        }}
        define i32 @main() {{\n{body}ret i32 0 }}"""


@cache
def target_machine():
    llvm.initialize_native_target()
    return llvm.Target.from_default_triple().create_target_machine()


def folded_by_llvm(text):
    module = llvm.parse_assembly(text)
    module.data_layout = str(target_machine().target_data)
    options = llvm.create_pipeline_tuning_options(speed_level=1)
    builder = llvm.create_pass_builder(target_machine(), options)
    builder.getFunctionPassManager().run(module.get_function("main"), builder)
    assert "poison," not in str(module)
    return parse_ir(str(module))


def stored_values(module):
    return [instr.args[0] for instr in module.functions["main"].instrs() if instr.op is Op.STORE]


@pytest.mark.parametrize("name", [*NAMES, *WHOLE])
def test_folding_and_the_interpreter_agree_with_llvm(name):
    cases = list(whole_cases(name) if name in WHOLE else lane_cases(name))
    ours, llvms = parse_ir(program(cases)), folded_by_llvm(program(cases))
    for (_, text), instr, wanted in zip(
        cases, stored_values(ours), stored_values(llvms), strict=True
    ):
        assert evaluate(instr, instr.args) is wanted, text
    run, wanted_run = interpret(ours), interpret(llvms)
    assert (run.outcome, run.exit_code) == ("exit", 0) and cases
    assert run.stdout_bytes == wanted_run.stdout_bytes


# Against Z3


def bit(truth):
    return z3.If(truth, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def bits_of(a):
    """Lowest first."""
    return [z3.Extract(at, at, a) for at in range(a.size())]


def joined(parts):
    """Highest first."""
    return z3.Concat(*parts) if parts[1:] else parts[0]


def zeros_before_a_one(bits):
    count = z3.BitVecVal(len(bits), len(bits))
    for at in reversed(range(len(bits))):
        count = z3.If(bits[at] == 1, z3.BitVecVal(at, len(bits)), count)
    return count


def three_way(less, greater):
    return z3.If(less, z3.BitVecVal(-1, 5), z3.If(greater, z3.BitVecVal(1, 5), z3.BitVecVal(0, 5)))


def signed_limit(a):
    """The end of the signed range that has the sign of `a`."""
    lowest = z3.BitVecVal(1 << a.size() - 1, a.size())
    return z3.If(a < 0, lowest, ~lowest)


def signed_sum_fits(a, b):
    return z3.And(z3.BVAddNoOverflow(a, b, True), z3.BVAddNoUnderflow(a, b))


def signed_difference_fits(a, b):
    return z3.SignExt(1, a) - z3.SignExt(1, b) == z3.SignExt(1, a - b)


def signed_product_fits(a, b):
    return z3.SignExt(a.size(), a) * z3.SignExt(a.size(), b) == z3.SignExt(a.size(), a * b)


def funnel(a, b, amount):
    return z3.Concat(a, b), z3.URem(z3.ZeroExt(a.size(), amount), a.size())


def fshl(a, b, amount):
    both, by = funnel(a, b, amount)
    return z3.Extract(both.size() - 1, a.size(), both << by)


Z3_OPERATORS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "udiv": lambda a, b: z3.UDiv(a, b),
    "urem": lambda a, b: z3.URem(a, b),
    "sdiv": lambda a, b: a / b,
    "srem": lambda a, b: z3.SRem(a, b),
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "shl": lambda a, b: a << b,
    "lshr": lambda a, b: z3.LShR(a, b),
    "ashr": lambda a, b: a >> b,
    "eq": lambda a, b: bit(a == b),
    "ne": lambda a, b: bit(a != b),
    "ult": lambda a, b: bit(z3.ULT(a, b)),
    "ule": lambda a, b: bit(z3.ULE(a, b)),
    "ugt": lambda a, b: bit(z3.UGT(a, b)),
    "uge": lambda a, b: bit(z3.UGE(a, b)),
    "slt": lambda a, b: bit(a < b),
    "sle": lambda a, b: bit(a <= b),
    "sgt": lambda a, b: bit(a > b),
    "sge": lambda a, b: bit(a >= b),
    "zext": lambda a: z3.ZeroExt(3, a),
    "sext": lambda a: z3.SignExt(3, a),
    "trunc": lambda a: z3.Extract(a.size() // 2, 0, a),
    "select": lambda c, a, b: z3.If(c == 1, a, b),
    "umin": lambda a, b: z3.If(z3.ULT(a, b), a, b),
    "umax": lambda a, b: z3.If(z3.UGT(a, b), a, b),
    "smin": lambda a, b: z3.If(a < b, a, b),
    "smax": lambda a, b: z3.If(a > b, a, b),
    "ucmp": lambda a, b: three_way(z3.ULT(a, b), z3.UGT(a, b)),
    "scmp": lambda a, b: three_way(a < b, a > b),
    "abs": lambda a: z3.If(a < 0, -a, a),
    "ctpop": lambda a: sum(z3.ZeroExt(a.size() - 1, each) for each in bits_of(a)),
    "cttz": lambda a: zeros_before_a_one(bits_of(a)),
    "ctlz": lambda a: zeros_before_a_one(bits_of(a)[::-1]),
    "bitreverse": lambda a: joined(bits_of(a)),
    "bswap": lambda a: joined([z3.Extract(at + 7, at, a) for at in range(0, a.size(), 8)]),
    "fshl": fshl,
    "fshr": lambda a, b, amount: z3.Extract(a.size() - 1, 0, z3.LShR(*funnel(a, b, amount))),
    "uadd.sat": lambda a, b: z3.If(z3.BVAddNoOverflow(a, b, False), a + b, -1),
    "usub.sat": lambda a, b: z3.If(z3.UGE(a, b), a - b, 0),
    "sadd.sat": lambda a, b: z3.If(signed_sum_fits(a, b), a + b, signed_limit(a)),
    "ssub.sat": lambda a, b: z3.If(signed_difference_fits(a, b), a - b, signed_limit(a)),
    "uadd.with.overflow": lambda a, b: (a + b, ~bit(z3.BVAddNoOverflow(a, b, False))),
    "usub.with.overflow": lambda a, b: (a - b, bit(z3.ULT(a, b))),
    "umul.with.overflow": lambda a, b: (a * b, ~bit(z3.BVMulNoOverflow(a, b, False))),
    "sadd.with.overflow": lambda a, b: (a + b, ~bit(signed_sum_fits(a, b))),
    "ssub.with.overflow": lambda a, b: (a - b, ~bit(signed_difference_fits(a, b))),
    "smul.with.overflow": lambda a, b: (a * b, ~bit(signed_product_fits(a, b))),
}


def meaning_of(name):
    return COMPARISONS.get(name) or (Op.BY_NAME.get(name) or INTRINSICS[name]).meaning


def always(claim):
    solver = z3.SolverFor("QF_BV")
    solver.add(z3.Not(claim))
    return solver.check() == z3.unsat


@pytest.mark.parametrize("name", Z3_OPERATORS)
def test_z3_proves_each_meaning_equal_to_its_own_operator(name):
    """For all operands, so also for those where LLVM gives poison. Only a zero divisor faults."""
    divides, operator = name in Op.BY_NAME and Op.BY_NAME[name].may_fault, Z3_OPERATORS[name]
    is_hard = divides or name.endswith("mul.with.overflow") or name.startswith(("fsh", "ct"))
    widths = (1, 2, 3, 6) if is_hard else (1, 2, 3, 7, 8, 33, 64)
    for bits in (16, 48, 64) if name == "bswap" else widths:
        operands = [z3.BitVec(letter, bits) for letter in "abc"[: operator.__code__.co_argcount]]
        if name == "select":
            operands[0] = z3.BitVec("condition", 1)
        wanted = operator(*operands)
        if isinstance(wanted, tuple):
            same = z3.Concat(*on_bit_vectors(meaning_of(name), *operands)) == z3.Concat(*wanted)
        else:
            same = on_bit_vectors(meaning_of(name), *operands, result_bits=wanted.size()) == wanted
        assert always(z3.Implies(operands[-1] != 0, same) if divides else same), bits


def test_a_lane_may_be_chosen_by_an_unknown_index():
    module = parse_ir("""define i8 @f(<3 x i8> %v, i8 %x, i2 %i, i2 %j) {
        %changed = insertelement <3 x i8> %v, i8 %x, i2 %i
        %lane = extractelement <3 x i8> %changed, i2 %j
        ret i8 %lane }""")
    insert, extract = (
        arith.operation(i, module.layout) for i in module.functions["f"].instrs()[:2]
    )
    (*lanes, x), (i, j) = z3.BitVecs("a b c x", 8), z3.BitVecs("i j", 2)
    found = extract(insert(tuple(map(unsigned, lanes)), unsigned(x), unsigned(i)), unsigned(j))
    old = z3.If(j == 0, lanes[0], z3.If(j == 1, lanes[1], lanes[2]))
    assert always(found.bits(8) == z3.If(j == 3, 0, z3.If(i == j, x, old)))
