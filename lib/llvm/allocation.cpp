// While there are registers to spare, LLVM's greedy allocator gives each value in turn the first
// that are free throughout its life. This does the same, with no hints.
#include "allocation.h"

#include "amdgpu.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterClassInfo.h"
#include <bitset>

using namespace llvm;

namespace splitsched {
namespace {

// Some consecutive registers of a value, and a stretch of places where they are live.
struct Piece {
  unsigned first_register;
  unsigned size;
  unsigned start;
  unsigned end;
};

struct Life {
  std::tuple<unsigned, bool, int> priority;
  unsigned size;
  unsigned alignment;
  unsigned first_piece;
  unsigned piece_count;
};

class Lives {
public:
  Lives(const MachineSchedContext &context, Registers &registers, sps_class register_class)
      : pass(context), zero(pass.LIS->getSlotIndexes()->getZeroIndex()) {
    for (unsigned index = 0; index < pass.MF->getRegInfo().getNumVirtRegs(); index++) {
      Register reg = Register::index2VirtReg(index);
      if (pass.LIS->hasInterval(reg) && !pass.LIS->getInterval(reg).empty()) {
        Registers::Room room = registers.room_of(reg, LaneBitmask::getAll());
        if (room.register_class == register_class) {
          add(pass.LIS->getInterval(reg), room.size);
        }
      }
    }
    stable_sort(lives, [](const Life &a, const Life &b) { return a.priority > b.priority; });
    number_places();
  }

  std::vector<Life> lives; // in the allocator's order
  std::vector<Piece> pieces;
  unsigned place_count = 0;

private:
  // Wide values go first; of equally wide ones, the long-lived, and then the others as they come.
  void add(const LiveInterval &interval, unsigned size) {
    const TargetRegisterClass &registers = *pass.MF->getRegInfo().getRegClass(interval.reg());
    unsigned length = interval.getSize();
    bool is_global =
        registers.GlobalPriority || !pass.LIS->intervalIsInOneMBB(interval) ||
        length / SlotIndex::InstrDist > 2 * pass.RegClassInfo->getNumAllocatableRegs(&registers);
    int rank = is_global ? static_cast<int>(length) : -zero.distance(interval.beginIndex());
    auto first_piece = static_cast<unsigned>(pieces.size());
    if (!interval.hasSubRanges()) {
      add_pieces(interval, 0, size);
    }
    for (const LiveInterval::SubRange &subrange : interval.subranges()) {
      uint64_t halves = subrange.LaneMask.getAsInteger(); // two lanes to a register
      unsigned first = countr_zero(halves) / 2;
      add_pieces(subrange, first, std::min(Log2_64(halves) / 2 + 1, size) - first);
    }
    lives.push_back({{registers.AllocationPriority, is_global, rank},
                     size,
                     amdgpu::alignment(*pass.MF, registers),
                     first_piece,
                     static_cast<unsigned>(pieces.size()) - first_piece});
  }

  void add_pieces(const LiveRange &range, unsigned first_register, unsigned size) {
    for (const LiveRange::Segment &segment : range) {
      pieces.push_back({first_register, size, static_cast<unsigned>(zero.distance(segment.start)),
                        static_cast<unsigned>(zero.distance(segment.end))});
    }
  }

  // Two pieces overlap where one of them starts, so only starts count as places.
  void number_places() {
    std::vector<unsigned> starts;
    append_range(starts, map_range(pieces, [](const Piece &piece) { return piece.start; }));
    sort(starts);
    starts.erase(llvm::unique(starts), starts.end());
    place_count = static_cast<unsigned>(starts.size());
    for (Piece &piece : pieces) {
      piece.start = static_cast<unsigned>(lower_bound(starts, piece.start) - starts.begin());
      piece.end = static_cast<unsigned>(lower_bound(starts, piece.end) - starts.begin());
    }
  }

  const MachineSchedContext &pass;
  SlotIndex zero;
};

// A segment tree over the places.
template <size_t SIZE> class File {
public:
  using Set = std::bitset<SIZE>;

  explicit File(unsigned place_count) : leaves(bit_ceil(place_count)), nodes(2 * leaves) {}

  // Past SIZE if there is no room.
  unsigned allocate(const Life &life, ArrayRef<Piece> pieces) {
    Set ruled_out;
    for (const Piece &piece : pieces) {
      Set taken;
      visit(piece, [&](Node &node, bool is_within) { taken |= is_within ? node.any : node.all; });
      for (unsigned offset = 0; offset < piece.size; offset++) {
        ruled_out |= taken >> (piece.first_register + offset);
      }
    }
    unsigned base = 0;
    while (base < SIZE && ruled_out[base]) {
      base += life.alignment;
    }
    for (const Piece &piece : pieces) {
      Set taken = Set(maskTrailingOnes<uint64_t>(piece.size)) << (base + piece.first_register);
      visit(piece, [&](Node &node, bool is_within) {
        node.any |= taken;
        if (is_within) {
          node.all |= taken;
        }
      });
    }
    return base + life.size;
  }

private:
  struct Node {
    Set any; // taken somewhere below it, by pieces that were entered there or here
    Set all; // taken by pieces that were entered here
  };

  // The nodes that make up the piece's stretch, and those above its ends.
  template <typename Visitor> void visit(const Piece &piece, Visitor visitor) {
    for (unsigned low = leaves + piece.start, high = leaves + piece.end; low < high;
         low /= 2, high /= 2) {
      if (low & 1) {
        visitor(nodes[low++], true);
      }
      if (high & 1) {
        visitor(nodes[--high], true);
      }
    }
    for (unsigned low = (leaves + piece.start) / 2, high = (leaves + piece.end - 1) / 2; low > 0;
         low /= 2, high /= 2) {
      visitor(nodes[low], false);
      if (high != low) {
        visitor(nodes[high], false);
      }
    }
  }

  unsigned leaves;
  std::vector<Node> nodes;
};

template <size_t SIZE> unsigned allocate_all(const Lives &all) {
  File<SIZE> file(all.place_count);
  unsigned count = 0;
  for (const Life &life : all.lives) {
    ArrayRef<Piece> pieces = ArrayRef(all.pieces).slice(life.first_piece, life.piece_count);
    count = std::max(count, file.allocate(life, pieces));
  }
  return count;
}

} // namespace

unsigned foresee_allocation(const MachineSchedContext &pass, Registers &registers,
                            sps_class register_class, unsigned enough) {
  Lives lives(pass, registers, register_class);
  if (enough <= 128) {
    return allocate_all<128>(lives);
  }
  if (enough <= 384) {
    return allocate_all<384>(lives);
  }
  return enough <= 512 ? allocate_all<512>(lives) : allocate_all<1024>(lives);
}

} // namespace splitsched
