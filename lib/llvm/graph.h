// Describing a region to the library: a node for each instruction, and a token for each part of a
// virtual register whose liveness LLVM tracks by itself.
#ifndef SPS_LLVM_GRAPH_H
#define SPS_LLVM_GRAPH_H

#include "accesses.h"
#include "library.h"
#include "registers.h"

namespace splitsched {

class GraphBuilder {
public:
  GraphBuilder(const llvm::MachineSchedContext &context, const llvm::TargetSchedModel &schedule,
               Registers &known, Library &target, bool with_names);

  // Replaces the library's program by the region's instructions, given in any order that keeps
  // their dependences. False if LLVM's liveness has a shape that `reorder` cannot keep up to date.
  bool build(const Region &next, size_t index, std::vector<llvm::MachineInstr *> instructions);

  Contents contents;
  bool has_groups = false; // sched_group_barrier

  // In any region so far.
  bool has_strategy = false; // iglp_opt
  bool has_pins = false;     // inline assembly that names registers
  bool has_parted_accesses() const { return fences.parts_accesses; }

private:
  void add_instruction(const llvm::MachineInstr &instruction);
  void add_virtual(const llvm::MachineOperand &operand);
  void add_physical(const llvm::MachineOperand &operand);
  void add_cost(const llvm::MachineInstr &instruction);
  void add_role(const llvm::MachineInstr &instruction);
  void add_node(const llvm::MachineInstr &instruction);
  sps_token first_token(llvm::LiveInterval &interval);
  void add_token(llvm::LiveRange &range, llvm::Register reg, llvm::LaneBitmask lanes);
  void add_classes();
  void add_passers(size_t index);
  void set_unit(const llvm::MachineInstr &instruction, unsigned resource);

  const llvm::MachineSchedContext &pass;
  const llvm::TargetSchedModel &model;
  const llvm::TargetRegisterInfo &register_info;
  Registers &registers;
  Library &library;
  bool is_named;
  bool is_gpu;
  llvm::SmallVector<sps_unit, 32> units;     // by resource
  llvm::SmallVector<unsigned, 32> run_costs; // likewise
  sps_unit store_unit = SPS_NONE;

  // For one region.
  const Region *region = nullptr;
  bool is_regular = true;
  MemoryHazards memory;
  FenceHazards fences;
  llvm::SmallDenseMap<llvm::MCRegUnit, UnitHazards, 8> physical;
  std::vector<sps_token> first_tokens;       // by virtual register; stale unless `owners` agrees
  std::vector<llvm::Register> owners;        // by token
  llvm::SmallVector<int, 4> touched_live_in; // by class

  // For one instruction.
  sps_node node = 0;
  sps_node_info info{};
  llvm::SmallVector<sps_token, 32> reads;
  llvm::SmallVector<sps_token, 32> writes;
  Predecessors predecessors;
};

} // namespace splitsched

#endif
