// PTX's integer and predicate arithmetic, on known values and on the others.
#include "support/random.h"
#include "targets/nvidia/ptx/value.h"

__extension__ typedef unsigned __int128 Wide;

typedef struct Calculation {
  const Instruction *instruction;
  int index;
  int source_count;
  Type type;
} Calculation;

static uint64_t low_bits(uint64_t count) { return count >= 64 ? UINT64_MAX : (1ULL << count) - 1; }

static bool is_less(uint64_t a, uint64_t b, Type type) {
  return type.is_signed ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t multiply(uint64_t a, uint64_t b, const Calculation *calculation) {
  if (calculation->instruction->mode != MODE_HIGH) {
    return a * b;
  }
  Wide left = calculation->type.is_signed ? (Wide)(int64_t)a : a;
  Wide right = calculation->type.is_signed ? (Wide)(int64_t)b : b;
  return (uint64_t)((left * right) >> calculation->type.bits);
}

static uint64_t divide(uint64_t a, uint64_t b, Type type) {
  if (!type.is_signed) {
    return a / b;
  }
  return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shift_right(uint64_t a, uint64_t count, Type type) {
  if (type.is_signed) {
    return (uint64_t)((int64_t)a >> MIN(count, 63));
  }
  return count < 64 ? a >> count : 0;
}

static uint64_t extract(uint64_t a, uint64_t position, uint64_t length, Type type) {
  Type field = {(uint8_t)MIN(length, 64), type.is_signed};
  return length == 0 ? 0 : extend(shift_right(a, position, type), field);
}

static uint64_t insert(uint64_t field, uint64_t into, uint64_t position, uint64_t length) {
  if (position >= 64) {
    return into;
  }
  uint64_t mask = low_bits(length) << position;
  return (into & ~mask) | (field << position & mask);
}

static uint32_t bit_count(uint64_t count, const Instruction *instruction) {
  return (instruction->flags & FLAG_CLAMP) ? MIN((uint32_t)count, 32) : count & 31;
}

static uint64_t funnel(uint64_t pair, uint32_t count, const Instruction *instruction) {
  count = bit_count(count, instruction);
  return instruction->mode == MODE_LEFT ? pair << count >> 32 : pair >> count;
}

static uint64_t multiply_24(uint64_t a, uint64_t b, const Calculation *calculation) {
  Type narrow = {24, calculation->type.is_signed};
  uint64_t product = extend(a, narrow) * extend(b, narrow);
  return calculation->instruction->mode == MODE_HIGH ? product >> 16 : product;
}

static uint64_t permute(uint64_t pair, uint64_t selectors) {
  uint64_t result = 0;
  for (int i = 0; i < 4; i++, selectors >>= 4) {
    uint64_t byte = pair >> (8 * (selectors & 7)) & 0xff;
    result |= ((selectors & 8) ? (byte >> 7) * 0xff : byte) << (8 * i);
  }
  return result;
}

static uint64_t look_up(const uint64_t in[MAX_SOURCES]) {
  uint64_t result = 0;
  FOR_EACH_BIT(row, (uint32_t)in[3] & 0xff) {
    result |=
        ((row & 4) ? in[0] : ~in[0]) & ((row & 2) ? in[1] : ~in[1]) & ((row & 1) ? in[2] : ~in[2]);
  }
  return result;
}

static uint64_t reverse(uint64_t a, int width) {
  uint64_t result = 0;
  for (int bit = 0; bit < width; bit++) {
    result = result << 1 | (a >> bit & 1);
  }
  return result;
}

static uint64_t find_top_bit(uint64_t a, const Calculation *calculation) {
  if (a == 0) {
    return UINT32_MAX;
  }
  int top = 63 - __builtin_clzll(a);
  return (uint64_t)(calculation->instruction->mode == MODE_LEFT ? calculation->type.bits - 1 - top
                                                                : top);
}

static bool compare(uint64_t a, uint64_t b, const Calculation *calculation) {
  switch (calculation->instruction->mode) {
  case MODE_EQ:
    return a == b;
  case MODE_NE:
    return a != b;
  case MODE_LT:
    return is_less(a, b, calculation->type);
  case MODE_LE:
    return !is_less(b, a, calculation->type);
  case MODE_GT:
    return is_less(b, a, calculation->type);
  default:
    return !is_less(a, b, calculation->type);
  }
}

static uint64_t set_predicate(uint64_t a, uint64_t b, uint64_t other,
                              const Calculation *calculation) {
  uint32_t flags = calculation->instruction->flags;
  uint64_t holds = compare(a, b, calculation) ^ (calculation->index != 0);
  if (flags & FLAG_AND) {
    return holds & other;
  }
  if (flags & FLAG_OR) {
    return holds | other;
  }
  return (flags & FLAG_XOR) ? holds ^ other : holds;
}

static uint64_t pack(const uint64_t in[MAX_SOURCES], const Calculation *calculation) {
  uint64_t width = (uint64_t)(calculation->type.bits / calculation->source_count);
  uint64_t result = 0;
  for (int i = 0; i < calculation->source_count; i++) {
    result = insert(in[i], result, i * width, width);
  }
  return result;
}

static uint64_t compute_bits(const Calculation *calculation, const uint64_t in[MAX_SOURCES]) {
  const Instruction *instruction = calculation->instruction;
  Type type = calculation->type;
  uint64_t a = extend(in[0], type);
  uint64_t b = extend(in[1], type);
  switch (instruction->op) {
  case OP_CVT:
    return extend(in[0], instruction->types[1]);
  case OP_ADD:
    return a + b;
  case OP_SUB:
    return a - b;
  case OP_MUL:
  case OP_MAD:
    return multiply(a, b, calculation) + in[2];
  case OP_MAD24:
    return multiply_24(a, b, calculation) + in[2];
  case OP_SAD:
    return (is_less(a, b, type) ? b - a : a - b) + in[2];
  case OP_DIV:
    return divide(a, b, type);
  case OP_REM:
    return a - (divide(a, b, type) * b);
  case OP_MIN:
    return is_less(a, b, type) ? a : b;
  case OP_MAX:
    return is_less(a, b, type) ? b : a;
  case OP_NEG:
    return -a;
  case OP_ABS:
    return is_less(a, 0, type) ? -a : a;
  case OP_AND:
    return a & b;
  case OP_OR:
    return a | b;
  case OP_XOR:
    return a ^ b;
  case OP_NOT:
    return ~a;
  case OP_CNOT:
    return a == 0;
  case OP_LOP3:
    return look_up(in);
  case OP_SHL:
    return (uint32_t)in[1] < 64 ? a << (uint32_t)in[1] : 0;
  case OP_SHR:
    return shift_right(a, (uint32_t)in[1], type);
  case OP_SHF:
    return funnel(b << 32 | a, (uint32_t)in[2], instruction);
  case OP_BFE:
    return extract(a, in[1] & 0xff, in[2] & 0xff, type);
  case OP_BFI:
    return insert(a, b, in[2] & 0xff, in[3] & 0xff);
  case OP_BMSK:
    return low_bits(bit_count(b, instruction)) << bit_count(a, instruction);
  case OP_SZEXT:
    return extract(a, 0, bit_count(b, instruction), type);
  case OP_PRMT:
    return permute(b << 32 | a, in[2]);
  case OP_POPC:
    return (uint64_t)__builtin_popcountll(a);
  case OP_CLZ:
    return a == 0 ? type.bits : (uint64_t)(__builtin_clzll(a) - 64 + type.bits);
  case OP_BFIND:
    return find_top_bit(is_less(a, 0, type) ? ~a : a, calculation);
  case OP_BREV:
    return reverse(a, type.bits);
  case OP_SELP:
    return (in[2] & 1) ? a : b;
  case OP_SETP:
    return set_predicate(a, b, in[2] & 1, calculation);
  case OP_SLCT:
    return (int32_t)in[2] >= 0 ? a : b;
  case OP_SET: {
    Calculation test = {instruction, 0, calculation->source_count, instruction->types[1]};
    return -set_predicate(extend(in[0], test.type), extend(in[1], test.type), in[2] & 1, &test);
  }
  case OP_CVTA:
    return (uint32_t)a + ((instruction->flags & FLAG_TO) ? 0 : SHARED_WINDOW);
  case OP_MAPA:
    return insert(MIN((uint32_t)in[1], 0xff), a, 24, 8);
  case OP_GET_RANK:
    return address_rank((uint32_t)a);
  case OP_PACK:
    return pack(in, calculation);
  case OP_UNPACK: {
    uint64_t width = type.bits / instruction->result_count;
    return a >> (width * calculation->index) & low_bits(width);
  }
  default:
    return a;
  }
}

// False after a division by zero.
static bool compute(const Calculation *calculation, const uint64_t in[MAX_SOURCES],
                    uint64_t *bits) {
  Op op = calculation->instruction->op;
  Type result = calculation->type;
  if ((op == OP_DIV || op == OP_REM) && extend(in[1], result) == 0) {
    return false;
  }
  result.bits = (uint8_t)(result.bits << (calculation->instruction->mode == MODE_WIDE));
  *bits = extend(compute_bits(calculation, in), result);
  return true;
}

typedef struct Lane {
  uint64_t in[MAX_SOURCES];
  uint32_t unknown; // a bit for each source
  uint32_t polled;
} Lane;

typedef enum State { KNOWN, POLLED, UNKNOWN } State;

static State compute_both_outcomes(const Calculation *calculation, const Lane *lane,
                                   uint64_t *bits) {
  int32_t poll = poll_of(lane->in[__builtin_ctz(lane->polled)]);
  uint64_t results[2];
  for (int success = 0; success < 2; success++) {
    Lane outcome = *lane;
    FOR_EACH_BIT(i, lane->polled) {
      if (poll_of(lane->in[i]) != poll) {
        return UNKNOWN;
      }
      outcome.in[i] = outcome_of(lane->in[i], success);
    }
    if (!compute(calculation, outcome.in, &results[success]) || results[success] > 0xffff) {
      return UNKNOWN;
    }
  }
  *bits = results[0] == results[1] ? results[0] : polled_bits(poll, results[0], results[1]);
  return results[0] == results[1] ? KNOWN : POLLED;
}

// The source that the result is, whatever the others are; or SPS_NONE.
static int deciding_source(const Calculation *calculation, const Lane *lane) {
  const Instruction *instruction = calculation->instruction;
  Op op = instruction->op;
  if (op == OP_MOV) {
    return 0;
  }
  if (op == OP_SELP && !(lane->unknown & 4)) {
    return !(lane->in[2] & 1);
  }
  if (op == OP_SELP) {
    return lane->unknown == 4 && lane->in[0] == lane->in[1] ? 0 : SPS_NONE;
  }
  if (op == OP_SETP) {
    uint32_t absorbing = (lane->in[2] & 1) ? FLAG_OR : FLAG_AND;
    return calculation->source_count == 3 && !(lane->unknown & 4) &&
                   (instruction->flags & absorbing)
               ? 2
               : SPS_NONE;
  }
  for (int i = 0; i < 2 && (op == OP_AND || op == OP_MUL || op == OP_OR); i++) {
    uint64_t absorbing = extend(op == OP_OR ? UINT64_MAX : 0, calculation->type);
    if (!(lane->unknown >> i & 1) && extend(lane->in[i], calculation->type) == absorbing) {
      return i;
    }
  }
  return SPS_NONE;
}

// Adding a number adds it to the name, as an offset in an address does.
static uint64_t name_result(const Calculation *calculation, const Lane *lane) {
  const Instruction *instruction = calculation->instruction;
  if (instruction->op == OP_ADD && calculation->type.bits == 64 && lane->unknown != 3) {
    return lane->in[0] + lane->in[1];
  }
  uint64_t name = (uint64_t)instruction->op << 32 | instruction->mode << 24 |
                  calculation->type.bits << 8 | calculation->type.is_signed << 4 |
                  calculation->index;
  for (int i = 0; i < calculation->source_count; i++) {
    name = mix_bits(name) + lane->in[i];
  }
  return mix_bits(name);
}

// `*blamed` receives the source whose cause the result inherits.
static State compute_lane(const Calculation *calculation, const Lane *lane, uint64_t *bits,
                          int *blamed) {
  if (lane->unknown == 0) {
    return compute(calculation, lane->in, bits) ? KNOWN : UNKNOWN;
  }
  int deciding = deciding_source(calculation, lane);
  if (deciding != SPS_NONE) {
    *bits = lane->in[deciding];
    if (!(lane->unknown >> deciding & 1)) {
      *bits = calculation->instruction->mode == MODE_WIDE ? 0 : *bits;
      return KNOWN;
    }
    *blamed = deciding;
    return (lane->polled >> deciding & 1) ? POLLED : UNKNOWN;
  }
  uint32_t beyond_polls = lane->unknown & ~lane->polled;
  *blamed = __builtin_ctz(beyond_polls ? beyond_polls : lane->unknown);
  *bits = name_result(calculation, lane);
  return beyond_polls ? UNKNOWN : compute_both_outcomes(calculation, lane, bits);
}

void evaluate_lanes(const Instruction *instruction, int32_t pc, int index,
                    const Value *const sources[MAX_SOURCES], uint32_t lanes, Value *result) {
  Calculation calculation = {instruction, index, 0, instruction->types[0]};
  bool uniform = true;
  bool is_from_launch = true;
  for (; calculation.source_count < MAX_SOURCES && sources[calculation.source_count];
       calculation.source_count++) {
    uniform &= sources[calculation.source_count]->uniform;
    is_from_launch &= is_known_or_from_launch(sources[calculation.source_count], lanes);
  }
  set_varied(result);
  result->is_from_launch = is_from_launch;
  FOR_EACH_BIT(number, uniform ? 1 : lanes) {
    Lane lane = {{0}, 0, 0};
    for (int i = 0; i < calculation.source_count; i++) {
      lane.in[i] = lane_bits(sources[i], number);
      lane.unknown |= (~sources[i]->known >> number & 1) << i;
      lane.polled |= (sources[i]->polled >> number & 1) << i;
    }
    uint64_t bits = 0;
    int blamed = SPS_NONE;
    State state = compute_lane(&calculation, &lane, &bits, &blamed);
    set_lane(result, number, bits, state == KNOWN);
    result->polled |= (uint32_t)(state == POLLED) << number;
    if (state != KNOWN) {
      result->cause = blamed == SPS_NONE ? (Cause){CAUSE_RESULT, pc, 0} : sources[blamed]->cause;
    }
  }
  if (uniform) {
    result->uniform = true;
    result->known = -result->known;
    result->polled = -result->polled;
  }
}
