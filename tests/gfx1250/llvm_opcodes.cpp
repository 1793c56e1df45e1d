// Builds an instruction for each opcode, with a different register in each operand, and prints it.
#include "gfx1250/llvm_opcodes.h"

#include "targets/amd/gfx1250/hardware.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

namespace {

// Bits of MCInstrDesc::TSFlags. Their header, SIDefines.h, is not installed.
enum { VALU = 1, TRANS = 16, VM_CNT = 32, LGKM_CNT = 34, WMMA = 59, SWMMAC = 63 };

struct Machine {
  std::unique_ptr<MCRegisterInfo> registers;
  std::unique_ptr<MCAsmInfo> syntax;
  std::unique_ptr<MCInstrInfo> opcodes;
  std::unique_ptr<MCSubtargetInfo> chip;
  std::unique_ptr<MCInstPrinter> printer;
  StringMap<MCRegister> chosen;

  Machine() {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    Triple triple("amdgcn-amd-amdhsa");
    std::string error;
    const Target *target = TargetRegistry::lookupTarget(triple, error);
    registers.reset(target->createMCRegInfo(triple));
    syntax.reset(target->createMCAsmInfo(*registers, triple, MCTargetOptions()));
    opcodes.reset(target->createMCInstrInfo());
    chip.reset(target->createMCSubtargetInfo(triple, "gfx1250", ""));
    printer.reset(target->createMCInstPrinter(triple, 0, *syntax, *opcodes, *registers));
  }

  MCRegister find(const MCRegisterClass &choices, const std::string &first) const {
    for (MCRegister reg : choices) {
      if (StringRef(registers->getName(reg)).split('_').first == first) {
        return reg;
      }
    }
    return {};
  }

  MCRegister choose(int kind, unsigned position) {
    MCRegister &reg = chosen[std::to_string(kind) + " " + std::to_string(position)];
    const MCRegisterClass &choices = registers->getRegClass(kind);
    reg = reg ? reg : find(choices, "VGPR" + std::to_string(16 * (position % 15)));
    reg = reg ? reg : find(choices, "SGPR" + std::to_string(16 * (position % 6)));
    return reg;
  }

  void add(MCRegister reg, int32_t *numbers, int32_t &count) const {
    static const StringMap<int32_t> named = {{"VCC", REG_VCC_LO},   {"VCC_LO", REG_VCC_LO},
                                             {"EXEC", REG_EXEC_LO}, {"EXEC_LO", REG_EXEC_LO},
                                             {"SCC", REG_SCC},      {"M0", REG_M0}};
    StringRef name = registers->getName(reg);
    if (named.contains(name)) {
      numbers[count++] = named.lookup(name);
    }
    for (StringRef part : split(name, '_')) {
      int32_t number = 0;
      if (part.substr(1).starts_with("GPR") && !part.substr(4).getAsInteger(10, number)) {
        numbers[count++] = number + (part[0] == 'S' ? REG_S0 : 0);
      }
    }
  }

  // These opcodes have their old destination as a last operand, which LLVM forgets to tie.
  int tie_of(unsigned number, unsigned at) const {
    const MCInstrDesc &description = opcodes->get(number);
    StringRef name = opcodes->getName(number);
    bool keeps_half = name.contains("_LOAD_") && name.contains("_D16") && !name.contains("BUFFER");
    bool is_untied =
        (keeps_half || name.starts_with("S_BITSET")) && at + 1 == description.getNumOperands();
    return is_untied ? 0 : description.getOperandConstraint(at, MCOI::TIED_TO);
  }

  MCInst build(unsigned number, LlvmOpcode &opcode) {
    const MCInstrDesc &description = opcodes->get(number);
    unsigned mode = chip->getHwMode(MCSubtargetInfo::HwMode_RegInfo);
    MCInst instruction;
    instruction.setOpcode(number);
    for (unsigned at = 0; at < description.getNumOperands(); at++) {
      int tie = tie_of(number, at);
      int kind = opcodes->getOpRegClassID(description.operands()[at], mode);
      MCRegister reg = kind < 0 ? MCRegister() : choose(kind, at);
      reg = tie < 0 ? reg : instruction.getOperand(tie).getReg();
      instruction.addOperand(reg ? MCOperand::createReg(reg) : MCOperand::createImm(0));
      if (reg) {
        bool writes = at < description.getNumDefs();
        add(reg, writes ? opcode.writes : opcode.reads,
            writes ? opcode.write_count : opcode.read_count);
      }
    }
    for (MCPhysReg reg : description.implicit_uses()) {
      add(reg, opcode.reads, opcode.read_count);
    }
    for (MCPhysReg reg : description.implicit_defs()) {
      add(reg, opcode.writes, opcode.write_count);
    }
    return instruction;
  }
};

// Of the thousands of VOPD pairs, those with a move in one half show each other half.
bool is_wanted(StringRef name) {
  bool is_other_pair = name.starts_with("V_DUAL") && !name.contains("MOV_B32");
  bool is_other_mode = name.contains("_w64") || name.contains("_t16") || name.contains("dpp") ||
                       name.starts_with("IMAGE") || name.starts_with("EXP");
  return (name.ends_with("_gfx12") || name.ends_with("_gfx1250")) && !is_other_pair &&
         !is_other_mode;
}

} // namespace

void visit_llvm_opcodes(void (*visit)(void *user, const LlvmOpcode *opcode), void *user) {
  Machine machine;
  for (unsigned number = 0; number < machine.opcodes->getNumOpcodes(); number++) {
    const MCInstrDesc &description = machine.opcodes->get(number);
    std::string name = machine.opcodes->getName(number).str();
    if (description.isPseudo() || !is_wanted(name)) {
      continue;
    }
    LlvmOpcode opcode = {};
    MCInst instruction = machine.build(number, opcode);
    std::string line;
    raw_string_ostream stream(line);
    machine.printer->printInst(&instruction, 0, "", *machine.chip, stream);
    auto has = [&](int bit) { return (description.TSFlags >> bit & 1) != 0; };
    opcode.name = name.c_str();
    opcode.line = line.c_str();
    opcode.may_load = description.mayLoad();
    opcode.may_store = description.mayStore();
    opcode.is_valu = has(VALU);
    opcode.is_trans = has(TRANS);
    opcode.is_matrix = has(WMMA) || has(SWMMAC);
    opcode.counts_on_vmem = has(VM_CNT);
    opcode.counts_on_lds_or_scalar = has(LGKM_CNT);
    opcode.is_branch = description.isBranch();
    visit(user, &opcode);
  }
}
