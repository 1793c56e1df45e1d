// Lists a party's operations in the order in which they run.
#include "text/parties.h"

typedef struct Scribe {
  PartiesReader *parties;
  Lowering *lowering;
  const PartyText *party;
  Member *member;
  int32_t end_operation;
  int32_t end_loop;
  int32_t block_count;
} Scribe;

static void charge(Scribe *scribe, int64_t steps) {
  scribe->parties->steps_left -= MIN(steps, SPS_MAX_EVENTS + 1) * scribe->party->copies;
  if (scribe->parties->steps_left < 0) {
    reject(scribe->lowering->context, &PAST_LIMIT, scribe->party->site.place,
           "with loops unrolled, the parties may have at most %d operations", SPS_MAX_EVENTS);
  }
}

static void add_step(Scribe *scribe, int32_t operation) {
  charge(scribe, 1);
  VEC_PUSH(scribe->lowering->arena, &scribe->member->script, operation);
}

static void repeat_tail(Scribe *scribe, int32_t start, int64_t times) {
  IntVec *script = &scribe->member->script;
  int64_t more = (int64_t)(script->count - start) * (times - 1);
  charge(scribe, more);
  VEC_RESERVE(scribe->lowering->arena, script, script->count + more);
  for (int32_t index = 0; index < more; index++) {
    script->items[script->count++] = script->items[start + index];
  }
}

static void unroll_loops(Scribe *scribe) {
  const Loop *loops = scribe->parties->loops.items;
  IntVec starts = {0};
  int32_t open = SPS_NONE;
  int32_t next = scribe->party->first_loop;
  for (int32_t at = scribe->party->first_operation; at < scribe->end_operation || starts.count;) {
    if (next < scribe->end_loop && loops[next].first == at && loops[next].outer == open) {
      VEC_PUSH(scribe->lowering->arena, &starts, scribe->member->script.count);
      open = next++;
    } else if (starts.count && loops[open].end == at) {
      repeat_tail(scribe, VEC_POP(&starts), loops[open].times);
      open = loops[open].outer;
    } else {
      add_step(scribe, at++);
    }
  }
}

enum { THE_EXIT = -2, SEVERAL_WAYS = -3 };

typedef struct Walk {
  int32_t *first_operation; // these two by block, counted from the party's first
  int32_t *reached_from;
  IntVec open;
} Walk;

static int32_t either(int32_t found, int32_t way) {
  return found == SPS_NONE || found == way ? way : SEVERAL_WAYS;
}

static sps_block_info block_info(const Scribe *scribe, int32_t block) {
  sps_block_info info;
  must(scribe->lowering->context,
       sps_get_block(scribe->lowering->program, scribe->party->block + block, &info));
  return info;
}

static int32_t successor(const Scribe *scribe, const sps_block_info *info, int32_t index) {
  int32_t to = info->successors[index] - scribe->party->block;
  if (to <= 0 || to >= scribe->block_count) {
    reject(scribe->lowering->context, &BAD_SYNTAX,
           (sps_place){scribe->party->site.place.file, info->line, 1},
           "a block's successors must be blocks of its own party");
  }
  return to;
}

// The one block with operations, or the exit, that every path from `from` meets first.
static int32_t next_stop(Scribe *scribe, Walk *walk, int32_t from) {
  int32_t found = SPS_NONE;
  VEC_PUSH(scribe->lowering->arena, &walk->open, from);
  while (walk->open.count) {
    sps_block_info info = block_info(scribe, VEC_POP(&walk->open));
    found = info.successor_count ? found : either(found, THE_EXIT);
    for (int32_t index = 0; index < info.successor_count; index++) {
      int32_t to = successor(scribe, &info, index);
      if (walk->reached_from[to] != SPS_NONE) {
        found = walk->reached_from[to] == from ? found : SEVERAL_WAYS;
      } else if (walk->first_operation[to] != SPS_NONE) {
        found = either(found, to);
      } else {
        VEC_PUSH(scribe->lowering->arena, &walk->open, to);
      }
      walk->reached_from[to] = from;
    }
  }
  return found;
}

static void list_beyond(Scribe *scribe, Walk *walk, int32_t fork) {
  Arena *arena = scribe->lowering->arena;
  bool *is_reached = ZERO_ARRAY(arena, bool, scribe->block_count);
  VEC_PUSH(arena, &walk->open, fork);
  while (walk->open.count) {
    sps_block_info info = block_info(scribe, VEC_POP(&walk->open));
    for (int32_t index = 0; index < info.successor_count; index++) {
      int32_t to = successor(scribe, &info, index);
      if (!is_reached[to]) {
        VEC_PUSH(arena, &walk->open, to);
      }
      is_reached[to] = true;
    }
  }
  for (int32_t at = scribe->party->first_operation; at < scribe->end_operation; at++) {
    if (is_reached[scribe->parties->operations.items[at].block - scribe->party->block]) {
      charge(scribe, 1);
      VEC_PUSH(arena, &scribe->member->beyond, at);
    }
  }
}

static void mark_fork(Scribe *scribe, int32_t block) {
  sps_block_info info = block_info(scribe, block);
  Site site = {SPS_NONE, SPS_NONE, {scribe->party->site.place.file, info.line, 1}, NULL};
  scribe->member->fork = COPY_ARRAY(scribe->lowering->arena, Site, &site, 1);
}

// Any path may run, so the script goes only as far as all paths agree.
static void follow_blocks(Scribe *scribe) {
  const Operation *operations = scribe->parties->operations.items;
  sps_block first = scribe->party->block;
  Walk walk = {.first_operation = NONE_ARRAY(scribe->lowering->arena, int32_t, scribe->block_count),
               .reached_from = NONE_ARRAY(scribe->lowering->arena, int32_t, scribe->block_count)};
  for (int32_t at = scribe->end_operation - 1; at >= scribe->party->first_operation; at--) {
    walk.first_operation[operations[at].block - first] = at;
  }
  for (int32_t block = 0; block >= 0;) {
    for (int32_t at = walk.first_operation[block];
         at != SPS_NONE && at < scribe->end_operation && operations[at].block == first + block;
         at++) {
      add_step(scribe, at);
    }
    int32_t next = next_stop(scribe, &walk, block);
    if (next == SEVERAL_WAYS) {
      mark_fork(scribe, block);
      list_beyond(scribe, &walk, block);
    }
    block = next;
  }
}

void write_script(PartiesReader *parties, int32_t statement, Member *member) {
  const PartyText *party = &parties->parties.items[statement];
  sps_program_info info;
  sps_get_program(parties->lowering.program, &info);
  PartyText end = statement + 1 < parties->parties.count
                      ? party[1]
                      : (PartyText){.block = info.block_count,
                                    .first_operation = parties->operations.count,
                                    .first_loop = parties->loops.count};
  Scribe scribe = {parties,        &parties->lowering,      party, member, end.first_operation,
                   end.first_loop, end.block - party->block};
  if (scribe.end_loop > party->first_loop) {
    unroll_loops(&scribe);
  } else {
    follow_blocks(&scribe);
  }
}
