// Operands and modifiers as they are written.
#include "targets/amd/gfx1250/read/part.h"

static int64_t read_hwreg_id(Reader *reader) {
  static const struct {
    const char *name;
    int32_t id;
  } ids[] = {{"MODE", HWREG_MODE},
             {"STATUS", HWREG_STATUS},
             {"STATE_PRIV", HWREG_STATE_PRIV},
             {"EXCP_FLAG_PRIV", HWREG_EXCP_FLAG_PRIV},
             {"EXCP_FLAG_USER", HWREG_EXCP_FLAG_USER},
             {"SCRATCH_BASE_LO", HWREG_SCRATCH_BASE_LO},
             {"SCRATCH_BASE_HI", HWREG_SCRATCH_BASE_HI},
             {"SCHED_MODE", HWREG_SCHED_MODE}};
  (void)peek(reader);
  if (!span_starts(span_between(reader->at, reader->end), "HW_REG_")) {
    return read_number(reader, 0, 63, "a hardware register");
  }
  Span name = take_name(reader);
  name = span_between(name.start + (span_starts(name, "HW_REG_WAVE_") ? 12 : 7), span_end(name));
  for (size_t index = 0; index < COUNT_OF(ids); index++) {
    if (span_is(name, ids[index].name)) {
      return ids[index].id;
    }
  }
  reader->hash = hash_span(reader->hash, name);
  return 0; // no rule names it
}

// hwreg(id[, offset, size]) or {id: ..., offset: ..., size: ...}
static int64_t read_hwreg(Reader *reader) {
  int64_t fields[] = {0, 0, 32};
  bool named = *reader->at == '{';
  reader->at += named ? 1 : strlen("hwreg(");
  for (size_t field = 0; field == 0 || accept(reader, ','); field++) {
    if (named) {
      Span name = take_symbol(reader);
      field = (size_t)span_is(name, "offset") + (span_is(name, "size") ? 2 : 0);
      expect(reader, ':');
    }
    if (field >= COUNT_OF(fields)) {
      expected(reader, "`)`");
    }
    fields[field] = field == 0 ? read_hwreg_id(reader)
                               : read_number(reader, (int64_t)field - 1, 30 + (int64_t)field,
                                             "a bit field's bound");
  }
  expect(reader, named ? '}' : ')');
  return fields[0] | fields[1] << 6 | (fields[2] - 1) << 11;
}

static void note_symbol(Part *part, Value value) {
  Reader *reader = part->reader;
  if (span_starts(value.symbol, "src_flat_scratch_base")) {
    part->instruction->special = OP_SCRATCH_BASE;
  } else if (span_starts(value.symbol, "src_shared_") ||
             span_starts(value.symbol, "src_private_")) {
    return;
  }
  part->instruction->flags |= IS_FENCE;
  int32_t symbol = (int32_t)(symbol_named(reader, value.symbol) - reader->symbols.items);
  VEC_PUSH(reader->arena, &reader->references,
           (Reference){reader->listing->instructions.count - 1, symbol, value});
}

static void read_constant(Part *part, Written *written, bool inside_bars) {
  Reader *reader = part->reader;
  Span rest = span_between(reader->at, reader->end);
  Value value = {.is_known = true};
  if (*reader->at == '{' || span_starts(rest, "hwreg(")) {
    value.number = read_hwreg(reader);
  } else {
    value = read_expression(reader, inside_bars);
  }
  *written = (Written){
      .is_known = value.is_known, .names_symbol = value.symbol.length > 0, .number = value.number};
  if (value.symbol.length) {
    note_symbol(part, value);
  }
  if (part->instruction->kind != KIND_BRANCH || !value.is_plain) {
    reader->hash = hash_number(reader->hash, (uint64_t)value.number);
  }
}

// How much of the text here opens a wrapper such as -x, |x| or abs(x).
static size_t wrapper_length(const Reader *reader) {
  static const char *const wrappers[] = {"neg(", "abs(", "sext(", "lit(", "lit64("};
  const char *at = reader->at;
  if (*at == '-' || *at == '|') {
    return *at == '|' || !is_digit(at[1]);
  }
  for (size_t index = 0; index < COUNT_OF(wrappers) && is_name_start(*at); index++) {
    if (*at == *wrappers[index] && span_starts(span_between(at, reader->end), wrappers[index])) {
      return strlen(wrappers[index]);
    }
  }
  return 0;
}

static void read_wrapped(Part *part, Written *written) {
  Reader *reader = part->reader;
  char closers[4];
  int32_t depth = 0;
  const char *minus = NULL; // it belongs to the expression, unless a register follows
  for (size_t length = 0; depth < 4 && (length = wrapper_length(reader)) != 0;) {
    char c = *reader->at;
    minus = c == '-' ? reader->at : NULL;
    part->forces_literal |= c == 'l';
    part->instruction->has_modifiers |= c != 'l';
    reader->hash = hash_span(reader->hash, (Span){reader->at, length});
    if (c != '-') {
      closers[depth++] = c == '|' ? '|' : ')';
    }
    reader->at += length;
    (void)peek(reader);
    written->is_register = read_register(reader, &written->range);
    if (written->is_register) {
      break;
    }
  }
  if (!written->is_register) {
    reader->at = minus ? minus : reader->at;
    read_constant(part, written, depth > 0 && closers[depth - 1] == '|');
  }
  while (depth > 0) {
    expect(reader, closers[--depth]);
  }
}

// Modifiers ---------------------------------------------------------------------------------------

static void apply_modifier(Part *part, Span name, Value value) {
  if (span_is(name, "th")) {
    part->returns = span_ends(value.symbol, "RETURN");
    part->is_last_use = span_ends(value.symbol, "_LU");
  } else if (span_is(name, "scope")) {
    bool is_access = part->mnemonic->opcode->flags & TOUCHES_MEMORY;
    part->instruction->flags |= is_access && !span_is(value.symbol, "SCOPE_CU") ? IS_COHERENT : 0;
  } else if (span_is(name, "matrix_a_fmt") || span_is(name, "matrix_b_fmt")) {
    bool narrow = value.is_known ? value.number > 1
                                 : span_ends(value.symbol, "6") || span_ends(value.symbol, "4");
    part->narrow_inputs |= (uint8_t)(narrow << (name.start[7] - 'a'));
  } else if (span_starts(name, "row_") || span_is(name, "quad_perm") || span_is(name, "dpp8")) {
    part->keeps_lanes = true;
  }
}

static void read_modifier(Part *part) {
  Reader *reader = part->reader;
  if (!is_name_start(*reader->at)) {
    expected(reader, "a modifier or the end of the line");
  }
  Span name = take_name(reader);
  part->instruction->has_modifiers = true;
  if (span_is(name, "matrix_a_reuse") || span_is(name, "matrix_b_reuse")) {
    part->instruction->flags |= name.start[7] == 'a' ? REUSES_A : REUSES_B;
    return;
  }
  reader->hash = hash_span(reader->hash, name);
  Value value = {0};
  if (peek(reader) == ':' && reader->at[1] != ':') {
    reader->at++;
    if (peek(reader) == '[') {
      hash_group(reader);
    } else {
      value = read_expression(reader, false);
      reader->hash = hash_number(reader->hash, (uint64_t)value.number);
    }
  }
  apply_modifier(part, name, value);
}

static bool starts_modifier(Part *part, bool after_comma) {
  const char *at = part->reader->at;
  if (part->count == part->mnemonic->most_operands) {
    return true;
  }
  if (!is_name_start(*at)) {
    return false;
  }
  while (is_name_part(*at)) {
    at++;
  }
  return (*at == ':' && at[1] != ':') ||
         (!after_comma && part->count >= part->mnemonic->fewest_operands);
}

void read_items(Part *part) {
  Reader *reader = part->reader;
  bool after_comma = false;
  while (!at_statement_end(reader) && *reader->at != ':') {
    Written *written = &part->written[part->count];
    const char *start = reader->at;
    *written = (Written){0};
    written->is_register = read_register(reader, &written->range);
    if (written->is_register && part->count == part->mnemonic->most_operands) {
      reader->at = start;
      expected(reader, "no more operands");
    }
    if (!written->is_register && starts_modifier(part, after_comma)) {
      read_modifier(part);
    } else {
      if (!written->is_register) {
        reader->hash = hash_number(reader->hash, (uint64_t)part->count);
        read_wrapped(part, written);
      }
      if (written->range.access) { // half a register: the hash must say whose half it was
        reader->hash = hash_number(reader->hash, (uint64_t)part->count);
      }
      part->count++;
    }
    after_comma = accept(reader, ',');
  }
}
