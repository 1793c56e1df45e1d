#include "hazards.h"

#include "amdgpu.h"

using namespace llvm;

namespace splitsched {

void follow(ArrayRef<sps_node> nodes, Predecessors &predecessors) {
  for (sps_node node : nodes) {
    if (node != SPS_NONE) {
      predecessors.push_back({node, 0});
    }
  }
}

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

void FenceHazards::add(ArrayRef<MachineInstr *> instructions, bool is_fence,
                       Predecessors &predecessors) {
  auto node = static_cast<sps_node>(instructions.size() - 1);
  if (is_fence) {
    Mask &mask = mask_of(instructions);
    follow(mask.fence, predecessors);
    follow(mask.since, predecessors);
    mask.fence = node;
    mask.since.clear();
    mask.kinds_fenced = mask.kinds_met;
    return;
  }
  unsigned kinds = masks.empty() ? 0 : amdgpu::group_kinds(*instructions.back());
  for (Mask &mask : masks) {
    if (mask.hold(node, kinds)) {
      follow(mask.fence, predecessors);
      parts_accesses |= amdgpu::access_kinds(kinds & mask.kinds_fenced) != 0;
    }
  }
}

// False if the node's kinds may pass.
bool FenceHazards::Mask::hold(sps_node node, unsigned kinds) {
  if (!(kinds & held_kinds)) {
    return false;
  }
  since.push_back(node);
  kinds_met |= kinds & held_kinds;
  return true;
}

FenceHazards::Mask &FenceHazards::mask_of(ArrayRef<MachineInstr *> instructions) {
  unsigned held_kinds = amdgpu::held_kinds(*instructions.back());
  auto *found = find_if(masks, [&](const Mask &mask) { return mask.held_kinds == held_kinds; });
  if (found != masks.end()) {
    return *found;
  }
  Mask &added = masks.emplace_back();
  added.held_kinds = held_kinds;
  for (auto [node, instruction] : enumerate(instructions)) {
    added.hold(static_cast<sps_node>(node), amdgpu::group_kinds(*instruction));
  }
  return added;
}

} // namespace splitsched
