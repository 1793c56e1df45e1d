#include "planner.h"

#include "groups.h"
#include "sink.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace splitsched {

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
    return;
  }
  plan.contents = std::move(builder.contents);
  has_strategy |= builder.has_strategy;
  raise_limits(index);
  std::vector<sps_node> nodes;
  bool is_grouped = builder.has_groups && follow_groups(index, nodes);
  if (is_dumping) {
    auto append = [](void *user, const char *piece, size_t length) {
      static_cast<std::string *>(user)->append(piece, length);
    };
    library.note(sps_write_program(library.program, append, &plan.dump));
  }
  sps_options options;
  sps_options_init(&options);
  options.effort = effort;
  if (library.status == SPS_OK) {
    library.note(sps_schedule(library.program, &options));
  }
  if (library.status == SPS_OK) {
    for (sps_node node : ArrayRef(sps_order(library.program), plan.contents.instructions.size())) {
      plan.order.push_back(is_grouped ? nodes[node] : node);
    }
  } else if (library.status != SPS_ILLEGAL) { // that is, only in barriers that we cannot all see
    plan.failure = sps_diagnostics_text(library.context);
  }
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
  if (none_of(registers.classes, [](const Registers::Class &known) { return known.costs_waves; })) {
    return;
  }
  std::array<uint32_t, SPS_MAX_CLASSES> peaks{};
  std::array<uint32_t, SPS_MAX_CLASSES> written{};
  library.note(sps_get_pressure(library.program, 0, SPS_WRITTEN_ORDER, written.data()));
  library.note(sps_get_low_pressure(library.program, 0, peaks.data()));
  for (sps_class number = 0; number < sps_class_count(library.program); number++) {
    Registers::Class &known = registers.classes[number];
    known.written = std::max(known.written, written[number]);
    if (known.costs_waves && peaks[number] >= known.need) {
      unsigned step = known.step();
      known.need = peaks[number];
      known.hungriest = index;
      raises += known.step() != step;
      library.note(sps_set_limit(library.program, number, known.limit()));
    }
  }
}

std::string Planner::doubt() const {
  if (has_strategy) {
    return "it names one of LLVM's strategies with iglp_opt";
  }
  if (do_groups_cost_waves) {
    return "its sched_group_barrier groups would cost occupancy";
  }
  for (const Registers::Class &known : registers.classes) {
    if (known.costs_waves && known.is_on_edge()) {
      return formatv("it needs {0} registers of {1}, and {2} past {3}", known.need, known.name,
                     known.step() == known.steps.back() ? "spills" : "loses occupancy",
                     known.step());
    }
  }
  return "";
}

bool Planner::sink() {
  return any_of(seq(registers.classes.size()), [&](size_t number) {
    const Registers::Class &known = registers.classes[number];
    return known.costs_waves &&
           sink_values(pass, registers, static_cast<sps_class>(number), regions[known.hungriest]);
  });
}

void Planner::apply() const {
  for (auto [region, plan] : zip_equal(regions, plans)) {
    reorder(region, plan.contents, plan.order, *pass.LIS);
  }
}

} // namespace splitsched
