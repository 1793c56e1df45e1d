#!/bin/sh
# Prints a launch on one row of a Wormhole: a sender, six receivers, and a last core that is idle.
# The arguments are the num_dests of the data's multicast and of the flag's.
set -e
echo "target wormhole"
echo "chip coordinates=translated harvested=7,10"
echo "buffer 0 pages=8 peer=assumed"
./sender --core 18,18 0x100000 25 6 "$1" "$2"
for x in 19 20 21 22 23 24; do
  ./receiver --core $x,18 18
done
