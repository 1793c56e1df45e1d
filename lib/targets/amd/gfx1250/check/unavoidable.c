// The blocks that every wave runs. They all lie on any one path to an exit, and are those that no
// detour from an earlier block of that path gets past.
#include "targets/amd/gfx1250/check/proof.h"

enum { OFF_PATH = -1, EXPLORED = -2, EXIT = INT32_MAX };

typedef struct Search {
  Arena *arena;
  const Listing *listing;
  int32_t *parents;
  int32_t *places; // on the path
  IntVec path;
  IntVec stack;
} Search;

static bool is_inside(const Listing *listing, const Block *block, int32_t successor) {
  return successor != SPS_NONE && listing->blocks.items[successor].function == block->function;
}

static bool is_exit(const Listing *listing, const Block *block) {
  return (block->target != SPS_NONE && !is_inside(listing, block, block->target)) ||
         (block->next == SPS_NONE && block->target == SPS_NONE) ||
         (block->next != SPS_NONE && !is_inside(listing, block, block->next)) ||
         leads_elsewhere(listing, block);
}

// The entry itself, if the function never ends.
static int32_t find_exit(Search *search, int32_t entry) {
  search->stack.count = 0;
  search->parents[entry] = entry;
  VEC_PUSH(search->arena, &search->stack, entry);
  while (search->stack.count) {
    int32_t number = VEC_POP(&search->stack);
    const Block *block = &search->listing->blocks.items[number];
    if (is_exit(search->listing, block)) {
      return number;
    }
    const int32_t successors[] = {block->next, block->target};
    for (int32_t side = 0; side < 2; side++) {
      if (successors[side] != SPS_NONE && search->parents[successors[side]] == SPS_NONE) {
        search->parents[successors[side]] = number;
        VEC_PUSH(search->arena, &search->stack, successors[side]);
      }
    }
  }
  return entry;
}

// The farthest place on the path, or EXIT, that the detours from a block come to.
static int32_t follow_detours(Search *search, int32_t start) {
  int32_t farthest = 0;
  search->stack.count = 0;
  VEC_PUSH(search->arena, &search->stack, start);
  while (search->stack.count) {
    const Block *block = &search->listing->blocks.items[VEC_POP(&search->stack)];
    if (is_exit(search->listing, block)) {
      return EXIT;
    }
    const int32_t successors[] = {block->next, block->target};
    for (int32_t side = 0; side < 2; side++) {
      int32_t place = successors[side] == SPS_NONE ? EXPLORED : search->places[successors[side]];
      farthest = MAX(farthest, place);
      if (place == OFF_PATH) {
        search->places[successors[side]] = EXPLORED;
        VEC_PUSH(search->arena, &search->stack, successors[side]);
      }
    }
  }
  return farthest;
}

static void mark_function(Search *search, int32_t entry, bool *is_unavoidable) {
  IntVec *path = &search->path; // from the exit back
  path->count = 0;
  for (int32_t at = find_exit(search, entry); at != entry; at = search->parents[at]) {
    VEC_PUSH(search->arena, path, at);
  }
  VEC_PUSH(search->arena, path, entry);
  for (int32_t at = 0; at < path->count; at++) {
    search->places[path->items[at]] = path->count - 1 - at;
  }
  for (int32_t place = 0, farthest = 0; path->count; place++) {
    int32_t number = VEC_POP(path);
    is_unavoidable[number] = farthest <= place;
    int32_t reached = follow_detours(search, number);
    farthest = MAX(farthest, reached);
  }
}

const bool *find_unavoidable(Arena *arena, const Listing *listing) {
  int32_t count = listing->blocks.count;
  Search search = {arena, listing, .parents = NONE_ARRAY(arena, int32_t, count),
                   .places = NONE_ARRAY(arena, int32_t, count)};
  bool *is_unavoidable = ZERO_ARRAY(arena, bool, count);
  for (int32_t index = 0; index < listing->functions.count; index++) {
    int32_t entry = listing->functions.items[index].entry;
    if (listing->blocks.items[entry].function == index) {
      mark_function(&search, entry, is_unavoidable);
    }
  }
  return is_unavoidable;
}
