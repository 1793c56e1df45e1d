#include "conditions.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace splitsched {
namespace {

enum : unsigned { WAVE_BITS = 5, WAVE_SIZE = 1U << WAVE_BITS, MOST_DEPTH = 6 };

struct Literal {
  const Value *value;
  bool is_negated = false;
};

bool is_lane_index(const Value *value) {
  return match(value, m_CombineOr(m_Intrinsic<Intrinsic::amdgcn_mbcnt_lo>(),
                                  m_Intrinsic<Intrinsic::amdgcn_mbcnt_hi>()));
}

// A test that lane 0 of every wave passes and another lane fails, or the reverse.
bool splits_each_wave(const Value *condition) {
  CmpPredicate predicate;
  const Value *index = nullptr;
  const APInt *mask = nullptr;
  return match(condition, m_ICmp(predicate, m_Value(index), m_Zero())) &&
         ICmpInst::isEquality(predicate) &&
         (is_lane_index(index) ||
          (match(index, m_And(m_Intrinsic<Intrinsic::amdgcn_workitem_id_x>(), m_APInt(mask))) &&
           mask->ult(WAVE_SIZE)));
}

// LLVM has wrapped the conditions of divergent branches in intrinsics that keep masks of lanes.
Literal unwrap(const Value *value) {
  for (bool is_negated = false;;) {
    const Value *inner = nullptr;
    auto branch = m_Intrinsic<Intrinsic::amdgcn_if>(m_Value(inner));
    if (match(value, m_ExtractValue<0>(branch)) && splits_each_wave(inner)) {
      return {ConstantInt::getTrue(value->getContext()), is_negated};
    }
    if (match(value, m_ExtractValue<1>(branch)) || match(value, m_Not(m_Value(inner)))) {
      is_negated = !is_negated;
    } else if (!match(value, m_ExtractValue<0>(branch)) &&
               !match(value,
                      m_ExtractValue<0>(m_Intrinsic<Intrinsic::amdgcn_else>(m_Value(inner)))) &&
               !match(value, m_Intrinsic<Intrinsic::amdgcn_loop>(m_Value(inner))) &&
               !match(value, m_Intrinsic<Intrinsic::amdgcn_if_break>(m_Value(inner))) &&
               !match(value, m_Freeze(m_Value(inner)))) {
      return {value, is_negated};
    }
    value = inner;
  }
}

// A conjunction is decided by a false operand, and a disjunction by a true one.
struct Junction {
  const Value *left = nullptr;
  const Value *right = nullptr;
  bool deciding = false;
};

std::optional<Junction> as_junction(const Value *value) {
  Junction junction;
  junction.deciding = match(value, m_LogicalOr(m_Value(junction.left), m_Value(junction.right)));
  if (junction.deciding ||
      match(value, m_LogicalAnd(m_Value(junction.left), m_Value(junction.right)))) {
    return junction;
  }
  return std::nullopt;
}

// The ranges in which a comparison with a constant puts its operand, and what that was added to.
SmallVector<std::pair<const Value *, ConstantRange>, 2> bounds_of(const Value *value,
                                                                  bool outcome) {
  CmpPredicate predicate;
  const Value *operand = nullptr;
  const APInt *constant = nullptr;
  if (!match(value, m_ICmp(predicate, m_Value(operand), m_APInt(constant)))) {
    return {};
  }
  ConstantRange range = ConstantRange::makeExactICmpRegion(predicate, *constant);
  range = outcome ? range : range.inverse();
  if (const Value *addend = nullptr; match(operand, m_Add(m_Value(addend), m_APInt(constant)))) {
    return {{operand, range}, {addend, range.subtract(*constant)}};
  }
  return {{operand, range}};
}

// LLVM writes `wave == 0 && other == 0` as `(wave | other) == 0`. Returns the other; else null.
const Value *tested_beside_wave(const Value *value) {
  CmpPredicate predicate;
  const Value *left = nullptr;
  const Value *right = nullptr;
  if (!match(value, m_ICmp(predicate, m_Or(m_Value(left), m_Value(right)), m_Zero())) ||
      !ICmpInst::isEquality(predicate)) {
    return nullptr;
  }
  if (varies_within(Scope::Workgroup, left)) {
    std::swap(left, right);
  }
  return varies_within(Scope::Workgroup, left) ? nullptr : left;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
void add_parts(const Value *value, unsigned depth, SmallVectorImpl<const Value *> &parts) {
  value = value->getType()->isIntegerTy(1) ? unwrap(value).value : value;
  parts.push_back(value);
  if (auto junction = depth < MOST_DEPTH ? as_junction(value) : std::nullopt) {
    add_parts(junction->left, depth + 1, parts);
    add_parts(junction->right, depth + 1, parts);
  }
  append_range(parts, make_first_range(bounds_of(value, true)));
  if (const Value *other = tested_beside_wave(value)) {
    parts.push_back(other);
  }
}

bool narrow(Facts &facts, const Value *value, const ConstantRange &range) {
  ConstantRange narrowed = known_range(facts, value).intersectWith(range);
  facts.insert_or_assign(value, narrowed);
  return !narrowed.isEmptySet();
}

// A mask that came through a phi can be anything.
bool can_hold(Facts &facts, const Value *test, bool outcome) {
  return !test->getType()->isIntegerTy(1) ||
         (narrow(facts, test, APInt(1, outcome ? 1 : 0)) &&
          all_of(bounds_of(test, outcome),
                 [&](const auto &bound) { return narrow(facts, bound.first, bound.second); }));
}

bool can_elect(Facts &facts, const Value *test, bool outcome, bool favoured) {
  const Value *other = tested_beside_wave(test);
  if (!other || favoured != cast<ICmpInst>(test)->isTrueWhenEqual()) {
    return outcome == favoured;
  }
  ConstantRange zero(APInt::getZero(other->getType()->getIntegerBitWidth()));
  return narrow(facts, other, outcome == favoured ? zero : zero.inverse());
}

// `favoured` is the outcome that tests of the wave's identity have, if any.
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
void add_cases(Facts facts, const Value *condition, bool outcome, std::optional<bool> favoured,
               unsigned depth, Cases &cases) {
  auto [value, is_negated] = unwrap(condition);
  outcome ^= is_negated;
  favoured = favoured ? std::optional(*favoured != is_negated) : std::nullopt;
  auto junction = depth < MOST_DEPTH ? as_junction(value) : std::nullopt;
  if (junction) {
    if (outcome == junction->deciding) {
      add_cases(facts, junction->left, outcome, favoured, depth + 1, cases);
    }
    Cases undecided;
    add_cases(facts, junction->left, !junction->deciding, favoured, depth + 1, undecided);
    for (Facts &each : undecided) {
      add_cases(std::move(each), junction->right, outcome, favoured, depth + 1, cases);
    }
  } else if (favoured && varies_within(Scope::Workgroup, value)) {
    if (can_elect(facts, value, outcome, *favoured)) {
      cases.push_back(std::move(facts));
    }
  } else if (can_hold(facts, value, outcome)) {
    cases.push_back(std::move(facts));
  }
}

// Whether the value is the same for the 32 work items of a wave, though its operand is not.
bool drops_lane(const Value *value) {
  const APInt *constant = nullptr;
  if (match(value, m_Shr(m_Value(), m_APInt(constant)))) {
    return constant->uge(WAVE_BITS);
  }
  if (match(value, m_CombineOr(m_And(m_Value(), m_APInt(constant)),
                               m_UDiv(m_Value(), m_APInt(constant))))) {
    return constant->countr_zero() >= WAVE_BITS;
  }
  if (auto bounds = bounds_of(value, true); !bounds.empty()) {
    const ConstantRange &range = bounds.back().second;
    return (range.getLower() | range.getUpper()).countr_zero() >= WAVE_BITS;
  }
  return match(value, m_CombineOr(m_Intrinsic<Intrinsic::amdgcn_readfirstlane>(),
                                  m_CombineOr(m_Intrinsic<Intrinsic::amdgcn_readlane>(),
                                              m_Intrinsic<Intrinsic::amdgcn_ballot>())));
}

bool is_wave_index(const Value *value) {
  const auto *call = dyn_cast<CallBase>(value);
  return call && (call->isInlineAsm() ||
                  is_contained({Intrinsic::amdgcn_workitem_id_y, Intrinsic::amdgcn_workitem_id_z,
                                Intrinsic::amdgcn_wave_id, Intrinsic::amdgcn_s_getreg,
                                Intrinsic::amdgcn_s_barrier_signal_isfirst},
                               call->getIntrinsicID()));
}

using Test = function_ref<bool(const Value *)>;

bool rests_on(const Value *value, Test is_source, Test hides_operands) {
  SmallPtrSet<const Value *, 32> seen;
  for (SmallVector<const Value *, 16> stack{value}; !stack.empty();) {
    const Value *next = stack.pop_back_val();
    if (!seen.insert(next).second) {
      continue;
    }
    if (is_source(next)) {
      return true;
    }
    if (isa<Instruction>(next) && !hides_operands(next)) {
      append_range(stack, cast<Instruction>(next)->operand_values());
    }
  }
  return false;
}

} // namespace

SmallVector<const Value *, 8> parts_of(const Value *value) {
  SmallVector<const Value *, 8> parts;
  add_parts(value, 0, parts);
  return parts;
}

void assume(const Facts &facts, const Value *condition, bool outcome, Cases &cases,
            std::optional<bool> elected_outcome) {
  add_cases(facts, condition, outcome, elected_outcome, 0, cases);
}

ConstantRange known_range(const Facts &facts, const Value *value) {
  auto found = facts.find(value);
  return found != facts.end() ? found->second : computeConstantRange(value, false);
}

const Value *condition_of(const BasicBlock &block) {
  const auto *branch = dyn_cast<BranchInst>(block.getTerminator());
  return branch && branch->isConditional() ? branch->getCondition() : nullptr;
}

const Value *condition_of_else(const Value *condition) {
  return match(condition, m_ExtractValue<0>(m_Intrinsic<Intrinsic::amdgcn_else>()))
             ? unwrap(condition).value
             : nullptr;
}

bool varies_within(Scope scope, const Value *value) {
  return rests_on(
      value,
      [&](const Value *source) {
        return is_lane_index(source) ||
               match(source, m_Intrinsic<Intrinsic::amdgcn_workitem_id_x>()) ||
               (scope == Scope::Workgroup && is_wave_index(source));
      },
      [&](const Value *each) { return scope == Scope::Wave && drops_lane(each); });
}

bool is_index_only(const Value *value) {
  return varies_within(Scope::Workgroup, value) &&
         !rests_on(
             value,
             [](const Value *source) {
               return isa<Argument, LoadInst, PHINode>(source) ||
                      (isa<CallBase>(source) && cast<CallBase>(source)->arg_empty() &&
                       !varies_within(Scope::Workgroup, source));
             },
             [](const Value *) { return false; });
}

} // namespace splitsched
