// Runs both listings along the same paths, and follows each access until the result has finished
// it. An access carries two ages: how many operations follow it in its lane in the original, and in
// the result. Once the original has finished it, it is owed to all later work that may depend on
// that.
#include <stdlib.h>

#include "targets/amd/gfx1250/check/proof.h"
#include "targets/amd/gfx1250/worklist.h"

static const Rule WEAKENED_WAIT = {"weakened-wait",
                                   "the original waits for the access before this point"};

// Sorts of access. From ATOMIC_LOAD on, each may hand data to another wave or take it from one, in
// any space. The LDS serves a wave in order, so a VOLATILE_LOAD is owed only to other spaces.
enum { PLAIN_LOAD, VOLATILE_LOAD, ATOMIC_LOAD, COPY_TO_LDS, SYNCHRONISES, SORTS };
enum {
  ALL_SORTS = (1 << SORTS) - 1,
  SYNCHRONISING_SORTS = ALL_SORTS >> ATOMIC_LOAD << ATOMIC_LOAD
};
enum { FINISHED = UINT8_MAX, BIAS = 256 };

typedef struct Flight {
  uint64_t tokens;
  int32_t instruction; // of the original; one of those that this stands for
  uint8_t lane;
  uint8_t sort;
  uint8_t age; // in the original, or FINISHED
  uint8_t new_age;
} Flight;

typedef VEC(Flight) Flights;

// Places count from BIAS at the block's start. Those below `done` are finished.
typedef struct Progress {
  int32_t issued[DATA_LANES];
  int32_t done[DATA_LANES];
} Progress;

typedef struct Placed {
  int32_t instruction;
  int32_t place;
  int32_t new_place;
} Placed;

typedef struct Queue {
  VEC(Placed) accesses; // in the original's order
  int32_t finished;     // how many of them the original has finished
  int32_t compared;
  uint64_t most_owed;
  uint32_t sorts_owed;
  Latest owed[SORTS]; // a rank is a new place, then the instruction
} Queue;

typedef struct Completion {
  const Proof *proof;
  Queue queues[DATA_LANES];
  Progress progress;          // of the original
  VEC(Progress) snapshots;    // of the result, after each instruction that changes it
  int32_t *snapshot_at;       // by instruction of the result: the one in force before it
  int32_t oldest[DATA_LANES]; // no wait tells greater ages apart
  Flights leaving;
  Flights joined;
} Completion;

static bool is_followed(const Instruction *instruction) {
  bool is_cache_control =
      instruction->kind == KIND_CONTROL && !(instruction->counters & 1 << KMCNT);
  return (instruction->flags & TOUCHES_MEMORY) || is_cache_control;
}

static uint8_t sort_of(const Instruction *access) {
  if (access->kind == KIND_CONTROL || (access->flags & (WRITES_GLOBAL | IS_ATOMIC | IS_COHERENT))) {
    return SYNCHRONISES;
  }
  if (access->flags & WRITES_LDS) {
    return access->flags & READS_GLOBAL ? COPY_TO_LDS : SYNCHRONISES;
  }
  if (access->strength == PLAIN_ACCESS) {
    return PLAIN_LOAD;
  }
  return access->strength == MAY_BE_ATOMIC ? ATOMIC_LOAD : VOLATILE_LOAD;
}

// Tokens part two instructions only as far as the LDS goes.
static uint64_t tokens_against(const Instruction *later, uint64_t sort) {
  bool may_be_flag = sort == ATOMIC_LOAD || sort == VOLATILE_LOAD;
  bool meet_in_global = (sort == COPY_TO_LDS && later->kind == KIND_SIGNAL) ||
                        (may_be_flag && (later->flags & READS_GLOBAL));
  return meet_in_global ? 0 : tokens_of(later);
}

static void advance(Progress *progress, const Instruction *instruction) {
  FOR_EACH_BIT(lane, lanes_entered(instruction)) { progress->issued[lane]++; }
  for (int32_t lane = 0; instruction->kind == KIND_WAIT && lane < DATA_LANES; lane++) {
    int32_t count = left_by(instruction, (Lane)lane);
    if (count != NO_WAIT) {
      progress->done[lane] = MAX(progress->done[lane], progress->issued[lane] - count);
    }
  }
}

static Progress at_block_start(void) {
  Progress progress;
  for (int32_t lane = 0; lane < DATA_LANES; lane++) {
    progress.issued[lane] = BIAS;
    progress.done[lane] = 1; // place 0 stands for FINISHED
  }
  return progress;
}

static void run_result(Completion *completion, const Block *block) {
  const Proof *proof = completion->proof;
  Progress progress = at_block_start();
  completion->snapshots.count = 0;
  VEC_PUSH(proof->arena, &completion->snapshots, progress);
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    const Instruction *instruction = &proof->result->instructions.items[index];
    completion->snapshot_at[index] = completion->snapshots.count - 1;
    if (instruction->counters || instruction->kind == KIND_WAIT) {
      advance(&progress, instruction);
      VEC_PUSH(proof->arena, &completion->snapshots, progress);
    }
  }
}

static void owe_finished(Completion *completion) {
  for (int32_t lane = 0; lane < DATA_LANES; lane++) {
    Queue *queue = &completion->queues[lane];
    for (; queue->finished < queue->accesses.count; queue->finished++) {
      const Placed *placed = &queue->accesses.items[queue->finished];
      if (placed->place >= completion->progress.done[lane]) {
        break;
      }
      const Instruction *access =
          &completion->proof->original->instructions.items[placed->instruction];
      uint64_t rank = heap_key((uint32_t)placed->new_place, placed->instruction);
      raise_latest(&queue->owed[sort_of(access)], tokens_of(access), rank);
      queue->sorts_owed |= 1U << sort_of(access);
      queue->most_owed = MAX(queue->most_owed, rank);
    }
  }
}

static bool explain_debt(const Completion *completion, int32_t at, const Progress *now, Lane lane,
                         uint64_t rank) {
  const Proof *proof = completion->proof;
  int32_t age = now->issued[lane] - 1 - (int32_t)key_rank(rank);
  fail_at(proof, &WEAKENED_WAIT, at, "may run before an earlier access has finished: it needs %s",
          wait_text(proof->context, counter_of(lane), keeps_order(lane) ? MAX(age, 0) : 0));
  note_at(proof, proof->result, proof->moved_to[key_item(rank)], "is that access");
  return false;
}

// `sorts` has a bit for each sort of access that instruction `at` of the result needs finished.
// With all bits, it is the last before unknown code, and its tokens are of no account.
static bool is_paid(const Completion *completion, int32_t at, const Progress *now, uint32_t sorts) {
  const Instruction *instruction = &completion->proof->result->instructions.items[at];
  for (int32_t lane = 0; lane < DATA_LANES; lane++) {
    const Queue *queue = &completion->queues[lane];
    if ((int32_t)key_rank(queue->most_owed) < now->done[lane]) {
      continue;
    }
    FOR_EACH_BIT(sort, sorts & queue->sorts_owed) {
      uint64_t tokens = sorts == UINT32_MAX ? 0 : tokens_against(instruction, sort);
      uint64_t rank = latest_sharing(&queue->owed[sort], tokens);
      if ((int32_t)key_rank(rank) >= now->done[lane]) {
        return explain_debt(completion, at, now, (Lane)lane, rank);
      }
    }
  }
  return true;
}

// Unknown code may wait for any count, so no access may have lost a follower.
static bool keeps_followers(Completion *completion, int32_t at, const Progress *now) {
  const Proof *proof = completion->proof;
  for (int32_t lane = 0; lane < DATA_LANES; lane++) {
    Queue *queue = &completion->queues[lane];
    for (; queue->compared < queue->accesses.count; queue->compared++) {
      const Placed *placed = &queue->accesses.items[queue->compared];
      if (keeps_order((Lane)lane) && placed->new_place >= now->done[lane] &&
          placed->new_place > placed->place && now->issued[lane] - placed->new_place <= MAX_WAIT) {
        fail_at(proof, &WEAKENED_WAIT, at, "leads to unknown code with accesses in another order");
        note_at(proof, proof->result, proof->moved_to[placed->instruction], "has moved down");
        return false;
      }
    }
  }
  return true;
}

static uint32_t sorts_needed(const Instruction *instruction) {
  Kind kind = instruction->kind;
  if (instruction->flags & TOUCHES_MEMORY) {
    uint32_t for_load = SYNCHRONISING_SORTS | (kind == KIND_DS ? 0 : 1 << VOLATILE_LOAD);
    return sort_of(instruction) >= COPY_TO_LDS ? ALL_SORTS : for_load;
  }
  bool is_inert = kind == KIND_DIRECTIVE || kind == KIND_BARRIER_WAIT || kind > KIND_WAIT ||
                  (kind == KIND_BRANCH && !(instruction->flags & IS_OPAQUE));
  return kind == KIND_SIGNAL || ((instruction->flags & IS_FENCE) && !is_inert) ? ALL_SORTS : 0;
}

static bool step(Completion *completion, int32_t index) {
  const Proof *proof = completion->proof;
  const Instruction *instruction = &proof->original->instructions.items[index];
  int32_t moved = proof->moved_to[index];
  bool waits = instruction->kind == KIND_WAIT;
  if (waits) {
    advance(&completion->progress, instruction);
    owe_finished(completion);
  }
  if (moved == SPS_NONE || is_paired_wait(instruction) || proof->may_rise[index]) {
    return true;
  }
  const Progress *now = &completion->snapshots.items[completion->snapshot_at[moved] + waits];
  uint32_t sorts = sorts_needed(instruction);
  if ((sorts && !is_paid(completion, moved, now, sorts)) ||
      ((instruction->flags & IS_OPAQUE) && !keeps_followers(completion, moved, now))) {
    return false;
  }
  FOR_EACH_BIT(lane, lanes_entered(instruction)) {
    Placed placed = {index, completion->progress.issued[lane]++, now->issued[lane]};
    if (is_followed(instruction)) {
      VEC_PUSH(proof->arena, &completion->queues[lane].accesses, placed);
    }
  }
  return true;
}

static void enter_block(Completion *completion, const Flights *flights) {
  completion->progress = at_block_start();
  for (Queue *queue = completion->queues; queue < completion->queues + DATA_LANES; queue++) {
    FOR_EACH_BIT(sort, queue->sorts_owed) { queue->owed[sort] = (Latest){0}; }
    queue->accesses.count = queue->finished = queue->compared = 0;
    queue->most_owed = queue->sorts_owed = 0;
  }
  for (int32_t at = 0; at < flights->count; at++) {
    const Flight *flight = &flights->items[at];
    VEC_PUSH(completion->proof->arena, &completion->queues[flight->lane].accesses,
             (Placed){flight->instruction, BIAS - 1 - flight->age, BIAS - 1 - flight->new_age});
  }
  owe_finished(completion);
}

// Oldest first within a lane. Flights that compare equal stand for each other.
static int compare_flights(const void *left, const void *right) {
  const Flight *a = left;
  const Flight *b = right;
  int order = ((a->lane - b->lane) * BIAS + (b->age - a->age)) * SORTS + (a->sort - b->sort);
  return order ? order : (a->tokens > b->tokens) - (a->tokens < b->tokens);
}

static void add_flight(Arena *arena, Flights *flights, Flight flight) {
  if (!flights->count || compare_flights(&VEC_LAST(flights), &flight) != 0) {
    VEC_PUSH(arena, flights, flight);
  } else if (flight.new_age < VEC_LAST(flights).new_age ||
             (flight.new_age == VEC_LAST(flights).new_age &&
              flight.instruction < VEC_LAST(flights).instruction)) {
    VEC_LAST(flights) = flight;
  }
}

static void leave_block(Completion *completion) {
  const Proof *proof = completion->proof;
  const Progress *now = &VEC_LAST(&completion->snapshots);
  Flights *all = &completion->leaving;
  all->count = 0;
  for (int32_t lane = 0; lane < DATA_LANES; lane++) {
    const Queue *queue = &completion->queues[lane];
    int32_t youngest = now->issued[lane] - 1;
    for (int32_t at = 0; at < queue->accesses.count; at++) {
      const Placed *placed = &queue->accesses.items[at];
      const Instruction *access = &proof->original->instructions.items[placed->instruction];
      if (placed->new_place >= now->done[lane]) {
        int32_t age = MIN(youngest - placed->place, completion->oldest[lane]);
        add_flight(proof->arena, all,
                   (Flight){tokens_of(access), placed->instruction, (uint8_t)lane, sort_of(access),
                            (uint8_t)(at < queue->finished ? FINISHED : age),
                            (uint8_t)MIN(youngest - placed->new_place, completion->oldest[lane])});
      }
    }
  }
  if (all->count > 1) {
    qsort(all->items, (size_t)all->count, sizeof(Flight), compare_flights);
  }
}

static bool join_flights(Completion *completion, Flights *into) {
  Arena *arena = completion->proof->arena;
  const Flights *from = &completion->leaving;
  Flights *joined = &completion->joined;
  joined->count = 0;
  for (int32_t old = 0, fresh = 0; old < into->count || fresh < from->count;) {
    bool takes_old =
        fresh == from->count ||
        (old < into->count && compare_flights(&into->items[old], &from->items[fresh]) <= 0);
    add_flight(arena, joined, takes_old ? into->items[old++] : from->items[fresh++]);
  }
  bool grew = joined->count != into->count;
  VEC_RESERVE(arena, into, joined->count);
  for (int32_t at = 0; at < joined->count; at++) {
    grew = grew || joined->items[at].new_age != into->items[at].new_age;
    into->items[at] = joined->items[at];
  }
  into->count = joined->count;
  return grew;
}

static bool run_block(Completion *completion, int32_t number, const Flights *flights) {
  const Proof *proof = completion->proof;
  const Block *block = &proof->original->blocks.items[number];
  const Block *new_block = &proof->result->blocks.items[number];
  run_result(completion, new_block);
  enter_block(completion, flights);
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    const Instruction *instruction = &proof->original->instructions.items[index];
    bool matters = (instruction->kind >= KIND_SMEM && instruction->kind <= KIND_WAIT) ||
                   (instruction->flags & IS_FENCE);
    if (matters && !step(completion, index)) {
      return false;
    }
  }
  leave_block(completion);
  int32_t last = new_block->first + new_block->count - 1;
  const Progress *now = &VEC_LAST(&completion->snapshots);
  return !leads_elsewhere(proof->original, block) ||
         (is_paid(completion, last, now, UINT32_MAX) && keeps_followers(completion, last, now));
}

// Capping the ages lets a loop settle at once, where they would grow by one each time round.
static void find_oldest(Completion *completion, const Listing *listing) {
  int32_t least = 0;
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    bool leaves = leads_elsewhere(listing, block) || last_of(listing, block)->kind == KIND_CALL;
    least = block->function != SPS_NONE && leaves ? MAX_WAIT : least;
  }
  for (int32_t lane = 0; lane < DATA_LANES; lane++) {
    completion->oldest[lane] =
        MAX(completion->oldest[lane], listing->unknown_count ? MAX_WAIT : least);
  }
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    const Instruction *wait = &listing->instructions.items[index];
    for (int32_t lane = 0; wait->kind == KIND_WAIT && lane < DATA_LANES; lane++) {
      int32_t count = left_by(wait, (Lane)lane);
      completion->oldest[lane] = MAX(completion->oldest[lane], count == NO_WAIT ? 0 : count);
    }
  }
}

bool keeps_completion(const Proof *proof) {
  const Listing *original = proof->original;
  Completion *completion = ZERO_ARRAY(proof->arena, Completion, 1);
  completion->proof = proof;
  completion->snapshot_at = NEW_ARRAY(proof->arena, int32_t, proof->result->instructions.count);
  find_oldest(completion, original);
  find_oldest(completion, proof->result);
  const FlowGraph *graph = &original->graph;
  Flights *entries = ZERO_ARRAY(proof->arena, Flights, graph->nodes.count);
  Worklist work = start_work(proof->arena, graph, EVERYWHERE);
  for (int32_t node = 0; (node = next_node(&work)) != SPS_NONE;) {
    if (!run_block(completion, graph->nodes.items[node].block, &entries[node])) {
      return false;
    }
    EACH_EDGE_OUT(edge, graph, node) {
      if (join_flights(completion, &entries[edge->to])) {
        revisit(&work, edge);
      }
    }
  }
  return true;
}
