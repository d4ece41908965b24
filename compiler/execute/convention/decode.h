// RISC-V instructions, decoded once into what the check needs to know of them.

// Registers are numbered as in DWARF: the float ones from 32. A set of them is a mask.
enum { RA = 1, SP = 2, A0 = 10, A1 = 11, A2 = 12, A7 = 17, FLOATS = 32 };

// How undefined bits reach the result. Those up to OPAQUE do nothing else.
enum { MOVE, ADD, AND, OR, XOR, LEFT, RIGHT, RIGHT_SIGNED, LESS, LESS_UNSIGNED, OPAQUE,
       EQUAL_BRANCH, LESS_BRANCH, UNSIGNED_BRANCH, LOAD, STORE, ATOMIC, JUMP, SYSTEM_CALL };

typedef struct {
  u64 reads, writes;
  i32 imm;
  u8 kind, rd, rs1, rs2;
  u8 size;         // of the access, or of the arithmetic if that is less than a register
  bool has_imm;    // in place of rs2
  bool is_signed;  // a load
  bool is_direct;  // a jump whose target is in the code
  bool is_own;     // the program's, not the runtime's or the library's
} Op;

static Op decode(u32 word, u32 before, bool is_own) {
  static const u8 ARITHMETIC[] = {ADD, LEFT, LESS, LESS_UNSIGNED, XOR, RIGHT, OR, AND};
  u8 opcode = word & 0x7F, funct3 = word >> 12 & 7, funct5 = word >> 27;
  u8 rd = word >> 7 & 31, rs1 = word >> 15 & 31, rs2 = word >> 20 & 31, rs3 = 0;
  Op op = {.imm = (i32)word >> 20, .kind = OPAQUE, .is_own = is_own};
  switch (opcode) {
  case 0x13: case 0x1B: case 0x33: case 0x3B:
    op.has_imm = opcode < 0x33;
    op.size = opcode & 8 ? 4 : 0;
    op.kind = ARITHMETIC[funct3] + (funct3 == 5 && word >> 30 & 1);
    if (op.has_imm) rs2 = 0;
    else if (word >> 25 == 1) op.kind = funct3 ? OPAQUE : ADD;  // a product's bits spread as a sum's
    else if (rs1 == rs2 && (op.kind == XOR || (op.kind == ADD && word >> 30))) rs1 = rs2 = 0;
    if (op.kind == ADD && !op.size && (op.has_imm ? !op.imm : word >> 25 == 0 && !(rs1 && rs2)))
      op.kind = MOVE, rs1 |= rs2, rs2 = 0;
    if (op.kind == ADD && op.has_imm && !op.imm) op.kind = MOVE;  // sext.w
    break;
  case 0x03: case 0x07:
    op.kind = LOAD, op.size = 1 << (funct3 & 3), op.is_signed = opcode == 0x03 && funct3 < 4;
    rd += opcode == 0x07 ? FLOATS : 0, rs2 = 0;
    break;
  case 0x23: case 0x27:
    op.kind = STORE, op.size = 1 << (funct3 & 3), op.imm = (op.imm & ~31) | rd;
    rs2 += opcode == 0x27 ? FLOATS : 0, rd = 0;
    break;
  case 0x2F: op.kind = ATOMIC, op.size = 1 << (funct3 & 3), op.imm = 0; break;
  case 0x63:
    op.kind = funct3 < 4 ? EQUAL_BRANCH : funct3 < 6 ? LESS_BRANCH : UNSIGNED_BRANCH, rd = 0;
    break;
  case 0x6F:
    op.kind = JUMP, op.is_direct = true, rs1 = rs2 = 0;
    op.imm = ((i32)word >> 11 & ~0xFFFFF) | (word & 0xFF000) | (word >> 9 & 0x800) | (word >> 20 & 0x7FE);
    break;
  case 0x67:
    op.kind = JUMP, rs2 = 0;
    op.is_direct = (before & 0x7F) == 0x17 && (before >> 7 & 31) == rs1;  // after its `auipc`
    break;
  case 0x43: case 0x47: case 0x4B: case 0x4F:
    rd += FLOATS, rs1 += FLOATS, rs2 += FLOATS, rs3 = funct5 + FLOATS;
    break;
  case 0x53:
    if (funct5 != 0x14 && funct5 != 0x18 && funct5 != 0x1C) rd += FLOATS;
    if (funct5 != 0x1A && funct5 != 0x1E) rs1 += FLOATS;
    rs2 = funct5 <= 0x05 || funct5 == 0x14 ? rs2 + FLOATS : 0;
    if (!funct3 && ((funct5 == 0x04 && rs1 == rs2) || funct5 >= 0x1C))
      op.kind = MOVE, op.size = word >> 25 & 1 ? 0 : 4;
    break;
  case 0x73:
    if (word == 0x73) op.kind = SYSTEM_CALL;
    rs1 = funct3 < 4 ? rs1 : 0, rs2 = 0;
    break;
  case 0x17: case 0x37: rs1 = rs2 = 0; break;
  default: rd = rs1 = rs2 = 0;
  }
  op.rd = rd, op.rs1 = rs1, op.rs2 = rs2;
  op.reads = (1ull << rs1 | 1ull << rs2 | 1ull << rs3) & ~1ull;
  op.writes = 1ull << rd & ~1ull;
  return op;
}

// An operand's value, and which of its bits are undefined.
typedef struct { u64 value, bits; } Operand;

static inline u64 sign_extended(u64 bits, u32 size) {
  return (i64)(bits << (64 - 8 * size)) >> (64 - 8 * size);
}

// Whether the undefined bits could change the outcome of `a < b`.
static bool order_is_open(Operand a, Operand b, bool is_signed) {
  u64 bias = (u64)is_signed << 63;
  a.value ^= bias, b.value ^= bias;
  return (a.value | a.bits) >= (b.value & ~b.bits) && (a.value & ~a.bits) < (b.value | b.bits);
}

// The undefined bits of a result, or for a branch whether its outcome is undefined. Compilers copy
// and mask half-written words, such as a struct's, so each bit is followed by itself.
static u64 spread(const Op *op, Operand a, Operand b, u32 size) {
  u64 either = a.bits | b.bits;
  u32 shift = b.value & (8 * size - 1);
  if (op->kind >= LEFT && op->kind <= RIGHT_SIGNED && b.bits & (8 * size - 1)) return ~0ull;
  switch (op->kind) {
  case MOVE: case XOR: return either;
  case ADD: return either | -either;
  case AND: return either & (a.value | a.bits) & (b.value | b.bits);
  case OR: return either & (~a.value | a.bits) & (~b.value | b.bits);
  case LEFT: return a.bits << shift;
  case RIGHT: return (a.bits & low_bytes(size)) >> shift;
  case RIGHT_SIGNED: return (i64)sign_extended(a.bits, size) >> shift;
  case LESS: case LESS_BRANCH: return order_is_open(a, b, true);
  case LESS_UNSIGNED: case UNSIGNED_BRANCH: return order_is_open(a, b, false);
  case EQUAL_BRANCH: return !((a.value ^ b.value) & ~either);
  default: return ~0ull;
  }
}
