// A phase needs its bytes as well as its arrivals.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/bytes=-512/bytes=-1024/' %s | splitsched check --format sps -
barrier full count=1 parity=yes
party loader
announce: barrier_arrive on=full bytes=1024
copy: barrier_arrive on=full count=0 bytes=-512 later=yes
party math
// CHECK: error: 'math' hangs at 'w' on barrier 'full' for parity 0: {{.*}} and 512 bytes are still to land [hang]
w: barrier_wait on=full parity=0
