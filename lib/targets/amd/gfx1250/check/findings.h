// Missing waits and hazards as data, so that those of two listings can be compared.
#ifndef SPS_GFX1250_CHECK_FINDINGS_H
#define SPS_GFX1250_CHECK_FINDINGS_H

#include "support/report.h"
#include "targets/amd/gfx1250/check/queues.h"

// Tokens are tracked as if they were registers.
enum { REG_TOKEN0 = REGISTER_COUNT, TRACKED_REGISTERS = REG_TOKEN0 + 64 };

typedef enum Fault {
  MISSING_WAIT,
  EARLY_ISFIRST,
  IN_FLIGHT_AT_SIGNAL,
  OVERWRITTEN_ADDRESS,
  SWITCH_IN_GROUP,
  EARLY_VALU_RESULT,
  OVERWRITTEN_VALU_SOURCE,
  OVERWRITTEN_MEMORY_SOURCE,
  MATRIX_TO_MATRIX,
  MATRIX_TO_VALU,
  TRANS_TO_VALU,
  CMPX_TO_PERMLANE,
  DROPPED_SWITCH,
  TOO_MANY_TENSORS,
  UNPADDED_MODE_WRITE,
  UNPADDED_STATUS_READ,
  UNPADDED_ARRIVE,
  EARLY_SCRATCH_BASE,
  BROKEN_CLAUSE,
  FALSE_REUSE,
  FAULT_COUNT
} Fault;

typedef enum Certainty {
  CERTAIN,
  CERTAIN_IN_MODE, // if the caller, which is not in the file, has set the mode that it seems to
  DISPUTED,        // the sources disagree, or kernels that ship do the same
  REMOTE,          // past the distance at which AMD leaves the wait out; not shown
  POSSIBLE         // the second instruction is unknown, and may touch any register
} Certainty;

typedef struct Finding {
  int32_t at;     // the instruction that comes too early
  int32_t cause;  // the earlier instruction, or SPS_NONE
  int32_t anchor; // one of the two that is no bookkeeping, or -1 - block for a block's end
  uint16_t reg;
  uint8_t fault;
  uint8_t certainty;
  uint8_t lane;
  uint8_t amount; // the count to wait for; in LANE_SLOTS, the slots that are missing
  int32_t node;   // of the graph
} Finding;

typedef VEC(Finding) Findings;

// What may be under way at the start of each node of a graph over the listing's blocks.
typedef struct Survey Survey;
Survey *survey_listing(Arena *arena, const Listing *listing, const FlowGraph *graph);

// On all paths, in the order of the nodes.
Findings find_faults(const Survey *survey);

// A node, and the way on from it.
typedef struct Path {
  const struct Path *rest; // NULL at the last node
  int32_t node;
  EdgeKind way_on;
} Path;

typedef enum Start { AFTER_ANY_PATH, FROM_IDLE } Start;

// Those in the path's last node. They last until the next call.
Findings find_faults_on(Survey *survey, const Path *path, Start start);

// Those that can be seen without following paths.
void find_broken_groups(Arena *arena, const Listing *listing, Findings *findings);

// Shows a few findings of each kind, one for each cause.
typedef struct Shown {
  sps_context *context;
  const Listing *listing;
  bool *is_blamed;    // by instruction
  int32_t last_at[2]; // plus one; these are by whether it is an error
  int32_t counts[2][FAULT_COUNT];
  sps_status status;
} Shown;

Shown start_showing(sps_context *context, const Listing *listing);
void show_finding(Shown *shown, const Finding *finding, bool is_error, const char *remark);
sps_status finish_showing(const Shown *shown);

// For messages. They last as long as the context's scratch arena.
const char *register_name(sps_context *context, const Listing *listing, int32_t reg);
const char *title_of(sps_context *context, const Listing *listing, const Instruction *instruction);
const char *wait_text(sps_context *context, Counter counter, int32_t count);

#endif
