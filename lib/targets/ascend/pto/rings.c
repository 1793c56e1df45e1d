// A FIFO through global memory pops into a ring of local slots, so a pop overwrites the tile from
// that many pops before. Only the latest run of each earlier pop matters: the next run of the same
// pop has already waited for the users of the one before.
#include "targets/ascend/pto/kernel.h"

enum { MAX_SLOTS = 63, MAX_RING_STEPS = 1 << 26 };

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
static int32_t ring_slots(const Module *module, int32_t fifo) {
  const PtoOp *opener = pto_op(module, module->file->values.items[fifo].op);
  int64_t slots = pto_integer_attribute(opener, "local_slot_num", 1);
  return span_is(opener->name, "pto.initialize_l2l_pipe") ? 0
                                                          : (int32_t)MAX(1, MIN(slots, MAX_SLOTS));
}

static void walk_from_pop(Walk *walk) {
  Module *module = walk->module;
  const PtoOp *pop = pto_op(module, walk->start);
  int32_t fifo = pto_operand(module->file, pop, 1);
  int32_t slots = ring_slots(module, fifo);
  if (slots) {
    visit(walk, walk->start + 1, 0);
  }
  while (walk->pending.count) {
    Visit at = VEC_POP(&walk->pending);
    const PtoOp *op = pto_op(module, at.op);
    at.pops += op->code == PTO_POP && pto_operand(module->file, op, 1) == fifo &&
               (op->core == pop->core || op->core == ANY_CORE || pop->core == ANY_CORE);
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
    if (!module->overwrites) {
      module->overwrites = ZERO_ARRAY(module->arena, IntVec, module->file->ops.count);
    }
    if (!walk.counts) {
      walk.started_at = NONE_ARRAY(module->arena, int32_t, kernel->end - kernel->first);
      walk.counts = NEW_ARRAY(module->arena, uint64_t, kernel->end - kernel->first);
    }
    walk_from_pop(&walk);
  }
}
