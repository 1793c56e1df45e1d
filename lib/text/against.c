// Whether one text is another in a legal order. Nodes are matched by name within their block, and
// compared as text, so that the keys of every extension count.
#include <stdlib.h>

#include "check/analyses.h"
#include "support/table.h"
#include "text/document.h"
#include "text/lookup.h"
#include "text/names.h"
#include "text/words.h"

static const Rule CHANGED_STATEMENT = {"changed-statement",
                                       "only the order of nodes may differ from the original"};
static const Rule CHANGED_NODE = {"changed-node",
                                  "only cycle= and a pooled signal's id= may be new on a node"};
static const Rule MISSING_NODE = {"missing-node", "each node must stay, and in its own block"};
static const Rule ADDED_NODE = {"added-node",
                                "only fences, and signals and waits between pipes, may be added"};

enum { MOST_FAULTS = 20 };

typedef struct Comparison {
  sps_context *context;
  Arena *arena;
  const sps_document *result;
  const sps_document *original;
  sps_node *place;  // by node of the original: the same node in the result
  sps_node *origin; // the other way; SPS_NONE for an added node
  Words words;
  Words meanings[2];
  int32_t faults;
} Comparison;

static sps_place place_in(const sps_document *document, const sps_node_info *info) {
  return (sps_place){document->source.path, info->line, info->column};
}

static int compare_spans(Span a, Span b) {
  if (a.length != b.length) {
    return a.length < b.length ? -1 : 1;
  }
  return memcmp(a.start, b.start, a.length);
}

static int compare_words(const void *first, const void *second) {
  const Word *a = first;
  const Word *b = second;
  int order = compare_spans(a->key, b->key);
  return order ? order : compare_spans(a->value, b->value);
}

static bool same_words(const Words *a, const Words *b) {
  bool same = a->count == b->count;
  for (int32_t index = 0; same && index < a->count; index++) {
    same = compare_words(&a->items[index], &b->items[index]) == 0;
  }
  return same;
}

// Declarations may stand in any order, so only the other statements count their position.
static Span statement_key(Comparison *comparison, const StatementText *statement, int32_t *rank) {
  Text key = {.arena = comparison->arena};
  text_add_integer(&key, statement->is_declaration ? 0 : ++*rank);
  for (Span rest = statement->code; rest.length;) {
    text_add_char(&key, ' ');
    text_add_span(&key, cut_word(&rest));
  }
  return text_span(&key);
}

static void require_statements(Comparison *comparison, const sps_document *document,
                               const sps_document *other) {
  Names known = {.arena = comparison->arena};
  *names_slot(&known, span_of("0 target generic")) = 0; // the defaults go without saying
  *names_slot(&known, span_of("0 issue 1")) = 0;
  for (int32_t index = 0, rank = 0; index < other->statements.count; index++) {
    *names_slot(&known, statement_key(comparison, &other->statements.items[index], &rank)) = 0;
  }
  for (int32_t index = 0, rank = 0; index < document->statements.count; index++) {
    const StatementText *statement = &document->statements.items[index];
    if (names_get(&known, statement_key(comparison, statement, &rank)) == SPS_NONE) {
      report_error(comparison->context, &CHANGED_STATEMENT,
                   (sps_place){document->source.path, statement->line, 0},
                   "the %s has no such statement here",
                   other == comparison->original ? "original" : "result");
      unwind(comparison->context, SPS_ILLEGAL);
    }
  }
}

static void count_fault(Comparison *comparison) {
  if (++comparison->faults == MOST_FAULTS) {
    report_note(comparison->context, NOWHERE, "stopping after %d differences", MOST_FAULTS);
    unwind(comparison->context, SPS_ILLEGAL);
  }
}

static void match_block(Comparison *comparison, Names *names, sps_block block) {
  sps_block_info ours = block_in(comparison->result->program, block);
  sps_block_info theirs = block_in(comparison->original->program, block);
  for (sps_node node = ours.first; node < ours.first + ours.node_count; node++) {
    *names_slot(names, span_of(node_in(comparison->result->program, node).name)) = node;
  }
  for (sps_node node = theirs.first; node < theirs.first + theirs.node_count; node++) {
    sps_node_info info = node_in(comparison->original->program, node);
    sps_node place = names_get(names, span_of(info.name));
    if (place >= ours.first) {
      comparison->place[node] = place;
      comparison->origin[place] = node;
    } else {
      report_error(comparison->context, &MISSING_NODE, place_in(comparison->original, &info),
                   "'%s' is missing from this block of the result", info.name);
      count_fault(comparison);
    }
  }
}

// These say nothing that the order and the pairing do not.
static bool is_compared(const Word *word, bool is_barrier) {
  Span key = word->key;
  if (span_is(key, "latency") || span_is(key, "busy")) {
    return !span_is(word->value, "1");
  }
  return !span_is(key, "cycle") && !span_is(key, "after") &&
         !(is_barrier && (span_is(key, "id") || span_is(key, "pool") || span_is(key, "for")));
}

static Span code_of(const sps_document *document, sps_node node) {
  const NodeText *text = &document->nodes.items[node];
  return (Span){document->source.text.start + text->name, text->code_end - text->name};
}

// The usual case: the original's text, and then what `schedule` adds.
static bool only_extends(Span code, Span original, bool is_barrier) {
  if (code.length < original.length || memcmp(code.start, original.start, original.length) != 0) {
    return false;
  }
  Span rest = span_between(code.start + original.length, span_end(code));
  while (span_starts(rest, " cycle=") || (is_barrier && span_starts(rest, " id="))) {
    (void)cut_word(&rest);
  }
  return rest.length == 0;
}

// The node's words, with a word for each token that it reads or writes.
static void find_meaning(Comparison *comparison, const sps_document *document, sps_node node,
                         bool is_barrier) {
  Words *meaning = &comparison->meanings[document == comparison->original];
  (void)split_words(comparison->arena, &comparison->words, code_of(document, node));
  meaning->count = 0;
  for (int32_t index = 1; index < comparison->words.count; index++) {
    Word word = comparison->words.items[index];
    bool is_list = span_is(word.key, "reads") || span_is(word.key, "writes");
    for (Span rest = word.value; rest.length && is_compared(&word, is_barrier);) {
      word.value = span_cut(&rest, is_list ? ',' : ' ');
      VEC_PUSH(comparison->arena, meaning, word);
    }
  }
}

static bool same_meaning(Comparison *comparison, sps_node node, bool is_barrier) {
  if (only_extends(code_of(comparison->result, node),
                   code_of(comparison->original, comparison->origin[node]), is_barrier)) {
    return true;
  }
  Words *meanings = comparison->meanings;
  find_meaning(comparison, comparison->result, node, is_barrier);
  find_meaning(comparison, comparison->original, comparison->origin[node], is_barrier);
  for (int side = 0; side < 2; side++) {
    qsort(meanings[side].items, (size_t)meanings[side].count, sizeof(Word), compare_words);
  }
  return same_words(&meanings[0], &meanings[1]);
}

static const char *pool_of(const sps_document *document, const sps_node_info *info) {
  return info->pool == SPS_NONE ? "" : sps_get_pool(document->program, info->pool)->name;
}

// `sync` may borrow the id of a pair: it closes the id, uses it, and opens it again.
static bool is_reopened(const Comparison *comparison, const sps_node_info *ours,
                        const sps_node_info *theirs) {
  if (ours->signal == SPS_NONE || theirs->signal == SPS_NONE ||
      comparison->origin[ours->signal] != SPS_NONE ||
      comparison->place[theirs->signal] == SPS_NONE) {
    return false;
  }
  sps_node_info first = node_in(comparison->result->program, comparison->place[theirs->signal]);
  return (first.flags & ours->flags & SPS_HAS_ID) && first.id == ours->id;
}

static const char *difference(Comparison *comparison, sps_node node, const sps_node_info *ours,
                              const sps_node_info *theirs) {
  if (ours->kind != theirs->kind ||
      !same_meaning(comparison, node, ours->kind == SPS_SIGNAL || ours->kind == SPS_WAIT)) {
    return "has another operation or other keys";
  }
  if (strcmp(pool_of(comparison->result, ours), pool_of(comparison->original, theirs)) != 0 ||
      ((theirs->flags & SPS_HAS_ID) && (!(ours->flags & SPS_HAS_ID) || ours->id != theirs->id))) {
    return "has another id";
  }
  sps_node signal = ours->signal == SPS_NONE ? SPS_NONE : comparison->origin[ours->signal];
  if (signal != theirs->signal && !is_reopened(comparison, ours, theirs)) {
    return "belongs to another signal";
  }
  bool is_torn = (sps_node_marks(comparison->result->program, node) & SPS_CONTINUES) &&
                 comparison->origin[node - 1] != comparison->origin[node] - 1;
  return is_torn ? "continues another operation" : NULL;
}

static bool is_sync(const sps_document *document, const sps_node_info *info) {
  bool connects =
      info->pool != SPS_NONE && sps_get_pool(document->program, info->pool)->from != SPS_NONE;
  return (info->kind == SPS_FENCE || connects) && info->read_count + info->write_count == 0;
}

static void compare_node(Comparison *comparison, sps_node node) {
  sps_node_info ours = node_in(comparison->result->program, node);
  sps_place place = place_in(comparison->result, &ours);
  if (comparison->origin[node] == SPS_NONE) {
    if (!is_sync(comparison->result, &ours)) {
      report_error(comparison->context, &ADDED_NODE, place,
                   "'%s' is not in this block of the original", ours.name);
      count_fault(comparison);
    }
    return;
  }
  sps_node_info theirs = node_in(comparison->original->program, comparison->origin[node]);
  const char *how = difference(comparison, node, &ours, &theirs);
  if (how) {
    report_error(comparison->context, &CHANGED_NODE, place, "'%s' %s", ours.name, how);
    report_note(comparison->context, place_in(comparison->original, &theirs), "the original");
    count_fault(comparison);
  }
}

// How the added nodes change one id.
typedef struct IdChange {
  sps_node first_added;
  int32_t open_at_start;
  int32_t signals_less_waits;
} IdChange;

typedef struct IdChanges {
  Table index_of_id;
  VEC(IdChange) list;
} IdChanges;

// Nothing changes an id before a node is added on it.
static void count_change(const Comparison *comparison, IdChanges *changes, sps_node node) {
  sps_node_info info = node_in(comparison->result->program, node);
  sps_node origin = comparison->origin[node];
  if (info.kind != SPS_SIGNAL && info.kind != SPS_WAIT) {
    return;
  }
  int64_t id[2] = {info.pool, info.id};
  int32_t *index = table_slot(&changes->index_of_id, KEY_OF(id));
  if (*index == SPS_NONE && origin == SPS_NONE) {
    *index = changes->list.count;
    VEC_PUSH(comparison->arena, &changes->list, (IdChange){.first_added = node});
  }
  if (*index == SPS_NONE) {
    return;
  }
  IdChange *change = &changes->list.items[*index];
  if (info.kind == SPS_WAIT) {
    change->open_at_start += info.signal == SPS_NONE;
    change->open_at_start -=
        origin != SPS_NONE && node_in(comparison->original->program, origin).signal == SPS_NONE;
  }
  if (origin == SPS_NONE) {
    change->signals_less_waits += info.kind == SPS_SIGNAL ? 1 : -1;
  }
}

// The checker lets a fragment start and end with any ids open, but its neighbours expect the same.
static void require_same_open_ids(Comparison *comparison) {
  IdChanges changes = {.index_of_id.arena = comparison->arena};
  for (sps_node node = 0; node < comparison->result->nodes.count; node++) {
    count_change(comparison, &changes, node);
  }
  for (int32_t index = 0; index < changes.list.count; index++) {
    IdChange change = changes.list.items[index];
    if (change.open_at_start || change.signals_less_waits) {
      sps_node_info info = node_in(comparison->result->program, change.first_added);
      report_error(comparison->context, &ADDED_NODE, place_in(comparison->result, &info),
                   "the nodes added from '%s' on change whether its id is open at the %s",
                   info.name, change.open_at_start ? "start" : "end");
      count_fault(comparison);
    }
  }
}

// With sync added, the original need not be legal in any order.
static sps_status check_dependences_alone(const Comparison *comparison) {
  sps_node *order = NEW_ARRAY(comparison->arena, sps_node, comparison->original->nodes.count);
  for (sps_node node = 0, count = 0; node < comparison->result->nodes.count; node++) {
    if (comparison->origin[node] != SPS_NONE) {
      order[count++] = comparison->origin[node];
    }
  }
  return check_dependences(comparison->original->program, order);
}

static sps_status check_order(const Comparison *comparison) {
  int32_t count = comparison->original->nodes.count;
  int64_t *ids = NEW_ARRAY(comparison->arena, int64_t, count);
  for (sps_node node = 0; node < count && ids; node++) {
    sps_node_info info = node_in(comparison->result->program, comparison->place[node]);
    ids[node] = info.id;
    ids = info.kind == SPS_SIGNAL && !(info.flags & SPS_HAS_ID) ? NULL : ids;
  }
  size_t known = sps_diagnostic_count(comparison->context);
  sps_status status = sps_check_order(comparison->original->program, comparison->origin, ids);
  if (status == SPS_OK || status == SPS_UNDECIDED) {
    sps_drop_diagnostics(comparison->context, known); // sps_check has said the same of the result
  }
  return status;
}

static void match_nodes(Comparison *comparison) {
  sps_program_info ours = program_facts(comparison->result->program);
  sps_program_info theirs = program_facts(comparison->original->program);
  comparison->place = NONE_ARRAY(comparison->arena, sps_node, theirs.node_count);
  comparison->origin = NONE_ARRAY(comparison->arena, sps_node, ours.node_count);
  Names names = {.arena = comparison->arena};
  for (sps_block block = 0; block < theirs.block_count; block++) {
    match_block(comparison, &names, block);
  }
}

static sps_status compare(void *argument) {
  Comparison *comparison = argument;
  if (comparison->original->arena->context != comparison->context) {
    reject(comparison->context, &BAD_ARGUMENT, NOWHERE, "the documents must be of one context");
  }
  require_nodes_of_text(comparison->context, comparison->result);
  require_nodes_of_text(comparison->context, comparison->original);
  require_statements(comparison, comparison->result, comparison->original);
  require_statements(comparison, comparison->original, comparison->result);
  match_nodes(comparison);
  for (sps_node node = 0; node < comparison->result->nodes.count; node++) {
    compare_node(comparison, node);
  }
  bool has_added = comparison->result->nodes.count > comparison->original->nodes.count;
  if (has_added && !comparison->faults && comparison->result->block_starts.count == 0) {
    require_same_open_ids(comparison);
  }
  sps_status status = comparison->faults ? SPS_ILLEGAL : sps_check(comparison->result->program);
  if (status != SPS_OK && status != SPS_UNDECIDED) {
    return status;
  }
  return worse_status(status,
                      has_added ? check_dependences_alone(comparison) : check_order(comparison));
}

sps_status sps_check_against(const sps_document *document, const sps_document *original) {
  sps_context *context = document->arena->context;
  Comparison comparison = {
      .context = context, .arena = &context->scratch, .result = document, .original = original};
  return protect(context, compare, &comparison);
}
