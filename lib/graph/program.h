// A program as its builder stores it. The passes only read it, except for the result.
#ifndef SPS_GRAPH_PROGRAM_H
#define SPS_GRAPH_PROGRAM_H

#include "support/report.h"
#include "support/table.h"

enum { NODE_IS_OPAQUE = 8 }; // among its flags, so that finding walls looks nowhere else

typedef struct Node {
  uint32_t latency;
  uint32_t busy;
  int32_t first_read; // into `accesses`: its reads, then its writes
  int32_t first_write;
  int32_t end_access;
  int32_t barrier; // into `barriers` for a signal or a wait, else SPS_NONE
  int16_t unit;
  int8_t pipe;
  uint8_t kind : 4;
  uint8_t flags : 4;
} Node;

// What only messages need, kept apart so that the passes touch less memory.
typedef struct NodeLabel {
  const char *name;
  const char *operation;
  uint32_t line;
  uint32_t column;
} NodeLabel;

// One id that can be open: of a pool, or outside any.
typedef struct Slot {
  int64_t id;
  sps_pool pool;
  sps_node oldest_unmatched; // a list of the last block's signals on it that have no wait yet
  sps_node newest_unmatched;
} Slot;

typedef struct Barrier {
  sps_node node;
  sps_node partner; // a signal's first wait or a wait's signal; SPS_NONE if not in this block
  sps_pool pool;
  int32_t slot; // SPS_NONE while the id is left to choose
  sps_node next_unmatched;
} Barrier;

typedef struct Block {
  const char *name;
  uint32_t line;
  bool is_entry;
  sps_node first;
  sps_node end;
  IntVec successors;
} Block;

typedef struct Pool {
  sps_pool_info info;
  int32_t first_slot; // its ids are consecutive slots
  bool pinned;
  bool has_pinned_id;
} Pool;

typedef struct IdRange {
  int64_t first;
  int64_t last;
  bool is_from_target;
} IdRange;

typedef struct PinnedId {
  int64_t id;
  int64_t pool;
} PinnedId;

typedef struct Machine {
  const char *target;
  uint32_t issue_width;
  VEC(sps_unit_info) units;
  VEC(Pool) pools;
  VEC(const char *) pipes;
  VEC(IdRange) allowed_ids;
  Table pinned_ids;
  bool plain_ids_pinned;
  uint8_t pipe_traits[SPS_MAX_PIPES];
  uint32_t sync_rules;
  const struct Dialect *dialect;
} Machine;

// The unmatched signals by id and token, oldest first. Filled only once a wait has a choice.
typedef struct SignalIndex {
  Table queue_of_key;
  VEC(struct SignalQueue) queues;
  VEC(struct QueuedSignal) entries;
  int32_t barriers_seen;
} SignalIndex;

typedef struct Result {
  bool valid;
  IntVec order;
  VEC(uint32_t) cycles;
  IntVec slots; // by barrier
  VEC(sps_lengths) lengths;
} Result;

struct sps_program {
  Dependent dependent;
  sps_context *context;
  Arena storage;    // the machine and the vectors below, whose room outlasts sps_program_clear
  Arena contents;   // names and the optional parts, which do not
  const char *file; // NULL, or in `file_text`
  VEC(char) file_text;
  Machine machine;
  sps_oracle oracle; // `query` is NULL if the client has none
  bool oracle_alone;

  uint64_t times_cleared;
  bool is_kernel;
  VEC(Block) blocks; // never empty
  VEC(Node) nodes;
  VEC(NodeLabel) labels; // up to the last node that has one
  VEC(void *) clients;
  IntVec accesses;
  VEC(const char *) token_names;
  VEC(sps_edge_info) edges;
  VEC(Barrier) barriers;
  VEC(Slot) slots;
  Table plain_slots;
  SignalIndex signal_index;
  bool edges_unsorted;   // some edge's `to` is less than the one before
  uint64_t total_cycles; // no schedule is longer
  Result result;

  // Optional parts, each NULL until it is used.
  struct Pressure *pressure;
  struct Ranges *ranges;
  struct Parties *parties;
};

// An order of all nodes, laid out like sps_order's, and the ids that go with it.
typedef struct Arrangement {
  const sps_node *order;
  const int32_t *slots; // by barrier; SPS_NONE where the id is left to choose
} Arrangement;

static inline const Barrier *barrier_of(const sps_program *program, sps_node node) {
  return &program->barriers.items[program->nodes.items[node].barrier];
}

static inline NodeLabel node_label(const sps_program *program, sps_node node) {
  return node < program->labels.count ? program->labels.items[node] : (NodeLabel){0};
}

static inline bool is_index(int32_t index, int32_t count) { return index >= 0 && index < count; }

// How each call that changes the program ends.
static inline sps_status changed(sps_program *program) {
  program->result.valid = false;
  return SPS_OK;
}

static inline sps_status added(sps_program *program, int32_t *receiver, int32_t number) {
  if (receiver) {
    *receiver = number;
  }
  return changed(program);
}

// False if there is no memory. A NULL name stays NULL.
bool copy_name(Arena *arena, const char *name, const char **copy);

// These two unwind.
void add_pool_slots(sps_program *program, sps_pool pool);
void add_barrier(sps_program *program, const sps_node_info *info);

void forget_unmatched_signals(sps_program *program);

// Gives each signal and wait its slot in `slots`, by barrier. Cannot fail.
void rename_ids(sps_program *program, const int32_t *slots);

static inline bool range_has_id(IdRange range, int64_t id) {
  return range.first <= id && id <= range.last;
}

sps_block block_of(const sps_program *program, sps_node node);
bool node_is_pinned(const sps_program *program, sps_node node);

// For messages. The strings are in the context's scratch arena.
sps_place node_place(const sps_program *program, sps_node node);
sps_place block_place(const sps_program *program, sps_block block);
const char *node_title(const sps_program *program, sps_node node); // 's0', or node 3
const char *block_title(const sps_program *program, sps_block block);
const char *token_title(const sps_program *program, sps_token token);
const char *pool_title(const sps_program *program, sps_pool pool);
const char *slot_title(const sps_program *program, int32_t slot); // id -1, or id 0 of pool 'p'

// Fills in the diagnostic's data; a signal or a wait brings its pool and id.
void attach_nodes(sps_diagnostic *diagnostic, const sps_program *program, sps_node node,
                  sps_node other);

#endif
