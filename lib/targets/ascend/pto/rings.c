// A FIFO through global memory pops into a ring of local slots, so a pop overwrites the tile from
// that many pops before. Only the latest run of each earlier pop matters: the next run of the same
// pop has already waited for the users of the one before.
#include "targets/ascend/pto/fifo.h"
#include "targets/ascend/pto/lower.h"
#include "text/lookup.h"

enum { MAX_SLOTS = 63, MAX_RING_STEPS = 1 << 26, MAX_COUNTING_STEPS = 1 << 22 };

typedef struct Visit {
  int32_t op;
  int32_t pops; // since the start
} Visit;

typedef struct Walk {
  Module *module;
  const Kernel *kernel;
  int32_t start;
  int32_t *started_at; // by operation, from the kernel's first: whose walk `counts` is for
  uint64_t *counts;
  VEC(Visit) pending;
  int32_t steps;
} Walk;

static void visit(Walk *walk, int32_t op, int32_t pops) {
  int32_t at = op - walk->kernel->first;
  if (op >= walk->kernel->end || op == walk->start) {
    return;
  }
  if (walk->started_at[at] != walk->start) {
    walk->started_at[at] = walk->start;
    walk->counts[at] = 0;
  }
  if (!((walk->counts[at] >> pops) & 1U)) {
    walk->counts[at] |= (uint64_t)1 << pops;
    VEC_PUSH(walk->module->arena, &walk->pending, (Visit){op, pops});
  }
}

static void visit_successors(Walk *walk, Visit from) {
  const PtoOp *op = pto_op(walk->module, from.op);
  PtoCode owner = pto_op(walk->module, op->parent)->code;
  if (op->code == PTO_FOR || op->code == PTO_IF || op->code == PTO_ELSE) {
    visit(walk, op->next + 1, from.pops);
  }
  if (op->code == PTO_END && (owner == PTO_FOR || owner == PTO_WHILE)) {
    visit(walk, op->parent + 1, from.pops);
  }
  if (!(op->code == PTO_ELSE && owner == PTO_IF) && !(op->code == PTO_END && owner == PTO_WHILE)) {
    visit(walk, from.op + 1, from.pops);
  }
}

// 0 if the FIFO's own flags guard its slots.
static int32_t ring_slots(const Module *module, const Kernel *kernel, const PtoOp *pop) {
  const PtoOp *opener = pto_fifo_opener(module->file, pop);
  AscendChip chip = kernel->function->chip;
  return pto_fifo_is_local(chip, opener)
             ? 0
             : (int32_t)MIN(pto_fifo_local_slots(chip, opener), MAX_SLOTS);
}

static bool shares_ring(const Module *module, const PtoOp *pop, const PtoOp *op) {
  return op->code == PTO_POP && pto_share_fifo(module->file, pop, op);
}

static void walk_from_pop(Walk *walk) {
  Module *module = walk->module;
  const PtoOp *pop = pto_op(module, walk->start);
  int32_t slots = ring_slots(module, walk->kernel, pop);
  if (slots) {
    visit(walk, walk->start + 1, 0);
  }
  while (walk->pending.count) {
    Visit at = VEC_POP(&walk->pending);
    at.pops += shares_ring(module, pop, pto_op(module, at.op));
    if (at.pops == slots) {
      VEC_PUSH(module->arena, &module->overwrites[at.op], walk->start);
    } else {
      visit_successors(walk, at);
    }
    if (++walk->steps > MAX_RING_STEPS) {
      reject(module->file->context, &PAST_LIMIT, pto_place(module->file, pop),
             "too many pops may share a slot of this FIFO");
    }
  }
}

void pto_find_overwrites(Module *module, const Kernel *kernel) {
  Walk walk = {.module = module, .kernel = kernel};
  for (walk.start = kernel->first; walk.start < kernel->end; walk.start++) {
    if (pto_op(module, walk.start)->code != PTO_POP) {
      continue;
    }
    if (!walk.counts) {
      walk.started_at = NONE_ARRAY(module->arena, int32_t, kernel->end - kernel->first);
      walk.counts = NEW_ARRAY(module->arena, uint64_t, kernel->end - kernel->first);
    }
    walk_from_pop(&walk);
  }
}

// Counting along paths ----------------------------------------------------------------------------
//
// A pop that takes an earlier one's slot on one path may come sooner on another. So each pop is
// judged alone, in a program that follows any one run of it: every block is copied once for each
// stage of that run, and no other tile is touched.

// The stages. After these, POPPED + N means that N more pops have run, up to the ring's slots.
enum { BEFORE, ABOUT_TO_POP, OVER, POPPED };

typedef struct Counter {
  const PtoLowering *whole;
  PtoLowering copy;
  sps_node pop;       // in `whole`
  int32_t stages;     // in the last, the slot has been taken
  sps_block *copy_of; // by block of `whole` and stage
  IntVec states;      // by block of the copy: its index in `copy_of`
  IntVec edges;       // from, to, from, ...
} Counter;

static sps_block copy_of(Counter *counter, sps_block block, int32_t stage) {
  int32_t state = (block * counter->stages) + stage;
  if (counter->copy_of[state] == SPS_NONE) {
    counter->copy_of[state] = counter->states.count;
    VEC_PUSH(counter->copy.module->arena, &counter->states, state);
  }
  return counter->copy_of[state];
}

static bool holds_pop(const Counter *counter, sps_block index) {
  sps_block_info block = block_in(counter->whole->program, index);
  return counter->pop >= block.first && counter->pop < block.first + block.node_count;
}

// Returns the stage after the node.
static int32_t copy_node(Counter *counter, sps_node node, int32_t stage) {
  PtoLowering *copy = &counter->copy;
  int32_t index = counter->whole->op_of_node.items[node];
  const PtoOp *op = pto_op(copy->module, index);
  copy->takes_slot = false;
  if (node == counter->pop && stage != BEFORE) {
    stage = stage == ABOUT_TO_POP ? POPPED : OVER;
  } else if (stage >= POPPED && stage + 1 < counter->stages &&
             shares_ring(copy->module, copy->only_pop, op)) {
    copy->takes_slot = ++stage + 1 == counter->stages;
  }
  bool is_part = sps_node_marks(counter->whole->program, node) & SPS_CONTINUES;
  if (pto_runs_on_pipe(op) ? stage >= POPPED && !is_part
                           : pto_is_flag(op) || op->code == PTO_BARRIER) {
    pto_lower_op(copy, index);
  }
  return stage;
}

static void lead_to(Counter *counter, sps_block from, sps_block block, int32_t stage) {
  sps_block to = copy_of(counter, block, stage);
  VEC_PUSH(counter->copy.module->arena, &counter->edges, from);
  VEC_PUSH(counter->copy.module->arena, &counter->edges, to);
}

static void copy_block(Counter *counter, sps_block copy) {
  sps_block_info block =
      block_in(counter->whole->program, counter->states.items[copy] / counter->stages);
  int32_t stage = counter->states.items[copy] % counter->stages;
  must(counter->copy.context, sps_add_block(counter->copy.program, NULL, 0, NULL));
  for (sps_node node = block.first; node < block.first + block.node_count; node++) {
    stage = copy_node(counter, node, stage);
  }
  for (int32_t i = 0; i < block.successor_count; i++) {
    lead_to(counter, copy, block.successors[i], stage);
    if (stage == BEFORE && holds_pop(counter, block.successors[i])) {
      lead_to(counter, copy, block.successors[i], ABOUT_TO_POP);
    }
  }
}

static bool is_guarded(const PtoLowering *whole, sps_node pop, int32_t slots) {
  Module *module = whole->module;
  Counter counter = {.whole = whole,
                     .copy = pto_new_lowering(module, whole->kernel, whole->core, whole->mode),
                     .pop = pop,
                     .stages = POPPED + slots + 1};
  counter.copy_of = NONE_ARRAY(module->arena, sps_block, whole->extents.count * counter.stages);
  counter.copy.only_pop = pto_op(module, whole->op_of_node.items[pop]);
  copy_of(&counter, 0, holds_pop(&counter, 0) ? ABOUT_TO_POP : BEFORE);
  for (sps_block copy = 0; copy < counter.states.count; copy++) {
    copy_block(&counter, copy);
  }
  for (int32_t i = 0; i < counter.edges.count; i += 2) {
    must(whole->context, sps_add_successor(counter.copy.program, counter.edges.items[i],
                                           counter.edges.items[i + 1]));
  }
  sps_status status = pto_judge(&counter.copy);
  sps_program_destroy(counter.copy.program);
  return status == SPS_OK;
}

static bool has_own_tile(const Module *module, const PtoOp *pop) {
  Areas areas = operand_areas(module, pop, 0);
  return areas.count == 1 && areas.items[0].owner == pto_operand(module->file, pop, 0);
}

void pto_find_guarded_pops(Module *module, const Kernel *kernel, AscendCore core) {
  if (!module->overwrites) {
    return;
  }
  size_t diagnostics = sps_diagnostic_count(module->file->context);
  const PtoLowering *whole =
      pto_lower(module, kernel, core, WITH_FLAGS | WITH_EFFECTS | WITH_BOUNDS);
  int64_t steps = 0;
  for (sps_node node = 0; whole->status == SPS_OK && node < whole->op_of_node.count; node++) {
    int32_t index = whole->op_of_node.items[node];
    const PtoOp *op = pto_op(module, index);
    int32_t slots =
        op->code == PTO_POP && has_own_tile(module, op) ? ring_slots(module, kernel, op) : 0;
    steps +=
        (int64_t)(slots ? POPPED + slots : 0) * (whole->op_of_node.count + whole->extents.count);
    module->is_guarded[index] =
        slots && steps <= MAX_COUNTING_STEPS && is_guarded(whole, node, slots);
  }
  sps_program_destroy(whole->program);
  sps_drop_diagnostics(module->file->context, diagnostics);
}

void pto_forget_guarded_pops(Module *module, const Kernel *kernel) {
  for (int32_t index = kernel->first; module->overwrites && index < kernel->end; index++) {
    module->is_guarded[index] = false;
  }
}
