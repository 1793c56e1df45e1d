#include "registers.h"

#include "amdgpu.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterClassInfo.h"

using namespace llvm;

namespace splitsched {

Registers::Registers(const MachineSchedContext &context, ArrayRef<Region> all_regions)
    : pass(context), info(*pass.MF->getSubtarget().getRegisterInfo()), regions(all_regions) {
  for (unsigned index = 0; index < pass.MF->getRegInfo().getNumVirtRegs(); index++) {
    Register reg = Register::index2VirtReg(index);
    if (!pass.LIS->hasInterval(reg)) {
      continue;
    }
    const LiveInterval &interval = pass.LIS->getInterval(reg);
    if (!interval.hasSubRanges()) {
      count_live_ins(interval, reg, LaneBitmask::getAll());
    }
    for (const LiveInterval::SubRange &subrange : interval.subranges()) {
      count_live_ins(subrange, reg, subrange.LaneMask);
    }
  }
  for (Class &registers : classes) {
    std::partial_sum(registers.live_in.begin(), registers.live_in.end(), registers.live_in.begin());
    auto most = max_element(registers.live_in);
    registers.need = *most;
    registers.hungriest = most - registers.live_in.begin();
  }
}

// Leaves each region's count as its difference from the one before.
void Registers::count_live_ins(const LiveRange &range, Register reg, LaneBitmask lanes) {
  auto is_before = [](const Region &region, SlotIndex slot) { return region.first_slot < slot; };
  for (const LiveRange::Segment &segment : range) {
    const Region *first = lower_bound(regions, segment.start, is_before);
    if (first == regions.end() || segment.end <= first->first_slot) {
      continue;
    }
    Room room = room_of(reg, lanes);
    if (room.register_class != SPS_NONE) {
      std::vector<int> &live_in = classes[room.register_class].live_in;
      live_in[first - regions.begin()] += static_cast<int>(room.size);
      live_in[lower_bound(regions, segment.end, is_before) - regions.begin()] -=
          static_cast<int>(room.size);
    }
  }
}

Registers::Room Registers::room_of(Register reg, LaneBitmask lanes) {
  const TargetRegisterClass &registers = *pass.MF->getRegInfo().getRegClass(reg);
  auto [entry, is_new] = whole_rooms.try_emplace(registers.getID());
  if (is_new) {
    entry->second = {class_of(registers), info.getRegClassWeight(&registers).RegWeight};
    if (auto [added, size] = entry->second; added != SPS_NONE) {
      classes[added].widest = std::max(classes[added].widest, size);
    }
  }
  Room room = entry->second;
  LaneBitmask all = registers.getLaneMask();
  if ((lanes & all) != all) {
    room.size = divideCeil(room.size * (lanes & all).getNumLanes(), all.getNumLanes());
  }
  return room;
}

// Pressure sets overlap, and the last of a register class's is the widest.
sps_class Registers::class_of(const TargetRegisterClass &registers) {
  int widest = -1;
  for (const int *set = info.getRegClassPressureSets(&registers); *set != -1; set++) {
    widest = *set;
  }
  return widest == -1 ? SPS_NONE : class_of_set(amdgpu::shared_set(*pass.MF, widest));
}

sps_class Registers::class_of_set(unsigned set) {
  auto *found = find_if(classes, [&](const Class &registers) { return registers.set == set; });
  if (found != classes.end()) {
    return static_cast<sps_class>(found - classes.begin());
  }
  if (classes.size() == SPS_MAX_CLASSES) {
    return SPS_NONE;
  }
  Class &added = classes.emplace_back();
  added.name = info.getRegPressureSetName(set);
  added.set = set;
  added.costs_waves = amdgpu::is_vector_set(*pass.MF, set);
  if (added.costs_waves) {
    added.steps = amdgpu::occupancy_steps(*pass.MF, set);
  } else {
    added.steps = {amdgpu::is_target(*pass.MF) ? info.getRegPressureSetLimit(*pass.MF, set)
                                               : pass.RegClassInfo->getRegPressureSetLimit(set)};
  }
  added.live_in.resize(regions.size() + 1);
  return static_cast<sps_class>(classes.size() - 1);
}

// The allocator needs more than the pressure: wide registers leave gaps, and fixed ones are not
// counted. On the benchmark's kernels it took up to a fifth more, and less without matrix operands.
unsigned Registers::Class::less_margin(unsigned step) const {
  unsigned margin = costs_waves && widest <= 4 ? step / 16 + 10 : step / 6 + 2;
  return step - std::min(margin, step);
}

unsigned Registers::Class::step() const { return *upper_bound(drop_end(steps), need); }

// Spills depend on the order in ways that pressure does not show, so the last step gets the whole
// margin. At the others, LLVM's order has fitted where ours did not only if the need, or the
// written order that LLVM falls back on, was just under the step.
bool Registers::Class::is_on_edge() const {
  auto is_just_under = [edge = step()](unsigned pressure) {
    return pressure < edge && edge - pressure < std::max(edge / 24, 4U);
  };
  return need > limit() &&
         (step() == steps.back() || is_just_under(need) || is_just_under(written));
}

} // namespace splitsched
