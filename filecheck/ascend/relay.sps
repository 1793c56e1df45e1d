// M and MTE3 have no flags between them, so a third pipe passes the signal on.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps
// RUN: grep -v '^//' %t.sps | FileCheck %s
target ascend910b-cube
a: matmul pipe=M writes=x
b: store pipe=MTE3 reads=x
// CHECK: signal pool=M>[[VIA:[A-Z0-9]+]]
// CHECK: wait pool=[[VIA]]>MTE3
// CHECK-NEXT: b: store
