// The `// st.token:` comments that name LDS buffers.
#include "targets/amd/gfx1250/read/reader.h"

uint64_t token_bit(Reader *reader, int64_t name) {
  Listing *listing = reader->listing;
  int32_t *number = table_slot(&reader->token_numbers, KEY_OF(name));
  if (*number == SPS_NONE) {
    *number = listing->token_names.count;
    VEC_PUSH(reader->arena, &listing->token_names, name);
  }
  return (uint64_t)1 << (*number % 64);
}

static void skip_spaces(Reader *reader) {
  while (*reader->at == ' ' || *reader->at == '\t') {
    reader->at++;
  }
}

// A list that is cut short would let an access pass a barrier, so a bad one is refused.
void read_tokens(Reader *reader, Instruction *instruction) {
  const char *comment = reader->at;
  const char *mark = span_find(span_between(comment, line_end(reader)), "st.token:");
  if (!mark) {
    return;
  }
  reader->at = mark + strlen("st.token");
  uint64_t names = 0;
  do {
    reader->at++;
    skip_spaces(reader);
    const char *start = reader->at;
    while (is_digit(*reader->at)) {
      reader->at++;
    }
    int64_t name = 0;
    if (!span_to_integer(span_between(start, reader->at), &name) ||
        lower_case(*reader->at) == 'x') {
      if (instruction->tokens && start == reader->at) {
        break; // prose after the list
      }
      expected(reader, "a token's number in decimal");
    }
    instruction->tokens |= token_bit(reader, name);
    names += hash_number(1, (uint64_t)name);
    skip_spaces(reader);
  } while (*reader->at == ',');
  reader->hash = hash_number(reader->hash, names);
  reader->at = comment;
  if ((instruction->flags & WRITES_GLOBAL) || instruction->kind == KIND_FLAT) {
    VEC_PUSH(reader->arena, &reader->listing->buffers, instruction->tokens);
    instruction->value = reader->listing->buffers.count;
    instruction->tokens = 0;
  }
}
