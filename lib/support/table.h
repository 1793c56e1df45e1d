// A hash table from byte strings to numbers, in an arena. Start one as {.arena = arena}.
#ifndef SPS_SUPPORT_TABLE_H
#define SPS_SUPPORT_TABLE_H

#include "support/text.h"

typedef struct TableEntry TableEntry;

typedef struct Table {
  Arena *arena;
  TableEntry *entries;
} Table;

// An object as a key. It must have no padding.
#define KEY_OF(object) ((Span){(const char *)&(object), sizeof(object)})

// SPS_NONE if the key is absent.
int32_t table_get(const Table *table, Span key);

// Where the key's number is kept; a new key is copied, and its number starts as SPS_NONE.
int32_t *table_slot(Table *table, Span key);

#endif
