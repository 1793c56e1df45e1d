// Disjoint sets of small numbers, as an array of parents. A root is its own parent.
#ifndef SPS_SUPPORT_SETS_H
#define SPS_SUPPORT_SETS_H

#include <stdint.h>

static inline int32_t find_root(int32_t *parent, int32_t member) {
  while (parent[member] != member) {
    parent[member] = parent[parent[member]];
    member = parent[member];
  }
  return member;
}

#endif
