// Pipes that no chain of pools connects are drained.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=signal --implicit-check-not=wait --implicit-check-not=fence
pipe load
pipe math
events 0
a: copy pipe=load writes=x
b: add pipe=math reads=x
// CHECK: a: copy
// CHECK-NEXT: fence{{$}}
// CHECK-NEXT: b: add
