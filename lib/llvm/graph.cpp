#include "graph.h"

#include "amdgpu.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace splitsched {

GraphBuilder::GraphBuilder(const MachineSchedContext &context, const TargetSchedModel &schedule,
                           Registers &known, Library &target, bool with_names)
    : pass(context), model(schedule), register_info(*pass.MF->getSubtarget().getRegisterInfo()),
      registers(known), library(target), is_named(with_names), is_gpu(amdgpu::is_target(*pass.MF)),
      units(model.getNumProcResourceKinds(), SPS_NONE), memory(pass),
      first_tokens(pass.MF->getRegInfo().getNumVirtRegs()) {
  library.note(sps_set_issue_width(library.program, std::max(model.getIssueWidth(), 1U)));
  run_costs.resize(units.size());
  for (unsigned resource = 1; is_gpu && resource < units.size(); resource++) {
    run_costs[resource] = amdgpu::run_cost(*pass.MF, model.getProcResource(resource)->Name);
  }
}

bool GraphBuilder::build(const Region &next, size_t index,
                         std::vector<MachineInstr *> instructions) {
  region = &next;
  has_groups = false;
  is_regular = true;
  library.clear();
  memory.clear();
  fences.clear();
  physical.clear();
  owners.clear();
  touched_live_in.clear();
  contents = {std::move(instructions), {}, {}, {}};
  contents.ranges.reserve(2 * contents.instructions.size());
  contents.reads.reserve(4 * contents.instructions.size());
  add_classes();
  for (node = 0; static_cast<size_t>(node) < contents.instructions.size(); node++) {
    add_instruction(*contents.instructions[node]);
  }
  add_passers(index);
  return is_regular;
}

void GraphBuilder::add_instruction(const MachineInstr &instruction) {
  sps_node_init(&info);
  reads.clear();
  writes.clear();
  predecessors.clear();
  // A physical register's reads come before its writes.
  for (bool is_write : {false, true}) {
    for (const MachineOperand &operand : instruction.operands()) {
      if (operand.isRegMask()) {
        info.flags |= SPS_IMMOVABLE;
      } else if (operand.isReg() && operand.isDef() == is_write && operand.getReg().isValid()) {
        operand.getReg().isVirtual() ? add_virtual(operand) : add_physical(operand);
      }
    }
  }
  if (instruction.isBundled()) {
    is_regular &= instruction.isBundle(); // else its operands do not speak for the bundle
    info.flags |= SPS_IMMOVABLE;
  }
  memory.add(instruction, node, predecessors);
  add_cost(instruction);
  add_role(instruction);
  add_node(instruction);
}

void GraphBuilder::add_virtual(const MachineOperand &operand) {
  if (operand.isUse() && !operand.readsReg()) {
    return;
  }
  LiveInterval &interval = pass.LIS->getInterval(operand.getReg());
  sps_token token = first_token(interval);
  auto touch = [&](LiveRange &range, bool is_read) {
    if (is_read) {
      reads.push_back(token);
      contents.reads.push_back({node, &range});
    }
    if (operand.isDef()) {
      writes.push_back(token);
    }
  };
  if (!interval.hasSubRanges()) {
    touch(interval, operand.readsReg());
    return;
  }
  LaneBitmask lanes = operand.getSubReg()
                          ? register_info.getSubRegIndexLaneMask(operand.getSubReg())
                          : LaneBitmask::getAll();
  for (LiveInterval::SubRange &subrange : interval.subranges()) {
    if ((subrange.LaneMask & lanes).any()) {
      touch(subrange, operand.isUse());
      is_regular &= operand.isUse() || (subrange.LaneMask & ~lanes).none();
    }
    token++;
  }
}

void GraphBuilder::add_physical(const MachineOperand &operand) {
  MCRegister reg = operand.getReg();
  if (operand.isDef() && register_info.isConstantPhysReg(reg)) {
    return;
  }
  const MachineRegisterInfo &function_registers = pass.MF->getRegInfo();
  bool is_reserved = function_registers.isReserved(reg);
  bool is_dead = operand.isDead() && !is_reserved;
  // Holding an allocatable register for longer can leave the allocator with no way out.
  bool is_allocatable = !is_reserved && register_info.isInAllocatableClass(reg);
  bool is_held = is_allocatable && !is_dead;
  bool is_condition = is_gpu && amdgpu::is_condition_register(register_info, reg);
  has_pins |= is_allocatable && !is_condition && operand.getParent()->isInlineAsm();
  for (MCRegUnit unit : register_info.regunits(reg)) {
    auto [entry, is_new] = physical.try_emplace(unit);
    UnitHazards &hazards = entry->second;
    if (is_held && (!is_condition || (operand.isUse() && !hazards.was_written()))) {
      info.flags |= SPS_IMMOVABLE;
    }
    operand.isDef() ? hazards.write(node, is_dead, predecessors) : hazards.read(node, predecessors);
    if (LiveRange *range = pass.LIS->getCachedRegUnit(unit)) {
      if (is_new) {
        contents.ranges.push_back(range);
      }
      if (operand.readsReg() && !is_reserved) {
        contents.reads.push_back({node, range});
      }
    }
  }
}

// A node has one unit: of the resources that it uses, the one that limits its throughput most.
void GraphBuilder::add_cost(const MachineInstr &instruction) {
  if (!writes.empty() || !instruction.all_defs().empty()) {
    info.latency = model.computeInstrLatency(&instruction);
  }
  const MCSchedClassDesc *costs =
      model.hasInstrSchedModel() ? model.resolveSchedClass(&instruction) : nullptr;
  if (!costs || !costs->isValid()) {
    return;
  }
  unsigned resource = 0;
  unsigned heaviest = model.getMicroOpFactor(); // what the issue width already enforces
  for (const MCWriteProcResEntry &entry :
       make_range(model.getWriteProcResBegin(costs), model.getWriteProcResEnd(costs))) {
    unsigned busy = entry.ReleaseAtCycle - entry.AcquireAtCycle;
    unsigned weight = busy * model.getResourceFactor(entry.ProcResourceIdx);
    if (weight > heaviest || run_costs[entry.ProcResourceIdx]) {
      heaviest = weight;
      resource = entry.ProcResourceIdx;
      info.busy = busy;
    }
  }
  if (resource != 0) {
    set_unit(instruction, resource);
  }
}

void GraphBuilder::set_unit(const MachineInstr &instruction, unsigned resource) {
  const MCProcResourceDesc &description = *model.getProcResource(resource);
  bool is_store = is_gpu && instruction.mayStore() && !instruction.mayLoad() &&
                  amdgpu::is_vector_memory(description.Name);
  sps_unit &unit = is_store ? store_unit : units[resource];
  if (unit == SPS_NONE) {
    library.note(sps_add_unit(library.program, is_store ? "stores" : description.Name,
                              description.NumUnits, &unit));
  }
  info.unit = unit;
  if (run_costs[resource]) {
    library.note(sps_set_run_cost(library.program, unit,
                                  is_store ? amdgpu::STORE_RUN_COST : run_costs[resource]));
  }
}

void GraphBuilder::add_role(const MachineInstr &instruction) {
  if (!is_gpu) {
    return;
  }
  amdgpu::Special special = amdgpu::classify(instruction);
  if (special.is_barrier()) {
    bool is_signal = special.role == amdgpu::Role::Signal;
    info.kind = is_signal ? SPS_SIGNAL : SPS_WAIT;
    info.latency = is_signal ? amdgpu::SIGNAL_LATENCY : 1U;
    info.flags |= SPS_HAS_ID;
    info.id = special.id;
  }
  fences.add(ArrayRef(contents.instructions).take_front(node + 1),
             special.role == amdgpu::Role::SchedulingFence, predecessors);
  has_groups |= special.role == amdgpu::Role::GroupBarrier;
  has_strategy |= special.role == amdgpu::Role::Strategy;
}

void GraphBuilder::add_node(const MachineInstr &instruction) {
  std::string name;
  if (is_named) {
    name = "n" + std::to_string(node);
    info.name = name.c_str();
    info.operation = model.getInstrInfo()->getName(instruction.getOpcode()).data();
  }
  info.reads = reads.data();
  info.read_count = static_cast<uint32_t>(reads.size());
  info.writes = writes.data();
  info.write_count = static_cast<uint32_t>(writes.size());
  library.note(sps_add_node(library.program, &info, nullptr));
  for (auto [from, delay] : predecessors) {
    if (from != node) {
      library.note(sps_add_edge(library.program, from, node, delay));
    }
  }
}

sps_token GraphBuilder::first_token(LiveInterval &interval) {
  Register reg = interval.reg();
  sps_token &first = first_tokens[reg.virtRegIndex()];
  if (static_cast<size_t>(first) < owners.size() && owners[first] == reg) {
    return first;
  }
  first = static_cast<sps_token>(owners.size());
  if (!interval.hasSubRanges()) {
    add_token(interval, reg, LaneBitmask::getAll());
    return first;
  }
  contents.split.push_back(&interval);
  for (LiveInterval::SubRange &subrange : interval.subranges()) {
    add_token(subrange, reg, subrange.LaneMask);
  }
  for (SlotIndex slot : {region->first_slot, region->last_slot}) {
    is_regular &=
        interval.liveAt(slot) ==
        any_of(interval.subranges(), [&](const LiveRange &lanes) { return lanes.liveAt(slot); });
  }
  return first;
}

void GraphBuilder::add_token(LiveRange &range, Register reg, LaneBitmask lanes) {
  std::string name;
  if (is_named) {
    name = "r" + std::to_string(reg.virtRegIndex());
    name += lanes.all() ? "" : "." + utohexstr(lanes.getAsInteger(), true);
  }
  sps_token token = SPS_NONE;
  library.note(sps_add_token(library.program, is_named ? name.c_str() : nullptr, &token));
  owners.push_back(reg);
  contents.ranges.push_back(&range);
  auto [register_class, size] = registers.room_of(reg, lanes);
  if (register_class == SPS_NONE) {
    return;
  }
  add_classes();
  library.note(sps_set_token_class(library.program, token, register_class, size));
  if (range.liveAt(region->first_slot)) {
    touched_live_in[register_class] += static_cast<int>(size);
  }
  if (range.liveAt(region->last_slot)) {
    library.note(sps_add_live(library.program, 0, SPS_LIVE_OUT, token));
  }
}

void GraphBuilder::add_classes() {
  while (touched_live_in.size() < registers.classes.size()) {
    const Registers::Class &added = registers.classes[touched_live_in.size()];
    library.note(sps_add_class(library.program, added.name, added.limit(), nullptr));
    touched_live_in.push_back(0);
  }
}

// One token stands for all of a class's registers that are live through the region, untouched.
void GraphBuilder::add_passers(size_t index) {
  for (auto [register_class, touched] : enumerate(touched_live_in)) {
    const Registers::Class &known = registers.classes[register_class];
    int size = known.live_in[index] - touched;
    if (size > 0) {
      std::string name = is_named ? std::string("other.") + known.name : "";
      sps_token token = SPS_NONE;
      library.note(sps_add_token(library.program, is_named ? name.c_str() : nullptr, &token));
      library.note(sps_set_token_class(library.program, token,
                                       static_cast<sps_class>(register_class), size));
      library.note(sps_add_live(library.program, 0, SPS_LIVE_OUT, token));
    }
  }
}

} // namespace splitsched
