// Counts one destination too many.
target wormhole
party sender core=1,1
m: noc_write_multicast from=1,1 to=4,2 dests=8 loopback=no
b: noc_write_barrier
