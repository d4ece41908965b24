// Calls and returns: a stack of frames beside the program's own.

static inline Frame *top(State *s) { return &s->frames[s->depth]; }

// Returns whether there is room for one more.
static bool grow(State *s, void *array, u32 count, u32 *room, u32 item_bytes, u32 at) {
  if (count < *room) return true;
  void *larger = count < MOST_FRAMES ? realloc(*(void **)array, 2ull * count * item_bytes) : nullptr;
  if (larger) *(void **)array = larger, *room = 2 * count;
  else report(s, (Breach){TOO_DEEP, at}), s->has_given_up = true;
  return larger;
}

static void push(State *s, u32 at, u64 return_address, u64 sp) {
  if (!grow(s, &s->frames, s->depth + 1, &s->frame_room, sizeof(Frame), at)) return;
  s->frames[++s->depth] = (Frame){return_address, sp, s->written, at, s->saved_count};
  s->written = 0;
  s->watched = s->setup->callee_saved;
}

// What a callee wrote in callee-saved registers is its own affair.
static void pop(State *s) {
  s->saved_count = top(s)->first_saved;
  s->written = top(s)->caller_written | (s->written & s->setup->caller_saved);
  s->watched = s->setup->callee_saved & ~s->written;
  s->depth--;
}

static void remember(State *s, u32 reg, u32 at) {
  s->watched &= ~bit(reg);
  if (grow(s, &s->saved, s->saved_count, &s->saved_room, sizeof(Saved), at))
    s->saved[s->saved_count++] = (Saved){value_of(s, reg), reg, at};
}

static void check_restored(State *s, u32 at, u64 sp) {
  Frame *frame = top(s);
  for (Saved *each = s->saved + frame->first_saved; each < s->saved + s->saved_count; each++)
    if (value_of(s, each->reg) != each->value)
      report(s, (Breach){NOT_RESTORED, at, each->reg, each->at});
  if (sp == frame->sp) return;
  if (!frame->sp_is_excused) report(s, (Breach){STACK_NOT_RESTORED, at, SP, .amount = sp - frame->sp});
  frame[-1].sp_is_excused = true;
}

// What lies below the stack pointer belongs to nobody, until it is written again.
static void release_stack(State *s, u64 sp) {
  if (s->lowest_store >= sp || sp - s->stack_bottom > s->setup->stack_bytes) return;
  mark(&s->memory, s->lowest_store, sp - s->lowest_store, UNDEFINED);
  s->lowest_store = sp;
}

// A callee may leave its result in its frame, which therefore lasts until the stack is used again.
static inline void release_last_frame(State *s) {
  if (s->given_up_below) release_stack(s, s->given_up_below);
  s->given_up_below = 0;
}

static void come_back(State *s, u64 sp, u64 destroyed, bool is_outside) {
  release_last_frame(s);
  s->given_up_below = sp < top(s)->sp ? sp : top(s)->sp;
  if (is_outside) release_last_frame(s);
  if (destroyed) s->call = (Call){top(s)->call, 0, is_outside};
  s->undefined |= destroyed;
  s->destroyed |= destroyed;
  pop(s);
}

// After `longjmp`, or a return to the wrong place, nothing is known of the registers.
static void unwind(State *s, u64 sp) {
  while (s->depth > 1 && top(s)->sp <= sp) pop(s);
  define(s, ~0ull);
}

static void own_return(State *s, u32 at, u64 sp) {
  Setup *setup = s->setup;
  check_restored(s, at, sp);
  if (s->text + 4ull * top(s)->call == setup->main && top(s)->return_address - setup->own >= setup->own_bytes)
    require(s, DECIDES_STATUS, at, A0, 0xFF, false);
  u64 destroyed = setup->caller_saved & ~setup->results;
  come_back(s, sp, setup->is_interprocedural ? destroyed & s->written : destroyed, false);
}

// Going back to after its own call, a function is apt to loop for ever: the second time ends the run.
static void wrong_return(State *s, u32 at, u64 target) {
  bool goes_back = target == s->text + 4ull * s->call.at + 4;
  bool is_fault = goes_back && (s->call.is_outside || s->wrong_return == at + 1);
  if (goes_back) s->wrong_return = at + 1;
  report(s, (Breach){WRONG_RETURN, at, RA, s->call.at, 0, is_fault, goes_back});
}

static void jump(State *s, const Op *op, u64 pc, u32 at) {
  Setup *setup = s->setup;
  u64 target = op->rs1 || !op->is_direct ? address_of(s, op->rs1, op->imm) & ~1ull : pc + op->imm;
  bool leaves = target - setup->own >= setup->own_bytes && target - s->text < setup->text_bytes;
  if (op->rd != RA && op->is_direct && !leaves) return define(s, op->writes);
  u64 sp = value_of(s, SP);
  if (!op->is_direct && !op->rd && target == top(s)->return_address &&
      (op->rs1 == RA || sp == top(s)->sp))
    return own_return(s, at, sp);
  if (!op->is_direct && !op->rd && op->rs1 == RA) {
    if (!setup->is_interprocedural || sp <= top(s)->sp) {
      check_restored(s, at, sp);
      wrong_return(s, at, target);
    }
    return unwind(s, sp - 1);
  }
  require(s, DECIDES_ADDRESS, at, op->rs1, ~0ull, false);
  define(s, op->writes);
  if (op->rd != RA && !leaves) return;
  if (sp % 16) report(s, (Breach){MISALIGNED, at, SP, .is_fault = leaves, .amount = sp % 16});
  if (leaves && !s->has_given_up) begin_outside_call(s, at, target);
  release_last_frame(s);
  if (op->rd) push(s, at, pc + 4, sp);
  else top(s)->tail_call = at;
}

// The runtime calls `main`, or the library calls a function that it was given.
static void enter_from_outside(State *s, u64 pc, u32 at, u64 ra, u64 sp) {
  Setup *setup = s->setup;
  if (!s->stack_bottom) {
    s->stack_bottom = sp - setup->stack_bytes, s->lowest_store = sp;
    mark(&s->memory, s->stack_bottom, setup->stack_bytes, UNDEFINED);
  }
  release_last_frame(s);
  release_stack(s, sp);
  define(s, setup->caller_saved | bit(RA));
  u64 given = bit(A0) | bit(A1) | bit(A2);
  for (u32 reg = 0; reg < 64 && pc == setup->main; reg++)
    if ((setup->caller_saved | setup->callee_saved) & ~given & bit(reg))
      set_shadow(s, reg, (Shadow){~0ull, UNSET_REGISTER | reg});
  s->callee = nullptr;
  push(s, at, ra, sp);
}

static void arrive(State *s, u64 pc, u32 at) {
  u64 ra = value_of(s, RA), sp = value_of(s, SP);
  s->is_outside = false;
  if (pc != ra || !s->depth) return enter_from_outside(s, pc, at, ra, sp);
  u64 results = end_outside_call(s);
  Frame *frame = top(s);
  if (pc != frame->return_address || (sp != frame->sp && !frame->tail_call)) return unwind(s, sp);
  if (frame->tail_call) check_restored(s, frame->tail_call, sp);
  s->written |= s->setup->caller_saved;
  define(s, results | bit(RA));
  come_back(s, sp, s->setup->caller_saved & ~results, !frame->tail_call);
}
