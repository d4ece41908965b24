// Logs each call and return of a simulated program. Unicorn calls `enter_block` at the start of every
// basic block. recording.py lays out the same structs, all of 64-bit words, and says what is logged.

typedef unsigned long long u64;
typedef unsigned int u32;
typedef unsigned char u8;

enum { GENERAL = 32, REGISTERS = 40, SLOTS = 64, NO_SLOT = SLOTS, SP = 2, RA = 1 };
enum { ENDS_IN_CALL = 1, ENDS_IN_RETURN = 2, BEGINS = 4, FLAG_BITS = 3 };
enum { ENTRY, RETURN, REGION };
enum { SAMPLED_CALLS = 4, SCRATCH_BYTES = 1 << 20, STDERR = 2 };

// A number in one or two slots.
typedef struct { u64 low, high, mask; } Number;

// From a slot's value, or from nothing: add each offset, and load a pointer between two.
typedef struct { u64 slot, steps, offsets[4]; } Path;

typedef struct {
    Path path, length;  // `length` has no steps if the first count is fixed
    u64 length_is_stored, counts[3], strides[3], bytes, mask, on_entry, on_return;
} Region;

typedef struct {
    Number *numbers;  // the arguments, then the results
    Region *regions;
    u64 arguments, results, region_count, stack_words, prints, quiet;
    u64 first_dense, last_dense;  // between these calls, memory is always hashed
    u64 calls, spent, dearest;
} Function;

typedef struct {
    u64 function, event, return_address, since, number, hashed, site, clock, printed, slots[SLOTS];
} Frame;

typedef struct {
    int (*read_registers)(void *, int *, void **, int);
    int (*read_memory)(void *, u64, void *, u64);
    void (*show)(void *, u64, u64, u64, u64);
    void (*stop)(void);
    int *register_ids;
    void **register_places;
    u64 *registers;
    u32 *code;  // for each instruction of the program: its function and flags
    Function *functions;
    Frame *frames;
    u64 *keys, *memories;
    u32 *tags, *partners, *sites, *clobbers, *numbers, *clocks;
    u8 *scratch;
    u64 *wanted;  // the events to show in detail, in order
    u64 code_start, code_bytes, word_bytes, preserved, capacity, most_frames, most_blocks;
    u64 allowance, start, sampling, last_event, first_wrong_byte;
    u64 pending_end, pending_start, stream, written;
    u64 clock, count, depth, blocks, cut, site, was_outside, wrong_event, wrong_site;
} State;

static u64 mix(u64 hash, u64 value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

static u64 load(State *s, void *cpu, u64 address, u64 bytes) {
    u64 value = 0;
    if (address) s->read_memory(cpu, address, &value, bytes);
    return value;
}

// How many bytes the program has printed, those in its buffer included.
static u64 printed(State *s, void *cpu) {
    u64 word = s->word_bytes;
    if (load(s, cpu, s->stream, word) == STDERR) return s->written;
    return s->written + load(s, cpu, s->pending_end, word) - load(s, cpu, s->pending_start, word);
}

static u64 follow(State *s, void *cpu, Path *path, u64 *slots) {
    u64 address = path->slot == NO_SLOT ? 0 : slots[path->slot];
    for (u64 step = 0; step < path->steps; step++) {
        if (step && !(address = load(s, cpu, address, s->word_bytes))) return 0;
        address += path->offsets[step];
    }
    return address;
}

static u64 hash_region(State *s, void *cpu, Region *r, u64 *slots, u64 *cost, bool shown) {
    u64 count = r->counts[0], address = follow(s, cpu, &r->path, slots), hash = 0;
    if (r->length.steps) {
        count = follow(s, cpu, &r->length, slots);
        count = (u32)(r->length_is_stored ? load(s, cpu, count, 4) : count);
    }
    u64 row = (r->counts[1] - 1) * r->strides[1] + (r->counts[2] - 1) * r->strides[2] + r->bytes;
    u64 most = (SCRATCH_BYTES - row) / r->strides[0] + 1;
    count = count < most ? count : most;
    u64 span = count ? (count - 1) * r->strides[0] + row : 0;
    if (span && s->read_memory(cpu, address, s->scratch, span)) count = span = 0;
    *cost += 256 + span / 4 + 4 * count * r->counts[1] * r->counts[2];
    if (shown) s->show(cpu, REGION, address, count, span);
    for (u64 i = 0; i < count; i++)
        for (u64 j = 0; j < r->counts[1]; j++)
            for (u64 k = 0; k < r->counts[2]; k++) {
                u64 value, at = i * r->strides[0] + j * r->strides[1] + k * r->strides[2];
                __builtin_memcpy(&value, s->scratch + at, 8);
                hash = (hash + (value & r->mask) + 1) * 0x9E3779B97F4A7C15;
            }
    return hash;
}

static void stop(State *s) {
    s->cut = 1;
    s->stop();
}

static void log_event(State *s, void *cpu, Frame *frame, u64 kind, u64 *slots) {
    Function *f = &s->functions[frame->function];
    u64 event = s->count++, tag = frame->function << 1 | kind, key = mix(1, tag), memory = 0, cost = 0;
    bool shown = *s->wanted == event;
    s->wanted += shown;
    u64 position = kind == ENTRY ? frame->printed : f->prints ? printed(s, cpu) : 0;
    if (kind == ENTRY) frame->event = event;
    if (shown || (s->sampling && frame->number <= SAMPLED_CALLS))
        s->show(cpu, kind, event, (u64)slots, position);
    Number *number = f->numbers + (kind == RETURN ? f->arguments : 0);
    for (u64 left = kind == RETURN ? f->results : f->arguments; left; left--, number++) {
        u64 value = slots[number->low];
        if (number->high != NO_SLOT) value = (u32)value | slots[number->high] << 32;
        key = mix(key, value & number->mask);
    }
    for (Region *r = f->regions; r < f->regions + f->region_count && frame->hashed; r++) {
        bool counts = kind == RETURN ? r->on_return : r->on_entry;
        u64 hash = counts || shown ? hash_region(s, cpu, r, frame->slots, &cost, shown) : 0;
        if (counts) memory = mix(memory, hash) | 1;
    }
    f->spent += cost;
    f->dearest = cost > f->dearest ? cost : f->dearest;
    s->keys[event] = mix(key, position);
    s->memories[event] = memory;
    s->tags[event] = tag;
    s->sites[event] = kind == ENTRY ? frame->site : s->site;
    s->clocks[event] = frame->clock;
    s->numbers[event] = frame->number;
    if (s->count == s->capacity || event == s->last_event) stop(s);
}

// Every call while the allowance lasts. Each further eighth of it then goes on half as many calls.
static bool is_hashed(State *s, Function *f) {
    if (f->spent < s->allowance || (f->first_dense <= f->calls && f->calls <= f->last_dense)) return true;
    u64 halvings = (f->spent - s->allowance) / (s->allowance / 8) + 1;
    return halvings < 40 && f->calls % (1ull << halvings) == 0;
}

static void begin_call(State *s, void *cpu, u64 function, bool by_call) {
    Function *f = &s->functions[function];
    f->calls++;
    if (++s->clock == s->start)
        for (Frame *open = s->frames; open < s->frames + s->depth && !s->cut; open++)
            log_event(s, cpu, open, ENTRY, open->slots);
    if (f->quiet || s->cut) return;
    s->read_registers(cpu, s->register_ids, s->register_places, REGISTERS);
    u64 sp = s->registers[SP], word = s->word_bytes;
    while (s->depth && s->frames[s->depth - 1].slots[SP] + (1 << 12) < sp) s->depth--;  // `longjmp`
    if (s->depth == s->most_frames) return stop(s);
    Frame *frame = &s->frames[s->depth++];
    for (u64 slot = 0; slot < REGISTERS; slot++) frame->slots[slot] = s->registers[slot];
    u64 words = s->sampling && f->calls <= SAMPLED_CALLS ? SLOTS - REGISTERS : f->stack_words;
    for (u64 n = 0; n < words; n++) frame->slots[REGISTERS + n] = load(s, cpu, sp + n * word, word);
    frame->function = function;
    frame->site = s->site;
    frame->clock = s->clock;
    frame->printed = f->prints ? printed(s, cpu) : 0;
    frame->return_address = by_call ? s->site + 4 : s->registers[RA];
    frame->since = s->blocks;
    frame->number = f->calls;
    frame->hashed = s->clock >= s->start && is_hashed(s, f);
    if (s->clock >= s->start) log_event(s, cpu, frame, ENTRY, frame->slots);
}

// A chain of tail calls ends all at once. A deeper call of the caller may pass the same address, but
// with a lower `sp`, and not straight from this function's own return.
static void end_calls(State *s, void *cpu, u64 address, u32 last) {
    s->read_registers(cpu, s->register_ids, s->register_places, REGISTERS);
    Frame *top = &s->frames[s->depth - 1];
    bool is_own = last & ENDS_IN_RETURN && last >> FLAG_BITS == top->function + 1;
    if (!is_own && s->registers[SP] < top->slots[SP]) return;
    for (Frame *frame = top; s->depth && !s->cut; frame--, s->depth--) {
        if (frame->return_address != address || frame->slots[SP] != top->slots[SP]) break;
        if (s->clock < s->start) continue;
        u32 changed = 0;
        for (u64 n = 0; n < GENERAL; n++) changed |= (u32)(s->registers[n] != frame->slots[n]) << n;
        s->clobbers[s->count] = changed & s->preserved;
        s->partners[s->count] = frame->event;
        s->partners[frame->event] = s->count;
        log_event(s, cpu, frame, RETURN, s->registers);
    }
}

void enter_block(void *cpu, u64 address, u32 size, State *s) {
    if (s->cut) return;
    if (++s->blocks == s->most_blocks) return stop(s);
    if (address - s->code_start >= s->code_bytes) {
        s->was_outside = 1;
        return;
    }
    u32 here = s->code[(address - s->code_start) / 4];
    u32 last = s->was_outside ? 0 : s->code[(s->site - s->code_start) / 4];
    if (s->was_outside && !s->wrong_site && printed(s, cpu) > s->first_wrong_byte) {
        s->wrong_event = s->count;
        s->wrong_site = s->site;
    }
    bool by_call = last & ENDS_IN_CALL;
    if (!by_call && s->depth && s->frames[s->depth - 1].return_address == address)
        end_calls(s, cpu, address, last);
    else if (here & BEGINS && (by_call || last >> FLAG_BITS != here >> FLAG_BITS))
        begin_call(s, cpu, (here >> FLAG_BITS) - 1, by_call);  // a jump from itself is a loop's
    u64 end = address + (size ? size - 4 : 0);
    s->site = end - s->code_start < s->code_bytes ? end : address;
    s->was_outside = 0;
}
