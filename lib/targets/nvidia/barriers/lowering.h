// The state in which a cluster's log is lowered into parties.
#ifndef SPS_TARGETS_NVIDIA_BARRIERS_LOWERING_H
#define SPS_TARGETS_NVIDIA_BARRIERS_LOWERING_H

#include "targets/nvidia/barriers/events.h"

// Where the hardware has a choice, or is kinder than the ISA, a cluster is checked each way.
typedef struct Variant {
  bool pairs_block;        // a pair's tcgen05.alloc and tcgen05.dealloc wait for the peer's
  bool commits_are_prompt; // an inval does not overtake a tcgen05.commit that could do no harm
} Variant;

typedef enum ObjectKind {
  MBARRIER,
  COUNTED_BARRIER,
  WHOLE_BARRIER, // a named barrier that awaits all threads that have not exited
  CLUSTER_BARRIER,
  WARP_JOIN,
  PAIR_MEETING,
  // Counters.
  GMMA_GROUPS,
  FREE_REGISTERS,
  FREE_COLUMNS,
  ALLOCATION_BANS
} ObjectKind;

typedef struct ObjectKey {
  uint32_t kind;
  uint32_t owner; // a rank, or a warp's index in the log
  uint32_t id;
  uint32_t exited_lanes; // that a join still counts
} ObjectKey;

// The lanes of a warp that are one party.
typedef struct Group {
  sps_party party;
  uint32_t lanes;
  uint32_t seen_exited;
  int32_t whole_uses[NAMED_BARRIERS];
  int32_t cluster_arrivals; // still to come
  int32_t cluster_waits;    // likewise
  int32_t gmma_awaited;
  bool leaves_cluster;
} Group;

typedef struct WarpGroups {
  Group *groups;
  int32_t count;
} WarpGroups;

typedef struct CtaUses {
  int32_t warp_count;
  int32_t thread_count;
  int32_t most_whole_uses[NAMED_BARRIERS];
  uint32_t counted_ids;   // on which "all threads" is lowered as a count
  uint32_t column_counts; // of its allocations of tensor memory, which are powers of 2, as a set
} CtaUses;

typedef struct Mbarrier {
  uint32_t address;
  sps_object object;
  int32_t inits; // counted by lane, as is the next
  int32_t invals;
  const WarpLog *initialiser; // the last one seen
  bool is_revived;            // it may be initialised after an inval
  bool is_exposed;            // a peer reaches it
} Mbarrier;

typedef struct Lowering {
  sps_context *context;
  Arena *arena;
  const ClusterLog *log;
  Variant variant;
  sps_program *program;
  Table objects;
  Table mbarrier_numbers;
  VEC(Mbarrier) mbarriers;
  Table tokens;   // by party and event: its arrival, or its look
  Table channels; // the last of a party's arrivals that land in order
  sps_label *labels;
  WarpGroups *warps;
  CtaUses ctas[MAX_RANKS];
  int32_t thread_count;

  // The warp and event in hand.
  const WarpLog *warp;
  WarpGroups *groups;
  IntVec gmma_groups; // for each commit, how many so far were not empty
  int32_t registers;  // for each of its threads
  sps_event_info at;
} Lowering;

#define FOR_EACH_GROUP(group, lowering, mask)                                                      \
  for (Group * (group) = (lowering)->groups->groups;                                               \
       (group) < (lowering)->groups->groups + (lowering)->groups->count; (group)++)                \
    if ((group)->lanes & (mask))

static inline uint32_t warp_index(const Lowering *lowering) {
  return (uint32_t)(lowering->warp - lowering->log->warps);
}

// lower.c
sps_status check_variant(sps_context *context, const ClusterLog *log, Variant variant);
sps_object lowered_object(Lowering *lowering, ObjectKey key, int32_t initial);
sps_event_info lowered_step(const Lowering *lowering, sps_action action, sps_object object,
                            int64_t value);
sps_event add_lowered_step(Lowering *lowering, const Group *group, sps_event_info info);
void add_group_step(Lowering *lowering, const Group *group, sps_action action, sps_object object,
                    int64_t value);
const Group *gather_warp(Lowering *lowering, uint32_t lanes); // returns the one that acts for all
void release_warp(Lowering *lowering, uint32_t lanes);
uint32_t arrival_flags(const WarpEvent *event);

// mbarriers.c
void survey_mbarriers(Lowering *lowering);
void lower_mbarrier(Lowering *lowering, const Group *group, const WarpEvent *event);
void lower_look(Lowering *lowering, const Group *group, const WarpEvent *wait);
sps_status check_peer_exits(Lowering *lowering); // once the parties have been found safe
const WarpEvent *find_repeated_life_change(sps_context *context, const ClusterLog *log);

// resources.c
void survey_resources(Lowering *lowering);
void lower_resource(Lowering *lowering, const WarpEvent *event);
sps_status check_resource_use(sps_context *context, const ClusterLog *log);

// operands.c: the faults that show in one warp's events alone.
sps_status check_barrier_operands(sps_context *context, const ClusterLog *log);
sps_status report_warp_fault(sps_context *context, const ClusterLog *log, const WarpLog *warp,
                             const WarpEvent *event, const Rule *rule, const char *fault);

#endif
