// A pipe that overlaps its work needs a barrier, and an opaque operation is set apart.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s 2>&1 | not grep warning:
// RUN: splitsched sync %t.sps | cmp - %t.sps
// RUN: grep -v ^// %t.sps | FileCheck %s --implicit-check-not=signal --implicit-check-not=wait --implicit-check-not=fence
pipe load overlaps
pipe math
a: copy pipe=load writes=x
b: copy pipe=load writes=x
c: call mark=opaque
d: add pipe=math reads=x
// CHECK: a: copy
// CHECK-NEXT: fence pipe=load
// CHECK-NEXT: b: copy
// CHECK-NEXT: fence{{$}}
// CHECK-NEXT: c: call
// CHECK-NEXT: fence{{$}}
