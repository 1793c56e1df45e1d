#include "targets/nvidia/trace/store.h"

#include <unistd.h>

#include "support/heap.h"
#include "targets/nvidia/trace/reader.h"

enum {
  BLOCK_BYTES = 1024,
  BYTES_PER_MARK = 128,
  RUN_BITS = 64 - STORE_KEY_BITS,
  LEAST_WINDOW = 512,
  MOST_WINDOW = 1 << 18,
  WRITE_BUFFER = 1 << 18
};

// Where an item with a tag lies in its segment.
typedef struct Mark {
  uint32_t offset;
  uint32_t length;
  int32_t tag;
  int32_t next;
} Mark;

// One warp's share of one run. In the file its marks follow it, and then its bytes.
typedef struct Segment {
  StoredWarp warp;
  uint32_t mark_count;
  uint32_t byte_count;
} Segment;

typedef struct Slot {
  Segment segment;
  int32_t first_block;
  int32_t last_block;
  int32_t first_mark;
  int32_t last_mark;
} Slot;

typedef struct Window {
  char *bytes;
  uint64_t start;
  size_t length;
} Window;

typedef struct Run {
  uint64_t body; // of `segment`, in the file
  uint64_t end;
  Segment segment;
  Window windows[2];
} Run;

enum { MARK_WINDOW, BYTE_WINDOW };

struct Store {
  sps_context *context;
  Arena *arena;
  FILE *file;
  const char *file_name;
  uint64_t written;
  uint64_t merged;
  VEC(Run) runs;

  char *pool;
  int32_t block_limit; // also the most slots, as each has a block
  int32_t block_count;
  int32_t *next_block;
  Slot *slots;
  int32_t slot_count;
  int32_t *buckets;
  uint32_t bucket_mask;
  Mark *marks;
  int32_t mark_limit;
  int32_t mark_count;
  Heap order;

  size_t window_bytes; // 0 until the merge begins
  Heap waiting;
  IntVec current; // the runs that hold the current warp
};

Store *store_create(Arena *arena, size_t pool_bytes) {
  sps_context *context = arena->context;
  Store *store = ZERO_ARRAY(arena, Store, 1);
  store->context = context;
  store->arena = arena;
  store->pool = NEW_ARRAY(arena, char, pool_bytes);
  store->block_limit = (int32_t)(pool_bytes / BLOCK_BYTES);
  store->next_block = NEW_ARRAY(arena, int32_t, store->block_limit);
  store->slots = NEW_ARRAY(arena, Slot, store->block_limit);
  store->bucket_mask = UINT32_MAX >> (__builtin_clz((uint32_t)store->block_limit));
  store->buckets = NONE_ARRAY(arena, int32_t, store->bucket_mask + 1);
  store->mark_limit = (int32_t)(pool_bytes / BYTES_PER_MARK);
  store->marks = NEW_ARRAY(arena, Mark, store->mark_limit);
  store->order = heap_create(arena, store->block_limit);
  char *buffer = NEW_ARRAY(arena, char, WRITE_BUFFER);
  store->file = open_temporary(arena, &store->file_name);
  (void)setvbuf(store->file, buffer, _IOFBF, WRITE_BUFFER);
  return store;
}

void store_close(Store *store) { (void)fclose(store->file); }

static void put(Store *store, const void *bytes, size_t size) {
  write_trace_bytes(store->context, store->file, store->file_name, bytes, size);
  store->written += size;
}

static void put_slot(Store *store, const Slot *slot) {
  put(store, &slot->segment, sizeof slot->segment);
  for (int32_t mark = slot->first_mark; mark != SPS_NONE; mark = store->marks[mark].next) {
    put(store, &store->marks[mark], sizeof(Mark));
  }
  int32_t block = slot->first_block;
  size_t left = slot->segment.byte_count;
  for (; left > BLOCK_BYTES; left -= BLOCK_BYTES, block = store->next_block[block]) {
    put(store, store->pool + ((size_t)block * BLOCK_BYTES), BLOCK_BYTES);
  }
  put(store, store->pool + ((size_t)block * BLOCK_BYTES), left);
}

static inline uint64_t ranked(uint64_t key, int32_t item) { return key << RUN_BITS | item; }
static inline int32_t item_of(uint64_t rank) { return (int32_t)(rank & ((1U << RUN_BITS) - 1)); }

static void spill(Store *store) {
  if (store->runs.count == (1 << RUN_BITS) - 1) {
    reject(store->context, &PAST_LIMIT, NOWHERE, "the trace is too long to group");
  }
  Run run = {.body = store->written};
  for (int32_t slot = 0; slot < store->slot_count; slot++) {
    heap_push(&store->order, ranked(store->slots[slot].segment.warp.key, slot));
  }
  while (store->order.count > 0) {
    put_slot(store, &store->slots[item_of(heap_pop(&store->order))]);
  }
  run.end = store->written;
  VEC_PUSH(store->arena, &store->runs, run);
  store->block_count = store->slot_count = store->mark_count = 0;
  memset(store->buckets, 0xff, (store->bucket_mask + 1) * sizeof(int32_t));
}

// The golden ratio spaces successive thread blocks evenly, and each one's warps share a cache line.
static uint32_t first_bucket(const Store *store, uint64_t key) {
  uint64_t fraction = (key >> WARP_BITS) * 0x9e3779b97f4a7c15U >> 32;
  return (uint32_t)((fraction * store->bucket_mask >> 32) + (key % 32)) & store->bucket_mask;
}

static Slot *find_slot(Store *store, uint64_t key, const Cta *cta) {
  uint32_t bucket = first_bucket(store, key);
  for (; store->buckets[bucket] != SPS_NONE; bucket = (bucket + 1) & store->bucket_mask) {
    Slot *slot = &store->slots[store->buckets[bucket]];
    if (slot->segment.warp.key == key) {
      return slot;
    }
  }
  int32_t block = store->block_count++;
  store->buckets[bucket] = store->slot_count;
  store->slots[store->slot_count] =
      (Slot){{.warp = {.key = key, .cta = *cta}}, block, block, SPS_NONE, SPS_NONE};
  return &store->slots[store->slot_count++];
}

static void add_mark(Store *store, Slot *slot, size_t length, int32_t tag) {
  int32_t mark = store->mark_count++;
  store->marks[mark] = (Mark){slot->segment.byte_count, (uint32_t)length, tag, SPS_NONE};
  *(slot->last_mark == SPS_NONE ? &slot->first_mark : &store->marks[slot->last_mark].next) = mark;
  slot->last_mark = mark;
  slot->segment.mark_count++;
}

static inline char *last_block(const Store *store, const Slot *slot) {
  return store->pool + ((size_t)slot->last_block * BLOCK_BYTES);
}

static void add_block(Store *store, Slot *slot) {
  store->next_block[slot->last_block] = store->block_count;
  slot->last_block = store->block_count++;
}

StoredWarp *store_add(Store *store, uint64_t key, const Cta *cta, Span bytes, int32_t tag) {
  if (store->block_count + (int32_t)(bytes.length / BLOCK_BYTES) + 2 > store->block_limit ||
      store->mark_count == store->mark_limit) {
    spill(store);
  }
  Slot *slot = find_slot(store, key, cta);
  if (tag != SPS_NONE) {
    add_mark(store, slot, bytes.length + 1, tag);
  }
  size_t used = slot->segment.byte_count % BLOCK_BYTES;
  slot->segment.byte_count += (uint32_t)bytes.length + 1;
  slot->segment.warp.item_count++;
  while (used + bytes.length >= BLOCK_BYTES) {
    memcpy(last_block(store, slot) + used, bytes.start, BLOCK_BYTES - used);
    bytes = span_between(bytes.start + BLOCK_BYTES - used, span_end(bytes));
    used = 0;
    add_block(store, slot);
  }
  char *end = mempcpy(last_block(store, slot) + used, bytes.start, bytes.length);
  *end = '\n';
  __builtin_prefetch(end + 64, 1);
  if (used + bytes.length + 1 == BLOCK_BYTES) {
    add_block(store, slot);
  }
  return &slot->segment.warp;
}

StoredWarp *store_find(Store *store, uint64_t key, const Cta *cta) {
  if (store->block_count == store->block_limit) {
    spill(store);
  }
  return &find_slot(store, key, cta)->segment.warp;
}

// The run's bytes from `offset` on: at least `least` of them.
static Span look(Store *store, Run *run, int which, uint64_t offset, size_t least) {
  Window *window = &run->windows[which];
  if (offset < window->start || offset + least > window->start + window->length) {
    window->start = offset;
    window->length = MIN(which == MARK_WINDOW ? MAX(store->window_bytes / 32, LEAST_WINDOW)
                                              : store->window_bytes,
                         run->end - offset);
    if (pread(fileno(store->file), window->bytes, window->length, (off_t)offset) !=
        (ssize_t)window->length) {
      reject_trace_file(store->context, "read", store->file_name);
    }
  }
  return span_between(window->bytes + (offset - window->start), window->bytes + window->length);
}

static uint64_t body_size(const Segment *segment) {
  return (segment->mark_count * sizeof(Mark)) + segment->byte_count;
}

static void advance(Store *store, int32_t index) {
  Run *run = &store->runs.items[index];
  uint64_t next = run->body + body_size(&run->segment);
  if (next < run->end) {
    memcpy(&run->segment, look(store, run, BYTE_WINDOW, next, sizeof(Segment)).start,
           sizeof(Segment));
    run->body = next + sizeof(Segment);
    store->merged += sizeof(Segment) + body_size(&run->segment);
    heap_push(&store->waiting, ranked(run->segment.warp.key, index));
  }
}

// The runs' windows share the pool, which has done its first job, for as long as they fit.
static void begin_merge(Store *store) {
  Arena *arena = store->arena;
  spill(store);
  if (fflush(store->file) != 0) {
    reject_trace_file(store->context, "write", store->file_name);
  }
  size_t windows = 2 * (size_t)store->runs.count;
  size_t share = (size_t)store->block_limit * BLOCK_BYTES / windows;
  store->window_bytes = MAX(MIN(share, MOST_WINDOW), LEAST_WINDOW);
  char *room = share < LEAST_WINDOW ? arena_alloc(arena, windows, LEAST_WINDOW) : store->pool;
  store->waiting = heap_create(arena, store->runs.count);
  VEC_RESERVE(arena, &store->current, store->runs.count);
  for (size_t i = 0; i < windows; i++) {
    store->runs.items[i / 2].windows[i % 2].bytes = room + (i * store->window_bytes);
  }
  for (int32_t run = 0; run < store->runs.count; run++) {
    advance(store, run);
  }
}

bool store_next(Store *store, StoredWarp *warp, const char *stage) {
  if (store->window_bytes == 0) {
    begin_merge(store);
  }
  while (store->current.count > 0) {
    advance(store, VEC_POP(&store->current));
  }
  report_progress(store->context, stage, store->merged, store->written);
  Heap *waiting = &store->waiting;
  if (waiting->count == 0) {
    return false;
  }
  *warp = store->runs.items[item_of(waiting->keys[0])].segment.warp;
  warp->item_count = 0;
  while (waiting->count > 0 && waiting->keys[0] >> RUN_BITS == warp->key) {
    int32_t run = item_of(heap_pop(waiting));
    const StoredWarp *part = &store->runs.items[run].segment.warp;
    warp->item_count += part->item_count;
    warp->exits = part->exits;
    warp->seen_lanes |= part->seen_lanes;
    warp->exited_lanes |= part->exited_lanes;
    warp->last_line = part->last_line;
    store->current.items[store->current.count++] = run;
  }
  return true;
}

static void hand_out(Store *store, Run *run, const Filter *filter, uint64_t from, uint64_t to) {
  while (filter->take && from < to) {
    Span bytes = look(store, run, BYTE_WINDOW, from, 1);
    bytes.length = MIN(bytes.length, to - from);
    filter->take(filter->user, bytes);
    from += bytes.length;
  }
}

static uint64_t read_segment(Store *store, Run *run, const Filter *filter) {
  uint64_t left_out = 0;
  uint64_t bytes = run->body + (run->segment.mark_count * sizeof(Mark));
  uint64_t from = bytes;
  for (uint64_t at = run->body; at < bytes; at += sizeof(Mark)) {
    Mark mark;
    memcpy(&mark, look(store, run, MARK_WINDOW, at, sizeof mark).start, sizeof mark);
    if (!filter->keeps(filter->user, mark.tag)) {
      hand_out(store, run, filter, from, bytes + mark.offset);
      from = bytes + mark.offset + mark.length;
      left_out++;
    }
  }
  hand_out(store, run, filter, from, bytes + run->segment.byte_count);
  return left_out;
}

uint64_t store_read(Store *store, const Filter *filter) {
  uint64_t left_out = 0;
  for (int32_t i = 0; i < store->current.count; i++) {
    left_out += read_segment(store, &store->runs.items[store->current.items[i]], filter);
  }
  return left_out;
}
