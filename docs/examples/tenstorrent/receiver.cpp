// Makes room for each block of the left operand, and waits for the sender to fill it.
#include "dataflow_api.h"

void kernel_main() {
  constexpr uint32_t blocks = get_compile_time_arg_val(0);
  constexpr uint32_t block_tiles = get_compile_time_arg_val(1);
  constexpr uint32_t in0 = 0;
  const uint64_t ready = get_noc_addr(get_arg_val<uint32_t>(0), my_y[noc_index], get_semaphore(0));
  auto *flag = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_semaphore(1));

  for (uint32_t block = 0; block < blocks; block++) {
    cb_reserve_back(in0, block_tiles);
    noc_semaphore_set(flag, INVALID);
    noc_semaphore_inc(ready, 1);
    noc_semaphore_wait(flag, VALID);
    cb_push_back(in0, block_tiles);
  }
  noc_async_atomic_barrier();
}
