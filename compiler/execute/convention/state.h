// What the check keeps while the program runs, and how it notes a breach.

// The kinds of breach and `Breach` are also in notices.py; `Setup` and `Signature`, in __init__.py.
enum { NOT_RESTORED, STACK_NOT_RESTORED, WRONG_RETURN, MISALIGNED, READ_AFTER_CALL,
       DECIDES_BRANCH, DECIDES_ADDRESS, DECIDES_OUTPUT, DECIDES_STATUS, ARGUMENT, TOO_DEEP };
enum { VOID, WORD, FRESH, ZEROED, COPIED };  // a function's result: see link/signatures.py

// Instructions are named by their index in the text segment.
typedef struct { u32 kind, at, reg, other, origin, is_fault; i32 amount; } Breach;
typedef struct { u32 at; u8 result; char parameters[7]; } Signature;

enum { MOST_BREACHES = 51, MOST_FRAMES = 1 << 22 };

typedef struct {
  int (*read_register)(void *cpu, int id, void *value);
  int (*read_memory)(void *cpu, u64 address, void *bytes, u64 size);
  int (*stop)(void *cpu);
  const u32 *code;
  const Signature *signatures;
  u64 signature_count, text, text_bytes, own, own_bytes, main, stack_bytes, word_bytes;
  u64 first_register, first_float;  // Unicorn's numbers for them
  u64 caller_saved, callee_saved, results, is_interprocedural;
  u64 breach_count;
  Breach breaches[MOST_BREACHES];  // the last place is kept for a fault
} Setup;

// Why a value is undefined. The rest of an origin is a register, or an instruction.
enum { LOADED = 1 << 28, UNSET_REGISTER = 2 << 28, COPIED_AFTER_CALL = 3 << 28, INDEX = LOADED - 1 };

// A callee-saved register's value before a function first wrote it.
typedef struct { u64 value; u32 reg, at; } Saved;

typedef struct {
  u64 return_address, sp, caller_written;
  u32 call, first_saved;
  u32 tail_call;  // by which it left for the runtime, if it did
  bool sp_is_excused;
} Frame;

// The last call that destroyed registers.
typedef struct { u32 at; u8 reg; bool is_outside; } Call;

typedef struct {
  Setup *setup;
  void *cpu;
  Op *ops;
  u64 text, watched;  // the callee-saved registers that this function has not written yet
  u64 written;        // by this function, and by those that it called
  u64 undefined;      // the registers with any undefined bit
  u64 destroyed;      // those of them that `call` destroyed; the others have their `shadows`
  bool is_outside, is_copying, has_given_up;
  Call call, *copies;  // `copies`: by instruction, the call that destroyed what it last copied
  Shadow shadows[64];
  u64 stack_bottom, lowest_store;
  u64 given_up_below;  // `sp` at the last return, until the stack below it is released
  u32 wrong_return;    // the last one that went back to after its function's own call
  Frame *frames;
  Saved *saved;
  u32 depth, frame_room, saved_count, saved_room;
  u8 *signature_at;  // by instruction, counted from 1
  const Signature *callee;
  u64 block_bytes;  // that the callee was asked for
  Memory memory;
} State;

static inline u64 bit(u32 reg) { return 1ull << reg; }

static inline u64 value_of(State *s, u32 reg) {
  u64 value = 0;
  Setup *setup = s->setup;
  int id = reg < FLOATS ? setup->first_register + reg : setup->first_float + reg - FLOATS;
  setup->read_register(s->cpu, id, &value);
  return value;
}

static inline u64 address_of(State *s, u32 base, i32 offset) {
  return (value_of(s, base) + offset) & low_bytes(s->setup->word_bytes);
}

static void report(State *s, Breach new) {
  Setup *setup = s->setup;
  if (!new.is_fault && setup->breach_count >= MOST_BREACHES - 1) return;
  for (Breach *old = setup->breaches; old < setup->breaches + setup->breach_count; old++)
    if (old->at == new.at && old->kind == new.kind && old->reg == new.reg && !new.is_fault) return;
  if (setup->breach_count < MOST_BREACHES) setup->breaches[setup->breach_count++] = new;
  if (new.is_fault) setup->stop(s->cpu), s->has_given_up = true;
}

static inline void define(State *s, u64 registers) {
  s->undefined &= ~registers;
  s->destroyed &= ~registers;
}

static inline void set_shadow(State *s, u32 reg, Shadow shadow) {
  define(s, bit(reg));
  if (reg && shadow.bits) s->undefined |= bit(reg), s->shadows[reg] = shadow;
}

// A register's shadow, as the instruction `at` reads it.
static inline Shadow shadow_of(State *s, u32 reg, u32 at) {
  if (!(s->undefined & bit(reg))) return (Shadow){};
  if (!(s->destroyed & bit(reg))) return s->shadows[reg];
  s->copies[at] = (Call){s->call.at, reg, s->call.is_outside};
  return (Shadow){~0ull, COPIED_AFTER_CALL | at};
}

// An undefined value has come to matter. One that a call destroyed is put down to its first read.
static void report_use(State *s, u32 kind, u32 at, u32 reg, u32 origin, bool is_fault) {
  if ((origin & ~INDEX) != COPIED_AFTER_CALL || (kind == DECIDES_STATUS && (origin & INDEX) == at))
    return report(s, (Breach){kind, at, reg, s->call.at, origin, is_fault});
  Call call = s->copies[origin & INDEX];
  // The program's own calls may have any convention, wherever the value goes afterwards.
  is_fault = call.is_outside && (is_fault || !s->setup->is_interprocedural);
  report(s, (Breach){READ_AFTER_CALL, origin & INDEX, call.reg, call.at, 0, is_fault});
}

// From then on the register counts as defined, so that one mistake makes one notice.
static void require(State *s, u32 kind, u32 at, u32 reg, u64 bits, bool is_fault) {
  Shadow shadow = shadow_of(s, reg, at);
  if (!(shadow.bits & bits)) return;
  report_use(s, kind, at, reg, shadow.origin, is_fault);
  define(s, bit(reg));
}
