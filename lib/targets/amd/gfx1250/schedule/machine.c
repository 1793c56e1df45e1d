// Latencies are LLVM's (SISchedule.td), but for that of the LDS and the slots under a WMMA, which
// are stinkytofu's. Those of xcnt and vm_vsrc are guesses. None is measured.
#include "targets/amd/gfx1250/schedule/machine.h"

const uint8_t COUNTER_OF[QUEUE_SLOTS] = {LOADCNT,  STORECNT, STORECNT, DSCNT,   KMCNT,   TENSORCNT,
                                         ASYNCCNT, ASYNCCNT, XCNT,     XCNT,    VM_VSRC, VM_VSRC,
                                         VM_VSRC,  VA_VDST,  VA_VDST,  VA_VDST, VA_VDST};

enum { VMEM_LATENCY = 320, DS_LATENCY = 52, SMEM_LATENCY = 20, SOURCE_LATENCY = 8 };

static const int32_t QUEUE_LATENCY[QUEUE_PLAIN] = {
    VMEM_LATENCY,   VMEM_LATENCY,   VMEM_LATENCY,  DS_LATENCY,     SMEM_LATENCY,
    VMEM_LATENCY,   VMEM_LATENCY,   VMEM_LATENCY,  SOURCE_LATENCY, SOURCE_LATENCY,
    SOURCE_LATENCY, SOURCE_LATENCY, SOURCE_LATENCY};

enum { STORE_QUEUES = 1 << QUEUE_STORE | 1 << QUEUE_SCRATCH_STORE };
enum { ASYNC_QUEUES = 1 << QUEUE_ASYNC_LOAD | 1 << QUEUE_ASYNC_STORE };

uint32_t data_queues(const Instruction *instruction) {
  uint32_t queues = 0;
  FOR_EACH_BIT(counter, instruction->kind < KIND_WAIT ? instruction->counters : 0) {
    static const uint8_t FIRST_QUEUE[] = {QUEUE_LOAD,   QUEUE_STORE,  QUEUE_DS,
                                          QUEUE_SCALAR, QUEUE_TENSOR, QUEUE_ASYNC_LOAD};
    bool second = (counter == STORECNT && instruction->kind == KIND_SCRATCH) ||
                  (counter == ASYNCCNT && !(instruction->flags & WRITES_LDS));
    queues |= 1U << (FIRST_QUEUE[counter] + second);
  }
  return queues;
}

int32_t latency_of(const Instruction *instruction) {
  switch (instruction->kind) {
  case KIND_SALU:
    return 2;
  case KIND_VALU:
    return 5;
  case KIND_TRANS:
    return 7;
  case KIND_DOUBLE:
    return 32;
  case KIND_XDL:
  case KIND_MATRIX:
    return MAX(instruction->matrix_cycles, 4);
  case KIND_SMEM:
    return SMEM_LATENCY;
  case KIND_DS:
    return DS_LATENCY;
  case KIND_SIGNAL:
    return BARRIER_LATENCY;
  default:
    return is_memory(instruction->kind) && instruction->counters ? VMEM_LATENCY : 1;
  }
}

void machine_reset(Machine *machine) {
  for (int track = 0; track < TRACK_COUNT; track++) {
    FOR_EACH_BIT(chunk, machine->dirty[track]) {
      memset(&machine->marks[track][chunk << CHUNK_BITS], 0, sizeof(int32_t) << CHUNK_BITS);
    }
    machine->dirty[track] = 0;
    machine->highest[track] = 0;
  }
  for (int queue = 0; queue < QUEUE_COUNT; queue++) {
    machine->issued[queue] = machine->done[queue] = INHERITED;
  }
  for (int queue = 0; queue < QUEUE_SLOTS; queue++) {
    machine->finish[queue][INHERITED] = 0;
  }
  memset(machine->last_write, 0, sizeof machine->last_write);
  machine->after_cmpx = false;
  machine->turn = machine->clock = machine->matrix_start = machine->matrix_free = 0;
  machine->valu_finish = machine->barrier_finish = 0;
}

void machine_mark(Machine *machine, int track, int first, int count, int32_t place) {
  int32_t *marks = machine->marks[track] + first;
  for (int i = 0; i < count; i++) {
    marks[i] = MAX(marks[i], place);
  }
  machine->highest[track] = MAX(machine->highest[track], place);
  machine->dirty[track] |=
      (2ULL << ((first + count - 1) >> CHUNK_BITS)) - (1ULL << (first >> CHUNK_BITS));
}

// How far along they are depends on nothing but their age, so that no region's cycles depend on the
// order of another.
void machine_inherit(Machine *machine, Queue queue, int32_t depth) {
  machine->done[queue] = INHERITED - depth;
  int32_t latency = (int)queue < DATA_QUEUE_COUNT ? QUEUE_LATENCY[queue] : 0;
  for (int32_t age = 0; age < depth; age++) {
    machine->finish[queue][INHERITED - age] = age < 8 ? latency >> (age + 1) : 0;
  }
}

static bool is_in_order(int queue) { return queue != QUEUE_SCALAR && queue != QUEUE_SMEM_ADDRESS; }

int32_t finish_of(const Machine *machine, int queue, int32_t place) {
  int32_t youngest = machine->issued[queue];
  place = is_in_order(queue) ? MAX(place, youngest - MAX_WAIT) : youngest;
  return machine->finish[queue][place % FINISH_RING];
}

int32_t start_of(const Machine *machine, const Instruction *instruction, int32_t cycle) {
  Kind kind = instruction->kind;
  if (is_matrix(kind)) {
    return MAX(cycle, machine->matrix_free);
  }
  if (is_valu_slot(kind)) { // under a WMMA, the last two cycles of each four are free
    int32_t phase = (cycle - machine->matrix_start) & 3;
    return cycle < machine->matrix_free && phase < 2 ? cycle + 2 - phase : cycle;
  }
  if ((kind == KIND_DS || is_vmem(kind)) && !(instruction->flags & IN_EXPERT_MODE)) {
    return MAX(cycle, machine->valu_finish); // the interlock that expert mode turns off
  }
  return kind == KIND_BARRIER_WAIT ? MAX(cycle, machine->barrier_finish) : cycle;
}

// Demands -----------------------------------------------------------------------------------------

static int32_t highest_mark(const Machine *machine, int track, const Operand *operand) {
  const int32_t *marks = machine->marks[track] + operand->first;
  int32_t highest = 0;
  for (int i = 0; i < operand->count; i++) {
    highest = MAX(highest, marks[i]);
  }
  return highest;
}

int32_t result_cycle(const Machine *machine, const Instruction *instruction) {
  int32_t cycle = 0;
  const Operand *operands = operands_of(machine->listing, instruction);
  for (int i = 0; i < instruction->operand_count; i++) {
    if (operands[i].access & ACCESS_READ) {
      cycle = MAX(cycle, highest_mark(machine, TRACK_RESULT, &operands[i]));
    }
  }
  return cycle;
}

typedef struct Tracks {
  uint32_t read;
  uint32_t write;
  int limit; // registers from this one on do not count
} Tracks;

static uint32_t address_tracks(const Instruction *instruction) {
  if (instruction->flags & IN_MULTI_GROUP_MODE) {
    return is_vmem(instruction->kind) ? 0 : ADDRESS_QUEUES;
  }
  return instruction->kind == KIND_SMEM || instruction->kind == KIND_FLAT ? ADDRESS_QUEUES : 0;
}

// The tracks whose marks hold up the instruction's reads and its writes.
static Tracks tracks_obeyed(const Instruction *instruction) {
  Kind kind = instruction->kind;
  Tracks tracks = {LOAD_QUEUES, LOAD_QUEUES | SOURCE_QUEUES | address_tracks(instruction),
                   REGISTER_COUNT};
  if (is_memory(kind)) {
    tracks.read |= VALU_QUEUES;
    tracks.write |= VALU_QUEUES | 15U << TRACK_VALU_SOURCES;
  }
  if (is_matrix(kind)) {
    tracks.read |= 1U << GAP_FACTOR_READ | 1U << GAP_ACCUMULATOR_READ;
    tracks.write |= 1U << GAP_MATRIX_WRITE;
  }
  if (is_valu_slot(kind) && kind != KIND_XDL) {
    tracks.read |= 1U << GAP_VALU_READ;
    tracks.write |= 1U << GAP_VALU_WRITE;
  }
  return tracks;
}

static bool is_accumulator(const Instruction *instruction, const Operand *operand) {
  return operand->position == (instruction->flags & IS_SPARSE ? 0 : 3);
}

static inline void demand_tracks(const Machine *machine, const Instruction *instruction,
                                 Tracks tracks, Demand *demand) {
  const Operand *operands = operands_of(machine->listing, instruction);
  FOR_EACH_BIT(track, tracks.read | tracks.write) {
    Queue queue = queue_of_track((int)track);
    if (machine->highest[track] <= machine->done[queue]) {
      continue;
    }
    unsigned access = (tracks.read >> track & 1) * ACCESS_READ | //
                      (tracks.write >> track & 1) * ACCESS_WRITE;
    for (int i = 0; i < instruction->operand_count; i++) {
      if ((operands[i].access & access) && operands[i].first < tracks.limit &&
          !(track == GAP_FACTOR_READ && is_accumulator(instruction, &operands[i]))) {
        demand_place(demand, machine, queue, highest_mark(machine, (int)track, &operands[i]));
      }
    }
  }
}

// A signal hands over the buffers that it is tagged with.
static void demand_tokens(const Machine *machine, const Instruction *instruction, Demand *demand) {
  FOR_EACH_BIT(token, instruction->kind == KIND_SIGNAL ? instruction->tokens : 0) {
    for (int queue = 0; queue < DATA_QUEUE_COUNT; queue++) {
      demand_place(demand, machine, queue, machine->marks[queue][FIRST_TOKEN + token]);
    }
  }
}

void add_demand(const Machine *machine, const Instruction *instruction, Demand *demand) {
  int32_t result = result_cycle(machine, instruction);
  demand->result = MAX(demand->result, result);
  demand_tracks(machine, instruction, tracks_obeyed(instruction), demand);
  demand_tokens(machine, instruction, demand);
}

// Waits -------------------------------------------------------------------------------------------

static bool any_pending(const Machine *machine, uint32_t queues) {
  FOR_EACH_BIT(queue, queues) {
    if (is_pending(machine, (int)queue)) {
      return true;
    }
  }
  return false;
}

static void complete(Machine *machine, uint32_t queues, int32_t count) {
  FOR_EACH_BIT(queue, queues) {
    int32_t place = machine->issued[queue] - count;
    if (place > machine->done[queue] && (count == 0 || is_in_order((int)queue))) {
      machine->done[queue] = place;
    }
  }
}

// An access that is complete has also read its sources and translated its address.
static uint32_t implied_queues(const Machine *machine, Counter counter, int32_t count) {
  // A prefetch has sources, but no counter shows that it has read them.
  uint32_t sources =
      1U << QUEUE_BUFFER_SOURCE | (machine->has_prefetch ? 0 : 1U << QUEUE_FLAT_SOURCE);
  uint32_t vmem = 1U << QUEUE_VMEM_ADDRESS | (count == 0 ? sources : 0);
  switch (counter) {
  case LOADCNT:
    return any_pending(machine, STORE_QUEUES | ASYNC_QUEUES) ? 0 : vmem;
  case STORECNT:
    return any_pending(machine, 1U << QUEUE_LOAD | 1U << QUEUE_SCRATCH_STORE | ASYNC_QUEUES) ? 0
                                                                                             : vmem;
  case DSCNT:
    return 1U << QUEUE_DS_SOURCE;
  case KMCNT:
    return 1U << QUEUE_SMEM_ADDRESS;
  default:
    return 0;
  }
}

void machine_wait(Machine *machine, Counter counter, int32_t count) {
  static const uint32_t QUEUES_OF[COUNTER_COUNT] = {
      1U << QUEUE_LOAD, STORE_QUEUES,   1U << QUEUE_DS, 1U << QUEUE_SCALAR, 1U << QUEUE_TENSOR,
      ASYNC_QUEUES,     ADDRESS_QUEUES, VALU_QUEUES,    SOURCE_QUEUES};
  FOR_EACH_BIT(queue, QUEUES_OF[counter]) {
    int32_t place = machine->issued[queue] - count;
    if (place > machine->done[queue]) {
      machine->clock = MAX(machine->clock, finish_of(machine, (int)queue, place));
    }
  }
  complete(machine, QUEUES_OF[counter] | implied_queues(machine, counter, count), count);
}

// Issue -------------------------------------------------------------------------------------------

enum { ALL_REGISTERS = REGISTER_COUNT };

// Marks those of the instruction's registers that it accesses so, and that lie below `limit`.
static void mark_operands(Machine *machine, const Instruction *instruction, int access, int limit,
                          int track, int32_t place) {
  const Operand *operands = operands_of(machine->listing, instruction);
  for (int i = 0; i < instruction->operand_count; i++) {
    if ((operands[i].access & access) && operands[i].first < limit) {
      machine_mark(machine, track, operands[i].first, operands[i].count, place);
    }
  }
}

static int32_t enqueue(Machine *machine, int queue, int32_t finish) {
  int32_t *ring = machine->finish[queue];
  int32_t before = ring[machine->issued[queue] % FINISH_RING];
  int32_t place = ++machine->issued[queue];
  ring[place % FINISH_RING] = MAX(before, finish);
  return place;
}

static void open_gap(Machine *machine, const Instruction *instruction, int access, Track track,
                     int32_t slots) {
  if (slots > 0) {
    int limit = instruction->kind == KIND_TRANS ? REG_EXEC_LO : VGPR_COUNT;
    mark_operands(machine, instruction, access, limit, track, machine->issued[QUEUE_SLOTS] + slots);
  }
}

static void open_gaps(Machine *machine, const Instruction *instruction) {
  Kind kind = instruction->kind;
  if (is_matrix(kind)) {
    int32_t gap = instruction->matrix_gap;
    open_gap(machine, instruction, ACCESS_WRITE, GAP_FACTOR_READ, gap);
    open_gap(machine, instruction, ACCESS_WRITE, GAP_VALU_READ, gap - 1);
    open_gap(machine, instruction, ACCESS_READ | ACCESS_WRITE, GAP_VALU_WRITE, gap - 1);
  }
  if (kind == KIND_TRANS) {
    open_gap(machine, instruction, ACCESS_WRITE, GAP_VALU_READ, TRANS_GAP);
    open_gap(machine, instruction, ACCESS_READ, GAP_VALU_WRITE, TRANS_GAP);
  }
  if (kind == KIND_TRANS || kind == KIND_DOUBLE || kind == KIND_MATRIX) {
    open_gap(machine, instruction, ACCESS_WRITE, GAP_FACTOR_READ, TRANS_GAP);
    open_gap(machine, instruction, ACCESS_WRITE, GAP_ACCUMULATOR_READ, TRANS_GAP);
    open_gap(machine, instruction, ACCESS_READ, GAP_MATRIX_WRITE, TRANS_GAP);
  }
}

static Queue valu_queue(Kind kind) {
  switch (kind) {
  case KIND_DOUBLE:
    return QUEUE_DOUBLE;
  case KIND_TRANS:
    return QUEUE_TRANS;
  case KIND_XDL:
    return QUEUE_XDL;
  default:
    return QUEUE_PLAIN;
  }
}

static void issue_valu(Machine *machine, const Instruction *instruction, int32_t start) {
  int32_t finish = start + latency_of(instruction);
  machine->valu_finish = MAX(machine->valu_finish, finish);
  machine->after_cmpx = instruction->flags & WRITES_EXEC;
  if (is_matrix(instruction->kind)) {
    machine->matrix_start = start;
    machine->matrix_free = finish;
  }
  if (instruction->kind != KIND_VALU) {
    open_gaps(machine, instruction);
  }
  if (instruction->flags & IN_EXPERT_MODE) {
    Queue queue = valu_queue(instruction->kind);
    int32_t place = enqueue(machine, queue, finish);
    mark_operands(machine, instruction, ACCESS_WRITE, VGPR_COUNT, queue, place);
    mark_operands(machine, instruction, ACCESS_WRITE, VGPR_COUNT, TRACK_WRITE_TURN,
                  ++machine->turn);
    mark_operands(machine, instruction, ACCESS_READ, VGPR_COUNT,
                  TRACK_VALU_SOURCES + (int)queue - QUEUE_PLAIN, place);
  }
}

static void hold_sources(Machine *machine, const Instruction *instruction, Queue queue, int limit,
                         int32_t start) {
  int32_t place = enqueue(machine, queue, start + QUEUE_LATENCY[queue]);
  mark_operands(machine, instruction, ACCESS_READ, limit, queue, place);
}

// A load that overwrites the source of an earlier access waits for its translation by itself. An
// access from before the region may lie on only one of the paths, so it proves nothing.
static void pass_overwritten(Machine *machine, const Instruction *load) {
  const Operand *result = operands_of(machine->listing, load);
  int32_t place = highest_mark(machine, QUEUE_VMEM_ADDRESS, result);
  if ((result->access & ACCESS_WRITE) && place > INHERITED) {
    machine->done[QUEUE_VMEM_ADDRESS] = MAX(machine->done[QUEUE_VMEM_ADDRESS], place);
  }
}

static void issue_memory(Machine *machine, const Instruction *instruction, int32_t start) {
  Kind kind = instruction->kind;
  if ((kind == KIND_SMEM || is_vmem(kind)) && !(instruction->flags & IS_PREFETCH)) {
    Queue queue = kind == KIND_SMEM ? QUEUE_SMEM_ADDRESS : QUEUE_VMEM_ADDRESS;
    complete(machine, ADDRESS_QUEUES & ~(1U << queue), 0);
    if (kind != KIND_SMEM && (instruction->flags & IN_MULTI_GROUP_MODE)) {
      pass_overwritten(machine, instruction);
    }
    hold_sources(machine, instruction, queue, ALL_REGISTERS, start);
  }
  if ((instruction->flags & IN_EXPERT_MODE) && (kind == KIND_DS || is_vmem(kind))) {
    Queue queue = kind == KIND_BUFFER ? QUEUE_BUFFER_SOURCE : QUEUE_FLAT_SOURCE;
    hold_sources(machine, instruction, kind == KIND_DS ? QUEUE_DS_SOURCE : queue, VGPR_COUNT,
                 start);
  }
}

static void count_data(Machine *machine, const Instruction *instruction, int32_t start) {
  FOR_EACH_BIT(queue, data_queues(instruction)) {
    int32_t place = enqueue(machine, (int)queue, start + QUEUE_LATENCY[queue]);
    mark_operands(machine, instruction, ACCESS_WRITE, ALL_REGISTERS, (int)queue, place);
    FOR_EACH_BIT(token,
                 is_memory(instruction->kind) ? buffers_of(machine->listing, instruction) : 0) {
      machine_mark(machine, (int)queue, FIRST_TOKEN + (int)token, 1, place);
    }
    if (writes_memory(instruction) || instruction->strength != PLAIN_ACCESS) {
      machine->last_write[queue] = place;
    }
  }
}

static bool drains_addresses(const Instruction *instruction) {
  Kind kind = instruction->kind;
  return (instruction->flags & DRAINS_XCNT) ||
         (!(instruction->flags & IN_MULTI_GROUP_MODE) && kind < KIND_SMEM);
}

// A wait for a load that was in flight here may be half of an acquire.
static bool orders_loads(Kind kind) {
  return is_barrier(kind) || kind == KIND_CONTROL || kind == KIND_CALL || kind == KIND_UNKNOWN;
}

void machine_issue(Machine *machine, const Instruction *instruction, int32_t result) {
  Kind kind = instruction->kind;
  int32_t start = start_of(machine, instruction, MAX(machine->clock, result));
  machine->clock = start + 1;
  if (is_valu_slot(kind)) {
    machine->done[QUEUE_SLOTS] = ++machine->issued[QUEUE_SLOTS];
  }
  if (kind < KIND_SMEM) {
    mark_operands(machine, instruction, ACCESS_WRITE, ALL_REGISTERS, TRACK_RESULT,
                  start + latency_of(instruction));
    if (kind != KIND_SALU) {
      issue_valu(machine, instruction, start);
    }
  } else if (is_memory(kind)) {
    issue_memory(machine, instruction, start);
  } else if (kind == KIND_SIGNAL) {
    machine->barrier_finish = start + BARRIER_LATENCY;
  } else if (kind == KIND_BARRIER_WAIT) {
    machine->turn += MAX_VA_VDST_WAIT + 1;
  }
  if (instruction->counters) {
    count_data(machine, instruction, start);
  }
  if (drains_addresses(instruction)) {
    complete(machine, ADDRESS_QUEUES, 0);
  }
  if (orders_loads(kind)) {
    machine->last_write[QUEUE_LOAD] = machine->issued[QUEUE_LOAD];
    machine->last_write[QUEUE_DS] = machine->issued[QUEUE_DS];
  }
}

// A late scc is left out, since a barrier wait delivers that too.
static bool supply_waits(Machine *machine, const Instruction *instruction) {
  Demand demand;
  demand.queues = 0;
  demand_tracks(machine, instruction, (Tracks){LOAD_QUEUES, LOAD_QUEUES, REG_SCC}, &demand);
  demand_tokens(machine, instruction, &demand);
  FOR_EACH_BIT(queue, demand.queues) {
    int32_t count = MIN(machine->issued[queue] - demand.place[queue], MAX_WAIT);
    machine->clock++;
    machine_wait(machine, (Counter)COUNTER_OF[queue], is_in_order((int)queue) ? count : 0);
  }
  return demand.queues != 0;
}

bool machine_run(Machine *machine, const Instruction *instruction) {
  bool supplied = false;
  switch (instruction->kind) {
  case KIND_DIRECTIVE:
  case KIND_DELAY:
  case KIND_CLAUSE:
    break;
  case KIND_BANKS:
    machine->clock++;
    break;
  case KIND_WAIT:
    machine->clock++;
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
      if (instruction->waits[counter] != NO_WAIT) {
        machine_wait(machine, (Counter)counter, instruction->waits[counter]);
      }
    }
    break;
  default:
    supplied = supply_waits(machine, instruction);
    machine_issue(machine, instruction, result_cycle(machine, instruction));
  }
  return supplied;
}

Timing machine_timing(const Machine *machine) {
  static const Queue AWAITED[] = {QUEUE_LOAD, QUEUE_DS, QUEUE_SCALAR, QUEUE_TENSOR,
                                  QUEUE_ASYNC_LOAD};
  int32_t end = MAX(machine->clock, machine->matrix_free);
  int32_t finish = MAX(end, machine->barrier_finish);
  for (size_t i = 0; i < COUNT_OF(AWAITED); i++) {
    Queue queue = AWAITED[i];
    finish = MAX(finish, finish_of(machine, queue, machine->issued[queue]));
  }
  return (Timing){end, finish};
}
