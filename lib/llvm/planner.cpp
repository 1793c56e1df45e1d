#include "planner.h"

#include "allocation.h"
#include "amdgpu.h"
#include "groups.h"
#include "sink.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace splitsched {
namespace {

using Peaks = std::array<uint32_t, SPS_MAX_CLASSES>;

enum : unsigned { TRIPS_LOG2 = 3, MOST_DEPTH = 4 }; // how much a region in a loop counts

bool is_longer(uint64_t length, uint64_t other) { return length > other + other / 16; }

} // namespace

// The largest region is the likeliest to raise the limits, so it goes first. If a later one raises
// them, the loops before it are planned again, to use the room.
Planner::Planner(const MachineSchedContext &context, const TargetSchedModel &model, Library &target,
                 ArrayRef<Region> all_regions, sps_effort chosen, bool with_dumps)
    : plans(all_regions.size()), pass(context), library(target), regions(all_regions),
      effort(chosen), is_dumping(with_dumps), registers(pass, regions),
      builder(pass, model, registers, library, is_dumping) {
  auto indexes = to_vector(seq(regions.size()));
  sort(indexes, [&](size_t a, size_t b) {
    return std::tie(regions[b].size, a) < std::tie(regions[a].size, b);
  });
  size_t outdated = 0;
  for (auto [place, index] : enumerate(indexes)) {
    unsigned before = raises;
    plan_region(index);
    outdated = raises == before ? outdated : place;
  }
  for (size_t index : ArrayRef(indexes).take_front(outdated)) {
    if (pass.MLI->getLoopFor(regions[index].block)) {
      plan_region(index);
    }
  }
}

void Planner::plan_region(size_t index) {
  Plan &plan = plans[index] = {};
  const Region &region = regions[index];
  auto written = make_pointer_range(instructionsWithoutDebug(region.begin(), region.end));
  if (!builder.build(region, index, {written.begin(), written.end()})) {
    is_regular = false;
    return;
  }
  plan.contents = std::move(builder.contents);
  raise_limits(index);
  std::vector<sps_node> nodes;
  bool is_grouped = builder.has_groups && follow_groups(index, nodes);
  if (is_dumping) {
    auto append = [](void *user, const char *piece, size_t length) {
      static_cast<std::string *>(user)->append(piece, length);
    };
    library.note(sps_write_program(library.program, append, &plan.dump));
  }
  sps_lengths lengths = schedule();
  if (library.status != SPS_OK) {
    if (library.status != SPS_ILLEGAL) { // that is, only in barriers that we cannot all see
      plan.failure = sps_diagnostics_text(library.context);
    }
    return;
  }
  for (sps_node node : ArrayRef(sps_order(library.program), plan.contents.instructions.size())) {
    plan.order.push_back(is_grouped ? nodes[node] : node);
  }
  Peaks peaks{};
  library.note(sps_get_pressure(library.program, 0, SPS_SCHEDULED_ORDER, peaks.data()));
  for (auto [known, peak] : zip(registers.classes, peaks)) {
    known.planned = std::max(known.planned, peak);
  }
  plan.length = lengths.reached;
  plan.roomy_length = roomy_length(lengths, peaks);
}

sps_lengths Planner::schedule() {
  sps_options options;
  sps_options_init(&options);
  options.effort = effort;
  sps_lengths lengths{};
  if (library.status == SPS_OK) {
    library.note(sps_schedule(library.program, &options));
  }
  if (library.status == SPS_OK) {
    library.note(sps_get_lengths(library.program, 0, &lengths));
  }
  return lengths;
}

// A kernel that needs few registers spends the others on loads in flight, and there the margin
// alone can cost a trip to memory. At the limit it does even if the model shows none, since a
// register cannot be used again until the store that reads it has left.
uint64_t Planner::roomy_length(const sps_lengths &lengths, ArrayRef<uint32_t> peaks) {
  uint64_t least = std::min(lengths.reached, lengths.as_written);
  for (auto [number, known] : enumerate(registers.classes)) {
    if (known.costs_waves() && 2 * known.need < known.step() &&
        is_longer(least, lengths.lower_bound)) {
      if (peaks[number] + known.widest > known.limit()) {
        return lengths.lower_bound;
      }
      library.note(sps_set_limit(library.program, static_cast<sps_class>(number), known.usable));
      least = std::min(least, schedule().reached);
    }
  }
  return least;
}

// The library lowers pressure starting from the written order, so the graph is built again, in an
// order that keeps the groups. `nodes` maps the new graph's nodes to the first one's.
bool Planner::follow_groups(size_t index, std::vector<sps_node> &nodes) {
  ArrayRef<MachineInstr *> written = plans[index].contents.instructions;
  Groups groups(library, written);
  if (library.status != SPS_OK) {
    return false;
  }
  auto grouped = map_range(groups.order, [&](sps_node node) { return written[node]; });
  builder.build(regions[index], index, {grouped.begin(), grouped.end()});
  groups.add_edges(library);
  nodes = std::move(groups.order);
  unsigned before = raises;
  raise_limits(index);
  do_groups_cost_waves |= raises != before;
  return true;
}

void Planner::raise_limits(size_t index) {
  if (!amdgpu::is_target(*pass.MF)) {
    return;
  }
  // What a region takes at its peak in any order, it may as well use to hide latency.
  auto set_limits = [&](const Peaks &taken) {
    for (auto [number, known] : enumerate(registers.classes)) {
      unsigned limit = std::max(known.limit(), known.costs_waves() ? taken[number] : 0);
      library.note(sps_set_limit(library.program, static_cast<sps_class>(number), limit));
    }
  };
  auto limits = to_vector(map_range(registers.classes, std::mem_fn(&Registers::Class::limit)));
  Peaks peaks{};
  library.note(sps_get_pressure(library.program, 0, SPS_WRITTEN_ORDER, peaks.data()));
  registers.note_written(peaks);
  set_limits({});
  library.note(sps_get_low_pressure(library.program, 0, peaks.data()));
  for (auto [known, peak, limit] : zip(registers.classes, peaks, limits)) {
    if (known.costs_waves() && peak >= known.need) {
      known.need = peak;
      known.hungriest = index;
    }
    raises += known.costs_waves() && known.limit() != limit;
  }
  set_limits(peaks);
}

bool Planner::do_limits_cost_cycles() const {
  uint64_t length = 0;
  uint64_t roomy = 0;
  for (auto [region, plan] : zip_equal(regions, plans)) {
    unsigned depth = std::min<unsigned>(pass.MLI->getLoopDepth(region.block), MOST_DEPTH);
    length += plan.length << (TRIPS_LOG2 * depth);
    roomy += plan.roomy_length << (TRIPS_LOG2 * depth);
  }
  return is_longer(length, roomy);
}

std::string Planner::doubt() const {
  if (builder.has_strategy) {
    return "it names one of LLVM's strategies with iglp_opt";
  }
  if (builder.has_pins) {
    return "its inline assembly names registers";
  }
  if (builder.has_parted_accesses()) {
    return "a sched_barrier parts accesses that LLVM may cluster across it";
  }
  if (!is_regular) {
    return "the liveness of its registers is irregular";
  }
  if (do_groups_cost_waves) {
    return "its sched_group_barrier groups would cost occupancy";
  }
  for (const Registers::Class &known : registers.classes) {
    if (known.may_spill()) {
      return formatv("it needs {0} registers of {1}, and spills past {2}",
                     known.costs_waves() ? known.planned : std::max(known.planned, known.written),
                     known.name, known.usable);
    }
    if (known.may_lose_waves()) {
      return formatv("it needs {0} registers of {1}, and loses occupancy past {2}",
                     known.planned + known.beside, known.name, known.step());
    }
  }
  if (registers.may_waste_accumulators()) {
    return "another order may need fewer accumulators";
  }
  return do_limits_cost_cycles() ? "it would wait longer with the registers that are safe to use"
                                 : "";
}

bool Planner::sink() {
  return any_of(seq(registers.classes.size()), [&](size_t number) {
    const Registers::Class &known = registers.classes[number];
    return known.costs_waves() &&
           sink_values(pass, registers, static_cast<sps_class>(number), regions[known.hungriest]);
  });
}

std::string Planner::apply() {
  for (auto [region, plan] : zip_equal(regions, plans)) {
    reorder(region, plan.contents, plan.order, *pass.LIS);
  }
  std::string doubt = allocation_doubt();
  if (!doubt.empty()) {
    for (auto [region, plan] : zip_equal(regions, plans)) {
      undo_reorder(region, plan.contents, plan.order, *pass.LIS);
    }
  }
  SetVector<LiveInterval *> rebuilt;
  for (const Plan &plan : plans) {
    rebuilt.insert_range(plan.contents.split);
  }
  separate_components(rebuilt.getArrayRef(), *pass.LIS);
  return doubt;
}

// The forecast is most often exact or one short.
std::string Planner::allocation_doubt() {
  for (size_t number = 0; number < registers.classes.size(); number++) {
    const Registers::Class known = registers.classes[number]; // the forecast may add classes
    unsigned room = known.room();
    if (known.costs_waves() && 3 * known.planned > 2 * room) {
      unsigned taken = foresee_allocation(pass, registers, static_cast<sps_class>(number), room);
      if (taken >= room) {
        return formatv("the allocator would take about {0} registers of {1}, where {2} fit", taken,
                       known.name, room);
      }
    }
  }
  return "";
}

} // namespace splitsched
