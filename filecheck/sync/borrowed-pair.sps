// The only id is borrowed between a signal and its wait, which then is for the new signal.
// RUN: splitsched sync %s -o %t.sps
// RUN: splitsched check %t.sps --against %s
// RUN: grep -v ^// %t.sps | FileCheck %s
pipe load
pipe math
events 1
s: signal pool=load>math id=0
a: copy pipe=load writes=x
b: add pipe=math reads=x
w: wait for=s
// CHECK: p0: signal pool=load>math id=0
// CHECK: w: wait for=p0{{$}}
