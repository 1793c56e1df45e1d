// Applying an order. LiveIntervals::handleMove updates liveness one move at a time, which takes
// longer than the scheduling does. Here the instructions trade slots, and each live range is
// rewritten once: the order keeps every dependence, so a value keeps its writer and its readers.
#include "region.h"

using namespace llvm;

namespace splitsched {
namespace {

class Reordering {
public:
  Reordering(const Region &reordered, const Contents &used, ArrayRef<sps_node> new_order,
             LiveIntervals &live)
      : region(reordered), contents(used), order(new_order), intervals(live), slots(order.size()),
        places(places_in(order)), nodes(step_of(region.last_slot) + 1) {
    for (size_t place = 0; place < order.size(); place++) {
      slots[place] = intervals.getInstructionIndex(*contents.instructions[place]);
      nodes[step_of(slots[place])] = static_cast<sps_node>(place);
    }
  }

  void run() {
    move_instructions();
    trade_slots();
    move_ranges();
    for (LiveInterval *interval : contents.split) {
      rebuild_main_range(*interval);
    }
  }

private:
  using Segments = MutableArrayRef<LiveRange::Segment>;

  // Each instruction has four slots.
  size_t step_of(SlotIndex slot) const { return region.first_slot.distance(slot) / 4; }

  bool is_inside(SlotIndex slot) const {
    return region.first_slot <= slot && slot <= region.last_slot;
  }

  SlotIndex moved(SlotIndex slot) const {
    SlotIndex base = slots[places[nodes[step_of(slot)]]];
    return slot.isDead() ? base.getDeadSlot() : base.getRegSlot(slot.isEarlyClobber());
  }

  Segments segments_of(LiveRange &range) const {
    auto *first = range.find(region.first_slot);
    auto *end = first;
    while (end != range.end() && end->start <= region.last_slot) {
      ++end;
    }
    return {first, end};
  }

  // Debug instructions stay behind the instruction that they follow.
  void move_instructions() {
    MachineBasicBlock &block = *region.block;
    MachineBasicBlock::iterator top = contents.instructions.front();
    for (sps_node node : order) {
      MachineBasicBlock::iterator first = contents.instructions[node];
      MachineBasicBlock::iterator end = skipDebugInstructionsForward(std::next(first), region.end);
      first->clearKillInfo();
      if (first == top) {
        top = end;
      } else {
        block.splice(top, &block, first, end);
      }
    }
  }

  // An instruction has one slot at a time, so a stand-in holds a slot of each cycle of moves.
  void trade_slots() {
    SlotIndexes &indexes = *intervals.getSlotIndexes();
    MachineFunction &function = *region.block->getParent();
    MachineInstr *stand_in = function.CloneMachineInstr(contents.instructions.front());
    BitVector done(static_cast<unsigned>(order.size()));
    for (sps_node start = 0; static_cast<size_t>(start) < order.size(); start++) {
      if (done[start] || places[start] == start) {
        continue;
      }
      indexes.replaceMachineInstrInMaps(*contents.instructions[start], *stand_in);
      sps_node node = start;
      for (; places[node] != start; node = places[node]) {
        indexes.replaceMachineInstrInMaps(*contents.instructions[places[node]],
                                          *contents.instructions[node]);
        done.set(places[node]);
      }
      indexes.replaceMachineInstrInMaps(*stand_in, *contents.instructions[node]);
    }
    function.deleteMachineInstr(stand_in);
  }

  void move_ends(Segments segments) const {
    for (LiveRange::Segment &segment : segments) {
      if (is_inside(segment.start)) {
        segment.valno->def = segment.start = moved(segment.start);
      }
      if (is_inside(segment.end)) {
        segment.end = moved(segment.end);
      }
    }
  }

  void move_ranges() {
    std::vector<std::pair<LiveRange::Segment *, SlotIndex>> readers;
    readers.reserve(contents.reads.size());
    for (auto [node, range] : contents.reads) {
      LiveRange::Segment *segment = range->getSegmentContaining(slots[node]);
      if (segment && is_inside(segment->end)) {
        readers.emplace_back(segment, slots[places[node]].getRegSlot());
      }
    }
    std::vector<Segments> shuffled;
    for (LiveRange *range : contents.ranges) {
      Segments segments = segments_of(*range);
      move_ends(segments);
      if (!is_sorted(segments)) {
        shuffled.push_back(segments); // dead values may pass each other
      }
    }
    for (auto [segment, slot] : readers) {
      if (SlotIndex::isEarlierInstr(segment->end, slot)) {
        segment->end = slot;
      }
    }
    for (Segments segments : shuffled) {
      sort(segments);
    }
  }

  // In a main range, each write of any lanes starts a value, which lasts while any lane is live.
  void rebuild_main_range(LiveInterval &interval) {
    Segments values = segments_of(interval);
    move_ends(values);
    starts.clear();
    for (const LiveRange::Segment &value : values) {
      starts.push_back(value.start);
    }
    sort(starts);
    lanes.clear();
    for (LiveRange &subrange : interval.subranges()) {
      append_range(lanes, segments_of(subrange));
    }
    sort(lanes);

    SlotIndex reach = region.first_slot;
    const auto *lane = lanes.begin();
    for (auto [index, value] : enumerate(values)) {
      bool is_written = is_inside(starts[index]);
      SlotIndex done = is_written ? starts[index].getDeadSlot() : region.first_slot;
      bool keeps_lanes = reach > done;
      for (; lane != lanes.end() && lane->start <= done; ++lane) {
        reach = std::max(reach, lane->end);
      }
      if (is_written) {
        value.valno->def = value.start = starts[index];
        set_flags(interval.reg(), value.start, !keeps_lanes, reach <= done);
      }
      if (index + 1 < values.size()) {
        value.end = std::min(std::max(reach, done), starts[index + 1]);
      } else if (is_inside(value.end)) {
        value.end = std::max(reach, done);
      }
    }
  }

  void set_flags(Register reg, SlotIndex write, bool is_first, bool is_dead) const {
    for (MachineOperand &operand : intervals.getInstructionFromIndex(write)->all_defs()) {
      if (operand.getReg() == reg) {
        operand.setIsUndef(is_first && operand.getSubReg() != 0);
        operand.setIsDead(is_dead);
      }
    }
  }

  const Region &region;
  const Contents &contents;
  ArrayRef<sps_node> order;
  LiveIntervals &intervals;
  std::vector<SlotIndex> slots; // by place
  std::vector<sps_node> places; // by node
  std::vector<sps_node> nodes;  // by the step of its old slot
  SmallVector<SlotIndex, 32> starts;
  SmallVector<LiveRange::Segment, 32> lanes;
};

} // namespace

std::vector<sps_node> places_in(ArrayRef<sps_node> order) {
  std::vector<sps_node> places(order.size());
  for (auto [place, node] : enumerate(order)) {
    places[node] = static_cast<sps_node>(place);
  }
  return places;
}

void reorder(const Region &region, const Contents &contents, ArrayRef<sps_node> order,
             LiveIntervals &intervals) {
  if (!is_sorted(order)) {
    Reordering(region, contents, order, intervals).run();
  }
}

void undo_reorder(const Region &region, const Contents &contents, ArrayRef<sps_node> order,
                  LiveIntervals &intervals) {
  if (is_sorted(order)) {
    return;
  }
  Contents moved = contents;
  std::vector<sps_node> places = places_in(order);
  for (auto [place, node] : enumerate(order)) {
    moved.instructions[place] = contents.instructions[node];
  }
  for (Contents::Read &read : moved.reads) {
    read.node = places[read.node];
  }
  reorder(region, moved, places, intervals);
}

void separate_components(ArrayRef<LiveInterval *> split, LiveIntervals &intervals) {
  SmallVector<LiveInterval *, 4> added;
  for (LiveInterval *interval : split) {
    added.clear();
    intervals.splitSeparateComponents(*interval, added);
  }
}

} // namespace splitsched
