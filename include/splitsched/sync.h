// A section of splitsched.h; include that.
//
// Ordering pipes. Two nodes conflict if they touch one token or byte, and at least one writes it.
// A conflict across pipes needs a chain of signals and waits, or a fence, on every path. Nodes
// without a pipe conflict with nothing. Two pipes can signal each other only through a pool that
// connects them. An SPS_FENCE node with a `pipe` is a barrier on that pipe alone.
#ifndef SPLITSCHED_SYNC_H
#define SPLITSCHED_SYNC_H

#include "../splitsched.h"

#ifdef __cplusplus
extern "C" {
#endif

// Byte ranges -------------------------------------------------------------------------------------

// Adds a token for the bytes from `first` up to but excluding `end` of `space`, a token that is not
// itself a range. It conflicts with the ranges that it overlaps, and with `space`, which is all.
// Where many wide ranges lie over many narrow ones, the scheduler keeps the first node that touches
// a wide one ahead of later ones, in place of an edge between every two.
SPS_API sps_status sps_add_range(sps_program *program, const char *name, sps_token space,
                                 uint64_t first, uint64_t end, sps_token *token);

// Returns 0, and stores nothing, if `token` is not a range.
SPS_API int32_t sps_get_range(const sps_program *program, sps_token token, sps_token *space,
                              uint64_t *first, uint64_t *end);

// The machine -------------------------------------------------------------------------------------

enum {
  // May start a node before the last is done. A conflict within it needs a barrier on it, a fence,
  // or a chain of signals and waits that leaves it and comes back.
  SPS_PIPE_OVERLAPS = 1,
  // Hands out all nodes, so a wait on it holds every pipe. Its own work still needs a signal.
  SPS_PIPE_ISSUES = 2
};

SPS_API sps_status sps_set_pipe_traits(sps_program *program, sps_pipe pipe, uint32_t traits);
SPS_API uint32_t sps_pipe_traits(const sps_program *program, sps_pipe pipe);

// Signals and waits on an id always alternate in written order: the order rule.
enum {
  // Each wait also happens before the next signal on its id. A breach is a warning.
  SPS_CAUSAL_RULE = 1,
  // sps_sync ends each exit with a fence. Lacking one is no fault.
  SPS_CLOSING_FENCE = 2
};

SPS_API sps_status sps_set_sync_rules(sps_program *program, uint32_t rules);
SPS_API uint32_t sps_sync_rules(const sps_program *program);

// Special operations and blocks -------------------------------------------------------------------

enum {
  // May touch anything on any pipe: it conflicts with every operation that has a pipe or this mark,
  // and only a fence orders them. No node is moved across it.
  SPS_OPAQUE = 1,
  // A further part of the operation before it, on another pipe. Nothing is inserted or scheduled
  // between the parts, and within one run of the operation they do not conflict.
  SPS_CONTINUES = 2
};

// Adds to the marks of an SPS_OPERATION node.
SPS_API sps_status sps_mark_node(sps_program *program, sps_node node, uint32_t marks);
SPS_API uint32_t sps_node_marks(const sps_program *program, sps_node node);

// `node` signals and waits on this id inside itself, so the id must not be open across it. The
// checker and the scheduler hold to that, with or without pipes.
SPS_API sps_status sps_hide_id(sps_program *program, sps_node node, sps_pool pool, int64_t id);
// Returns 0, and stores nothing, past the last id that `node` hides.
SPS_API int32_t sps_get_hidden_id(const sps_program *program, sps_node node, int32_t index,
                                  sps_pool *pool, int64_t *id);

// Nothing is inserted into `block`, which has no place in the client's text. It must be empty, now
// and when sps_sync runs.
SPS_API sps_status sps_seal_block(sps_program *program, sps_block block);
SPS_API int32_t sps_block_is_sealed(const sps_program *program, sps_block block);

// Inserting ---------------------------------------------------------------------------------------

typedef enum sps_purpose {
  SPS_ORDERS = 0,       // orders a conflict, or is one leg of a relay that does
  SPS_ACKNOWLEDGES = 1, // serves the causal rule
  SPS_PRIMES = 2,       // the signal before a loop that feeds the first wait
  SPS_DRAINS = 3,       // the wait after a loop that takes the last signal
  SPS_NO_ROUTE = 4,     // a fence between pipes that no chain of pools connects
  SPS_ISOLATES = 5,     // a fence beside an opaque operation
  SPS_CLOSES = 6        // the fence at an exit
} sps_purpose;

typedef struct sps_insertion {
  sps_kind kind; // SPS_SIGNAL, SPS_WAIT or SPS_FENCE
  sps_purpose purpose;
  sps_block block;
  sps_node before; // SPS_NONE: at the block's end
  sps_pool pool;   // SPS_NONE for a fence
  int32_t id;
  sps_pipe pipe; // the pipe that runs it; SPS_NONE for a fence of all pipes
  int32_t pair;  // shared by a signal, its wait, its priming and its drain; SPS_NONE for a fence
} sps_insertion;

// Finds the signals, waits and fences that order every conflict, and has the checker pass the
// program with them in it. Those that are there already are kept, and count; any between pipes that
// lacks an id gets one (see sps_get_id), and the program changes in no other way. The insertions
// come in the order in which to write them, block by block, and last until the next call of this
// or of sps_program_clear. They may close one of the program's ids, borrow it and open it again;
// the wait for it then belongs to the inserted signal.
SPS_API sps_status sps_sync(sps_program *program, const sps_insertion **insertions, size_t *count);

#ifdef __cplusplus
}
#endif

#endif
