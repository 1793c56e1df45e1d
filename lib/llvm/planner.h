// Finding an order for each of a function's regions. Nothing moves until `apply`, so that the
// function can still go to LLVM's scheduler as it came.
#ifndef SPS_LLVM_PLANNER_H
#define SPS_LLVM_PLANNER_H

#include "graph.h"

namespace splitsched {

class Planner {
public:
  struct Plan {
    Contents contents;
    std::vector<sps_node> order; // empty if the region stays as written
    uint64_t length = 0;         // in modelled cycles
    uint64_t roomy_length = 0;   // with all the registers that it can use, as far as is known
    std::string dump;
    std::string failure;
  };

  Planner(const llvm::MachineSchedContext &context, const llvm::TargetSchedModel &model,
          Library &target, llvm::ArrayRef<Region> all_regions, sps_effort chosen, bool with_dumps);

  // Why LLVM's own scheduler may serve the function better; empty if there is no reason.
  std::string doubt() const;

  // Whether any values were sunk, which outdates the plans.
  bool sink();

  // Reorders the regions. If that proves to take too many registers, puts them back and says so.
  std::string apply();

  std::vector<Plan> plans; // by region

private:
  void plan_region(size_t index);
  bool follow_groups(size_t index, std::vector<sps_node> &nodes);
  void raise_limits(size_t index);
  sps_lengths schedule();
  uint64_t roomy_length(const sps_lengths &lengths, llvm::ArrayRef<uint32_t> peaks);
  std::string allocation_doubt();
  bool do_limits_cost_cycles() const;

  const llvm::MachineSchedContext &pass;
  Library &library;
  llvm::ArrayRef<Region> regions;
  sps_effort effort;
  bool is_dumping;
  Registers registers;
  GraphBuilder builder;
  unsigned raises = 0;
  bool is_regular = true;
  bool do_groups_cost_waves = false;
};

} // namespace splitsched

#endif
