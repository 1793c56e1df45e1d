#include "sink.h"

#include "llvm/CodeGen/CalcSpillWeights.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace splitsched {
namespace {

struct Candidate {
  Register reg;
  MachineInstr *writer;
  MachineInstr *reader;
  SlotIndex read_at;
  unsigned size;
};

std::optional<Candidate> as_candidate(const MachineSchedContext &pass, Register reg,
                                      unsigned size) {
  const MachineRegisterInfo &registers = pass.MF->getRegInfo();
  const TargetInstrInfo &info = *pass.MF->getSubtarget().getInstrInfo();
  MachineOperand *written = registers.getOneDef(reg);
  MachineInstr *reader = registers.getOneNonDBGUser(reg);
  if (!written || written->getSubReg() || !reader || reader->isBundled() ||
      reader->isTerminator()) {
    return std::nullopt;
  }
  MachineInstr *writer = written->getParent();
  SlotIndex read_at = pass.LIS->getInstructionIndex(*reader).getRegSlot(true);
  // Lanes may leave a loop at different times, each with its own copy of a scalar operand.
  const MachineLoop *loop = pass.MLI->getLoopFor(writer->getParent());
  if (writer->getParent() == reader->getParent() || (loop && !loop->contains(reader)) ||
      writer->isBundled() || !hasSingleElement(writer->all_defs()) ||
      !info.isReMaterializable(*writer) ||
      !pass.MDT->dominates(writer->getParent(), reader->getParent()) ||
      !VirtRegAuxInfo::allUsesAvailableAt(writer, read_at, *pass.LIS, registers, info)) {
    return std::nullopt;
  }
  return Candidate{reg, writer, reader, read_at, size};
}

void sink(const MachineSchedContext &pass, const Candidate &candidate) {
  pass.LIS->RemoveMachineInstrFromMaps(*candidate.writer);
  candidate.writer->moveBefore(candidate.reader);
  candidate.writer->clearKillInfo();
  pass.LIS->InsertMachineInstrInMaps(*candidate.writer);
  pass.MF->getRegInfo().markUsesInDebugValueAsUndef(candidate.reg);
  pass.LIS->removeInterval(candidate.reg);
  pass.LIS->createAndComputeVirtRegInterval(candidate.reg);
}

} // namespace

bool sink_values(const MachineSchedContext &pass, Registers &registers, sps_class register_class,
                 const Region &region) {
  const Registers::Class &known = registers.classes[register_class];
  const unsigned *step = find(known.steps, known.step());
  if (step == known.steps.begin()) {
    return false;
  }
  unsigned goal = step[-1] - std::min(known.beside, step[-1]);
  unsigned need = known.need;
  unsigned total = 0;
  SmallVector<Candidate, 32> candidates;
  for (unsigned index = 0; index < pass.MF->getRegInfo().getNumVirtRegs(); index++) {
    Register reg = Register::index2VirtReg(index);
    if (!pass.LIS->hasInterval(reg) || !pass.LIS->getInterval(reg).liveAt(region.first_slot)) {
      continue;
    }
    Registers::Room room = registers.room_of(reg, LaneBitmask::getAll());
    if (auto candidate = room.register_class == register_class ? as_candidate(pass, reg, room.size)
                                                               : std::nullopt) {
      candidates.push_back(*candidate);
      total += room.size;
    }
  }
  if (total == 0 || need > goal + total) {
    return false;
  }
  // The one that is read last is the likeliest to be live where the pressure peaks.
  sort(candidates, [](const Candidate &a, const Candidate &b) {
    return std::pair(b.read_at, a.reg.id()) < std::pair(a.read_at, b.reg.id());
  });
  for (const Candidate &candidate : candidates) {
    // Sinking one value may have taken an operand away from another.
    if (need > known.less_margin(goal) && as_candidate(pass, candidate.reg, candidate.size)) {
      sink(pass, candidate);
      need -= std::min(need, candidate.size);
    }
  }
  return true;
}

} // namespace splitsched
