// LLVM's pressure sets as the library's classes, and how many registers each may use.
#ifndef SPS_LLVM_REGISTERS_H
#define SPS_LLVM_REGISTERS_H

#include "region.h"
#include "llvm/CodeGen/MachineScheduler.h"

namespace splitsched {

class Registers {
public:
  enum class Kind : uint8_t {
    Plain,       // only spills
    Vector,      // costs occupancy first
    Accumulators // takes what it takes as written, out of the vector registers' file
  };

  struct Class {
    const char *name;
    unsigned set;
    Kind kind = Kind::Plain;
    llvm::SmallVector<unsigned, 16> steps; // each costs occupancy to exceed; the last, spills
    unsigned usable = 0;                   // of the last step, how many can be this class's
    unsigned unsaved = 0;     // of those, how many a function need not save for its caller
    unsigned beside = 0;      // what accumulators take of each step
    unsigned need = 0;        // the most that some region cannot do without
    size_t hungriest = 0;     // that region
    unsigned written = 0;     // the most that some region takes as written
    unsigned planned = 0;     // and as planned
    unsigned widest = 1;      // the size of its largest register
    std::vector<int> live_in; // by region

    bool costs_waves() const { return kind == Kind::Vector; }
    unsigned less_margin(unsigned step) const;
    unsigned step() const; // the first that the need stays under, or else the last
    unsigned room() const; // what this class can have of that
    unsigned limit() const;
    // Whether the allocator may well take more than there are, or than the step.
    bool may_spill() const;
    bool may_lose_waves() const;
  };

  struct Room {
    sps_class register_class;
    unsigned size;
  };

  // The regions are in the order of their slots.
  Registers(const llvm::MachineSchedContext &context, llvm::ArrayRef<Region> all_regions);

  // `lanes` are all of the register's, or those of one of its subranges.
  Room room_of(llvm::Register reg, llvm::LaneBitmask lanes);

  // Takes in a region's pressure as written, by class.
  void note_written(llvm::ArrayRef<uint32_t> peaks);

  // Whether accumulators cost occupancy, and some are live within one region only.
  bool may_waste_accumulators() const;

  llvm::SmallVector<Class, 4> classes;

private:
  Room whole_room(const llvm::TargetRegisterClass &registers);
  sps_class class_of_set(unsigned set);
  unsigned count_unsaved(const llvm::TargetRegisterClass &registers) const;
  void narrow_crowded_classes();
  void count_live_ins(const llvm::LiveRange &range, llvm::Register reg, llvm::LaneBitmask lanes);

  const llvm::MachineSchedContext &pass;
  const llvm::TargetRegisterInfo &info;
  llvm::ArrayRef<Region> regions;
  llvm::SmallDenseMap<unsigned, Room, 16> whole_rooms; // by LLVM's register class
};

} // namespace splitsched

#endif
