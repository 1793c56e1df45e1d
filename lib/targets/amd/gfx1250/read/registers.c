// Register operands: v7, s[4:7], v[vgprA+4:vgprA+7], [v0,v1], vcc_lo. Banks are added later.
#include "targets/amd/gfx1250/read/reader.h"

enum { WIDEST = 32 };

typedef struct File {
  uint16_t first;
  uint16_t size;
} File;

static const struct {
  Span name;
  uint16_t first;
  uint8_t count;
} NAMED[] = {{{"vcc_lo", 6}, REG_VCC_LO, 1},
             {{"exec_lo", 7}, REG_EXEC_LO, 1},
             {{"null", 4}, 0, 0},
             {{"off", 3}, 0, 0},
             {{"m0", 2}, REG_M0, 1},
             {{"vcc_hi", 6}, REG_VCC_HI, 1},
             {{"exec_hi", 7}, REG_EXEC_HI, 1},
             {{"vcc", 3}, REG_VCC_LO, 2},
             {{"exec", 4}, REG_EXEC_LO, 2},
             {{"scc", 3}, REG_SCC, 1},
             {{"src_scc", 7}, REG_SCC, 1}};

// One to three digits with no zero before them; else SPS_NONE.
static int32_t take_decimal(const char **at) {
  const char *digits = *at;
  int32_t number = 0;
  for (; is_digit(**at) && *at < digits + 3; ++*at) {
    number = number * 10 + (**at - '0');
  }
  return *at == digits || (*digits == '0' && *at > digits + 1) ? SPS_NONE : number;
}

// Compilers write every range as [4:7], which needs no expressions.
static bool read_plain_range(Reader *reader, File file, Operand *operand) {
  const char *at = reader->at + 1;
  int32_t first = take_decimal(&at);
  if (first == SPS_NONE || *at++ != ':') {
    return false;
  }
  int32_t last = take_decimal(&at);
  if (*at != ']' || last < first || last >= MIN(first + WIDEST, file.size)) {
    return false;
  }
  reader->at = at + 1;
  operand->first = (uint16_t)(file.first + first);
  operand->count = (uint8_t)(last - first + 1);
  return true;
}

static void read_range(Reader *reader, File file, Operand *operand) {
  if (read_plain_range(reader, file, operand)) {
    return;
  }
  reader->at++;
  int64_t first = read_number(reader, 0, file.size - 1, "a register's number");
  int64_t last = first;
  if (accept(reader, ':')) {
    // A range of VGPRs may run on into the next bank.
    int64_t end = file.first ? MIN(first + WIDEST, file.size) : first + WIDEST;
    last = read_number(reader, first, end - 1, "the end of this range");
  }
  expect(reader, ']');
  operand->first = (uint16_t)(file.first + first);
  operand->count = (uint8_t)(last - first + 1);
}

// A write of half a register keeps the other half, so it counts as a read too.
static void read_half(Reader *reader, Operand *operand) {
  const char *at = reader->at;
  if (at[0] == '.' && (at[1] == 'l' || at[1] == 'h')) {
    reader->hash = hash_number(reader->hash, (uint64_t)at[1]);
    operand->access = ACCESS_READ;
    newest(reader)->has_modifiers |= at[1] == 'h';
    reader->at += 2;
  }
}

// `at` is just after the letters that name the file.
static bool read_numbered(Reader *reader, const char *at, File file, Operand *operand) {
  const char *digits = at;
  uint32_t number = 0;
  for (; is_digit(*at); at++) {
    number = MIN(number * 10 + (uint32_t)(*at - '0'), (uint32_t)UINT16_MAX);
  }
  if (at == digits) {
    while (*at == ' ') {
      at++;
    }
    if (*at != '[') {
      return false;
    }
    reader->at = at;
    read_range(reader, file, operand);
  } else if (is_name_part(*at) && *at != '.') {
    return false;
  } else if (number >= file.size) {
    reject(reader->context, &BAD_ASSEMBLY, here(reader), "a register's number must be from 0 to %d",
           file.size - 1);
  } else {
    reader->at = at;
    operand->first = (uint16_t)(file.first + number);
    operand->count = 1;
  }
  read_half(reader, operand);
  return true;
}

static bool read_single(Reader *reader, Operand *operand) {
  const char *at = reader->at;
  *operand = (Operand){0};
  if ((*at == 'v' && read_numbered(reader, at + 1, (File){0, BANK_SIZE}, operand)) ||
      (*at == 's' && read_numbered(reader, at + 1, (File){REG_S0, SGPR_COUNT}, operand))) {
    return true;
  }
  if (!is_name_start(*at)) {
    return false;
  }
  Span name = take_name(reader);
  for (size_t index = 0; index < COUNT_OF(NAMED); index++) {
    if (span_equal(name, NAMED[index].name)) {
      operand->first = NAMED[index].first;
      operand->count = NAMED[index].count;
      return true;
    }
  }
  reader->at = at;
  return span_starts(name, "ttmp") &&
         read_numbered(reader, at + 4, (File){REG_TTMP0, TTMP_COUNT}, operand);
}

bool read_register(Reader *reader, Operand *operand) {
  if (*reader->at != '[') {
    return read_single(reader, operand);
  }
  *operand = (Operand){0};
  do {
    reader->at++;
    (void)peek(reader);
    Operand part;
    if (!read_single(reader, &part) || part.count != 1 || operand->count == WIDEST ||
        (operand->count && part.first != operand->first + operand->count)) {
      expected(reader, "the next register in order");
    }
    operand->first = (uint16_t)(part.first - operand->count++);
  } while (peek(reader) == ',');
  expect(reader, ']');
  return true;
}
