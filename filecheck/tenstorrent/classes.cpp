// The classes record what the functions do, under both spellings of their options.
// RUN: c++ -std=c++20 -Wall -Wextra -Werror -I %root/include/splitsched/tenstorrent %s -o %t
// RUN: %t --core 18,18 | sed 's/^n[0-9]*: //; s/ at=.*classes.cpp:[0-9]*$/;/' | FileCheck %s
#include "api/dataflow/noc_semaphore.h"

void kernel_main() {
  const Noc noc(1);
  CircularBuffer in0(0);
  Semaphore<> flag(2);
  // CHECK: cb_reserve_back cb=0 pages=2;
  in0.reserve_back(2);
  // CHECK-NEXT: noc_read trid=3 noc=1;
  noc.async_read<NocOptions::TXN_ID>(UnicastEndpoint{}, in0, 64, {.noc_x = 1}, {}, {.trid = 3});
  // CHECK-NEXT: noc_read_barrier trid=3 noc=1;
  noc.async_read_barrier<Noc::BarrierMode::TXN_ID>(3);
  // CHECK-NEXT: noc_write trid=0 posted=yes noc=1;
  noc.async_write<Noc::TxnIdMode::DISABLED, Noc::ResponseMode::POSTED, 9>(in0, UnicastEndpoint{}, 9, {}, {});
  // CHECK-NEXT: noc_write_multicast from=21,19 to=18,18 dests=8 loopback=yes linked=yes noc=1 bytes=64;
  noc.async_write_multicast<Noc::McastMode::INCLUDE_SRC>(
      in0, in0, 64, 8, {}, {.noc_x_start = 21, .noc_y_start = 19, .noc_x_end = 18, .noc_y_end = 18}, true);
  // CHECK-NEXT: noc_semaphore_set_multicast from=21,19 to=18,18 dests=7 noc=1 sem=2 source=2;
  flag.set_multicast(noc, 21, 19, 18, 18, 7);
  // CHECK-NEXT: noc_semaphore_set_multicast {{.*}} loopback=yes noc=1 sem=4 source=2;
  flag.relay_multicast<NocOptions::MCAST_INCL_SRC>(noc, Semaphore<>(4), 21, 19, 18, 18, 8);
  // CHECK-NEXT: noc_semaphore_inc core=19,18 sem=2 value=1 noc=1;
  flag.up(noc, 19, 18, 1);
  // CHECK-NEXT: noc_semaphore_wait sem=2 value=5;
  flag.wait(5);
  // CHECK-NEXT: noc_read trid=3 noc=1;
  noc.async_read_with_state<Noc::VcSelection::CUSTOM>(UnicastEndpoint{}, in0, 64, {}, {}, 2);
  // CHECK-NEXT: noc_write trid=0 noc=1;
  noc.async_write_with_state(in0, UnicastEndpoint{}, 64, {}, {});
  // CHECK-NEXT: noc_write_barrier noc=1;
  noc.async_write_barrier();
  // CHECK-NEXT: not_known the kernel changes its own semaphore by a load and a store
  flag.down(1);
}
