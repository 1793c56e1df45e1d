#include "support/table.h"

// The arena unwinds when memory runs out, so uthash never sees a failure, and never exits.
#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) arena_alloc(table->arena, size, 1)
#define uthash_free(memory, size) ((void)(memory), (void)(size))
#include <uthash.h>

struct TableEntry {
  UT_hash_handle hh;
  int32_t value;
  char key[];
};

// NOLINTBEGIN(readability-function-*): the size is that of uthash's macros
static TableEntry *find(const Table *table, Span key, unsigned *hash) {
  TableEntry *entry = NULL;
  const char *bytes = key.length ? key.start : "";
  HASH_VALUE(bytes, key.length, *hash);
  HASH_FIND_BYHASHVALUE(hh, table->entries, bytes, key.length, *hash, entry);
  return entry;
}

int32_t table_get(const Table *table, Span key) {
  unsigned hash = 0;
  const TableEntry *entry = find(table, key, &hash);
  return entry ? entry->value : SPS_NONE;
}

int32_t *table_slot(Table *table, Span key) {
  unsigned hash = 0;
  TableEntry *entry = find(table, key, &hash);
  if (!entry) {
    entry = arena_alloc(table->arena, sizeof *entry + key.length, 1);
    entry->value = SPS_NONE;
    memcpy(entry->key, key.length ? key.start : "", key.length);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, table->entries, entry->key, (unsigned)key.length, hash, entry);
  }
  return &entry->value;
}
// NOLINTEND(readability-function-*)
