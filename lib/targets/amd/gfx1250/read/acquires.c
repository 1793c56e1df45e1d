// An acquire of workgroup scope compiles to nothing but a wait for all loads. LLVM puts any other
// wait just before the use that needs it, so in its output, which sets multi-group replay, an
// acquire can be told by its place. Such a wait becomes a fence.
#include "targets/amd/gfx1250/read/reader.h"

// The loads from global memory since the last wait for all of them.
typedef struct Loads {
  int32_t count;
  int32_t epoch;
  int32_t *epochs; // by register: when a load last wrote it
} Loads;

static void add_load(const Listing *listing, Loads *loads, const Instruction *load) {
  const Operand *result = operands_of(listing, load);
  loads->count += load->kind != KIND_SCRATCH;
  for (int32_t at = 0; load->operand_count && at < result->count; at++) {
    loads->epochs[result->first + at] = loads->epoch;
  }
}

static bool needs_loads(const Listing *listing, const Loads *loads, const Instruction *user) {
  const Operand *operand = operands_of(listing, user);
  for (const Operand *end = operand + user->operand_count; operand < end; operand++) {
    for (int32_t at = 0; at < operand->count; at++) {
      if (loads->epochs[operand->first + at] == loads->epoch) {
        return true;
      }
    }
  }
  return false;
}

// A signal or the end keeps the wait's meaning by itself.
static bool is_release(const Instruction *next, const Instruction *last) {
  while (next < last && (next->kind < KIND_SMEM || next->kind >= KIND_WAIT)) {
    next++;
  }
  return next->kind == KIND_SIGNAL || next->kind == KIND_END;
}

static bool may_acquire(const Listing *listing, const Loads *loads, const Instruction *wait,
                        const Instruction *last) {
  const Instruction *next = wait;
  while (next < last && next->kind >= KIND_WAIT) {
    next++;
  }
  bool follows_lone_load = loads->count == 1 && (wait[-1].counters & 1 << LOADCNT);
  return (follows_lone_load || !needs_loads(listing, loads, next)) && !is_release(next, last);
}

void pin_acquires(Reader *reader) {
  const Listing *listing = reader->listing;
  Loads loads = {.epoch = 1, .epochs = ZERO_ARRAY(reader->arena, int32_t, REGISTER_COUNT)};
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    const Instruction *last = last_of(listing, block);
    for (Instruction *at = &listing->instructions.items[block->first]; at <= last; at++) {
      if (is_vmem(at->kind) && (at->counters & 1 << LOADCNT)) {
        add_load(listing, &loads, at);
      } else if (at->kind == KIND_WAIT && at->waits[LOADCNT] == 0) {
        if (loads.count && (at->flags & IN_MULTI_GROUP_MODE) &&
            may_acquire(listing, &loads, at, last)) {
          at->flags |= IS_FENCE;
        }
        loads = (Loads){0, loads.epoch + 1, loads.epochs};
      }
    }
  }
}
