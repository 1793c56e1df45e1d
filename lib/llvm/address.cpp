#include "address.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace splitsched {
namespace {

enum : unsigned { BITS = 32, MOST_STEPS = 6 };

uint32_t low_bits(const ConstantInt &constant) {
  return static_cast<uint32_t>(constant.getValue().sextOrTrunc(BITS).getZExtValue());
}

bool is_wide(const Value *value) {
  return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() >= BITS;
}

} // namespace

Address::Address(const MachineMemOperand &access, const DataLayout &layout) {
  LocationSize bytes = access.getSize();
  const Value *pointer = access.getValue();
  if (!bytes.hasValue() || bytes.isScalable() || !isUInt<BITS - 1>(bytes.getValue()) ||
      layout.getIndexSizeInBits(access.getAddrSpace()) < BITS) {
    return;
  }
  size = static_cast<uint32_t>(bytes.getValue());
  offset = static_cast<uint32_t>(access.getOffset());
  if (access.getPseudoValue()) {
    terms.emplace_back(access.getPseudoValue(), 1);
  } else if (pointer && !isa<UndefValue>(pointer) && pointer->getType()->isPointerTy()) {
    add_pointer(pointer, layout);
    sort(terms);
  }
}

void Address::add_pointer(const Value *pointer, const DataLayout &layout) {
  for (unsigned step = 0; step < MOST_STEPS; step++) {
    const auto *element = dyn_cast<GEPOperator>(pointer);
    if (!element || element->getSourceElementType()->isScalableTy()) {
      break;
    }
    for (auto index = gep_type_begin(element); index != gep_type_end(element); ++index) {
      if (StructType *record = index.getStructTypeOrNull()) {
        uint32_t field = low_bits(*cast<ConstantInt>(index.getOperand()));
        offset += static_cast<uint32_t>(layout.getStructLayout(record)->getElementOffset(field));
      } else {
        add_integer(index.getOperand(),
                    static_cast<uint32_t>(index.getSequentialElementStride(layout)), 0);
      }
    }
    pointer = element->getPointerOperand();
  }
  terms.emplace_back(pointer, 1);
}

// A narrower value is a term, or a constant, with its sign extended.
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
void Address::add_integer(const Value *value, uint32_t factor, unsigned depth) {
  if (const auto *constant = dyn_cast<ConstantInt>(value)) {
    offset += factor * low_bits(*constant);
    return;
  }
  const auto *operation = dyn_cast<Instruction>(value);
  if (operation && depth < MOST_STEPS && is_wide(value) &&
      isa<BinaryOperator, CastInst>(operation) && is_wide(operation->getOperand(0))) {
    const Value *left = operation->getOperand(0);
    if (isa<CastInst>(operation)) {
      add_integer(left, factor, depth + 1);
      return;
    }
    const auto *right = dyn_cast<ConstantInt>(operation->getOperand(1));
    const auto *disjoint = dyn_cast<PossiblyDisjointInst>(operation);
    unsigned opcode = operation->getOpcode();
    if (opcode == Instruction::Add || (disjoint && disjoint->isDisjoint())) {
      add_integer(left, factor, depth + 1);
      add_integer(operation->getOperand(1), factor, depth + 1);
      return;
    }
    if (right && opcode == Instruction::Mul) {
      add_integer(left, factor * low_bits(*right), depth + 1);
      return;
    }
    if (right && opcode == Instruction::Shl && right->getValue().ult(BITS)) {
      add_integer(left, factor << low_bits(*right), depth + 1);
      return;
    }
  }
  terms.emplace_back(value, factor);
}

bool Address::is_apart_from(const Address &other) const {
  return other.offset - offset >= size && offset - other.offset >= other.size &&
         has_terms_of(other);
}

} // namespace splitsched
