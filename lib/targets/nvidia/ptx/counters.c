// A counter moves one way on every trip: by a step, by shrinking or doubling, or as a clock or a
// ticket does. It is taken to come to its bound before it wraps round.
#include "targets/nvidia/ptx/counters.h"

#include "targets/nvidia/ptx/value.h"

enum { MAX_EFFORT = 1 << 28, MAX_LINKS = 16, MAX_NESTING = 8, MAX_DOUBLED = 1 << 24 };

static void spend_effort(Loop *loop) {
  if (++loop->effort == MAX_EFFORT) {
    reject(loop->facts->arena->context, &PAST_LIMIT, NOWHERE,
           "the loops of %.*s are too tangled to follow",
           SPAN_ARGS(loop->facts->flow->kernel->name));
  }
}

void clear_nodes(NodeSet *set) {
  while (set->members.count > 0) {
    set->has[VEC_POP(&set->members)] = false;
  }
}

void add_node(Loop *loop, NodeSet *set, int32_t pc) {
  spend_effort(loop);
  if (!set->has[pc] && (set == &loop->body || loop->body.has[pc])) {
    set->has[pc] = true;
    VEC_PUSH(loop->facts->arena, &set->members, pc);
  }
}

void add_listed(Loop *loop, NodeSet *set, const Lists *lists, int32_t node) {
  for (int32_t i = lists->starts[node]; i < lists->starts[node + 1]; i++) {
    add_node(loop, set, lists->items[i]);
  }
}

// Written by hand, a register may have far more writers than the loop has instructions.
void add_definitions(Loop *loop, NodeSet *set, const Operand *operand) {
  const Lists *definitions = &loop->facts->flow->definitions;
  const IntVec *body = &loop->body.members;
  if (operand->kind != OPERAND_REGISTER) {
    return;
  }
  if (definitions->starts[operand->index + 1] - definitions->starts[operand->index] <=
      body->count) {
    add_listed(loop, set, definitions, operand->index);
    return;
  }
  for (int32_t i = 0; i < body->count; i++) {
    spend_effort(loop);
    if (writes_register(&loop->code[body->items[i]], operand->index)) {
      add_node(loop, set, body->items[i]);
    }
  }
}

// The instruction of the loop whose result `reader` finds in the operand, or SPS_NONE.
static int32_t writer_of(const Loop *loop, const Instruction *reader, const Operand *operand) {
  const Instruction *writer = reaching_writer(loop->facts->flow, reader, operand, loop->body.has);
  return writer ? (int32_t)(writer - loop->code) : SPS_NONE;
}

static bool is_written(Loop *loop, const Operand *operand) {
  clear_nodes(&loop->reached);
  add_definitions(loop, &loop->reached, operand);
  return loop->reached.members.count > 0;
}

// NOLINTBEGIN(misc-no-recursion): at most MAX_NESTING deep
// An ordinary load from a fixed address counts: to change what it reads would be a race.
bool is_invariant(Loop *loop, const Instruction *reader, const Operand *operand, int depth) {
  if (!is_written(loop, operand)) {
    return operand->kind != OPERAND_CLOCK;
  }
  int32_t pc = writer_of(loop, reader, operand);
  if (pc == SPS_NONE || depth == MAX_NESTING) {
    return false;
  }
  const Instruction *writer = &loop->code[pc];
  bool holds = is_arithmetic(writer->op) ||
               (span_starts(writer->name, "ld.") && !(writer->flags & FLAG_VOLATILE) &&
                !may_touch_stack(loop->facts->flow, writer));
  for (int i = writer->result_count; holds && i < operand_count(writer); i++) {
    holds = is_invariant(loop, writer, &writer->operands[i], depth + 1);
  }
  return holds;
}
// NOLINTEND(misc-no-recursion)

// Whether the loop can come from `from` back to it without passing `avoided`.
static bool has_cycle(Loop *loop, int32_t from, int32_t avoided) {
  const Lists *successors = &loop->facts->flow->successors;
  NodeSet *reached = &loop->reached;
  clear_nodes(reached);
  add_listed(loop, reached, successors, from);
  for (int32_t next = 0; next < reached->members.count && !reached->has[from]; next++) {
    if (reached->members.items[next] != avoided) {
      add_listed(loop, reached, successors, reached->members.items[next]);
    }
  }
  return reached->has[from];
}

typedef enum Motion { STAYS, RISES, FALLS, SHRINKS, DOUBLES, ERRATIC } Motion;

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

// A signed halving first adds the sign bit.
static bool adds_sign_bit(Loop *loop, const Instruction *sum) {
  int32_t pc = writer_of(loop, sum, &sum->operands[2]);
  return pc >= 0 && loop->code[pc].op == OP_SHR &&
         bounds_of(loop->facts, &loop->code[pc], &loop->code[pc].operands[2]).least ==
             loop->code[pc].types[0].bits - 1;
}

static void read_sum(Loop *loop, const Instruction *sum, Link *link) {
  const Operand *operands = sum->operands;
  if (sum->op == OP_ADD && adds_sign_bit(loop, sum)) {
    return;
  }
  bool swapped = is_invariant(loop, sum, &operands[1], 0);
  link->input = &operands[1 + swapped];
  link->term = &operands[2 - swapped];
  link->negates = sum->op == OP_SUB && swapped;
  link->motion = link->negates ? ERRATIC : motion_of_adding(loop, sum, link->term);
  link->motion = sum->op == OP_SUB ? reverse(link->motion) : link->motion;
  link->input = is_invariant(loop, sum, link->term, 0) ? link->input : NULL;
}

static void read_scaled_sum(Loop *loop, const Instruction *sum, Link *link) {
  const Operand *operands = sum->operands;
  bool is_fixed =
      is_invariant(loop, sum, &operands[1], 0) && is_invariant(loop, sum, &operands[2], 0);
  bool rises = sum->mode != MODE_HIGH && motion_of_adding(loop, sum, &operands[1]) == RISES &&
               motion_of_adding(loop, sum, &operands[2]) == RISES;
  link->input = is_fixed ? &operands[3] : NULL;
  link->term = &operands[1];
  link->motion = rises ? RISES : ERRATIC;
}

// x & (x - 1) has one bit less than x.
static void read_bit_clearing(Loop *loop, const Instruction *both, Link *link) {
  link->input = NULL;
  link->motion = SHRINKS;
  for (int side = 1; side <= 2; side++) {
    const Operand *whole = &both->operands[3 - side];
    int32_t pc = writer_of(loop, both, &both->operands[side]);
    const Instruction *less =
        pc != SPS_NONE && loop->code[pc].op == OP_ADD ? &loop->code[pc] : NULL;
    if (less && is_same_register(&less->operands[1], whole) &&
        less->operands[2].kind == OPERAND_NUMBER && less->operands[2].value == -1) {
      link->input = whole;
    }
  }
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
    read_scaled_sum(loop, instruction, &link);
  } else if (op == OP_SHR || op == OP_DIV) {
    link.motion =
        bounds_of(loop->facts, instruction, &instruction->operands[2]).least > (op == OP_DIV)
            ? SHRINKS
            : ERRATIC;
  } else if (op == OP_AND) {
    read_bit_clearing(loop, instruction, &link);
  } else if (op == OP_SHL) {
    Bounds count = bounds_of(loop->facts, instruction, &instruction->operands[2]);
    link.motion = is_constant(count) && count.least == 1 ? DOUBLES : ERRATIC;
  } else if (op != OP_MOV && !(op == OP_CVT && instruction->types[0].bits >= 32)) {
    link.input = NULL;
  }
  return link;
}

static bool takes_ticket(Loop *loop, const Instruction *instruction) {
  return is_atomic(instruction) && span_find(instruction->name, ".add") &&
         is_invariant(loop, instruction, argument(instruction, 1), 0) &&
         bounds_of(loop->facts, instruction, argument(instruction, 2)).least > 0;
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
    int32_t pc = writer_of(loop, reader, operand);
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
    if (link->term ? motion >= SHRINKS : link->motion != STAYS && link->motion != motion) {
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

// A signed shift leaves a negative counter at -1.
static bool keeps_sign(const Loop *loop, const Counter *counter) {
  bool keeps = false;
  for (int i = 0; i < counter->count; i++) {
    const Instruction *link = &loop->code[counter->links[i].pc];
    keeps |= link->op == OP_SHR && link->types[0].is_signed;
  }
  return keeps;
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
  Value rooms[2];
  Value result;
  const Value *sources[MAX_SOURCES] = {NULL};
  sources[side] = set_known(&rooms[0], value);
  sources[!side] = set_known(&rooms[1], (uint64_t)bound.least);
  evaluate_lanes(comparison, 0, 0, sources, 1, &result);
  return (result.bits[0] & 1) == outcome;
}

static bool reaches_exit(Loop *loop, int32_t branch, const Instruction *comparison, int side,
                         bool outcome) {
  const Operand *bound = argument(comparison, 2 - side);
  if (!is_invariant(loop, comparison, bound, 0)) {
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
  if (motion == SHRINKS) {
    return is_constant(limit) && compares_as(comparison, side, 0, limit, outcome) &&
           (!keeps_sign(loop, &counter) || starts_small(loop, &counter) ||
            compares_as(comparison, side, UINT64_MAX, limit, outcome));
  }
  if (motion == DOUBLES) {
    return comparison->mode > MODE_NE && limit.least >= 0 && limit.most < MAX_DOUBLED &&
           starts_small(loop, &counter) &&
           compares_as(comparison, side, MAX_DOUBLED, limit, outcome);
  }
  if (comparison->mode <= MODE_NE) {
    return outcome == (comparison->mode == MODE_EQ) &&
           hits_bound(loop, &counter, comparison, bound, branch);
  }
  Type type = comparison->types[0];
  uint64_t lowest = type.is_signed ? 1ULL << (type.bits - 1) : 0;
  limit.least = is_constant(limit) ? limit.least : 1;
  return compares_as(comparison, side, lowest - (motion == RISES), limit, outcome);
}

// A swap that expects what it has just loaded fails only when another thread has got on.
static bool swaps_fresh_value(const Loop *loop, const Instruction *comparison, int side) {
  const Flow *flow = loop->facts->flow;
  const Instruction *swap = original_writer(flow, comparison, argument(comparison, 1 + side));
  const Instruction *load = original_writer(flow, comparison, argument(comparison, 2 - side));
  return swap && load && is_swap(swap) && span_starts(load->name, "ld.") && load->addresses == 2 &&
         loop->body.has[load - loop->code] &&
         original_writer(flow, swap, argument(swap, 2)) == load &&
         is_same_register(argument(swap, 1), argument(load, 1));
}

// NOLINTBEGIN(misc-no-recursion): at most MAX_NESTING deep
// Whether the predicate is sure to be `outcome` on some trip.
static bool comes_true(Loop *loop, int32_t branch, const Instruction *reader,
                       const Operand *predicate, bool outcome, int depth) {
  int32_t pc = writer_of(loop, reader, predicate);
  if (pc == SPS_NONE || depth == MAX_NESTING || loop->code[pc].result_count != 1) {
    return false;
  }
  const Instruction *writer = &loop->code[pc];
  const Operand *sources = &writer->operands[1];
  outcome ^= predicate->negated;
  bool holds = false;
  for (int side = 0; side < 2 && !holds; side++) {
    if (writer->op == OP_SETP && writer->argument_count == 3) {
      holds =
          reaches_exit(loop, branch, writer, side, outcome) ||
          (writer->mode == (outcome ? MODE_EQ : MODE_NE) && swaps_fresh_value(loop, writer, side));
    } else if (writer->op == (outcome ? OP_OR : OP_AND)) {
      holds = comes_true(loop, branch, writer, &sources[side], outcome, depth + 1);
    } else if (side == 0 && (writer->op == OP_MOV || writer->op == OP_NOT)) {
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
