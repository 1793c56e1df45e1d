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
    text_add(text, info.line ? " (line " : " (number ");
    text_add_integer(text, info.line ? (int64_t)info.line : node);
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
    text_add(text, "stalled ");
    text_add_integer(text, pick->stall_cycles);
    text_add(text, pick->stall_cycles == 1 ? " cycle for " : " cycles for ");
    text_add(text, is_unit ? "its unit" : "the result");
    add_node(text, is_unit ? ", held by " : " of ", program, pick->stalled_by);
  }
}

static void write_pick(Text *text, const sps_program *program, const sps_pick *pick) {
  text_add(text, "  cycle ");
  text_add_integer(text, pick->cycle);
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

static json_t *node_json(const sps_program *program, sps_node node) {
  Text label = {.arena = &sps_program_context(program)->scratch};
  add_node(&label, "", program, node);
  return node == SPS_NONE ? json_null() : json_string(text_string(&label));
}

void list_explanation(json_t *list, const sps_program *program) {
  sps_context *context = sps_program_context(program);
  Picks picks = collect_picks(&context->scratch, program, SPS_SCHEDULED_ORDER);
  for (const sps_pick *pick = picks.items; pick < picks.items + picks.count; pick++) {
    json_t *entry = json_pack(
        "{so sI ss so sI so si so so}", "node", node_json(program, pick->node), "cycle",
        (json_int_t)pick->cycle, "reason", REASONS[pick->reason].name, "rival",
        node_json(program, pick->rival), "stall_cycles", (json_int_t)pick->stall_cycles,
        "stalled_by", node_json(program, pick->stalled_by), "blocked_count", pick->blocked_count,
        "blocked", node_json(program, pick->blocked), "holder", node_json(program, pick->holder));
    must(context, json_array_append_new(list, entry) ? SPS_NO_MEMORY : SPS_OK);
  }
}
