#include "roles.h"

#include "conditions.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace splitsched {
namespace {

// By step: whether it is one of the blocks, or leads to one.
BitVector leads_to(ArrayRef<Step> steps, const SmallPtrSetImpl<const BasicBlock *> &blocks) {
  std::vector<SmallVector<unsigned, 2>> predecessors(steps.size());
  SmallVector<unsigned> stack;
  for (unsigned index = 0; index < steps.size(); index++) {
    for (unsigned successor : steps[index].successors) {
      predecessors[successor].push_back(index);
    }
    stack.append(blocks.contains(steps[index].block) ? 1 : 0, index);
  }
  BitVector leads(static_cast<unsigned>(steps.size()));
  while (!stack.empty()) {
    if (unsigned index = stack.pop_back_val(); !leads[index]) {
      leads.set(index);
      append_range(stack, predecessors[index]);
    }
  }
  return leads;
}

// Visits the steps that the entry leads to, going on from those for which `visit` is true.
BitVector walk(ArrayRef<Step> steps, function_ref<bool(unsigned)> visit) {
  BitVector seen(static_cast<unsigned>(steps.size()));
  for (SmallVector<unsigned> stack{0}; !stack.empty();) {
    if (unsigned index = stack.pop_back_val(); !seen[index]) {
      seen.set(index);
      if (visit(index)) {
        append_range(stack, steps[index].successors);
      }
    }
  }
  return seen;
}

} // namespace

bool keep_role(std::vector<Step> &steps, const SmallPtrSetImpl<const BasicBlock *> &blocks) {
  BitVector leads = leads_to(steps, blocks);
  bool has_roles = false;
  walk(steps, [&](unsigned index) {
    Step &step = steps[index];
    if (blocks.contains(step.block) || !leads[index]) {
      return false;
    }
    auto is_other_role = [&](unsigned successor) { return !leads[successor]; };
    const Value *condition = condition_of(*step.block);
    if (condition && any_of(step.successors, is_other_role) && is_index_only(condition)) {
      erase_if(step.successors, is_other_role);
      has_roles = true;
    }
    return true;
  });
  BitVector dropped = walk(steps, [](unsigned) { return true; }).flip();
  for (unsigned index : dropped.set_bits()) {
    steps[index] = {};
  }
  return has_roles;
}

} // namespace splitsched
