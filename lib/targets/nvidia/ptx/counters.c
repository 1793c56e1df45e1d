// A counter moves one way on every trip: by a step, by doubling, or as a clock or a ticket does.
#include "targets/nvidia/ptx/loop.h"
#include "targets/nvidia/ptx/value.h"

enum { MAX_LINKS = 16, MAX_NESTING = 8, MAX_DOUBLED = 1 << 24, MAX_STRIDE = 1 << 24 };

typedef enum Motion { STAYS, RISES, FALLS, DOUBLES, ERRATIC } Motion;

// One instruction on the way from a counter to what is compared.
typedef struct Link {
  int32_t pc;
  const Operand *input;
  const Operand *term; // what it adds or subtracts, or NULL
  Motion motion;       // were it part of the cycle
  bool negates;
} Link;

typedef struct Counter {
  Link links[MAX_LINKS]; // from the comparison back
  int count;
  int cycle; // the links from this one on feed each other
  Motion motion;
} Counter;

static Motion reverse(Motion motion) {
  return motion == RISES || motion == FALLS ? RISES + FALLS - motion : motion;
}

static Motion motion_of_adding(Loop *loop, const Instruction *sum, const Operand *term) {
  Type type = sum->types[0];
  Bounds bounds = bounds_of(loop->facts, sum, term);
  int64_t least = is_constant(bounds)
                      ? (int64_t)extend((uint64_t)bounds.least, (Type){type.bits, true})
                      : bounds.least;
  if (is_constant(bounds) && least <= 0) {
    return least == 0 ? STAYS : FALLS;
  }
  return least > 0 ? RISES : ERRATIC;
}

static void read_sum(Loop *loop, const Instruction *sum, Link *link) {
  const Operand *operands = sum->operands;
  bool swapped = is_invariant(loop, sum, &operands[1]);
  link->input = &operands[1 + swapped];
  link->term = &operands[2 - swapped];
  link->negates = sum->op == OP_SUB && swapped;
  link->motion = link->negates ? ERRATIC : motion_of_adding(loop, sum, link->term);
  link->motion = sum->op == OP_SUB ? reverse(link->motion) : link->motion;
  link->input = is_invariant(loop, sum, link->term) ? link->input : NULL;
}

static void read_scaled_sum(Loop *loop, const Instruction *sum, Link *link) {
  const Operand *operands = sum->operands;
  bool is_fixed = is_invariant(loop, sum, &operands[1]) && is_invariant(loop, sum, &operands[2]);
  bool rises = sum->mode != MODE_HIGH && motion_of_adding(loop, sum, &operands[1]) == RISES &&
               motion_of_adding(loop, sum, &operands[2]) == RISES;
  link->input = is_fixed ? &operands[3] : NULL;
  link->term = &operands[1];
  link->motion = rises ? RISES : ERRATIC;
}

// nvcc saves a register by rebuilding x from x << k, as x * (1 - 2^k) + (x << k). curand_init has
// it.
static bool undoes_shift(Loop *loop, const Instruction *sum) {
  const Operand *operands = sum->operands;
  int32_t shifted = writer_in_loop(loop, sum, &operands[3]);
  int32_t changed = writer_in_loop(loop, sum, &operands[1]);
  if (shifted == SPS_NONE || changed == SPS_NONE || sum->mode == MODE_HIGH ||
      sum->mode == MODE_WIDE) {
    return false;
  }
  const Instruction *shift = &loop->code[shifted];
  if (shift->op != OP_SHL || !is_same_register(&shift->operands[1], &operands[1]) ||
      writer_in_loop(loop, shift, &operands[1]) != changed) {
    return false;
  }
  const Operand *count = &shift->operands[2];
  return count->kind == OPERAND_NUMBER && (uint64_t)count->value < 31 &&
         operands[2].kind == OPERAND_NUMBER && operands[2].value == 1 - (1 << count->value) &&
         !can_reach(loop, changed, (int32_t)(sum - loop->code), shifted);
}

// `input` is NULL if the instruction does not pass a counter on.
static Link read_link(Loop *loop, int32_t pc) {
  const Instruction *instruction = &loop->code[pc];
  Op op = instruction->op;
  Link link = {pc, .motion = STAYS};
  if (instruction->result_count != 1) {
    return link;
  }
  link.input = &instruction->operands[1];
  if (op == OP_ADD || op == OP_SUB) {
    read_sum(loop, instruction, &link);
  } else if (op == OP_MAD) {
    if (!undoes_shift(loop, instruction)) {
      read_scaled_sum(loop, instruction, &link);
    }
  } else if (op == OP_SHL) {
    Bounds count = bounds_of(loop->facts, instruction, &instruction->operands[2]);
    link.motion = is_constant(count) && count.least == 1 ? DOUBLES : ERRATIC;
  } else if (op != OP_MOV &&
             !(op == OP_CVT && MIN(instruction->types[0].bits, instruction->types[1].bits) >= 32)) {
    link.input = NULL;
  }
  return link;
}

static bool takes_ticket(Loop *loop, const Instruction *instruction) {
  return is_atomic(instruction) && span_find(instruction->name, ".add") &&
         is_invariant(loop, instruction, argument(instruction, 1)) &&
         motion_of_adding(loop, instruction, argument(instruction, 2)) == RISES &&
         !is_rewritten(loop, instruction);
}

// One lane often takes the ticket for its warp, and hands it round.
static bool yields_ticket(Loop *loop, int32_t pc) {
  const Instruction *instruction = &loop->code[pc];
  if (instruction->op != OP_SHUFFLE) {
    return takes_ticket(loop, instruction);
  }
  clear_nodes(&loop->causes);
  add_definitions(loop, &loop->causes, argument(instruction, 1));
  for (int32_t i = 0; i < loop->causes.members.count; i++) {
    if (takes_ticket(loop, &loop->code[loop->causes.members.items[i]])) {
      return true;
    }
  }
  return false;
}

static Motion motion_of_cycle(const Counter *counter) {
  Motion motion = STAYS;
  for (int i = counter->cycle; i < counter->count; i++) {
    Motion own = counter->links[i].motion;
    motion = motion == STAYS || own == STAYS || own == motion ? MAX(motion, own) : ERRATIC;
  }
  return motion;
}

// Follows the operand back until it meets itself, a clock or a ticket.
static Counter trace_counter(Loop *loop, const Instruction *reader, const Operand *operand) {
  Counter counter = {.motion = ERRATIC};
  while (operand && counter.count < MAX_LINKS) {
    int32_t pc = writer_in_loop(loop, reader, operand);
    if (operand->kind == OPERAND_CLOCK || (pc >= 0 && yields_ticket(loop, pc))) {
      counter.cycle = counter.count;
      counter.motion = RISES;
    }
    if (pc < 0 || counter.motion == RISES) {
      break;
    }
    for (counter.cycle = 0; counter.cycle < counter.count; counter.cycle++) {
      if (counter.links[counter.cycle].pc == pc) {
        counter.motion = motion_of_cycle(&counter);
        return counter;
      }
    }
    counter.links[counter.count] = read_link(loop, pc);
    reader = &loop->code[pc];
    operand = counter.links[counter.count++].input;
  }
  return counter;
}

// How what is compared moves.
static Motion motion_at_comparison(const Counter *counter) {
  Motion motion = counter->motion;
  for (int i = 0; i < counter->cycle && motion != ERRATIC; i++) {
    const Link *link = &counter->links[i];
    if (link->term ? motion == DOUBLES : link->motion != STAYS && link->motion != motion) {
      return ERRATIC;
    }
    motion = link->negates ? reverse(motion) : motion;
  }
  return motion;
}

// The instructions before the loop that give the counter its first value.
static IntVec find_starts(const Loop *loop, const Counter *counter) {
  const Lists *definitions = &loop->facts->flow->definitions;
  IntVec starts = {0};
  for (int link = counter->cycle; link < counter->count; link++) {
    int32_t number = loop->code[counter->links[link].pc].operands[0].index;
    for (int32_t i = definitions->starts[number];
         i < definitions->starts[number + 1] && starts.count <= MAX_LINKS; i++) {
      if (!loop->body.has[definitions->items[i]]) {
        VEC_PUSH(loop->facts->arena, &starts, definitions->items[i]);
      }
    }
  }
  starts.count = starts.count > MAX_LINKS ? 0 : starts.count;
  return starts;
}

static bool starts_small(Loop *loop, const Counter *counter) {
  IntVec starts = find_starts(loop, counter);
  bool holds = starts.count > 0;
  for (int32_t i = 0; holds && i < starts.count; i++) {
    Bounds start = bounds_of_result(loop->facts, &loop->code[starts.items[i]]);
    holds = start.least > 0 && start.most < MAX_DOUBLED;
  }
  return holds;
}

// What the counter gains on every trip, if that is a constant; else 0.
static uint64_t stride_of(Loop *loop, const Counter *counter, int32_t branch) {
  uint64_t stride = 0;
  for (int i = counter->cycle; i < counter->count; i++) {
    const Link *link = &counter->links[i];
    const Instruction *sum = &loop->code[link->pc];
    if (link->term) {
      Bounds term = bounds_of(loop->facts, sum, link->term);
      if (!is_constant(term) || sum->op == OP_MAD || has_cycle(loop, link->pc, branch)) {
        return 0;
      }
      stride += sum->op == OP_SUB ? -(uint64_t)term.least : (uint64_t)term.least;
    }
  }
  return stride;
}

// A counter that is tested for equality must not step over its bound: from wherever it starts, the
// distance must be a multiple of the powers of 2 in its stride.
static bool hits_bound(Loop *loop, const Counter *counter, const Instruction *comparison,
                       const Operand *bound, int32_t branch) {
  uint64_t stride = stride_of(loop, counter, branch);
  if (stride == 0 || stride % 2 == 1) {
    return stride != 0;
  }
  Residue distance = {.bits = __builtin_ctzll(stride)};
  uint64_t sign = 1;
  add_operand_residue(loop->facts, &distance, comparison, bound, -sign);
  for (int i = 0; i < counter->count; i++) {
    const Link *link = &counter->links[i];
    const Instruction *sum = &loop->code[link->pc];
    if (link->term && i < counter->cycle) {
      add_operand_residue(loop->facts, &distance, sum, link->term,
                          sum->op == OP_SUB && !link->negates ? -sign : sign);
      distance.is_lost |= sum->op == OP_MAD;
      sign = link->negates ? -sign : sign;
    } else if (link->term) {
      distance.is_lost |= bounds_of(loop->facts, sum, link->term).zeros < distance.bits;
    }
  }
  IntVec starts = find_starts(loop, counter);
  bool holds = starts.count > 0;
  for (int32_t i = 0; holds && i < starts.count; i++) {
    Residue whole = distance;
    add_result_residue(loop->facts, &whole, &loop->code[starts.items[i]], sign);
    holds = is_zero_residue(&whole);
  }
  return holds;
}

// Whether the comparison comes out as `outcome` once the counter, its operand `side`, is `value`.
static bool compares_as(const Instruction *comparison, int side, uint64_t value, Bounds bound,
                        bool outcome) {
  Instruction plain = *comparison; // without a predicate to combine with
  plain.flags &= ~(uint32_t)(FLAG_AND | FLAG_OR);
  Value rooms[2];
  Value result;
  const Value *sources[MAX_SOURCES] = {NULL};
  sources[side] = set_known(&rooms[0], value);
  sources[!side] = set_known(&rooms[1], (uint64_t)bound.least);
  evaluate_lanes(&plain, 0, 0, sources, 1, &result);
  return (result.bits[0] & 1) == outcome;
}

// The most that the counter can move on one trip, as far as the bounds of its steps tell.
static uint64_t longest_stride(Loop *loop, const Counter *counter) {
  uint64_t stride = 0;
  for (int i = counter->cycle; i < counter->count; i++) {
    const Instruction *sum = &loop->code[counter->links[i].pc];
    if (counter->links[i].term) {
      Bounds term = bounds_of(loop->facts, sum, counter->links[i].term);
      int64_t most = is_constant(term)
                         ? (int64_t)extend((uint64_t)term.most, (Type){sum->types[0].bits, true})
                         : term.most;
      stride += (uint64_t)MIN(most < 0 ? -(most + 1) + 1ULL : (uint64_t)most, MAX_STRIDE);
    }
  }
  return MAX(stride, 1);
}

// The loop must end on each of the last values before the counter would wrap round. A bound that is
// not known is taken to be far from there, unless that place is 0 or the type is short.
static bool stops_before_wrapping(Loop *loop, const Counter *counter, const Instruction *comparison,
                                  int side, Motion motion, bool outcome) {
  Type type = comparison->types[0];
  Bounds limit = bounds_of(loop->facts, comparison, argument(comparison, 2 - side));
  uint64_t lowest = type.is_signed ? 1ULL << (type.bits - 1) : 0;
  uint64_t stride = longest_stride(loop, counter);
  if (!is_constant(limit)) {
    limit.least = motion == FALLS && !type.is_signed ? MAX(limit.least, 0) : 1;
    limit.least = type.bits < 32 ? (int64_t)(lowest - (motion == RISES)) : limit.least;
  }
  return compares_as(comparison, side, lowest - (motion == RISES), limit, outcome) &&
         compares_as(comparison, side, motion == RISES ? lowest - stride : lowest + stride - 1,
                     limit, outcome);
}

static bool reaches_exit(Loop *loop, int32_t branch, const Instruction *comparison, int side,
                         bool outcome) {
  const Operand *bound = argument(comparison, 2 - side);
  if (!is_invariant(loop, comparison, bound)) {
    return false;
  }
  Counter counter = trace_counter(loop, comparison, argument(comparison, 1 + side));
  Motion motion = motion_at_comparison(&counter);
  if (motion == STAYS || motion == ERRATIC) {
    return false;
  }
  for (int i = 0; i < counter.count; i++) {
    if (has_cycle(loop, branch, counter.links[i].pc)) {
      return false;
    }
  }
  Bounds limit = bounds_of(loop->facts, comparison, bound);
  if (motion == DOUBLES) {
    return comparison->mode > MODE_NE && limit.least >= 0 && limit.most < MAX_DOUBLED &&
           starts_small(loop, &counter) &&
           compares_as(comparison, side, MAX_DOUBLED, limit, outcome);
  }
  if (comparison->mode <= MODE_NE) {
    return outcome == (comparison->mode == MODE_EQ) &&
           hits_bound(loop, &counter, comparison, bound, branch);
  }
  return stops_before_wrapping(loop, &counter, comparison, side, motion, outcome);
}

// The lanes agree in the end if each of them comes to the outcome and then stays with it.
static bool votes_on_order(const Loop *loop, const Instruction *vote) {
  int32_t pc = writer_in_loop(loop, vote, argument(vote, 1));
  return (vote->mode == MODE_ALL || vote->mode == MODE_ANY) && pc != SPS_NONE &&
         loop->code[pc].op == OP_SETP && loop->code[pc].argument_count == 3 &&
         loop->code[pc].mode > MODE_NE;
}

// NOLINTBEGIN(misc-no-recursion): at most MAX_NESTING deep
// Whether the predicate is sure to be `outcome` on some trip.
static bool comes_true(Loop *loop, int32_t branch, const Instruction *reader,
                       const Operand *predicate, bool outcome, int depth) {
  int32_t pc = writer_in_loop(loop, reader, predicate);
  if (pc == SPS_NONE || depth == MAX_NESTING || loop->code[pc].result_count != 1) {
    return false;
  }
  const Instruction *writer = &loop->code[pc];
  const Operand *sources = &writer->operands[1];
  outcome ^= predicate->negated;
  bool holds = false;
  for (int side = 0; side < 2 && !holds; side++) {
    if (writer->op == OP_SETP &&
        (writer->argument_count == 3 || (writer->flags & (outcome ? FLAG_OR : FLAG_AND)))) {
      holds = reaches_exit(loop, branch, writer, side, outcome) ||
              (side == 0 && writer->mode == (outcome ? MODE_EQ : MODE_NE) &&
               tests_retried_swap(loop, writer)) ||
              (side == 1 && writer->argument_count == 4 &&
               comes_true(loop, branch, writer, &sources[2], outcome, depth + 1));
    } else if (writer->op == (outcome ? OP_OR : OP_AND)) {
      holds = comes_true(loop, branch, writer, &sources[side], outcome, depth + 1);
    } else if (side == 0 && (writer->op == OP_MOV || writer->op == OP_NOT ||
                             (writer->op == OP_VOTE && votes_on_order(loop, writer)))) {
      holds =
          comes_true(loop, branch, writer, sources, outcome ^ (writer->op == OP_NOT), depth + 1);
    }
  }
  return holds && !has_cycle(loop, branch, pc);
}
// NOLINTEND(misc-no-recursion)

bool exit_is_counted(Loop *loop, int32_t branch) {
  const Instruction *jump = &loop->code[branch];
  return jump->op == OP_BRANCH &&
         comes_true(loop, branch, jump, &jump->guard, !loop->body.has[jump->targets[0]], 0);
}
