// A barrier over both kinds of core, in a launch that has no cube core.
// RUN: exits 1 splitsched check %s 2>&1 | FileCheck %s
// RUN: sed 's/copies=48/copies=1/' %s | exits 1 splitsched check --format sps - 2>&1 | FileCheck %s
// RUN: sed 's/mode=all /mode=all_vector /' %s | splitsched check --format sps -
// RUN: sed 's/mode=all /mode=all_cube /' %s | exits 1 splitsched check --format sps -
target ascend910b
party v kind=vector copies=48
// CHECK: error: 'b' of 'v{{.*}}' can never complete in a launch of 0 cube and {{48|1}} vector core{{s?}}: mode=all needs a cube core [launch-cannot-sync]
// CHECK: hint: use mode=all_vector, {{.*}} or launch a mix kernel with one cube core for every two vector cores
b: sync_block_all mode=all id=0
