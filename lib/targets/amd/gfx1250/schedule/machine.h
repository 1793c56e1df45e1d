// The scheduler's model of one wave: what is in flight, which gaps are open, and the time.
//
// Whatever a counter counts stands in a queue that completes in order, and has a place there. A
// track holds, for each register, the place of the last operation of one queue that used it. The
// VALU slots form a queue too, in which a hazard's mark lies ahead: the slot at which it ends.
#ifndef SPS_GFX1250_MACHINE_H
#define SPS_GFX1250_MACHINE_H

#include "support/bits.h"
#include "targets/amd/gfx1250/listing.h"

typedef enum Queue {
  QUEUE_LOAD,
  QUEUE_STORE,
  QUEUE_SCRATCH_STORE,
  QUEUE_DS,
  QUEUE_SCALAR,
  QUEUE_TENSOR,
  QUEUE_ASYNC_LOAD,
  QUEUE_ASYNC_STORE,
  QUEUE_VMEM_ADDRESS, // xcnt
  QUEUE_SMEM_ADDRESS,
  QUEUE_DS_SOURCE, // vm_vsrc
  QUEUE_FLAT_SOURCE,
  QUEUE_BUFFER_SOURCE,
  QUEUE_PLAIN, // va_vdst
  QUEUE_DOUBLE,
  QUEUE_TRANS,
  QUEUE_XDL,
  QUEUE_SLOTS,
  QUEUE_COUNT
} Queue;

enum {
  DATA_QUEUE_COUNT = QUEUE_VMEM_ADDRESS,
  LOAD_QUEUES = 1 << QUEUE_LOAD | 1 << QUEUE_DS | 1 << QUEUE_SCALAR, // these fill registers
  ADDRESS_QUEUES = 3 << QUEUE_VMEM_ADDRESS,
  SOURCE_QUEUES = 7 << QUEUE_DS_SOURCE,
  VALU_QUEUES = 15 << QUEUE_PLAIN
};

// The first tracks are numbered like their queues. They mark what an address or a source queue
// reads, and what any other writes.
enum { TRACK_VALU_SOURCES = QUEUE_SLOTS }; // one for each queue of va_vdst
typedef enum Track {
  GAP_VALU_READ = TRACK_VALU_SOURCES + 4,
  GAP_VALU_WRITE,
  GAP_FACTOR_READ, // by a WMMA, as anything but its accumulator
  GAP_ACCUMULATOR_READ,
  GAP_MATRIX_WRITE,
  TRACK_RESULT,     // the cycle at which an ALU result is ready
  TRACK_WRITE_TURN, // Machine.turn at the register's last write by the VALU
  TRACK_COUNT
} Track;

enum {
  INHERITED = 64, // places up to this one are those of operations from before the region
  FINISH_RING = 128,
  CHUNK_BITS = 5,
  FIRST_TOKEN = REGISTER_COUNT, // the data queues mark an access's tokens like registers
  TRACK_LENGTH = (((FIRST_TOKEN + 64) >> CHUNK_BITS) + 1) << CHUNK_BITS,
  BARRIER_LATENCY = 16
};

typedef struct Machine {
  const Listing *listing;
  bool has_prefetch;                    // anywhere in the listing
  int32_t issued[QUEUE_COUNT];          // the place of the youngest
  int32_t done[QUEUE_COUNT];            // all up to this place are known to be complete
  int32_t last_write[DATA_QUEUE_COUNT]; // the youngest that a later load may be relying on
  bool after_cmpx;                      // with no other VALU instruction since

  // Some generators leave out a va_vdst wait after 15 VALU instructions, or after a barrier wait.
  // This counts the first as 1 each, and the second as 15.
  int32_t turn;

  int32_t clock; // the next free cycle
  int32_t matrix_start;
  int32_t matrix_free;
  int32_t valu_finish;
  int32_t barrier_finish;
  int32_t finish[QUEUE_SLOTS][FINISH_RING]; // by place

  int32_t highest[TRACK_COUNT];
  uint64_t dirty[TRACK_COUNT]; // a bit for each chunk of registers that has a mark
  int32_t marks[TRACK_COUNT][TRACK_LENGTH];
} Machine;

// What must be over before an instruction starts.
typedef struct Demand {
  int32_t result; // the cycle at which the ALU results that it reads are ready
  uint32_t queues;
  int32_t place[QUEUE_COUNT]; // for each of `queues`
} Demand;

extern const uint8_t COUNTER_OF[QUEUE_SLOTS];

static inline Queue queue_of_track(int track) {
  if (track >= GAP_VALU_READ) {
    return QUEUE_SLOTS;
  }
  return (Queue)(track < TRACK_VALU_SOURCES ? track : QUEUE_PLAIN + track - TRACK_VALU_SOURCES);
}

static inline bool is_pending(const Machine *machine, int queue) {
  return machine->issued[queue] > machine->done[queue];
}

static inline void demand_place(Demand *demand, const Machine *machine, int queue, int32_t place) {
  if (place > machine->done[queue] &&
      (!(demand->queues >> queue & 1) || place > demand->place[queue])) {
    demand->queues |= 1U << queue;
    demand->place[queue] = place;
  }
}

static inline bool writes_memory(const Instruction *instruction) {
  return instruction->flags & (WRITES_LDS | WRITES_GLOBAL | IS_ATOMIC | IS_COHERENT);
}

uint32_t data_queues(const Instruction *instruction);
int32_t latency_of(const Instruction *instruction);

// Nothing in flight, at cycle 0. A machine starts as zeroes, with its listing.
void machine_reset(Machine *machine);
void machine_mark(Machine *machine, int track, int first, int count, int32_t place);

// Takes `depth` operations to be in flight from before the region.
void machine_inherit(Machine *machine, Queue queue, int32_t depth);

// The cycle at which a wait for `place` would return.
int32_t finish_of(const Machine *machine, int queue, int32_t place);

// The first cycle from `cycle` on at which the instruction's unit takes it.
int32_t start_of(const Machine *machine, const Instruction *instruction, int32_t cycle);

int32_t result_cycle(const Machine *machine, const Instruction *instruction); // as in a Demand
void add_demand(const Machine *machine, const Instruction *instruction, Demand *demand);

// Stalls until at most `count` are outstanding, in the cycle of the last instruction.
void machine_wait(Machine *machine, Counter counter, int32_t count);

// Runs an instruction whose ALU operands are ready at `result`.
void machine_issue(Machine *machine, const Instruction *instruction, int32_t result);

// Runs an instruction of the input, after any wait for an access that the input lacks. Returns
// whether there was one.
bool machine_run(Machine *machine, const Instruction *instruction);

// When the last instruction has issued, and when all that was started has finished too.
typedef struct Timing {
  int32_t end;
  int32_t finish;
} Timing;

Timing machine_timing(const Machine *machine);

#endif
