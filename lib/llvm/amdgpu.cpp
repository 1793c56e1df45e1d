#include "amdgpu.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace splitsched::amdgpu {
namespace {

// The bits of the builtins' masks. The two after a kind of memory stand for its reads and writes.
enum : unsigned { ALU = 1, VALU = 2, SALU = 4, MATRIX = 8, VMEM = 16, DS = 128, TRANS = 1024 };
enum : unsigned { VMEM_ACCESSES = 6 * VMEM, DS_ACCESSES = 6 * DS };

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

unsigned set_named(const MachineFunction &function, StringRef name) {
  unsigned set = 0;
  while (set_name(function, set) != name) {
    set++;
  }
  return set;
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
  unsigned accesses = 1U | (instruction.mayLoad() ? 2U : 0U) | (instruction.mayStore() ? 4U : 0U);
  StringRef name = opcode_name(instruction);
  if (name.consume_front("V_") || name.consume_front("AV_")) {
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
  bool is_vmem = starts_with_any(
      name, {"GLOBAL_", "BUFFER_", "FLAT_", "SCRATCH_", "CLUSTER_", "TBUFFER_", "IMAGE_"});
  return is_vmem ? VMEM * accesses : 0;
}

// A family, such as ALU, lets all of its members pass, and a member passes despite its family.
unsigned held_kinds(const MachineInstr &fence) {
  auto passing = static_cast<unsigned>(fence.getOperand(0).getImm());
  unsigned held = ~passing;
  for (auto [family, members] : {std::pair<unsigned, unsigned>{ALU, VALU | SALU | MATRIX | TRANS},
                                 {VMEM, VMEM_ACCESSES},
                                 {DS, DS_ACCESSES}}) {
    if (passing & family) {
      held &= ~members;
    } else if (passing & members) {
      held &= ~family;
    }
  }
  return held;
}

unsigned access_kinds(unsigned kinds) { return kinds & (VMEM_ACCESSES | DS_ACCESSES); }

// Memory instructions in a row form a clause, and share one wait. An instruction just after a
// transcendental or a matrix one often needs no-ops before it. No clause is worth a whole trip to
// memory, which LLVM models as 320 cycles from gfx10 on, and as 80 before.
unsigned run_cost(const MachineFunction &function, StringRef resource) {
  if (is_vector_memory(resource)) {
    return has_feature(function.getSubtarget(), "gfx10-insts") ? 300 : 75;
  }
  return StringSwitch<unsigned>(resource)
      .Case("HWLGKM", 24)
      .Case("HWTransVALU", 2)
      .Case("HWXDL", 32)
      .Default(0);
}

bool is_vector_memory(StringRef resource) { return resource == "HWVMEM"; }

bool are_disjoint(unsigned space, unsigned other) {
  auto is_own_memory = [](unsigned each) {
    return each == AMDGPUAS::LOCAL_ADDRESS || each == AMDGPUAS::PRIVATE_ADDRESS;
  };
  return space != other && space != AMDGPUAS::FLAT_ADDRESS && other != AMDGPUAS::FLAT_ADDRESS &&
         (is_own_memory(space) || is_own_memory(other));
}

bool is_condition_register(const TargetRegisterInfo &info, MCRegister reg) {
  return StringRef(info.getName(reg)).starts_with("VCC");
}

bool is_vector_set(const MachineFunction &function, unsigned set) {
  return is_target(function) && !set_name(function, set).starts_with("S");
}

// Attributes such as a least number of waves reserve the last registers. There are hundreds of
// register classes, so their sizes are compared before their names.
unsigned usable_registers(const MachineFunction &function, unsigned set) {
  const TargetRegisterInfo &info = *function.getSubtarget().getRegisterInfo();
  const TargetRegisterClass &registers =
      **find_if(info.regclasses(), [&](const TargetRegisterClass *each) {
        return each->getNumRegs() % 256 == 0 &&
               info.getRegClassName(each) == set_name(function, set);
      });
  const MCPhysReg *end = partition_point(
      registers, [&](MCPhysReg reg) { return !function.getRegInfo().isReserved(reg); });
  return static_cast<unsigned>(end - registers.begin());
}

SmallVector<unsigned, 16> scalar_steps(const MachineFunction &function, unsigned set) {
  enum : unsigned { FOR_TEN_WAVES = 80 - 6 }; // VCC, FLAT_SCRATCH and XNACK_MASK count too
  unsigned usable = set_limit(function, set);
  if (register_file(function).most_waves == 10 && usable > FOR_TEN_WAVES) {
    return {FOR_TEN_WAVES, usable};
  }
  return {usable};
}

SmallVector<unsigned, 16> occupancy_steps(const MachineFunction &function, unsigned set) {
  RegisterFile file = register_file(function);
  unsigned wanted = range_attribute(function, "amdgpu-waves-per-eu").second;
  unsigned least = free_registers(function, set);
  unsigned usable = usable_registers(function, set);
  if (has_unified_registers(function)) {
    usable += usable_registers(function, set_named(function, "AGPR_32"));
  }
  SmallVector<unsigned, 16> steps;
  for (unsigned waves = wanted ? std::min(wanted, file.most_waves) : file.most_waves; waves > 0;
       waves--) {
    unsigned registers = file.size / waves / file.granule * file.granule;
    steps.push_back(std::min(std::max(registers, least), usable));
  }
  return steps;
}

bool shares_vector_file(const MachineFunction &function, unsigned set) {
  return is_target(function) && set_name(function, set) == "AGPR_32" &&
         has_unified_registers(function);
}

unsigned alignment(const MachineFunction &function, const TargetRegisterClass &registers) {
  StringRef name = function.getSubtarget().getRegisterInfo()->getRegClassName(&registers);
  return name.contains("Align2") ? 2 : 1;
}

int fallback_set(const MachineFunction &function, const TargetRegisterClass &registers) {
  StringRef name = function.getSubtarget().getRegisterInfo()->getRegClassName(&registers);
  return is_target(function) && starts_with_any(name, {"AV_", "VS_"})
             ? static_cast<int>(set_named(function, "VGPR_32"))
             : -1;
}

} // namespace splitsched::amdgpu
