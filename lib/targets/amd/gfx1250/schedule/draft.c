#include "targets/amd/gfx1250/schedule/draft.h"

static const Instruction VNOP = {.kind = KIND_VNOP};

static void number_queued(Draft *draft) {
  const Region *region = draft->region;
  VEC_RESERVE(draft->arena, &draft->written_place, 2 * region->nodes.count);
  for (int queue = 0; queue < DATA_QUEUE_COUNT; queue++) {
    const IntVec *queued = &region->queued[queue];
    VEC_RESERVE(draft->arena, &draft->new_place[queue], queued->count);
    for (int32_t i = 0; i < queued->count; i++) {
      draft->written_place.items[2 * queued->items[i] + (queue == QUEUE_DS)] = i;
    }
  }
}

void draft_begin(Draft *draft, const Region *region) {
  draft->region = region;
  draft->steps.count = 0;
  draft->banks = region->first->banks;
  draft->banks_used = UINT8_MAX;
  draft->last_switch = SPS_NONE;
  draft->run_is_closed = true;
  memset(draft->last_wait, 0, sizeof draft->last_wait);
  restore_snapshot(draft->machine, &region->entry);
  number_queued(draft);
}

static void add_node_demand(const Draft *draft, int32_t node, Demand *demand) {
  const Node *item = &draft->region->nodes.items[node];
  add_demand(draft->machine, item->instruction, demand);
  for (int32_t i = 0; i < item->need_count; i++) {
    Need need = draft->region->needs.items[item->first_need + i];
    int32_t index = need.place - INHERITED - 1;
    demand_place(demand, draft->machine, need.queue,
                 index < 0 ? need.place : draft->new_place[need.queue].items[index]);
  }
}

// A run waits once, before its first access. LDS stores still wait each for its own load.
void draft_demand(const Draft *draft, int32_t node, Demand *demand) {
  demand->result = 0;
  demand->queues = 0;
  const Node *item = &draft->region->nodes.items[node];
  const Node *leader = item->is_misled ? &draft->region->nodes.items[item->leader] : item;
  bool is_lds = leader->instruction->kind == KIND_DS;
  if (leader->followers > 0 && (!is_lds || (leader->instruction->flags & IN_EXPERT_MODE))) {
    for (int32_t i = 0; i <= leader->followers; i++) {
      add_node_demand(draft, item->leader + i, demand);
    }
    demand->queues &= is_lds ? VALU_QUEUES : UINT32_MAX;
  }
  add_node_demand(draft, node, demand);
}

static Step *add_step(Draft *draft, StepKind kind, int32_t value) {
  VEC_PUSH(draft->arena, &draft->steps, (Step){.kind = (uint8_t)kind, .value = value});
  return &VEC_LAST(&draft->steps);
}

// Waits -------------------------------------------------------------------------------------------

// Whether one instruction can hold both waits.
static bool can_join(const Step *step, Counter counter) {
  if (step->kind != STEP_WAIT) {
    return false;
  }
  bool on_vmem = step->waits[LOADCNT] != NO_WAIT || step->waits[STORECNT] != NO_WAIT;
  return step->waits[counter] != NO_WAIT || (counter == DSCNT && on_vmem) ||
         (counter == VA_VDST && step->waits[VM_VSRC] != NO_WAIT);
}

static void add_wait(Draft *draft, Counter counter, int32_t count) {
  if (draft->steps.count == 0 || !can_join(&VEC_LAST(&draft->steps), counter)) {
    memset(add_step(draft, STEP_WAIT, 0)->waits, NO_WAIT, COUNTER_COUNT);
    draft->machine->clock++;
  }
  uint8_t *slot = &VEC_LAST(&draft->steps).waits[counter];
  *slot = (uint8_t)MIN(*slot, count);
  machine_wait(draft->machine, counter, count);
}

static bool has_company(const Machine *machine, int queue, uint32_t queues) {
  FOR_EACH_BIT(other, queues & ~(1U << queue)) {
    if (is_pending(machine, (int)other)) {
      return true;
    }
  }
  return false;
}

// Where classes that complete out of order share a counter, only 0 is beyond doubt.
static int32_t largest_count(const Machine *machine, int queue) {
  switch (COUNTER_OF[queue]) {
  case KMCNT:
  case STORECNT:
    return 0;
  case XCNT:
    return queue == QUEUE_SMEM_ADDRESS || is_pending(machine, QUEUE_SMEM_ADDRESS) ? 0 : MAX_WAIT;
  case VA_VDST:
    return has_company(machine, queue, VALU_QUEUES) ? 0 : MAX_VA_VDST_WAIT;
  case VM_VSRC:
    return has_company(machine, queue, SOURCE_QUEUES) ? 0 : MAX_VM_VSRC_WAIT;
  default:
    return MAX_WAIT;
  }
}

// The queue's last wait can cover this operation too, if that had finished by then.
static bool tighten_last_wait(Draft *draft, int queue, int32_t place) {
  const PastWait *wait = &draft->last_wait[queue];
  if (place > wait->issued || finish_of(draft->machine, queue, place) > wait->cycle) {
    return false;
  }
  draft->steps.items[wait->step].waits[COUNTER_OF[queue]] = (uint8_t)(wait->issued - place);
  draft->machine->done[queue] = place;
  return true;
}

static void await(Draft *draft, int queue, int32_t place) {
  Machine *machine = draft->machine;
  if (place <= machine->done[queue] || tighten_last_wait(draft, queue, place)) {
    return;
  }
  int32_t count = MIN(machine->issued[queue] - place, largest_count(machine, queue));
  add_wait(draft, (Counter)COUNTER_OF[queue], count);
  if (queue == QUEUE_LOAD || queue == QUEUE_DS || queue == QUEUE_VMEM_ADDRESS) {
    draft->last_wait[queue] =
        (PastWait){draft->steps.count - 1, machine->issued[queue], machine->clock};
  }
}

// The padding comes first, where it hides in the stall of a wait.
static void meet(Draft *draft, const Demand *demand) {
  Machine *machine = draft->machine;
  if (demand->queues >> QUEUE_SLOTS & 1) {
    while (machine->issued[QUEUE_SLOTS] < demand->place[QUEUE_SLOTS]) {
      add_step(draft, STEP_VNOP, 0);
      machine_issue(machine, &VNOP, 0);
    }
  }
  FOR_EACH_BIT(queue, demand->queues & ~(1U << QUEUE_SLOTS)) {
    await(draft, (int)queue, demand->place[queue]);
  }
}

// Single-group xcnt: an unbroken run of accesses is replayed as a whole ---------------------------

static bool in_run(const Draft *draft) {
  return !(draft->region->first->flags & IN_MULTI_GROUP_MODE) &&
         (is_pending(draft->machine, QUEUE_VMEM_ADDRESS) ||
          is_pending(draft->machine, QUEUE_SMEM_ADDRESS));
}

// Such a load cannot share a run.
static bool overwrites_own_source(const Listing *listing, const Instruction *instruction) {
  if (instruction->kind != KIND_SMEM && instruction->kind != KIND_FLAT) {
    return false;
  }
  const Operand *operands = operands_of(listing, instruction);
  for (int i = 1; i < instruction->operand_count; i++) {
    if ((operands->access & ACCESS_WRITE) &&
        operands[i].first < operands->first + operands->count &&
        operands->first < operands[i].first + operands[i].count) {
      return true;
    }
  }
  return false;
}

static void separate_runs(Draft *draft, const Instruction *instruction, const Demand *demand) {
  if (instruction->kind == KIND_SMEM || is_vmem(instruction->kind)) {
    bool alone = overwrites_own_source(draft->region->listing, instruction);
    if ((alone || draft->run_is_closed || (demand->queues & ADDRESS_QUEUES)) && in_run(draft)) {
      add_wait(draft, XCNT, 0);
    }
    draft->run_is_closed = alone;
  }
}

// Banks -------------------------------------------------------------------------------------------

static void add_switch(Draft *draft) {
  if (in_run(draft)) {
    add_wait(draft, XCNT, 0);
  }
  if (draft->steps.count == 0 && draft->region->after_mode_write) {
    add_step(draft, STEP_SNOP, 0);
    draft->machine->clock++;
  }
  add_step(draft, STEP_BANKS, 0);
  draft->machine->clock++;
  draft->last_switch = draft->steps.count - 1;
  draft->banks_used = 0;
}

static void use_banks(Draft *draft, uint8_t banks, uint8_t used) {
  uint8_t wrong = (draft->banks ^ banks) & used;
  if (wrong & draft->banks_used) {
    add_switch(draft);
  }
  if (wrong) {
    draft->banks ^= wrong;
    draft->steps.items[draft->last_switch].value = draft->banks;
  }
  draft->banks_used |= used;
}

void draft_add(Draft *draft, int32_t node, const Demand *demand) {
  const Instruction *instruction = draft->region->nodes.items[node].instruction;
  Machine *machine = draft->machine;
  separate_runs(draft, instruction, demand);
  use_banks(draft, instruction->banks, instruction->banks_used);
  meet(draft, demand);
  int32_t result = demand->result;
  const Node *nodes = draft->region->nodes.items;
  if (nodes[nodes[node].leader].followers > 0) {
    result = result_cycle(machine, instruction);
  }
  add_step(draft, STEP_NODE, node)->stalls =
      result > start_of(machine, instruction, machine->clock);
  machine_issue(machine, instruction, result);
  FOR_EACH_BIT(queue, instruction->counters ? data_queues(instruction) : 0) {
    int32_t index = draft->written_place.items[2 * node + (queue == QUEUE_DS)];
    draft->new_place[queue].items[index] = machine->issued[queue];
  }
}

Timing draft_end(Draft *draft) {
  const Region *region = draft->region;
  use_banks(draft, region->end[-1].banks_after, UINT8_MAX);
  Demand demand = {0};
  for (int queue = 0; queue < DATA_QUEUE_COUNT; queue++) {
    demand_place(&demand, draft->machine, queue, region->written->done[queue]);
  }
  if (!region->ends_wave) {
    demand_no_worse(draft->machine, region->written, &demand);
  }
  meet(draft, &demand);
  if (in_run(draft) && !region->ends_wave) { // what follows may not expect to be part of a run
    add_wait(draft, XCNT, 0);
  }
  return machine_timing(draft->machine);
}
