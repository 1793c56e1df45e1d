// The ordering analysis, shared by its parts.
//
// On one path, an access is *known* to a holder (a pipe, or an open id) once it is sure to be done
// before anything that the holder releases. A signal knows what its pipe knew and all that its pipe
// was handed; a wait teaches that to its own pipe; a barrier teaches a pipe its own work, and a
// fence teaches every pipe everything. Legal means that on every path, each access is known to the
// pipe of each later one that conflicts with it. For the causal rule a wait counts as a write of
// its id, which the next signal on that id must know.
//
// Vector clocks settle the conflicts within a block (ordering_block.c). What is left of each block
// is then followed along all paths as sets of holders (ordering_paths.c).
#ifndef SPS_CHECK_ORDERING_H
#define SPS_CHECK_ORDERING_H

#include "check/analyses.h"
#include "graph/footprint.h"
#include "graph/ranges.h"
#include "support/bits.h"

enum { MAX_ORDERING_FAULTS = 100 }; // reported, of errors and of warnings

// A set of holders has a bit for each pipe, then one for each id that is open between blocks.
typedef uint64_t Word;
typedef VEC(Word) Words;

// What a holder knows, in terms of its block's start.
typedef struct Inherited {
  uint64_t drained; // all that these pipes were handed
  int32_t holders;  // and all that these knew; into `sets`
} Inherited;

typedef struct Access {
  sps_node node;
  int32_t piece; // those past the footprints' are ids
  sps_pipe pipe;
  bool writes;
} Access;

// An access that others may reach from earlier blocks, or that may reach later ones.
typedef struct Exposed {
  Access access;
  sps_block block;
  int32_t next;    // of the same piece
  Inherited known; // by its pipe; for one that reaches on, only the holders that know it at the end
} Exposed;

typedef VEC(Exposed) ExposedVec;

typedef struct Change {
  int32_t bit;
  Inherited known; // `holders` is SPS_NONE for an id that the block closes
} Change;

typedef struct Fault {
  Access earlier;
  Access later;
  IntVec path; // empty within a block
  bool is_sure;
} Fault;

typedef struct Ordering {
  const sps_program *program;
  const Arrangement *arrangement;
  Arena *arena;
  Footprints footprints;
  int32_t pipe_count;
  uint64_t overlapping; // pipes
  uint64_t issuing;
  bool *is_reached;     // by block
  int32_t *bit_of_slot; // SPS_NONE unless the id is open between blocks
  int32_t words;        // in a set
  Words sets;

  ExposedVec arriving;
  ExposedVec leaving;
  VEC(Change) changes;
  int32_t *first_change; // by block, and one more

  VEC(Fault) faults;
  int32_t fault_counts[2]; // of errors, and of warnings
  bool *is_faulty;         // by node
} Ordering;

static inline bool is_id_piece(const Ordering *ordering, int32_t piece) {
  return piece >= ordering->footprints.piece_count;
}

static inline bool accesses_conflict(const Ordering *ordering, Access a, Access b) {
  bool overlaps = has_bit(&ordering->overlapping, a.pipe) && !is_id_piece(ordering, a.piece);
  return (a.writes || b.writes) && (a.pipe != b.pipe || overlaps);
}

// NULL if the later node has a fault already, or there are enough.
Fault *add_fault(Ordering *ordering, Access earlier, Access later, bool is_sure);

void scan_blocks(Ordering *ordering);
void follow_paths(Ordering *ordering);

// Opaque operations have fences on both sides.
sps_status check_opaque(const Ordering *ordering);

#endif
