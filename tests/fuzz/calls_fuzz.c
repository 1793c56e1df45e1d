// Every public call, in any order, with arguments that are mostly right. After each: a refused call
// has changed nothing, and a result that is still handed out is legal.
#include <string.h>

#include "fuzz/bytes.h"
#include "fuzz/driver.h"
#include "fuzz/promises.h"

enum { MOST_CALLS = 120, MOST_IN_FLIGHT = 2, MOST_TEXT_NODES = 16 };

typedef struct Client {
  Bytes bytes;
  sps_context *context;
  sps_document *document; // NULL unless the program is one's
  sps_program *program;
  sps_program_info info;
  bool was_cleared; // since the document was read

  int32_t in_flight; // the oracle's
  bool names_resource;
  int32_t offered[MOST_CALLS + MOST_TEXT_NODES]; // the picker's
  int32_t offered_count;
} Client;

// Now and then one outside.
static int32_t index_below(Client *client, int32_t count) {
  int32_t choice = take(&client->bytes, 256);
  int32_t outside = choice % 2 ? SPS_NONE : count;
  return choice >= 248 || count == 0 ? outside : choice % count;
}

static uint32_t number(Client *client, int32_t bound) {
  return (uint32_t)take(&client->bytes, bound);
}

static const char *name(Client *client) {
  static const char *const names[] = {"p", "q", "x", NULL};
  return names[number(client, COUNT_OF(names))];
}

static int32_t maybe(Client *client, int32_t count) {
  return number(client, 2) && count ? index_below(client, count) : SPS_NONE;
}

// The oracle limits the nodes of latency 2 that have no node of latency 3 after them.
static uint32_t latency_of(const Client *client, sps_node node) {
  sps_node_info info;
  promise(client->program, sps_get_node(client->program, node, &info) == SPS_OK, "it is a node");
  return info.latency;
}

static void reset(void *state, sps_block block) {
  (void)block;
  ((Client *)state)->in_flight = 0;
}

static int32_t query(void *state, sps_node node, int32_t *resource) {
  const Client *client = state;
  *resource = client->names_resource ? 0 : SPS_NONE;
  return latency_of(client, node) != 2 || client->in_flight < MOST_IN_FLIGHT;
}

static void commit(void *state, sps_node node, sps_releases *releases) {
  Client *client = state;
  client->in_flight += (latency_of(client, node) == 2) - (latency_of(client, node) == 3);
  sps_release(releases, node % 3 ? 0 : 1);
}

static void begin(void *state, const sps_region *region) {
  (void)region;
  ((Client *)state)->offered_count = 0;
}

static void offer(void *state, int32_t node, uint32_t cycle) {
  Client *client = state;
  (void)cycle;
  client->offered[client->offered_count++] = node;
}

static int32_t pick_newest(void *state) {
  Client *client = state;
  return client->offered[--client->offered_count];
}

static sps_status describe_machine(Client *client) {
  sps_program *program = client->program;
  sps_pool pool = index_below(client, client->info.pool_count);
  sps_pipe pipe = index_below(client, client->info.pipe_count);
  const char *word = name(client);
  int64_t id = number(client, 4);
  sps_oracle oracle = {SPS_ABI_VERSION, 1, client, reset, query, commit, NULL};
  switch (number(client, 16)) {
  case 0:
    return sps_use_target(program, sps_target_name(number(client, 8)));
  case 1:
    return sps_set_issue_width(program, (uint32_t)id);
  case 2:
    return sps_add_unit(program, word, (uint32_t)id, NULL);
  case 3:
    return sps_reserve_id(program, pool, id);
  case 4:
    return sps_allow_ids(program, id - 1, number(client, 4));
  case 5:
    return sps_pin_id(program, pool, word ? &id : NULL);
  case 6:
  case 7:
    return sps_add_pipe(program, word, NULL);
  case 8:
  case 9:
    return sps_connect_pipes(program, pool, pipe, index_below(client, client->info.pipe_count));
  case 10:
    return sps_set_pipe_traits(program, pipe, number(client, 5));
  case 11:
    return sps_set_sync_rules(program, number(client, 5));
  case 12:
    client->names_resource = number(client, 2);
    return sps_set_oracle(program, word ? &oracle : NULL, (sps_oracle_role)(id / 3));
  default:
    return sps_add_pool(program, word, (uint32_t)id, NULL);
  }
}

static sps_status add_node(Client *client) {
  static const sps_kind kinds[] = {SPS_OPERATION, SPS_OPERATION, SPS_OPERATION, SPS_OPERATION,
                                   SPS_SIGNAL,    SPS_SIGNAL,    SPS_WAIT,      SPS_WAIT,
                                   SPS_WAIT,      SPS_FENCE};
  sps_token tokens[2];
  sps_node_info info;
  sps_node_init(&info);
  info.kind = kinds[number(client, COUNT_OF(kinds))];
  info.unit = maybe(client, client->info.unit_count);
  info.pipe = maybe(client, client->info.pipe_count);
  info.latency = number(client, 6);
  info.flags = number(client, 16) == 1 ? 2 * number(client, 4) : 0;
  info.reads = tokens;
  info.writes = tokens + 1;
  info.read_count = (tokens[0] = maybe(client, client->info.token_count)) != SPS_NONE;
  info.write_count = (tokens[1] = maybe(client, client->info.token_count)) != SPS_NONE;
  if (info.kind == SPS_WAIT && number(client, 4)) {
    info.signal = client->info.node_count - 1 - take(&client->bytes, 3);
  } else if (info.kind == SPS_SIGNAL || info.kind == SPS_WAIT) {
    info.pool = number(client, 4) ? index_below(client, client->info.pool_count) : SPS_NONE;
    info.id = number(client, 3);
    info.flags |= info.pool == SPS_NONE || number(client, 2) ? SPS_HAS_ID : 0;
  }
  return sps_add_node(client->program, &info, NULL);
}

static sps_status describe_code(Client *client) {
  sps_program *program = client->program;
  sps_node node = index_below(client, client->info.node_count);
  sps_block block = index_below(client, client->info.block_count);
  uint32_t small = number(client, 4);
  switch (number(client, 12)) {
  case 0:
    return sps_add_block(program, name(client), 0, NULL);
  case 1:
    return sps_add_successor(program, block, index_below(client, client->info.block_count));
  case 2:
    return sps_add_entry(program, block);
  case 3:
    return sps_seal_block(program, block);
  case 4:
    return sps_add_edge(program, node - 1 - (int32_t)small, node, take(&client->bytes, 9) - 1);
  case 5:
  case 6:
    return sps_mark_node(program, node, small ? SPS_CONTINUES : number(client, 5));
  case 7:
  case 8:
    return sps_hide_id(program, node, index_below(client, client->info.pool_count), small);
  case 9:
    return sps_add_range(program, NULL, index_below(client, client->info.token_count), small,
                         number(client, 8), NULL);
  case 10:
    return sps_set_file(program, small ? name(client) : client->info.file);
  default:
    return sps_add_token(program, name(client), NULL);
  }
}

static sps_status describe_pressure(Client *client) {
  sps_program *program = client->program;
  sps_class register_class = index_below(client, sps_class_count(program));
  sps_token token = index_below(client, client->info.token_count);
  uint32_t small = number(client, 4);
  switch (number(client, 5)) {
  case 0:
    return sps_add_class(program, name(client), small, NULL);
  case 1:
    return sps_set_limit(program, register_class, small);
  case 2:
    return sps_set_token_class(program, token, register_class, small);
  case 3:
    return sps_add_live(program, index_below(client, client->info.block_count),
                        (sps_side)(small % 2), token);
  default:
    return sps_set_run_cost(program, index_below(client, client->info.unit_count), small);
  }
}

static sps_status add_event(Client *client) {
  sps_event_info info;
  sps_event_init(&info);
  info.action = (sps_action)number(client, SPS_UNKNOWN + 1);
  info.flags = number(client, 4) ? 0 : number(client, 16);
  info.object = take(&client->bytes, 3) - 1;
  info.value = number(client, 3);
  info.queue = number(client, 4) ? SPS_NONE : 0;
  info.after = number(client, 8) ? SPS_NONE : take(&client->bytes, 3);
  info.label = maybe(client, 1);
  info.node = maybe(client, client->info.node_count);
  return sps_add_event(client->program, take(&client->bytes, 2), &info, NULL);
}

static sps_status describe_parties(Client *client) {
  sps_program *program = client->program;
  uint32_t small = number(client, 3);
  sps_diagnostic finding = {.severity = (sps_severity)small,
                            .name = "finding",
                            .message = "found",
                            .node = maybe(client, client->info.node_count),
                            .other = SPS_NONE};
  switch (number(client, 10)) {
  case 0:
    return sps_add_party(program, name(client), NULL);
  case 1:
    return sps_add_counter(program, name(client), small, 0, small % 2, NULL);
  case 2:
    return sps_add_barrier(program, name(client), small, 0, 2 * number(client, 3), NULL);
  case 3:
    return sps_add_queue(program, (sps_party)small, NULL);
  case 4:
    return sps_add_label(program, name(client), NULL, NULL);
  case 5:
    return sps_add_finding(program, &finding);
  default:
    return add_event(client);
  }
}

static void check_edge(void *user, sps_node from, sps_node to, uint32_t delay) {
  (void)delay;
  promise(user, from < to, "edges lead forward");
}

static void ignore_pick(void *user, const sps_pick *pick) { (void)user, (void)pick; }

static void read_back(Client *client) {
  sps_program *program = client->program;
  int32_t index = take(&client->bytes, 8) - 1;
  sps_which_order which = (sps_which_order)number(client, 2);
  uint32_t peaks[SPS_MAX_CLASSES];
  sps_block_info block;
  sps_lengths lengths;
  int32_t found = 0;
  int64_t id = 0;
  uint64_t ends[2];
  (void)sps_get_unit(program, index), (void)sps_get_pool(program, index);
  (void)sps_pipe_name(program, index), (void)sps_pipe_traits(program, index);
  (void)sps_token_name(program, index), (void)sps_token_class(program, index, NULL);
  (void)sps_get_range(program, index, &found, &ends[0], &ends[1]);
  (void)sps_get_edge(program, index), (void)sps_node_client(program, index);
  (void)sps_get_block(program, index, &block), (void)sps_block_is_sealed(program, index);
  (void)sps_get_hidden_id(program, index, 0, &found, &id), (void)sps_get_id(program, index, &id);
  (void)sps_get_class(program, index), (void)sps_run_cost(program, index);
  (void)sps_get_live(program, index, SPS_LIVE_OUT, &found), (void)sps_sync_rules(program);
  (void)sps_get_lengths(program, index, &lengths);
  (void)sps_get_pressure(program, index, which, peaks);
  (void)sps_get_low_pressure(program, index, peaks);
  (void)sps_visit_edges(program, check_edge, program);
  (void)sps_explain(program, which, ignore_pick, NULL);
  (void)sps_check_parties(program, NULL, NULL);
  (void)sps_diagnostics_text(client->context);
  (void)sps_get_diagnostic(client->context, (size_t)index);
  sps_drop_diagnostics(client->context, (size_t)index);
}

static void check_text(void *user, const char *text, size_t length) {
  Client *client = user;
  sps_document *document = NULL;
  sps_status status = sps_read_text(client->context, "written", text, length, &document);
  promise(client->program, status == SPS_OK, "what is written can be read");
  (void)sps_set_oracle(client->program, NULL, SPS_WITH_BUILTIN);
  promise(client->program, sps_check(sps_document_program(document)) == sps_check(client->program),
          "what is written has the same verdict");
  sps_document_destroy(document);
}

static void check_schedule_text(void *user, const char *text, size_t length) {
  Client *client = user;
  sps_document *document = NULL;
  promise(client->program, !client->was_cleared, "a cleared program is not the text's");
  promise(client->program,
          sps_read_text(client->context, "schedule", text, length, &document) == SPS_OK,
          "a schedule can be read");
  promise(client->program, sps_check_against(document, client->document) != SPS_INTERNAL,
          "it can be compared");
  sps_document_destroy(document);
}

static void start_again(Client *client) {
  static const char *const texts[] = {
      NULL, "pool p 2\ns: signal pool=p\nx: op latency=9 writes=a\nw: wait for=s\ny: op reads=a\n",
      "pipe x\npipe y\nevents 2\na: op pipe=x writes=m[0:4]\ns: signal pool=x>y\n"
      "b: op pipe=y reads=m\n",
      "pipe x\npipe y\nblock b -> b e\na: op pipe=x writes=t\nc: op pipe=y reads=t\nblock e\n"};
  const char *text = texts[number(client, COUNT_OF(texts))];
  if (client->document) {
    sps_document_destroy(client->document);
  } else {
    sps_program_destroy(client->program);
  }
  client->document = NULL;
  client->was_cleared = false;
  if ((text ? sps_read_text(client->context, "text", text, strlen(text), &client->document)
            : sps_program_create(client->context, &client->program)) != SPS_OK) {
    abort();
  }
  client->program = text ? sps_document_program(client->document) : client->program;
}

static sps_status schedule(Client *client) {
  sps_picker picker = {SPS_ABI_VERSION, client, begin, offer, pick_newest, NULL};
  sps_options options;
  sps_options_init(&options);
  options.effort = (sps_effort)number(client, 2);
  options.search_steps = 1 << 12;
  options.picker = number(client, 4) ? NULL : &picker;
  (void)schedule_as_promised(client->program, &options);
  return SPS_OK;
}

static sps_status use_program(Client *client) {
  const sps_insertion *insertions = NULL;
  size_t count = 0;
  switch (number(client, 16)) {
  case 0:
    sps_program_clear(client->program);
    client->was_cleared = true;
    return SPS_OK;
  case 1:
    start_again(client);
    return SPS_OK;
  case 2:
  case 3:
  case 4:
    return sps_sync(client->program, &insertions, &count);
  case 5:
  case 6:
    read_back(client);
    return SPS_OK;
  case 7:
    return sps_write_program(client->program, check_text, client);
  case 8:
  case 9:
    return client->document ? sps_write_schedule(client->document, check_schedule_text, client)
                            : SPS_OK;
  default:
    return schedule(client);
  }
}

static void add_to_digest(void *digest, const char *text, size_t length) {
  for (size_t at = 0; at < length; at++) {
    *(uint64_t *)digest = mix_bits(*(uint64_t *)digest + (uint8_t)text[at]);
  }
}

static uint64_t digest_of(const sps_program *program) {
  uint64_t digest = sps_order(program) != NULL;
  promise(program, write_without_parties(program, add_to_digest, &digest) == SPS_OK,
          "it is written");
  return digest;
}

static void make_call(Client *client) {
  static sps_status (*const calls[])(Client *) = {
      add_node,         add_node,         add_node,         add_node,
      add_node,         describe_code,    describe_code,    describe_code,
      describe_machine, describe_machine, describe_machine, describe_pressure,
      describe_parties, use_program,      use_program,      use_program};
  sps_get_program(client->program, &client->info);
  uint64_t before = digest_of(client->program);
  sps_status status = calls[number(client, COUNT_OF(calls))](client);
  promise(client->program, status != SPS_INTERNAL, "no result of ours is refused");
  if (status != SPS_OK) {
    promise(client->program, sps_diagnostic_count(client->context) > 0, "a refusal says why");
    promise(client->program, digest_of(client->program) == before, "a refusal changes nothing");
  }
  if (sps_order(client->program)) {
    promise_legal_result(client->program);
  }
  sps_drop_diagnostics(client->context, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Client client = {.bytes = {data, size}};
  if (sps_context_create(NULL, NULL, &client.context) != SPS_OK) {
    abort();
  }
  start_again(&client);
  for (int32_t calls = 0; client.bytes.size > 0 && calls < MOST_CALLS; calls++) {
    make_call(&client);
  }
  sps_context_destroy(client.context);
  return 0;
}
