// Spells out the table's patterns, and finds a name among them. Every line of a file is looked up
// here, so the hash table is flat, and hashes eight bytes at a time.
#include "targets/amd/gfx1250/opcodes.h"

enum { SLOT_BITS = 13, SLOTS = 1 << SLOT_BITS, MOST_NAMES = 2048, MOST_GROUPS = 6, LONGEST = 64 };

typedef struct Entry {
  const char *name;
  uint8_t length;
  int16_t mnemonic;
} Entry;

struct Mnemonics {
  int16_t slots[SLOTS]; // an entry's index plus one
  int32_t entry_count;
  int32_t count;
  Entry entries[MOST_NAMES];
  Mnemonic items[MOST_NAMES];
};

// An odometer over the alternatives in one pattern's braces.
typedef struct Speller {
  Arena *arena;
  const char *pattern;
  const char *choices[MOST_GROUPS];
} Speller;

static bool ends_choice(char c) { return c == ',' || c == '}'; }

static void turn_odometer(Speller *speller, int32_t groups, const char *pattern_end) {
  while (groups-- > 0) {
    const char *at = speller->choices[groups];
    while (!ends_choice(*at)) {
      at++;
    }
    speller->choices[groups] = *at == ',' ? at + 1 : NULL;
    if (*at == ',') {
      return;
    }
  }
  speller->pattern = pattern_end + (*pattern_end == ' ');
}

// Empty after the last name.
static Span next_name(Speller *speller) {
  char name[LONGEST];
  size_t length = 0;
  int32_t groups = 0;
  const char *at = speller->pattern;
  for (; *at && *at != ' '; at++) {
    if (*at != '{') {
      name[length++] = *at;
      continue;
    }
    const char **choice = &speller->choices[groups++];
    *choice = *choice ? *choice : at + 1;
    for (at = *choice; !ends_choice(*at); at++) {
      name[length++] = *at;
    }
    at = strchr(at, '}');
  }
  turn_odometer(speller, groups, at);
  return (Span){arena_copy(speller->arena, name, length, 1), length};
}

static uint32_t first_slot(Span name) {
  const uint64_t odd = 0x9e3779b97f4a7c15U;
  uint64_t hash = name.length;
  uint64_t word = 0;
  if (name.length < sizeof word) {
    for (size_t at = 0; at < name.length; at++) {
      word = word << 8 | (uint8_t)name.start[at];
    }
  } else {
    for (size_t at = 0; at + sizeof word < name.length; at += sizeof word) {
      memcpy(&word, name.start + at, sizeof word);
      hash = (hash ^ word) * odd;
      hash ^= hash >> 32;
    }
    memcpy(&word, span_end(name) - sizeof word, sizeof word);
  }
  return (uint32_t)(((hash ^ word ^ (word >> 32)) * odd) >> (64 - SLOT_BITS));
}

static void add_entry(Mnemonics *mnemonics, Span name, int32_t mnemonic) {
  uint32_t slot = first_slot(name);
  while (mnemonics->slots[slot]) {
    slot = (slot + 1) % SLOTS;
  }
  mnemonics->entries[mnemonics->entry_count++] =
      (Entry){name.start, (uint8_t)name.length, (int16_t)mnemonic};
  mnemonics->slots[slot] = (int16_t)mnemonics->entry_count;
}

static Mnemonic count_operands(const Opcode *opcode) {
  Mnemonic mnemonic = {.opcode = opcode, .fewest_operands = UINT8_MAX};
  uint8_t count = 0;
  for (const char *letter = opcode->shape;; letter++) {
    if (*letter && *letter != '/') {
      count += (uint8_t)(*letter != 'V' && *letter != 'v');
      continue;
    }
    mnemonic.fewest_operands = MIN(mnemonic.fewest_operands, count);
    mnemonic.most_operands = MAX(mnemonic.most_operands, count);
    count = 0;
    if (!*letter) {
      mnemonic.most_operands += (uint8_t)(is_vmem(opcode->kind) && (opcode->flags & IS_ATOMIC));
      return mnemonic;
    }
  }
}

const Mnemonics *list_mnemonics(Arena *arena) {
  Mnemonics *mnemonics = NEW_ARRAY(arena, Mnemonics, 1);
  memset(mnemonics, 0, offsetof(Mnemonics, entries));
  for (const Opcode *opcode = OPCODES; opcode->names; opcode++) {
    Mnemonic mnemonic = count_operands(opcode);
    for (Speller speller = {.arena = arena, .pattern = opcode->names}; *speller.pattern;) {
      mnemonic.name = next_name(&speller);
      add_entry(mnemonics, mnemonic.name, mnemonics->count);
      mnemonics->items[mnemonics->count++] = mnemonic;
    }
  }
  for (const OldName *names = OLD_NAMES; names->old; names++) {
    Speller now = {.arena = arena, .pattern = names->now};
    for (Speller old = {.arena = arena, .pattern = names->old}; *old.pattern;) {
      add_entry(mnemonics, next_name(&old), find_mnemonic(mnemonics, next_name(&now)));
    }
  }
  return mnemonics;
}

int32_t find_mnemonic(const Mnemonics *mnemonics, Span name) {
  for (uint32_t slot = first_slot(name); mnemonics->slots[slot]; slot = (slot + 1) % SLOTS) {
    const Entry *entry = &mnemonics->entries[mnemonics->slots[slot] - 1];
    if (span_equal(name, (Span){entry->name, entry->length})) {
      return entry->mnemonic;
    }
  }
  return SPS_NONE;
}

const Mnemonic *get_mnemonic(const Mnemonics *mnemonics, int32_t index) {
  return index >= 0 && index < mnemonics->count ? &mnemonics->items[index] : NULL;
}
