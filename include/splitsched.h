// splitsched: a list scheduler that enforces split-barrier legality.
//
// Create a context, create a program in it, describe the machine, add nodes in written order, and
// call sps_schedule. A context and its programs belong to one thread at a time; separate contexts
// share nothing. The library never aborts or prints: a call that fails returns a status, leaves
// the detail on the context as diagnostics, and leaves the program as it was. Callbacks may read
// the program, and must not change it.
//
// Strings and arrays passed in are copied. Those handed out belong to the library. Names may be
// NULL, and so may a pointer that only receives the number of something just added; any other
// pointer must be valid unless its call says otherwise.
#ifndef SPLITSCHED_H
#define SPLITSCHED_H

#include <stddef.h>
#include <stdint.h>

#define SPS_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

// Basics ------------------------------------------------------------------------------------------

typedef struct sps_context sps_context;
typedef struct sps_program sps_program;

// Each kind of thing is numbered from 0 in the order in which it was added.
typedef int32_t sps_node;
typedef int32_t sps_block;
typedef int32_t sps_token;
typedef int32_t sps_unit;
typedef int32_t sps_pool;
typedef int32_t sps_pipe;

enum {
  SPS_NONE = -1,      // no node, block, unit, pool or pipe
  SPS_ABI_VERSION = 1 // the `version` of every struct that has one
};

enum {
  SPS_MAX_NODES = 1 << 25,  // also the most blocks and the most tokens
  SPS_MAX_EDGES = 1 << 28,  // also the most reads and writes, over all nodes
  SPS_MAX_CYCLES = 1 << 24, // one latency, busy time or delay
  SPS_MAX_UNITS = 256,
  SPS_MAX_COPIES = 4096, // of one unit
  SPS_MAX_POOLS = 8192,
  SPS_MAX_POOL_SIZE = 1024,
  SPS_MAX_PIPES = 64
};

// The first four are the exit codes of the splitsched program.
typedef enum sps_status {
  SPS_OK = 0,
  SPS_ILLEGAL = 1,   // the program breaks a rule, or has no legal order
  SPS_BAD_INPUT = 2, // an argument is malformed or past a limit
  SPS_UNDECIDED = 3, // a budget ran out, or the answer depends on something unknown
  SPS_NO_MEMORY = 4,
  SPS_INTERNAL = 5 // the checker refused a result of ours, which is withheld
} sps_status;

// "MAJOR.MINOR.PATCH".
SPS_API const char *sps_version(void);

// Resizes `memory` from `old_size` to `new_size` bytes, aligned as by malloc. NULL `memory`
// allocates, and a `new_size` of 0 frees. Returning NULL refuses, and must leave `memory` intact.
typedef void *(*sps_allocator)(void *user, void *memory, size_t old_size, size_t new_size);

// A NULL `allocator` means the C library's.
SPS_API sps_status sps_context_create(sps_allocator allocator, void *user, sps_context **context);

// Also destroys the programs that are left in it. Accepts NULL.
SPS_API void sps_context_destroy(sps_context *context);

// Called now and then during long work; `total` is 0 when it is not known.
typedef void (*sps_progress)(void *user, const char *stage, uint64_t done, uint64_t total);
SPS_API void sps_set_progress(sps_context *context, sps_progress progress, void *user);

// Diagnostics -------------------------------------------------------------------------------------

// A note belongs to the error or warning before it.
typedef enum sps_severity { SPS_NOTE = 0, SPS_WARNING = 1, SPS_ERROR = 2 } sps_severity;

// Lines and columns count from 1; 0 is unknown.
typedef struct sps_place {
  const char *file; // may be NULL
  uint32_t line;
  uint32_t column;
} sps_place;

typedef struct sps_diagnostic {
  sps_severity severity;
  const char *name; // stable, such as "nested-signal"
  const char *message;
  const char *hint; // the likely cure, or NULL
  sps_place place;
  sps_block block; // these four may each be SPS_NONE
  sps_node node;   // the node that it is about
  sps_node other;  // the node on the other side: the signal that holds the id, the predecessor
  sps_pool pool;
  int64_t id; // meaningful if `has_id`
  int32_t has_id;
} sps_diagnostic;

// Diagnostics pile up until they are dropped. A pointer to one lasts until then.
SPS_API size_t sps_diagnostic_count(const sps_context *context);
SPS_API const sps_diagnostic *sps_get_diagnostic(const sps_context *context, size_t index);
SPS_API void sps_drop_diagnostics(sps_context *context, size_t keep_first);

// All diagnostics as "file:line:column: error: ..." lines. Lasts until the next call of this.
SPS_API const char *sps_diagnostics_text(sps_context *context);

// Programs ----------------------------------------------------------------------------------------

SPS_API sps_status sps_program_create(sps_context *context, sps_program **program);
SPS_API void sps_program_destroy(sps_program *program); // accepts NULL
SPS_API sps_context *sps_program_context(const sps_program *program);

// Drops the tokens, blocks and nodes. The machine, the oracle and all memory stay for the next use.
SPS_API void sps_program_clear(sps_program *program);

// Names the file that diagnostics about nodes and blocks point into.
SPS_API sps_status sps_set_file(sps_program *program, const char *file);

// The machine -------------------------------------------------------------------------------------

// Adds the units, ids, pools and pipes of a built-in target. At most once, before any node.
SPS_API sps_status sps_use_target(sps_program *program, const char *name);

// The name of built-in target `index`, or NULL past the last.
SPS_API const char *sps_target_name(size_t index);

// How many nodes may start in one cycle; 1 at first.
SPS_API sps_status sps_set_issue_width(sps_program *program, uint32_t width);

// Using the name of an existing unit or pool changes that one's count, and gives its number. A
// pool keeps its size once a node signals on it or hides one of its ids.
SPS_API sps_status sps_add_unit(sps_program *program, const char *name, uint32_t copies,
                                sps_unit *unit);
SPS_API sps_status sps_add_pool(sps_program *program, const char *name, uint32_t size,
                                sps_pool *pool);

// The library never chooses a reserved id; a signal may still name it.
SPS_API sps_status sps_reserve_id(sps_program *program, sps_pool pool, int64_t id);

// After the first call, an id outside any pool must lie in one of the ranges given, ends included.
// So the first call is refused if a node already has an id outside its range.
SPS_API sps_status sps_allow_ids(sps_program *program, int64_t first, int64_t last);

// All signals and waits on pinned ids keep their written order, across ids too. A `pool` of
// SPS_NONE means the ids outside any pool; a NULL `id` pins all ids of the pool. A signal that
// leaves its id to be chosen may get a pinned one, so it is pinned if any id of its pool is.
SPS_API sps_status sps_pin_id(sps_program *program, sps_pool pool, const int64_t *id);

// An asynchronous pipe. A signal of a pool that connects two pipes fires when `from` has finished
// all that it was handed before, and its wait holds `to`.
SPS_API sps_status sps_add_pipe(sps_program *program, const char *name, sps_pipe *pipe);
SPS_API sps_status sps_connect_pipes(sps_program *program, sps_pool pool, sps_pipe from,
                                     sps_pipe to);

// Tokens, blocks, nodes and edges -----------------------------------------------------------------

// A token is anything that nodes read and write: a register, a buffer, a mode.
SPS_API sps_status sps_add_token(sps_program *program, const char *name, sps_token *token);

// Starts a block: the nodes added from now on are in it. A program with blocks is a whole kernel,
// with no id open at an entry or an exit; one without is a fragment, held in a block 0, and may
// start and end with ids open. The first block is an entry, and one with no successor is an exit.
SPS_API sps_status sps_add_block(sps_program *program, const char *name, uint32_t line,
                                 sps_block *block);
SPS_API sps_status sps_add_successor(sps_program *program, sps_block from, sps_block to);
SPS_API sps_status sps_add_entry(sps_program *program, sps_block block);

typedef enum sps_kind {
  SPS_OPERATION = 0,
  SPS_SIGNAL = 1,
  SPS_WAIT = 2,
  SPS_FENCE = 3 // drains all pipes, and nothing crosses it
} sps_kind;

enum {
  SPS_HAS_ID = 1,   // `id` is given
  SPS_PINNED = 2,   // keeps its written order among the pinned nodes
  SPS_IMMOVABLE = 4 // nothing crosses it
};

// A signal gives an id, a pool (the library then chooses the id), or both. A wait gives its
// `signal`, or an id and perhaps a pool. It then belongs to the oldest unmatched signal on that id
// in the block that shares a token with it, else to the oldest, else to one from before the block.
typedef struct sps_node_info {
  uint32_t version;
  sps_kind kind;
  uint32_t flags;
  sps_unit unit;    // holds one copy of this unit...
  uint32_t busy;    // ...for this many cycles
  uint32_t latency; // cycles until its result is ready
  sps_pipe pipe;
  sps_pool pool;
  int64_t id;
  sps_node signal;
  uint32_t read_count;
  uint32_t write_count;
  uint32_t line;
  uint32_t column;
  const sps_token *reads;
  const sps_token *writes;
  const char *name;
  const char *operation;
  void *client;
} sps_node_info;

// An operation with latency 1 and busy 1, and no unit, pipe, pool or signal.
SPS_API void sps_node_init(sps_node_info *info);

// Tokens give edges in written order: read-after-write with the writer's latency as its delay,
// write-after-read and write-after-write with none.
SPS_API sps_status sps_add_node(sps_program *program, const sps_node_info *info, sps_node *node);

// `to` starts at least `delay` cycles after `from`, an earlier node of the same block. A `delay`
// of SPS_NONE means the latency of `from`.
SPS_API sps_status sps_add_edge(sps_program *program, sps_node from, sps_node to, int32_t delay);

// Reading a program back --------------------------------------------------------------------------
// Pointers last until the program next changes. An index out of range gives SPS_BAD_INPUT or NULL.

typedef struct sps_program_info {
  const char *file;
  const char *target; // NULL if none was used
  uint32_t issue_width;
  int32_t is_fragment;
  int32_t node_count;
  int32_t block_count;
  int32_t token_count;
  int32_t edge_count; // those from sps_add_edge
  int32_t unit_count;
  int32_t pool_count;
  int32_t pipe_count;
} sps_program_info;

typedef struct sps_unit_info {
  const char *name;
  uint32_t copies;
} sps_unit_info;

typedef struct sps_pool_info {
  const char *name;
  uint32_t size;
  sps_pipe from; // SPS_NONE unless it connects pipes
  sps_pipe to;
  const uint8_t *reserved; // one flag for each id
} sps_pool_info;

typedef struct sps_block_info {
  const char *name;
  uint32_t line;
  int32_t is_entry;
  sps_node first; // its nodes are first, first + 1, ...
  int32_t node_count;
  int32_t successor_count;
  const sps_block *successors;
} sps_block_info;

typedef struct sps_edge_info {
  sps_node from;
  sps_node to;
  int32_t delay;
} sps_edge_info;

SPS_API void sps_get_program(const sps_program *program, sps_program_info *info);
SPS_API const sps_unit_info *sps_get_unit(const sps_program *program, sps_unit unit);
SPS_API const sps_pool_info *sps_get_pool(const sps_program *program, sps_pool pool);
SPS_API const char *sps_pipe_name(const sps_program *program, sps_pipe pipe);
SPS_API const char *sps_token_name(const sps_program *program, sps_token token);
SPS_API const sps_edge_info *sps_get_edge(const sps_program *program, int32_t index);
SPS_API sps_status sps_get_block(const sps_program *program, sps_block block, sps_block_info *info);

// A wait comes back with both its `signal` (SPS_NONE if from before the block) and that one's id.
SPS_API sps_status sps_get_node(const sps_program *program, sps_node node, sps_node_info *info);
SPS_API void *sps_node_client(const sps_program *program, sps_node node);

// Visits every edge that the scheduler obeys, those from tokens and pipes included. Some may only
// stand for others: see SPS_CONTINUES, and sps_add_range.
typedef void (*sps_edge_visitor)(void *user, sps_node from, sps_node to, uint32_t delay);
SPS_API sps_status sps_visit_edges(const sps_program *program, sps_edge_visitor visit, void *user);

// The oracle: what is allowed ---------------------------------------------------------------------

typedef struct sps_releases sps_releases;

// The library may run over a block several times, each time from `reset`. Only `explain` may be
// NULL.
typedef struct sps_oracle {
  uint32_t version;
  uint32_t resource_count; // resources are numbered from 0
  void *state;
  void (*reset)(void *state, sps_block block);
  // Returns 1 if `node` may go now, and changes nothing. A refusal may store the resource that it
  // waits for, and is then asked again when that is released; otherwise, after every node, or in
  // turn with the others if many are refused so.
  int32_t (*query)(void *state, sps_node node, int32_t *resource);
  // `node` has gone. Call sps_release for each resource that this frees.
  void (*commit)(void *state, sps_node node, sps_releases *releases);
  // Why `node` is refused now. May store the node that holds the resource. The text is copied.
  const char *(*explain)(void *state, sps_node node, sps_node *holder);
} sps_oracle;

SPS_API void sps_release(sps_releases *releases, int32_t resource);

typedef enum sps_oracle_role {
  SPS_WITH_BUILTIN = 0, // a node goes when both oracles allow it
  SPS_ALONE = 1         // ids are neither tracked, chosen nor checked by the library
} sps_oracle_role;

// Copies the table. NULL leaves the built-in oracle alone in charge.
SPS_API sps_status sps_set_oracle(sps_program *program, const sps_oracle *oracle,
                                  sps_oracle_role role);

// The picker: what is preferred -------------------------------------------------------------------

typedef struct sps_link {
  int32_t node;
  uint32_t delay;
} sps_link;

// One block's dependences as flat arrays. Here and in a picker's calls, nodes count from the
// block's first. Node n's predecessors are preds[pred_start[n]] up to preds[pred_start[n + 1]].
typedef struct sps_region {
  sps_block block;
  sps_node first;
  int32_t count;
  const uint32_t *pred_start;
  const sps_link *preds;
  const uint32_t *succ_start;
  const sps_link *succs;
  const uint32_t *height; // cycles from a node's start to the block's end, waits for ids included
} sps_region;

// Replaces the built-in preference, for a client with a cost model of its own. The library still
// keeps the ready list, asks the oracle, steers clear of dead ends and checks the result. It takes
// the picker's order whatever its length. A node marked SPS_CONTINUES is never offered: it goes
// right after the one before it, and `emitted` says so. `begin` and `emitted` may be NULL.
typedef struct sps_picker {
  uint32_t version;
  void *state;
  void (*begin)(void *state, const sps_region *region); // `region` lasts until the block is done
  // All predecessors of `node` have gone; their results are ready at `cycle`.
  void (*offer)(void *state, int32_t node, uint32_t cycle);
  // Takes one node out of those on offer. If the oracle refuses it, it is offered again later.
  int32_t (*pick)(void *state);
  // Comes before the offers of that node's successors.
  void (*emitted)(void *state, int32_t node, uint32_t cycle);
} sps_picker;

// Scheduling --------------------------------------------------------------------------------------

typedef enum sps_effort { SPS_FAST = 0, SPS_NORMAL = 1, SPS_BEST = 2 } sps_effort;

typedef struct sps_options {
  uint32_t version;
  sps_effort effort;
  uint64_t search_steps;    // the budget for finding a legal order of an illegal block; 0: default
  const sps_picker *picker; // NULL: the built-in one
} sps_options;

SPS_API void sps_options_init(sps_options *options);

// Reorders each block, and has the checker pass the result. A program that sps_check passes always
// gets a schedule. No block of it gets longer, unless that lowers a register pressure that is over
// its limit, or a client's picker chose so. On failure there is no result, and the diagnostics name
// the blocked nodes and give the proof, or else give the checker's verdict. NULL `options` are the
// defaults.
SPS_API sps_status sps_schedule(sps_program *program, const sps_options *options);

// Cycles are modelled, not measured.
typedef struct sps_lengths {
  uint64_t as_written;
  uint64_t reached;
  uint64_t lower_bound;
} sps_lengths;

// The result lasts until the program next changes; without one, these give NULL or SPS_BAD_INPUT.
// All nodes in their new order; each block's nodes fill the same stretch as they do when written.
SPS_API const sps_node *sps_order(const sps_program *program);
// By node: its start, in cycles from the start of its block.
SPS_API const uint32_t *sps_cycles(const sps_program *program);
// The id of a signal or a wait, whether given or chosen. A given one needs no result.
SPS_API sps_status sps_get_id(const sps_program *program, sps_node node, int64_t *id);
// For one block, or summed over all for SPS_NONE.
SPS_API sps_status sps_get_lengths(const sps_program *program, sps_block block,
                                   sps_lengths *lengths);

typedef enum sps_reason {
  SPS_AS_WRITTEN = 0,    // the block is in its written order
  SPS_ONLY_READY = 1,    // nothing else could go
  SPS_STARTS_SOONER = 2, // the rival would have stalled
  SPS_CRITICAL_PATH = 3, // it has the longer way to the end
  SPS_FREES_ID = 4,      // it leads to the wait that an urgent signal needs
  SPS_WRITTEN_FIRST = 5, // a tie
  SPS_WHOLE_BLOCK = 6    // the rival looked better here, but the block as a whole is better so
} sps_reason;

typedef enum sps_stall { SPS_NO_STALL = 0, SPS_STALL_RESULT = 1, SPS_STALL_UNIT = 2 } sps_stall;

typedef struct sps_pick {
  sps_node node;
  uint32_t cycle;
  sps_reason reason;
  sps_node rival; // the most urgent other node that could have gone, hidden ids aside, or SPS_NONE
  sps_stall stall;
  uint32_t stall_cycles;
  sps_node stalled_by; // the node whose result it waited for, or that held the unit
  // Nodes with no predecessor left that could not go. A client's oracle is asked only about those
  // more urgent than the rival, and about eight at most.
  int32_t blocked_count;
  sps_node blocked; // the most urgent of them, or SPS_NONE
  sps_node holder;  // the signal that held its id or was due to take it first, or SPS_NONE
} sps_pick;

typedef enum sps_which_order { SPS_WRITTEN_ORDER = 0, SPS_SCHEDULED_ORDER = 1 } sps_which_order;

// Visits every node in that order. The written order needs no result and need not be legal.
typedef void (*sps_pick_visitor)(void *user, const sps_pick *pick);
SPS_API sps_status sps_explain(const sps_program *program, sps_which_order which,
                               sps_pick_visitor visit, void *user);

// Checking ----------------------------------------------------------------------------------------

// Judges the program as written, on every path through its blocks.
SPS_API sps_status sps_check(const sps_program *program);

// Judges `order`, laid out like sps_order's, and that it keeps every dependence and each
// operation's parts together. `ids` has an entry for each node, read only for signals that left the
// choice open; NULL lets any choice do.
SPS_API sps_status sps_check_order(const sps_program *program, const sps_node *order,
                                   const int64_t *ids);

#ifdef __cplusplus
}
#endif

#include "splitsched/parties.h"
#include "splitsched/pressure.h"
#include "splitsched/sync.h"
#include "splitsched/text.h"

#endif
