// The edges are explicit, since tokens would order every dead write of scc, and cannot say that an
// operation must have completed. Memory and barriers are ordered as further registers.
#include "targets/amd/gfx1250/schedule/lower.h"

#include "support/context.h"

enum {
  TOKEN_COUNT = 64,
  CELL_LDS = REGISTER_COUNT,          // one for each token
  CELL_GATE = CELL_LDS + TOKEN_COUNT, // a barrier writes it, and an untagged access reads it
  CELL_LDS_VOLATILE = CELL_GATE + TOKEN_COUNT,
  CELL_LDS_FLAGS = CELL_LDS_VOLATILE + TOKEN_COUNT, // loads that may be atomic
  CELL_GLOBAL = CELL_LDS_FLAGS + TOKEN_COUNT,
  CELL_STORES = CELL_GLOBAL + 1,
  CELL_BARRIERS = CELL_GLOBAL + 2,
  CELL_MATRICES = CELL_GLOBAL + 3,
  CELL_GLOBAL_FLAGS = CELL_GLOBAL + 4,
  CELL_COUNT = CELL_GLOBAL + 5
};

// Nodes are numbered on from region to region, so that no cell has to be cleared.
typedef struct Cell {
  int32_t writer;
  int32_t readers; // the head of a list
} Cell;

typedef struct Reader {
  int32_t node;
  int32_t next;
} Reader;

typedef struct Link {
  int32_t to; // the last node that it got an edge to
  int32_t delay;
  int32_t first_user; // of its result, or INT32_MAX
} Link;

// How far into each queue something has been seen to.
typedef struct Cursor {
  int32_t place[DATA_QUEUE_COUNT];
} Cursor;

struct Lowering {
  Arena *arena;
  sps_program *program;
  Traits traits;
  Region *region;
  int32_t base;   // the running number of the region's first node
  int32_t node;   // the one being added, from the region's first
  int32_t leader; // the first of the run of accesses that `node` is in, or `node`
  uint64_t tokens;
  Cell cells[CELL_COUNT];
  VEC(Reader) readers;
  VEC(Link) links;
  VEC(sps_edge_info) run_edges; // those into the leader of a run
  VEC(bool) writes_dead_scc;
  IntVec dead_writers; // of scc, since its last live range
  IntVec open_signals;
  int32_t scc_end; // the last node of that range

  Cursor by_stores;
  Cursor by_signals[TOKEN_COUNT];
  Cursor seen;
  Cursor passed;                          // the last that was in flight at a barrier
  Cursor last_store;                      // the last write that is complete
  Cursor last_passed;                     // the last of `passed` that is complete
  int32_t last_global_flag;               // the same for loads that may be atomic,
  int32_t last_lds_flag[TOKEN_COUNT];     // which keep their order by token,
  int32_t last_lds_volatile[TOKEN_COUNT]; // and for those that may be volatile
};

Lowering *create_lowering(Arena *arena, sps_program *program, Traits traits) {
  Lowering *lowering = ZERO_ARRAY(arena, Lowering, 1);
  lowering->arena = arena;
  lowering->program = program;
  lowering->traits = traits;
  lowering->base = 1;
  VEC_PUSH(arena, &lowering->readers, (Reader){0, 0});
  return lowering;
}

static const Instruction *instruction_of(const Lowering *lowering, int32_t node) {
  return lowering->region->nodes.items[node].instruction;
}

static void add_edge(const Lowering *lowering, int32_t from, int32_t to, int32_t delay) {
  must(lowering->arena->context, sps_add_edge(lowering->program, from, to, delay));
}

// Accesses that were neighbours start only when all of them can go. Compilers cluster them on
// purpose, for gains in the memory system that our model does not see.
static void follow(Lowering *lowering, int32_t from, int32_t delay) {
  if (from < 0 || from == lowering->node) {
    return;
  }
  int32_t to = from < lowering->leader ? lowering->leader : lowering->node;
  Link *link = &lowering->links.items[from];
  if (link->to != to || link->delay < delay) {
    *link = (Link){to, delay, link->first_user};
    add_edge(lowering, from, to, delay);
    if (to == lowering->leader && is_memory(instruction_of(lowering, to)->kind)) {
      VEC_PUSH(lowering->arena, &lowering->run_edges,
               (sps_edge_info){.from = from, .to = to, .delay = delay});
    }
  }
}

static void follow_result(Lowering *lowering, int32_t from) {
  if (from >= 0) {
    Link *link = &lowering->links.items[from];
    link->first_user = MIN(link->first_user, lowering->node);
    follow(lowering, from, latency_of(instruction_of(lowering, from)));
  }
}

// Registers ---------------------------------------------------------------------------------------

// What a register's next writer loses to a wait or a gap.
static int32_t overwrite_delay(const Lowering *lowering, int32_t from, bool was_written) {
  const Instruction *earlier = instruction_of(lowering, from);
  const Instruction *later = instruction_of(lowering, lowering->node);
  bool in_gap = is_matrix(earlier->kind) && is_valu_slot(later->kind) && !is_matrix(later->kind);
  return in_gap || (was_written && is_memory(earlier->kind)) ? latency_of(earlier) : 0;
}

static void follow_user(Lowering *lowering, int32_t from, int cell, bool was_written) {
  if (from >= 0) {
    follow(lowering, from,
           cell < REGISTER_COUNT ? overwrite_delay(lowering, from, was_written) : 0);
  }
}

// Neighbours mostly have the same history, and then share the work and the list of readers.
static void read_cells(Lowering *lowering, int first, int count) {
  Cell before = {SPS_NONE, SPS_NONE};
  for (Cell *cell = &lowering->cells[first]; count-- > 0; cell++) {
    if (cell->writer != before.writer && first < REGISTER_COUNT) {
      follow_result(lowering, cell->writer - lowering->base);
    } else if (cell->writer != before.writer) {
      follow(lowering, cell->writer - lowering->base, 0);
    }
    if (cell->readers != before.readers) {
      VEC_PUSH(lowering->arena, &lowering->readers,
               (Reader){lowering->base + lowering->node, cell->readers});
    }
    before = *cell;
    cell->readers = lowering->readers.count - 1;
  }
}

static void follow_readers(Lowering *lowering, int32_t head, int cell) {
  const Reader *readers = lowering->readers.items;
  for (; readers[head].node >= lowering->base; head = readers[head].next) {
    follow_user(lowering, readers[head].node - lowering->base, cell, false);
  }
}

static void write_cells(Lowering *lowering, int first, int count) {
  Cell before = {SPS_NONE, SPS_NONE};
  for (Cell *cell = &lowering->cells[first]; count-- > 0; cell++) {
    if (cell->writer != before.writer) {
      follow_user(lowering, cell->writer - lowering->base, first, true);
    }
    if (cell->readers != before.readers) {
      follow_readers(lowering, cell->readers, first);
    }
    before = *cell;
    *cell = (Cell){lowering->base + lowering->node, 0};
  }
}

// The last reader of a live range stands for all of it.
static void close_scc_range(Lowering *lowering) {
  const Reader *readers = lowering->readers.items;
  const Reader *last = &readers[lowering->cells[REG_SCC].readers];
  lowering->scc_end = last->node - lowering->base;
  for (int32_t at = last->next; readers[at].node >= lowering->base; at = readers[at].next) {
    if (readers[at].node != last->node) {
      add_edge(lowering, readers[at].node - lowering->base, lowering->scc_end, 0);
    }
  }
}

// Dead writes stay between the same two live ranges, in any order.
static void write_scc(Lowering *lowering) {
  IntVec *dead = &lowering->dead_writers;
  if (lowering->writes_dead_scc.items[lowering->node]) {
    if (dead->count == 0) {
      close_scc_range(lowering);
    }
    follow(lowering, lowering->scc_end, 0);
    VEC_PUSH(lowering->arena, dead, lowering->node);
    return;
  }
  while (dead->count > 0) {
    follow(lowering, VEC_POP(dead), 0);
  }
  write_cells(lowering, REG_SCC, 1);
}

// Whatever writes exec ends the region.
static void order_registers(Lowering *lowering, const Instruction *instruction) {
  const Operand *operands = operands_of(lowering->region->listing, instruction);
  for (const Operand *at = operands; at < operands + instruction->operand_count; at++) {
    if ((at->access & ACCESS_READ) && at->first != REG_EXEC_LO) {
      read_cells(lowering, at->first, at->count);
    }
  }
  for (const Operand *at = operands; at < operands + instruction->operand_count; at++) {
    if ((at->access & ACCESS_WRITE) && at->first == REG_SCC) {
      write_scc(lowering);
    } else if (at->access & ACCESS_WRITE) {
      write_cells(lowering, at->first, at->count);
    }
  }
}

// Memory ------------------------------------------------------------------------------------------

static uint64_t tokens_of(const Lowering *lowering, const Instruction *instruction) {
  return instruction->tokens ? instruction->tokens : lowering->tokens;
}

static void touch_cell(Lowering *lowering, int cell, bool writes) {
  (writes ? write_cells : read_cells)(lowering, cell, 1);
}

// The LDS serves a wave in order, so there an acquire needs no wait.
static void order_lds_load(Lowering *lowering, const Instruction *load, int token) {
  if (load->strength == PLAIN_ACCESS) {
    follow(lowering, lowering->cells[CELL_LDS_FLAGS + token].writer - lowering->base, 0);
    return;
  }
  write_cells(lowering, CELL_LDS_VOLATILE + token, 1);
  if (load->strength == MAY_BE_ATOMIC) {
    write_cells(lowering, CELL_LDS_FLAGS + token, 1);
  }
}

static void order_access(Lowering *lowering, const Instruction *instruction) {
  FOR_EACH_BIT(token, instruction->flags & TOUCHES_LDS ? tokens_of(lowering, instruction) : 0) {
    touch_cell(lowering, CELL_LDS + (int)token, instruction->flags & WRITES_LDS);
    if (!(instruction->flags & WRITES_LDS)) {
      order_lds_load(lowering, instruction, (int)token);
    }
  }
  FOR_EACH_BIT(token, tokens_at_barriers(instruction) ? 0 : lowering->tokens) {
    read_cells(lowering, CELL_GATE + (int)token, 1);
  }
  if (instruction->strength == MAY_BE_ATOMIC && (instruction->flags & READS_GLOBAL)) {
    write_cells(lowering, CELL_GLOBAL_FLAGS, 1);
  }
  if (instruction->flags & (READS_GLOBAL | WRITES_GLOBAL)) {
    touch_cell(lowering, CELL_GLOBAL, instruction->flags & WRITES_GLOBAL);
  }
  if (writes_memory(instruction)) {
    write_cells(lowering, CELL_STORES, 1);
  }
}

static int32_t node_at(const Lowering *lowering, int queue, int32_t place) {
  return place > INHERITED ? lowering->region->queued[queue].items[place - INHERITED - 1]
                           : SPS_NONE;
}

static void need(Lowering *lowering, int queue, int32_t place) {
  Region *region = lowering->region;
  if (place > INHERITED - region->entry.depth[queue]) {
    VEC_PUSH(lowering->arena, &region->needs, (Need){place, (Queue)queue});
    region->nodes.items[lowering->node].need_count++;
    follow_result(lowering, node_at(lowering, queue, place));
  }
}

// Needs all that the input has complete, unless it is tagged with none of `tokens`. Those who share
// the cursor keep their order, so only the first of them has to.
static void need_complete(Lowering *lowering, Cursor *cursor, uint32_t queues, uint64_t tokens) {
  FOR_EACH_BIT(queue, queues) {
    int32_t done = lowering->region->written->done[queue];
    int32_t *place = &cursor->place[queue];
    if (*place < MIN(done, INHERITED)) {
      *place = MIN(done, INHERITED);
      need(lowering, (int)queue, *place);
    }
    while (*place < done) {
      int32_t node = node_at(lowering, (int)queue, ++*place);
      uint64_t own = tokens_at_barriers(instruction_of(lowering, node));
      if (!own || (own & tokens)) {
        need(lowering, (int)queue, *place);
      }
    }
  }
}

static void note_load(Lowering *lowering, const Instruction *load, int queue, int32_t place) {
  bool is_flag = load->strength == MAY_BE_ATOMIC;
  if (queue == QUEUE_LOAD) {
    lowering->last_global_flag = place;
  }
  FOR_EACH_BIT(token, queue == QUEUE_DS ? tokens_of(lowering, load) : 0) {
    (is_flag ? lowering->last_lds_flag : lowering->last_lds_volatile)[token] = place;
  }
}

static void note_completions(Lowering *lowering) {
  for (int queue = 0; queue < DATA_QUEUE_COUNT; queue++) {
    int32_t *place = &lowering->seen.place[queue];
    while (*place < lowering->region->written->done[queue]) {
      int32_t node = node_at(lowering, queue, ++*place);
      const Instruction *access = node == SPS_NONE ? NULL : instruction_of(lowering, node);
      if (access && writes_memory(access)) {
        lowering->last_store.place[queue] = *place;
      } else if (*place <= lowering->passed.place[queue]) {
        lowering->last_passed.place[queue] = *place;
      }
      if (access && access->strength != PLAIN_ACCESS) {
        note_load(lowering, access, queue, *place);
      }
    }
  }
}

enum { DATA_QUEUES = (1 << DATA_QUEUE_COUNT) - 1 };

// A wait between two accesses may be a release or an acquire, whatever their spaces.
static void keep_completions(Lowering *lowering, const Instruction *instruction) {
  if (writes_memory(instruction)) {
    need_complete(lowering, &lowering->by_stores, DATA_QUEUES, UINT64_MAX);
    return;
  }
  for (int queue = 0; queue < DATA_QUEUE_COUNT; queue++) {
    need(lowering, queue, lowering->last_store.place[queue]);
    need(lowering, queue, lowering->last_passed.place[queue]);
  }
  need(lowering, QUEUE_LOAD, lowering->last_global_flag);
  FOR_EACH_BIT(token, tokens_of(lowering, instruction)) {
    need(lowering, QUEUE_DS, lowering->last_lds_flag[token]);
    need(lowering, QUEUE_DS, instruction->kind == KIND_DS ? 0 : lowering->last_lds_volatile[token]);
  }
}

// Keeps the order of a queue's operations after `place`.
static void chain_after(const Lowering *lowering, int queue, int32_t place) {
  const IntVec *queued = &lowering->region->queued[queue];
  for (int32_t i = MAX(place - INHERITED, 0) + 1; i < queued->count; i++) {
    add_edge(lowering, queued->items[i - 1], queued->items[i], 0);
  }
}

static void order_barrier(Lowering *lowering, const Instruction *instruction) {
  FOR_EACH_BIT(token, tokens_of(lowering, instruction)) {
    write_cells(lowering, CELL_LDS + (int)token, 1);
    write_cells(lowering, CELL_GATE + (int)token, 1);
    if (instruction->kind == KIND_SIGNAL) {
      need_complete(lowering, &lowering->by_signals[token], DATA_QUEUES, 1ULL << token);
    }
  }
  if (!lowering->region->pairs_may_swap) {
    write_cells(lowering, CELL_BARRIERS, 1);
  }
  const Machine *written = lowering->region->written;
  FOR_EACH_BIT(queue, 1U << QUEUE_LOAD | 1U << QUEUE_DS) {
    chain_after(lowering, (int)queue, MAX(lowering->passed.place[queue] - 1, written->done[queue]));
    lowering->passed.place[queue] = written->issued[queue];
  }
}

// Nodes -------------------------------------------------------------------------------------------

static sps_unit unit_of(Kind kind) {
  enum { SALU, VALU, TRANS, XDL, SMEM, LDS, VMEM, TDM };
  static const sps_unit UNITS[] = {SALU, VALU, VALU, TRANS, XDL,  XDL, SMEM,
                                   LDS,  VMEM, VMEM, VMEM,  VMEM, TDM};
  return kind <= KIND_TENSOR ? UNITS[kind] : SALU;
}

// One elected wave signals the cluster, which the library's pairing would take for a fault.
static bool is_paired(const Instruction *instruction) {
  return is_barrier(instruction->kind) && instruction->value == WORKGROUP_BARRIER &&
         !(instruction->flags & HAS_NO_ID);
}

void describe_instruction(const Instruction *instruction, sps_node_info *info) {
  sps_node_init(info);
  info->unit = unit_of(instruction->kind);
  info->latency = (uint32_t)latency_of(instruction);
  info->busy = is_matrix(instruction->kind) ? info->latency : 1;
  info->line = instruction->line;
  info->column = instruction->column;
  if (is_paired(instruction)) {
    info->kind = instruction->kind == KIND_SIGNAL ? SPS_SIGNAL : SPS_WAIT;
    info->flags = SPS_HAS_ID;
    info->id = WORKGROUP_BARRIER;
  }
}

// The oldest open signal that shares a token with the wait, else the oldest.
static sps_node take_signal(Lowering *lowering, const Instruction *wait) {
  IntVec *open = &lowering->open_signals;
  if (open->count == 0) {
    return SPS_NONE;
  }
  int32_t at = 0;
  while (at < open->count && !(instruction_of(lowering, open->items[at])->tokens & wait->tokens)) {
    at++;
  }
  at %= open->count;
  sps_node signal = open->items[at];
  memmove(open->items + at, open->items + at + 1, (size_t)(--open->count - at) * sizeof(int32_t));
  return signal;
}

static void add_node(Lowering *lowering, const Instruction *instruction, bool in_clause) {
  Region *region = lowering->region;
  sps_node_info info;
  describe_instruction(instruction, &info);
  if (info.kind == SPS_SIGNAL) {
    region->is_nested |= lowering->open_signals.count > 0;
    VEC_PUSH(lowering->arena, &lowering->open_signals, lowering->node);
  } else if (info.kind == SPS_WAIT) {
    info.signal = take_signal(lowering, instruction);
  }
  must(lowering->arena->context, sps_add_node(lowering->program, &info, NULL));
  VEC_PUSH(lowering->arena, &region->nodes,
           (Node){instruction, region->needs.count, 0, lowering->leader, 0, false, in_clause});
  region->nodes.items[lowering->leader].followers = lowering->node - lowering->leader;
  VEC_PUSH(lowering->arena, &lowering->links, (Link){SPS_NONE, 0, INT32_MAX});
}

static void order_node(Lowering *lowering, const Instruction *instruction) {
  order_registers(lowering, instruction);
  if (is_barrier(instruction->kind)) {
    order_barrier(lowering, instruction);
  } else if (instruction->flags & (TOUCHES_MEMORY | IS_PREFETCH)) {
    order_access(lowering, instruction);
    keep_completions(lowering, instruction);
  } else if (is_matrix(instruction->kind) && lowering->traits.has_reuse) {
    write_cells(lowering, CELL_MATRICES, 1); // a reuse flag speaks of the neighbours
  }
  FOR_EACH_BIT(queue, instruction->counters ? data_queues(instruction) : 0) {
    VEC_PUSH(lowering->arena, &lowering->region->queued[queue], lowering->node);
  }
}

// The region's end --------------------------------------------------------------------------------

// Whether at least half of a run of loads is needed before its leader.
static bool is_misled(const Lowering *lowering, int32_t leader) {
  const Link *links = lowering->links.items + leader;
  int32_t followers = lowering->region->nodes.items[leader].followers;
  int32_t earlier = 0;
  for (int32_t i = 1; i <= followers; i++) {
    earlier += links[i].first_user < links->first_user;
  }
  return 2 * earlier > followers && followers < MAX_CLAUSE &&
         !writes_memory(instruction_of(lowering, leader));
}

// The others follow their leader. In a misled run each has the leader's edges instead.
static void tie_runs(const Lowering *lowering) {
  Node *nodes = lowering->region->nodes.items;
  for (int32_t node = 0; node < lowering->region->nodes.count; node++) {
    int32_t leader = nodes[node].leader;
    nodes[node].is_misled = node == leader ? is_misled(lowering, node) : nodes[leader].is_misled;
    if (node != leader && !nodes[node].is_misled) {
      add_edge(lowering, leader, node, 0);
    }
  }
  for (int32_t i = 0; i < lowering->run_edges.count; i++) {
    sps_edge_info edge = lowering->run_edges.items[i];
    for (int32_t at = 1; nodes[edge.to].is_misled && at <= nodes[edge.to].followers; at++) {
      add_edge(lowering, edge.from, edge.to + at, edge.delay);
    }
  }
}

// What is left in flight gives later waits their meaning, so it stays last, and in order.
static void keep_in_flight_last(const Lowering *lowering, int queue) {
  const IntVec *queued = &lowering->region->queued[queue];
  int32_t done = lowering->region->written->done[queue];
  int32_t complete = MAX(done - INHERITED, 0);
  if (complete < queued->count) {
    for (int32_t i = 0; i < complete; i++) {
      add_edge(lowering, queued->items[i], queued->items[complete], 0);
    }
    chain_after(lowering, queue, done);
  }
}

static void add_order(const Lowering *lowering, int32_t from, int32_t to) {
  if (to != SPS_NONE) {
    add_edge(lowering, from, to, 0);
  }
}

// Likewise the WMMAs whose gaps are left open, which spares the padding that others would need.
// Some sources end a gap at the next WMMA, or count a copy as a slot, so those stay inside it.
static void keep_open_gaps_last(const Lowering *lowering) {
  int32_t next_open = SPS_NONE;
  int32_t next_matrix = SPS_NONE;
  int32_t next_copy = SPS_NONE;
  int32_t slots = 0;
  int32_t node = lowering->region->nodes.count;
  for (const Instruction *at = lowering->region->end;
       at-- > lowering->region->first && (next_open != SPS_NONE || slots < LONGEST_GAP);) {
    node -= at->kind < KIND_WAIT;
    bool is_open =
        at->kind == KIND_TRANS ? slots < TRANS_GAP : at->kind == KIND_XDL && slots < at->matrix_gap;
    add_order(lowering, node, is_open ? next_copy : SPS_NONE);
    if (at->kind == KIND_XDL) {
      add_order(lowering, node, is_open ? next_matrix : next_open);
      next_open = is_open ? node : next_open;
      next_matrix = node;
    }
    next_copy = at->kind == KIND_TENSOR || (at->flags & IS_ASYNC) ? node : next_copy;
    slots += is_valu_slot(at->kind);
  }
}

// The region --------------------------------------------------------------------------------------

static bool accesses_scc(const Listing *listing, const Instruction *instruction, int access) {
  const Operand *operands = operands_of(listing, instruction);
  for (int i = 0; i < instruction->operand_count; i++) {
    if (operands[i].first == REG_SCC && (operands[i].access & access)) {
      return true;
    }
  }
  return false;
}

// Finds the tokens in use and the dead writes of scc, which counts as live at the end.
static void survey(Lowering *lowering) {
  const Region *region = lowering->region;
  int32_t node = 0;
  for (const Instruction *at = region->first; at < region->end; at++) {
    node += at->kind < KIND_WAIT;
  }
  VEC_RESERVE(lowering->arena, &lowering->writes_dead_scc, node);
  bool live = true;
  uint64_t tokens = 0;
  for (const Instruction *at = region->end; at-- > region->first;) {
    if (at->kind < KIND_WAIT) {
      bool writes = at->kind == KIND_SALU && accesses_scc(region->listing, at, ACCESS_WRITE);
      lowering->writes_dead_scc.items[--node] = writes && !live;
      live = (live && !writes) || accesses_scc(region->listing, at, ACCESS_READ);
      tokens |= is_memory(at->kind) || is_barrier(at->kind) ? at->tokens : 0;
    }
  }
  lowering->tokens = tokens ? tokens : 1;
}

static void begin_region(Lowering *lowering, Region *region) {
  sps_program_clear(lowering->program);
  lowering->base += lowering->links.count;
  lowering->region = region;
  lowering->links.count = lowering->dead_writers.count = lowering->open_signals.count = 0;
  region->nodes.count = region->needs.count = lowering->run_edges.count = 0;
  region->is_nested = false;
  region->supplied_waits = 0;
  survey(lowering);
  for (int queue = 0; queue < DATA_QUEUE_COUNT; queue++) {
    region->queued[queue].count = 0;
    lowering->seen.place[queue] = region->written->done[queue];
    lowering->passed.place[queue] = region->written->last_write[queue];
  }
  lowering->by_stores = lowering->seen;
  FOR_EACH_BIT(token, lowering->tokens) {
    lowering->by_signals[token] = lowering->seen;
    lowering->last_lds_flag[token] = lowering->last_lds_volatile[token] = 0;
  }
  lowering->last_global_flag = 0;
  lowering->last_store = lowering->last_passed = (Cursor){0};
}

static bool shares_run(Kind a, Kind b) {
  return is_memory(a) && is_memory(b) && (a == b || (a >= KIND_GLOBAL && b >= KIND_GLOBAL));
}

void lower_region(Lowering *lowering, Region *region) {
  begin_region(lowering, region);
  const Instruction *clause_end = region->first;
  Kind before = KIND_WAIT;
  for (const Instruction *at = region->first; at < region->end; at++) {
    if (at->kind < KIND_WAIT) {
      lowering->node = region->nodes.count;
      lowering->leader = shares_run(before, at->kind) ? lowering->leader : lowering->node;
      add_node(lowering, at, at < clause_end);
      order_node(lowering, at);
    } else if (at->kind == KIND_CLAUSE) {
      clause_end = end_of_clause(at, region->end);
    }
    before = at->kind <= KIND_WAIT && at->special != OP_WAIT_ALU ? at->kind : before;
    if (machine_run(region->written, at)) {
      region->supplied_waits++;
      before = KIND_WAIT;
    }
    if (at->kind == KIND_WAIT) {
      note_completions(lowering);
    }
  }
  tie_runs(lowering);
  for (int queue = 0; queue < DATA_QUEUE_COUNT; queue++) {
    keep_in_flight_last(lowering, queue);
  }
  if (!region->ends_wave) {
    keep_open_gaps_last(lowering);
  }
}
