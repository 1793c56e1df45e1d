// Reading operands and writing results.
#include "support/random.h"
#include "targets/nvidia/ptx/machine.h"

static uint32_t coordinate(uint32_t number, const uint32_t shape[3], int64_t axis) {
  for (int64_t lower = 0; lower < axis; lower++) {
    number /= shape[lower];
  }
  return number % shape[axis];
}

static uint32_t lane_special(const Step *step, const Operand *operand, uint32_t lane) {
  uint32_t bit = 1U << lane;
  switch (operand->index) {
  case SPECIAL_TID:
    return coordinate((step->warp->log->number * 32) + lane, step->machine->launch->block,
                      operand->value);
  case SPECIAL_WARPID:
    return step->warp->log->number;
  case SPECIAL_LANEMASK_EQ:
    return bit;
  case SPECIAL_LANEMASK_LT:
    return bit - 1;
  case SPECIAL_LANEMASK_LE:
    return bit | (bit - 1);
  case SPECIAL_LANEMASK_GT:
    return ~(bit | (bit - 1));
  case SPECIAL_LANEMASK_GE:
    return ~(bit - 1);
  default:
    return lane;
  }
}

static CauseKind missing_for(const Machine *machine, Special special) {
  const Launch *launch = machine->launch;
  if (special >= SPECIAL_CLUSTERID && launch->cluster[0] == 0) {
    return CAUSE_CLUSTER;
  }
  bool needs_place = special == SPECIAL_CTAID || special == SPECIAL_CLUSTERID;
  bool needs_shape = special == SPECIAL_NCTAID || special == SPECIAL_NCLUSTERID;
  return (needs_place && !machine->corner) || (needs_shape && launch->grid[0] == 0) ? CAUSE_GRID
                                                                                    : CAUSE_UNSET;
}

static uint32_t block_special(const Step *step, const Operand *operand) {
  const Machine *machine = step->machine;
  const Launch *launch = machine->launch;
  int64_t axis = operand->value;
  uint32_t rank = step->warp->log->rank;
  uint32_t in_cluster = rank == 0 ? 0 : coordinate(rank, launch->cluster, axis);
  switch (operand->index) {
  case SPECIAL_NTID:
    return launch->block[axis];
  case SPECIAL_CTAID:
    return machine->corner[axis] + in_cluster;
  case SPECIAL_NCTAID:
    return launch->grid[axis];
  case SPECIAL_CLUSTERID:
    return machine->corner[axis] / launch->cluster[axis];
  case SPECIAL_NCLUSTERID:
    return launch->grid[axis] / launch->cluster[axis];
  case SPECIAL_CLUSTER_CTAID:
    return in_cluster;
  case SPECIAL_CLUSTER_NCTAID:
    return launch->cluster[axis];
  case SPECIAL_CLUSTER_RANK:
    return rank;
  default:
    return (uint32_t)machine->rank_count;
  }
}

static const Value *read_special(const Step *step, const Operand *operand, Value *room) {
  if (operand->index == SPECIAL_TID || operand->index >= SPECIAL_LANEID) {
    set_varied(room);
    for (uint32_t lane = 0; lane < 32; lane++) {
      set_lane(room, lane, lane_special(step, operand, lane), true);
    }
    return room;
  }
  CauseKind missing = missing_for(step->machine, (Special)operand->index);
  if (missing == CAUSE_UNSET) {
    return set_known(room, block_special(step, operand));
  }
  uint64_t name = (uint64_t)step->warp->log->rank << 48 | operand->value << 40 | operand->index;
  return set_from_launch(room, mix_bits(~name), (Cause){missing, step->pc, 0});
}

uint64_t new_value_name(Machine *machine) { return mix_bits(++machine->names_made << 24); }

static const Value *read_register(const Step *step, const Operand *operand, Value *room) {
  int32_t slot = step->machine->slice->slots[operand->index];
  if (slot == SPS_NONE) {
    return set_unknown(room, 0, own_result(step));
  }
  const Value *value = &step->warp->registers[slot];
  if (!operand->negated && operand->value == 0) {
    return value;
  }
  memcpy(room, value, offsetof(Value, bits));
  room->polled = operand->negated ? value->polled : 0;
  FOR_EACH_BIT(lane, value->uniform ? 1 : ALL_LANES) {
    uint64_t flip = (value->polled >> lane & 1) ? polled_bits(0, 1, 1) : 1;
    room->bits[lane] =
        operand->negated ? value->bits[lane] ^ flip : value->bits[lane] + (uint64_t)operand->value;
  }
  return room;
}

const Value *read_ptx_operand(const Step *step, const Operand *operand, Value *room) {
  switch (operand->kind) {
  case OPERAND_REGISTER:
    return read_register(step, operand, room);
  case OPERAND_NUMBER:
    return set_known(room, operand->negated ? !operand->value : (uint64_t)operand->value);
  case OPERAND_SHARED:
    return set_known(room, ((uint64_t)step->warp->log->rank << 24) + (uint64_t)operand->value);
  case OPERAND_SPECIAL:
    return read_special(step, operand, room);
  default:
    return set_unknown(room,
                       operand->value ? (uint64_t)operand->value : new_value_name(step->machine),
                       own_result(step));
  }
}

const Value *read_argument(const Step *step, int index, Value *room) {
  return read_ptx_operand(step, argument(step->instruction, index), room);
}

const Value *require_known(const Step *step, const Value *value, const char *what) {
  if ((step->lanes & ~value->known) == 0) {
    return value;
  }
  stop_warp(step, (Doubt){DOUBT_VALUE, .what = what, value->cause, SPS_NONE});
  return NULL;
}

Guard read_guard(const Step *step) {
  if (step->instruction->guard.kind == OPERAND_SINK) {
    return (Guard){.passing = step->lanes};
  }
  Value room;
  const Value *value = read_ptx_operand(step, &step->instruction->guard, &room);
  uint32_t passing = -(uint32_t)(lane_bits(value, first_lane(step->lanes)) & 1);
  if (!value->uniform) {
    passing = 0;
    FOR_EACH_BIT(lane, step->lanes) { passing |= (uint32_t)(value->bits[lane] & 1) << lane; }
  }
  return (Guard){passing & value->known & step->lanes, step->lanes & ~value->known, value->cause};
}

// Lanes agree on what they compute alike from the launch. What they load may differ.
bool may_strand_lanes(const Step *step) {
  Value room;
  const Value *guard = read_ptx_operand(step, &step->instruction->guard, &room);
  bool agree = step->instruction->op != OP_SWITCH && guard->is_from_launch &&
               alike_lanes(guard, step->lanes) == step->lanes;
  return !agree && can_strand_lanes(step->machine->facts, step->pc);
}

static void collapse_if_alike(Value *value, uint32_t live) {
  uint32_t first = first_lane(live);
  uint32_t known = -(value->known >> first & 1);
  uint32_t polled = -(value->polled >> first & 1);
  if (((value->known ^ known) | (value->polled ^ polled)) & live) {
    return;
  }
  FOR_EACH_BIT(lane, live) {
    if (value->bits[lane] != value->bits[first]) {
      return;
    }
  }
  value->bits[0] = value->bits[first];
  value->known = known;
  value->polled = polled;
  value->uniform = true;
}

static void write_slot(const Step *step, int32_t slot, const Value *value) {
  Value *target = &step->warp->registers[slot];
  uint32_t lanes = step->lanes;
  if (value->uniform && lanes == step->warp->live) {
    memmove(target, value, offsetof(Value, bits) + sizeof(uint64_t));
    return;
  }
  for (int lane = 1; target->uniform && lane < 32; lane++) {
    target->bits[lane] = target->bits[0];
  }
  target->uniform = false;
  target->is_from_launch = is_known_or_from_launch(value, lanes) &&
                           is_known_or_from_launch(target, step->warp->live & ~lanes);
  FOR_EACH_BIT(lane, lanes) { target->bits[lane] = lane_bits(value, lane); }
  target->known = (target->known & ~lanes) | (value->known & lanes);
  target->polled = (target->polled & ~lanes) | (value->polled & lanes);
  target->cause = (lanes & ~value->known) ? value->cause : target->cause;
  collapse_if_alike(target, step->warp->live);
}

static int32_t result_slot(const Step *step, int index) {
  const Operand *operand = &step->instruction->operands[index];
  return index < step->instruction->result_count && operand->kind == OPERAND_REGISTER
             ? step->machine->slice->slots[operand->index]
             : SPS_NONE;
}

void write_ptx_result(const Step *step, int index, const Value *value) {
  int32_t slot = result_slot(step, index);
  if (slot != SPS_NONE) {
    write_slot(step, slot, value);
  }
}

void forget_slot(const Step *step, int32_t slot, Cause cause) {
  Value unknown;
  write_slot(step, slot, set_unknown(&unknown, new_value_name(step->machine), cause));
}

void forget_results(const Step *step, Cause cause) {
  int count = step->machine->slice->yields[step->pc] ? step->instruction->result_count : 0;
  for (int index = 0; index < count; index++) {
    int32_t slot = result_slot(step, index);
    if (slot != SPS_NONE) {
      forget_slot(step, slot, cause);
    }
  }
}

void run_arithmetic(const Step *step) {
  const Instruction *instruction = step->instruction;
  Value rooms[MAX_SOURCES];
  Value results[MAX_SOURCES];
  const Value *sources[MAX_SOURCES] = {NULL};
  int first = instruction->result_count;
  for (int i = 0; i < MAX_SOURCES && first + i < operand_count(instruction); i++) {
    sources[i] = read_ptx_operand(step, &instruction->operands[first + i], &rooms[i]);
  }
  for (int index = 0; index < first; index++) {
    evaluate_lanes(instruction, step->pc, index, sources, step->lanes, &results[index]);
  }
  for (int index = 0; index < first; index++) {
    write_ptx_result(step, index, &results[index]);
  }
}

static void load_param_element(const Step *step, int index, uint32_t offset) {
  const Instruction *instruction = step->instruction;
  const Given *given = find_given(&step->machine->launch->params, offset);
  Value value;
  if (given) {
    set_known(&value, extend(given->value, instruction->types[0]));
  } else {
    set_from_launch(&value, param_name(offset), (Cause){CAUSE_PARAM, step->pc, offset});
  }
  write_ptx_result(step, index, &value);
}

void load_param(const Step *step) {
  Value room;
  const Value *address = read_argument(step, 1, &room);
  if (!address->uniform || !address->known) {
    forget_results(step, (step->lanes & ~address->known) ? address->cause : own_result(step));
    return;
  }
  uint32_t offset = (uint32_t)address->bits[0];
  for (int index = 0; index < step->instruction->result_count; index++) {
    load_param_element(step, index, offset + (index * step->instruction->types[0].bits / 8));
  }
}

void apply_override(const Step *step) {
  int32_t number = step->machine->override_numbers[step->pc];
  if (number == SPS_NONE) {
    return;
  }
  const Override *override = &step->machine->launch->overrides.items[number];
  uint32_t *uses = &step->warp->override_uses[number * 32];
  Value value;
  set_varied(&value);
  FOR_EACH_BIT(lane, step->lanes) {
    uint32_t last = override->values.count - 1U;
    uint32_t index = override->by_thread ? (step->warp->log->number * 32) + lane : uses[lane];
    uses[lane] += uses[lane] < last;
    set_lane(&value, lane, override->values.items[MIN(index, last)], true);
  }
  for (int index = 0; index < step->instruction->result_count; index++) {
    write_ptx_result(step, index, &value);
  }
}
