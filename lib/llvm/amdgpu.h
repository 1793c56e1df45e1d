// What the plugin knows about AMD GPUs. LLVM installs no headers for its targets, so instructions
// and features are recognised by name.
#ifndef SPS_LLVM_AMDGPU_H
#define SPS_LLVM_AMDGPU_H

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

namespace splitsched::amdgpu {

inline bool is_target(const llvm::MachineFunction &function) {
  return function.getSubtarget().getTargetTriple().isAMDGCN();
}

enum : int64_t { WORKGROUP_BARRIER = -1, CLUSTER_BARRIER = -3 };
enum : unsigned { SIGNAL_LATENCY = 16 };

enum class Role : uint8_t {
  Other,
  Signal,
  Wait,
  HiddenBarrier,   // inline assembly that names a barrier instruction
  SchedulingFence, // sched_barrier
  GroupBarrier,    // sched_group_barrier
  Strategy         // iglp_opt
};

struct Special {
  Role role = Role::Other;
  int64_t id = 0;

  bool is_barrier() const { return role == Role::Signal || role == Role::Wait; }
};

// Named barriers are Other: a wave may signal one that it never waits for, and its wait goes to the
// one that it joined last, whatever the operand says.
Special classify(const llvm::MachineInstr &instruction);

// The bits of a sched_group_barrier's mask that select the instruction.
unsigned group_kinds(const llvm::MachineInstr &instruction);

// What it costs to break a run of instructions that use a resource of the machine model.
unsigned run_cost(llvm::StringRef resource);

// Whether no address lies in both address spaces.
bool are_disjoint(unsigned space, unsigned other);

bool is_vector_set(const llvm::MachineFunction &function, unsigned set);

// For a set of vector registers, the numbers of registers past which fewer waves fit on a SIMD, in
// rising order. The last is all that the function may use.
llvm::SmallVector<unsigned, 16> occupancy_steps(const llvm::MachineFunction &function,
                                                unsigned set);

// The vector registers' pressure set if `set` comes out of the same file as they do, else `set`.
unsigned shared_set(const llvm::MachineFunction &function, unsigned set);

} // namespace splitsched::amdgpu

#endif
