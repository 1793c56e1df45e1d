#include "trips.h"

#include "conditions.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace splitsched {
namespace {

// A count of trips has terms such as max(1, n), which a test before the loop settles. LLVM looks
// for that test only as far back as the first join.
class GuardedCount : public SCEVRewriteVisitor<GuardedCount> {
public:
  GuardedCount(ScalarEvolution &evolution, const DomTreeNode &loop_header)
      : SCEVRewriteVisitor(evolution), header(loop_header) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the visitor finds them by name.
  const SCEV *visitSMaxExpr(const SCEVSMaxExpr *most) { return settle(most, CmpInst::ICMP_SGE); }
  const SCEV *visitUMaxExpr(const SCEVUMaxExpr *most) { return settle(most, CmpInst::ICMP_UGE); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

private:
  const SCEV *settle(const SCEVMinMaxExpr *most, CmpInst::Predicate is_at_least) {
    for (const DomTreeNode *node = &header; node; node = node->getIDom()) {
      for (const SCEV *chosen : most->operands()) {
        if (all_of(most->operands(), [&](const SCEV *other) {
              return other == chosen || SE.isBasicBlockEntryGuardedByCond(
                                            node->getBlock(), is_at_least, chosen, other);
            })) {
          return chosen;
        }
      }
    }
    return most;
  }

  const DomTreeNode &header;
};

} // namespace

Trips::Trips(Function &function)
    : tree(function), loops(tree), target_library(function.getParent()->getTargetTriple()),
      library(target_library), assumptions(function),
      evolution(function, library, assumptions, tree, loops) {}

// Such a comparison first has some outcome in the trip in which the latch leaves the loop.
LastTripTests Trips::last_trip_tests(const BasicBlock &block) {
  const Loop *loop = loops.getLoopFor(&block);
  if (!loop || loop->getLoopLatch() != &block || !condition_of(block)) {
    return {};
  }
  GuardedCount guarded(evolution, *tree[loop->getHeader()]);
  const SCEV *last = guarded.visit(evolution.getExitCount(loop, &block));
  if (isa<SCEVCouldNotCompute>(last)) {
    return {};
  }
  bool leaving_outcome = !loop->contains(*succ_begin(&block));
  LastTripTests tests;
  for (const DomTreeNode *node = tree[&block]; loop->contains(node->getBlock());
       node = node->getIDom()) {
    for (Instruction &test : *node->getBlock()) {
      if (!isa<ICmpInst>(test) || !test.getType()->isIntegerTy() || &test == condition_of(block)) {
        continue;
      }
      for (bool outcome : {false, true}) {
        if (guarded.visit(
                evolution.computeExitLimitFromCond(loop, &test, outcome, false).ExactNotTaken) ==
            last) {
          tests.push_back({&test, outcome != leaving_outcome});
        }
      }
    }
  }
  return tests;
}

ConstantRange Trips::range_of(const Value *value) {
  return evolution.getUnsignedRange(evolution.getSCEV(const_cast<Value *>(value)));
}

} // namespace splitsched
