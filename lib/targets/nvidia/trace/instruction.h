// One instruction line of an Accel-Sim trace. Every field of every line is checked; addresses and
// operands are kept only for the instructions that touch a barrier.
#ifndef SPS_TARGETS_NVIDIA_TRACE_INSTRUCTION_H
#define SPS_TARGETS_NVIDIA_TRACE_INSTRUCTION_H

#include "support/report.h"

typedef enum SassKind {
  SASS_OTHER,
  SASS_EXIT,
  SASS_REPLAY,
  SASS_LDGSTS,
  SASS_GMMA,
  SASS_GMMA_WAIT,
  SASS_CLUSTER_ARRIVE,
  SASS_CLUSTER_WAIT,
  SASS_COPY, // through the tensor memory accelerator
  // These have addresses or an operand.
  SASS_BAR,
  SASS_INIT,
  SASS_INVAL,
  SASS_ARRIVE,
  SASS_ARRIVE_LATER,
  SASS_TRY_WAIT,
  SASS_TEST_WAIT,
  SASS_HIDDEN_BYTES,  // completes bytes on an mbarrier that the line does not name
  SASS_HIDDEN_ARRIVAL // may arrive on one, in a way that is not modelled
} SassKind;

// Where a thread block lies, in the order of a .tracez index.
typedef struct Cta {
  uint32_t id[3];
  uint32_t cluster[3];
  uint32_t in_cluster[3];
  uint32_t rank;
} Cta;

typedef struct Sass {
  Span text; // without the fields that place a raw line
  Span opcode;
  SassKind kind;
  uint32_t pc;
  uint32_t mask;
  uint32_t addressed; // the lanes that have an address
  uint32_t simulated; // those that the simulator decodes: it ends a stride at a gap in the mask
  uint32_t addresses[32];
  bool has_operand;
  uint32_t operands[32]; // the second source; for BAR, the first register
  uint32_t immediates[2];
  uint32_t immediate_count;
  uint32_t source_count;
  uint32_t width;
  bool commits; // a group of GMMA

  // Of a copy.
  uint32_t mbarrier;
  uint32_t multicast; // a bit for each rank; 0 if it is no multicast
  uint32_t bytes;
} Sass;

typedef struct Syntax {
  sps_context *context;
  sps_place place; // of the line
  bool unfinished; // the file ends within it
  uint32_t version;
  bool has_line_numbers;
  bool has_clusters;
} Syntax;

// Blanks and a '\n' must follow `line` in memory. Both reject a line that breaks the grammar.
void parse_sass(const Syntax *syntax, Span line, Sass *sass);
void parse_raw_sass(const Syntax *syntax, Span line, Cta *cta, uint32_t *warp, Sass *sass);

#endif
