// The range and the alignment of each register, from the instructions that write it.
#include "targets/nvidia/ptx/facts.h"
#include "targets/nvidia/ptx/value.h"

enum { MAX_DEPTH = 64, MAX_DEFINITIONS = 8, MOST_THREADS = 1024 };

#define FAR ((int64_t)1 << 61)

static const Bounds UNBOUNDED = {INT64_MIN, INT64_MAX, 0, SPS_NONE};

Facts facts_create(Arena *arena, const Flow *flow, const Launch *launch) {
  int32_t count = flow->end;
  return (Facts){arena, flow, launch, NEW_ARRAY(arena, Bounds, count),
                 .has_bounds = ZERO_ARRAY(arena, bool, count)};
}

static Bounds between(int64_t least, int64_t most) {
  if (least == most) {
    return (Bounds){least, most, least ? (uint8_t)__builtin_ctzll((uint64_t)least) : 64, SPS_NONE};
  }
  return least < 0 ? UNBOUNDED : (Bounds){MIN(least, FAR - 1), MIN(most, FAR), 0, SPS_NONE};
}

static Bounds exactly(uint64_t bits) { return between((int64_t)bits, (int64_t)bits); }
static bool is_natural(Bounds bounds) { return bounds.least >= 0 && bounds.most <= FAR; }

static Bounds of_special(const Launch *launch, const Operand *operand) {
  uint32_t threads = launch->block[operand->value];
  uint32_t blocks = launch->grid[operand->value];
  switch (operand->index) {
  case SPECIAL_TID:
    return between(0, (threads ? threads : MOST_THREADS) - 1);
  case SPECIAL_NTID:
    return threads ? exactly(threads) : between(1, MOST_THREADS);
  case SPECIAL_NCTAID:
    return blocks ? exactly(blocks) : between(1, INT32_MAX);
  case SPECIAL_CTAID:
  case SPECIAL_CLUSTERID:
    return between(0, INT32_MAX);
  case SPECIAL_NCLUSTERID:
    return between(1, INT32_MAX);
  case SPECIAL_CLUSTER_NCTAID:
  case SPECIAL_CLUSTER_SIZE:
    return between(1, MAX_RANKS);
  default:
    return operand->index <= SPECIAL_WARPID ? between(0, 31) : UNBOUNDED;
  }
}

static Bounds either(Bounds a, Bounds b) {
  Bounds both = between(MIN(a.least, b.least), MAX(a.most, b.most));
  both.zeros = MIN(a.zeros, b.zeros);
  both.variable = a.variable == SPS_NONE || b.variable == SPS_NONE || a.variable == b.variable
                      ? MAX(a.variable, b.variable)
                      : SPS_NONE;
  return both;
}

static Bounds sum(Bounds a, Bounds b) {
  bool are_near = MIN(a.least, b.least) >= -FAR && MAX(a.most, b.most) <= FAR;
  Bounds total = are_near ? between(a.least + b.least, a.most + b.most) : UNBOUNDED;
  total.zeros = MAX(total.zeros, MIN(a.zeros, b.zeros));
  total.variable = MAX(a.variable, b.variable);
  return total;
}

static int64_t times(int64_t a, int64_t b) { return a != 0 && b > FAR / a ? FAR : a * b; }

static Bounds product(Bounds a, Bounds b) {
  Bounds total = is_natural(a) && is_natural(b)
                     ? between(MIN(times(a.least, b.least), FAR - 1), times(a.most, b.most))
                     : UNBOUNDED;
  total.zeros = (uint8_t)MIN(a.zeros + b.zeros, 64);
  return total;
}

static Bounds quotient(Bounds a, Bounds b) {
  return is_natural(a) && b.least > 0 ? between(a.least / b.most, a.most / b.least) : UNBOUNDED;
}

static Bounds power_of_two(Bounds count) {
  return count.least >= 0 && count.most < 61 && is_constant(count) ? exactly(1ULL << count.least)
                                                                   : UNBOUNDED;
}

static int64_t all_bits_up_to(int64_t most) {
  return most == 0 ? 0 : (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)most));
}

// A constant that only clears high bits that are not set, or low ones, keeps the order of values.
static Bounds masked(Bounds a, Bounds b) {
  if (is_constant(a)) {
    Bounds constant = a;
    a = b;
    b = constant;
  }
  Bounds result = UNBOUNDED;
  int64_t spread = is_natural(a) ? all_bits_up_to(a.least ^ a.most) : -1;
  if (is_constant(b) && spread >= 0 &&
      ((b.least | (int64_t)((uint64_t)b.least - 1)) & spread) == spread) {
    result = between(a.least & b.least, a.most & b.least);
    result.variable = a.variable;
  } else if (is_natural(a) || is_natural(b)) {
    result = between(0, MIN(is_natural(a) ? a.most : FAR, is_natural(b) ? b.most : FAR));
  }
  result.zeros = MAX(result.zeros, MAX(a.zeros, b.zeros));
  return result;
}

// `or` and `xor` change only the bits that the smaller operand has.
static Bounds blended(Bounds a, Bounds b) {
  Bounds result = UNBOUNDED;
  if (is_natural(a) && is_natural(b)) {
    Bounds large = a.most > b.most ? a : b;
    int64_t bits = all_bits_up_to(MIN(a.most, b.most));
    result = between(large.least & ~bits, MIN(large.most | bits, a.most + b.most));
  }
  result.zeros = MIN(a.zeros, b.zeros);
  result.variable = MAX(a.variable, b.variable);
  return result;
}

static Bounds difference(Bounds a, Bounds b) {
  Bounds result =
      is_natural(a) && is_natural(b) ? between(a.least - b.most, a.most - b.least) : UNBOUNDED;
  result.zeros = MIN(a.zeros, b.zeros);
  result.variable = b.variable == SPS_NONE ? a.variable : SPS_NONE;
  return result;
}

static Bounds estimate(const Instruction *instruction, const Bounds in[MAX_SOURCES]) {
  Bounds a = in[0];
  Bounds b = in[1];
  switch (instruction->op) {
  case OP_CVT:
    return instruction->types[1].bits >= 32 || (a.least >= 0 && a.most < 128) ? a : UNBOUNDED;
  case OP_MOV:
  case OP_CVTA:
  case OP_MAPA:
    return a;
  case OP_ADD:
    return sum(a, b);
  case OP_SUB:
    return difference(a, b);
  case OP_NEG:
    return (Bounds){INT64_MIN, INT64_MAX, a.zeros, SPS_NONE};
  case OP_MUL:
  case OP_MAD:
    return instruction->mode == MODE_HIGH ? UNBOUNDED : sum(product(a, b), in[2]);
  case OP_SHL:
    return product(a, power_of_two(b));
  case OP_SHR:
    return quotient(a, power_of_two(b));
  case OP_DIV:
    return quotient(a, b);
  case OP_REM:
    return b.least > 0 && (is_natural(a) || !instruction->types[0].is_signed)
               ? between(0, b.most - 1)
               : UNBOUNDED;
  case OP_BFE:
    return !instruction->types[0].is_signed && in[2].least >= 0 && in[2].most < 32
               ? between(0, (1LL << in[2].most) - 1)
               : UNBOUNDED;
  case OP_AND:
    return masked(a, b);
  case OP_OR:
  case OP_XOR:
    return blended(a, b);
  case OP_MAX:
    return instruction->types[0].is_signed ? between(MAX(a.least, b.least), MAX(a.most, b.most))
                                           : either(a, b);
  case OP_MIN:
  case OP_SELP:
    return either(a, b);
  default:
    return UNBOUNDED;
  }
}

// NOLINTBEGIN(misc-no-recursion): at most MAX_DEPTH deep
// An address in shared memory is its offset, whatever its window and its rank.
static Bounds of_arithmetic(Facts *facts, const Instruction *instruction) {
  Op op = instruction->op;
  Bounds in[MAX_SOURCES];
  Value rooms[MAX_SOURCES];
  const Value *sources[MAX_SOURCES] = {NULL};
  bool folds = op != OP_CVTA && op != OP_MAPA && op != OP_GET_RANK;
  int64_t widest = 0;
  Type type = {instruction->types[0].bits, true};
  for (int i = 0; i < MAX_SOURCES; i++) {
    bool exists = 1 + i < operand_count(instruction);
    in[i] = exists ? bounds_of(facts, instruction, &instruction->operands[1 + i]) : exactly(0);
    sources[i] = exists ? set_known(&rooms[i], (uint64_t)in[i].least) : NULL;
    folds &= is_constant(in[i]);
    widest = MAX(widest, in[i].most);
  }
  type.bits = (uint8_t)(type.bits << (instruction->mode == MODE_WIDE));
  Bounds result = estimate(instruction, in);
  if (folds) {
    Value value;
    evaluate_lanes(instruction, 0, 0, sources, 1, &value);
    int32_t variable = result.variable;
    result = value.known ? exactly(extend(value.bits[0], type)) : UNBOUNDED;
    result.variable = variable;
  } else if (!is_constant(result) && type.bits < 64 && result.most >> (type.bits - 1) != 0) {
    bool keeps_least = type.bits == 32 && widest >= INT32_MAX && (op <= OP_MAX || op == OP_SHL) &&
                       result.least >= 0 && result.least < INT32_MAX;
    result.least = keeps_least ? result.least : INT64_MIN;
    result.most = keeps_least ? INT32_MAX : INT64_MAX;
  }
  return result;
}

static Bounds work_out(Facts *facts, const Instruction *instruction) {
  if (instruction->op == OP_SHUFFLE && instruction->result_count == 1) {
    return bounds_of(facts, instruction, argument(instruction, 1));
  }
  if (instruction->result_count != 1) {
    return UNBOUNDED;
  }
  if (instruction->op == OP_LOAD_PARAM) {
    Bounds address = bounds_of(facts, instruction, argument(instruction, 1));
    const Given *given =
        is_constant(address) ? find_given(&facts->launch->params, (uint32_t)address.least) : NULL;
    return given ? exactly(extend(given->value, instruction->types[0])) : UNBOUNDED;
  }
  return is_arithmetic(instruction->op) ? of_arithmetic(facts, instruction) : UNBOUNDED;
}

// A result that depends on itself finds itself unbounded.
Bounds bounds_of_result(Facts *facts, const Instruction *instruction) {
  ptrdiff_t pc = instruction - facts->flow->kernel->code.items;
  if (!facts->has_bounds[pc]) {
    facts->has_bounds[pc] = true;
    facts->bounds[pc] = UNBOUNDED;
    Bounds bounds = ++facts->depth < MAX_DEPTH ? work_out(facts, instruction) : UNBOUNDED;
    facts->bounds[pc] = bounds;
    facts->depth--;
  }
  return facts->bounds[pc];
}

static bool is_natural_step(Facts *facts, const Instruction *sum) {
  const Operand *step = &sum->operands[2];
  const Instruction *writer = reaching_writer(facts->flow, sum, step, NULL);
  if (step->kind == OPERAND_REGISTER && !writer) {
    return false;
  }
  Bounds bounds = bounds_of(facts, sum, step);
  return is_natural(bounds) && bounds.least < INT32_MAX && bounds.variable == SPS_NONE;
}

// Whether `writer` only adds what is not negative to the register's own value.
static bool only_raises(Facts *facts, const Instruction *writer, int32_t number) {
  for (int links = 0; writer && links < MAX_DEFINITIONS; links++) {
    const Operand *sources = &writer->operands[1];
    if (writer->op != OP_MOV && (writer->op != OP_ADD || !is_natural_step(facts, writer))) {
      return false;
    }
    if (sources[0].kind == OPERAND_REGISTER && sources[0].index == number) {
      return true;
    }
    writer = reaching_writer(facts->flow, writer, sources, NULL);
  }
  return false;
}

static Bounds of_register(Facts *facts, const Instruction *reader, const Operand *operand) {
  const Flow *flow = facts->flow;
  int32_t number = operand->index;
  const int32_t *writers = &flow->definitions.items[flow->definitions.starts[number]];
  int32_t count = flow->definitions.starts[number + 1] - flow->definitions.starts[number];
  const Instruction *writer = reaching_writer(flow, reader, operand, NULL);
  if (writer) {
    return bounds_of_result(facts, writer);
  }
  Bounds bounds = UNBOUNDED;
  bool is_first = true;
  bool rises = false;
  for (int32_t i = 0; i < count && count <= MAX_DEFINITIONS && facts->depth < MAX_DEPTH; i++) {
    writer = &flow->kernel->code.items[writers[i]];
    if (only_raises(facts, writer, number)) {
      rises = true;
    } else {
      bounds = is_first ? bounds_of_result(facts, writer)
                        : either(bounds, bounds_of_result(facts, writer));
      is_first = false;
    }
  }
  if (rises) {
    bounds = (Bounds){is_natural(bounds) ? bounds.least : INT64_MIN,
                      is_natural(bounds) ? FAR : INT64_MAX, 0, bounds.variable};
  }
  return bounds;
}

static Bounds in_variable(const Variables *shared, Bounds address) {
  const Variable *variable = variable_at(shared, (uint32_t)address.least);
  address.variable = variable ? (int32_t)(variable - shared->items) : SPS_NONE;
  return address;
}

Bounds bounds_of(Facts *facts, const Instruction *reader, const Operand *operand) {
  Bounds bounds = exactly((uint64_t)operand->value);
  if (operand->negated) {
    return UNBOUNDED;
  }
  switch (operand->kind) {
  case OPERAND_NUMBER:
    return bounds;
  case OPERAND_SHARED:
    return in_variable(&facts->flow->kernel->shared, bounds);
  case OPERAND_SPECIAL:
    return of_special(facts->launch, operand);
  case OPERAND_REGISTER:
    return operand->value ? sum(of_register(facts, reader, operand), bounds)
                          : of_register(facts, reader, operand);
  default:
    return UNBOUNDED;
  }
}
// NOLINTEND(misc-no-recursion)
