// The machine scheduler "splitsched". It notes each region as LLVM offers it, and schedules them
// all at the end, because one region's need for registers sets the limit for the others, and
// decides whether the function is better left to the target's own scheduler.
#include "barriers.h"
#include "planner.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace splitsched {
namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization): LLVM finds options and schedulers this way.
cl::opt<sps_effort> effort("splitsched-effort", cl::desc("How hard splitsched tries"),
                           cl::init(SPS_FAST),
                           cl::values(clEnumValN(SPS_FAST, "fast", "one pass"),
                                      clEnumValN(SPS_NORMAL, "normal", "several passes"),
                                      clEnumValN(SPS_BEST, "best", "a search")));

cl::opt<std::string> dump_folder("splitsched-dump", cl::value_desc("folder"),
                                 cl::desc("Write each region as FUNCTION.NUMBER.sps in this "
                                          "folder, or to standard error for -"));
// NOLINTEND(bugprone-throwing-static-initialization)

// Symbols may hold any byte and have any length; file names may not.
std::string file_stem(StringRef symbol) {
  std::string stem = symbol.take_front(160).str();
  std::replace_if(stem.begin(), stem.end(), [](char c) { return !isAlnum(c) && c != '_'; }, '_');
  return stem == symbol ? stem : stem + "-" + utohexstr(xxh3_64bits(symbol), true);
}

class Scheduler : public ScheduleDAGInstrs {
public:
  explicit Scheduler(MachineSchedContext &context)
      : ScheduleDAGInstrs(*context.MF, context.MLI), pass(context) {}

  bool doMBBSchedRegionsTopDown() const override { return true; }

  void enterRegion(MachineBasicBlock *block, MachineBasicBlock::iterator first,
                   MachineBasicBlock::iterator end, unsigned size) override {
    MachineInstr *before = first == block->begin() ? nullptr : &*std::prev(first);
    offered.push_back({block, before, end, size, {}, {}});
  }

  void schedule() override {}

  void finalizeSchedule() override {
    if (!check_barriers(pass, library)) {
      return;
    }
    std::unique_ptr<Planner> planner = plan();
    std::string doubt = planner->doubt();
    if (doubt.empty() && planner->sink()) {
      planner = plan();
      doubt = planner->doubt();
    }
    if (doubt.empty()) {
      doubt = planner->apply();
    }
    report(*planner, doubt);
    if (!doubt.empty()) {
      hand_over();
    }
  }

private:
  // Leaves out the regions that have nothing to reorder.
  std::unique_ptr<Planner> plan() {
    regions.clear();
    for (Region region : offered) {
      auto first = skipDebugInstructionsForward(region.begin(), region.end);
      if (first != region.end && next_nodbg(first, region.end) != region.end) {
        region.first_slot = pass.LIS->getInstructionIndex(*first);
        region.last_slot =
            pass.LIS->getInstructionIndex(*prev_nodbg(region.end, first)).getDeadSlot();
        regions.push_back(region);
      }
    }
    return std::make_unique<Planner>(pass, SchedModel, library, regions, effort,
                                     !dump_folder.empty());
  }

  // Takes the target's scheduler through the calls that LLVM would have made, for the same result.
  void hand_over() {
    std::unique_ptr<ScheduleDAGInstrs> theirs(pass.TM->createMachineScheduler(&pass));
    if (!theirs) {
      theirs.reset(createSchedLive(&pass));
    }
    MutableArrayRef<Region> rest = offered;
    for (MachineBasicBlock &block : MF) {
      auto turns = rest.take_while([&](const Region &region) { return region.block == &block; });
      rest = rest.drop_front(turns.size());
      if (!theirs->doMBBSchedRegionsTopDown()) {
        std::reverse(turns.begin(), turns.end());
      }
      theirs->startBlock(&block);
      for (const Region &region : turns) {
        theirs->enterRegion(&block, region.begin(), region.end, region.size);
        if (theirs->shouldScheduleSingleMIRegions() || std::next(region.begin()) != region.end) {
          theirs->schedule();
        }
        theirs->exitRegion();
      }
      theirs->finishBlock();
    }
    theirs->finalizeSchedule();
  }

  void report(const Planner &planner, StringRef doubt) {
    std::string notice = ("left to LLVM's scheduler, as " + doubt).str();
    if (!doubt.empty()) {
      MachineOptimizationRemarkEmitter(MF, nullptr).emit([&] {
        return MachineOptimizationRemarkMissed("splitsched", "HandedOver",
                                               MF.getFunction().getSubprogram(), &MF.front())
               << "'" << MF.getName() << "' is " << notice;
      });
    }
    for (auto [index, planned] : enumerate(planner.plans)) {
      if (!planned.dump.empty()) {
        write_dump(index,
                   (doubt.empty() ? "" : "// The function was " + notice + "\n") + planned.dump);
      }
      if (!planned.failure.empty()) {
        complain(DS_Warning,
                 "a region of '" + MF.getName() + "' is left as written: " + planned.failure);
      }
    }
  }

  void write_dump(size_t index, const std::string &program) {
    std::string name = file_stem(MF.getName()) + "." + std::to_string(index) + ".sps";
    std::string text = "// " + name + ", from bb." +
                       std::to_string(regions[index].block->getNumber()) + "\n" + program;
    if (dump_folder == "-") {
      errs() << text;
      return;
    }
    SmallString<256> path(dump_folder);
    sys::path::append(path, name);
    Error error = errorCodeToError(sys::fs::create_directories(dump_folder));
    if (!error) {
      error = writeToOutput(path, [&](raw_ostream &file) {
        file << text;
        return Error::success();
      });
    }
    if (error) {
      complain(DS_Error, "cannot write " + path + ": " + toString(std::move(error)));
    }
  }

  void complain(DiagnosticSeverity severity, const Twine &text) const {
    MF.getFunction().getContext().diagnose(DiagnosticInfoGeneric("splitsched: " + text, severity));
  }

  MachineSchedContext &pass;
  Library library;
  SmallVector<Region, 8> offered;
  SmallVector<Region, 8> regions;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
MachineSchedRegistry registration("splitsched", "Schedule with splitsched",
                                  [](MachineSchedContext *pass) -> ScheduleDAGInstrs * {
                                    return new Scheduler(*pass);
                                  });

} // namespace
} // namespace splitsched
