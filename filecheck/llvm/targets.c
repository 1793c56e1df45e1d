// The plugin reorders code for each target, and LLVM's verifier accepts the result.
// RUN: for target in x86_64-linux i686-linux aarch64-linux "thumbv7em-none-eabi -mcpu=cortex-m4" \
// RUN:     riscv64-linux powerpc64le-linux "s390x-linux -march=z15" loongarch64-linux hexagon \
// RUN:     "amdgcn-amd-amdhsa -nogpulib -mcpu="{gfx900,gfx942,gfx1030,gfx1100,gfx1201,gfx1250}; do \
// RUN:   rm -rf %t && \
// RUN:   clang -target $target -O2 -g -ffreestanding -Werror -fplugin=%plugin -S %s -o %t.s \
// RUN:     -mllvm -misched=splitsched -mllvm -verify-machineinstrs -mllvm -splitsched-dump=%t && \
// RUN:   grep -q '^class' %t/mix.0.sps && splitsched check %t/*.sps || exit 1; \
// RUN: done

// On the host, at each effort, it computes what it computes without the plugin.
// RUN: clang -O0 -DMAIN %s -o %t.plain && %t.plain > %t.expected
// RUN: for effort in fast normal best; do \
// RUN:   clang -O2 -DMAIN -fplugin=%plugin -mllvm -misched=splitsched \
// RUN:     -mllvm -verify-machineinstrs -mllvm -splitsched-effort=$effort %s -o %t.run && \
// RUN:   %t.run | diff - %t.expected || exit 1; \
// RUN: done

typedef unsigned long long Wide;

__attribute__((noinline)) Wide stir(Wide x) { return x ^ (x >> 29); }

// Carries, selects, a call, stores that may alias loads, and more values than most have registers.
__attribute__((noinline)) Wide mix(unsigned *out, const unsigned *in, volatile int *port, int count) {
  Wide lanes[12];
#pragma unroll
  for (int lane = 0; lane < 12; lane++) {
    lanes[lane] = (Wide)in[lane] * in[lane + 1];
  }
  for (int step = 0; step < count; step++) {
#pragma unroll
    for (int lane = 0; lane < 12; lane++) {
      Wide next = lanes[(lane + 5) % 12] + in[step + lane];
      lanes[lane] = next < lanes[lane] ? next * 31 : lanes[lane] - (next >> 3);
      out[lane] ^= (unsigned)lanes[lane];
    }
    *port = step;
    lanes[0] = stir(lanes[0] + (Wide)*port);
  }
  return lanes[0] + lanes[7];
}

#ifdef MAIN
#include <stdio.h>

int main(void) {
  unsigned words[64];
  int port = 0;
  for (unsigned index = 0; index < 64; index++) {
    words[index] = index * 2654435761U;
  }
  printf("%llx\n", mix(words + 3, words, &port, 40));
  for (int index = 0; index < 64; index++) {
    printf("%x\n", words[index]);
  }
}
#endif
