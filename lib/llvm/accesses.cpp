#include "accesses.h"

#include "amdgpu.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace splitsched {
namespace {

bool operands_tell_all(const MachineInstr &instruction) {
  auto operands = instruction.memoperands();
  return !instruction.isBundled() && operands.size() <= 4 &&
         (!instruction.mayLoad() || any_of(operands, std::mem_fn(&MachineMemOperand::isLoad))) &&
         (!instruction.mayStore() || any_of(operands, std::mem_fn(&MachineMemOperand::isStore)));
}

// A copy between memories on a GPU names the bytes of one lane, but writes those of all.
bool is_copy(const MachineInstr &instruction) {
  return instruction.mayLoad() && instruction.mayStore();
}

} // namespace

MemoryHazards::MemoryHazards(const MachineSchedContext &context)
    : pass(context), info(*pass.MF->getSubtarget().getInstrInfo()),
      is_gpu(amdgpu::is_target(*pass.MF)) {
  if (pass.AA && pass.MF->getSubtarget().useAA()) {
    analysis.emplace(*pass.AA);
  }
}

void MemoryHazards::clear() {
  groups.clear();
  since.clear();
  ordered = SPS_NONE;
  questions_left = asked_in_vain = 0;
}

void MemoryHazards::add(const MachineInstr &instruction, sps_node node,
                        Predecessors &predecessors) {
  if (info.isGlobalMemoryObject(&instruction)) {
    add_ordered(node, predecessors);
    return;
  }
  bool is_access = instruction.mayStore() ||
                   (instruction.mayLoad() && !instruction.isDereferenceableInvariantLoad());
  if (is_access || instruction.mayRaiseFPException()) {
    follow(ordered, predecessors);
    since.push_back(node);
  }
  if (!is_access) {
    return;
  }
  questions_left += QUESTIONS_PER_ACCESS;
  if (!operands_tell_all(instruction)) {
    add_access({&instruction, nullptr, node, {}}, instruction.mayStore(), predecessors);
    return;
  }
  for (const MachineMemOperand *operand : instruction.memoperands()) {
    add_access({&instruction, operand, node, {}}, operand->isStore() && instruction.mayStore(),
               predecessors);
  }
}

void MemoryHazards::add_ordered(sps_node node, Predecessors &predecessors) {
  follow(ordered, predecessors);
  follow(since, predecessors);
  ordered = node;
  since.clear();
  for (Group &group : groups) {
    group.old_store = SPS_NONE;
    group.stores.clear();
    group.loads.clear();
    group.passed.fill({});
  }
}

void MemoryHazards::add_access(Access access, bool is_store, Predecessors &predecessors) {
  unsigned own = group_of(access);
  for (auto [other, group] : enumerate(groups)) {
    bool has_stores = group.old_store != SPS_NONE || !group.stores.empty();
    bool has_loads = is_store && !group.loads.empty();
    if ((has_stores || has_loads) && may_alias(own, static_cast<unsigned>(other))) {
      bool follows_all = follow_stores(access, group, predecessors);
      access.follows_stores |= follows_all && other == own;
      if (has_loads) {
        follow_loads(access, group, groups[own].passed[other], predecessors);
      }
    }
  }
  Group &group = groups[own];
  if (is_store && group.stores.size() == WINDOW) {
    for_each(group.stores, [&](const Access &store) { follow(store.node, predecessors); });
    group.stores.clear();
    group.old_store = access.node;
  } else {
    (is_store ? group.stores : group.loads).push_back(std::move(access));
  }
}

// Returns whether the access now comes after all of them.
bool MemoryHazards::follow_stores(Access &access, Group &group, Predecessors &predecessors) {
  bool follows_all = true;
  for (Access &store : reverse(group.stores)) {
    if (!may_overlap(access, store)) {
      follows_all = false;
      continue;
    }
    follow(store.node, predecessors);
    if (store.follows_stores) {
      return follows_all;
    }
  }
  follow(group.old_store, predecessors);
  return follows_all;
}

void MemoryHazards::follow_loads(Access &store, Group &group, Passed &passed,
                                 Predecessors &predecessors) {
  follow(passed.store, predecessors);
  auto loads = MutableArrayRef(group.loads).drop_front(passed.loads);
  size_t before = predecessors.size();
  bool is_many = loads.size() > WINDOW;
  for (auto *load = loads.begin(); load != loads.end() && !is_many; ++load) {
    if (may_overlap(store, *load)) {
      follow(load->node, predecessors);
      is_many = predecessors.size() - before > MANY_LOADS;
    }
  }
  if (is_many) {
    predecessors.truncate(before);
    for_each(loads, [&](const Access &load) { follow(load.node, predecessors); });
    passed = {static_cast<unsigned>(group.loads.size()), store.node};
  }
}

// Group 0 is for accesses that may touch anything, and for those past the last group.
unsigned MemoryHazards::group_of(const Access &access) {
  if (groups.empty()) {
    groups.emplace_back();
  }
  if (!access.operand) {
    return 0;
  }
  const Value *pointer = access.operand->getValue();
  Object object{pointer && !isa<UndefValue>(pointer) ? getUnderlyingObject(pointer) : nullptr,
                access.operand->getAAInfo(), access.operand->getAddrSpace()};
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

bool MemoryHazards::may_alias(const Object &object, const Object &other) {
  if (is_gpu && amdgpu::are_disjoint(object.space, other.space)) {
    return false;
  }
  if (!object.base || !other.base) {
    return true;
  }
  if (object.base != other.base && isIdentifiedObject(object.base) &&
      isIdentifiedObject(other.base)) {
    return false;
  }
  return !analysis ||
         !analysis->isNoAlias(MemoryLocation::getBeforeOrAfter(object.base, object.tags),
                              MemoryLocation::getBeforeOrAfter(other.base, other.tags));
}

const Address &MemoryHazards::address_of(Access &access) const {
  return access.address ? *access.address
                        : access.address.emplace(*access.operand, pass.MF->getDataLayout());
}

bool MemoryHazards::may_overlap(Access &access, Access &other) {
  if (is_gpu && (is_copy(*access.instruction) || is_copy(*other.instruction))) {
    return true;
  }
  bool is_worth_asking = questions_left > 0 && asked_in_vain < MOST_IN_VAIN &&
                         !(access.instruction->mayStore() && other.instruction->mayStore());
  if (access.operand && other.operand) {
    const Address &address = address_of(access);
    if (address.is_apart_from(address_of(other))) {
      return false;
    }
    is_worth_asking &= !address.has_terms_of(address_of(other));
  }
  if (!is_worth_asking) {
    return !info.areMemAccessesTriviallyDisjoint(*access.instruction, *other.instruction);
  }
  questions_left--;
  bool may =
      access.instruction->mayAlias(analysis ? &*analysis : nullptr, *other.instruction, true);
  asked_in_vain += may ? 1 : 0;
  return may;
}

} // namespace splitsched
