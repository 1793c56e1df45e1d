// The machine scheduler "splitsched". It notes each region as LLVM offers it, and schedules them
// all at the end, because one region's need for registers sets the limit for the others.
#include "barriers.h"
#include "graph.h"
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
                           cl::init(SPS_NORMAL),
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
    if (NumRegionInstrs > 1) {
      const MachineInstr &first = *skipDebugInstructionsForward(RegionBegin, RegionEnd);
      const MachineInstr &last = *prev_nodbg(RegionEnd, RegionBegin);
      regions.push_back({BB, RegionBegin, RegionEnd, NumRegionInstrs,
                         pass.LIS->getInstructionIndex(first),
                         pass.LIS->getInstructionIndex(last).getDeadSlot()});
    }
  }

  void finalizeSchedule() override {
    if (!check_barriers(pass, library) || regions.empty()) {
      return;
    }
    stable_sort(regions,
                [](const Region &a, const Region &b) { return a.first_slot < b.first_slot; });
    Registers registers(pass, regions);
    GraphBuilder builder(pass, SchedModel, registers, library, !dump_folder.empty());
    // The largest region is the likeliest to raise the limits, so it goes first.
    auto indexes = to_vector(seq(regions.size()));
    stable_sort(indexes, [&](size_t a, size_t b) { return regions[a].size > regions[b].size; });
    for (size_t index : indexes) {
      if (builder.build(regions[index], index)) {
        set_limits(registers);
        dump(index);
        schedule_region(regions[index], builder.contents);
      }
    }
  }

private:
  void set_limits(Registers &registers) {
    std::array<uint32_t, SPS_MAX_CLASSES> peaks{};
    library.note(sps_get_low_pressure(library.program, 0, peaks.data()));
    for (auto [index, known] : enumerate(registers.classes)) {
      known.need = std::max(known.need, peaks[index]);
      library.note(sps_set_limit(library.program, static_cast<sps_class>(index), known.limit()));
    }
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
