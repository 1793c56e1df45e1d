// Sets up the ordering analysis, and reports what it finds.
#include "check/ordering.h"

#include <stdlib.h>

#include "check/analyses.h"

static const Rule UNORDERED = {"unordered-conflict",
                               "signal after the first and wait before the second, as `sync` does"};
static const Rule MISSING_BARRIER = {"missing-barrier",
                                     "put a barrier on that pipe between them, as `sync` does"};
static const Rule CAUSAL = {"causal-rule", "acknowledge the wait with a pair in the other "
                                           "direction, or use another id"};
static const Rule TOO_MANY_PATHS = {"ordering-undecided",
                                    "keep fewer ids open across the branches between them"};

const sps_pool_info *pipe_pool_of(const sps_program *program, sps_node node) {
  if (program->nodes.items[node].barrier == SPS_NONE) {
    return NULL;
  }
  sps_pool pool = barrier_of(program, node)->pool;
  const sps_pool_info *info = pool == SPS_NONE ? NULL : &program->machine.pools.items[pool].info;
  return info && info->from != SPS_NONE ? info : NULL;
}

Fault *add_fault(Ordering *ordering, Access earlier, Access later, bool is_sure) {
  int32_t *count = &ordering->fault_counts[is_id_piece(ordering, later.piece)];
  if (ordering->is_faulty[later.node] || *count == MAX_ORDERING_FAULTS) {
    return NULL;
  }
  ++*count;
  ordering->is_faulty[later.node] = true;
  VEC_PUSH(ordering->arena, &ordering->faults,
           (Fault){.earlier = earlier, .later = later, .is_sure = is_sure});
  return &VEC_LAST(&ordering->faults);
}

static void find_reached(Ordering *ordering) {
  const sps_program *program = ordering->program;
  bool *is_reached = ZERO_ARRAY(ordering->arena, bool, program->blocks.count);
  IntVec pending = {0};
  for (sps_block block = 0; block < program->blocks.count; block++) {
    if (block == 0 || program->blocks.items[block].is_entry) {
      is_reached[block] = true;
      VEC_PUSH(ordering->arena, &pending, block);
    }
  }
  while (pending.count) {
    IntVec successors = program->blocks.items[VEC_POP(&pending)].successors;
    for (int32_t i = 0; i < successors.count; i++) {
      if (!is_reached[successors.items[i]]) {
        is_reached[successors.items[i]] = true;
        VEC_PUSH(ordering->arena, &pending, successors.items[i]);
      }
    }
  }
  ordering->is_reached = is_reached;
}

// An id is open between blocks if some block waits on it before it signals.
static void number_holders(Ordering *ordering) {
  const sps_program *program = ordering->program;
  int32_t *bits = NONE_ARRAY(ordering->arena, int32_t, program->slots.count);
  sps_block *last_seen_in = NONE_ARRAY(ordering->arena, sps_block, program->slots.count);
  int32_t count = ordering->pipe_count;
  for (sps_block block = 0; block < program->blocks.count; block++) {
    const Block *stretch = &program->blocks.items[block];
    for (int32_t at = stretch->first; at < stretch->end; at++) {
      sps_node node = ordering->arrangement->order[at];
      const Node *facts = &program->nodes.items[node];
      int32_t slot =
          pipe_pool_of(program, node) ? ordering->arrangement->slots[facts->barrier] : SPS_NONE;
      if (slot == SPS_NONE) {
        continue;
      }
      if (facts->kind == SPS_WAIT && last_seen_in[slot] != block && bits[slot] == SPS_NONE) {
        bits[slot] = count++;
      }
      last_seen_in[slot] = block;
    }
  }
  ordering->bit_of_slot = bits;
  ordering->words = words_for_bits(count);
}

static const char *pipe_name(const Ordering *ordering, Access access) {
  const char *name = ordering->program->machine.pipes.items[access.pipe];
  return name ? name : arena_format(ordering->arena, "%d", access.pipe);
}

static const char *piece_title(const Ordering *ordering, Access access) {
  int32_t piece = access.piece;
  const Footprints *footprints = &ordering->footprints;
  if (is_id_piece(ordering, piece)) {
    return slot_title(ordering->program, piece - footprints->piece_count);
  }
  return token_title(ordering->program,
                     token_touching(ordering->program, footprints, access.node, piece));
}

static sps_diagnostic *report_causal(const Ordering *ordering, const Fault *fault) {
  const sps_program *program = ordering->program;
  return report_warning(program->context, &CAUSAL, node_place(program, fault->later.node),
                        "%s may signal %s again before pipe %s has taken the last signal",
                        node_title(program, fault->later.node), piece_title(ordering, fault->later),
                        pipe_name(ordering, fault->earlier));
}

static sps_diagnostic *report_conflict(const Ordering *ordering, const Fault *fault) {
  const sps_program *program = ordering->program;
  const Rule *rule = fault->earlier.pipe == fault->later.pipe ? &MISSING_BARRIER : &UNORDERED;
  return report_error(
      program->context, fault->is_sure ? rule : &TOO_MANY_PATHS,
      node_place(program, fault->later.node),
      "%s %s %s on pipe %s, and %s it after a %s on pipe %s",
      node_title(program, fault->later.node), fault->later.writes ? "writes" : "reads",
      piece_title(ordering, fault->later), pipe_name(ordering, fault->later),
      fault->is_sure ? "nothing orders" : "there are too many paths to place",
      fault->earlier.writes ? "write" : "read", pipe_name(ordering, fault->earlier));
}

static sps_status report_fault(const Ordering *ordering, const Fault *fault) {
  const sps_program *program = ordering->program;
  bool is_causal = is_id_piece(ordering, fault->later.piece);
  attach_nodes(is_causal ? report_causal(ordering, fault) : report_conflict(ordering, fault),
               program, fault->later.node, fault->earlier.node);
  const char *deed = fault->earlier.writes ? "writes it" : "reads it";
  attach_nodes(report_note(program->context, node_place(program, fault->earlier.node), "%s %s here",
                           node_title(program, fault->earlier.node), is_causal ? "waits" : deed),
               program, fault->earlier.node, fault->later.node);
  if (fault->path.count) {
    note_path(program, fault->path.items, fault->path.count);
  }
  if (is_causal) {
    return SPS_OK;
  }
  return fault->is_sure ? SPS_ILLEGAL : SPS_UNDECIDED;
}

static int by_later_node(const void *a, const void *b) {
  return ((const Fault *)a)->later.node - ((const Fault *)b)->later.node;
}

static sps_status report_faults(const Ordering *ordering) {
  sps_status status = SPS_OK;
  if (ordering->faults.count) {
    qsort(ordering->faults.items, (size_t)ordering->faults.count, sizeof(Fault), by_later_node);
  }
  for (int32_t i = 0; i < ordering->faults.count; i++) {
    status = worse_status(status, report_fault(ordering, &ordering->faults.items[i]));
  }
  if (MAX(ordering->fault_counts[0], ordering->fault_counts[1]) == MAX_ORDERING_FAULTS) {
    report_note(ordering->program->context, NOWHERE, "there may be more than these %d",
                ordering->faults.count);
  }
  return status;
}

sps_status check_ordering(const sps_program *program, const Arrangement *arrangement) {
  Arena *arena = &program->context->scratch;
  Ordering ordering = {.program = program,
                       .arrangement = arrangement,
                       .arena = arena,
                       .pipe_count = program->machine.pipes.count,
                       .is_faulty = ZERO_ARRAY(arena, bool, program->nodes.count)};
  for (sps_pipe pipe = 0; pipe < ordering.pipe_count; pipe++) {
    uint32_t traits = sps_pipe_traits(program, pipe);
    ordering.overlapping |= (uint64_t)((traits & SPS_PIPE_OVERLAPS) != 0) << pipe;
    ordering.issuing |= (uint64_t)((traits & SPS_PIPE_ISSUES) != 0) << pipe;
  }
  find_reached(&ordering);
  if (ordering.pipe_count) {
    ordering.footprints = find_footprints(program);
    number_holders(&ordering);
    scan_blocks(&ordering);
    follow_paths(&ordering);
  }
  sps_status status = report_faults(&ordering);
  return worse_status(status, check_opaque(&ordering));
}
