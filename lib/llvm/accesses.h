// The dependences through memory.
#ifndef SPS_LLVM_ACCESSES_H
#define SPS_LLVM_ACCESSES_H

#include "address.h"
#include "hazards.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/MachineScheduler.h"

namespace splitsched {

// LLVM's own graph builder asks about every pair of accesses, which can take a third of its
// scheduler's time. Here accesses are grouped by the object that they touch, and LLVM is asked
// about pairs of groups. Where those may overlap, an access is compared with the latest ones only,
// and by its address before LLVM is asked.
class MemoryHazards {
public:
  explicit MemoryHazards(const llvm::MachineSchedContext &context);

  void add(const llvm::MachineInstr &instruction, sps_node node, Predecessors &predecessors);
  void clear();

private:
  static constexpr unsigned MOST_GROUPS = 24;
  static constexpr unsigned WINDOW = 128; // the most of a group's loads or stores to compare with
  static constexpr unsigned MANY_LOADS = 16; // to follow them all costs fewer edges from here on
  // A question to alias analysis costs as much as scheduling two instructions, and if a region's
  // first few are in vain, so are the rest.
  static constexpr unsigned QUESTIONS_PER_ACCESS = 4;
  static constexpr unsigned MOST_IN_VAIN = 4;

  struct Object {
    const llvm::Value *base = nullptr; // null if it is not known
    llvm::AAMDNodes tags;
    unsigned space = 0;
  };

  struct Access {
    const llvm::MachineInstr *instruction;
    const llvm::MachineMemOperand *operand; // null if it may touch anything
    sps_node node;
    std::optional<Address> address; // found when it is first needed
    bool follows_stores = false;    // whether it comes after all earlier stores of its group
  };

  // A store that comes after a group's first loads, and stands in for them.
  struct Passed {
    unsigned loads = 0;
    sps_node store = SPS_NONE;
  };

  struct Group {
    Object object;
    uint32_t aliases = 0; // a bit for each group, among those in `asked`
    uint32_t asked = 0;
    sps_node old_store = SPS_NONE; // stands in for those before `stores`
    std::vector<Access> stores;
    std::vector<Access> loads;
    std::array<Passed, MOST_GROUPS> passed; // by the group of the loads
  };

  void add_ordered(sps_node node, Predecessors &predecessors);
  void add_access(Access access, bool is_store, Predecessors &predecessors);
  bool follow_stores(Access &access, Group &group, Predecessors &predecessors);
  void follow_loads(Access &store, Group &group, Passed &passed, Predecessors &predecessors);
  unsigned group_of(const Access &access);
  bool may_alias(unsigned group, unsigned other);
  bool may_alias(const Object &object, const Object &other);
  const Address &address_of(Access &access) const;
  bool may_overlap(Access &access, Access &other);

  const llvm::MachineSchedContext &pass;
  const llvm::TargetInstrInfo &info;
  bool is_gpu;
  std::optional<llvm::BatchAAResults> analysis;
  unsigned questions_left = 0;
  unsigned asked_in_vain = 0;
  std::vector<Group> groups;
  sps_node ordered = SPS_NONE;           // the last that nothing with any effect may pass
  llvm::SmallVector<sps_node, 32> since; // those with an effect after it
};

} // namespace splitsched

#endif
