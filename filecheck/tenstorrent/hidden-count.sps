// Two errors that cancel pass the barrier, and a flush sees neither. Each is still reported.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s --implicit-check-not='[hang]'
// RUN: sed 's/noc_write_barrier/noc_writes_flushed/; /^high/d' %s \
// RUN:   | exits 1 splitsched check --format sps - 2>&1 | FileCheck %s --check-prefix=FLUSH --implicit-check-not='[hang]'
target wormhole
party sender core=1,1
// CHECK: 'low' {{.*}} gives 6 destinations, but its rectangle has 7
// FLUSH: 'low' {{.*}} [multicast-count]
low: noc_write_multicast from=1,1 to=4,2 dests=6
// CHECK: 'high' {{.*}} gives 8 destinations, but its rectangle has 7
high: noc_write_multicast from=1,1 to=4,2 dests=8
b: noc_write_barrier
