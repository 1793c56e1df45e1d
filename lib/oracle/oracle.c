#include "oracle/oracle.h"

Oracle oracle_create(const Region *region, const Pairs *pairs) {
  const sps_oracle *client = &region->program->oracle;
  return (Oracle){.region = region,
                  .pairs = pairs,
                  .client = client->query ? client : NULL,
                  .holder = NEW_ARRAY(region->arena, int32_t, pairs->lane_count),
                  .has_further_rules = client->query || pairs->first_hidden || region->has_parts};
}

void oracle_reset(Oracle *oracle, const int32_t *wishes, int32_t *lanes) {
  const Pairs *pairs = oracle->pairs;
  oracle->wishes = wishes;
  oracle->lanes = lanes;
  oracle->due_part = SPS_NONE;
  memset(oracle->holder, 0xff, (size_t)pairs->lane_count * sizeof(int32_t));
  for (int32_t pair = 0; pair < pairs->count; pair++) {
    if (pairs->items[pair].signal == SPS_NONE) {
      lanes[pair] = pairs->items[pair].lane;
      oracle->holder[lanes[pair]] = pair;
    }
  }
  if (oracle->client) {
    oracle->client->reset(oracle->client->state, oracle->region->graph.block);
  }
}

static int32_t free_lane(const Oracle *oracle, int32_t pair) {
  const Pair *asker = &oracle->pairs->items[pair];
  if (asker->lane != SPS_NONE) {
    return oracle->holder[asker->lane] == SPS_NONE ? asker->lane : SPS_NONE;
  }
  if (oracle->wishes && oracle->holder[oracle->wishes[pair]] == SPS_NONE) {
    return oracle->wishes[pair];
  }
  const Group *group = &oracle->pairs->groups[asker->group];
  for (int32_t lane = group->first_lane; lane < group->first_lane + group->lane_count; lane++) {
    if (oracle->holder[lane] == SPS_NONE) {
      return lane;
    }
  }
  return SPS_NONE;
}

static int32_t ask_client(const Oracle *oracle, int32_t node) {
  const sps_oracle *client = oracle->client;
  int32_t resource = SPS_NONE;
  if (client->query(client->state, oracle->region->graph.first + node, &resource) == 1) {
    return SPS_NONE;
  }
  return is_index(resource, (int32_t)client->resource_count)
             ? first_client_resource(oracle) + resource
             : any_resource(oracle);
}

int32_t held_hidden_lane(const Oracle *oracle, int32_t node) {
  Lanes hidden = lanes_hidden_by(oracle->pairs, node);
  for (const int32_t *lane = hidden.begin; lane != hidden.end; lane++) {
    if (oracle->holder[*lane] != SPS_NONE) {
      return *lane;
    }
  }
  return SPS_NONE;
}

static int32_t ask_further_rules(const Oracle *oracle, int32_t node) {
  if (oracle->due_part != SPS_NONE && oracle->due_part != node) {
    return any_resource(oracle);
  }
  int32_t lane = held_hidden_lane(oracle, node);
  return lane == SPS_NONE && oracle->client ? ask_client(oracle, node) : lane;
}

int32_t oracle_query(const Oracle *oracle, int32_t node) {
  const Pairs *pairs = oracle->pairs;
  int32_t pair = pair_of(pairs, node);
  if (pair != SPS_NONE && pairs->items[pair].signal == node &&
      free_lane(oracle, pair) == SPS_NONE) {
    const Pair *asker = &pairs->items[pair];
    return asker->lane != SPS_NONE ? asker->lane : pairs->lane_count + asker->group;
  }
  return oracle->has_further_rules ? ask_further_rules(oracle, node) : SPS_NONE;
}

void oracle_commit(Oracle *oracle, int32_t node, sps_releases *releases) {
  const Pairs *pairs = oracle->pairs;
  int32_t pair = pair_of(pairs, node);
  if (pair != SPS_NONE && pairs->items[pair].signal == node) {
    oracle->lanes[pair] = free_lane(oracle, pair);
    oracle->holder[oracle->lanes[pair]] = pair;
  } else if (pair != SPS_NONE) {
    oracle->holder[oracle->lanes[pair]] = SPS_NONE;
    if (releases) {
      releases->released(releases, oracle->lanes[pair]);
      releases->released(releases, pairs->lane_count + pairs->items[pair].group);
    }
  }
  if (!oracle->has_further_rules) {
    return;
  }
  oracle->due_part = continues(oracle->region, node + 1) ? node + 1 : SPS_NONE;
  if (oracle->client) {
    oracle->client->commit(oracle->client->state, oracle->region->graph.first + node, releases);
  }
}

void sps_release(sps_releases *releases, int32_t resource) {
  if (releases && is_index(resource, releases->client_resource_count)) {
    releases->released(releases, releases->first_client_resource + resource);
  }
}
