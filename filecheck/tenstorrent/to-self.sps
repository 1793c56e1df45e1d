// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
target wormhole
party sender core=1,1
// CHECK: 'self' {{.*}} reaches only the sender, which can hang the NoC [multicast-to-self]
self: noc_write_multicast from=1,1 to=1,1 dests=1 loopback=yes
// CHECK: 'none' {{.*}} reaches no core, which can hang the NoC [multicast-to-nobody]
none: noc_write_multicast from=1,1 to=1,1 dests=0
b: noc_write_barrier
