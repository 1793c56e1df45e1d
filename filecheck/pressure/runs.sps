// The loads leave gaps that the additions would fill, unless a broken run costs more than they save.
// RUN: order() { splitsched schedule -q - | grep -oE '^[la].:' | cut -c1 | tr -d '\n'; }; \
// RUN:   [[ $(order < %s) = *lll* && $(grep -v '^runs' %s | order) = lala* ]]
unit memory 1
runs memory 50
l0: load unit=memory busy=2 latency=20 writes=x
a0: add
u0: use reads=x
l1: load unit=memory busy=2 latency=20 writes=y
a1: add
u1: use reads=y
l2: load unit=memory busy=2 latency=20 writes=z
u2: use reads=z
