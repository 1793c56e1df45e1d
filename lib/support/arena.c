#include "support/arena.h"

#include <stdalign.h>
#include <string.h>

#include "support/context.h"

// Under AddressSanitizer each allocation gets a guard zone, as it would from malloc.
#ifdef SPS_SANITIZE
#include <sanitizer/asan_interface.h>
enum { GUARD_BYTES = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)(memory), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)(memory), (void)(size))
enum { GUARD_BYTES = 0 };
#endif

enum { SMALLEST_CHUNK = 16 * 1024, SMALLEST_RESIZABLE = 64 * 1024, ALIGNMENT = 8 };

struct Chunk {
  Chunk *next;
  size_t size;
  alignas(ALIGNMENT) char bytes[];
};

// A large vector has an allocation of its own, so that growing it leaves no old copy behind.
struct Resizable {
  Resizable *next;
  Resizable **link;
  size_t size;
  uint64_t serial;
  alignas(ALIGNMENT) char bytes[];
};

static void free_chunk(Arena *arena, Chunk *chunk) {
  arena->held -= chunk->size;
  ASAN_UNPOISON_MEMORY_REGION(chunk->bytes, chunk->size);
  context_resize(arena->context, chunk, sizeof(Chunk) + chunk->size, 0);
}

static bool enter_next_chunk(Arena *arena, size_t bytes) {
  Chunk **link = arena->current ? &arena->current->next : &arena->first;
  Chunk *spare = *link;
  if (!spare || spare->size < bytes) {
    size_t size = MAX(bytes, MAX((size_t)SMALLEST_CHUNK, arena->held / 16));
    Chunk *chunk = context_resize(arena->context, NULL, 0, sizeof(Chunk) + size);
    if (!chunk) {
      return false;
    }
    chunk->next = spare ? spare->next : NULL;
    chunk->size = size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
    if (spare) {
      free_chunk(arena, spare);
    }
    arena->held += size;
    *link = chunk;
  }
  arena->current = *link;
  arena->used = 0;
  return true;
}

static size_t padded(size_t size) {
  return (size + GUARD_BYTES + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

void *arena_try_alloc(Arena *arena, size_t count, size_t size) {
  size_t asked = 0;
  if (__builtin_mul_overflow(count, size, &asked) || asked > SIZE_MAX / 2) {
    return NULL;
  }
  size_t bytes = padded(asked);
  if ((!arena->current || arena->current->size - arena->used < bytes) &&
      !enter_next_chunk(arena, bytes)) {
    return NULL;
  }
  char *memory = arena->current->bytes + arena->used;
  arena->used += bytes;
  ASAN_UNPOISON_MEMORY_REGION(memory, asked);
  return memory;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
  void *memory = arena_try_alloc(arena, count, size);
  if (!memory) {
    unwind(arena->context, SPS_NO_MEMORY);
  }
  return memory;
}

void *arena_filled(Arena *arena, size_t count, size_t size, int byte) {
  return memset(arena_alloc(arena, count, size), byte, count * size);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
  void *copy = arena_alloc(arena, count, size);
  return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_try_string(Arena *arena, const char *text, size_t length) {
  char *copy = arena_try_alloc(arena, length + 1, 1);
  if (copy) {
    memcpy(copy, length ? text : "", length);
    copy[length] = '\0';
  }
  return copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
  char *copy = arena_try_string(arena, text, length);
  if (!copy) {
    unwind(arena->context, SPS_NO_MEMORY);
  }
  return copy;
}

void arena_trim(Arena *arena, void *newest, size_t size) {
  size_t start = (size_t)((char *)newest - arena->current->bytes);
  ASAN_POISON_MEMORY_REGION((char *)newest + size, arena->used - start - size);
  arena->used = start + padded(size);
}

ArenaMark arena_mark(const Arena *arena) {
  return (ArenaMark){arena->current, arena->used, arena->next_serial};
}

static void poison_after(const Arena *arena, ArenaMark mark) {
  size_t used = mark.used;
  for (Chunk *chunk = mark.current ? mark.current : arena->first; chunk; chunk = chunk->next) {
    size_t end = chunk == arena->current ? arena->used : chunk->size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes + used, end - used);
    if (chunk == arena->current) {
      break;
    }
    used = 0;
  }
}

void arena_release(Arena *arena, ArenaMark mark) {
  while (arena->resizables && arena->resizables->serial >= mark.serial) {
    Resizable *newest = arena->resizables;
    arena->resizables = newest->next;
    if (newest->next) {
      newest->next->link = &arena->resizables;
    }
    context_resize(arena->context, newest, sizeof(Resizable) + newest->size, 0);
  }
  if (GUARD_BYTES != 0 && arena->current) {
    poison_after(arena, mark);
  }
  arena->current = mark.current;
  arena->used = mark.used;
}

void arena_reset(Arena *arena) { arena_release(arena, (ArenaMark){0}); }

void arena_destroy(Arena *arena) {
  arena_reset(arena);
  while (arena->first) {
    Chunk *chunk = arena->first;
    arena->first = chunk->next;
    free_chunk(arena, chunk);
  }
}

static void *resize_large(Arena *arena, Resizable *old, size_t size) {
  size_t old_size = old ? sizeof(Resizable) + old->size : 0;
  Resizable *large = context_resize(arena->context, old, old_size, sizeof(Resizable) + size);
  if (!large) {
    return NULL;
  }
  if (!old) {
    large->next = arena->resizables;
    large->link = &arena->resizables;
    large->serial = arena->next_serial++;
  }
  large->size = size;
  *large->link = large;
  if (large->next) {
    large->next->link = &large->next;
  }
  return large->bytes;
}

bool vec_try_grow(Arena *arena, void *items, int32_t *capacity, int64_t needed, size_t size) {
  if (needed > INT32_MAX) {
    return false;
  }
  char *old = NULL;
  memcpy((void *)&old, items, sizeof old);
  size_t old_bytes = (size_t)*capacity * size;
  bool was_large = old_bytes >= SMALLEST_RESIZABLE;
  int64_t growth = was_large ? *capacity / 4 : *capacity + 8;
  int64_t count = MIN(MAX(needed, *capacity + growth), INT32_MAX);
  size_t bytes = (size_t)count * size;
  char *grown = NULL;
  if (bytes < SMALLEST_RESIZABLE) {
    grown = arena_try_alloc(arena, bytes, 1);
  } else {
    grown = resize_large(arena, was_large ? (void *)(old - sizeof(Resizable)) : NULL, bytes);
  }
  if (!grown) {
    return false;
  }
  if (old && !was_large) {
    memcpy(grown, old, old_bytes);
  }
  memcpy(items, (void *)&grown, sizeof grown);
  *capacity = (int32_t)count;
  return true;
}

void vec_grow(Arena *arena, void *items, int32_t *capacity, int64_t needed, size_t size) {
  if (!vec_try_grow(arena, items, capacity, needed, size)) {
    unwind(arena->context, SPS_NO_MEMORY);
  }
}
