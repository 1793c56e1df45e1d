// What the stand-in header records, and what ends a record. The first argument picks the case.
// DEFINE: %{compile} = c++ -std=c++20 -Wall -Wextra -Werror -I %root/include/splitsched/tenstorrent
// RUN: %{compile} -DKERNEL_COMPILE_TIME_ARGS=2,2,64,64 -DNOC_INDEX=1 %s -o %t
// RUN: %t --core 18,18 0 16 32 | FileCheck %s
// DEFINE: %{launch} = (echo 'target wormhole'; echo 'buffer 0 pages=2'; cat) | exits
// DEFINE: %{check} = splitsched check --format sps - 2>&1 | FileCheck %s --check-prefix
// RUN: %t --core 18,18 1 | %{launch} 1 %{check}=WAIT
// RUN: %t --core 18,18 2 | %{launch} 3 %{check}=POLL
// RUN: %t --core 18,18 3 | %{launch} 3 %{check}=DATA
// RUN: %t --core 18,18 --ignore-data 3 | %{launch} 0 %{check}=SAFE
// RUN: %t --core 18,18 4 | %{launch} 3 %{check}=BUFFER
// RUN: %t --core 18,18 5 | %{launch} 3 %{check}=ADD
// RUN: %t --core 18,18 6 | %{launch} 0 %{check}=SAFE
// RUN: %t --core 18,18 7 | %{launch} 3 %{check}=MOVED
// RUN: %t --core 18,18 8 | %{launch} 3 %{check}=EXIT
// RUN: (ulimit -s 1024; %t --core 18,18 9) | %{launch} 3 %{check}=STACK
// RUN: %t --core 18,18 10 | %{launch} 3 %{check}=RECTANGLE
// RUN: %t --core 18,18 11 | %{launch} 1 %{check}=UNDERFLOW
// RUN: %t --core 18,18 | %{launch} 3 %{check}=ARGUMENT
// RUN: exits 2 %t 0 | %{launch} 2 %{check}=FAILED
// SAFE: 1 legal
// ARGUMENT: undecided: {{.*}} reads argument 0, which was not given
// FAILED: error:
#include "api/dataflow/dataflow_api.h"

static void transfer(volatile uint32_t *flag) {
  // CHECK: party {{.*}} core=18,18 noc=1
  const auto tensors = make_tensor_accessor_tuple(make_tensor_accessor_args_tuple<2, 0>(), 1, 2);
  // CHECK-NEXT: noc_read trid=0 at={{.*}}stand-in.cpp:[[@LINE+1]]
  noc_async_read_page(0, std::get<1>(tensors), get_write_ptr(tt::CB::c_in0));
  // CHECK-NEXT: noc_write_multicast from=21,18 to=19,18 dests=3 linked=yes bytes=64
  noc_async_write_multicast(0, get_noc_multicast_addr(21, 18, 19, 18, get_write_ptr(0)),
                            std::get<1>(tensors).page_size, 3, true);
  // CHECK-NEXT: noc_semaphore_set sem=1 value=1
  *flag = VALID;
  // CHECK-NEXT: noc_semaphore_inc core=19,18 sem=1 value=2 posted=yes vc=3 noc=0
  noc_semaphore_inc<true>(get_noc_addr(19, 18, get_semaphore(1)), 2, 0, 3);
}

static void descend(uint32_t depth) {
  if (depth) {
    descend(depth - 1);
  }
}

void kernel_main() {
  auto *flag = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_semaphore(1));
  auto *data = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_write_ptr(0));
  switch (get_arg_val<uint32_t>(0)) {
  case 0:
    return transfer(flag);
  case 1:
    // WAIT: stand-in.cpp:[[@LINE+1]]:1: error: {{.*}} hangs at noc_semaphore_wait on semaphore 1
    return noc_semaphore_wait(flag, VALID);
  case 2:
    // POLL: undecided: {{.*}} polls a semaphore through a pointer
    while (*flag != VALID) {
    }
    return;
  case 3:
    // DATA: undecided: {{.*}} reads data from L1
    data[1] = data[0];
    return;
  case 4:
    // BUFFER: undecided: {{.*}} polls a circular buffer
    while (!cb_pages_available_at_front(0, 1)) {
    }
    return;
  case 5:
    // ADD: undecided: {{.*}} a semaphore through a pointer
    *flag = *flag + 1;
    return;
  case 6: // the store counts, though the word is not yet known to be a semaphore
    *data = VALID;
    return noc_semaphore_wait(data, VALID);
  case 8:
    // EXIT: undecided: {{.*}} calls exit
    std::exit(0);
  case 9:
    // STACK: undecided: {{.*}} memory that is not modelled
    return descend(1U << 30);
  case 10:
    // RECTANGLE: undecided: {{.*}} a multicast's address to a call for one core
    return noc_semaphore_inc(get_noc_multicast_addr(21, 18, 19, 18, get_semaphore(1)), 1);
  case 11:
    // UNDERFLOW: gives 4294967295 destinations, but its rectangle has 3
    return noc_async_write_multicast(0, get_noc_multicast_addr(21, 18, 19, 18, 0), 64, 0U - 1);
  default:
    cb_push_back(0, 1);
    // MOVED: undecided: {{.*}} in a circular buffer whose pointers have moved
    return noc_semaphore_wait(data, 0);
  }
}
