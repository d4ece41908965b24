// Checks the calling convention as a program runs. Unicorn calls `step` before each instruction.
//
// Every bit of a register or of memory is defined or not. Undefined are: the stack until it is
// written, a block from `malloc`, the registers at the start of `main`, and caller-saved registers
// after a call. Copying an undefined bit is no breach; letting it decide something is.
//
// Only the program's own code is judged. Whatever the runtime and the library store is defined.

#include "memory.h"
#include "decode.h"
#include "state.h"
#include "outside.h"
#include "calls.h"

State *prepare(Setup *setup) {
  u64 count = setup->text_bytes / 4;
  State *s = calloc(1, sizeof *s);
  if (!s) return nullptr;
  s->setup = setup, s->text = setup->text, s->is_outside = true;
  s->frame_room = s->saved_room = 64;
  s->ops = calloc(count + 1, sizeof(Op));
  s->copies = calloc(count + 1, sizeof(Call));
  s->signature_at = calloc(count + 1, 1);
  s->frames = calloc(s->frame_room, sizeof(Frame));
  s->saved = calloc(s->saved_room, sizeof(Saved));
  if (!(s->ops && s->copies && s->signature_at && s->frames && s->saved)) return nullptr;
  for (u64 at = 0; at < count; at++) {
    bool is_own = setup->text + 4 * at - setup->own < setup->own_bytes;
    s->ops[at] = decode(setup->code[at], at ? setup->code[at - 1] : 0, is_own);
  }
  for (u64 n = 0; n < setup->signature_count; n++) s->signature_at[setup->signatures[n].at] = n + 1;
  return s;
}

static inline void store_at(State *s, const Op *op, Shadow value) {
  u64 address = address_of(s, op->rs1, op->imm);
  if (address < s->given_up_below && address >= s->stack_bottom) release_last_frame(s);
  if (address < s->lowest_store && address >= s->stack_bottom) s->lowest_store = address;
  store(&s->memory, address, op->size, value);
}

static void load_into(State *s, const Op *op, u32 at) {
  Shadow shadow = load(&s->memory, address_of(s, op->rs1, op->imm), op->size);
  if (op->is_signed) shadow.bits = sign_extended(shadow.bits, op->size);
  if (!shadow.origin) shadow.origin = LOADED | at;
  set_shadow(s, op->rd, shadow);
}

// An instruction that computes or branches, and has an undefined operand.
static void compute(State *s, const Op *op, u32 at) {
  // Compilers compute with garbage when the result goes unused; in other code, it is a mistake.
  u64 misread = op->kind == MOVE || s->setup->is_interprocedural ? 0 : op->reads & s->destroyed;
  for (; misread; misread &= misread - 1)
    require(s, READ_AFTER_CALL, at, __builtin_ctzll(misread), ~0ull, false);
  if (!(op->reads & s->undefined)) return define(s, op->writes);
  u32 word = s->setup->word_bytes, culprit = __builtin_ctzll(op->reads & s->undefined);
  bool on_floats = (op->reads | op->writes) >> FLOATS;
  Operand a = {sign_extended(value_of(s, op->rs1), word), shadow_of(s, op->rs1, at).bits};
  Operand b = {sign_extended(value_of(s, op->rs2), word), shadow_of(s, op->rs2, at).bits};
  if (op->has_imm) b.value = op->imm;
  u32 size = op->size ? op->size : on_floats ? 8 : word;
  u64 bits = spread(op, a, b, size);
  if (op->kind == OPAQUE && op->size && !((a.bits | b.bits) & low_bytes(size))) bits = 0;
  bits = op->rd >= FLOATS ? bits & low_bytes(size) : sign_extended(bits, size);
  if (op->kind <= OPAQUE) return set_shadow(s, op->rd, (Shadow){bits, shadow_of(s, culprit, at).origin});
  if (bits) require(s, DECIDES_BRANCH, at, culprit, ~0ull, false);
}

__attribute__((noinline)) static void follow(State *s, const Op *op, u64 pc, u32 at) {
  if (s->has_given_up) return;
  if (!op->is_own) {
    if (op->kind == SYSTEM_CALL) system_call(s);
    else if (!s->is_copying) store_at(s, op, (Shadow){});
    return;
  }
  if (s->is_outside) arrive(s, pc, at);
  if (op->writes & s->watched) remember(s, op->rd, at);
  s->written |= op->writes;
  if (op->kind >= LOAD && op->kind <= ATOMIC && s->undefined & bit(op->rs1))
    require(s, DECIDES_ADDRESS, at, op->rs1, ~0ull, false);
  switch (op->kind) {
  case LOAD: return load_into(s, op, at);
  case STORE: return store_at(s, op, shadow_of(s, op->rs2, at));
  case ATOMIC: return store_at(s, op, (Shadow){}), define(s, op->writes);
  case JUMP: return jump(s, op, pc, at);
  case SYSTEM_CALL: return own_system_call(s, at);
  default: return compute(s, op, at);
  }
}

void step(void *cpu, u64 pc, u32, State *s) {
  u32 at = (pc - s->text) / 4;
  const Op *op = &s->ops[at];
  if (!op->is_own) {
    s->is_outside = true;
    if (op->kind < STORE || op->kind == JUMP) return;
  } else if (op->kind < LOAD && !(op->reads & s->undefined || op->writes & s->watched || s->is_outside)) {
    s->written |= op->writes;
    return define(s, op->writes);
  }
  s->cpu = cpu;
  follow(s, op, pc, at);
}
