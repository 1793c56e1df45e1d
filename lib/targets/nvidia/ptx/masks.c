// Which lanes a member mask names, on every path.
#include "targets/nvidia/ptx/facts.h"
#include "targets/nvidia/ptx/value.h"

enum { MAX_MASK_DEPTH = 5, MAX_STRETCH = 256, MAX_REGION = 512 };

// Masks that follow from the lane's number --------------------------------------------------------

// NOLINTBEGIN(misc-no-recursion): at most MAX_MASK_DEPTH deep
// Works out an operand that depends only on the lane's number; it is unknown otherwise.
static const Value *value_by_lane(Facts *facts, const Instruction *reader, const Operand *operand,
                                  int depth, Value *room) {
  Bounds bounds = bounds_of(facts, reader, operand);
  const Instruction *writer = reaching_writer(facts->flow, reader, operand, NULL);
  if (is_constant(bounds)) {
    return set_known(room, (uint64_t)bounds.least);
  }
  set_unknown(room, 0, (Cause){0});
  if (operand->kind == OPERAND_SPECIAL && operand->index == SPECIAL_LANEID) {
    set_varied(room);
    FOR_EACH_BIT(lane, ALL_LANES) { set_lane(room, lane, lane, true); }
  } else if (writer && is_arithmetic(writer->op) && writer->result_count == 1 &&
             depth < MAX_MASK_DEPTH && !operand->negated && operand->value == 0) {
    Value rooms[MAX_SOURCES];
    const Value *sources[MAX_SOURCES] = {NULL};
    for (int i = 0; i < MAX_SOURCES && 1 + i < operand_count(writer); i++) {
      sources[i] = value_by_lane(facts, writer, &writer->operands[1 + i], depth + 1, &rooms[i]);
    }
    evaluate_lanes(writer, 0, 0, sources, ALL_LANES, room);
  }
  return room;
}
// NOLINTEND(misc-no-recursion)

// Whether the masks cut the warp into tiles, each of whose lanes names just that tile.
static bool tiles_the_warp(const Value *masks) {
  bool holds = masks->known == ALL_LANES;
  FOR_EACH_BIT(lane, holds ? ALL_LANES : 0) {
    uint32_t tile = (uint32_t)lane_bits(masks, lane);
    holds &= (tile >> lane & 1) != 0;
    FOR_EACH_BIT(member, tile) { holds &= (uint32_t)lane_bits(masks, member) == tile; }
  }
  return holds;
}

uint32_t meeting_mask(Facts *facts, int32_t pc) {
  const Instruction *instruction = &facts->flow->kernel->code.items[pc];
  if (!has_member_mask(instruction->op)) {
    return ALL_LANES;
  }
  Value room;
  const Value *masks = value_by_lane(facts, instruction,
                                     argument(instruction, mask_argument(instruction)), 0, &room);
  if (masks->uniform) {
    return masks->known & (uint32_t)masks->bits[0];
  }
  return tiles_the_warp(masks) ? ALL_LANES : 0;
}

// Masks made by a ballot --------------------------------------------------------------------------
// One names the lanes that are present if its own test is what sends them to the instruction.
// Compilers often make that test twice, the second time reversed.

// An operand as it stands at some place in a stretch of code that has one way in, at `first`.
typedef struct Version {
  Operand operand;
  const Instruction *writer; // NULL if it comes from before the stretch
} Version;

// `left` stands to `right` as `mode` says. With MODE_NONE, `left` is a predicate.
typedef struct Test {
  Mode mode;
  Version left;
  Version right;
  Type type;
  Span qualifiers; // of a comparison of floats
  bool negated;
} Test;

static bool only_follows_previous(const Flow *flow, int32_t pc) {
  const Lists *predecessors = &flow->predecessors;
  return pc > 0 && pc < flow->end && predecessors->starts[pc + 1] - predecessors->starts[pc] == 1 &&
         predecessors->items[predecessors->starts[pc]] == pc - 1;
}

static Version version_of(const Instruction *first, const Instruction *reader,
                          const Operand *operand) {
  Version version = {{operand->kind, false, operand->index, operand->value}, NULL};
  while (operand->kind == OPERAND_REGISTER && !version.writer && reader > first) {
    reader--;
    version.writer = writes_register(reader, operand->index) ? reader : NULL;
  }
  return version;
}

static bool is_same_version(const Version *a, const Version *b) {
  bool can_change = a->operand.kind == OPERAND_UNKNOWN || a->operand.kind == OPERAND_CLOCK;
  return a->operand.kind == b->operand.kind && a->operand.index == b->operand.index &&
         a->operand.value == b->operand.value && a->writer == b->writer && !can_change;
}

// Leaves only MODE_EQ and MODE_LT, with a number on the right.
static void normalise_integers(Test *test) {
  bool swaps = test->mode == MODE_GT || test->mode == MODE_LE;
  test->negated ^= test->mode == MODE_NE || test->mode == MODE_GE || test->mode == MODE_LE;
  test->mode = test->mode <= MODE_NE ? MODE_EQ : MODE_LT;
  test->type.is_signed &= test->mode == MODE_LT;
  Version *left = swaps ? &test->right : &test->left;
  int64_t number = left->operand.value;
  if (test->mode == MODE_LT && left->operand.kind == OPERAND_NUMBER && number >= 0 &&
      number < INT16_MAX) {
    left->operand.value++;
    test->negated ^= true;
    swaps ^= true;
  }
  if (swaps) {
    Version right = test->left;
    test->left = test->right;
    test->right = right;
  }
}

// A test that also holds for NaN is the opposite of one that does not.
static bool read_float_test(const Instruction *comparison, Test *test) {
  static const char *const OPPOSITES[] = {[MODE_EQ] = "neu", [MODE_NE] = "equ", [MODE_LT] = "geu",
                                          [MODE_LE] = "gtu", [MODE_GT] = "leu", [MODE_GE] = "ltu"};
  test->qualifiers = comparison->name;
  span_cut(&test->qualifiers, '.');
  Span word = span_cut(&test->qualifiers, '.');
  for (Mode mode = MODE_EQ; mode <= MODE_GE; mode++) {
    if (span_is(word, OPPOSITES[mode])) {
      test->mode = mode;
      test->negated ^= true;
    }
  }
  return test->mode != MODE_NONE;
}

static Test test_of(const Instruction *first, const Instruction *reader, const Operand *predicate) {
  Test plain = {.left = version_of(first, reader, predicate), .negated = predicate->negated};
  const Instruction *writer = NULL;
  while ((writer = plain.left.writer) && writer->guard.kind == OPERAND_SINK &&
         (writer->op == OP_MOV || writer->op == OP_NOT)) {
    plain.left = version_of(first, writer, &writer->operands[1]);
    plain.negated ^= (writer->op == OP_NOT) != writer->operands[1].negated;
  }
  if (!writer || writer->guard.kind != OPERAND_SINK || !span_starts(writer->name, "setp.") ||
      operand_count(writer) != 3 || writer->argument_count != 3) {
    return plain;
  }
  Test test = {writer->mode, version_of(first, writer, argument(writer, 1)),
               version_of(first, writer, argument(writer, 2)), writer->types[0],
               .negated = plain.negated};
  if (writer->op == OP_SETP) {
    normalise_integers(&test);
  }
  return writer->op == OP_SETP || read_float_test(writer, &test) ? test : plain;
}

static bool is_same_test(const Test *a, const Test *b) {
  return a->mode == b->mode && is_same_version(&a->left, &b->left) &&
         (a->mode == MODE_NONE ||
          (is_same_version(&a->right, &b->right) && a->type.bits == b->type.bits &&
           a->type.is_signed == b->type.is_signed && span_equal(a->qualifiers, b->qualifiers)));
}

// Whether every way to `pc` last left the branch for `side`.
static bool is_only_reached_by(const Flow *flow, int32_t pc, int32_t branch, int32_t side) {
  const Lists *predecessors = &flow->predecessors;
  int32_t region[MAX_REGION] = {pc};
  for (int32_t count = 1, next = 0; next < count; next++) {
    int32_t node = region[next];
    if (node == 0) {
      return false;
    }
    for (int32_t i = predecessors->starts[node]; i < predecessors->starts[node + 1]; i++) {
      int32_t before = predecessors->items[i];
      if (before == branch ? node != side : count == MAX_REGION) {
        return false;
      }
      if (before != branch && !contains_node(region, region + count, before)) {
        region[count++] = before;
      }
    }
  }
  return true;
}

int32_t find_steering_choice(const Flow *flow, const Instruction *ballot, bool is_inverted,
                             int32_t pc) {
  const Instruction *code = flow->kernel->code.items;
  int32_t first = (int32_t)(ballot - code);
  int32_t choice = first;
  for (; choice != pc && !is_jump(code[choice].op); choice++) {
    if (!only_follows_previous(flow, choice + 1) || choice - first == MAX_STRETCH) {
      return SPS_NONE;
    }
  }
  while (only_follows_previous(flow, first) && choice - first < MAX_STRETCH) {
    first--;
  }
  Test voted = test_of(&code[first], ballot, argument(ballot, 1));
  Test chosen = test_of(&code[first], &code[choice], &code[choice].guard);
  bool members_pass = (voted.negated == chosen.negated) != is_inverted;
  if (code[choice].guard.kind != OPERAND_REGISTER || !is_same_test(&voted, &chosen)) {
    return SPS_NONE;
  }
  if (choice == pc) {
    return members_pass ? choice : SPS_NONE;
  }
  int32_t jumped = code[choice].targets[0];
  return code[choice].op == OP_BRANCH && jumped != choice + 1 &&
                 is_only_reached_by(flow, pc, choice, members_pass ? jumped : choice + 1)
             ? choice
             : SPS_NONE;
}
