// Writes a synthetic raw trace to standard output: make_trace MEGABYTES [ROUNDS].
//
// The kernel runs in clusters of two blocks of eight warps. Warp 0 feeds the other seven through
// an mbarrier ring, ROUNDS times, among the loads, stores and arithmetic of a matrix product. The
// warps of 132 blocks at a time are interleaved at random, as on a GPU. One wait in each block has
// no arrival.
#include <stdio.h>
#include <stdlib.h>

#include "support/random.h"

enum { WARPS = 8, RESIDENT = 132, STAGES = 4, WORK_LINES = 30, BYTES_PER_ROUND = 23800 };
enum { FULL = 0x400, EMPTY = 0x440, UNUSED = 0x480, PROLOGUE_LINES = (2 * STAGES) + 4 };

typedef struct Warp {
  int cta;
  int number;
  int line;
} Warp;

static unsigned address_of(const Warp *warp, int offset) {
  return (unsigned)(warp->cta % 2) << 24 | (unsigned)offset;
}

static void print_mbarrier(const char *head, unsigned address, unsigned operand) {
  printf("%s 4 2 0x%x 0 0 Val 1 00000000 1 %08x 1 %08x \n", head, address, address, operand);
}

static void print_wait(unsigned address, int parity) {
  print_mbarrier("0100 00000001 1 R255 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R0 R4", address,
                 (unsigned)parity << 31);
}

static void print_work(Random *random, int pc) {
  int a = random_below(random, 160);
  unsigned long long address = 0x7f0300000000 + (random_bits(random) & 0xfffff80);
  int kind = random_below(random, 16);
  if (kind < 8) {
    printf("%04x ffffffff 1 R%d FFMA 3 R%d R%d R%d 0 0 0 NoVal \n", pc, a, a + 1, a + 2, a);
  } else if (kind < 11) {
    printf("%04x ffffffff 1 R%d IMAD.WIDE.U32 2 R%d UR4 0 16 0 NoVal \n", pc, a, a + 4);
  } else if (kind < 13) {
    printf("%04x ffffffff 1 R%d LDG.E.128 1 R%d 16 1 0x%llx 16 0 0 NoVal \n", pc, a, a + 8,
           address);
  } else if (kind < 15) {
    printf("%04x ffffffff 1 R%d LDS.64 1 R%d 8 1 0x%llx 8 0 0 NoVal \n", pc, a, a + 2, address);
  } else {
    printf("%04x ffffffff 0 STG.E 2 R%d R%d 4 2 0x%llx", pc, a, a + 2, address);
    for (int lane = 1; lane < 32; lane++) {
      printf(" %d", (random_below(random, 4096) - 2048) * 4);
    }
    printf(" 0 0 NoVal \n");
  }
}

static void print_prologue(const Warp *warp, Random *random) {
  int line = warp->line;
  if (line == 2 * STAGES || line == (2 * STAGES) + 1) {
    printf("0040 ffffffff 0 UCGABAR_%s 0 0 0 0 NoVal \n", line % 2 ? "WAIT" : "ARV");
  } else if (warp->number != 0) {
    print_work(random, 16 * line);
  } else if (line == PROLOGUE_LINES - 1) {
    print_wait(address_of(warp, UNUSED), 1);
  } else {
    unsigned count = line % 2 ? WARPS - 1 : 1;
    int offset = (line % 2 ? EMPTY : FULL) + (line / 2 * 8);
    print_mbarrier("0010 00000001 1 UR63 SYNCS.EXCH.64 2 UR6 UR4",
                   address_of(warp, line < 2 * STAGES ? offset : UNUSED),
                   ((1U << 20) - count) << 1);
  }
}

static void print_round(const Warp *warp, Random *random, int round, int line) {
  unsigned full = address_of(warp, FULL + (round % STAGES * 8));
  unsigned empty = address_of(warp, EMPTY + (round % STAGES * 8));
  bool produces = warp->number == 0;
  if (line == 0) {
    print_wait(produces ? empty : full, (round / STAGES % 2) ^ produces);
  } else if (produces && line == 1) {
    print_mbarrier("0110 00000001 1 R255 SYNCS.ARRIVE.TRANS64 2 R2 R3", full, 64);
  } else if (produces && line == 2) {
    printf("0120 00000001 0 UTMALDG.2D 0 32 0x%08x 0 64 0 4 0x7f0300000000 2 32 0 0 NoVal \n",
           full);
  } else if (!produces && line == WORK_LINES - 1) {
    print_mbarrier("0800 00000001 1 R255 SYNCS.ARRIVE.TRANS64.A1T0 2 R2 R255", empty, 0);
  } else {
    print_work(random, 0x200 + (16 * line));
  }
}

// False after the warp's last line.
static bool print_line(Warp *warp, Random *random, int rounds) {
  int rank = warp->cta % 2;
  int body = warp->line - PROLOGUE_LINES;
  printf("%d 0 0 %d %d 0 0 %d 0 0 %d ", warp->cta, warp->number, warp->cta / 2, rank, rank);
  if (body < 0) {
    print_prologue(warp, random);
  } else if (body < rounds * WORK_LINES) {
    print_round(warp, random, body / WORK_LINES, body % WORK_LINES);
  } else {
    printf("0900 ffffffff 0 EXIT 0 0 0 0 NoVal \n");
  }
  warp->line++;
  return body < rounds * WORK_LINES;
}

static void print_wave(Random *random, int first, int count, int rounds) {
  Warp warps[RESIDENT * WARPS];
  int running = count * WARPS;
  for (int i = 0; i < running; i++) {
    warps[i] = (Warp){first + (i / WARPS), i % WARPS, 0};
  }
  while (running > 0) {
    Warp *warp = &warps[random_below(random, running)];
    if (!print_line(warp, random, rounds)) {
      *warp = warps[--running];
    }
  }
}

int main(int argc, char **argv) {
  long megabytes = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  int rounds = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 16;
  int ctas = 2 * (int)((megabytes * 1000000 / BYTES_PER_ROUND / rounds / 2) + 1);
  Random random = {1};
  printf("-kernel name = synthetic\n-kernel id = 1\n-grid dim = (%d,1,1)\n-block dim = (%d,1,1)\n"
         "-binary version = 90\n-accelsim tracer version = 6\n-enable lineinfo = 0\n\n"
         "#traces format = PC mask destinations opcode sources memory immediates values\n\n",
         ctas, WARPS * 32);
  for (int first = 0; first < ctas; first += RESIDENT) {
    print_wave(&random, first, ctas - first < RESIDENT ? ctas - first : RESIDENT, rounds);
  }
  return 0;
}
