#include "groups.h"

#include "amdgpu.h"
#include "region.h"

using namespace llvm;

namespace splitsched {

// A picker is how a client gets to see the library's graph.
Groups::Groups(Library &library, ArrayRef<MachineInstr *> written)
    : instructions(written), stages(written.size(), SPS_NONE) {
  sps_picker picker{};
  picker.version = SPS_ABI_VERSION;
  picker.state = this;
  picker.begin = [](void *state, const sps_region *graph) {
    static_cast<Groups *>(state)->arrange(*graph);
  };
  picker.offer = [](void *, int32_t, uint32_t) {};
  picker.pick = [](void *state) {
    auto *groups = static_cast<Groups *>(state);
    return groups->picked < groups->order.size() ? groups->order[groups->picked++] : SPS_NONE;
  };
  sps_options options;
  sps_options_init(&options);
  options.picker = &picker;
  library.note(sps_schedule(library.program, &options));
}

void Groups::arrange(const sps_region &graph) {
  for (sps_node node = 0; node < graph.count; node++) {
    kinds.push_back(amdgpu::group_kinds(*instructions[node]));
    if (amdgpu::classify(*instructions[node]).role == amdgpu::Role::GroupBarrier) {
      fill_group(graph, node);
    }
  }
  // The rest stay with the node that they were written after, as far as their operands allow.
  for (sps_node node = 0; node < graph.count; node++) {
    if (stages[node] == SPS_NONE) {
      stages[node] = node > 0 ? stages[node - 1] : 0;
      for (uint32_t at = graph.pred_start[node]; at < graph.pred_start[node + 1]; at++) {
        stages[node] = std::max(stages[node], stages[graph.preds[at].node]);
      }
    }
    order.push_back(node);
  }
  sort(order,
       [&](sps_node a, sps_node b) { return std::tie(stages[a], a) < std::tie(stages[b], b); });
}

void Groups::fill_group(const sps_region &graph, sps_node barrier) {
  auto operand = [&](unsigned index) { return instructions[barrier]->getOperand(index).getImm(); };
  auto mask = static_cast<uint16_t>(operand(0));
  int64_t room = operand(1);
  sps_node &previous = last_barriers.try_emplace(operand(2), SPS_NONE).first->second;
  for (sps_node &node = cursors[mask]; node < barrier && room > 0; node++) {
    if (stages[node] == SPS_NONE && (kinds[node] & mask)) {
      claim(graph, node, barrier);
      edges.insert(edges.end(), {{previous, node}, {node, barrier}});
      room--;
    }
  }
  claim(graph, barrier, barrier);
  edges.emplace_back(previous, barrier);
  previous = barrier;
}

// Gives the barrier's stage to a node and to all that it still needs.
void Groups::claim(const sps_region &graph, sps_node node, sps_node barrier) {
  for (SmallVector<sps_node, 32> stack{node}; !stack.empty();) {
    sps_node next = stack.pop_back_val();
    if (stages[next] == SPS_NONE) {
      stages[next] = barrier;
      for (uint32_t at = graph.pred_start[next]; at < graph.pred_start[next + 1]; at++) {
        stack.push_back(graph.preds[at].node);
      }
    }
  }
}

void Groups::add_edges(Library &library) const {
  std::vector<sps_node> places = places_in(order);
  for (auto [from, to] : edges) {
    if (from != SPS_NONE) {
      library.note(sps_add_edge(library.program, places[from], places[to], 0));
    }
  }
}

} // namespace splitsched
