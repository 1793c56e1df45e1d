// The stores would fit in the stalls of the chain, but nothing waits for them, so they go as one run.
// RUN: splitsched schedule -q %s | grep -oE '^[as].:' | cut -c1 | tr -d '\n' | FileCheck %s
// CHECK: aaaaaassssss
unit memory 1
runs memory 1200
a0: add latency=38 reads=v0 writes=v1
s0: store unit=memory reads=v1
a1: add latency=38 reads=v1 writes=v2
s1: store unit=memory reads=v2
a2: add latency=38 reads=v2 writes=v3
s2: store unit=memory reads=v3
a3: add latency=38 reads=v3 writes=v4
s3: store unit=memory reads=v4
a4: add latency=38 reads=v4 writes=v5
s4: store unit=memory reads=v5
a5: add latency=38 reads=v5 writes=v6
s5: store unit=memory reads=v6
