// RUN: exits 1 splitsched schedule %s 2>&1 | FileCheck %s
pool p 1
reserve p 0
a:  signal pool=p id=0
wa: wait for=a
// CHECK: :[[@LINE+1]]:1: note: each id of pool 'p' is reserved
b:  signal pool=p
wb: wait for=b
