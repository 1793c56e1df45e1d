#include "amdgpu.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace splitsched::amdgpu {
namespace {

StringRef opcode_name(const MachineInstr &instruction) {
  return instruction.getMF()->getSubtarget().getInstrInfo()->getName(instruction.getOpcode());
}

bool starts_with_any(StringRef name, ArrayRef<StringRef> prefixes) {
  return any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

Special barrier(Role role, const MachineInstr &instruction) {
  auto id = static_cast<int16_t>(instruction.getOperand(0).getImm());
  return id < 0 ? Special{role, id} : Special{};
}

bool has_feature(const MCSubtargetInfo &subtarget, StringRef name) {
  ArrayRef<SubtargetFeatureKV> features = subtarget.getAllProcessorFeatures();
  const auto *found = lower_bound(features, name);
  return found != features.end() && name == found->Key && subtarget.hasFeature(found->Value);
}

bool has_unified_registers(const MachineFunction &function) {
  return has_feature(function.getSubtarget(), "gfx90a-insts");
}

StringRef set_name(const MachineFunction &function, unsigned set) {
  return function.getSubtarget().getRegisterInfo()->getRegPressureSetName(set);
}

unsigned set_limit(const MachineFunction &function, unsigned set) {
  return function.getSubtarget().getRegisterInfo()->getRegPressureSetLimit(function, set);
}

struct RegisterFile {
  unsigned size;
  unsigned granule;
  unsigned most_waves;
};

RegisterFile register_file(const MachineFunction &function) {
  const TargetSubtargetInfo &subtarget = function.getSubtarget();
  if (has_unified_registers(function)) {
    return {512, 8, 8};
  }
  if (!has_feature(subtarget, "gfx10-insts")) {
    return {256, 4, 10};
  }
  unsigned scale = has_feature(subtarget, "wavefrontsize32") ? 2 : 1;
  if (has_feature(subtarget, "allocate1_5xvgprs")) {
    return {768 * scale, 12 * scale, 16};
  }
  return has_feature(subtarget, "gfx10-3-insts") ? RegisterFile{512 * scale, 8 * scale, 16}
                                                 : RegisterFile{512 * scale, 4 * scale, 20};
}

// The two numbers of an attribute "LEAST,MOST"; 0 for one that is missing.
std::pair<unsigned, unsigned> range_attribute(const MachineFunction &function, StringRef name) {
  auto [least, most] = function.getFunction().getFnAttribute(name).getValueAsString().split(',');
  std::pair<unsigned, unsigned> range;
  least.trim().getAsInteger(0, range.first);
  most.trim().getAsInteger(0, range.second);
  return range;
}

// LLVM's own limit allows for the LDS, but at the least favourable size of workgroup.
unsigned free_registers(const MachineFunction &function, unsigned set) {
  auto [least, most] = range_attribute(function, "amdgpu-flat-work-group-size");
  return least != 0 && least == most ? set_limit(function, set) : 0;
}

// Attributes such as a least number of waves reserve the last registers. There are hundreds of
// register classes, so their sizes are compared before their names.
unsigned usable_registers(const MachineFunction &function) {
  const TargetRegisterInfo &info = *function.getSubtarget().getRegisterInfo();
  unsigned usable = 0;
  for (const TargetRegisterClass *registers : info.regclasses()) {
    StringRef name = registers->getNumRegs() % 256 ? "" : info.getRegClassName(registers);
    if (name == "VGPR_32" || (name == "AGPR_32" && has_unified_registers(function))) {
      const MCPhysReg *end = partition_point(
          *registers, [&](MCPhysReg reg) { return !function.getRegInfo().isReserved(reg); });
      usable += static_cast<unsigned>(end - registers->begin());
    }
  }
  return usable;
}

} // namespace

Special classify(const MachineInstr &instruction) {
  if (instruction.isInlineAsm()) {
    StringRef text = instruction.getOperand(InlineAsm::MIOp_AsmString).getSymbolName();
    return {text.contains_insensitive("s_barrier") ? Role::HiddenBarrier : Role::Other};
  }
  if (!instruction.getDesc().hasUnmodeledSideEffects()) {
    return {};
  }
  StringRef name = opcode_name(instruction);
  if (name == "S_BARRIER_SIGNAL_IMM" || name == "S_BARRIER_SIGNAL_ISFIRST_IMM") {
    return barrier(Role::Signal, instruction);
  }
  if (name == "S_BARRIER_WAIT") {
    return barrier(Role::Wait, instruction);
  }
  if (name == "SCHED_BARRIER") {
    return {Role::SchedulingFence};
  }
  if (name == "SCHED_GROUP_BARRIER") {
    return {Role::GroupBarrier};
  }
  return {name == "IGLP_OPT" ? Role::Strategy : Role::Other};
}

unsigned group_kinds(const MachineInstr &instruction) {
  enum : unsigned { ALU = 1, VALU = 2, SALU = 4, MATRIX = 8, VMEM = 16, DS = 128, TRANS = 1024 };
  // The two bits after a kind of memory stand for its reads and its writes.
  unsigned accesses = 1U | (instruction.mayLoad() ? 2U : 0U) | (instruction.mayStore() ? 4U : 0U);
  StringRef name = opcode_name(instruction);
  if (name.consume_front("V_")) {
    if (starts_with_any(name, {"MFMA", "SMFMAC", "WMMA", "SWMMAC"})) {
      return ALU | MATRIX;
    }
    bool is_trans = starts_with_any(
        name, {"EXP_", "LOG_", "RCP_", "RSQ_", "SQRT_", "SIN_", "COS_", "TANH_", "S_"});
    return ALU | (is_trans ? TRANS : VALU);
  }
  if (name.starts_with("S_")) {
    return instruction.mayLoadOrStore() ? 0 : ALU | SALU;
  }
  if (name.starts_with("DS_")) {
    return DS * accesses;
  }
  bool is_vector_memory = starts_with_any(
      name, {"GLOBAL_", "BUFFER_", "FLAT_", "SCRATCH_", "CLUSTER_", "TBUFFER_", "IMAGE_"});
  return is_vector_memory ? VMEM * accesses : 0;
}

// Memory instructions in a row form a clause, and share one wait. An instruction just after a
// transcendental or a matrix one often needs no-ops before it.
unsigned run_cost(StringRef resource) {
  return StringSwitch<unsigned>(resource)
      .Case("HWVMEM", 300)
      .Case("HWLGKM", 24)
      .Case("HWTransVALU", 2)
      .Case("HWXDL", 32)
      .Default(0);
}

bool are_disjoint(unsigned space, unsigned other) {
  return space != AMDGPUAS::FLAT_ADDRESS && other != AMDGPUAS::FLAT_ADDRESS &&
         (space == AMDGPUAS::LOCAL_ADDRESS) != (other == AMDGPUAS::LOCAL_ADDRESS);
}

bool is_vector_set(const MachineFunction &function, unsigned set) {
  return is_target(function) && !set_name(function, set).starts_with("S");
}

SmallVector<unsigned, 16> occupancy_steps(const MachineFunction &function, unsigned set) {
  RegisterFile file = register_file(function);
  unsigned wanted = range_attribute(function, "amdgpu-waves-per-eu").second;
  unsigned least = free_registers(function, set);
  unsigned usable = usable_registers(function);
  SmallVector<unsigned, 16> steps;
  for (unsigned waves = wanted ? std::min(wanted, file.most_waves) : file.most_waves; waves > 0;
       waves--) {
    unsigned registers = file.size / waves / file.granule * file.granule;
    steps.push_back(std::min(std::max(registers, least), usable));
  }
  return steps;
}

unsigned shared_set(const MachineFunction &function, unsigned set) {
  if (!is_target(function) || set_name(function, set) != "AGPR_32" ||
      !has_unified_registers(function)) {
    return set;
  }
  unsigned vector_set = 0;
  while (set_name(function, vector_set) != "VGPR_32") {
    vector_set++;
  }
  return vector_set;
}

} // namespace splitsched::amdgpu
