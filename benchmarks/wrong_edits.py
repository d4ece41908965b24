"""Seeded wrong edits to passes' output, for benchmarks/prover.py.

An edit counts only if the whole program then behaves differently on the interpreter. The prover is
not told the input that shows it.
"""

from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import NamedTuple

from compiler.analysis.loops import loops
from compiler.analysis.verifier import InvalidIRError, verify
from compiler.compilation import compile
from compiler.execute.interpreter import observe
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import PREDICATES, Op
from compiler.ir.types import I32, VOID
from compiler.ir.values import ConstInt, Value, const
from compiler.pipeline import LEVELS
from compiler.support.diagnostics import CannotRunError
from compiler.support.limits import DEFAULT_LIMITS
from compiler.support.options import Options
from compiler.tools.prove import changed_pairs
from compiler.trace.manifest import Trace

_STEPS = 300_000

# Their functions get arguments straight from the input, so an input can be made to suit an edit.
_ARGUMENTS = """
fn mix(x: i32, y: i32) -> i32 { (x * 5 + y) / 8 - (x ^ y) % 7 }
fn clamp(x: i32, y: i32) -> i32 { if x < y { y * 4 - x } else if x > 90 { x / 3 } else { x + y } }
fn bits(x: i32, y: i32) -> i32 {
    let mut left = x as u32;
    let mut count = y;
    while left != 0 { count += (left % 2) as i32; left /= 2; }
    count
}
fn main() {
    let x = getInt();
    let y = getInt();
    printlnInt(mix(x, y)); printlnInt(clamp(x, y)); printlnInt(bits(x, y));
}
"""
_POINTERS = """
struct Pair { low: i32, high: i32 }
fn shift(a: &mut Pair, b: &mut Pair, k: i32) -> i32 {
    a.low = k * 2; b.low = a.high + 1; a.high = a.low + k; b.high = 3; a.low + a.high
}
fn exchange(a: &mut i32, b: &mut i32) { *a = *a ^ *b; *b = *a ^ *b; *a = *a + *b + 1; }
fn spread(a: &mut [i32; 6], b: &mut [i32; 6], n: i32) -> i32 {
    let mut i: usize = 1;
    while i < 6 { a[i] = b[0] + n; b[i] = i as i32; a[0] = a[i] * 2; i += 1; }
    b[0] + a[5]
}
fn main() {
    let same = getInt() == 1;
    let k = getInt();
    let mut p = Pair { low: 1, high: 2 };
    let mut q = Pair { low: 5, high: 8 };
    let mut x = k;
    let mut y = 11;
    let mut u = [1, 2, 3, 4, 5, 6];
    let mut v = [7, 8, 9, 10, 11, 12];
    if same {
        printlnInt(shift(&mut p, &mut p, k));
        exchange(&mut x, &mut x);
        printlnInt(spread(&mut u, &mut u, k));
    } else {
        printlnInt(shift(&mut p, &mut q, k));
        exchange(&mut x, &mut y);
        printlnInt(spread(&mut u, &mut v, k));
    }
    printlnInt(p.low); printlnInt(p.high); printlnInt(q.low); printlnInt(q.high);
    printlnInt(x); printlnInt(y); printlnInt(u[0] + u[3] * 7 + v[0] * 31 + v[4]);
}
"""
_LOOPS = """
fn total(n: i32, k: i32) -> i32 {
    let mut sum = 0;
    let mut i = 0;
    while i < n { sum += i * k + 3; i += 1; }
    sum
}
fn hash(n: i32, seed: i32) -> i32 {
    let mut h = seed;
    let mut left = n;
    while left > 0 { h = h * 31 + left % 5; left -= 1; }
    h
}
fn tally(counts: &mut [i32; 16], n: i32) {
    let mut i = 0;
    while i < n { counts[(i % 16) as usize] += i; i += 2; }
}
fn main() {
    let n = getInt();
    let k = getInt();
    let mut counts = [0; 16];
    tally(&mut counts, n);
    let mut sum = 0;
    let mut i: usize = 0;
    while i < 16 { sum = sum * 3 + counts[i]; i += 1; }
    printlnInt(total(n, k)); printlnInt(hash(n, k)); printlnInt(sum);
}
"""

# It edits the function, and gives inputs on which the program should and should not then differ.
Editor = Callable[[Function, Random], tuple[str | None, str | None] | None]


class Program(NamedTuple):
    name: str
    trace: Trace
    stdin: str = ""


class WrongEdit(NamedTuple):
    title: str
    before: Function
    after: Function
    stage_name: str
    options: Options


def _slip(function: Function, random: Random) -> tuple[None, None] | None:
    """A slip in one instruction."""
    instr = random.choice(function.instrs())
    args, position = instr.args, random.randrange(len(instr.args) or 1)
    kind = random.choice(("operation", "constant", "operand", "order", "omission"))
    if kind == "operation" and instr.op is Op.ICMP:
        instr.predicate = random.choice(PREDICATES)
    elif kind == "operation" and instr.op.is_binary:
        instr.op = random.choice([op for op in Op.BY_NAME.values() if op.is_binary])
    elif kind == "operation" and instr.op in (Op.SEXT, Op.ZEXT):
        instr.op = Op.ZEXT if instr.op is Op.SEXT else Op.SEXT
    elif kind == "constant" and args and isinstance(number := args[position], ConstInt):
        instr.set_arg(position, const(number.type, number.value + random.choice((-1, 1))))
    elif kind == "operand" and args:
        others: list[Value] = [*function.params, *function.instrs()]
        alike = [value for value in others if value.type is args[position].type]
        instr.set_arg(position, random.choice(alike or [args[position]]))
    elif kind == "order" and instr.op is Op.BR and args:
        instr.set_blocks(reversed(instr.blocks))
    elif kind == "order" and (instr.op.is_binary or instr.op is Op.PHI):
        instr.set_args(reversed(args))
    elif kind == "omission" and instr.type is VOID and not instr.op.is_terminator:
        instr.erase()
    else:
        return None
    return None, None


def _spoil(instrs: list[Instr], random: Random, when: Callable[[Builder], Value]) -> bool:
    """Flips a bit of one 32-bit result whenever the condition holds."""
    choices = [i for i in instrs if i.type is I32 and i.op.is_binary and i.users]
    if not choices:
        return False
    victim = random.choice(choices)
    users = list(victim.users)
    builder = Builder.before(victim.block.instrs[victim.block.instrs.index(victim) + 1])
    spoiled = builder.binary(Op.XOR, victim, builder.cast(Op.ZEXT, when(builder), I32))
    for user in users:
        user.replace_arg(victim, spoiled)
    return True


def _rare_argument(function: Function, random: Random) -> tuple[str, str] | None:
    """Wrong for one value in 2^32, which stands nowhere in the code."""
    if len(function.params) != 2:
        return None
    position, rare, factor = random.randrange(2), random.getrandbits(31), random.getrandbits(32) | 1

    def when(builder: Builder) -> Value:
        hashed = builder.binary(Op.MUL, function.params[position], const(I32, factor))
        return builder.icmp("eq", hashed, const(I32, rare * factor))

    stdin = f"17 {rare}" if position else f"{rare} 17"
    return (stdin, "100 17") if _spoil(function.instrs(), random, when) else None


def _aliasing(function: Function, random: Random) -> tuple[str, str] | None:
    """Moves an access, with its address, above an earlier store."""
    accesses = [i for i in function.instrs() if i.op in (Op.LOAD, Op.STORE)]
    if len(function.params) < 2 or not accesses:
        return None
    moved = random.choice(accesses)
    earlier = moved.block.instrs[: moved.block.instrs.index(moved)]
    stores = [instr for instr in earlier if instr.op is Op.STORE]
    if not stores:
        return None
    address = moved.args[-1]
    if isinstance(address, Instr) and address in earlier[earlier.index(stores[-1]) :]:
        address.move_before(stores[-1])
    moved.move_before(stores[-1])
    return "1 6", "0 6"


def _thousand_trips(function: Function, random: Random) -> tuple[str, str] | None:
    """Wrong on one trip of a loop, past the thousandth."""
    if not function.params or not loops(function).loops:
        return None
    loop, late = random.choice(loops(function).loops), random.randrange(1000, 2000)
    header = loop.header
    count = Builder(header).phi(I32, "trips", header)
    following = Builder.before(header.instrs[len(header.phis())]).binary(
        Op.ADD, count, const(I32, 1)
    )
    for pred in header.preds:
        count.add_incoming(following if pred in loop.blocks else const(I32, 0), pred)
    body = [instr for block in loop.blocks for instr in block.instrs if instr is not following]
    is_spoiled = _spoil(body, random, lambda builder: builder.icmp("eq", count, const(I32, late)))
    return ("5000 7", "999 7") if is_spoiled else None


def _behaviour(module: Module, stdin: str) -> tuple[object, ...] | None:
    """None if the run is too long to tell."""
    result, _, undefined = observe(module, stdin.encode(), DEFAULT_LIMITS, _STEPS)
    is_undefined = bool(undefined and result.outcome == "fault")
    return None if result.outcome == "limit" else (is_undefined, result.exit_code, result.stdout)


@cache
def _expected(trace: Trace, key: str, stdin: str) -> tuple[object, ...] | None:
    try:
        found = _behaviour(restore_module(trace, key), stdin)
    except CannotRunError:
        return None
    return found if found and not found[0] else None


def _edits(
    kind: str, editor: Editor, programs: list[Program], random: Random
) -> Iterator[WrongEdit]:
    pairs = [(program, *pair) for program in programs for pair in changed_pairs(program.trace)]
    while True:
        (name, trace, stdin), key, function = random.choice(pairs)
        stages = trace.manifest.stages
        stage = trace.manifest.stage(key)
        earlier = stages[stages.index(stage) - 1].key
        module = restore_module(trace, key)
        inputs = editor(module.functions[function], random)
        if inputs is None:
            continue
        showing, hiding = inputs[0] or stdin, inputs[1]
        try:
            verify(module)
        except InvalidIRError:
            continue
        expected = _expected(trace, earlier, showing)
        if not expected or _behaviour(module, showing) in (None, expected):
            continue
        if hiding is None or _behaviour(module, hiding) == _expected(trace, earlier, hiding):
            before = restore_module(trace, earlier).functions[function]
            title = f"{kind} in `{function}` of {name} after `{key}`"
            yield WrongEdit(
                title, before, module.functions[function], stage.name, trace.manifest.options
            )


def wrong_edits(gallery: list[Program], seed: int) -> dict[str, Iterator[WrongEdit]]:
    """An endless supply of each kind."""
    options = Options(passes=tuple(name for name in LEVELS[2] if name != "inline"))
    arguments, pointers, loops_ = (
        [Program("its own program", compile(source, options, lower=False).check().trace)]
        for source in (_ARGUMENTS, _POINTERS, _LOOPS)
    )
    kinds: dict[str, tuple[Editor, list[Program]]] = {
        "A slip": (_slip, gallery),
        "One rare argument": (_rare_argument, arguments),
        "Two aliasing pointers": (_aliasing, pointers),
        "A thousand trips": (_thousand_trips, loops_),
    }
    return {kind: _edits(kind, *each, Random(f"{seed} {kind}")) for kind, each in kinds.items()}
