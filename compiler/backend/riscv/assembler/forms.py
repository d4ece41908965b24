"""The operands that each mnemonic takes, and what each pseudo-instruction stands for.

A form is a letter for each operand. The real instructions' come from the tables of isa.py.
"""

from compiler.backend.riscv import isa

# Capitals are float registers. `d` and `D` are written; the other registers are read.
OPERAND_NAMES = {
    "d": "rd",
    "s": "rs",
    "D": "fd",
    "S": "fs",
    "m": "offset(rs)",
    "a": "(rs)",
    "i": "imm",
    "h": "shift",
    "u": "imm20",
    "z": "imm5",
    "n": "number",
    "l": "label",
    "r": "rounding",
    "c": "csr",
    "p": "iorw",
    "t": "%tprel_add(symbol)",
}
CSRS = {"fflags": 1, "frm": 2, "fcsr": 3, "cycle": 0xC00, "time": 0xC01, "instret": 0xC02}
CSRS |= {"cycleh": 0xC80, "timeh": 0xC81, "instreth": 0xC82}

_SHIFTS = ("slli", "srli", "srai", "slliw", "srliw", "sraiw")


def _float_forms(op: str) -> tuple[str, ...]:
    name, *types = op.split(".")
    if name in ("fcvt", "fmv"):
        to, source = (each in ("s", "d") or (name, each) == ("fmv", "w") for each in types)
        form = "dD"[to] + "sS"[source]
    elif op in isa.FLOAT_COMPARISONS:
        form = "dSS"
    else:
        is_fused = name.endswith(("madd", "msub"))
        form = {"fclass": "dS", "fsqrt": "DS"}.get(name, "DSSS" if is_fused else "DSS")
    rounds = name == "fcvt" or isa.FLOAT_OPS[op] >> 12 & 7 == isa.ROUNDING["dyn"]
    return (form, f"{form}r") if rounds else (form,)


REAL: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(isa.REGISTER_OPS, ("dss",)),
    **{op: ("dsh" if op in _SHIFTS else "dsi",) for op in isa.IMMEDIATE_OPS},
    **{op: ("Dm" if op[0] == "f" else "dm",) for op in isa.LOADS},
    **{op: ("Sm" if op[0] == "f" else "sm",) for op in isa.STORES},
    **dict.fromkeys(isa.BRANCHES, ("ssl",)),
    **dict.fromkeys(isa.UPPER_OPS, ("du",)),
    **{op: _float_forms(op) for op in isa.FLOAT_OPS},
    **dict.fromkeys(isa.SYSTEM_OPS, ("",)),
    **{op: ("dcz" if op.endswith("i") else "dcs",) for op in isa.CSR_OPS},
    **{op: ("da" if op.startswith("lr") else "dsa",) for op in isa.ATOMIC_OPS},
    "jal": ("dl",),
    "jalr": ("dm", "dsi"),
    "fence": ("pp",),
}

ONLY_64_BITS = frozenset(
    {*isa.WORD_OPS, "ld", "lwu", "sd", "fmv.x.d", "fmv.d.x"}
    | {op for op in isa.FLOAT_OPS if {"l", "lu"} & set(op.split("."))}
    | {op for op in isa.ATOMIC_OPS if op.split(".")[1] == "d"}
)

# A mnemonic, its form, and the real instructions, in which {0} is its first operand. Two modifiers
# are for this table alone: %CALL covers an `auipc` and its `jalr`, and %PAIR is the `%pcrel_lo` of
# the instruction before. `li` is in expansion.py.
_PSEUDO = """
nop - addi zero, zero, 0
mv ds addi {0}, {1}, 0
move ds addi {0}, {1}, 0
not ds xori {0}, {1}, -1
neg ds sub {0}, zero, {1}
negw ds subw {0}, zero, {1}
seqz ds sltiu {0}, {1}, 1
snez ds sltu {0}, zero, {1}
sltz ds slt {0}, {1}, zero
sgtz ds slt {0}, zero, {1}
sgt dss slt {0}, {2}, {1}
sgtu dss sltu {0}, {2}, {1}
sext.b ds slli {0}, {1}, {bits} - 8; srai {0}, {0}, {bits} - 8
sext.h ds slli {0}, {1}, {bits} - 16; srai {0}, {0}, {bits} - 16
sext.w ds addiw {0}, {1}, 0
zext.b ds andi {0}, {1}, 255
zext.h ds slli {0}, {1}, {bits} - 16; srli {0}, {0}, {bits} - 16
zext.w ds slli {0}, {1}, 32; srli {0}, {0}, 32
beqz sl beq {0}, zero, {1}
bnez sl bne {0}, zero, {1}
bltz sl blt {0}, zero, {1}
bgez sl bge {0}, zero, {1}
bgtz sl blt zero, {0}, {1}
blez sl bge zero, {0}, {1}
bgt ssl blt {1}, {0}, {2}
ble ssl bge {1}, {0}, {2}
bgtu ssl bltu {1}, {0}, {2}
bleu ssl bgeu {1}, {0}, {2}
j l jal zero, {0}
jal l jal ra, {0}
jr s jalr zero, {0}, 0
jr m jalr zero, {0}
jr si jalr zero, {0}, {1}
jalr s jalr ra, {0}, 0
jalr m jalr ra, {0}
jalr ds jalr {0}, {1}, 0
jalr si jalr ra, {0}, {1}
ret - jalr zero, ra, 0
call l auipc ra, %CALL({0}); jalr ra, ra, 0
call dl auipc t1, %CALL({1}); jalr {0}, t1, 0
tail l auipc t1, %CALL({0}); jalr zero, t1, 0
jump ld auipc {1}, %CALL({0}); jalr zero, {1}, 0
lla dl auipc {0}, %pcrel_hi({1}); addi {0}, {0}, %PAIR(0)
lga dl auipc {0}, %got_pcrel_hi({1}); {load} {0}, %PAIR(0)({0})
add dsst add {0}, {1}, zero
fence - fence iorw, iorw
scall - ecall
sbreak - ebreak
fmv.x.s dS fmv.x.w {0}, {1}
fmv.s.x Ds fmv.w.x {0}, {1}
csrr dc csrrs {0}, {1}, zero
"""
# In `add dsst`, the thread pointer is left out: a thread's variables are ordinary ones here.

PSEUDO: dict[str, dict[str, str]] = {}


def _pseudo(op: str, form: str, expansion: str) -> None:
    PSEUDO.setdefault(op, {})[form.strip("-")] = expansion


def _fill_in_pseudo_instructions() -> None:
    for line in _PSEUDO.strip().splitlines():
        _pseudo(*line.split(" ", 2))
    for op in isa.IMMEDIATE_OPS:  # `add a0, a0, 1` is `addi`
        _pseudo("".join(op.rsplit("i", 1)), REAL[op][0], f"{op} {{0}}, {{1}}, {{2}}")
    for op in (*isa.LOADS, *isa.STORES):  # with a symbol's name in place of an address
        value = REAL[op][0][0]
        form, base = ("dl", "{0}") if value == "d" else (f"{value}ld", "{2}")
        _pseudo(op, form, f"auipc {base}, %pcrel_hi({{1}}); {op} {{0}}, %PAIR(0)({base})")
    for op, real in isa.SIGN_OPS.items():
        _pseudo(op, "DS", f"{real} {{0}}, {{1}}, {{1}}")
    for op, real in (
        ("fgt.s", "flt.s"),
        ("fge.s", "fle.s"),
        ("fgt.d", "flt.d"),
        ("fge.d", "fle.d"),
    ):
        _pseudo(op, "dSS", f"{real} {{0}}, {{2}}, {{1}}")
    for how in "wsc":
        _pseudo(f"csr{how}", "cs", f"csrr{how} zero, {{0}}, {{1}}")
        _pseudo(f"csrr{how}", "dcz", f"csrr{how}i {{0}}, {{1}}, {{2}}")
        for op in (f"csr{how}", f"csr{how}i"):
            _pseudo(op, "cz", f"csrr{how}i zero, {{0}}, {{1}}")
    for csr in CSRS:
        if csr[0] != "f":
            _pseudo(f"rd{csr}", "d", f"csrrs {{0}}, {csr}, zero")
            continue
        _pseudo(f"fr{csr[1:]}", "d", f"csrrs {{0}}, {csr}, zero")
        for suffix, source in [("", "s")] + [("i", "z")] * (csr != "fcsr"):
            _pseudo(f"fs{csr[1:]}{suffix}", source, f"csrrw{suffix} zero, {csr}, {{0}}")
            _pseudo(f"fs{csr[1:]}{suffix}", f"d{source}", f"csrrw{suffix} {{0}}, {csr}, {{1}}")


_fill_in_pseudo_instructions()
