// Waiting earlier only orders more, so a wait may rise past anything but a barrier instruction that
// its tokens tie it to. The scheduler then lets it sink as far as its dependences allow.
#include "targets/amd/gfx1250/schedule/repair.h"

#include "support/bisect.h"
#include "support/report.h"
#include "targets/amd/gfx1250/check/check.h"
#include "targets/amd/gfx1250/schedule/region.h"
#include "targets/amd/gfx1250/schedule/unfold.h"

enum { EARLIER_STRETCH = -2 }; // stands for a signal
enum { ANY_NAMED = 1 };        // stands for an id

// Where a wait goes whose signal lies in an earlier stretch. The second suits a loop that opens the
// pair for its next trip.
typedef enum Reach { TO_ITS_SIGNAL, TO_INNER_STRETCH } Reach;

typedef struct Repair {
  Arena *arena;
  const Listing *listing;
  const Instruction *instructions;
  int32_t id;
  Reach reach;
  IntVec open;            // the signals of the stretch in hand, oldest first
  IntVec left_open;       // those of the function's earlier stretches, in the order of the text
  int32_t last_signal;    // in the text
  int32_t inner_stretch;  // the first block of that signal's stretch
  bool follows_wait;      // no signal has come since the last wait in the text
  bool *is_lifted;        // by wait
  int32_t *lifted_to;     // by signal: the wait that now follows it
  int32_t *first_wait;    // by block: the wait that now starts it
  int32_t *lowest_source; // by block: the range of the blocks that branch to it
  int32_t *highest_source;
  IntVec to_unfold;
  int32_t count;
} Repair;

static bool is_on_id(const Repair *repair, int32_t index, Kind kind) {
  const Instruction *instruction = &repair->instructions[index];
  return instruction->kind == kind && instruction->value == repair->id &&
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
    if (is_on_id(repair, i, KIND_SIGNAL) || is_on_id(repair, i, KIND_BARRIER_WAIT)) {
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
    open += is_on_id(repair, i, KIND_SIGNAL);
    open -= is_on_id(repair, i, KIND_BARRIER_WAIT);
  }
  return open < 0;
}

static uint64_t tokens_at(const Repair *repair, int32_t signal) {
  return signal == EARLIER_STRETCH ? 0 : repair->instructions[signal].tokens;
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

// `slot` is in `lifted_to` or `first_wait`, and stands for the place before instruction `to`.
static void lift(Repair *repair, int32_t wait, int32_t *slot, int32_t to) {
  const Instruction *instructions = repair->instructions;
  for (int32_t i = to; i < wait && instructions[wait].tokens; i++) {
    if (is_barrier(instructions[i].kind) && (instructions[i].tokens & instructions[wait].tokens)) {
      return;
    }
  }
  const Instruction *next = &instructions[to];
  bool has_room = takes_insertion(next) || can_unfold(repair->listing, next);
  bool can_leave = is_folded(&instructions[wait]) ? can_unfold(repair->listing, &instructions[wait])
                                                  : takes_insertion(&instructions[wait]);
  if (*slot == SPS_NONE && has_room && can_leave) {
    VEC_PUSH(repair->arena, &repair->to_unfold, wait);
    if (!takes_insertion(next)) {
      VEC_PUSH(repair->arena, &repair->to_unfold, to);
    }
    *slot = wait;
    repair->is_lifted[wait] = true;
    repair->count++;
  }
}

static void lift_to_block(Repair *repair, int32_t wait, int32_t block) {
  lift(repair, wait, &repair->first_wait[block],
       start_of_code(repair, &repair->listing->blocks.items[block]));
}

// Where all waves meet again after the one elected to signal the cluster, or SPS_NONE.
static int32_t block_after_election(const Repair *repair, int32_t signal) {
  const Block *blocks = repair->listing->blocks.items;
  int32_t at = FIRST_AT_LEAST(Block, first, blocks, repair->listing->blocks.count, signal + 1) - 1;
  int32_t after = blocks[at].next == SPS_NONE ? blocks[at].target : blocks[at].next;
  int32_t branch = repair->lowest_source[at] == SPS_NONE ? at - 1 : repair->lowest_source[at];
  bool is_elected = repair->id == CLUSTER_BARRIER && branch >= 0 &&
                    (last_of(repair->listing, &blocks[branch])->flags & IS_CONDITIONAL) &&
                    (blocks[branch].target == after || blocks[branch].next == after);
  return is_elected && after != at ? after : SPS_NONE;
}

static void lift_to_signal(Repair *repair, int32_t wait, int32_t signal) {
  int32_t block = block_after_election(repair, signal);
  if (block != SPS_NONE) {
    lift_to_block(repair, wait, block);
  } else {
    lift(repair, wait, &repair->lifted_to[signal], signal + 1);
  }
}

// `is_first` says that nothing on this id precedes the wait in its stretch. Only a wait that
// follows another closes nothing, and may go back to an earlier stretch.
static void plan_wait(Repair *repair, int32_t wait, bool is_first) {
  int32_t signal =
      repair->open.count ? take_signal(repair, &repair->instructions[wait]) : EARLIER_STRETCH;
  if (signal != EARLIER_STRETCH) {
    if (signal != repair->last_signal) {
      lift_to_signal(repair, wait, signal);
    }
    return;
  }
  signal = repair->left_open.count ? VEC_POP(&repair->left_open) : SPS_NONE;
  if (repair->reach == TO_ITS_SIGNAL && signal != SPS_NONE && repair->follows_wait) {
    lift_to_signal(repair, wait, signal);
  } else if (!is_first && repair->inner_stretch != SPS_NONE) {
    lift_to_block(repair, wait, repair->inner_stretch);
  }
}

static void plan_stretch(Repair *repair, int32_t index, const Block *last) {
  int32_t first = repair->listing->blocks.items[index].first;
  int32_t end = last->first + last->count;
  repair->open.count = 0;
  if (starts_open(repair, first, end)) {
    VEC_PUSH(repair->arena, &repair->open, EARLIER_STRETCH);
  }
  bool is_first = true;
  for (int32_t i = first; i < end; i++) {
    if (is_on_id(repair, i, KIND_SIGNAL)) {
      VEC_PUSH(repair->arena, &repair->open, i);
      repair->last_signal = i;
      repair->inner_stretch = index;
      repair->follows_wait = is_first = false;
    } else if (is_on_id(repair, i, KIND_BARRIER_WAIT)) {
      plan_wait(repair, i, is_first);
      repair->follows_wait = true;
      is_first = false;
    }
  }
  for (int32_t i = 0; i < repair->open.count; i++) {
    if (repair->open.items[i] != EARLIER_STRETCH) {
      VEC_PUSH(repair->arena, &repair->left_open, repair->open.items[i]);
    }
  }
}

static void plan(Repair *repair) {
  const Block *blocks = repair->listing->blocks.items;
  find_sources(repair);
  for (int32_t block = 0; block < repair->listing->blocks.count; block++) {
    if (blocks[block].is_entry) {
      repair->left_open.count = 0;
      repair->inner_stretch = SPS_NONE;
    }
    if (blocks[block].function != SPS_NONE && has_barrier(repair, &blocks[block])) {
      int32_t last = end_of_stretch(repair, block);
      plan_stretch(repair, block, &blocks[last]);
      block = last;
    }
  }
}

// Other waves may signal a named barrier only after some other exchange with this one, and then an
// earlier wait would hang. So only two pairs with nothing else of the kind among them are parted.
static void plan_named(Repair *repair, const Block *block) {
  static const Kind NEST[] = {KIND_SIGNAL, KIND_SIGNAL, KIND_BARRIER_WAIT, KIND_BARRIER_WAIT};
  int32_t recent[] = {SPS_NONE, SPS_NONE, SPS_NONE, SPS_NONE};
  for (int32_t i = block->first; i < block->first + block->count; i++) {
    if (!may_synchronise(&repair->instructions[i])) {
      continue;
    }
    memmove(recent, recent + 1, sizeof recent - sizeof *recent);
    recent[COUNT_OF(recent) - 1] = i;
    repair->id = repair->instructions[i].value;
    bool nests = repair->id > 0 && recent[0] != SPS_NONE;
    for (size_t at = 0; nests && at < COUNT_OF(NEST); at++) {
      nests = is_on_id(repair, recent[at], NEST[at]);
    }
    if (nests) {
      lift(repair, i, &repair->lifted_to[recent[0]], recent[0] + 1);
    }
  }
}

static void unfold_lines(Repair *repair) {
  Instruction *instructions = COPY_ARRAY(repair->arena, Instruction, repair->instructions,
                                         repair->listing->instructions.count);
  for (int32_t i = 0; i < repair->to_unfold.count; i++) {
    Instruction *instruction = &instructions[repair->to_unfold.items[i]];
    if (is_folded(instruction)) {
      unfold(repair->arena, repair->listing, instruction);
    }
  }
  repair->instructions = instructions;
}

// Stands in for what `wait` drained where it stood: xcnt, and for some generators va_vdst. The
// scheduler drops a needless one. The lines before the wait stay, as a .loc must follow its .file.
static void add_drain(const Repair *repair, Listing *result, const Instruction *wait,
                      Counter counter) {
  Span preamble = {wait->text.start, counter == XCNT ? wait->line_at : 0};
  Text text = {.arena = repair->arena};
  text_add_span(&text, preamble);
  text_add_span(&text, indent_of(wait));
  text_add(&text, counter == XCNT ? "s_wait_xcnt 0x0" : "s_wait_alu depctr_va_vdst(0)");
  text_add_span(&text, repair->listing->newline);
  Instruction drain = {.text = text_span(&text),
                       .line_at = (uint32_t)preamble.length,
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

static void add_lifted(const Repair *repair, Listing *result, int32_t wait, int32_t before) {
  if (wait != SPS_NONE) {
    Instruction lifted = repair->instructions[wait];
    const Instruction *next = &repair->instructions[before];
    uint32_t modes = IN_EXPERT_MODE | IN_MULTI_GROUP_MODE;
    lifted.text = own_line(&lifted);
    lifted.line_at = 0;
    lifted.flags = (lifted.flags & ~modes) | (next->flags & modes);
    lifted.flags &= lifted.value > 0 ? UINT32_MAX : ~(uint32_t)IS_FENCE;
    lifted.banks = lifted.banks_after = next->banks;
    VEC_PUSH(repair->arena, &result->instructions, lifted);
  }
}

static void copy_block(const Repair *repair, Listing *result, int32_t index) {
  const Block *block = &repair->listing->blocks.items[index];
  int32_t first = result->instructions.count;
  bool valu_is_busy = true;
  for (int32_t i = block->first; i < block->first + block->count; i++) {
    const Instruction *instruction = &repair->instructions[i];
    if (i == start_of_code(repair, block)) {
      add_lifted(repair, result, repair->first_wait[index], i);
    }
    if (!repair->is_lifted[i]) {
      VEC_PUSH(repair->arena, &result->instructions, *instruction);
      add_lifted(repair, result, repair->lifted_to[i], i + 1);
    } else {
      add_drain(repair, result, instruction, XCNT);
      if (valu_is_busy && (instruction->flags & IN_EXPERT_MODE)) {
        add_drain(repair, result, instruction, VA_VDST);
      }
    }
    valu_is_busy =
        is_valu_slot(instruction->kind) || (valu_is_busy && instruction->kind != KIND_BARRIER_WAIT);
  }
  result->blocks.items[index].first = first;
  result->blocks.items[index].count = result->instructions.count - first;
}

static const Listing *lift_on_id(Arena *arena, const Listing *listing, int32_t id, Reach reach,
                                 int32_t *lifted) {
  int32_t count = listing->instructions.count;
  Repair repair = {.arena = arena,
                   .listing = listing,
                   .instructions = listing->instructions.items,
                   .id = id,
                   .reach = reach,
                   .is_lifted = ZERO_ARRAY(arena, bool, count),
                   .lifted_to = NONE_ARRAY(arena, int32_t, count),
                   .first_wait = NONE_ARRAY(arena, int32_t, listing->blocks.count),
                   .lowest_source = NONE_ARRAY(arena, int32_t, listing->blocks.count),
                   .highest_source = NONE_ARRAY(arena, int32_t, listing->blocks.count)};
  if (id != ANY_NAMED) {
    plan(&repair);
  }
  for (int32_t block = 0; id == ANY_NAMED && block < listing->blocks.count; block++) {
    if (listing->blocks.items[block].function != SPS_NONE) {
      plan_named(&repair, &listing->blocks.items[block]);
    }
  }
  *lifted += repair.count;
  if (repair.count == 0) {
    return listing;
  }
  unfold_lines(&repair);
  Listing *result = COPY_ARRAY(arena, Listing, listing, 1);
  memset(&result->instructions, 0, sizeof result->instructions);
  VEC_RESERVE(arena, &result->instructions, count + repair.count);
  result->blocks.items = COPY_ARRAY(arena, Block, listing->blocks.items, listing->blocks.count);
  for (int32_t block = 0; block < listing->blocks.count; block++) {
    copy_block(&repair, result, block);
  }
  return result;
}

static bool has_named_wait(const Listing *listing) {
  for (int32_t i = 0; i < listing->instructions.count; i++) {
    const Instruction *instruction = &listing->instructions.items[i];
    if (instruction->kind == KIND_BARRIER_WAIT && instruction->value > 0) {
      return true;
    }
  }
  return false;
}

static const Listing *lift_all(Arena *arena, const Listing *listing, Reach reach, int32_t *lifted) {
  *lifted = 0;
  if (has_named_wait(listing)) {
    listing = lift_on_id(arena, listing, ANY_NAMED, reach, lifted);
  }
  listing = lift_on_id(arena, listing, WORKGROUP_BARRIER, reach, lifted);
  return lift_on_id(arena, listing, CLUSTER_BARRIER, reach, lifted);
}

static bool is_legal(sps_context *context, const Listing *listing, Verdict *verdict) {
  size_t known = sps_diagnostic_count(context);
  sps_status status = check_barriers(context, listing, verdict);
  if (status == SPS_NO_MEMORY) {
    unwind(context, status);
  }
  sps_drop_diagnostics(context, known);
  return status == SPS_OK;
}

// A nest in code that no wave reaches has no legal order, and needs none.
static const Listing *with_dead_code_pinned(Arena *arena, const Listing *listing,
                                            const Roles *roles) {
  Listing *result = COPY_ARRAY(arena, Listing, listing, 1);
  Instruction *instructions = result->instructions.items =
      COPY_ARRAY(arena, Instruction, listing->instructions.items, listing->instructions.count);
  bool *runs = ZERO_ARRAY(arena, bool, listing->blocks.count);
  for (int32_t node = 0; node < roles->graph.nodes.count; node++) {
    runs[roles->graph.nodes.items[node].block] = true;
  }
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    for (int32_t at = block->first; !runs[number] && at < block->first + block->count; at++) {
      instructions[at].flags |= IS_FENCE;
    }
  }
  return result;
}

const Listing *lift_outer_waits(Arena *arena, const Listing *listing, int32_t *lifted) {
  const Listing *result = lift_all(arena, listing, TO_ITS_SIGNAL, lifted);
  Verdict verdict = {0};
  if (*lifted > 0 && is_legal(arena->context, listing, &verdict)) { // only the text nests
    *lifted = 0;
    return verdict.roles ? with_dead_code_pinned(arena, listing, verdict.roles) : listing;
  }
  bool is_done = *lifted == 0 || is_legal(arena->context, result, &(Verdict){0});
  return is_done ? result : lift_all(arena, listing, TO_INNER_STRETCH, lifted);
}
