#include "targets/nvidia/trace/instruction.h"

#include "targets/nvidia/trace/stream.h"

// Everything that takes a cursor is inlined, so that the cursor stays in a register.
#define INLINE static inline __attribute__((always_inline))

enum { MAX_REGISTERS = 64 };

typedef struct Cursor {
  const char *at; // the start of a field, or the line's '\n'
  const char *line;
  const Syntax *syntax;
} Cursor;

static _Noreturn void reject_field(const Syntax *syntax, const char *line, const char *at,
                                   const char *expected) {
  sps_place place = {syntax->place.file, syntax->place.line, (uint32_t)(at - line) + 1};
  int length = 0;
  while (length < 40 && at[length] > ' ' && at[length] < 0x7f) {
    length++;
  }
  if (syntax->unfinished) {
    reject(syntax->context, &CUT_TRACE, place, "the file ends within a line; expected %s",
           expected);
  }
  if (length == 0) {
    reject(syntax->context, &BAD_TRACE, place, "expected %s, found %s", expected,
           *at == '\n' ? "the end of the line" : "a byte that is not text");
  }
  reject(syntax->context, &BAD_TRACE, place, "expected %s, found '%.*s'", expected, length, at);
}

INLINE void require(const Cursor *cursor, bool holds, const char *expected) {
  if (__builtin_expect(!holds, 0)) {
    reject_field(cursor->syntax, cursor->line, cursor->at, expected);
  }
}

static const char *skip_blanks(const char *at) {
  while (*at != '\n' && is_blank(*at)) {
    at++;
  }
  return at;
}

INLINE void end_field(Cursor *cursor, const char *end, const char *expected) {
  if (__builtin_expect(end[0] == ' ' && end[1] > ' ', 1)) {
    cursor->at = end + 1;
  } else {
    require(cursor, is_blank(*end), expected);
    cursor->at = skip_blanks(end);
  }
}

INLINE uint64_t digits_from(Cursor *cursor, const char *start, const char *expected) {
  require(cursor, is_digit(*start), expected);
  uint64_t value = (uint64_t)(*start - '0');
  const char *end = start + 1;
  if (is_digit(*end)) {
    do {
      value = (value * 10) + (uint64_t)(*end++ - '0');
    } while (is_digit(*end));
    require(cursor, end - start <= 20, expected);
  }
  end_field(cursor, end, expected);
  return value;
}

INLINE uint32_t take_number(Cursor *cursor, uint32_t most, const char *expected) {
  Cursor before = *cursor;
  uint64_t value = digits_from(cursor, cursor->at, expected);
  require(&before, value <= most, expected);
  return (uint32_t)value;
}

// Only the low bits matter: an mbarrier's address has 32.
INLINE uint32_t take_signed(Cursor *cursor, const char *expected) {
  bool negative = *cursor->at == '-';
  uint32_t size = (uint32_t)digits_from(cursor, cursor->at + negative, expected);
  return negative ? -size : size;
}

// One more than each digit's value.
static const uint8_t HEX_DIGITS[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16};

INLINE uint32_t hex_from(Cursor *cursor, const char *start, size_t most, const char *expected) {
  uint32_t value = 0;
  const char *end = start;
  for (uint32_t digit = 0; (digit = HEX_DIGITS[(uint8_t)*end]) != 0; end++) {
    value = (value << 4) + digit - 1;
  }
  require(cursor, (size_t)(end - start) - 1 < most, expected);
  end_field(cursor, end, expected);
  return value;
}

INLINE bool at_address(const Cursor *cursor) {
  return cursor->at[0] == '0' && cursor->at[1] == 'x';
}

INLINE uint32_t take_address(Cursor *cursor, const char *expected) {
  require(cursor, at_address(cursor), expected);
  return hex_from(cursor, cursor->at + 2, 16, expected);
}

INLINE uint32_t take_registers(Cursor *cursor, const char *expected) {
  uint32_t count = take_number(cursor, MAX_REGISTERS, expected);
  for (uint32_t i = 0; i < count; i++) {
    const char *letter = cursor->at + (*cursor->at == 'U');
    require(cursor, *letter == 'R' || *letter == 'P', "a register");
    require(cursor, is_digit(letter[1]), "a register");
    // Its one to three digits are passed without a branch, which would often be mispredicted.
    const char *end = letter + 2;
    end += is_digit(*end);
    end += is_digit(*end);
    end_field(cursor, end, "a register");
  }
  return count;
}

static SassKind kind_of_syncs(Span opcode) {
  if (span_starts(opcode, "SYNCS.ARRIVE")) {
    return SASS_ARRIVE;
  }
  if (span_find(opcode, "PHASECHK")) {
    return span_find(opcode, "TRYWAIT") ? SASS_TRY_WAIT : SASS_TEST_WAIT;
  }
  if (span_starts(opcode, "SYNCS.EXCH")) {
    return SASS_INIT;
  }
  return span_starts(opcode, "SYNCS.CCTL.IV") ? SASS_INVAL : SASS_HIDDEN_ARRIVAL;
}

static SassKind kind_of_uniform(Span opcode) {
  static const char *const COPIES[] = {"UTMALDG", "UTMASTG", "UTMAPF", "UTMAREDG",
                                       "UBLKCP",  "UBLKPF",  "UBLKRED"};
  for (size_t i = 0; (opcode.start[1] == 'T' || opcode.start[1] == 'B') && i < COUNT_OF(COPIES);
       i++) {
    if (span_starts(opcode, COPIES[i])) {
      return SASS_COPY;
    }
  }
  if (span_starts(opcode, "UCGABAR_ARV")) {
    return SASS_CLUSTER_ARRIVE;
  }
  if (span_starts(opcode, "UCGABAR_WAIT")) {
    return SASS_CLUSTER_WAIT;
  }
  return span_starts(opcode, "UTCBAR") ? SASS_HIDDEN_ARRIVAL : SASS_OTHER;
}

INLINE SassKind kind_if(Span opcode, const char *prefix, SassKind kind, SassKind otherwise) {
  return span_starts(opcode, prefix) ? kind : otherwise;
}

INLINE SassKind kind_of(Span opcode) {
  if (opcode.length >= 5 && memcmp(opcode.start + 1, "GMMA", 4) == 0) {
    return SASS_GMMA;
  }
  switch (opcode.start[0]) {
  case 'A':
    return kind_if(opcode, "ARRIVES.LDGSTSBAR", SASS_ARRIVE_LATER, SASS_OTHER);
  case 'B':
    return span_is(opcode, "BAR") ? SASS_BAR : kind_if(opcode, "BAR.", SASS_BAR, SASS_OTHER);
  case 'E':
    return kind_if(opcode, "EXIT", SASS_EXIT, SASS_OTHER);
  case 'L':
    return kind_if(opcode, "LDGSTS", SASS_LDGSTS, SASS_OTHER);
  case 'R':
    return kind_if(opcode, "REPLAY_", SASS_REPLAY,
                   kind_if(opcode, "REDAS", SASS_HIDDEN_BYTES, SASS_OTHER));
  case 'S':
    return span_starts(opcode, "SYNCS") ? kind_of_syncs(opcode)
                                        : kind_if(opcode, "STAS", SASS_HIDDEN_BYTES, SASS_OTHER);
  case 'U':
    return kind_of_uniform(opcode);
  case 'W':
    return kind_if(opcode, "WARPGROUP.DEPBAR", SASS_GMMA_WAIT, SASS_OTHER);
  default:
    return SASS_OTHER;
  }
}

INLINE void take_opcode(Cursor *cursor, Sass *sass) {
  const char *end = cursor->at;
  require(cursor, *end >= 'A' && *end <= 'Z', "an opcode");
  while (*end >= '.' && *end <= 'z') {
    end++;
  }
  sass->opcode = span_between(cursor->at, end);
  sass->kind = kind_of(sass->opcode);
  end_field(cursor, end, "an opcode");
}

// The one decoder of the three address formats: a list, a base and a stride, a base and deltas.
INLINE void take_addresses(Cursor *cursor, Sass *sass) {
  enum { LIST, STRIDE, DELTAS };
  uint32_t format = take_number(cursor, DELTAS, "an address format (0, 1 or 2)");
  uint32_t lanes = sass->mask;
  uint32_t address = format == LIST ? 0 : take_address(cursor, "a base address");
  uint32_t stride = format == STRIDE ? take_signed(cursor, "a stride") : 0;
  sass->addressed = lanes;
  sass->simulated = format == STRIDE ? lanes & ~(lanes + (lanes & -lanes)) : lanes;
  if (format == STRIDE && sass->kind < SASS_BAR) {
    return;
  }
  for (; lanes != 0; lanes &= lanes - 1) {
    if (format == LIST) {
      address = take_address(cursor, "an address for each active lane");
    } else if (lanes != sass->mask) {
      address += format == STRIDE ? stride : take_signed(cursor, "a delta for each later lane");
    }
    sass->addresses[__builtin_ctz(lanes)] = address;
  }
}

// The tracer leaves out addresses that are out of bounds, so deltas can only be told from the
// immediates that follow by counting from the end. Returns how many there may be.
INLINE uint32_t take_copy(Cursor *cursor, Sass *sass) {
  sass->mbarrier = take_address(cursor, "an mbarrier address");
  bool multicasts = take_number(cursor, 1, "a multicast flag");
  sass->multicast = multicasts ? take_address(cursor, "a multicast mask") : 0;
  sass->bytes = take_number(cursor, INT32_MAX, "a byte count");
  take_number(cursor, INT32_MAX, "a count of bytes out of bounds");
  require(cursor, *cursor->at == '3' || *cursor->at == '4', "an address format (3 or 4)");
  if (take_number(cursor, 4, "an address format (3 or 4)") == 4) {
    take_address(cursor, "a base address");
    return take_number(cursor, INT32_MAX, "an address count");
  }
  for (uint32_t count = take_number(cursor, INT32_MAX, "an address count");
       count > 0 && at_address(cursor); count--) {
    take_address(cursor, "an address");
  }
  return 0;
}

INLINE uint32_t take_immediates(Cursor *cursor, Sass *sass, uint32_t deltas) {
  uint32_t count = 0;
  sass->immediates[0] = sass->immediates[1] = 0;
  for (; count < 2 + deltas && (is_digit(*cursor->at) || *cursor->at == '-'); count++) {
    sass->immediates[count & 1] = take_signed(cursor, "an immediate");
  }
  return count;
}

INLINE void take_values(Cursor *cursor, Sass *sass, uint32_t registers, uint32_t wanted) {
  for (uint32_t index = 0; index < registers; index++) {
    Cursor before = *cursor;
    uint32_t count = take_number(cursor, 32, "1 or 32 values for each register");
    require(&before, count == 1 || count == 32, "1 or 32 values for each register");
    bool keeps = index == wanted && sass->kind >= SASS_BAR;
    for (uint32_t lane = 0; lane < count; lane++) {
      uint32_t value = hex_from(cursor, cursor->at, 16, "a register's value");
      if (keeps) {
        sass->operands[lane] = value;
      }
    }
    for (uint32_t lane = count; keeps && lane < 32; lane++) {
      sass->operands[lane] = sass->operands[0];
    }
    sass->has_operand |= keeps;
  }
}

INLINE bool take_word(Cursor *cursor, const char *word) {
  size_t length = strlen(word);
  for (size_t i = 0; i < length; i++) {
    if (cursor->at[i] != word[i]) {
      return false;
    }
  }
  end_field(cursor, cursor->at + length, "'Val' or 'NoVal'");
  return true;
}

INLINE void take_ending(Cursor *cursor, Sass *sass, uint32_t destinations, uint32_t sources,
                        uint32_t deltas) {
  const Syntax *syntax = cursor->syntax;
  uint32_t immediates = take_immediates(cursor, sass, deltas);
  require(cursor, immediates >= 2 || syntax->version < 6, "an immediate");
  sass->immediate_count = immediates;
  sass->source_count = sources;
  sass->has_operand = false;
  if (take_word(cursor, "Val")) {
    take_values(cursor, sass, destinations + sources,
                sass->kind == SASS_BAR ? 0 : destinations + 1);
  } else if (!take_word(cursor, "NoVal") && syntax->version >= 6) {
    require(cursor, !syntax->unfinished || sass->kind == SASS_REPLAY, "'Val' or 'NoVal'");
  }
  require(cursor, *cursor->at == '\n', "the end of the line");
  // A line that stops at a digit may have lost some.
  const char *last = span_end(sass->text) - 1;
  require(cursor,
          !syntax->unfinished || !HEX_DIGITS[(uint8_t)*last] || sass->kind == SASS_EXIT ||
              sass->kind == SASS_REPLAY,
          "a space or a newline after its last number");
}

// The markers of replay regions have no line number even where other lines do.
static bool is_replay_marker(Span text) { return span_find(text, "REPLAY_") != NULL; }

INLINE void take_instruction(Cursor *cursor, Span line, Sass *sass) {
  sass->text = span_between(MIN(cursor->at, span_end(line)), span_end(line));
  if (cursor->syntax->has_line_numbers &&
      !(span_starts(sass->text, "0000") && is_replay_marker(sass->text))) {
    take_number(cursor, UINT32_MAX, "a line number");
  }
  sass->pc = hex_from(cursor, cursor->at, 16, "a PC");
  sass->mask = hex_from(cursor, cursor->at, 8, "a lane mask");
  uint32_t destinations = take_registers(cursor, "a count of destinations");
  take_opcode(cursor, sass);
  uint32_t sources = take_registers(cursor, "a count of sources");
  sass->commits = sass->kind == SASS_GMMA && take_number(cursor, 1, "a commit flag");
  sass->width = take_number(cursor, INT32_MAX, "a memory width");
  sass->addressed = sass->simulated = 0;
  uint32_t deltas = 0;
  if (sass->kind == SASS_COPY) {
    deltas = take_copy(cursor, sass);
  } else if (sass->width != 0) {
    take_addresses(cursor, sass);
  }
  take_ending(cursor, sass, destinations, sources, deltas);
}

void parse_sass(const Syntax *syntax, Span line, Sass *sass) {
  Cursor cursor = {skip_blanks(line.start), line.start, syntax};
  take_instruction(&cursor, line, sass);
}

INLINE void take_triple(Cursor *cursor, uint32_t triple[3], const char *expected) {
  triple[0] = take_number(cursor, INT32_MAX, expected);
  triple[1] = take_number(cursor, INT32_MAX, expected);
  triple[2] = take_number(cursor, INT32_MAX, expected);
}

void parse_raw_sass(const Syntax *syntax, Span line, Cta *cta, uint32_t *warp, Sass *sass) {
  Cursor cursor = {skip_blanks(line.start), line.start, syntax};
  take_triple(&cursor, cta->id, "a thread block's coordinate");
  *warp = take_number(&cursor, 31, "a warp's number");
  if (syntax->has_clusters) {
    take_triple(&cursor, cta->cluster, "a cluster's coordinate");
    take_triple(&cursor, cta->in_cluster, "a coordinate within the cluster");
    cta->rank = take_number(&cursor, 31, "a rank");
  } else {
    memcpy(cta->cluster, cta->id, sizeof cta->id);
  }
  take_instruction(&cursor, line, sass);
}
