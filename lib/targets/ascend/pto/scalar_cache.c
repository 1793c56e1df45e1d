// Scalar accesses to global memory go through a cache that the other pipes and cores do not see.
// ptoas writes it back only at a function's end, and no flag stands in for that.
#include "targets/ascend/pto/lower.h"
#include "targets/ascend/pto/operations.h"

static const Rule SCALAR_CACHE = {
    "scalar-cache", "put pto.cmo.cacheinvalid and pto.fence.barrier_all between the two"};

enum { MAX_ENTRIES = 64 };

// What the cache may hold of one tensor: the latest operation that left it so, or NULL.
typedef struct Entry {
  int32_t tensor; // SPS_NONE: any
  const PtoOp *cached_by;
  const PtoOp *dirtied_by;
  const PtoOp *outdated_by;
} Entry;

typedef struct Cache {
  const Module *module;
  AscendChip chip;
  AscendCore core;
  Entry entries[MAX_ENTRIES];
  int32_t count;
  const PtoOp *first; // of the two operations that may disagree
  const PtoOp *second;
} Cache;

static bool may_hold(const Entry *entry, int32_t tensor) {
  return entry->tensor == tensor || entry->tensor == SPS_NONE || tensor == SPS_NONE;
}

static Entry *entry_for(Cache *cache, int32_t tensor) {
  for (int32_t i = 0; i < cache->count; i++) {
    if (cache->entries[i].tensor == tensor) {
      return &cache->entries[i];
    }
  }
  if (cache->count == MAX_ENTRIES) {
    cache->entries[MAX_ENTRIES - 1].tensor = SPS_NONE;
  } else {
    cache->entries[cache->count++] = (Entry){.tensor = tensor};
  }
  return &cache->entries[cache->count - 1];
}

static void note_clash(Cache *cache, const PtoOp *first, const PtoOp *second) {
  if (first && !cache->first) {
    cache->first = first;
    cache->second = second;
  }
}

// A flush counts only on the paths that reach it, so its region must hold what it undoes.
static void undo(const Module *module, const PtoOp *flush, const PtoOp **cause) {
  const PtoOp *region = pto_op(module, flush->parent);
  region = region->code == PTO_SECTION ? pto_op(module, region->parent) : region;
  if (*cause && *cause > region && *cause < pto_op(module, region->next)) {
    *cause = NULL;
  }
}

static bool is_flush(const PtoOp *op) {
  return op->code == PTO_UNKNOWN && span_is(op->name, "pto.cmo.cacheinvalid");
}

static void use_tensor(Cache *cache, const PtoOp *op, int32_t tensor, bool writes) {
  bool is_scalar = op->code == PTO_LOAD_SCALAR || op->code == PTO_STORE_SCALAR;
  for (Entry *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
    if (!may_hold(entry, tensor)) {
      continue;
    }
    if (is_flush(op)) {
      undo(cache->module, op, &entry->cached_by);
      undo(cache->module, op, &entry->dirtied_by);
      undo(cache->module, op, &entry->outdated_by);
    } else {
      note_clash(cache, is_scalar ? entry->outdated_by : entry->dirtied_by, op);
      entry->outdated_by = !is_scalar && writes && entry->cached_by ? op : entry->outdated_by;
    }
  }
  if (is_scalar) {
    Entry *entry = entry_for(cache, tensor);
    entry->cached_by = op;
    entry->dirtied_by = writes ? op : entry->dirtied_by;
  }
}

// Here other cores may come to use the tensors that they share, and at a barrier any that is
// written.
static void meet_others(Cache *cache, const PtoOp *op) {
  const Module *module = cache->module;
  for (Entry *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
    if (entry->cached_by && module->shares &&
        module->shares[entry->cached_by - module->file->ops.items].count) {
      note_clash(cache, entry->dirtied_by, op);
      entry->outdated_by = op;
    } else if (entry->dirtied_by && span_is(op->name, "pto.syncall")) {
      entry->outdated_by = op;
    }
  }
}

static void perform(Cache *cache, const PtoOp *op) {
  const Module *module = cache->module;
  if (op->core != ANY_CORE && op->core != cache->core) {
    return;
  }
  if (pto_is_crossing(op) || pto_is_fifo_operation(op)) {
    meet_others(cache, op);
    return;
  }
  if (is_flush(op) && !op->operand_count) {
    use_tensor(cache, op, SPS_NONE, false);
  }
  for (int32_t at = 0; (pto_runs_on_pipe(op) || is_flush(op)) && at < op->operand_count; at++) {
    Areas areas = operand_areas(module, op, at);
    for (int32_t i = 0; i < areas.count && areas.items[i].space == SPACE_GM; i++) {
      use_tensor(cache, op, pto_tensor_at(module, &areas.items[i]),
                 pto_may_write(module, cache->chip, op, at));
    }
  }
}

sps_status pto_check_scalar_cache(const Module *module, const Kernel *kernel, AscendCore core) {
  if (!kernel->has_scalar_accesses) {
    return SPS_OK;
  }
  Cache cache = {.module = module, .chip = kernel->function->chip, .core = core};
  for (const PtoOp *op = pto_op(module, kernel->first); op < pto_op(module, kernel->end); op++) {
    perform(&cache, op);
    const PtoOp *opener = pto_op(module, op->parent);
    bool ends_loop = op->code == PTO_END && (opener->code == PTO_FOR || opener->code == PTO_WHILE);
    for (const PtoOp *again = opener; ends_loop && again < op; again++) { // its next trip
      perform(&cache, again);
    }
  }
  if (!cache.first) {
    return SPS_OK;
  }
  report_error(module->file->context, &SCALAR_CACHE, pto_place(module->file, cache.second),
               "undecided: the scalar cache may differ from global memory here, after '%.*s' on "
               "line %u",
               SPAN_ARGS(cache.first->name), cache.first->line);
  return SPS_UNDECIDED;
}
