// What the runtime, the library and the kernel are given, and what they do to memory.

static bool require_byte(State *s, u32 kind, u32 at, u32 reg, u64 address, bool is_fault) {
  Shadow shadow = load(&s->memory, address, 1);
  if (shadow.bits) report_use(s, kind, at, reg, shadow.origin, is_fault);
  return !shadow.bits;
}

// Reads a string a piece at a time. It gives 0 where memory ends.
typedef struct { u64 address; bool is_started; char piece[64]; } Text;

static char next_character(State *s, Text *text) {
  u64 offset = text->address++ % sizeof text->piece;
  if ((!offset || !text->is_started) &&
      s->setup->read_memory(s->cpu, text->address - 1 - offset, text->piece, sizeof text->piece))
    return 0;
  text->is_started = true;
  return text->piece[offset];
}

static void require_string(State *s, u32 at, u32 reg) {
  Text text = {value_of(s, reg)};
  while (require_byte(s, ARGUMENT, at, reg, text.address, true) && next_character(s, &text)) {}
}

static void require_argument(State *s, u32 at, u32 reg, char type) {
  if (reg > A7) return;
  require(s, ARGUMENT, at, reg, low_bytes(type == 'c' ? 1 : type == 'i' ? 4 : 8), true);
  if (type == 's' || type == 'f') require_string(s, at, reg);
}

static bool is_one_of(char c, const char *choices) {
  while (*choices && *choices != c) choices++;
  return *choices;
}

// The arguments that printf's format, in `reg`, asks for. Those on the stack go unchecked.
static void require_formatted(State *s, u32 at, u32 reg) {
  Text format = {value_of(s, reg++)};
  for (char c; (c = next_character(s, &format));) {
    if (c != '%') continue;
    u32 longs = 0, shorts = 0, has_precision = 0;
    while (is_one_of(c = next_character(s, &format), "-+ #'0123456789.*hlzt")) {
      if (c == '*') require_argument(s, at, reg++, 'i');
      longs += is_one_of(c, "lzt"), shorts += c == 'h', has_precision |= c == '.';
    }
    if (c == '%') continue;
    if (!is_one_of(c, "diouxXcspaAeEfFgG")) return;
    bool is_wide = longs > 1 || is_one_of(c, "aAeEfFgG");
    if (is_wide && s->setup->word_bytes == 4) {  // in an even register and the next
      reg += reg & 1;
      require_argument(s, at, reg++, 'w');
    }
    bool is_word = is_wide || longs || c == 's' || c == 'p';
    bool is_string = c == 's' && !longs && !has_precision;
    require_argument(s, at, reg++, is_string ? 's' : is_word ? 'w' : c == 'c' || shorts ? 'c' : 'i');
  }
}

static void begin_outside_call(State *s, u32 at, u64 target) {
  u64 index = (target - s->text) / 4;
  u8 known = index < s->setup->text_bytes / 4 ? s->signature_at[index] : 0;
  const Signature *callee = s->callee = known ? &s->setup->signatures[known - 1] : nullptr;
  if (!callee) return;
  for (u32 n = 0; callee->parameters[n] && !s->has_given_up; n++) {
    require_argument(s, at, A0 + n, callee->parameters[n]);
    if (callee->parameters[n] == 'f') require_formatted(s, at, A0 + n);
  }
  if (callee->result == FRESH) s->block_bytes = value_of(s, A0);
  if (callee->result == ZEROED) s->block_bytes = value_of(s, A0) * value_of(s, A1);
  if ((s->is_copying = callee->result == COPIED) && value_of(s, A2) < (u64)MOST_REGIONS * REGION)
    copy(&s->memory, value_of(s, A0), value_of(s, A1), value_of(s, A2));
}

// Returns the registers that hold its result.
static u64 end_outside_call(State *s) {
  const Signature *callee = s->callee;
  s->callee = nullptr, s->is_copying = false;
  if (!callee) return s->setup->results;
  if ((callee->result == FRESH || callee->result == ZEROED) && value_of(s, A0))
    mark(&s->memory, value_of(s, A0), s->block_bytes, callee->result == FRESH ? UNDEFINED : DEFINED);
  return callee->result == VOID ? 0 : bit(A0);
}

enum { READ = 63, WRITE = 64, READV = 65, EXIT = 93, EXIT_GROUP = 94, CLOCK = 113, MUNMAP = 215,
       CLOCK64 = 403 };

// The kernel writes to memory without any instruction doing so.
static void system_call(State *s) {
  u64 a0 = value_of(s, A0), a1 = value_of(s, A1), a2 = value_of(s, A2), word = s->setup->word_bytes;
  switch (value_of(s, A7)) {
  case READ: return mark(&s->memory, a1, a2, DEFINED);
  case CLOCK: case CLOCK64: return mark(&s->memory, a1, 16, DEFINED);
  case MUNMAP: return mark(&s->memory, a0, a1, DEFINED);
  case READV:
    for (u64 n = 0; n < a2 && n < 1024; n++) {
      u64 start = 0, size = 0;
      s->setup->read_memory(s->cpu, a1 + 2 * n * word, &start, word);
      s->setup->read_memory(s->cpu, a1 + (2 * n + 1) * word, &size, word);
      mark(&s->memory, start, size, DEFINED);
    }
  }
}

static void own_system_call(State *s, u32 at) {
  u64 number = value_of(s, A7);
  require(s, DECIDES_OUTPUT, at, A7, ~0ull, false);
  if (number == EXIT || number == EXIT_GROUP) require(s, DECIDES_STATUS, at, A0, 0xFF, false);
  for (u32 reg = A0; reg <= A2 && (number == READ || number == WRITE); reg++)
    require(s, DECIDES_OUTPUT, at, reg, ~0ull, false);
  u64 start = value_of(s, A1), size = number == WRITE ? value_of(s, A2) : 0;
  for (u64 n = 0; n < size && n < REGION; n++)
    if (!require_byte(s, DECIDES_OUTPUT, at, A1, start + n, false)) break;
  system_call(s);
  define(s, bit(A0));
}
