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

// Those of `group_kinds` that may not cross a sched_barrier.
unsigned held_kinds(const llvm::MachineInstr &fence);

// Those of `group_kinds` that stand for the reads, or the writes, of one kind of memory.
unsigned access_kinds(unsigned kinds);

// What it costs to break a run of instructions that use a resource of the machine model.
unsigned run_cost(const llvm::MachineFunction &function, llvm::StringRef resource);

// Stores to vector memory form runs of their own. Nothing waits for them, and what follows may have
// to wait behind them, so they go as late and as close together as the registers allow.
bool is_vector_memory(llvm::StringRef resource);
constexpr unsigned STORE_RUN_COST = 1200;

// Whether no address lies in both address spaces.
bool are_disjoint(unsigned space, unsigned other);

// VCC, which instructions name by themselves, unlike the registers of a call or of inline assembly.
bool is_condition_register(const llvm::TargetRegisterInfo &info, llvm::MCRegister reg);

bool is_vector_set(const llvm::MachineFunction &function, unsigned set);

// How many of a set of vector registers the function may use.
unsigned usable_registers(const llvm::MachineFunction &function, unsigned set);

// For a set of vector registers, the numbers of registers past which fewer waves fit on a SIMD, in
// rising order. The last is all that the function may use, with the sets that share its file.
llvm::SmallVector<unsigned, 16> occupancy_steps(const llvm::MachineFunction &function,
                                                unsigned set);

// The same for the scalar registers, which limit occupancy only before gfx90a.
llvm::SmallVector<unsigned, 16> scalar_steps(const llvm::MachineFunction &function, unsigned set);

// Whether `set` is that of the accumulators, and they lie behind the vector registers in one file.
bool shares_vector_file(const llvm::MachineFunction &function, unsigned set);

// What the number of a class's first register is a multiple of.
unsigned alignment(const llvm::MachineFunction &function,
                   const llvm::TargetRegisterClass &registers);

// For a class that LLVM puts in no pressure set, as it spans several, the one that the allocator
// prefers; else -1.
int fallback_set(const llvm::MachineFunction &function, const llvm::TargetRegisterClass &registers);

} // namespace splitsched::amdgpu

#endif
