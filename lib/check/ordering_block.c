// Runs vector clocks over each block: finds its own faults, and sums it up for the paths.
#include "check/ordering.h"

// A piece's latest access of one kind on one pipe. Times count nodes from 1.
typedef struct Trace {
  Access access;
  int32_t time;
  int32_t next;
} Trace;

typedef struct Cell {
  sps_block block; // the rest is stale unless this is the current one
  int32_t first_trace;
  bool overwritten;
} Cell;

typedef struct OpenId {
  int32_t bit;
  int32_t holder;
} OpenId;

typedef struct Scan {
  Ordering *ordering;
  const sps_program *program;
  bool is_causal;
  bool has_edges;
  sps_block block;
  Cell *cells;
  IntVec touched;
  VEC(Trace) traces;

  // By holder: the pipes, then the ids that this block has signalled.
  IntVec clocks;      // for each pipe, up to what time its work is known
  Words inherited;    // whose knowledge at the block's start it has
  IntVec spare;       // holders
  int32_t *holder_of; // by slot, then by barrier for signals with no id
  IntVec crossing;    // the slots with a bit that this block has used
  sps_block *crossed_in;
  VEC(OpenId) open_ids;
  uint64_t taught; // the pipes that have learnt something in this block
} Scan;

// Holders -----------------------------------------------------------------------------------------

static int32_t *clock_of(const Scan *scan, int32_t holder) {
  return &scan->clocks.items[(size_t)holder * (size_t)scan->ordering->pipe_count];
}

static Word *inherited_of(const Scan *scan, int32_t holder) {
  return &scan->inherited.items[(size_t)holder * (size_t)scan->ordering->words];
}

static void forget(const Scan *scan, int32_t holder) {
  memset(clock_of(scan, holder), 0, (size_t)scan->ordering->pipe_count * sizeof(int32_t));
  memset(inherited_of(scan, holder), 0, (size_t)scan->ordering->words * sizeof(Word));
}

static int32_t new_holder(Scan *scan) {
  const Ordering *ordering = scan->ordering;
  if (scan->spare.count) {
    return VEC_POP(&scan->spare);
  }
  VEC_RESERVE(ordering->arena, &scan->clocks, (int64_t)scan->clocks.count + ordering->pipe_count);
  VEC_RESERVE(ordering->arena, &scan->inherited, (int64_t)scan->inherited.count + ordering->words);
  scan->clocks.count += ordering->pipe_count;
  scan->inherited.count += ordering->words;
  return scan->inherited.count / ordering->words - 1;
}

static void teach(const Scan *scan, int32_t holder, int32_t teacher) {
  int32_t *clock = clock_of(scan, holder);
  const int32_t *taught = clock_of(scan, teacher);
  for (sps_pipe pipe = 0; pipe < scan->ordering->pipe_count; pipe++) {
    clock[pipe] = MAX(clock[pipe], taught[pipe]);
  }
  for (int32_t word = 0; word < scan->ordering->words; word++) {
    inherited_of(scan, holder)[word] |= inherited_of(scan, teacher)[word];
  }
}

static int32_t new_set(Ordering *ordering) {
  Words *sets = &ordering->sets;
  VEC_RESERVE(ordering->arena, sets, (int64_t)sets->count + ordering->words);
  memset(sets->items + sets->count, 0, (size_t)ordering->words * sizeof(Word));
  sets->count += ordering->words;
  return sets->count - ordering->words;
}

static Inherited snapshot(const Scan *scan, int32_t holder) {
  Ordering *ordering = scan->ordering;
  Inherited known = {0, new_set(ordering)};
  memcpy(&ordering->sets.items[known.holders], inherited_of(scan, holder),
         (size_t)ordering->words * sizeof(Word));
  for (sps_pipe pipe = 0; pipe < ordering->pipe_count; pipe++) {
    known.drained |= (uint64_t)(clock_of(scan, holder)[pipe] > 0) << pipe;
  }
  return known;
}

// Accesses ----------------------------------------------------------------------------------------

static Cell *cell_of(Scan *scan, int32_t piece) {
  Cell *cell = &scan->cells[piece];
  if (cell->block != scan->block) {
    *cell = (Cell){scan->block, SPS_NONE, false};
    VEC_PUSH(scan->ordering->arena, &scan->touched, piece);
  }
  return cell;
}

static bool is_traced(Scan *scan, Access access) {
  for (int32_t at = cell_of(scan, access.piece)->first_trace; at != SPS_NONE;
       at = scan->traces.items[at].next) {
    Access traced = scan->traces.items[at].access;
    if (traced.pipe == access.pipe && traced.writes == access.writes) {
      return true;
    }
  }
  return false;
}

static void judge(Scan *scan, Access access) {
  Ordering *ordering = scan->ordering;
  int32_t rival = rival_piece(&ordering->footprints, access.piece);
  const Cell *cell = cell_of(scan, rival);
  bool is_exposed = scan->has_edges && !cell->overwritten;
  for (int32_t at = cell->first_trace; at != SPS_NONE; at = scan->traces.items[at].next) {
    const Trace *trace = &scan->traces.items[at];
    if (accesses_conflict(ordering, trace->access, access) &&
        clock_of(scan, access.pipe)[trace->access.pipe] < trace->time) {
      add_fault(ordering, trace->access, access, true);
    }
    // An earlier read on this pipe knew no more, and stands for this one.
    is_exposed = is_exposed && (access.writes || trace->access.pipe != access.pipe);
  }
  if (rival == access.piece ? is_exposed : scan->has_edges && !is_traced(scan, access)) {
    Exposed exposed = {access, scan->block, SPS_NONE, snapshot(scan, access.pipe)};
    VEC_PUSH(ordering->arena, &ordering->arriving, exposed);
  }
}

// Whoever knows a write knows all that the write had to know, so those need no more following.
static void overwrite(Scan *scan, Access access) {
  if (access.writes && !is_nested(&scan->ordering->footprints, access.piece)) {
    *cell_of(scan, access.piece) = (Cell){scan->block, SPS_NONE, true};
  }
}

static void record(Scan *scan, Access access, int32_t time) {
  Cell *cell = cell_of(scan, access.piece);
  for (int32_t at = cell->first_trace; at != SPS_NONE; at = scan->traces.items[at].next) {
    Trace *trace = &scan->traces.items[at];
    if (trace->access.pipe == access.pipe && trace->access.writes == access.writes) {
      *trace = (Trace){access, time, trace->next};
      return;
    }
  }
  VEC_PUSH(scan->ordering->arena, &scan->traces, (Trace){access, time, cell->first_trace});
  cell->first_trace = scan->traces.count - 1;
}

typedef enum Step { JUDGE, OVERWRITE, RECORD } Step;

static void step_operation(Scan *scan, int32_t at, Step step) {
  const Footprints *footprints = &scan->ordering->footprints;
  sps_node node = scan->ordering->arrangement->order[at];
  const Node *facts = &footprints->nodes[node];
  if (facts->pipe == SPS_NONE) {
    return;
  }
  for (int32_t i = facts->first_read; i < facts->end_access; i++) {
    Access access = {node, footprints->pieces[i], facts->pipe, i >= facts->first_write};
    if (step == JUDGE) {
      judge(scan, access);
    } else if (step == OVERWRITE) {
      overwrite(scan, access);
    } else {
      record(scan, access, at + 1);
    }
  }
}

// Takes all the parts of one operation at once, and returns where the next node is.
static int32_t run_operation(Scan *scan, int32_t first, int32_t block_end) {
  const sps_node *order = scan->ordering->arrangement->order;
  int32_t end = first + 1;
  while (end < block_end && (node_marks(scan->program, order[end]) & SPS_CONTINUES)) {
    end++;
  }
  for (Step step = JUDGE; step <= RECORD; step++) {
    for (int32_t at = first; at < end; at++) {
      step_operation(scan, at, step);
    }
  }
  return end;
}

// Signals, waits and fences -----------------------------------------------------------------------

// A slot, or a number past the slots for a pair that has no id.
static int32_t use_id(Scan *scan, sps_node node) {
  const sps_program *program = scan->program;
  const Node *facts = &program->nodes.items[node];
  sps_node partner = barrier_of(program, node)->partner;
  int32_t slot = scan->ordering->arrangement->slots[facts->barrier];
  if (slot == SPS_NONE) {
    bool follows = facts->kind == SPS_WAIT && partner != SPS_NONE;
    return program->slots.count + program->nodes.items[follows ? partner : node].barrier;
  }
  if (scan->ordering->bit_of_slot[slot] != SPS_NONE && scan->crossed_in[slot] != scan->block) {
    scan->crossed_in[slot] = scan->block;
    VEC_PUSH(scan->ordering->arena, &scan->crossing, slot);
  }
  return slot;
}

static Access id_access(const Scan *scan, sps_node node, int32_t slot, sps_pipe pipe) {
  return (Access){node, scan->ordering->footprints.piece_count + slot, pipe, true};
}

static void run_signal(Scan *scan, sps_node node, const sps_pool_info *pool, int32_t time) {
  int32_t id = use_id(scan, node);
  if (scan->is_causal && id < scan->program->slots.count) {
    judge(scan, id_access(scan, node, id, pool->from));
    overwrite(scan, id_access(scan, node, id, pool->from));
  }
  int32_t holder = scan->holder_of[id] = new_holder(scan);
  forget(scan, holder);
  teach(scan, holder, pool->from);
  clock_of(scan, holder)[pool->from] = time;
}

static void run_wait(Scan *scan, sps_node node, const sps_pool_info *pool, int32_t time) {
  const Ordering *ordering = scan->ordering;
  int32_t id = use_id(scan, node);
  int32_t holder = scan->holder_of[id];
  bool has_slot = id < scan->program->slots.count;
  bool holds_all = has_bit(&ordering->issuing, pool->to);
  sps_pipe last = holds_all ? ordering->pipe_count - 1 : pool->to;
  for (sps_pipe pipe = holds_all ? 0 : pool->to; pipe <= last; pipe++) {
    scan->taught |= (uint64_t)1 << pipe;
    if (holder != SPS_NONE) {
      teach(scan, pipe, holder);
    } else if (has_slot && ordering->bit_of_slot[id] != SPS_NONE) {
      add_bit(inherited_of(scan, pipe), ordering->bit_of_slot[id]);
    }
  }
  if (holder != SPS_NONE) {
    VEC_PUSH(ordering->arena, &scan->spare, holder);
    scan->holder_of[id] = SPS_NONE;
  }
  if (scan->is_causal && has_slot && !holds_all) {
    record(scan, id_access(scan, node, id, pool->to), time);
  }
}

static void run_fence(Scan *scan, sps_pipe only, int32_t time) {
  if (only != SPS_NONE) {
    clock_of(scan, only)[only] = time;
    scan->taught |= (uint64_t)1 << only;
    return;
  }
  for (int32_t i = 0; i < scan->ordering->pipe_count * scan->ordering->pipe_count; i++) {
    scan->clocks.items[i] = time;
  }
  scan->taught = UINT64_MAX;
}

// Blocks ------------------------------------------------------------------------------------------

static void note_changes(Scan *scan) {
  Ordering *ordering = scan->ordering;
  scan->open_ids.count = 0;
  for (sps_pipe pipe = 0; pipe < ordering->pipe_count; pipe++) {
    if (has_bit(&scan->taught, pipe)) {
      VEC_PUSH(ordering->arena, &scan->open_ids, (OpenId){pipe, pipe});
    }
  }
  while (scan->crossing.count) {
    int32_t slot = VEC_POP(&scan->crossing);
    OpenId id = {ordering->bit_of_slot[slot], scan->holder_of[slot]};
    if (id.holder == SPS_NONE) {
      VEC_PUSH(ordering->arena, &ordering->changes, (Change){id.bit, {0, SPS_NONE}});
    } else {
      VEC_PUSH(ordering->arena, &scan->open_ids, id);
      VEC_PUSH(ordering->arena, &scan->spare, id.holder);
      scan->holder_of[slot] = SPS_NONE;
    }
  }
  for (int32_t i = 0; i < scan->open_ids.count; i++) {
    Change change = {scan->open_ids.items[i].bit, snapshot(scan, scan->open_ids.items[i].holder)};
    VEC_PUSH(ordering->arena, &ordering->changes, change);
  }
}

static void note_leaving(const Scan *scan, const Trace *trace) {
  Ordering *ordering = scan->ordering;
  Exposed exposed = {trace->access, scan->block, SPS_NONE, {0, new_set(ordering)}};
  for (int32_t i = 0; i < scan->open_ids.count; i++) {
    OpenId id = scan->open_ids.items[i];
    if (clock_of(scan, id.holder)[trace->access.pipe] >= trace->time) {
      add_bit(&ordering->sets.items[exposed.known.holders], id.bit);
    }
  }
  VEC_PUSH(ordering->arena, &ordering->leaving, exposed);
}

static void end_block(Scan *scan) {
  note_changes(scan);
  bool goes_on = scan->program->blocks.items[scan->block].successors.count > 0;
  for (int32_t i = 0; goes_on && i < scan->touched.count; i++) {
    int32_t at = scan->cells[scan->touched.items[i]].first_trace;
    for (; at != SPS_NONE; at = scan->traces.items[at].next) {
      note_leaving(scan, &scan->traces.items[at]);
    }
  }
  scan->touched.count = 0;
  scan->traces.count = 0;
}

static void scan_block(Scan *scan) {
  const sps_program *program = scan->program;
  const Block *block = &program->blocks.items[scan->block];
  for (sps_pipe pipe = 0; pipe < scan->ordering->pipe_count; pipe++) {
    if (has_bit(&scan->taught, pipe)) {
      forget(scan, pipe);
      add_bit(inherited_of(scan, pipe), pipe);
    }
  }
  scan->taught = 0;
  for (int32_t at = block->first; at < block->end;) {
    sps_node node = scan->ordering->arrangement->order[at];
    const Node *facts = &program->nodes.items[node];
    if (facts->kind == SPS_OPERATION) {
      at = run_operation(scan, at, block->end);
      continue;
    }
    const sps_pool_info *pool = pipe_pool_of(program, node);
    at++;
    if (facts->kind == SPS_FENCE) {
      run_fence(scan, facts->pipe, at);
    } else if (pool) {
      (facts->kind == SPS_SIGNAL ? run_signal : run_wait)(scan, node, pool, at);
    }
  }
  end_block(scan);
}

void scan_blocks(Ordering *ordering) {
  const sps_program *program = ordering->program;
  Arena *arena = ordering->arena;
  int32_t slots = program->slots.count;
  Scan scan = {.ordering = ordering,
               .program = program,
               .is_causal = (sps_sync_rules(program) & SPS_CAUSAL_RULE) != 0,
               .has_edges = program->blocks.items[0].successors.count || program->blocks.count > 1,
               .cells = NONE_ARRAY(arena, Cell, ordering->footprints.piece_count + slots),
               .holder_of = NONE_ARRAY(arena, int32_t, slots + program->barriers.count),
               .crossed_in = NONE_ARRAY(arena, sps_block, slots),
               .taught = UINT64_MAX};
  for (sps_pipe pipe = 0; pipe < ordering->pipe_count; pipe++) {
    new_holder(&scan);
  }
  ordering->first_change = NEW_ARRAY(arena, int32_t, program->blocks.count + 1);
  for (; scan.block < program->blocks.count; scan.block++) {
    ordering->first_change[scan.block] = ordering->changes.count;
    if (ordering->is_reached[scan.block]) {
      scan_block(&scan);
    }
  }
  ordering->first_change[scan.block] = ordering->changes.count;
}
