#include "paths.h"

#include "conditions.h"
#include "trips.h"
#include "llvm/Analysis/IteratedDominanceFrontier.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

namespace splitsched {
namespace {

enum : size_t { MOST_STEPS_PER_BLOCK = 64, MOST_CASES = 256 };

enum class Ending : uint8_t { None, Exit, Trap };

// After a divergent trap, LLVM lets the block go on to the function's one exit.
Ending ending_of(const BasicBlock &block) {
  for (const Instruction &instruction : block) {
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    Intrinsic::ID id = call ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
    if (isa<ReturnInst>(instruction) || id == Intrinsic::amdgcn_endpgm) {
      return Ending::Exit;
    }
    if (id == Intrinsic::trap || id == Intrinsic::amdgcn_unreachable) {
      return Ending::Trap;
    }
  }
  return Ending::None;
}

class Explorer {
public:
  Explorer(const Function &explored, const Elections &elected)
      : function(const_cast<Function &>(explored)), elections(elected), trips(function) {}

  // Finds the branches that decide whether the blocks run, and all that those branches rest on.
  void slice(const SmallPtrSetImpl<const BasicBlock *> &wanted) {
    for (BasicBlock &block : function) {
      endings[&block] = ending_of(block);
      if (wanted.contains(&block) || endings[&block] != Ending::None) {
        decided.insert(&block);
      }
      // LLVM gives an endless loop an exit that is never taken.
      if (condition_of(block) && isa<Constant>(parts_of(condition_of(block)).front())) {
        decided.insert(&block);
        branches.insert(&block);
      }
    }
    PostDominatorTree tree(function);
    for (size_t count = 0; count != decided.size();) {
      count = decided.size();
      ReverseIDFCalculator frontier(tree);
      frontier.setDefiningBlocks(decided);
      SmallVector<BasicBlock *, 16> deciders;
      frontier.calculate(deciders);
      for (const BasicBlock *block : deciders) {
        if (condition_of(*block) && branches.insert(block).second) {
          track(condition_of(*block), block);
          last_trip_tests[block] = trips.last_trip_tests(*block);
          for (const LastTripTest &test : last_trip_tests[block]) {
            track(test.comparison, block);
          }
        }
      }
    }
  }

  std::vector<Step> explore() {
    step_into(&function.getEntryBlock(), {});
    for (unsigned index = 0; index < steps.size(); index++) {
      if (steps.size() > MOST_STEPS_PER_BLOCK * endings.size() || !leave(index)) {
        return {};
      }
    }
    return std::move(steps);
  }

private:
  void track(const Value *value, const BasicBlock *user) {
    for (SmallVector<std::pair<const Value *, const BasicBlock *>> uses{{value, user}};
         !uses.empty();) {
      auto [used, block] = uses.pop_back_val();
      for (const Value *part : parts_of(used)) {
        keep_alive(part, block);
        const auto *phi = dyn_cast<PHINode>(part);
        if (phi && phi->getType()->isIntegerTy() && live.insert({phi, phi->getParent()}).second) {
          for (const BasicBlock *from : predecessors(phi->getParent())) {
            decided.insert(const_cast<BasicBlock *>(from));
            uses.emplace_back(phi->DoPHITranslation(phi->getParent(), from), from);
          }
        }
      }
    }
  }

  // A test of the wave's index keeps its outcome, even if a loop makes it again.
  void keep_alive(const Value *value, const BasicBlock *user) {
    const auto *instruction = dyn_cast<Instruction>(value);
    const BasicBlock *home =
        instruction && !is_index_only(value) ? instruction->getParent() : nullptr;
    for (SmallVector<const BasicBlock *> stack{user}; !isa<Constant>(value) && !stack.empty();) {
      const BasicBlock *block = stack.pop_back_val();
      if (block != home && live.insert({value, block}).second) {
        append_range(stack, predecessors(block));
      }
    }
  }

  bool leave(unsigned index) {
    const BasicBlock *block = steps[index].block;
    if (endings[block] != Ending::None) {
      steps[index].is_exit = endings[block] == Ending::Exit;
      return true;
    }
    for (auto [place, next] : enumerate(successors(block))) {
      for (Facts &facts :
           branches.contains(block) ? take_branch(index, place == 0) : Cases{known[index]}) {
        if (!cross(index, next, std::move(facts))) {
          return false;
        }
      }
    }
    return true;
  }

  Cases take_branch(unsigned index, bool outcome) {
    const BasicBlock *block = steps[index].block;
    std::optional<bool> elected_outcome;
    if (const BasicBlock *chosen = elections.lookup(block)) {
      elected_outcome = chosen == *succ_begin(block);
    }
    Cases cases;
    assume(known[index], condition_of(*block), outcome, cases, elected_outcome);
    for (const LastTripTest &test : last_trip_tests[block]) {
      for (const Facts &facts : std::exchange(cases, {})) {
        assume(facts, test.comparison, outcome != test.is_negated, cases);
      }
    }
    return cases;
  }

  // Each flag that a phi takes is settled first, so that two phis of one flag agree.
  bool cross(unsigned index, const BasicBlock *next, Facts facts) {
    std::vector<std::pair<Facts, Facts>> ways; // with the phis' own
    ways.emplace_back(std::move(facts), Facts());
    for (const PHINode &phi : next->phis()) {
      if (live.contains({&phi, next})) {
        ways = settle(phi, phi.DoPHITranslation(next, steps[index].block), std::move(ways));
      }
      if (ways.size() > MOST_CASES) {
        return false;
      }
    }
    for (auto &[before, after] : ways) {
      for (const auto &[value, range] : before) {
        const auto *phi = dyn_cast<PHINode>(value);
        if (live.contains({value, next}) && (!phi || phi->getParent() != next)) {
          after.emplace(value, range);
        }
      }
      unsigned successor = step_into(next, std::move(after));
      if (!is_contained(steps[index].successors, successor)) {
        steps[index].successors.push_back(successor);
      }
    }
    return true;
  }

  std::vector<std::pair<Facts, Facts>> settle(const PHINode &phi, const Value *incoming,
                                              std::vector<std::pair<Facts, Facts>> ways) {
    if (isa<UndefValue>(incoming)) {
      return ways;
    }
    std::vector<std::pair<Facts, Facts>> settled;
    for (auto &[before, after] : ways) {
      if (!phi.getType()->isIntegerTy(1)) {
        after.emplace(&phi, known_range(before, incoming).intersectWith(trips.range_of(incoming)));
        settled.emplace_back(std::move(before), std::move(after));
        continue;
      }
      for (bool outcome : {false, true}) {
        Cases cases;
        assume(before, incoming, outcome, cases);
        for (Facts &facts : cases) {
          settled.emplace_back(std::move(facts), after)
              .second.emplace(&phi, APInt(1, outcome ? 1 : 0));
        }
      }
    }
    return settled;
  }

  unsigned step_into(const BasicBlock *block, Facts facts) {
    SmallVector<unsigned, 2> &alike = steps_of[block];
    const auto *found = find_if(alike, [&](unsigned index) { return known[index] == facts; });
    if (found != alike.end()) {
      return *found;
    }
    alike.push_back(static_cast<unsigned>(steps.size()));
    steps.push_back({block, {}});
    known.push_back(std::move(facts));
    return alike.back();
  }

  Function &function;
  const Elections &elections;
  Trips trips;
  DenseMap<const BasicBlock *, LastTripTests> last_trip_tests; // by latch
  DenseMap<const BasicBlock *, Ending> endings;
  SmallPtrSet<BasicBlock *, 16> decided;                       // it matters whether these run...
  SmallPtrSet<const BasicBlock *, 16> branches;                // ...and these decide it
  DenseSet<std::pair<const Value *, const BasicBlock *>> live; // at a block's start, after its phis
  std::vector<Step> steps;
  std::vector<Facts> known; // by step
  DenseMap<const BasicBlock *, SmallVector<unsigned, 2>> steps_of;
};

// A wave whose lanes disagree runs both arms of an if with an else.
bool may_run_both_arms(const Function &function,
                       const SmallPtrSetImpl<const BasicBlock *> &wanted) {
  DominatorTree tree(const_cast<Function &>(function));
  return any_of(function, [&](const BasicBlock &block) {
    const Value *condition = condition_of(block) ? condition_of_else(condition_of(block)) : nullptr;
    if (!condition || !tree.isReachableFromEntry(&block)) {
      return false;
    }
    auto has_wanted_arm = [&](const BasicBlock *branch) {
      return any_of(wanted, [&](const BasicBlock *each) {
        return tree.dominates(*succ_begin(branch), each);
      });
    };
    return has_wanted_arm(&block) && has_wanted_arm(tree[&block]->getIDom()->getBlock()) &&
           varies_within(Scope::Wave, condition);
  });
}

} // namespace

std::vector<Step> follow_paths(const Function &function,
                               const SmallPtrSetImpl<const BasicBlock *> &wanted,
                               const Elections &elections) {
  if (may_run_both_arms(function, wanted)) {
    return {};
  }
  Explorer explorer(function, elections);
  explorer.slice(wanted);
  return explorer.explore();
}

} // namespace splitsched
