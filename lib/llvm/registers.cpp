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
  if (!amdgpu::is_target(*pass.MF)) {
    narrow_crowded_classes();
  }
  for (Class &registers : classes) {
    std::partial_sum(registers.live_in.begin(), registers.live_in.end(), registers.live_in.begin());
    auto most = max_element(registers.live_in);
    registers.need = *most;
    registers.hungriest = most - registers.live_in.begin();
  }
}

// Some instructions take only part of a set, as AVX takes 16 of AVX-512's 32 registers. If there
// are enough such values to fill the part, it sets the limit.
void Registers::narrow_crowded_classes() {
  const MachineRegisterInfo &function_registers = pass.MF->getRegInfo();
  SmallVector<unsigned, 64> totals(info.getNumRegPressureSets());
  for (unsigned index = 0; index < function_registers.getNumVirtRegs(); index++) {
    Register reg = Register::index2VirtReg(index);
    if (function_registers.reg_nodbg_empty(reg)) {
      continue;
    }
    Room room = room_of(reg, LaneBitmask::getAll());
    for (PSetIterator set = function_registers.getPressureSets(VirtRegOrUnit(reg));
         set.isValid() && room.register_class != SPS_NONE; ++set) {
      Class &known = classes[room.register_class];
      unsigned limit = pass.RegClassInfo->getRegPressureSetLimit(*set);
      totals[*set] += room.size;
      if (totals[*set] > limit && limit < known.usable) {
        known.usable = limit;
        known.steps = {limit};
      }
    }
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
    entry->second = whole_room(registers);
    if (auto [added, size] = entry->second; added != SPS_NONE) {
      classes[added].widest = std::max(classes[added].widest, size);
      classes[added].unsaved = std::max(classes[added].unsaved, count_unsaved(registers) * size);
    }
  }
  Room room = entry->second;
  LaneBitmask all = registers.getLaneMask();
  if ((lanes & all) != all) {
    // Lanes that never hold a value still stand between the others and the next register.
    auto subranges = pass.LIS->getInterval(reg).subranges();
    if (lanes == subranges.begin()->LaneMask) {
      LaneBitmask others;
      for (const LiveInterval::SubRange &subrange : drop_begin(subranges)) {
        others |= subrange.LaneMask;
      }
      lanes = ~others;
    }
    room.size = divideCeil(room.size * (lanes & all).getNumLanes(), all.getNumLanes());
  }
  return room;
}

// A GPU's kernels save nothing.
unsigned Registers::count_unsaved(const TargetRegisterClass &registers) const {
  if (amdgpu::is_target(*pass.MF)) {
    return 0;
  }
  return static_cast<unsigned>(
      count_if(pass.RegClassInfo->getOrder(&registers),
               [&](MCPhysReg reg) { return !pass.RegClassInfo->getLastCalleeSavedAlias(reg); }));
}

// Pressure sets overlap, and the last of a register class's is the widest.
Registers::Room Registers::whole_room(const TargetRegisterClass &registers) {
  int widest = -1;
  for (const int *set = info.getRegClassPressureSets(&registers); *set != -1; set++) {
    widest = *set;
  }
  if (widest != -1) {
    return {class_of_set(widest), info.getRegClassWeight(&registers).RegWeight};
  }
  int fallback = amdgpu::fallback_set(*pass.MF, registers);
  if (fallback == -1) {
    return {SPS_NONE, 0};
  }
  auto bits = static_cast<unsigned>(info.getRegSizeInBits(registers).getFixedValue());
  return {class_of_set(fallback), divideCeil(bits, 32U)};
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
  if (amdgpu::is_vector_set(*pass.MF, set)) {
    added.kind = amdgpu::shares_vector_file(*pass.MF, set) ? Kind::Accumulators : Kind::Vector;
    added.usable = amdgpu::usable_registers(*pass.MF, set);
    added.steps = {added.usable};
    if (added.costs_waves()) {
      added.steps = amdgpu::occupancy_steps(*pass.MF, set);
    }
  } else {
    added.steps = amdgpu::is_target(*pass.MF)
                      ? amdgpu::scalar_steps(*pass.MF, set)
                      : SmallVector<unsigned, 16>{pass.RegClassInfo->getRegPressureSetLimit(set)};
    added.usable = added.steps.back();
  }
  added.live_in.resize(regions.size() + 1);
  return static_cast<sps_class>(classes.size() - 1);
}

// The accumulators start at a multiple of four, after the last vector register of any region.
void Registers::note_written(ArrayRef<uint32_t> peaks) {
  unsigned accumulators = 0;
  for (auto [known, peak] : zip(classes, peaks)) {
    known.written = std::max(known.written, peak);
    accumulators += known.kind == Kind::Accumulators ? known.written : 0;
  }
  for (Class &known : classes) {
    known.beside = known.costs_waves() ? alignTo(accumulators, 4U) : 0;
  }
}

bool Registers::may_waste_accumulators() const {
  return any_of(classes, [](const Class &known) { return known.step() != known.steps.front(); }) &&
         any_of(classes, [](const Class &known) {
           return known.kind == Kind::Accumulators && known.written > known.need;
         });
}

// The allocator needs more than the pressure: wide registers leave gaps, and fixed ones are not
// counted. On the benchmark's kernels it took up to a fifth more, and less without matrix operands.
unsigned Registers::Class::less_margin(unsigned step) const {
  unsigned margin = costs_waves() && widest <= 4 ? step / 16 + 10 : step / 6 + 2;
  return step - std::min(margin, step);
}

unsigned Registers::Class::step() const { return *upper_bound(drop_end(steps), need + beside); }

unsigned Registers::Class::room() const {
  return std::min(step() - std::min(beside, step()), usable);
}

unsigned Registers::Class::limit() const {
  if (kind == Kind::Accumulators) {
    return written;
  }
  unsigned limit = less_margin(room());
  return need + widest < unsaved ? std::min(limit, unsaved - widest) : limit;
}

// Spills depend on the order in ways that pressure does not show, so vector registers get the whole
// margin. Scalar registers that do not fit as written are freed at the cost of vector ones.
bool Registers::Class::may_spill() const {
  if (costs_waves()) {
    return planned > less_margin(usable);
  }
  return planned + usable / 16 > usable || written > usable;
}

// LLVM's order has fitted where ours did not only if ours, or the written order that LLVM falls
// back on, was just under the step.
bool Registers::Class::may_lose_waves() const {
  unsigned edge = room();
  auto is_near = [&](unsigned pressure) { return pressure + std::max(edge / 24, 4U) > edge; };
  return step() != steps.back() && planned > limit() &&
         (is_near(planned) || (written < edge && is_near(written)));
}

} // namespace splitsched
