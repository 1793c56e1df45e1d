// Reads a matmul's left operand block by block, and shares each block with the rest of its row.
#include "dataflow_api.h"

void kernel_main() {
  constexpr uint32_t blocks = get_compile_time_arg_val(0);
  constexpr uint32_t block_tiles = get_compile_time_arg_val(1);
  constexpr uint32_t in0 = 0;
  const InterleavedAddrGenFast<true> matrix{get_arg_val<uint32_t>(0), get_tile_size(in0)};
  const uint32_t last_x = get_arg_val<uint32_t>(1);
  const uint32_t receivers = get_arg_val<uint32_t>(2); // the cores that run receiver.cpp
  const uint32_t data_dests = get_arg_val<uint32_t>(3);
  const uint32_t flag_dests = get_arg_val<uint32_t>(4);

  const uint32_t x = my_x[noc_index];
  const uint32_t y = my_y[noc_index];
  const uint32_t flag_address = get_semaphore(1);
  auto *ready = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_semaphore(0));
  *reinterpret_cast<volatile tt_l1_ptr uint32_t *>(flag_address) = VALID;

  for (uint32_t block = 0; block < blocks; block++) {
    cb_reserve_back(in0, block_tiles);
    const uint32_t data = get_write_ptr(in0);
    for (uint32_t tile = 0; tile < block_tiles; tile++) {
      noc_async_read_page((block * block_tiles) + tile, matrix, data + (tile * matrix.page_size));
    }
    noc_async_read_barrier();

    noc_semaphore_wait(ready, receivers);
    noc_semaphore_set(ready, 0);
    const uint64_t row = get_noc_multicast_addr(x, y, last_x, y, 0);
    noc_async_write_multicast(data, row | data, block_tiles * matrix.page_size, data_dests);
    noc_semaphore_set_multicast(flag_address, row | flag_address, flag_dests);
    cb_push_back(in0, block_tiles);
  }
  noc_async_write_barrier();
}
