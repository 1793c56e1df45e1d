#include "text/names.h"

#include "support/random.h"

struct Name {
  const char *start;
  uint32_t length;
  uint32_t hash;
  int32_t next;
  int32_t number;
};

// Up to three last digits are added to the hash of the rest, so a run of names is a run of buckets.
static uint32_t hash_name(Span name) {
  size_t stem = name.length;
  uint32_t count = 0;
  for (uint32_t scale = 1; scale < 1000 && stem && is_digit(name.start[stem - 1]); scale *= 10) {
    count += scale * (uint32_t)(name.start[--stem] - '0');
  }
  uint64_t hash = name.length;
  for (size_t at = 0; at < stem; at++) {
    hash = (hash ^ (uint8_t)name.start[at]) * 0x100000001b3U;
  }
  return (uint32_t)mix_bits(hash) + count;
}

static int32_t *bucket_of(const Names *names, uint32_t hash) {
  return &names->buckets.items[hash & (uint32_t)(names->buckets.count - 1)];
}

static Name *find(const Names *names, Span name, uint32_t hash) {
  int32_t index = names->buckets.count ? *bucket_of(names, hash) : SPS_NONE;
  for (; index != SPS_NONE; index = names->entries.items[index].next) {
    Name *entry = &names->entries.items[index];
    if (entry->hash == hash && span_equal((Span){entry->start, entry->length}, name)) {
      return entry;
    }
  }
  return NULL;
}

static void link_entry(Names *names, int32_t index) {
  int32_t *bucket = bucket_of(names, names->entries.items[index].hash);
  names->entries.items[index].next = *bucket;
  *bucket = index;
}

static void double_buckets(Names *names) {
  int32_t count = MAX(names->buckets.count * 2, 16);
  VEC_RESERVE(names->arena, &names->buckets, count);
  names->buckets.count = count;
  memset(names->buckets.items, 0xff, (size_t)count * sizeof(int32_t));
  for (int32_t index = 0; index < names->entries.count; index++) {
    link_entry(names, index);
  }
}

int32_t names_get(const Names *names, Span name) {
  const Name *entry = find(names, name, hash_name(name));
  return entry ? entry->number : SPS_NONE;
}

int32_t *names_slot(Names *names, Span name) {
  uint32_t hash = hash_name(name);
  Name *entry = find(names, name, hash);
  if (entry) {
    return &entry->number;
  }
  if (names->entries.count == names->buckets.count) {
    double_buckets(names);
  }
  VEC_PUSH(names->arena, &names->entries,
           (Name){name.start, (uint32_t)name.length, hash, SPS_NONE, SPS_NONE});
  link_entry(names, names->entries.count - 1);
  return &VEC_LAST(&names->entries).number;
}
