#include "hazards.h"

#include "amdgpu.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace splitsched {
namespace {

void follow(ArrayRef<sps_node> nodes, Predecessors &predecessors) {
  for (sps_node node : nodes) {
    if (node != SPS_NONE) {
      predecessors.push_back({node, 0});
    }
  }
}

} // namespace

void UnitHazards::read(sps_node node, Predecessors &predecessors) {
  if (was_written()) {
    predecessors.push_back({writer, SPS_NONE});
  }
  readers.push_back(node);
}

void UnitHazards::write(sps_node node, bool is_dead, Predecessors &predecessors) {
  follow(writer, predecessors);
  follow(readers, predecessors);
  if (is_dead) {
    dead_writers.push_back(node);
    return;
  }
  follow(dead_writers, predecessors);
  writer = node;
  readers.clear();
  dead_writers.clear();
}

void MemoryHazards::clear() {
  groups.clear();
  since.clear();
  ordered = SPS_NONE;
}

void MemoryHazards::add(const MachineInstr &instruction, sps_node node,
                        Predecessors &predecessors) {
  if (pass.MF->getSubtarget().getInstrInfo()->isGlobalMemoryObject(&instruction)) {
    add_ordered(node, predecessors);
    return;
  }
  bool is_store = instruction.mayStore();
  bool is_access =
      is_store || (instruction.mayLoad() && !instruction.isDereferenceableInvariantLoad());
  if (is_access || instruction.mayRaiseFPException()) {
    follow(ordered, predecessors);
    since.push_back(node);
  }
  if (is_access) {
    add_access(group_of(instruction), is_store, node, predecessors);
  }
}

void MemoryHazards::add_ordered(sps_node node, Predecessors &predecessors) {
  follow(ordered, predecessors);
  follow(since, predecessors);
  ordered = node;
  since.clear();
  for (Group &group : groups) {
    group.store = SPS_NONE;
    group.loads.clear();
    group.loads_passed.fill(0);
  }
}

void MemoryHazards::add_access(unsigned group, bool is_store, sps_node node,
                               Predecessors &predecessors) {
  for (unsigned other = 0; other < groups.size(); other++) {
    ArrayRef<sps_node> loads = groups[other].loads;
    unsigned &passed = groups[group].loads_passed[other];
    bool has_new_loads = is_store && passed < loads.size();
    if ((groups[other].store != SPS_NONE || has_new_loads) && may_alias(group, other)) {
      follow(groups[other].store, predecessors);
      if (has_new_loads) {
        follow(loads.drop_front(passed), predecessors);
        passed = static_cast<unsigned>(loads.size());
      }
    }
  }
  if (is_store) {
    groups[group].store = node;
  } else {
    groups[group].loads.push_back(node);
  }
}

// Group 0 is for accesses that may touch anything, and for those past the last group.
unsigned MemoryHazards::group_of(const MachineInstr &instruction) {
  if (groups.empty()) {
    groups.emplace_back();
  }
  if (!instruction.hasOneMemOperand() || (instruction.mayLoad() && instruction.mayStore())) {
    return 0;
  }
  const MachineMemOperand &access = **instruction.memoperands_begin();
  Object object{access.getValue() ? getUnderlyingObject(access.getValue()) : nullptr,
                access.getAAInfo(), access.getAddrSpace()};
  for (unsigned index = 1; index < groups.size(); index++) {
    const Object &known = groups[index].object;
    if (known.base == object.base && known.tags == object.tags && known.space == object.space) {
      return index;
    }
  }
  if (groups.size() == MOST_GROUPS) {
    return 0;
  }
  groups.emplace_back().object = object;
  return static_cast<unsigned>(groups.size() - 1);
}

bool MemoryHazards::may_alias(unsigned group, unsigned other) {
  if (group == other || group == 0 || other == 0) {
    return true;
  }
  Group &asking = groups[std::max(group, other)];
  uint32_t bit = 1U << std::min(group, other);
  if (!(asking.asked & bit)) {
    asking.asked |= bit;
    asking.aliases |= may_alias(groups[group].object, groups[other].object) ? bit : 0;
  }
  return asking.aliases & bit;
}

bool MemoryHazards::may_alias(const Object &object, const Object &other) const {
  if (amdgpu::is_target(*pass.MF) && amdgpu::are_disjoint(object.space, other.space)) {
    return false;
  }
  if (!object.base || !other.base) {
    return true;
  }
  if (object.base != other.base && isIdentifiedObject(object.base) &&
      isIdentifiedObject(other.base)) {
    return false;
  }
  return !pass.AA || !pass.MF->getSubtarget().useAA() ||
         !pass.AA->isNoAlias(MemoryLocation::getBeforeOrAfter(object.base, object.tags),
                             MemoryLocation::getBeforeOrAfter(other.base, other.tags));
}

} // namespace splitsched
