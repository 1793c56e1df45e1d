#include <splitsched/tenstorrent.h>
#include <stdio.h>

int main(void) {
  sps_context *context = NULL;
  if (sps_context_create(NULL, NULL, &context) != SPS_OK) {
    return 1;
  }
  sps_tt_multicast row = {.version = SPS_ABI_VERSION,
                          .target = "blackhole",
                          .sender_x = 1,
                          .sender_y = 2,
                          .start_x = 1,
                          .start_y = 2,
                          .end_x = 10,
                          .end_y = 2};
  sps_tt_count count;
  sps_status status = sps_tt_count_dests(context, &row, &count);
  if (status == SPS_OK) {
    printf("num_dests = %d\n", count.dests);
  }
  fputs(sps_diagnostics_text(context), stderr);
  sps_context_destroy(context);
  return (int)status;
}
