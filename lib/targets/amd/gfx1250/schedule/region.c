// Where regions end.
#include "targets/amd/gfx1250/schedule/region.h"

Traits find_traits(const Listing *listing) {
  Traits traits = {0};
  uint32_t queues = 0;
  for (int32_t i = 0; i < listing->instructions.count; i++) {
    const Instruction *instruction = &listing->instructions.items[i];
    traits.has_prefetch |= is_vmem(instruction->kind) && (instruction->flags & IS_PREFETCH);
    traits.has_delays |= instruction->kind == KIND_DELAY;
    traits.has_reuse |= (instruction->flags & (REUSES_A | REUSES_B)) != 0;
    traits.reads_scratch_base |= instruction->special == OP_SCRATCH_BASE;
    queues |= instruction->counters ? data_queues(instruction) : 0;
  }
  traits.mixes_async = (queues >> QUEUE_ASYNC_LOAD & 1) && (queues >> QUEUE_ASYNC_STORE & 1);
  return traits;
}

static bool is_partial(uint8_t count) { return count != NO_WAIT && count != 0; }

// Its author may have counted on more than the model grants.
static bool is_doubtful_wait(const Instruction *wait, Traits traits) {
  return is_partial(wait->waits[KMCNT]) || is_partial(wait->waits[STORECNT]) ||
         (traits.mixes_async && is_partial(wait->waits[ASYNCCNT]));
}

static bool is_synchronising(const Instruction *instruction) {
  return instruction->flags & (IS_ATOMIC | IS_COHERENT);
}

static bool writes_any(const Listing *listing, const Instruction *instruction, int first,
                       int last) {
  const Operand *operands = operands_of(listing, instruction);
  for (const Operand *at = operands; at < operands + instruction->operand_count; at++) {
    if ((at->access & ACCESS_WRITE) && at->first <= last && at->first + at->count > first) {
      return true;
    }
  }
  return false;
}

// The scratch base may be read only many scalar writes after one of s102 or s103.
static bool stays(const Listing *listing, const Instruction *instruction, Traits traits) {
  if (instruction->kind == KIND_WAIT && is_doubtful_wait(instruction, traits)) {
    return true;
  }
  return (instruction->flags & IS_FENCE) ||
         writes_any(listing, instruction, REG_EXEC_LO, REG_EXEC_HI) ||
         (traits.reads_scratch_base &&
          writes_any(listing, instruction, REG_S0 + 102, REG_S0 + 103)) ||
         is_synchronising(instruction) || instruction->special == OP_SIGNAL_ISFIRST ||
         instruction->special == OP_SCRATCH_BASE;
}

// The bookkeeping before these may be padding that no counter explains.
static bool keeps_padding(const Instruction *instruction) {
  return instruction->kind == KIND_CONTROL || (instruction->flags & (IS_OPAQUE | IS_GLUED)) ||
         is_synchronising(instruction) ||
         (instruction->kind == KIND_SMEM && (instruction->flags & IS_PREFETCH));
}

typedef struct Pins {
  const Listing *listing;
  const Instruction *instructions;
  int32_t first;
  int32_t end;
  bool *pinned;
} Pins;

static void pin_bookkeeping(const Pins *pins, int32_t from, int32_t step) {
  pins->pinned[from] = true;
  for (int32_t i = from + step;
       i >= pins->first && i < pins->end && pins->instructions[i].kind >= KIND_WAIT; i += step) {
    pins->pinned[i] = true;
  }
}

const Instruction *end_of_clause(const Instruction *clause, const Instruction *end) {
  const Instruction *at = clause + 1;
  for (int32_t left = (clause->value & (MAX_CLAUSE - 1)) + 1; left > 0 && at < end; at++) {
    left -= at->kind != KIND_DIRECTIVE;
  }
  return at;
}

// A clause is taken apart only as a whole.
static void pin_clause(const Pins *pins, int32_t clause) {
  const Instruction *first = pins->instructions + clause;
  size_t count = (size_t)(end_of_clause(first, pins->instructions + pins->end) - first);
  if (memchr(pins->pinned + clause, true, count)) {
    memset(pins->pinned + clause, true, count);
  }
}

// A write of MODE comes two v_nop after the last VALU instruction, and unknown code may be one.
// Returns whether that padding may reach back past the block's start.
static bool pin_mode_padding(const Pins *pins, bool is_wanted) {
  for (int32_t i = pins->end - 1; i >= pins->first; i--) {
    const Instruction *instruction = &pins->instructions[i];
    if (instruction->kind == KIND_VNOP) {
      pins->pinned[i] |= is_wanted;
    } else if (is_valu_slot(instruction->kind)) {
      is_wanted = false;
    } else if (writes_hwreg(instruction, HWREG_MODE) || (instruction->flags & IS_OPAQUE)) {
      is_wanted = true;
    }
  }
  return is_wanted;
}

static Pins pins_of(const Listing *listing, const Block *block, bool *pinned) {
  return (Pins){listing, listing->instructions.items, block->first, block->first + block->count,
                pinned};
}

static void pin_all_mode_padding(Arena *arena, const Listing *listing, bool *pinned) {
  const FlowGraph *graph = &listing->graph;
  bool *is_wanted_after = ZERO_ARRAY(arena, bool, graph->nodes.count);
  IntVec stack = {0};
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    VEC_PUSH(arena, &stack, node);
  }
  while (stack.count) {
    int32_t node = VEC_POP(&stack);
    Pins pins = pins_of(listing, block_of(listing, node), pinned);
    if (!pin_mode_padding(&pins, is_wanted_after[node])) {
      continue;
    }
    EACH_EDGE_IN(edge, graph, node) {
      if (!is_wanted_after[edge->from]) {
        is_wanted_after[edge->from] = true;
        VEC_PUSH(arena, &stack, edge->from);
      }
    }
  }
}

static void pin_block(const Pins *pins, Traits traits) {
  for (int32_t i = pins->first; i < pins->end; i++) {
    const Instruction *instruction = &pins->instructions[i];
    pins->pinned[i] |= stays(pins->listing, instruction, traits);
    if (instruction->kind < KIND_WAIT && keeps_padding(instruction)) {
      pin_bookkeeping(pins, i, -1);
    }
    if (is_synchronising(instruction)) {
      pin_bookkeeping(pins, i, 1);
    }
  }
  for (int32_t i = pins->first; i < pins->end; i++) {
    if (pins->instructions[i].kind == KIND_CLAUSE) {
      pin_clause(pins, i);
    }
  }
}

const bool *find_pinned(Arena *arena, const Listing *listing, Traits traits) {
  bool *pinned = ZERO_ARRAY(arena, bool, listing->instructions.count);
  pin_all_mode_padding(arena, listing, pinned);
  for (int32_t i = 0; i < listing->blocks.count; i++) {
    Pins pins = pins_of(listing, &listing->blocks.items[i], pinned);
    pin_block(&pins, traits);
  }
  return pinned;
}

// From a kernel's entry, as long as no branch leads past the block and no path has ended.
const bool *find_common_blocks(Arena *arena, const Listing *listing) {
  bool *common = ZERO_ARRAY(arena, bool, listing->blocks.count);
  int32_t furthest = INT32_MAX;
  for (int32_t i = 0; i < listing->blocks.count; i++) {
    const Block *block = &listing->blocks.items[i];
    if (block->is_entry) { // only some waves may call a routine
      bool is_called =
          listing->graph.has_calls && listing->functions.items[block->function].returns;
      furthest = is_called ? INT32_MAX : i;
    }
    common[i] = furthest <= i;
    bool ends = block->next == SPS_NONE && block->target == SPS_NONE;
    furthest = ends ? INT32_MAX : MAX(furthest, block->target);
  }
  return common;
}

const bool *find_looping_blocks(Arena *arena, const Listing *listing) {
  bool *looping = NEW_ARRAY(arena, bool, listing->blocks.count);
  int32_t head = INT32_MAX;
  for (int32_t i = listing->blocks.count; i-- > 0;) {
    int32_t target = listing->blocks.items[i].target;
    head = target == SPS_NONE ? head : MIN(head, target);
    looping[i] = head <= i;
  }
  return looping;
}
