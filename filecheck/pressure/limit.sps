// With room for two values, two loads are in flight at a time.
// RUN: splitsched schedule -q %s | grep -v '^//' | FileCheck %s
// CHECK:      la: load {{.*}} cycle=0
// CHECK-NEXT: lb: load {{.*}} cycle=1
// CHECK-NEXT: ua: use {{.*}} cycle=10
// CHECK-NEXT: lc: load {{.*}} cycle=11
// CHECK-NEXT: ub: use
// CHECK-NEXT: uc: use {{.*}} cycle=21

// The result is valid input, and keeps the original's statements.
// RUN: splitsched schedule -q %s | splitsched check - --against %s

// A higher limit hides more, and a value that passes through the block takes that room again.
// RUN: order() { splitsched schedule -q - | grep -oE '^[lu].:' | tr -d ':\n'; }; \
// RUN:   [[ $(sed 's/^class v 4/class v 6/' %s | order) = lalblcuaubuc ]] && \
// RUN:   [[ $(sed 's/^class v 4/class v 6\nlive-out other/' %s | order) = lalbualcubuc ]] && \
// RUN:   [[ $(sed 's/^class v 4/class v 0/' %s | order) = laualbublcuc ]]
class v 4
token a b c other class=v size=2
la: load latency=10 writes=a
ua: use reads=a
lb: load latency=10 writes=b
ub: use reads=b
lc: load latency=10 writes=c
uc: use reads=c
