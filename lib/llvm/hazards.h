// The dependences that tokens do not express well: through memory, and through physical registers.
#ifndef SPS_LLVM_HAZARDS_H
#define SPS_LLVM_HAZARDS_H

#include "splitsched.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/CodeGen/MachineScheduler.h"

namespace splitsched {

struct Predecessor {
  sps_node node;
  int32_t delay; // SPS_NONE for the node's latency
};

using Predecessors = llvm::SmallVector<Predecessor, 16>;

// One unit of a physical register. Most writes of a flags register are dead, and those may pass
// each other.
class UnitHazards {
public:
  void read(sps_node node, Predecessors &predecessors);
  void write(sps_node node, bool is_dead, Predecessors &predecessors);
  bool was_written() const { return writer != SPS_NONE; }

private:
  sps_node writer = SPS_NONE;
  llvm::SmallVector<sps_node, 8> readers;
  llvm::SmallVector<sps_node, 8> dead_writers;
};

// LLVM's own graph builder asks about every pair of accesses, which can take a third of its
// scheduler's time. Here accesses are grouped by the object that they touch, and LLVM is asked
// about pairs of groups. Accesses to one object keep their order unless both are loads.
class MemoryHazards {
public:
  explicit MemoryHazards(const llvm::MachineSchedContext &context) : pass(context) {}

  void add(const llvm::MachineInstr &instruction, sps_node node, Predecessors &predecessors);
  void clear();

private:
  static constexpr unsigned MOST_GROUPS = 24;

  struct Object {
    const llvm::Value *base = nullptr; // null if it is not known
    llvm::AAMDNodes tags;
    unsigned space = 0;
  };

  struct Group {
    Object object;
    uint32_t aliases = 0; // a bit for each group, among those in `asked`
    uint32_t asked = 0;
    sps_node store = SPS_NONE;
    llvm::SmallVector<sps_node, 16> loads;
    std::array<unsigned, MOST_GROUPS> loads_passed{}; // of each group, by this one's last store
  };

  void add_ordered(sps_node node, Predecessors &predecessors);
  void add_access(unsigned group, bool is_store, sps_node node, Predecessors &predecessors);
  unsigned group_of(const llvm::MachineInstr &instruction);
  bool may_alias(unsigned group, unsigned other);
  bool may_alias(const Object &object, const Object &other) const;

  const llvm::MachineSchedContext &pass;
  std::vector<Group> groups;
  sps_node ordered = SPS_NONE;           // the last that nothing with any effect may pass
  llvm::SmallVector<sps_node, 32> since; // those with an effect after it
};

} // namespace splitsched

#endif
