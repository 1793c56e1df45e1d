// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/copies=3/copies=4/' %s | splitsched check --format sps -
// RUN: exits 1 splitsched check --json %s 2>&1 | FileCheck %s --check-prefix=JSON
barrier b count=4
party warp copies=3
// CHECK: error: 'warp[0]' (and 2 more) hangs at 's' on barrier 'b': phase 0 expected 4 arrivals, reached 3 (1 pending) [hang]
// JSON: "hang"
s: barrier_sync on=b
