// Instructions that the table lacks, and data among the code. Each is a fence that may touch
// anything; its spelling tells how much else it may do. Its `value` says whether it may branch.
#include "targets/amd/gfx1250/read/reader.h"

enum { LONGEST_INSTRUCTION = 4, LONGEST_NAME = 64 };

static bool holds_any(Span name, const char *const *parts) {
  while (*parts && !span_find(name, *parts)) {
    parts++;
  }
  return *parts != NULL;
}

static bool starts_with_any(Span name, const char *const *prefixes) {
  while (*prefixes && !span_starts(name, *prefixes)) {
    prefixes++;
  }
  return *prefixes != NULL;
}

static Special classify(Span name) {
  static const char *const opens_gap[] = {"mma",  "mfma", "permlane", "cmpx", "_f64",
                                          "_exp", "_log", "_rcp",     "_rsq", "_sqrt",
                                          "_sin", "_cos", "_tanh",    NULL};
  static const char *const accesses[] = {"ds_",      "global_", "flat_",   "scratch_", "buffer_",
                                         "tbuffer_", "image_",  "tensor_", "cluster_", NULL};
  if (span_starts(name, "v_")) {
    return holds_any(name, opens_gap) ? OP_UNKNOWN_WORK : OP_UNKNOWN_VALU;
  }
  if (span_starts(name, "s_movrel")) {
    return OP_UNKNOWN_MOVE;
  }
  return starts_with_any(name, accesses) ? OP_UNKNOWN_WORK : OP_UNKNOWN_CODE;
}

// SOPP's branches, s_call, and SOP1's instructions on the program counter.
static bool may_branch(uint32_t word) {
  uint32_t sopp = word >> 16 & 0x7f;
  uint32_t sop1 = word >> 8 & 0xff;
  return (word >> 23 == 0x17f && sopp >= 0x20 && sopp <= 0x2a) || word >> 23 == 0x174 ||
         (word >> 23 == 0x17d && sop1 >= 0x47 && sop1 <= 0x4b);
}

static bool is_list_of_words(Span name) {
  return is_word(name, ".long") || is_word(name, ".int") || is_word(name, ".4byte");
}

// False if it is a list of words that are one known instruction.
static bool read_data(Reader *reader, Instruction *data, Span name) {
  Words words = {0};
  bool is_known = is_list_of_words(name);
  bool branches = false;
  for (bool goes_on = is_known && !at_statement_end(reader); goes_on;
       goes_on = accept(reader, ',')) {
    Value word = read_expression(reader, false);
    reader->hash = hash_number(reader->hash, (uint64_t)word.number);
    add_word(&words, (uint32_t)word.number);
    branches |= may_branch((uint32_t)word.number);
    is_known &= word.is_known;
  }
  if (is_known && at_statement_end(reader) && decode_odd(reader, data, &words)) {
    return false;
  }
  if (is_word(name, ".org")) {
    freeze(reader, data, "this directive fixes a place");
  }
  data->special = OP_RAW_WORDS;
  data->value = !is_known || branches;
  data->words = (uint8_t)MIN(words.count, UINT8_MAX);
  data->spare_words = words.count && words.count < UINT8_MAX ? 0 : ANY_SIZE;
  return true;
}

static void describe(Instruction *instruction, Span name) {
  static const char *const jumps[] = {"branch", "call", "pc_", "_pc", NULL};
  char lower[LONGEST_NAME];
  Span word = {lower, MIN(name.length, sizeof lower)};
  for (size_t at = 0; at < word.length; at++) {
    lower[at] = lower_case(name.start[at]);
  }
  instruction->special = (uint8_t)classify(word);
  instruction->value = instruction->special == OP_UNKNOWN_CODE && holds_any(word, jumps);
  instruction->words = 1;
  instruction->spare_words = LONGEST_INSTRUCTION - 1;
}

void read_unknown(Reader *reader, Instruction *instruction, Span name) {
  if (*name.start != '.') {
    describe(instruction, name);
  } else if (!read_data(reader, instruction, name)) {
    return;
  }
  reader->has_unknown = true;
  instruction->flags |= IS_FENCE | IS_OPAQUE;
  instruction->banks_used = UINT8_MAX;
  reader->hash = hash_span(reader->hash, name);
  hash_rest(reader);
}
