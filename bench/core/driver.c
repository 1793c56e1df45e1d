// Times the C API: building the graph, scheduling and checking. EFFORT is 0, 1 or 2.
//
//   core_bench graphs EFFORT FILE...       nodes, edges, seconds for all the .sps fragments
//   core_bench shape EFFORT NAME NODES     seconds, in a new context with the default allocator
//   core_bench tiny EFFORT                 seconds a block, allocations after the first thousand
//   core_bench write 0 NAME NODES          the shape as .sps
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/ledger.h"
#include "shapes.h"
#include "support/text.h"

enum { TINY_NODES = 10, TINY_BLOCKS = 20000, TINY_WARM_UP = 1000, ROUNDS = 15 };

typedef struct Bench {
  Ledger ledger;
  sps_context *context;
  sps_program *program;
  sps_options options;
} Bench;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + ((double)time.tv_nsec * 1e-9);
}

static int32_t number(const char *word) { return (int32_t)strtol(word, NULL, 10); }

// A graph as a code generator holds it: plain arrays, with every dependence an explicit edge.
typedef struct Graph {
  sps_node_info *nodes;
  sps_edge_info *edges;
  int32_t node_count;
  int32_t edge_count;
} Graph;

static void keep_edge(void *user, sps_node from, sps_node to, uint32_t delay) {
  Graph *graph = user;
  if (graph->edges) {
    graph->edges[graph->edge_count] = (sps_edge_info){from, to, (int32_t)delay};
  }
  graph->edge_count++;
}

static sps_program *read_program(Bench *bench, const char *path) {
  char *text = NULL;
  size_t capacity = 0;
  FILE *file = fopen(path, "r");
  if (!file) {
    perror(path);
    exit(1);
  }
  size_t length = (size_t)getdelim(&text, &capacity, '\0', file);
  sps_document *document = NULL;
  require_ok(bench->program, sps_read_text(bench->context, path, text, length, &document));
  (void)fclose(file);
  free(text);
  return sps_document_program(document);
}

static Graph graph_of(const sps_program *program) {
  sps_program_info info;
  sps_get_program(program, &info);
  Graph graph = {.nodes = calloc((size_t)info.node_count + 1, sizeof(sps_node_info))};
  for (; graph.node_count < info.node_count; graph.node_count++) {
    sps_node_info *node = &graph.nodes[graph.node_count];
    require_ok(program, sps_get_node(program, graph.node_count, node));
    node->read_count = node->write_count = 0;
    node->name = node->operation = NULL;
  }
  require_ok(program, sps_visit_edges(program, keep_edge, &graph));
  graph.edges = calloc((size_t)graph.edge_count + 1, sizeof(sps_edge_info));
  graph.edge_count = 0;
  require_ok(program, sps_visit_edges(program, keep_edge, &graph));
  return graph;
}

static double time_graph(const Bench *bench, sps_program *program, const Graph *graph) {
  double start = now();
  sps_program_clear(program);
  for (sps_node node = 0; node < graph->node_count; node++) {
    require_ok(program, sps_add_node(program, &graph->nodes[node], NULL));
  }
  for (const sps_edge_info *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++) {
    require_ok(program, sps_add_edge(program, edge->from, edge->to, edge->delay));
  }
  require_ok(program, sps_schedule(program, &bench->options));
  return now() - start;
}

static void time_graphs(Bench *bench, char **paths) {
  Graph total = {0};
  double seconds = 0;
  for (; *paths; paths++) {
    sps_program *program = read_program(bench, *paths);
    Graph graph = graph_of(program);
    double least = time_graph(bench, program, &graph);
    for (int32_t round = 1; round < ROUNDS; round++) {
      double again = time_graph(bench, program, &graph);
      least = MIN(least, again);
    }
    seconds += least;
    total.node_count += graph.node_count;
    total.edge_count += graph.edge_count;
    free(graph.nodes);
    free(graph.edges);
  }
  printf("%d %d %.9f\n", total.node_count, total.edge_count, seconds);
}

static void time_shape(Bench *bench, const char *name, int32_t count) {
  double start = now();
  build_shape(bench->program, name, count, 1);
  require_ok(bench->program, sps_schedule(bench->program, &bench->options));
  printf("%.9f\n", now() - start);
}

static void time_tiny(Bench *bench) {
  double start = 0;
  for (int32_t block = -TINY_WARM_UP; block < TINY_BLOCKS; block++) {
    if (block == 0) {
      start = now();
      bench->ledger.requests = 0;
    }
    sps_program_clear(bench->program);
    build_shape(bench->program, "mixed", TINY_NODES, (uint64_t)block);
    require_ok(bench->program, sps_schedule(bench->program, &bench->options));
  }
  printf("%.12f %lld\n", (now() - start) / (double)TINY_BLOCKS, (long long)bench->ledger.requests);
}

static void print_text(void *user, const char *text, size_t length) {
  (void)user;
  (void)fwrite(text, 1, length, stdout);
}

int main(int count, char **words) {
  Bench bench = {0};
  Span command = span_of(count < 3 ? "" : words[1]);
  if (count < 3 ||
      sps_context_create(span_is(command, "tiny") ? ledger_allocator : NULL, &bench.ledger,
                         &bench.context) != SPS_OK ||
      sps_program_create(bench.context, &bench.program) != SPS_OK) {
    return 2;
  }
  sps_options_init(&bench.options);
  bench.options.effort = (sps_effort)number(words[2]);
  if (span_is(command, "graphs")) {
    time_graphs(&bench, words + 3);
  } else if (span_is(command, "tiny")) {
    time_tiny(&bench);
  } else if (span_is(command, "shape") && count == 5) {
    time_shape(&bench, words[3], number(words[4]));
  } else if (span_is(command, "write") && count == 5) {
    build_shape(bench.program, words[3], number(words[4]), 1);
    require_ok(bench.program, sps_write_program(bench.program, print_text, NULL));
  } else {
    return 2;
  }
  sps_context_destroy(bench.context);
  return 0;
}
