// LLVM's pressure sets as the library's classes, and how many registers each may use.
#ifndef SPS_LLVM_REGISTERS_H
#define SPS_LLVM_REGISTERS_H

#include "region.h"
#include "llvm/CodeGen/MachineScheduler.h"

namespace splitsched {

class Registers {
public:
  struct Class {
    const char *name;
    unsigned set;
    llvm::SmallVector<unsigned, 16> steps; // each costs occupancy to exceed; the last, spills
    unsigned need = 0;                     // the most that some region cannot do without
    size_t hungriest = 0;                  // that region
    unsigned written = 0;                  // the most that some region takes as written
    bool costs_waves = false;
    unsigned widest = 1;      // the size of its largest register
    std::vector<int> live_in; // by region

    unsigned less_margin(unsigned step) const;
    unsigned step() const; // the first that the need stays under, or else the last
    unsigned limit() const { return less_margin(step()); }
    bool is_on_edge() const; // whether the allocator may well take more than the step
  };

  struct Room {
    sps_class register_class;
    unsigned size;
  };

  // The regions are in the order of their slots.
  Registers(const llvm::MachineSchedContext &context, llvm::ArrayRef<Region> all_regions);

  Room room_of(llvm::Register reg, llvm::LaneBitmask lanes);

  llvm::SmallVector<Class, 4> classes;

private:
  sps_class class_of(const llvm::TargetRegisterClass &registers);
  sps_class class_of_set(unsigned set);
  void count_live_ins(const llvm::LiveRange &range, llvm::Register reg, llvm::LaneBitmask lanes);

  const llvm::MachineSchedContext &pass;
  const llvm::TargetRegisterInfo &info;
  llvm::ArrayRef<Region> regions;
  llvm::SmallDenseMap<unsigned, Room, 16> whole_rooms; // by LLVM's register class
};

} // namespace splitsched

#endif
