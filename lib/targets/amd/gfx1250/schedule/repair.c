// Waiting earlier only orders more, so a wait may rise past anything but a barrier instruction that
// its tokens tie it to. The scheduler then lets it sink as far as its dependences allow.
#include "targets/amd/gfx1250/schedule/repair.h"

#include "targets/amd/gfx1250/schedule/region.h"

enum { BLOCK_START = -2 }; // stands for a signal in an earlier block

typedef struct Repair {
  Arena *arena;
  const Listing *listing;
  const Instruction *instructions;
  IntVec open;            // signals, oldest first
  int32_t *signal_of;     // by wait, if it is lifted
  int32_t *lifted_to;     // by signal: the wait that now follows it
  int32_t *first_wait;    // by block: the wait that now starts it
  int32_t *lowest_source; // by block: the range of the blocks that branch to it
  int32_t *highest_source;
  int32_t count;
} Repair;

static bool is_on_workgroup(const Instruction *instruction, Kind kind) {
  return instruction->kind == kind && instruction->value == WORKGROUP_BARRIER &&
         !(instruction->flags & HAS_NO_ID);
}

static void find_sources(Repair *repair) {
  for (int32_t i = 0; i < repair->listing->blocks.count; i++) {
    int32_t target = repair->listing->blocks.items[i].target;
    if (target != SPS_NONE) {
      repair->highest_source[target] = i;
      repair->lowest_source[target] =
          repair->lowest_source[target] < 0 ? i : repair->lowest_source[target];
    }
  }
}

static bool has_barrier(const Repair *repair, const Block *block) {
  for (int32_t i = block->first; i < block->first + block->count; i++) {
    if (is_on_workgroup(&repair->instructions[i], KIND_SIGNAL) ||
        is_on_workgroup(&repair->instructions[i], KIND_BARRIER_WAIT)) {
      return true;
    }
  }
  return false;
}

// The last block that runs exactly when `first` does, with only forward branches on the way, and
// none of them over a barrier instruction. Such a stretch pairs up like one block.
static int32_t end_of_stretch(const Repair *repair, int32_t first) {
  const Block *blocks = repair->listing->blocks.items;
  int32_t last = first;
  int32_t furthest = first;
  for (int32_t at = first + 1; at < repair->listing->blocks.count; at++) {
    const Block *before = &blocks[at - 1];
    bool goes_on = before->target == SPS_NONE ? before->next != SPS_NONE : before->target >= at;
    bool is_entered = blocks[at].is_entry || repair->highest_source[at] >= at ||
                      (repair->lowest_source[at] != SPS_NONE && repair->lowest_source[at] < first);
    furthest = MAX(furthest, before->target);
    if (!goes_on || is_entered || (furthest > at && has_barrier(repair, &blocks[at]))) {
      break;
    }
    last = furthest > at ? last : at;
  }
  return last;
}

static bool starts_open(const Repair *repair, int32_t first, int32_t end) {
  int32_t open = 0;
  for (int32_t i = first; i < end && open >= 0; i++) {
    open += is_on_workgroup(&repair->instructions[i], KIND_SIGNAL);
    open -= is_on_workgroup(&repair->instructions[i], KIND_BARRIER_WAIT);
  }
  return open < 0;
}

static uint64_t tokens_at(const Repair *repair, int32_t signal) {
  return signal == BLOCK_START ? 0 : repair->instructions[signal].tokens;
}

// A tagged wait closes the oldest signal that shares a token, else the oldest. Nothing says what an
// untagged one guards, so it takes the youngest, and the last wait is the one to rise.
static int32_t take_signal(Repair *repair, const Instruction *wait) {
  IntVec *open = &repair->open;
  int32_t at = wait->tokens ? 0 : open->count - 1;
  while (wait->tokens && at < open->count && !(tokens_at(repair, open->items[at]) & wait->tokens)) {
    at++;
  }
  at %= open->count;
  int32_t signal = open->items[at];
  memmove(open->items + at, open->items + at + 1, (size_t)(--open->count - at) * sizeof(int32_t));
  return signal;
}

static int32_t start_of_code(const Repair *repair, const Block *block) {
  return block->first + (repair->instructions[block->first].kind == KIND_DIRECTIVE);
}

static bool can_lift(const Repair *repair, int32_t wait, int32_t to) {
  const Instruction *instructions = repair->instructions;
  for (int32_t i = to; i < wait && instructions[wait].tokens; i++) {
    if (is_barrier(instructions[i].kind) && (instructions[i].tokens & instructions[wait].tokens)) {
      return false;
    }
  }
  return takes_insertion(&instructions[to]) && takes_insertion(&instructions[wait]) &&
         !(instructions[wait].flags & IS_FENCE);
}

static void plan_stretch(Repair *repair, int32_t index, const Block *last) {
  const Block *block = &repair->listing->blocks.items[index];
  int32_t end = last->first + last->count;
  repair->open.count = 0;
  if (starts_open(repair, block->first, end)) {
    VEC_PUSH(repair->arena, &repair->open, BLOCK_START);
  }
  int32_t last_signal = BLOCK_START;
  for (int32_t i = block->first; i < end; i++) {
    const Instruction *instruction = &repair->instructions[i];
    if (is_on_workgroup(instruction, KIND_SIGNAL)) {
      VEC_PUSH(repair->arena, &repair->open, i);
      last_signal = i;
    } else if (is_on_workgroup(instruction, KIND_BARRIER_WAIT) && repair->open.count > 0) {
      int32_t signal = take_signal(repair, instruction);
      bool inherited = signal == BLOCK_START;
      if (signal != last_signal &&
          can_lift(repair, i, inherited ? start_of_code(repair, block) : signal + 1)) {
        *(inherited ? &repair->first_wait[index] : &repair->lifted_to[signal]) = i;
        repair->signal_of[i] = signal;
        repair->count++;
      }
    }
  }
}

// Stands in for what `wait` drained where it stood.
static void add_drain(const Repair *repair, Listing *result, const Instruction *wait,
                      Counter counter) {
  Span indent = indent_of(wait);
  const char *text = counter == XCNT ? "s_wait_xcnt 0x0" : "s_wait_alu depctr_va_vdst(0)";
  Instruction drain = {.text = span_of(arena_format(repair->arena, "%.*s%s%.*s", SPAN_ARGS(indent),
                                                    text, SPAN_ARGS(repair->listing->newline))),
                       .line = wait->line,
                       .flags = wait->flags & (IN_EXPERT_MODE | IN_MULTI_GROUP_MODE),
                       .column = wait->column,
                       .mnemonic = SPS_NONE,
                       .kind = KIND_WAIT,
                       .banks = wait->banks,
                       .banks_after = wait->banks};
  memset(drain.waits, NO_WAIT, COUNTER_COUNT);
  drain.waits[counter] = 0;
  VEC_PUSH(repair->arena, &result->instructions, drain);
}

// The counters that a barrier wait would drain after `instruction`. Some generators count on it
// for va_vdst, as they may for xcnt.
static uint32_t busy_after(uint32_t busy, const Instruction *instruction) {
  Kind kind = instruction->kind;
  if (is_barrier(kind)) {
    return kind == KIND_SIGNAL ? busy & ~(1U << XCNT) : 0;
  }
  if (kind == KIND_SMEM || is_vmem(kind)) {
    return busy | 1U << XCNT;
  }
  return is_valu_slot(kind) && (instruction->flags & IN_EXPERT_MODE) ? busy | 1U << VA_VDST : busy;
}

static void add_lifted(const Repair *repair, Listing *result, int32_t wait, int32_t before) {
  if (wait != SPS_NONE) {
    Instruction lifted = repair->instructions[wait];
    const Instruction *next = &repair->instructions[before];
    uint32_t modes = IN_EXPERT_MODE | IN_MULTI_GROUP_MODE;
    lifted.flags = (lifted.flags & ~modes) | (next->flags & modes);
    lifted.banks = lifted.banks_after = next->banks;
    VEC_PUSH(repair->arena, &result->instructions, lifted);
  }
}

static void copy_block(const Repair *repair, Listing *result, int32_t index) {
  const Block *block = &repair->listing->blocks.items[index];
  int32_t first = result->instructions.count;
  bool is_expert = last_of(repair->listing, block)->flags & IN_EXPERT_MODE;
  uint32_t busy = 1U << XCNT | (uint32_t)is_expert << VA_VDST;
  for (int32_t i = block->first; i < block->first + block->count; i++) {
    const Instruction *instruction = &repair->instructions[i];
    if (i == start_of_code(repair, block)) {
      add_lifted(repair, result, repair->first_wait[index], i);
    }
    if (repair->signal_of[i] == SPS_NONE) {
      VEC_PUSH(repair->arena, &result->instructions, *instruction);
      add_lifted(repair, result, repair->lifted_to[i], i + 1);
    } else {
      FOR_EACH_BIT(counter, busy) { add_drain(repair, result, instruction, (Counter)counter); }
    }
    busy = busy_after(busy, instruction);
  }
  result->blocks.items[index].first = first;
  result->blocks.items[index].count = result->instructions.count - first;
}

const Listing *lift_outer_waits(Arena *arena, const Listing *listing, int32_t *lifted) {
  int32_t count = listing->instructions.count;
  Repair repair = {.arena = arena,
                   .listing = listing,
                   .instructions = listing->instructions.items,
                   .signal_of = NONE_ARRAY(arena, int32_t, count),
                   .lifted_to = NONE_ARRAY(arena, int32_t, count),
                   .first_wait = NONE_ARRAY(arena, int32_t, listing->blocks.count),
                   .lowest_source = NONE_ARRAY(arena, int32_t, listing->blocks.count),
                   .highest_source = NONE_ARRAY(arena, int32_t, listing->blocks.count)};
  find_sources(&repair);
  for (int32_t block = 0; block < listing->blocks.count; block++) {
    if (has_barrier(&repair, &listing->blocks.items[block])) {
      int32_t last = end_of_stretch(&repair, block);
      plan_stretch(&repair, block, &listing->blocks.items[last]);
      block = last;
    }
  }
  *lifted = repair.count;
  if (repair.count == 0) {
    return listing;
  }
  Listing *result = COPY_ARRAY(arena, Listing, listing, 1);
  memset(&result->instructions, 0, sizeof result->instructions);
  VEC_RESERVE(arena, &result->instructions, count + repair.count);
  result->blocks.items = COPY_ARRAY(arena, Block, listing->blocks.items, listing->blocks.count);
  for (int32_t block = 0; block < listing->blocks.count; block++) {
    copy_block(&repair, result, block);
  }
  return result;
}
