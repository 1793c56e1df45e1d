// Each thread's local memory. An unknown value keeps its name there, so tokens survive.
#include "targets/nvidia/ptx/machine.h"

enum { WORD_BYTES = 8, WORD_STEPS = 64 };

// Eight aligned bytes, in each lane of a warp.
struct StackWord {
  uint32_t offset;
  uint8_t known[32]; // a bit for each byte
  uint64_t bits[32];
  Cause causes[WORD_BYTES];
};

// A new word is charged as steps, which bounds the memory.
static StackWord *word_at(const Step *step, uint32_t offset) {
  Warp *warp = step->warp;
  uint32_t start = offset / WORD_BYTES * WORD_BYTES;
  int32_t *number = table_slot(&warp->word_numbers, KEY_OF(start));
  if (*number == SPS_NONE) {
    *number = warp->words.count;
    VEC_PUSH(step->machine->arena, &warp->words, (StackWord){.offset = start});
    spend_steps(step, WORD_STEPS);
  }
  return &warp->words.items[*number];
}

// The part of its word that `size` bytes at `offset` take up, with `unit` bits for each byte.
static uint64_t cover(uint32_t offset, uint32_t size, uint32_t unit) {
  return UINT64_MAX >> (64 - (size * unit)) << (offset % WORD_BYTES * unit);
}

static void put(StackWord *word, uint32_t lane, uint32_t offset, uint32_t size, const Value *data) {
  uint64_t bits = cover(offset, size, 8);
  uint8_t bytes = (uint8_t)cover(offset, size, 1);
  bool known = data->known >> lane & 1;
  word->bits[lane] &= ~bits;
  word->bits[lane] |= lane_bits(data, lane) << (offset % WORD_BYTES * 8) & bits;
  word->known[lane] = known ? word->known[lane] | bytes : word->known[lane] & ~bytes;
  FOR_EACH_BIT(byte, known ? 0 : bytes) { word->causes[byte] = data->cause; }
}

void store_on_stack(const Step *step, uint32_t lane, uint32_t offset, const Value *data) {
  put(word_at(step, offset), lane, offset, element_bytes(step->instruction), data);
}

void load_from_stack(const Step *step, uint32_t lane, uint32_t offset, Value *loaded) {
  const StackWord *word = word_at(step, offset);
  uint32_t missing =
      (uint32_t)cover(offset, element_bytes(step->instruction), 1) & ~word->known[lane];
  uint64_t bits = word->bits[lane] >> (offset % WORD_BYTES * 8);
  set_lane(loaded, lane, extend(bits, step->instruction->types[0]), missing == 0);
  if (missing != 0) {
    loaded->cause = blame_for_load(step, word->causes[first_lane(missing) % WORD_BYTES]);
  }
}

static void clobber_word(const Step *step, StackWord *word, uint32_t offset, uint64_t end,
                         Cause cause) {
  uint32_t from = MAX(offset, word->offset);
  uint64_t to = MIN(end, (uint64_t)word->offset + WORD_BYTES);
  Value unknown;
  set_unknown(&unknown, new_value_name(step->machine), cause);
  FOR_EACH_BIT(lane, from < to ? step->lanes : 0) {
    put(word, lane, from, (uint32_t)(to - from), &unknown);
  }
}

void clobber_stack(const Step *step, uint32_t offset, uint32_t size, Cause cause) {
  Warp *warp = step->warp;
  uint64_t end = (uint64_t)offset + size;
  if ((offset % WORD_BYTES) + (uint64_t)size <= WORD_BYTES) {
    clobber_word(step, word_at(step, offset), offset, end, cause);
  } else if (spend_steps(step, (uint64_t)warp->words.count)) {
    for (int32_t i = 0; i < warp->words.count; i++) {
      clobber_word(step, &warp->words.items[i], offset, end, cause);
    }
  }
}

uint64_t hash_stack(const Step *step) {
  uint64_t hash = 0;
  spend_steps(step, (uint64_t)step->warp->words.count);
  for (int32_t i = 0; i < step->warp->words.count; i++) {
    const StackWord *word = &step->warp->words.items[i];
    FOR_EACH_BIT(lane, step->lanes) {
      uint64_t known = 0;
      FOR_EACH_BIT(byte, word->known[lane]) { known |= cover(byte, 1, 8); }
      hash = mix_bits(hash + (word->bits[lane] & known)) + word->known[lane];
    }
  }
  return hash;
}
