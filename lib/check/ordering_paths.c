// Follows the accesses that leave each block along every path, one piece, pipe and kind at a time.
//
// Merging what two paths know would lose order that each gives in its own way, so a block keeps
// every least set of holders that arrives. An access is dropped once it is overwritten, is known to
// every pipe that could conflict with it, or can reach no such access.
#include "check/analyses.h"
#include "check/ordering.h"

enum { MAX_STATES = 256 }; // at one block; beyond that they are merged, and a fault is not sure

typedef struct State {
  sps_block block;
  int32_t parent;
  int32_t origin; // into `leaving`
  int32_t next;   // at the same block
  bool is_beaten;
  bool is_sure;
} State;

typedef struct Stop {
  int32_t piece; // that `first_arriving` is for
  int32_t first_arriving;
  int32_t run; // that `first_state` is for
  int32_t first_state;
  sps_block lowest; // of the blocks that can be reached from here
} Stop;

typedef struct Flow {
  Ordering *ordering;
  Stop *stops;    // by block
  Word *ids_into; // by pipe, a set
  Word *scratch;  // a set
  VEC(State) states;
  Words known; // by state, a set

  int32_t run;
  Access kind;     // of the accesses being followed
  uint64_t rivals; // the pipes that conflict with them
  sps_block last_rival;
} Flow;

static Word *known_of(const Flow *flow, int32_t state) {
  return &flow->known.items[(size_t)state * (size_t)flow->ordering->words];
}

static bool is_subset(const Word *part, const Word *whole, int32_t words) {
  Word extra = 0;
  for (int32_t word = 0; word < words; word++) {
    extra |= part[word] & ~whole[word];
  }
  return !extra;
}

static bool knows(const Flow *flow, Inherited inherited, const Word *known) {
  if (inherited.holders == SPS_NONE) {
    return false;
  }
  Word shared = (inherited.drained >> flow->kind.pipe) & 1U;
  for (int32_t word = 0; word < flow->ordering->words; word++) {
    shared |= flow->ordering->sets.items[inherited.holders + word] & known[word];
  }
  return shared != 0;
}

// Adds the holders that make no difference, so that more sets compare.
static void saturate(const Flow *flow, Word *known) {
  const Ordering *ordering = flow->ordering;
  if (!has_bit(&flow->rivals, flow->kind.pipe)) {
    add_bit(known, flow->kind.pipe);
  }
  for (sps_pipe pipe = 0; pipe < ordering->pipe_count; pipe++) {
    for (int32_t word = 0; has_bit(known, pipe) && word < ordering->words; word++) {
      known[word] |= flow->ids_into[pipe * ordering->words + word];
    }
  }
}

static void merge_states(Flow *flow, State *state) {
  for (int32_t at = state->next; at != SPS_NONE; at = flow->states.items[at].next) {
    flow->states.items[at].is_beaten = true;
    for (int32_t word = 0; word < flow->ordering->words; word++) {
      known_of(flow, flow->states.count - 1)[word] &= known_of(flow, at)[word];
    }
  }
  state->next = SPS_NONE;
  state->is_sure = false;
}

// The holders in `scratch` know the access as it enters the state's block.
static void arrive(Flow *flow, State state) {
  const Ordering *ordering = flow->ordering;
  Stop *stop = &flow->stops[state.block];
  if (stop->run != flow->run) {
    stop->run = flow->run;
    stop->first_state = SPS_NONE;
  }
  int32_t count = 0;
  for (int32_t *link = &stop->first_state; *link != SPS_NONE;) {
    State *other = &flow->states.items[*link];
    if (is_subset(known_of(flow, *link), flow->scratch, ordering->words)) {
      return;
    }
    other->is_beaten = is_subset(flow->scratch, known_of(flow, *link), ordering->words);
    if (other->is_beaten) {
      *link = other->next;
    } else {
      link = &other->next;
      count++;
    }
  }
  state.next = stop->first_state;
  stop->first_state = flow->states.count;
  VEC_PUSH(ordering->arena, &flow->states, state);
  for (int32_t word = 0; word < ordering->words; word++) {
    VEC_PUSH(ordering->arena, &flow->known, flow->scratch[word]);
  }
  if (count >= MAX_STATES) {
    merge_states(flow, &VEC_LAST(&flow->states));
  }
}

static void leave(Flow *flow, sps_block block, State state) {
  if (!(flow->rivals & ~flow->scratch[0])) {
    return;
  }
  saturate(flow, flow->scratch);
  IntVec successors = flow->ordering->program->blocks.items[block].successors;
  for (int32_t i = 0; i < successors.count; i++) {
    state.block = successors.items[i];
    if (flow->stops[state.block].lowest <= flow->last_rival) {
      arrive(flow, state);
    }
  }
}

static void blame(const Flow *flow, int32_t index, Access later) {
  Ordering *ordering = flow->ordering;
  const State *states = flow->states.items;
  const Exposed *origin = &ordering->leaving.items[states[index].origin];
  Fault *fault = add_fault(ordering, origin->access, later, states[index].is_sure);
  if (!fault) {
    return;
  }
  int32_t length = 1;
  for (int32_t at = index; at != SPS_NONE; at = states[at].parent) {
    length++;
  }
  fault->path = (IntVec){NEW_ARRAY(ordering->arena, int32_t, length), length, length};
  fault->path.items[0] = origin->block;
  for (int32_t at = index; at != SPS_NONE; at = states[at].parent) {
    fault->path.items[--length] = states[at].block;
  }
}

// False if the block overwrites the piece.
static bool meet_accesses(const Flow *flow, int32_t index) {
  const Ordering *ordering = flow->ordering;
  sps_block block = flow->states.items[index].block;
  const Stop *stop = &flow->stops[block];
  const Exposed *arriving = ordering->arriving.items;
  int32_t rival = rival_piece(&ordering->footprints, flow->kind.piece);
  bool survives = true;
  for (int32_t at = stop->piece == rival ? stop->first_arriving : SPS_NONE;
       at != SPS_NONE && arriving[at].block == block; at = arriving[at].next) {
    if (accesses_conflict(ordering, flow->kind, arriving[at].access) &&
        !knows(flow, arriving[at].known, known_of(flow, index))) {
      blame(flow, index, arriving[at].access);
    }
    survives = survives && !arriving[at].access.writes;
  }
  return survives || rival != flow->kind.piece;
}

static void cross_block(Flow *flow, int32_t index) {
  const Ordering *ordering = flow->ordering;
  State state = flow->states.items[index];
  if (state.is_beaten || !meet_accesses(flow, index)) {
    return;
  }
  const Word *known = known_of(flow, index);
  memcpy(flow->scratch, known, (size_t)ordering->words * sizeof(Word));
  for (int32_t i = ordering->first_change[state.block]; i < ordering->first_change[state.block + 1];
       i++) {
    const Change *change = &ordering->changes.items[i];
    remove_bit(flow->scratch, change->bit);
    if (knows(flow, change->known, known)) {
      add_bit(flow->scratch, change->bit);
    }
  }
  state.parent = index;
  leave(flow, state.block, state);
}

static void follow_kind(Flow *flow, int32_t first_leaving, int32_t first_arriving) {
  const Ordering *ordering = flow->ordering;
  flow->rivals = 0;
  for (int32_t at = first_arriving; at != SPS_NONE; at = ordering->arriving.items[at].next) {
    const Exposed *rival = &ordering->arriving.items[at];
    if (accesses_conflict(ordering, flow->kind, rival->access)) {
      add_bit(&flow->rivals, rival->access.pipe);
      flow->last_rival = rival->block;
    }
  }
  flow->run++;
  flow->states.count = flow->known.count = 0;
  for (int32_t at = first_leaving; at != SPS_NONE; at = ordering->leaving.items[at].next) {
    const Exposed *origin = &ordering->leaving.items[at];
    if (origin->access.pipe == flow->kind.pipe && origin->access.writes == flow->kind.writes) {
      memcpy(flow->scratch, &ordering->sets.items[origin->known.holders],
             (size_t)ordering->words * sizeof(Word));
      leave(flow, origin->block, (State){.parent = SPS_NONE, .origin = at, .is_sure = true});
    }
  }
  for (int32_t index = 0; index < flow->states.count; index++) {
    cross_block(flow, index);
  }
}

static void follow_piece(Flow *flow, int32_t first_leaving, int32_t first_arriving) {
  const Ordering *ordering = flow->ordering;
  for (int32_t at = first_arriving; at != SPS_NONE; at = ordering->arriving.items[at].next) {
    const Exposed *exposed = &ordering->arriving.items[at];
    Stop *stop = &flow->stops[exposed->block];
    if (stop->piece != exposed->access.piece) {
      stop->piece = exposed->access.piece;
      stop->first_arriving = at;
    }
  }
  uint64_t followed[2] = {0, 0};
  for (int32_t at = first_leaving; at != SPS_NONE; at = ordering->leaving.items[at].next) {
    flow->kind = ordering->leaving.items[at].access;
    if (!has_bit(&followed[flow->kind.writes], flow->kind.pipe)) {
      add_bit(&followed[flow->kind.writes], flow->kind.pipe);
      follow_kind(flow, at, first_arriving);
    }
  }
}

static int32_t *link_by_piece(const Ordering *ordering, const ExposedVec *list, int32_t pieces) {
  int32_t *first = NONE_ARRAY(ordering->arena, int32_t, pieces);
  for (int32_t at = list->count - 1; at >= 0; at--) {
    list->items[at].next = first[list->items[at].access.piece];
    first[list->items[at].access.piece] = at;
  }
  return first;
}

// Floods backwards from each block in turn, lowest first.
static void find_lowest(const Flow *flow) {
  const sps_program *program = flow->ordering->program;
  Arena *arena = flow->ordering->arena;
  const IntVec *predecessors = block_predecessors(program);
  IntVec pending = {0};
  for (sps_block lowest = 0; lowest < program->blocks.count; lowest++) {
    VEC_PUSH(arena, &pending, lowest);
    while (pending.count) {
      sps_block block = VEC_POP(&pending);
      if (flow->stops[block].lowest == SPS_NONE) {
        flow->stops[block].lowest = lowest;
        for (int32_t i = 0; i < predecessors[block].count; i++) {
          VEC_PUSH(arena, &pending, predecessors[block].items[i]);
        }
      }
    }
  }
}

static void find_ids_into(const Flow *flow) {
  const Ordering *ordering = flow->ordering;
  const sps_program *program = ordering->program;
  for (int32_t slot = 0; slot < program->slots.count; slot++) {
    if (ordering->bit_of_slot[slot] != SPS_NONE) {
      sps_pipe to = program->machine.pools.items[program->slots.items[slot].pool].info.to;
      if (!has_bit(&ordering->issuing, to)) {
        add_bit(&flow->ids_into[to * ordering->words], ordering->bit_of_slot[slot]);
      }
    }
  }
}

void follow_paths(Ordering *ordering) {
  if (!ordering->leaving.count) {
    return;
  }
  const sps_program *program = ordering->program;
  Flow flow = {.ordering = ordering,
               .stops = NONE_ARRAY(ordering->arena, Stop, program->blocks.count),
               .ids_into =
                   ZERO_ARRAY(ordering->arena, Word, ordering->pipe_count * ordering->words),
               .scratch = NEW_ARRAY(ordering->arena, Word, ordering->words)};
  find_lowest(&flow);
  find_ids_into(&flow);
  int32_t pieces = ordering->footprints.piece_count + program->slots.count;
  const int32_t *leaving = link_by_piece(ordering, &ordering->leaving, pieces);
  const int32_t *arriving = link_by_piece(ordering, &ordering->arriving, pieces);
  for (int32_t piece = 0; piece < pieces; piece++) {
    if (ordering->fault_counts[is_id_piece(ordering, piece)] < MAX_ORDERING_FAULTS) {
      follow_piece(&flow, leaving[piece], arriving[rival_piece(&ordering->footprints, piece)]);
    }
  }
}
