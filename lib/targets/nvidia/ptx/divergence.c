// Which registers can differ between the lanes of a warp, and where that can keep lanes from an
// instruction at which others wait for them.
#include "targets/nvidia/ptx/facts.h"
#include "targets/nvidia/ptx/value.h"

enum { MAX_PASSES = 32, MAX_DECIDERS = 64, MAX_DISTANCE = 1 << 14, LANE_BITS = 5, ALL_BITS = 64 };

struct Divergence {
  uint8_t *spreads;  // by register: lanes differ only in this many of the lowest bits
  bool *meets_later; // by node: from there a lane can come to something that waits
  bool *is_parted;   // by instruction: only some of the lanes that will meet again may run it
  bool *meetings;
  bool *decides_meeting;
  bool changed;
};

static int spread_of(const Facts *facts, const Operand *operand) {
  const uint32_t *block = facts->launch->block;
  if (operand->kind == OPERAND_REGISTER) {
    int spread = facts->divergence->spreads[operand->index];
    return spread != 0 && operand->value != 0 ? ALL_BITS : spread;
  }
  if (operand->kind != OPERAND_SPECIAL) {
    return operand->kind == OPERAND_UNKNOWN && operand->value == 0 ? ALL_BITS : 0;
  }
  if (operand->index != SPECIAL_TID) {
    return operand->index == SPECIAL_LANEID ? LANE_BITS
                                            : (operand->index > SPECIAL_WARPID) * ALL_BITS;
  }
  uint32_t row = block[0] * (operand->value == 2 ? block[1] : 1);
  if (block[operand->value] == 1) {
    return 0;
  }
  return row == 0 || row % 32 != 0 ? ALL_BITS : (operand->value == 0) * LANE_BITS;
}

static int widest_source(const Facts *facts, const Instruction *instruction) {
  int widest = 0;
  for (int i = instruction->result_count; i < operand_count(instruction); i++) {
    widest = MAX(widest, spread_of(facts, &instruction->operands[i]));
  }
  return widest;
}

// Whether `operand` plus `offset` is one multiple of 2 to the power of `spread` in all lanes.
static bool is_above(Facts *facts, const Instruction *instruction, const Operand *operand,
                     int offset, int spread) {
  Bounds bounds = bounds_of(facts, instruction, operand);
  if (offset != 0) {
    return is_constant(bounds) && (((uint64_t)bounds.least + 1) & ((1ULL << spread) - 1)) == 0;
  }
  return spread_of(facts, operand) == 0 && bounds.zeros >= spread;
}

static int spread_of_comparison(Facts *facts, const Instruction *instruction, int widest) {
  Mode mode = instruction->mode;
  const Operand *left = argument(instruction, 1);
  const Operand *right = argument(instruction, 2);
  bool is_strict = mode == MODE_LT || mode == MODE_GE;
  bool is_whole = mode > MODE_NE && instruction->argument_count == 3 &&
                  (is_above(facts, instruction, right, !is_strict, widest) ||
                   is_above(facts, instruction, left, is_strict, widest));
  return is_whole ? 0 : ALL_BITS;
}

// The number of a warp is what is left of a thread's number above the lane's bits.
static int narrow_spread(Facts *facts, const Instruction *instruction, int widest) {
  const Operand *sources = &instruction->operands[instruction->result_count];
  bool has_second = instruction->argument_count > 2;
  Bounds second = bounds_of(facts, instruction, &sources[has_second]);
  switch (instruction->op) {
  case OP_MOV:
  case OP_CVT:
  case OP_OR:
  case OP_XOR:
    return widest;
  case OP_AND:
    return is_above(facts, instruction, &sources[1], 0, widest) ? 0 : widest;
  case OP_SHR:
  case OP_BFE:
    return is_constant(second) && second.least >= widest &&
                   spread_of(facts, &sources[instruction->argument_count - 2]) == 0
               ? 0
               : ALL_BITS;
  case OP_DIV:
    return is_above(facts, instruction, &sources[1], 0, widest) &&
                   bounds_of(facts, instruction, sources).least >= 0
               ? 0
               : ALL_BITS;
  case OP_ADD:
    return is_above(facts, instruction, &sources[0], 0, widest) ||
                   is_above(facts, instruction, &sources[1], 0, widest)
               ? widest
               : ALL_BITS;
  case OP_MAD:
    return spread_of(facts, &sources[0]) + spread_of(facts, &sources[1]) == 0 &&
                   instruction->mode != MODE_HIGH &&
                   bounds_of(facts, instruction, sources).zeros + second.zeros >= widest
               ? widest
               : ALL_BITS;
  case OP_SETP:
    return spread_of_comparison(facts, instruction, widest);
  default:
    return ALL_BITS;
  }
}

static bool is_broadcast(Facts *facts, const Instruction *shuffle) {
  Bounds clamp = bounds_of(facts, shuffle, argument(shuffle, 3));
  return shuffle->mode == MODE_INDEX && spread_of(facts, argument(shuffle, 2)) == 0 &&
         is_constant(clamp) && clamp.least == 31;
}

static bool takes_carry(const Instruction *instruction) {
  Span name = instruction->name;
  return span_starts(name, "addc") || span_starts(name, "subc") || span_starts(name, "madc");
}

static int spread_of_result(Facts *facts, const Instruction *instruction) {
  Op op = instruction->op;
  int widest = widest_source(facts, instruction);
  bool is_alike = widest == 0;
  if (is_arithmetic(op)) {
    return widest == 0 || widest == ALL_BITS ? widest : narrow_spread(facts, instruction, widest);
  }
  if (op == OP_VOTE || op == OP_REDUX || (op == OP_SHUFFLE && is_broadcast(facts, instruction))) {
    is_alike = spread_of(facts, argument(instruction, mask_argument(instruction))) == 0;
  } else if (op == OP_ELECT || op == OP_ALIGNED || op == OP_GMMA || op == OP_ARRIVE ||
             (op == OP_SHUFFLE && instruction->result_count > 1) ||
             instruction->callee.length != 0 || is_atomic(instruction) ||
             takes_carry(instruction) || may_touch_stack(facts->flow, instruction)) {
    is_alike = false;
  }
  return is_alike || op == OP_BAR_SYNC ? 0 : ALL_BITS;
}

static bool has_varying_choice(const Facts *facts, int32_t pc) {
  const Instruction *instruction = &facts->flow->kernel->code.items[pc];
  return spread_of(facts, &instruction->guard) != 0 ||
         (instruction->op == OP_SWITCH && spread_of(facts, instruction->operands) != 0);
}

// Lanes that only go on to exit are awaited nowhere.
static bool both_ways_wait(const Facts *facts, int32_t branch) {
  const Lists *successors = &facts->flow->successors;
  int32_t ways = 0;
  for (int32_t i = successors->starts[branch]; i < successors->starts[branch + 1]; i++) {
    ways += facts->divergence->meets_later[successors->items[i]];
  }
  return ways > 1;
}

static bool parts_lanes(const Facts *facts, int32_t branch) {
  return has_varying_choice(facts, branch) && both_ways_wait(facts, branch);
}

static void visit(Facts *facts, int32_t pc) {
  const Flow *flow = facts->flow;
  Divergence *divergence = facts->divergence;
  const Instruction *instruction = &flow->kernel->code.items[pc];
  for (int32_t i = flow->deciders.starts[pc];
       i < flow->deciders.starts[pc + 1] && !divergence->is_parted[pc]; i++) {
    int32_t branch = flow->deciders.items[i];
    divergence->is_parted[pc] = divergence->is_parted[branch] || parts_lanes(facts, branch);
    divergence->changed |= divergence->is_parted[pc];
  }
  if (instruction->result_count == 0) {
    return;
  }
  int spread = has_varying_choice(facts, pc) ? ALL_BITS : spread_of_result(facts, instruction);
  for (int i = 0; i < instruction->result_count; i++) {
    int32_t number = instruction->operands[i].index;
    if (instruction->operands[i].kind == OPERAND_REGISTER) {
      bool merges = flow->definitions.starts[number + 1] - flow->definitions.starts[number] > 1;
      uint8_t wider = (uint8_t)MAX(divergence->spreads[number],
                                   merges && divergence->is_parted[pc] ? ALL_BITS : spread);
      divergence->changed |= wider != divergence->spreads[number];
      divergence->spreads[number] = wider;
    }
  }
}

// Marks all that the lists lead to from the marked nodes.
static void spread_marks(const Facts *facts, const Lists *lists, bool *marks) {
  IntVec work = {0};
  for (int32_t pc = 0; pc < facts->flow->end; pc++) {
    if (marks[pc]) {
      VEC_PUSH(facts->arena, &work, pc);
    }
  }
  while (work.count > 0) {
    int32_t pc = VEC_POP(&work);
    for (int32_t i = lists->starts[pc]; i < lists->starts[pc + 1]; i++) {
      if (!marks[lists->items[i]]) {
        marks[lists->items[i]] = true;
        VEC_PUSH(facts->arena, &work, lists->items[i]);
      }
    }
  }
}

// Whether the same way out of the branch, which decides `later`, leads to `from` and on to `later`.
static bool decides_both(const Flow *flow, int32_t branch, int32_t from, int32_t later) {
  const Lists *deciders = &flow->deciders;
  int32_t distance = flow->depths[from] - flow->depths[later];
  if (distance > MAX_DISTANCE ||
      !contains_node(deciders->items + deciders->starts[from],
                     deciders->items + deciders->starts[from + 1], branch)) {
    return false;
  }
  while (distance-- > 0) {
    from = flow->joins[from];
  }
  return from == later;
}

// Whether all lanes that run `from` together also come to `pc`, but for those that the choice at
// `steering` turns away.
static bool keeps_lanes_together(const Facts *facts, int32_t from, int32_t pc, int32_t steering) {
  const Lists *deciders = &facts->flow->deciders;
  int32_t found[MAX_DECIDERS] = {pc};
  for (int32_t count = 1, next = 0; next < count; next++) {
    if (found[next] != steering && has_varying_choice(facts, found[next]) &&
        (next == 0 || both_ways_wait(facts, found[next]))) {
      return false;
    }
    for (int32_t i = deciders->starts[found[next]]; i < deciders->starts[found[next] + 1]; i++) {
      int32_t branch = deciders->items[i];
      if (contains_node(found, found + count, branch) ||
          decides_both(facts->flow, branch, from, found[next])) {
        continue;
      }
      if (count == MAX_DECIDERS) {
        return false;
      }
      found[count++] = branch;
    }
  }
  return true;
}

// Whether the member mask names just the lanes that come to the instruction together.
static bool names_present_lanes(Facts *facts, int32_t pc) {
  const Flow *flow = facts->flow;
  const Instruction *code = flow->kernel->code.items;
  const Instruction *source =
      original_writer(flow, &code[pc], argument(&code[pc], mask_argument(&code[pc])));
  bool is_inverted = source && source->op == OP_NOT;
  source = is_inverted ? original_writer(flow, source, argument(source, 1)) : source;
  if (!source) {
    return false;
  }
  int32_t from = (int32_t)(source - code);
  if (source->op != OP_VOTE || source->mode != MODE_BALLOT) {
    return !is_inverted && (source->op == OP_MATCH || span_starts(source->name, "activemask")) &&
           keeps_lanes_together(facts, from, pc, SPS_NONE);
  }
  Bounds voters = bounds_of(facts, source, argument(source, mask_argument(source)));
  bool is_whole = is_constant(voters) && (uint32_t)voters.least == ALL_LANES;
  int32_t steering = find_steering_choice(flow, source, is_inverted, pc);
  return steering != SPS_NONE && (!is_inverted || is_whole) &&
         keeps_lanes_together(facts, from, pc, steering);
}

static const Divergence *analyse(Facts *facts) {
  const Flow *flow = facts->flow;
  Arena *arena = facts->arena;
  if (facts->divergence) {
    return facts->divergence;
  }
  Divergence *divergence = facts->divergence = NEW_ARRAY(arena, Divergence, 1);
  *divergence =
      (Divergence){ZERO_ARRAY(arena, uint8_t, flow->kernel->register_count),
                   ZERO_ARRAY(arena, bool, flow->end + 1), ZERO_ARRAY(arena, bool, flow->end),
                   NEW_ARRAY(arena, bool, flow->end), .changed = true};
  for (int32_t pc = 0; pc < flow->end; pc++) {
    const Instruction *instruction = &flow->kernel->code.items[pc];
    divergence->meets_later[pc] =
        gathers_lanes(instruction) || touches_barrier(instruction->op) || flow->spins[pc];
  }
  spread_marks(facts, &flow->predecessors, divergence->meets_later);
  for (int pass = 0; divergence->changed && pass < MAX_PASSES; pass++) {
    divergence->changed = false;
    for (int32_t pc = 0; pc < flow->end; pc++) {
      visit(facts, pc);
    }
  }
  if (divergence->changed) {
    memset(divergence->spreads, ALL_BITS, (size_t)flow->kernel->register_count);
  }
  for (int32_t pc = 0; pc < flow->end; pc++) {
    const Instruction *instruction = &flow->kernel->code.items[pc];
    divergence->meetings[pc] = gathers_lanes(instruction) && !(has_member_mask(instruction->op) &&
                                                               names_present_lanes(facts, pc));
  }
  divergence->decides_meeting = COPY_ARRAY(arena, bool, divergence->meetings, flow->end);
  spread_marks(facts, &flow->deciders, divergence->decides_meeting);
  return divergence;
}

bool is_meeting(Facts *facts, int32_t pc) {
  return gathers_lanes(&facts->flow->kernel->code.items[pc]) && analyse(facts)->meetings[pc];
}

bool can_strand_lanes(Facts *facts, int32_t pc) {
  const Divergence *divergence = analyse(facts);
  if (!divergence->decides_meeting[pc] || !has_varying_choice(facts, pc)) {
    return false;
  }
  return divergence->meetings[pc] ? divergence->meets_later[pc + 1] : both_ways_wait(facts, pc);
}
