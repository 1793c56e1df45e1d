// This launch finishes, but the late answers can upset the next kernel's counts.
// RUN: splitsched check %s 2>&1 | FileCheck %s
// RUN: (cat %s; echo 'b: noc_full_barrier') | splitsched check --format sps - 2>&1 | not grep warning
target wormhole
party p core=1,1
// CHECK: warning: 'p' on core 1,1 may exit with 'r' outstanding: no read barrier follows it [outstanding-at-exit]
r: noc_read trid=1
other: noc_read_barrier trid=2
// CHECK: warning: {{.*}} 'i' outstanding: no atomic barrier follows it
i: noc_semaphore_inc core=2,1 sem=0
