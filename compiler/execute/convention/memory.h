// Shadow memory: for each bit of the program's memory, whether it has no value yet, and why not.

typedef __UINT8_TYPE__ u8;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef __INT32_TYPE__ i32;
typedef __INT64_TYPE__ i64;

void *calloc(__SIZE_TYPE__, __SIZE_TYPE__);
void *realloc(void *, __SIZE_TYPE__);

// The bits of a value that are undefined, and the origin of that (see check.c).
typedef struct { u64 bits; u32 origin; } Shadow;

enum { REGION = 1 << 20, CHUNK = 512, BUCKETS = 1024, MOST_REGIONS = 2048 };

// Most chunks are all one or the other, so that large arrays and frames cost little.
enum { DEFINED, UNDEFINED, MIXED };

typedef struct Region {
  u64 number;
  struct Region *next;
  u8 states[REGION / CHUNK];
  u8 bits[REGION];          // only in mixed chunks
  u32 origins[REGION / 4];  // likewise; 0 if it was never written
} Region;

// What no region covers is defined.
typedef struct { Region *buckets[BUCKETS]; u32 regions; } Memory;

static inline Region *region_at(Memory *memory, u64 address, bool create) {
  u64 number = address / REGION;
  Region **bucket = &memory->buckets[number % BUCKETS], *region = *bucket;
  while (region && region->number != number) region = region->next;
  if (!region && create && memory->regions < MOST_REGIONS && (region = calloc(1, sizeof *region))) {
    region->number = number;
    region->next = *bucket;
    *bucket = region;
    memory->regions++;
  }
  return region;
}

static inline void mix(Region *region, u32 offset) {
  u8 *state = &region->states[offset / CHUNK];
  if (*state == MIXED) return;
  offset -= offset % CHUNK;
  __builtin_memset(&region->bits[offset], *state == UNDEFINED ? 0xFF : 0, CHUNK);
  __builtin_memset(&region->origins[offset / 4], 0, CHUNK);
  *state = MIXED;
}

static void mark(Memory *memory, u64 address, u64 size, u8 state) {
  if (size > (u64)MOST_REGIONS * REGION) return;
  while (size) {
    u32 offset = address % REGION, part = CHUNK - offset % CHUNK;
    if (part > size) part = size;
    Region *region = region_at(memory, address, state == UNDEFINED);
    if (region && part == CHUNK) {
      region->states[offset / CHUNK] = state;
    } else if (region && region->states[offset / CHUNK] != state) {
      mix(region, offset);
      __builtin_memset(&region->bits[offset], state == UNDEFINED ? 0xFF : 0, part);
      if (state == UNDEFINED) __builtin_memset(&region->origins[offset / 4], 0, part & ~3);
    }
    address += part;
    size -= part;
  }
}

static inline u64 low_bytes(u32 count) { return ~(u64)0 >> (64 - 8 * count); }

static inline bool straddles(u64 address, u32 size) { return address % CHUNK + size > CHUNK; }

static inline Shadow load_in_chunk(Memory *memory, u64 address, u32 size) {
  Region *region = region_at(memory, address, false);
  u32 offset = address % REGION;
  u8 state = region ? region->states[offset / CHUNK] : DEFINED;
  if (state != MIXED) return (Shadow){state == UNDEFINED ? low_bytes(size) : 0, 0};
  u64 bits;
  __builtin_memcpy(&bits, (u8 *)region->bits + offset, 8);
  bits &= low_bytes(size);
  return (Shadow){bits, bits ? region->origins[(offset + __builtin_ctzll(bits) / 8) / 4] : 0};
}

static inline Shadow load(Memory *memory, u64 address, u32 size) {
  if (!straddles(address, size)) return load_in_chunk(memory, address, size);
  u32 first = CHUNK - address % CHUNK;
  Shadow low = load_in_chunk(memory, address, first);
  Shadow high = load_in_chunk(memory, address + first, size - first);
  return (Shadow){low.bits | high.bits << 8 * first, low.bits ? low.origin : high.origin};
}

static inline void store_in_chunk(Memory *memory, u64 address, u32 size, Shadow value) {
  u64 bits = value.bits & low_bytes(size);
  Region *region = region_at(memory, address, bits);
  u32 offset = address % REGION;
  if (!region || (!bits && region->states[offset / CHUNK] == DEFINED)) return;
  mix(region, offset);
  u8 *at = &region->bits[offset];
  if (size == 8) __builtin_memcpy(at, &bits, 8);
  else if (size == 4) __builtin_memcpy(at, &bits, 4);
  else for (u32 n = 0; n < size; n++) at[n] = bits >> 8 * n;
  if (bits) region->origins[offset / 4] = region->origins[(offset + size - 1) / 4] = value.origin;
}

static inline void store(Memory *memory, u64 address, u32 size, Shadow value) {
  if (!straddles(address, size)) return store_in_chunk(memory, address, size, value);
  u32 first = CHUNK - address % CHUNK;
  store_in_chunk(memory, address, first, value);
  value.bits >>= 8 * first;
  store_in_chunk(memory, address + first, size - first, value);
}

// As `memmove` does, so the two may overlap.
static void copy(Memory *memory, u64 to, u64 from, u32 size) {
  for (u32 done = 0, part; done < size; done += part) {
    part = size - done < 8 ? size - done : 8;
    u32 at = to < from ? done : size - done - part;
    store(memory, to + at, part, load(memory, from + at, part));
  }
}
