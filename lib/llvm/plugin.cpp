// The machine scheduler "splitsched". It notes each region as LLVM offers it, and schedules them
// all at the end, because one region's need for registers sets the limit for the others.
#include "barriers.h"
#include "graph.h"
#include "sink.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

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

  void schedule() override {
    MachineInstr *before = RegionBegin == BB->begin() ? nullptr : &*std::prev(RegionBegin);
    regions.push_back({BB, before, RegionEnd, NumRegionInstrs, {}, {}});
  }

  void finalizeSchedule() override {
    if (check_barriers(pass, library) && !schedule_regions(true)) {
      schedule_regions(false);
    }
  }

private:
  // Drops the regions that have nothing to reorder.
  void locate_regions() {
    erase_if(regions, [&](Region &region) {
      auto first = skipDebugInstructionsForward(region.begin(), region.end);
      if (first == region.end || next_nodbg(first, region.end) == region.end) {
        return true;
      }
      region.first_slot = pass.LIS->getInstructionIndex(*first);
      region.last_slot =
          pass.LIS->getInstructionIndex(*prev_nodbg(region.end, first)).getDeadSlot();
      return false;
    });
  }

  // False if values were sunk, and it has to start again.
  bool schedule_regions(bool may_sink) {
    locate_regions();
    if (regions.empty()) {
      return true;
    }
    Registers registers(pass, regions);
    GraphBuilder builder(pass, SchedModel, registers, library, !dump_folder.empty());
    // The largest region is the likeliest to raise the limits, so it goes first.
    auto indexes = to_vector(seq(regions.size()));
    stable_sort(indexes, [&](size_t a, size_t b) { return regions[a].size > regions[b].size; });
    for (size_t index : indexes) {
      if (!builder.build(regions[index], index)) {
        continue;
      }
      if (!set_limits(registers, regions[index], may_sink)) {
        return false;
      }
      dump(index);
      schedule_region(regions[index], builder.contents);
    }
    return true;
  }

  // Raises the limits to what the region needs, unless sinking values can lower that.
  bool set_limits(Registers &registers, const Region &region, bool may_sink) {
    std::array<uint32_t, SPS_MAX_CLASSES> peaks{};
    library.note(sps_get_low_pressure(library.program, 0, peaks.data()));
    for (sps_class index = 0; index < sps_class_count(library.program); index++) {
      Registers::Class &known = registers.classes[index];
      if (peaks[index] >= known.need && known.steps.size() > 1) {
        known.need = peaks[index];
        if (may_sink && sink_values(pass, registers, index, region)) {
          return false;
        }
        library.note(sps_set_limit(library.program, index, registers.classes[index].limit()));
      }
    }
    return true;
  }

  void schedule_region(const Region &region, const Contents &contents) {
    sps_options options;
    sps_options_init(&options);
    options.effort = effort;
    if (library.status == SPS_OK) {
      library.note(sps_schedule(library.program, &options));
    }
    if (library.status == SPS_OK) {
      reorder(region, contents, sps_order(library.program), *pass.LIS);
    } else if (library.status != SPS_ILLEGAL) { // that is, only in barriers that we cannot all see
      complain(DS_Warning, Twine("a region of '") + MF.getName() +
                               "' is left as written: " + sps_diagnostics_text(library.context));
    }
  }

  void dump(size_t index) {
    if (dump_folder.empty()) {
      return;
    }
    std::string name = file_stem(MF.getName()) + "." + std::to_string(index) + ".sps";
    std::string text =
        "// " + name + ", from bb." + std::to_string(regions[index].block->getNumber()) + "\n";
    library.note(sps_write_program(
        library.program,
        [](void *user, const char *piece, size_t length) {
          static_cast<std::string *>(user)->append(piece, length);
        },
        &text));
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
  SmallVector<Region, 8> regions;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
MachineSchedRegistry registration("splitsched", "Schedule with splitsched",
                                  [](MachineSchedContext *pass) -> ScheduleDAGInstrs * {
                                    return new Scheduler(*pass);
                                  });

} // namespace
} // namespace splitsched
