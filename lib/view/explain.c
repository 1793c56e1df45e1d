#include "view/explain.h"

#include "support/context.h"
#include "text/lookup.h"
#include "view/printable.h"

static const struct {
  const char *name;
  const char *words;
  const char *before_rival; // NULL if the rival is beside the point
} REASONS[] = {
    [SPS_AS_WRITTEN] = {"as-written", "kept as written", NULL},
    [SPS_ONLY_READY] = {"only-ready", "nothing else could go", NULL},
    [SPS_STARTS_SOONER] = {"starts-sooner", "starts sooner", " than "},
    [SPS_CRITICAL_PATH] = {"critical-path", "has a longer way to the end", " than "},
    [SPS_FREES_ID] = {"frees-id", "leads to the wait that frees an id", ", ahead of "},
    [SPS_WRITTEN_FIRST] = {"written-first", "written first", ", in a tie with "},
    [SPS_WHOLE_BLOCK] = {"whole-block", "better for the whole block", " than "},
};

static void keep_pick(void *user, const sps_pick *pick) {
  Picks *picks = user;
  picks->items[picks->count++] = *pick;
}

Picks collect_picks(Arena *arena, const sps_program *program, sps_which_order which) {
  sps_program_info info = program_facts(program);
  Picks picks = {.items = NEW_ARRAY(arena, sps_pick, info.node_count)};
  must(arena->context, sps_explain(program, which, keep_pick, &picks));
  return picks;
}

void add_label(Text *text, const sps_program *program, sps_node node) {
  sps_node_info info = node_in(program, node);
  const char *operation = info.operation ? info.operation : "node";
  text_add_printable(text, span_of(info.name ? info.name : operation));
  if (!info.name) {
    text_add_field(text, info.line ? " (line " : " (number ",
                   info.line ? (int64_t)info.line : node);
    text_add_char(text, ')');
  }
}

static void add_node(Text *text, const char *before, const sps_program *program, sps_node node) {
  if (before && node != SPS_NONE) {
    text_add(text, before);
    add_label(text, program, node);
  }
}

void describe_stall(Text *text, const sps_program *program, const sps_pick *pick) {
  if (pick->stall != SPS_NO_STALL) {
    bool is_unit = pick->stall == SPS_STALL_UNIT;
    text_add_field(text, "stalled ", pick->stall_cycles);
    text_add(text, pick->stall_cycles == 1 ? " cycle for " : " cycles for ");
    text_add(text, is_unit ? "its unit" : "the result");
    add_node(text, is_unit ? ", held by " : " of ", program, pick->stalled_by);
  }
}

static void write_pick(Text *text, const sps_program *program, const sps_pick *pick) {
  text_add_field(text, "  cycle ", pick->cycle);
  add_node(text, ": ", program, pick->node);
  text_add(text, ": ");
  text_add(text, REASONS[pick->reason].words);
  add_node(text, REASONS[pick->reason].before_rival, program, pick->rival);
  text_add(text, pick->stall == SPS_NO_STALL ? "" : "; ");
  describe_stall(text, program, pick);
  if (pick->blocked != SPS_NONE) {
    add_node(text, "; blocked: ", program, pick->blocked);
    add_node(text, " by ", program, pick->holder);
  }
  if (pick->blocked_count > 1) {
    text_format(text, ", and %d more", pick->blocked_count - 1);
  }
  text_add_char(text, '\n');
}

static void write_block(Text *text, const sps_program *program, sps_block block, Picks picks) {
  sps_block_info info = block_in(program, block);
  sps_lengths lengths;
  must(text->arena->context, sps_get_lengths(program, block, &lengths));
  if (info.node_count == 0) {
    return;
  }
  text_add(text, "block ");
  text_add_printable(text, span_of(info.name ? info.name : arena_format(text->arena, "%d", block)));
  text_format(text, ": %ju cycles as written, %ju reached, lower bound %ju\n",
              (uintmax_t)lengths.as_written, (uintmax_t)lengths.reached,
              (uintmax_t)lengths.lower_bound);
  for (int32_t at = info.first; at < info.first + info.node_count; at++) {
    write_pick(text, program, &picks.items[at]);
  }
}

void write_explanation(Text *text, const sps_program *program) {
  Picks picks = collect_picks(text->arena, program, SPS_SCHEDULED_ORDER);
  sps_program_info info = program_facts(program);
  for (sps_block block = 0; block < info.block_count; block++) {
    write_block(text, program, block, picks);
  }
}

typedef struct Lister {
  Text *text;
  const sps_program *program;
  Text label;
} Lister;

static void list_node(Lister *lister, const char *key, sps_node node) {
  text_add(lister->text, key);
  if (node == SPS_NONE) {
    text_add(lister->text, "null");
    return;
  }
  lister->label.count = 0;
  add_label(&lister->label, lister->program, node);
  text_add_quoted(lister->text, text_span(&lister->label));
}

static void list_pick(Lister *lister, const sps_pick *pick) {
  Text *text = lister->text;
  list_node(lister, "\n    {\"node\": ", pick->node);
  text_add_field(text, ", \"cycle\": ", pick->cycle);
  text_add(text, ", \"reason\": ");
  text_add_quoted(text, span_of(REASONS[pick->reason].name));
  list_node(lister, ", \"rival\": ", pick->rival);
  text_add_field(text, ", \"stall_cycles\": ", pick->stall_cycles);
  list_node(lister, ", \"stalled_by\": ", pick->stalled_by);
  text_add_field(text, ", \"blocked_count\": ", pick->blocked_count);
  list_node(lister, ", \"blocked\": ", pick->blocked);
  list_node(lister, ", \"holder\": ", pick->holder);
  text_add_char(text, '}');
}

// As text, since a Jansson object for each pick takes several times the scheduler's own time.
void list_explanation(Text *text, const sps_program *program) {
  Lister lister = {text, program, {.arena = text->arena}};
  Picks picks = collect_picks(text->arena, program, SPS_SCHEDULED_ORDER);
  for (int32_t at = 0; at < picks.count; at++) {
    text_add(text, text->count ? "," : "");
    list_pick(&lister, &picks.items[at]);
  }
}
