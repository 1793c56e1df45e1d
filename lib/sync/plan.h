// The program with the sync chosen so far: one list of steps, in layout order, that the inserter's
// stages edit.
#ifndef SPS_SYNC_PLAN_H
#define SPS_SYNC_PLAN_H

#include "graph/footprint.h"
#include "sync/shape.h"

typedef uint64_t PipeSet;

static inline PipeSet pipe_bit(sps_pipe pipe) { return (PipeSet)1 << pipe; }
static inline sps_pipe first_pipe(PipeSet pipes) { return __builtin_ctzll(pipes); }

typedef enum StepKind { BEGIN, END, WORK, OTHER, SIGNAL, WAIT, FENCE } StepKind;

// The program's own steps are numbered in layout order, and inserted ones after them.
typedef struct Step {
  int32_t next;
  int32_t prev;
  int32_t at; // itself if the program's own, else the last of those before it
  sps_block block;
  sps_node node;  // an operation's first part; SPS_NONE if inserted
  int32_t pair;   // of a signal, a wait or a fence
  uint32_t trial; // the last in which it was walked from
  uint8_t kind;
  int8_t pipe;
  bool has_parts;
  bool absent;  // for good, or on trial
  bool settled; // a wait that has an acknowledgement of its own
} Step;

// What is inserted, moved and removed as a whole. Its id is open from `open` to `close`, which are
// in one chain. A carried pair also has holes, each a wait and then a signal in a chain further in:
// `open` then primes it and `close` drains it. A fence is a pair with no pool and only a `close`.
// Each id that the program itself uses is a given pair.
typedef struct Pair {
  sps_pool pool;
  int32_t id;
  int32_t open;
  int32_t close;
  IntVec holes;       // their steps, in layout order
  int32_t first_user; // a list of the sources whose proofs rest on it
  int32_t last_user;
  uint32_t walk; // the last walk to give it a bit
  uint8_t bit;
  uint8_t purpose;
  bool given;
  bool removed;
  bool pinned; // rested on without a proof
  bool on_spare;
  bool is_tapped;    // has holes only to hold less up
  float signal_slip; // operations that its ends have been moved past for lack of ids
  float wait_slip;
} Pair;

// A pool between two pipes.
typedef struct Link {
  sps_pipe from;
  sps_pipe to;
  IntVec ids;    // those that may be handed out
  IntVec usable; // those and the program's own, which may be borrowed
  int32_t spare; // once frozen, the id of all new pairs, which then have no length; else SPS_NONE
  bool borrows;  // the spare is an id of the program's own, as that uses them all
  bool changed;  // has pairs that lack an id
  bool spare_is_pinned; // all pairs on it are, those to come too
} Link;

// An operation, or a wait under the causal rule: something that later steps may have to follow.
typedef struct Source {
  int32_t step;
  sps_node node; // SPS_NONE for a wait
  PipeSet wanted;
} Source;

typedef struct User {
  Source source;
  int32_t wait; // the pair's step that passed its news on
  int32_t next;
} User;

// By node: the pipes with conflicts that no other conflict implies, and the first step in layout
// order that can hold one, on another pipe and on its own.
typedef struct Demand {
  PipeSet wanted;
  PipeSet settled; // those that pinned pairs order
  int32_t horizon;
  int32_t own_horizon;
} Demand;

typedef struct Plan {
  const sps_program *program;
  Arena *arena;
  Footprints footprints;
  Shape shape;
  bool causal;
  bool is_fitted;            // once at least; from then on, no pair is tapped
  bool acknowledges_blindly; // some blind acknowledgement has needed one in turn
  int32_t pipe_count;
  PipeSet issuing;
  PipeSet overlapping;
  Link *links;    // by pool
  sps_pool *pool; // by from * pipe_count + to; SPS_NONE where there is none to use

  VEC(Step) steps;
  int32_t own_steps;
  int32_t *begin; // by block
  int32_t *end;
  VEC(Pair) pairs;
  VEC(User) users;
  uint32_t trials;
  Demand *demands;
  double **work_before; // by pipe and step, filled on first use
  struct Walker *walker;
} Plan;

// A step of a chain, or a region between two of its blocks with the steps that bound it.
typedef struct Item {
  int32_t chain;
  int32_t first;
  int32_t last;
} Item;

// These pointers last until the next step or pair is added.
static inline Step *step_at(const Plan *plan, int32_t step) { return &plan->steps.items[step]; }
static inline Pair *pair_at(const Plan *plan, int32_t pair) { return &plan->pairs.items[pair]; }

static inline int32_t after(const Plan *plan, int32_t step) { return step_at(plan, step)->next; }
static inline int32_t position(const Plan *plan, int32_t step) { return step_at(plan, step)->at; }
static inline bool is_carried(const Pair *pair) { return pair->holes.count > 0; }

static inline const Chain *chain_at(const Plan *plan, int32_t chain) {
  return &plan->shape.chains.items[chain];
}

static inline int32_t chain_of(const Plan *plan, int32_t step) {
  return plan->shape.blocks[step_at(plan, step)->block].chain;
}

// Whether the chain runs at most once each time its region does, and no sibling with it.
static inline bool is_arm(const Plan *plan, int32_t chain) {
  sps_block region = chain_at(plan, chain)->region;
  return region != SPS_NONE && !plan->shape.blocks[region].leads_to_tangle;
}

// A place is given as the step that it comes just before.
static inline int32_t chain_start(const Plan *plan, int32_t chain) {
  return after(plan, plan->begin[chain_at(plan, chain)->first]);
}

static inline int32_t chain_end(const Plan *plan, int32_t chain) {
  return plan->end[chain_at(plan, chain)->last];
}

static inline sps_pool pool_between(const Plan *plan, sps_pipe from, sps_pipe to) {
  return plan->pool[(from * plan->pipe_count) + to];
}

// The pair of `step`, if it is among those of a changed link that take their turn at its ids.
static inline Pair *pair_to_number(const Plan *plan, int32_t step) {
  if (step < plan->own_steps || step_at(plan, step)->kind == FENCE) {
    return NULL;
  }
  Pair *pair = pair_at(plan, step_at(plan, step)->pair);
  return plan->links[pair->pool].changed && !pair->on_spare ? pair : NULL;
}

static inline bool is_on_id(const Plan *plan, const Step *step, sps_pool pool, int32_t id) {
  return (step->kind == SIGNAL || step->kind == WAIT) && pair_at(plan, step->pair)->pool == pool &&
         pair_at(plan, step->pair)->id == id;
}

static inline void drop_item(IntVec *list, int32_t index) {
  list->count--;
  memmove(list->items + index, list->items + index + 1,
          (size_t)(list->count - index) * sizeof *list->items);
}

// Names an id in each of the program's own pairs between pipes that leaves it open.
void choose_open_ids(sps_program *program);
Plan start_plan(const sps_program *program);

// One past the last part of the operation at `step`.
sps_node parts_end(const Plan *plan, const Step *step);

bool precedes(const Plan *plan, int32_t a, int32_t b);
Item own_item(const Plan *plan, int32_t step);
Item outer_item(const Plan *plan, int32_t chain); // the region that holds `chain`
// The item of `chain` that holds `step`; its chain is SPS_NONE if there is none.
Item item_in(const Plan *plan, int32_t chain, int32_t step);

// How many operations `pipe` is expected to run between two places.
double work_between(Plan *plan, sps_pipe pipe, int32_t from, int32_t to);

// Returns a pair with no steps yet.
int32_t add_pair(Plan *plan, sps_pool pool, sps_purpose purpose);
int32_t add_step(Plan *plan, StepKind kind, int32_t pair, int32_t place);
int32_t add_fence(Plan *plan, sps_pipe pipe, sps_purpose purpose, int32_t place);
void move_step(Plan *plan, int32_t step, int32_t place);
void remove_step(Plan *plan, int32_t step); // accepts SPS_NONE
void remove_pair(Plan *plan, int32_t pair);
// `heir` takes over the users of `gone`, whose steps it has taken or made needless.
void inherit(Plan *plan, Pair *heir, Pair *gone);

#endif
