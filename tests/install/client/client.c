// Untangles two nested pairs, and prints the version and the order. Valid as C11 and as C++17.
#include <splitsched.h>
#include <stdio.h>

static sps_status add(sps_program *program, sps_kind kind, sps_node signal) {
  sps_node_info info;
  sps_node_init(&info);
  info.kind = kind;
  info.flags = kind == SPS_SIGNAL ? SPS_HAS_ID : 0;
  info.signal = signal;
  return sps_add_node(program, &info, NULL);
}

int main(void) {
  sps_context *context = NULL;
  sps_program *program = NULL;
  if (sps_context_create(NULL, NULL, &context) || sps_program_create(context, &program) ||
      add(program, SPS_SIGNAL, SPS_NONE) || add(program, SPS_SIGNAL, SPS_NONE) ||
      add(program, SPS_WAIT, 1) || add(program, SPS_WAIT, 0) ||
      sps_add_edge(program, 0, 1, SPS_NONE) || sps_schedule(program, NULL)) {
    return 1;
  }
  const sps_node *order = sps_order(program);
  printf("%s: %d %d %d %d\n", sps_version(), order[0], order[1], order[2], order[3]);
  sps_context_destroy(context);
  return 0;
}
