// An acquire of workgroup scope compiles to nothing but a wait for all loads: straight after an
// atomic load, or alone for a fence. LLVM puts any other wait just before the use that needs it. So
// in its output, which sets multi-group replay, a wait that may be an acquire becomes a fence.
#include "targets/amd/gfx1250/read/reader.h"

// What one counter has counted since the last wait for all of it.
typedef struct Loads {
  Counter counter;
  bool reads_shared_memory;
  int32_t epoch;
  int32_t *epochs; // by register: when it was last written
} Loads;

static bool reads_shared_memory(const Instruction *instruction, Counter counter) {
  return (instruction->flags & (READS_GLOBAL | READS_LDS)) && instruction->kind != KIND_SCRATCH &&
         (instruction->counters & 1 << counter);
}

static void add_access(const Listing *listing, Loads *loads, const Instruction *access) {
  const Operand *result = operands_of(listing, access);
  loads->reads_shared_memory |= reads_shared_memory(access, loads->counter);
  for (int32_t at = 0;
       access->operand_count && (result->access & ACCESS_WRITE) && at < result->count; at++) {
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

// An atomic load has at most 64 bits. Some load comes before the wait, so the search ends.
static bool follows_small_load(const Listing *listing, const Loads *loads,
                               const Instruction *wait) {
  const Instruction *load = wait;
  while (load->kind >= KIND_WAIT) {
    load--;
  }
  return reads_shared_memory(load, loads->counter) && load->operand_count &&
         operands_of(listing, load)->count <= 2;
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
  return (follows_small_load(listing, loads, wait) || !needs_loads(listing, loads, next)) &&
         !is_release(next, last);
}

static void pin_acquires_on(Reader *reader, Counter counter) {
  const Listing *listing = reader->listing;
  Loads loads = {counter, false, 1, ZERO_ARRAY(reader->arena, int32_t, REGISTER_COUNT)};
  for (int32_t number = 0; number < listing->blocks.count; number++) {
    const Block *block = &listing->blocks.items[number];
    const Instruction *last = last_of(listing, block);
    for (Instruction *at = &listing->instructions.items[block->first]; at <= last; at++) {
      if (is_memory(at->kind) && (at->counters & 1 << counter)) {
        add_access(listing, &loads, at);
      } else if (at->kind == KIND_WAIT && at->waits[counter] == 0) {
        if (loads.reads_shared_memory && (at->flags & IN_MULTI_GROUP_MODE) &&
            may_acquire(listing, &loads, at, last)) {
          at->flags |= IS_FENCE;
        }
        loads = (Loads){counter, false, loads.epoch + 1, loads.epochs};
      }
    }
  }
}

void pin_acquires(Reader *reader) {
  pin_acquires_on(reader, LOADCNT);
  pin_acquires_on(reader, DSCNT);
}
