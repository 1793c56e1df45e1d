#include "gfx1250/simulator.h"

#include <stdlib.h>

#include "support/random.h"
#include "support/table.h"

enum { PATHS_PER_FUNCTION = 24, PATHS_TRIED = 3, MOST_VISITS = 2, NEVER = INT32_MAX };

// Each is finished in order. The first are the counters, which hold the operation as a whole.
enum {
  ASYNC_STORES = XCNT,
  SCRATCH_STORES,
  VMEM_ADDRESSES,
  SMEM_ADDRESSES,
  DS_SOURCES,
  FLAT_SOURCES,
  BUFFER_SOURCES,
  VALU_CLASSES // four
};
enum { FIFOS = VALU_CLASSES + 4 };

typedef struct Event {
  const Instruction *instruction;
  uint64_t value; // stands for all that it computes and sees
  int32_t time;
  int32_t finished; // when a wait has ended the last of its counts
  int32_t counts;
  bool may_be_flag;
  int32_t places[FIFOS]; // from 1
} Event;

typedef struct Fifo {
  IntVec events;
  int32_t gone;
  int32_t writers[REGISTER_COUNT]; // places
  int32_t readers[REGISTER_COUNT];
} Fifo;

typedef struct Run {
  VEC(Event) events;
  int32_t *by_value;
  uint64_t registers[REGISTER_COUNT];
} Run;

typedef struct Path {
  IntVec blocks;
  Run original;
} Path;

struct Simulator {
  VEC(Path) paths;
  Table excused; // the races of the original
};

typedef struct Machine {
  Arena *arena;
  const Listing *listing;
  Table *excused;
  bool is_original;
  const char *harm;
  Run *run;
  int32_t block;
  Fifo fifos[FIFOS];
  uint64_t lds[65]; // a version for each token, and one for the rest
  uint64_t global;
  uint64_t flag_loads;     // from global memory
  uint64_t volatile_loads; // from the LDS
  uint64_t barriers;
  uint64_t fences;
  VEC(const Instruction *) slots;
  const Instruction *previous;
} Machine;

static uint64_t mix(uint64_t a, uint64_t b) { return mix_bits(a + mix_bits(b + 1)); }

#define EACH_OPERAND(operand, machine, instruction)                                                \
  for (const Operand *(operand) = operands_of((machine)->listing, instruction);                    \
       (operand) < operands_of((machine)->listing, instruction) + (instruction)->operand_count;    \
       (operand)++)

static void race(Machine *machine, const Instruction *at, const char *what, int32_t detail) {
  uint64_t key = mix(mix(at->signature, (uint64_t)machine->block), (uint64_t)detail);
  key = mix(key, (uint64_t)(uintptr_t)what);
  EACH_OPERAND(operand, machine, at) { key = mix(key, operand->first); }
  if (machine->is_original) {
    *table_slot(machine->excused, KEY_OF(key)) = 1;
  } else if (table_get(machine->excused, KEY_OF(key)) == SPS_NONE) {
    machine->harm = arena_format(machine->arena, "line %u: %s", at->line, what);
  }
}

// Values ------------------------------------------------------------------------------------------

static uint64_t see_lds(Machine *machine, const Instruction *instruction, uint64_t value,
                        bool changes) {
  uint64_t seen = value;
  int32_t count = MIN(machine->listing->token_names.count, 64);
  for (int32_t token = 0; token <= count; token++) {
    if (!instruction->tokens || (token < count && (instruction->tokens >> token & 1))) {
      seen = mix(seen, machine->lds[token]);
      machine->lds[token] = changes ? mix(machine->lds[token], value) : machine->lds[token];
    }
  }
  return seen;
}

// An atomic load has at most 64 bits.
static bool may_be_flag(const Machine *machine, const Instruction *access) {
  const Operand *result = operands_of(machine->listing, access);
  bool is_shared =
      access->kind == KIND_DS || (is_vmem(access->kind) && access->kind != KIND_SCRATCH);
  return is_shared && (access->flags & TOUCHES_MEMORY) && access->operand_count &&
         (result->access & ACCESS_WRITE) && result->count <= 2;
}

static uint64_t see_memory(Machine *machine, const Instruction *instruction, uint64_t value) {
  uint32_t flags = instruction->flags;
  if ((flags & TOUCHES_LDS) || is_barrier(instruction->kind)) {
    value = see_lds(machine, instruction, value, (flags & TOUCHES_LDS) != READS_LDS);
  }
  if (instruction->kind == KIND_DS && (flags & TOUCHES_LDS) == READS_LDS && !instruction->tokens &&
      instruction->special != OP_TRANSPOSE) {
    value = mix(value, machine->volatile_loads++);
  }
  if (flags & (READS_GLOBAL | WRITES_GLOBAL)) {
    value = mix(mix(value, machine->global), machine->barriers);
    value = may_be_flag(machine, instruction) ? mix(value, machine->flag_loads++) : value;
    machine->global = flags & WRITES_GLOBAL ? value : machine->global;
  }
  machine->barriers += is_barrier(instruction->kind) ? value : 0;
  return value;
}

static uint64_t compute(Machine *machine, const Instruction *instruction) {
  uint64_t *registers = machine->run->registers;
  uint64_t value = mix(instruction->signature, machine->fences);
  EACH_OPERAND(operand, machine, instruction) {
    value = mix(value, operand->first);
    for (int32_t at = 0; at < operand->count; at++) {
      bool sees = (operand->access & ACCESS_READ) || operand->first < VGPR_COUNT;
      value = (value * 0x100000001b3U) + (sees ? registers[operand->first + at] : 0);
    }
  }
  value = see_memory(machine, instruction, mix_bits(value));
  EACH_OPERAND(operand, machine, instruction) {
    for (int32_t at = 0; (operand->access & ACCESS_WRITE) && at < operand->count; at++) {
      registers[operand->first + at] = value;
    }
  }
  machine->fences += instruction->kind >= KIND_BRANCH && instruction->special != OP_NOP;
  return value;
}

// Asynchronous work -------------------------------------------------------------------------------

static void finish_through(Machine *machine, int32_t fifo, int32_t place) {
  machine->fifos[fifo].gone = MAX(machine->fifos[fifo].gone, place);
}

static void leave_only(Machine *machine, int32_t fifo, int32_t count) {
  Fifo *queue = &machine->fifos[fifo];
  bool is_unordered = fifo == KMCNT || fifo == SMEM_ADDRESSES;
  while (count != NO_WAIT && !(is_unordered && count) &&
         queue->events.count - queue->gone > count) {
    Event *event = &machine->run->events.items[queue->events.items[queue->gone++]];
    if (fifo >= VMEM_ADDRESSES) {
      continue;
    }
    event->finished = --event->counts ? NEVER : machine->run->events.count;
    // That earlier accesses have then read their sources too is an inference. An original that
    // counts on it has a race by the stated rule, which a result may inherit.
    int32_t end = machine->is_original ? DS_SOURCES : VALU_CLASSES;
    for (int32_t other = VMEM_ADDRESSES; other < end; other++) {
      finish_through(machine, other, event->places[other]);
    }
  }
}

static void wait(Machine *machine, const uint8_t *counts) {
  static const uint8_t counters[FIFOS] = {LOADCNT,  STORECNT, DSCNT,   KMCNT,   TENSORCNT, ASYNCCNT,
                                          ASYNCCNT, STORECNT, XCNT,    XCNT,    VM_VSRC,   VM_VSRC,
                                          VM_VSRC,  VA_VDST,  VA_VDST, VA_VDST, VA_VDST};
  for (int32_t fifo = 0; fifo < FIFOS; fifo++) {
    leave_only(machine, fifo, counts[counters[fifo]]);
  }
}

static void drain_addresses(Machine *machine) {
  leave_only(machine, VMEM_ADDRESSES, 0);
  leave_only(machine, SMEM_ADDRESSES, 0);
}

static bool is_unfinished(const Machine *machine, const Fifo *queue, int32_t place) {
  return place > queue->gone &&
         machine->run->events.items[queue->events.items[place - 1]].finished == NEVER;
}

static void test_register(Machine *machine, const Instruction *at, int32_t reg, bool writes) {
  for (int32_t fifo = 0; fifo < FIFOS; fifo++) {
    Fifo *queue = &machine->fifos[fifo];
    bool is_written = queue->writers[reg] > queue->gone;
    bool is_read = writes && is_unfinished(machine, queue, queue->readers[reg]);
    if (fifo < VMEM_ADDRESSES && is_written) {
      race(machine, at, "a load has not landed", reg);
    } else if (fifo >= VALU_CLASSES && reg < VGPR_COUNT && is_memory(at->kind) &&
               (is_written || is_read)) {
      race(machine, at, "the VALU has not finished", reg);
    } else if (fifo >= DS_SOURCES && fifo < VALU_CLASSES && reg < VGPR_COUNT && is_read) {
      race(machine, at, "an access has not read its source", reg);
    } else if ((fifo == VMEM_ADDRESSES || fifo == SMEM_ADDRESSES) && is_read) {
      bool is_multi = at->flags & IN_MULTI_GROUP_MODE;
      if (is_multi && is_vmem(at->kind)) {
        finish_through(machine, fifo, queue->readers[reg]);
      } else if (is_multi || at->kind == KIND_SMEM || at->kind == KIND_FLAT) {
        race(machine, at, "an access may be replayed", reg);
      }
    }
  }
}

static void enter(Machine *machine, int32_t fifo) {
  Fifo *queue = &machine->fifos[fifo];
  Event *event = &VEC_LAST(&machine->run->events);
  VEC_PUSH(machine->arena, &queue->events, event->time);
  event->places[fifo] = queue->events.count;
  event->counts += fifo < VMEM_ADDRESSES;
  EACH_OPERAND(operand, machine, event->instruction) {
    for (int32_t reg = operand->first; reg < operand->first + operand->count; reg++) {
      queue->writers[reg] =
          operand->access & ACCESS_WRITE ? queue->events.count : queue->writers[reg];
      queue->readers[reg] =
          operand->access & ACCESS_READ ? queue->events.count : queue->readers[reg];
    }
  }
}

static void start(Machine *machine, const Instruction *instruction) {
  Kind kind = instruction->kind;
  for (int32_t counter = 0; counter < XCNT; counter++) {
    if (instruction->counters >> counter & 1) {
      bool stores = counter == ASYNCCNT && !(instruction->flags & READS_GLOBAL);
      int32_t other = counter == STORECNT && kind == KIND_SCRATCH ? SCRATCH_STORES : counter;
      enter(machine, stores ? ASYNC_STORES : other);
    }
  }
  if ((kind == KIND_SMEM || is_vmem(kind)) && !(instruction->flags & IS_PREFETCH)) {
    leave_only(machine, kind == KIND_SMEM ? VMEM_ADDRESSES : SMEM_ADDRESSES, 0);
    enter(machine, kind == KIND_SMEM ? SMEM_ADDRESSES : VMEM_ADDRESSES);
  }
  if (!(instruction->flags & IN_EXPERT_MODE)) {
    return;
  }
  if (kind == KIND_DS || kind == KIND_BUFFER) {
    enter(machine, kind == KIND_DS ? DS_SOURCES : BUFFER_SOURCES);
  } else if (is_vmem(kind)) {
    enter(machine, FLAT_SOURCES);
  } else if (is_valu_slot(kind)) {
    enter(machine, VALU_CLASSES + (((int32_t)kind - KIND_VALU) % 4));
  }
}

// Gaps --------------------------------------------------------------------------------------------

static int32_t gap_between(const Instruction *maker, const Operand *made, const Instruction *user,
                           const Operand *used) {
  bool feeds = (made->access & ACCESS_WRITE) && (used->access & ACCESS_READ);
  bool overwrites = used->access & ACCESS_WRITE;
  if (made->first >= REG_EXEC_LO || made->first >= used->first + used->count ||
      used->first >= made->first + made->count) {
    return 0;
  }
  if (maker->kind == KIND_TRANS) {
    return feeds || (overwrites && (made->access & ACCESS_READ));
  }
  if (is_matrix(maker->kind) && is_matrix(user->kind)) {
    bool is_factor = used->position != (user->flags & IS_SPARSE ? 0 : 3);
    return feeds && is_factor ? maker->matrix_gap : 0;
  }
  return maker->kind == KIND_XDL && made->position <= 3 && (feeds || overwrites)
             ? maker->matrix_gap - 1
             : 0;
}

static void test_gaps(Machine *machine, const Instruction *user) {
  for (int32_t between = 0; between < MIN(machine->slots.count, LONGEST_GAP); between++) {
    const Instruction *maker = machine->slots.items[machine->slots.count - 1 - between];
    if (maker->kind < KIND_TRANS) {
      continue;
    }
    EACH_OPERAND(made, machine, maker) {
      EACH_OPERAND(used, machine, user) {
        for (int32_t missing = gap_between(maker, made, user, used) - between; missing > 0;
             missing--) {
          race(machine, user, "a gap is too short", missing);
        }
      }
    }
  }
  int32_t last = machine->slots.count - 1;
  while ((user->flags & IS_PERMLANE) && last > 0 && machine->slots.items[last]->kind == KIND_VNOP) {
    last--;
  }
  if ((user->flags & IS_PERMLANE) && last >= 0 &&
      (machine->slots.items[last]->flags & WRITES_EXEC)) {
    race(machine, user, "exec is not ready", 0);
  }
  VEC_PUSH(machine->arena, &machine->slots, user);
}

// Running -----------------------------------------------------------------------------------------

static void execute(Machine *machine, const Instruction *instruction) {
  Run *run = machine->run;
  Kind kind = instruction->kind;
  if (kind == KIND_BANKS && machine->previous && writes_hwreg(machine->previous, HWREG_MODE)) {
    race(machine, machine->previous, "a switch is dropped", 0);
  }
  machine->previous = instruction;
  if (is_valu_slot(kind)) {
    test_gaps(machine, instruction);
  }
  if ((instruction->flags & DRAINS_XCNT) ||
      (!(instruction->flags & IN_MULTI_GROUP_MODE) && !is_memory(kind))) {
    drain_addresses(machine);
  }
  if (kind == KIND_WAIT) {
    wait(machine, instruction->waits);
  } else if (kind == KIND_BARRIER_WAIT) {
    machine->fifos[KMCNT].writers[REG_SCC] = 0;
  }
  if (kind >= KIND_WAIT || instruction->special == OP_NOP) {
    return;
  }
  EACH_OPERAND(operand, machine, instruction) {
    for (int32_t reg = operand->first; reg < operand->first + operand->count; reg++) {
      test_register(machine, instruction, reg, operand->access & ACCESS_WRITE);
    }
  }
  Event event = {instruction, compute(machine, instruction), run->events.count, .finished = NEVER,
                 .may_be_flag = may_be_flag(machine, instruction)};
  VEC_PUSH(machine->arena, &run->events, event);
  start(machine, instruction);
}

static int compare_values(const void *left, const void *right, void *events) {
  const Event *a = (const Event *)events + *(const int32_t *)left;
  const Event *b = (const Event *)events + *(const int32_t *)right;
  return a->value != b->value ? (a->value > b->value) - (a->value < b->value) : a->time - b->time;
}

static const char *run_path(Arena *arena, Simulator *simulator, const Listing *listing, Path *path,
                            Run *run) {
  Machine *machine = ZERO_ARRAY(arena, Machine, 1);
  machine->arena = arena;
  machine->listing = listing;
  machine->excused = &simulator->excused;
  machine->is_original = run == &path->original;
  machine->run = run;
  for (int32_t step = 0; step < path->blocks.count; step++) {
    machine->block = path->blocks.items[step];
    const Block *block = &listing->blocks.items[machine->block];
    for (int32_t index = block->first; index < block->first + block->count; index++) {
      if (listing->instructions.items[index].kind != KIND_DIRECTIVE) {
        execute(machine, &listing->instructions.items[index]);
      }
    }
    if (step + 1 < path->blocks.count && path->blocks.items[step + 1] != block->next) {
      drain_addresses(machine);
    }
  }
  run->by_value = NEW_ARRAY(arena, int32_t, run->events.count);
  for (int32_t time = 0; time < run->events.count; time++) {
    run->by_value[time] = time;
  }
  qsort_r(run->by_value, (size_t)run->events.count, sizeof(int32_t), compare_values,
          run->events.items);
  return machine->harm;
}

static bool hands_over(const Instruction *access) {
  return access->kind == KIND_CONTROL ||
         (access->flags & (WRITES_LDS | WRITES_GLOBAL | IS_COHERENT));
}

// Whether `later` may count on `access` having finished.
static bool may_count_on(const Instruction *later, const Event *event) {
  const Instruction *access = event->instruction;
  bool is_access = later->flags & TOUCHES_MEMORY;
  if ((is_access || later->kind == KIND_SIGNAL) && later->tokens && access->tokens &&
      !(later->tokens & access->tokens)) {
    return false;
  }
  if (is_access) {
    return (hands_over(later) || hands_over(access) || event->may_be_flag) &&
           !(later->kind == KIND_DS && access->kind == KIND_DS);
  }
  return later->kind == KIND_SIGNAL || later->kind >= KIND_CALL;
}

static const char *compare_runs(Arena *arena, const Run *was, const Run *now) {
  int32_t count = was->events.count;
  if (count != now->events.count ||
      memcmp(was->registers, now->registers, REG_SCC * sizeof(uint64_t)) != 0) {
    return "the registers end differently";
  }
  const Event **twins = NEW_ARRAY(arena, const Event *, count); // by time in `now`
  for (int32_t rank = 0; rank < count; rank++) {
    twins[now->by_value[rank]] = &was->events.items[was->by_value[rank]];
    if (twins[now->by_value[rank]]->value != now->events.items[now->by_value[rank]].value) {
      return "some instruction sees other values";
    }
  }
  for (const Event *access = now->events.items; access < now->events.items + count; access++) {
    int32_t finished = twins[access->time]->finished;
    bool matters = (access->instruction->flags & TOUCHES_MEMORY) ||
                   (access->instruction->kind == KIND_CONTROL && !access->places[KMCNT]);
    for (int32_t time = MAX(access->time - 64, 0);
         matters && finished != NEVER && time < MIN(access->finished, count); time++) {
      if (twins[time]->time >= finished && may_count_on(twins[time]->instruction, access)) {
        return arena_format(arena, "line %u has not finished at line %u", access->instruction->line,
                            now->events.items[time].instruction->line);
      }
    }
  }
  return NULL;
}

// Mostly takes the edge that has been taken least, and most loops twice.
static const FlowEdge *choose_edge(const FlowGraph *graph, int32_t node, const int32_t *taken,
                                   bool may_loop, Random *random) {
  const FlowEdge *best = NULL;
  int64_t lowest = INT64_MAX;
  bool is_free = random_percent(random, 25);
  EACH_EDGE_OUT(edge, graph, node) {
    int64_t cost = is_free ? random_below(random, 100) : taken[edge - graph->edges.items];
    if (edge->to <= node) {
      cost = may_loop && random_percent(random, 60) ? -1 : INT32_MAX;
    }
    best = cost < lowest ? edge : best;
    lowest = MIN(lowest, cost);
  }
  return best;
}

static IntVec walk(Arena *arena, const FlowGraph *graph, int32_t node, Random *random,
                   int32_t *taken, bool *is_new) {
  IntVec blocks = {0};
  int32_t *visits = ZERO_ARRAY(arena, int32_t, graph->nodes.count);
  while (node != SPS_NONE && visits[node]++ < MOST_VISITS) {
    VEC_PUSH(arena, &blocks, graph->nodes.items[node].block);
    const FlowEdge *edge = choose_edge(graph, node, taken, visits[node] == 1, random);
    *is_new |= edge && taken[edge - graph->edges.items]++ == 0;
    node = edge ? edge->to : SPS_NONE;
  }
  return blocks;
}

Simulator *create_simulator(Arena *arena, const Listing *original) {
  const FlowGraph *graph = &original->graph;
  Simulator *simulator = ZERO_ARRAY(arena, Simulator, 1);
  simulator->excused.arena = arena;
  int32_t *taken = ZERO_ARRAY(arena, int32_t, graph->edges.count + 1);
  Random random = {1};
  for (int32_t root = 0; root < graph->nodes.count; root++) {
    for (int32_t index = 0; graph->nodes.items[root].is_root && index < PATHS_PER_FUNCTION;
         index++) {
      bool is_new = index == 0;
      // Any path can show a race of the original.
      Path path = {.blocks = walk(arena, graph, root, &random, taken, &is_new)};
      (void)run_path(arena, simulator, original, &path, &path.original);
      if (is_new) {
        VEC_PUSH(arena, &simulator->paths, path);
      }
    }
  }
  return simulator;
}

static bool passes_through(const Path *path, int32_t block) {
  for (int32_t step = 0; step < path->blocks.count; step++) {
    if (path->blocks.items[step] == block) {
      return true;
    }
  }
  return false;
}

const char *find_harm(Arena *arena, Simulator *simulator, const Listing *changed, int32_t block) {
  const char *harm = NULL;
  int32_t tried = 0;
  for (int32_t index = 0; index < simulator->paths.count && tried < PATHS_TRIED && !harm; index++) {
    Path *path = &simulator->paths.items[index];
    if (passes_through(path, block)) {
      Run *run = ZERO_ARRAY(arena, Run, 1);
      harm = run_path(arena, simulator, changed, path, run);
      harm = harm ? harm : compare_runs(arena, &path->original, run);
      tried++;
    }
  }
  return harm;
}
