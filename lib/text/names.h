// An index of names, for the millions that a generated text can hold. Unlike a Table it copies no
// key, takes about 30 bytes a name, and keeps n1000, n1001, ... in the same cache lines.
#ifndef SPS_TEXT_NAMES_H
#define SPS_TEXT_NAMES_H

#include "support/text.h"

typedef struct Name Name;

// Start one as {.arena = arena}.
typedef struct Names {
  Arena *arena;
  VEC(Name) entries;
  IntVec buckets;
} Names;

// SPS_NONE if the name is absent.
int32_t names_get(const Names *names, Span name);

// Where the name's number is kept until the next call. A new name must outlast the index, and its
// number starts as SPS_NONE.
int32_t *names_slot(Names *names, Span name);

#endif
