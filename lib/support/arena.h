// Memory that is freed all at once, and vectors that live in it.
//
// Running out of memory unwinds to the nearest `protect` (context.h), so callers test nothing and
// leak nothing. The `try` forms report failure instead, for code that runs outside `protect`.
#ifndef SPS_SUPPORT_ARENA_H
#define SPS_SUPPORT_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "splitsched.h"

typedef struct Chunk Chunk;
typedef struct Resizable Resizable;

typedef struct Arena {
  sps_context *context;
  Chunk *first; // chunks outlast a release, so that the next use allocates nothing
  Chunk *current;
  size_t used; // of `current`
  size_t held; // in all chunks
  Resizable *resizables;
  uint64_t next_serial;
} Arena;

typedef struct ArenaMark {
  Chunk *current;
  size_t used;
  uint64_t serial;
} ArenaMark;

void *arena_try_alloc(Arena *arena, size_t count, size_t size);
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_filled(Arena *arena, size_t count, size_t size, int byte);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_try_string(Arena *arena, const char *text, size_t length);
char *arena_string(Arena *arena, const char *text, size_t length);

// Gives back all but `size` bytes of `newest`, the last thing allocated.
void arena_trim(Arena *arena, void *newest, size_t size);

// A release frees all that came after the mark, including the growth of an older vector.
ArenaMark arena_mark(const Arena *arena);
void arena_release(Arena *arena, ArenaMark mark);
void arena_reset(Arena *arena);
void arena_destroy(Arena *arena);

#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, (size_t)(count), sizeof(Type)))
#define ZERO_ARRAY(arena, Type, count)                                                             \
  ((Type *)arena_filled(arena, (size_t)(count), sizeof(Type), 0))
// Every signed integer in it starts as SPS_NONE.
#define NONE_ARRAY(arena, Type, count)                                                             \
  ((Type *)arena_filled(arena, (size_t)(count), sizeof(Type), 0xff))
#define COPY_ARRAY(arena, Type, items, count)                                                      \
  ((Type *)arena_copy(arena, items, (size_t)(count), sizeof(Type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// A zeroed vector is empty. It must always grow in the same arena.
#define VEC(Type)                                                                                  \
  struct {                                                                                         \
    Type *items;                                                                                   \
    int32_t count;                                                                                 \
    int32_t capacity;                                                                              \
  }

typedef VEC(int32_t) IntVec;

// `items` points at the vector's pointer.
bool vec_try_grow(Arena *arena, void *items, int32_t *capacity, int64_t needed, size_t size);
void vec_grow(Arena *arena, void *items, int32_t *capacity, int64_t needed, size_t size);

#define VEC_TRY_RESERVE(arena, vec, needed)                                                        \
  ((int64_t)(needed) <= (vec)->capacity ||                                                         \
   vec_try_grow(arena, (void *)&(vec)->items, &(vec)->capacity, (int64_t)(needed),                 \
                sizeof *(vec)->items))
#define VEC_RESERVE(arena, vec, needed)                                                            \
  ((int64_t)(needed) <= (vec)->capacity ? (void)0                                                  \
                                        : vec_grow(arena, (void *)&(vec)->items, &(vec)->capacity, \
                                                   (int64_t)(needed), sizeof *(vec)->items))
// The value must not change the vector.
#define VEC_PUSH(arena, vec, ...)                                                                  \
  (VEC_RESERVE(arena, vec, (int64_t)(vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__), \
   (void)(vec)->count++)
#define VEC_LAST(vec) ((vec)->items[(vec)->count - 1])
#define VEC_POP(vec) ((vec)->items[--(vec)->count])

#endif
