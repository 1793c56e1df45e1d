// The dependence graph for Graphviz: a cluster for each block, and a delay on each edge with one.
#include "support/report.h"
#include "view/printable.h"
#include "view/timeline.h"

// Inside a label, Graphviz expands both backslashes and HTML entities.
static void add_escaped(Text *text, const char *words) {
  while (*words) {
    size_t plain = strcspn(words, "\"\\&\n");
    text_add_printable(text, (Span){words, plain});
    words += plain;
    if (*words) {
      text_format(text, *words == '\\' ? "\\%c" : "&#%d;", *words);
      words++;
    }
  }
}

static void add_node(Text *text, const Timeline *timeline, const sps_pick *pick) {
  static const char *const shapes[] = {[SPS_OPERATION] = "",
                                       [SPS_SIGNAL] = ", shape=house",
                                       [SPS_WAIT] = ", shape=invhouse",
                                       [SPS_FENCE] = ", shape=octagon"};
  sps_node_info info = node_in(timeline->program, pick->node);
  text_add_field(text, "    n", pick->node);
  text_add(text, " [label=\"");
  add_escaped(text, timeline->captions[pick->node].label);
  if (info.name && info.operation) {
    text_add(text, ": ");
    add_escaped(text, info.operation);
  }
  text_add_field(text, "\\ncycle ", pick->cycle);
  text_add_char(text, '"');
  text_add(text, shapes[info.kind]);
  text_add(text, "];\n");
}

static void add_block(Text *text, const Timeline *timeline, sps_block block) {
  const Track *track = &timeline->tracks[timeline->track_count - 1];
  sps_block_info info = block_in(timeline->program, block);
  text_format(text, "  subgraph cluster_%d {\n", block);
  if (!timeline->info.is_fragment) {
    text_format(text, "    b%d [shape=tab, style=filled, label=\"", block);
    add_escaped(text, timeline->blocks[block].name);
    text_add(text, "\"];\n");
  }
  for (int32_t at = info.first; at < info.first + info.node_count; at++) {
    add_node(text, timeline, &track->picks.items[at]);
  }
  text_add(text, "  }\n");
  for (int32_t index = 0; index < info.successor_count; index++) {
    text_format(text, "  b%d -> b%d [style=dashed];\n", block, info.successors[index]);
  }
}

// If the text cannot grow, this unwinds to the library's call, which returns the failure.
static void add_edge(void *user, sps_node from, sps_node to, uint32_t delay) {
  Text *text = user;
  text_add_field(text, "  n", from);
  text_add_field(text, " -> n", to);
  if (delay) {
    text_add_field(text, " [label=", delay);
  }
  text_add(text, delay ? "];\n" : " [color=gray];\n");
}

static void add_faults(Text *text, const Timeline *timeline) {
  for (int32_t index = 0; index < timeline->faults.count; index++) {
    Fault fault = timeline->faults.items[index];
    if (fault.diagnostic->severity != SPS_NOTE) {
      text_format(text, "  f%d [shape=note, color=red, fontcolor=red, label=\"", index);
      add_escaped(text, fault.diagnostic->message);
      text_add(text, "\"];\n");
    }
    if (fault.diagnostic->severity != SPS_NOTE && fault.node != SPS_NONE) {
      text_format(text, "  n%d [color=red, penwidth=3];\n  f%d -> n%d [color=red];\n", fault.node,
                  index, fault.node);
    }
  }
}

void write_dot(Text *text, const Timeline *timeline) {
  text_add(text, "digraph schedule {\n  node [shape=box];\n");
  for (sps_block block = 0; block < timeline->info.block_count; block++) {
    add_block(text, timeline, block);
  }
  must(timeline->arena->context, sps_visit_edges(timeline->program, add_edge, text));
  add_faults(text, timeline);
  text_add(text, "}\n");
}
