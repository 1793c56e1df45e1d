// Pairing across blocks. Each id may be open, closed or either at a block's entry; that is dataflow
// to a fixed point, for 64 ids at a time. A fault's path comes from a search back to its cause.
#include "check/pairing.h"

enum { BATCH = 64, PATH_ENDS_SHOWN = 12, MOST_CHEAP_BLOCKS = 1 << 22 };

typedef struct Flow {
  uint64_t may_be_open;
  uint64_t may_be_closed;
  uint64_t opens; // the block's last operation on the id is a signal...
  uint64_t closes;
  bool queued;
} Flow;

typedef struct Paths {
  Pairing *pairing;
  const sps_program *program;
  Flow *flow;
  sps_block *queue;
  IntVec *predecessors; // made for the first fault
  int32_t *bit_of_slot;
  IntVec slots; // those that some block takes or leaves open
  IntVec *effects_of_batch;
  IntVec *hiders_of_batch;
  int64_t blocks_searched;
} Paths;

void note_path(const sps_program *program, const sps_block *blocks, int32_t count) {
  if (!program->is_kernel || count == 0) {
    return;
  }
  Text text = {.arena = &program->context->scratch};
  for (int32_t at = 0; at < count; at++) {
    if (at == PATH_ENDS_SHOWN && count > 2 * PATH_ENDS_SHOWN + 1) {
      at = count - PATH_ENDS_SHOWN;
      text_format(&text, " -> (%d more)", at - PATH_ENDS_SHOWN);
    }
    const char *name = program->blocks.items[blocks[at]].name;
    text_add(&text, at ? " -> " : "");
    text_add(&text, name ? name : block_title(program, blocks[at]));
  }
  sps_diagnostic *note = report_note(program->context, block_place(program, blocks[0]),
                                     "on the path %s", text_string(&text));
  note->name = "path";
  note->block = blocks[0];
}

static uint64_t open_after(const Flow *flow) {
  bool reached = flow->may_be_open | flow->may_be_closed;
  return reached ? (flow->may_be_open & ~flow->closes) | flow->opens : 0;
}

static uint64_t closed_after(const Flow *flow) {
  bool reached = flow->may_be_open | flow->may_be_closed;
  return reached ? (flow->may_be_closed & ~flow->opens) | flow->closes : 0;
}

static void propagate(Paths *paths) {
  int32_t count = paths->program->blocks.count;
  int64_t taken = 0;
  int64_t put = 0;
  for (sps_block block = 0; block < count; block++) {
    if (paths->program->blocks.items[block].is_entry) {
      paths->flow[block].may_be_closed = UINT64_MAX;
      paths->flow[block].queued = true;
      paths->queue[put++] = block;
    }
  }
  while (taken < put) {
    sps_block block = paths->queue[taken++ % count];
    const IntVec *successors = &paths->program->blocks.items[block].successors;
    uint64_t open = open_after(&paths->flow[block]);
    uint64_t closed = closed_after(&paths->flow[block]);
    paths->flow[block].queued = false;
    for (int32_t index = 0; index < successors->count; index++) {
      Flow *next = &paths->flow[successors->items[index]];
      bool grows = (open & ~next->may_be_open) | (closed & ~next->may_be_closed);
      next->may_be_open |= open;
      next->may_be_closed |= closed;
      if (grows && !next->queued) {
        next->queued = true;
        paths->queue[put++ % count] = successors->items[index];
      }
    }
  }
}

IntVec *block_predecessors(const sps_program *program) {
  Arena *arena = &program->context->scratch;
  IntVec *predecessors = ZERO_ARRAY(arena, IntVec, program->blocks.count);
  for (sps_block block = 0; block < program->blocks.count; block++) {
    const IntVec *successors = &program->blocks.items[block].successors;
    for (int32_t index = 0; index < successors->count; index++) {
      VEC_PUSH(arena, &predecessors[successors->items[index]], block);
    }
  }
  return predecessors;
}

// The shortest path from an entry on which the id is `open` at the start of `last`. A state is a
// block and whether the id is open there; the search runs backward over states.
static IntVec find_path(Paths *paths, sps_block last, uint64_t bit, bool open) {
  const sps_program *program = paths->program;
  Arena *arena = paths->pairing->arena;
  int32_t *toward_last = NONE_ARRAY(arena, int32_t, 2 * program->blocks.count);
  int32_t *states = NEW_ARRAY(arena, int32_t, 2 * program->blocks.count);
  int32_t goal = (2 * last) + open;
  int32_t state = states[0] = toward_last[goal] = goal;
  for (int32_t taken = 1, put = 1; state % 2 || !program->blocks.items[state / 2].is_entry;
       state = states[taken++]) {
    const IntVec *predecessors = &paths->predecessors[state / 2];
    for (int32_t index = 0; index < 2 * predecessors->count; index++) {
      const Flow *flow = &paths->flow[predecessors->items[index / 2]];
      bool was_open = index % 2;
      bool is_open = (flow->opens & bit) || (was_open && !(flow->closes & bit));
      int32_t before = (2 * predecessors->items[index / 2]) + was_open;
      if (is_open == state % 2 && toward_last[before] == SPS_NONE) {
        toward_last[before] = state;
        states[put++] = before;
      }
    }
  }
  IntVec path = {0};
  for (; state != goal; state = toward_last[state]) {
    VEC_PUSH(arena, &path, state / 2);
  }
  VEC_PUSH(arena, &path, last);
  return path;
}

// The last signal or wait on the slot in the first `count` blocks of the path, or SPS_NONE.
static sps_node last_on_path(const Paths *paths, const IntVec *path, int32_t count, int32_t slot) {
  while (count-- > 0) {
    const Block *block = &paths->program->blocks.items[path->items[count]];
    for (int32_t at = block->end - 1; at >= block->first; at--) {
      sps_node node = paths->pairing->arrangement->order[at];
      if (arranged_slot(paths->pairing, node) == slot) {
        return node;
      }
    }
  }
  return SPS_NONE;
}

// Each path costs a search of the whole kernel, so a huge one shows fewer faults.
static bool worth_showing(Paths *paths) {
  if (!count_fault(paths->pairing) || paths->blocks_searched > MOST_CHEAP_BLOCKS) {
    return false;
  }
  paths->blocks_searched += paths->program->blocks.count;
  if (!paths->predecessors) {
    paths->predecessors = block_predecessors(paths->program);
  }
  return true;
}

static void report_entry(Paths *paths, const Effect *effect, uint64_t bit) {
  const sps_program *program = paths->program;
  bool nested = is_signal(program, effect->first);
  IntVec path = find_path(paths, effect->block, bit, nested);
  sps_node before = last_on_path(paths, &path, path.count - 1, effect->slot);
  if (nested) {
    report_nested(paths->pairing, effect->slot, effect->first, before);
  } else {
    report_unprimed(program, effect->first, before, slot_title(program, effect->slot));
  }
  note_path(program, path.items, path.count);
}

static void report_exit(Paths *paths, sps_block block, int32_t slot, uint64_t bit) {
  const sps_program *program = paths->program;
  const Flow *flow = &paths->flow[block];
  IntVec path = find_path(paths, block, bit, !(flow->opens & flow->may_be_closed & bit));
  sps_node signal = last_on_path(paths, &path, path.count, slot);
  attach_nodes(report_error(program->context, &LEFT_OPEN, node_place(program, signal),
                            "%s opens %s, which is still open at the exit from %s",
                            node_title(program, signal), slot_title(program, slot),
                            block_title(program, block)),
               program, signal, SPS_NONE);
  note_path(program, path.items, path.count);
}

static uint64_t bit_of(const Paths *paths, int32_t slot) {
  return (uint64_t)1 << (paths->bit_of_slot[slot] % BATCH);
}

static void judge_hider(Paths *paths, EarlyHider hider) {
  uint64_t bit = bit_of(paths, hider.slot);
  if ((paths->flow[hider.block].may_be_open & bit) &&
      is_new_faulty_hider(paths->pairing, hider.node) && worth_showing(paths)) {
    IntVec path = find_path(paths, hider.block, bit, true);
    report_hidden(paths->pairing, hider.slot, hider.node,
                  last_on_path(paths, &path, path.count - 1, hider.slot));
    note_path(paths->program, path.items, path.count);
  }
}

static void judge_block(Paths *paths, sps_block block, const int32_t *slots) {
  Pairing *pairing = paths->pairing;
  const Flow *flow = &paths->flow[block];
  bool is_exit = paths->program->blocks.items[block].successors.count == 0;
  for (uint64_t open = is_exit ? open_after(flow) : 0; open; open &= open - 1) {
    if (worth_showing(paths)) {
      report_exit(paths, block, slots[__builtin_ctzll(open)], open & -open);
    }
  }
  bool wanted = pairing->has_choice && pairing->has_choice[block];
  for (uint64_t open = wanted ? flow->may_be_open : 0; open; open &= open - 1) {
    VEC_PUSH(pairing->arena, &pairing->open_at_entry[block], slots[__builtin_ctzll(open)]);
  }
}

static void check_batch(Paths *paths, int32_t batch) {
  const sps_program *program = paths->program;
  const IntVec *effects = &paths->effects_of_batch[batch];
  memset(paths->flow, 0, (size_t)program->blocks.count * sizeof(Flow));
  for (int32_t index = 0; index < effects->count; index++) {
    const Effect *effect = &paths->pairing->effects[effects->items[index]];
    Flow *flow = &paths->flow[effect->block];
    *(is_signal(program, effect->last) ? &flow->opens : &flow->closes) |=
        bit_of(paths, effect->slot);
  }
  propagate(paths);
  for (int32_t index = 0; index < effects->count; index++) {
    const Effect *effect = &paths->pairing->effects[effects->items[index]];
    const Flow *flow = &paths->flow[effect->block];
    uint64_t wrong = is_signal(program, effect->first) ? flow->may_be_open : flow->may_be_closed;
    if ((wrong & bit_of(paths, effect->slot)) && worth_showing(paths)) {
      report_entry(paths, effect, bit_of(paths, effect->slot));
    }
  }
  const IntVec *hiders = &paths->hiders_of_batch[batch];
  for (int32_t index = 0; index < hiders->count; index++) {
    judge_hider(paths, paths->pairing->early_hiders.items[hiders->items[index]]);
  }
  for (sps_block block = 0; block < program->blocks.count; block++) {
    judge_block(paths, block, &paths->slots.items[batch * BATCH]);
  }
}

static void add_to_batch(const Paths *paths, IntVec *batches, int32_t slot, int32_t item) {
  if (paths->bit_of_slot[slot] != SPS_NONE) {
    VEC_PUSH(paths->pairing->arena, &batches[paths->bit_of_slot[slot] / BATCH], item);
  }
}

void check_paths(Pairing *pairing) {
  const sps_program *program = pairing->program;
  Arena *arena = pairing->arena;
  Paths paths = {.pairing = pairing, .program = program};
  paths.bit_of_slot = NONE_ARRAY(arena, int32_t, program->slots.count);
  for (int32_t index = 0; index < pairing->effect_count; index++) {
    const Effect *effect = &pairing->effects[index];
    bool crosses = !is_signal(program, effect->first) || is_signal(program, effect->last);
    if (crosses && paths.bit_of_slot[effect->slot] == SPS_NONE) {
      paths.bit_of_slot[effect->slot] = paths.slots.count;
      VEC_PUSH(arena, &paths.slots, effect->slot);
    }
  }
  int32_t batch_count = (paths.slots.count + BATCH - 1) / BATCH;
  paths.effects_of_batch = ZERO_ARRAY(arena, IntVec, batch_count);
  for (int32_t index = 0; index < pairing->effect_count; index++) {
    add_to_batch(&paths, paths.effects_of_batch, pairing->effects[index].slot, index);
  }
  paths.hiders_of_batch = ZERO_ARRAY(arena, IntVec, batch_count);
  for (int32_t index = 0; index < pairing->early_hiders.count; index++) {
    add_to_batch(&paths, paths.hiders_of_batch, pairing->early_hiders.items[index].slot, index);
  }
  paths.flow = NEW_ARRAY(arena, Flow, program->blocks.count);
  paths.queue = NEW_ARRAY(arena, sps_block, program->blocks.count);
  for (int32_t batch = 0; batch < batch_count; batch++) {
    check_batch(&paths, batch);
  }
}
