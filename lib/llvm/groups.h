// The pipelines that users ask for with `sched_group_barrier`.
#ifndef SPS_LLVM_GROUPS_H
#define SPS_LLVM_GROUPS_H

#include "library.h"
#include "llvm/CodeGen/MachineInstr.h"

namespace splitsched {

// Each group barrier takes the first instructions of its kinds that stand before it and that no
// earlier group has taken or needs. Groups with one sync id then run one after the other.
class Groups {
public:
  // The library holds the graph of `written`.
  Groups(Library &library, llvm::ArrayRef<llvm::MachineInstr *> written);

  // For a graph whose nodes were added in `order`.
  void add_edges(Library &library) const;

  std::vector<sps_node> order; // keeps the dependences and the groups

private:
  void arrange(const sps_region &graph);
  void fill_group(const sps_region &graph, sps_node barrier);
  void claim(const sps_region &graph, sps_node node, sps_node barrier);

  llvm::ArrayRef<llvm::MachineInstr *> instructions;
  std::vector<unsigned> kinds;
  std::vector<sps_node> stages; // by node: the first barrier that needs it
  std::vector<std::pair<sps_node, sps_node>> edges;
  llvm::SmallDenseMap<int64_t, sps_node> last_barriers; // by sync id
  llvm::SmallDenseMap<unsigned, sps_node> cursors;      // by mask: all before it are claimed
  size_t picked = 0;
};

} // namespace splitsched

#endif
