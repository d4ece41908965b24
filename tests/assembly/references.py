"""What the assembler is compared with: GNU as, and our own back end's object."""

import re
import struct
import subprocess
import tempfile
from pathlib import Path

from compiler import Options, compile
from compiler.link import relocations
from compiler.llvm.codegen.object_file import ObjectFile
from compiler.support.limits import MIB, Limits

BASES = {"text": 0x100000, "rodata": 0x2000000, "data": 0x10000000, "bss": 0x30000000}
ABIS = {32: "ilp32d", 64: "lp64d"}
LIMITS = Limits(source_bytes=16 * MIB, run_seconds=600)
HALVES_OF_A_DISTANCE = {"ELF type 35": 1, "ELF type 39": -1}  # R_RISCV_ADD32 and R_RISCV_SUB32
NOP = bytes.fromhex("13000000")


def assemble(text, bits=64, **how):
    return compile(text, Options(xlen=bits), language="asm", limits=LIMITS, **how).check()


def gnu_object(text, bits):
    # Compressed instructions are the same instructions in fewer bytes, and we make none.
    text = re.sub(r"(?m)^\s*\.(attribute|addrsig).*", "", text)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "gnu.o"
        flags = [f"-march=rv{bits}g", f"-mabi={ABIS[bits]}", "-mno-relax", "-W", "-o", output]
        done = subprocess.run(["riscv64-linux-gnu-as", *flags], input=text.encode(), stderr=-1)
        assert not done.returncode, done.stderr.decode()[:500]
        return ObjectFile(output.read_bytes(), f"riscv{bits}").code


def linked(code, outside):
    """Its sections at fixed addresses, and the places whose relocations we do another way."""
    kinds, values, skipped = relocations.kinds_of(code.target), {}, set()
    images = {name: bytearray(section.data) for name, section in code.sections.items()}
    known = [each for each in code.relocations if each.kind in kinds]
    for each in code.relocations:
        if sign := HALVES_OF_A_DISTANCE.get(each.kind):
            own, image = code.symbols[each.symbol], images[each.section]
            (before,) = struct.unpack_from("<I", image, each.offset)
            total = before + sign * (BASES[own.section] + own.offset + each.addend)
            struct.pack_into("<I", image, each.offset, total % (1 << 32))
        elif each.kind not in kinds:
            skipped.add((each.section, each.offset))
    for each in sorted(known, key=lambda each: kinds[each.kind].paired):
        kind, own = kinds[each.kind], code.symbols.get(each.symbol)
        address = BASES[own.section] + own.offset if own else outside[each.symbol]
        place = BASES[each.section] + each.offset
        value = address + each.addend - place * kind.relative
        if kind.paired and value not in values:
            skipped.add((each.section, each.offset))
            continue
        values[place] = values[value] if kind.paired else value
        assert relocations.apply(images[each.section], each.offset, kind, values[place]), each
    return images, skipped


def difference(ours, theirs):
    """The first place at which two objects differ once they are linked, in words, or nothing."""
    names = sorted({*ours.undefined(), *theirs.undefined()})
    outside = {name: BASES["text"] - 8 * (n + 1) for n, name in enumerate(names)}
    (mine, _), (other, skipped) = linked(ours, outside), linked(theirs, outside)
    for section, at in skipped:  # the GOT and thread-local variables: all but the opcode and `rd`
        for image in (mine, other):
            image[section][at + 1 : at + 4] = bytes(3)
    for name in ("text", "rodata", "data"):
        a, b = mine.get(name, b""), other.get(name, b"")
        if name == "text":  # GNU as pads a section's end
            b = b[: len(a)] + b[len(a) :].replace(NOP, b"")
        if name == "rodata" and skipped:  # our GOT is at its end
            a = a[: len(b)]
        if a != b:
            at = next(n for n in range(0, len(a) + 4, 4) if a[n : n + 4] != b[n : n + 4])
            rows = [row for row in ours.rows if name == "text" and row.offset <= at]
            where = f"line {rows[-1].line}" if rows else f"{name}+{at}"
            return f"{where}: {a[at : at + 4][::-1].hex()}, not {b[at : at + 4][::-1].hex()}"
    return ""


def gnu_difference(text, bits):
    return difference(assemble(text, bits, trace=False).code, gnu_object(text, bits))
