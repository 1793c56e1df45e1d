// The oracle of one block: the built-in one for ids and parts, composed with the client's if there
// is one.
//
// Resources are numbered: each lane, each group, each of the client's, and last "anything".
#ifndef SPS_ORACLE_ORACLE_H
#define SPS_ORACLE_ORACLE_H

#include "oracle/pairs.h"

// Receives each resource that a commit frees.
struct sps_releases {
  void (*released)(sps_releases *self, int32_t resource);
  int32_t first_client_resource;
  int32_t client_resource_count;
};

typedef struct Oracle {
  const Region *region;
  const Pairs *pairs;
  const sps_oracle *client; // NULL if there is none
  int32_t *holder;          // by lane: the open pair, or SPS_NONE
  const int32_t *wishes;    // by pair: the lane to choose if it is free; may be NULL
  int32_t *lanes;           // by pair: the lane taken
  // Rules that a plan knows nothing of: the client's, hidden ids, or parts.
  bool has_further_rules;
  int32_t due_part; // the only node that may go now, or SPS_NONE
} Oracle;

Oracle oracle_create(const Region *region, const Pairs *pairs);
void oracle_reset(Oracle *oracle, const int32_t *wishes, int32_t *lanes);

// The resource that `node` waits for, or SPS_NONE if it may go.
int32_t oracle_query(const Oracle *oracle, int32_t node);

// A lane that `node` hides and a pair holds, or SPS_NONE.
int32_t held_hidden_lane(const Oracle *oracle, int32_t node);

// `releases` may be NULL.
void oracle_commit(Oracle *oracle, int32_t node, sps_releases *releases);

static inline int32_t first_client_resource(const Oracle *oracle) {
  return oracle->pairs->lane_count + oracle->pairs->group_count;
}

static inline int32_t any_resource(const Oracle *oracle) {
  return first_client_resource(oracle) +
         (oracle->client ? (int32_t)oracle->client->resource_count : 0);
}

#endif
