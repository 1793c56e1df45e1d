// setmaxnreg, and the allocation of tensor memory.
#include "targets/nvidia/ptx/machine.h"

enum { MOST_REGISTERS = 255, REGISTERS_BY_QUARTER = 16384, MOST_THREADS_BY_SM = 2048 };

// What ptxas gives each thread at the start, if the kernel asks for more; 0 if nothing bounds it.
// Warps are spread over the four register files of an SM, and get registers in eights.
static uint32_t register_limit(const Kernel *kernel) {
  uint32_t threads = kernel->block[0] ? (uint32_t)volume(kernel->block) : kernel->most_threads;
  uint32_t stated = kernel->most_registers <= MOST_REGISTERS ? kernel->most_registers : 0;
  uint64_t warps = (threads + 31ULL) / 32 * kernel->least_blocks;
  warps = warps * 32 <= MOST_THREADS_BY_SM ? warps : 0;
  warps = warps == 0 && stated == 0 ? (threads + 31) / 32 : warps;
  uint32_t limit = stated || !kernel->most_registers ? stated : MOST_REGISTERS;
  if (warps != 0) {
    uint32_t share = (uint32_t)(REGISTERS_BY_QUARTER / ((warps + 3) / 4 * 32)) / 8 * 8;
    limit = MAX(MIN(share, limit ? limit : MOST_REGISTERS), 1);
  }
  return limit;
}

void settle_entry_registers(Kernel *kernel, Launch *launch) {
  uint32_t limit = round_up(launch->registers ? launch->registers : register_limit(kernel), 8);
  bool can_block = false;
  for (int32_t pc = 0; pc < kernel->code.count; pc++) {
    const Instruction *instruction = &kernel->code.items[pc];
    can_block |=
        instruction->op == OP_SET_REGISTERS && (instruction->operands[0].kind != OPERAND_NUMBER ||
                                                (uint64_t)instruction->operands[0].value > limit);
  }
  for (int32_t pc = 0; !can_block && pc < kernel->code.count; pc++) {
    Op *op = &kernel->code.items[pc].op;
    *op = *op == OP_SET_REGISTERS ? OP_ALIGNED : *op;
  }
  launch->registers = can_block ? limit : 0;
}

static EventKind kind_of(const Instruction *instruction) {
  if (instruction->op == OP_SET_REGISTERS) {
    return span_find(instruction->name, ".inc") ? EVENT_RAISE_REGISTERS : EVENT_LOWER_REGISTERS;
  }
  if (instruction->op == OP_RELINQUISH) {
    return EVENT_RELINQUISH;
  }
  return instruction->op == OP_ALLOCATE ? EVENT_ALLOCATE : EVENT_DEALLOCATE;
}

void run_resource(const Step *step) {
  const Instruction *instruction = step->instruction;
  bool is_pair = instruction->flags & FLAG_PAIR;
  Value room;
  const Value *count = instruction->argument_count == 0
                           ? set_known(&room, 0)
                           : read_argument(step, instruction->argument_count - 1, &room);
  if (!require_known(step, count, "this count") || (is_pair && !require_cluster(step))) {
    return;
  }
  if (instruction->op == OP_SET_REGISTERS && step->machine->launch->registers == 0) {
    stop_warp(step, (Doubt){DOUBT_VALUE,
                            .what = "whether this blocks",
                            {CAUSE_REGISTERS, step->pc, 0},
                            SPS_NONE});
  } else if (alike_lanes(count, step->lanes) != step->lanes) {
    stop_warp(step, (Doubt){DOUBT_DIVERGED, .other = step->pc});
  } else {
    log_event(step, (WarpEvent){(uint16_t)kind_of(instruction), is_pair ? EVENT_PAIR : 0,
                                .value = (int32_t)lane_bits(count, first_lane(step->lanes))});
  }
  if (instruction->op == OP_ALLOCATE) {
    clobber_argument(step, 0, instruction->size, own_result(step));
  }
}
