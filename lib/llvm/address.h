// Telling from their addresses that two accesses touch different bytes.
#ifndef SPS_LLVM_ADDRESS_H
#define SPS_LLVM_ADDRESS_H

#include "llvm/CodeGen/MachineMemOperand.h"

namespace splitsched {

// An address as a sum of values with constant factors, and a constant. It is taken modulo 2^32,
// where extensions and overflow change nothing; bytes that differ there are different bytes.
class Address {
public:
  Address(const llvm::MachineMemOperand &access, const llvm::DataLayout &layout);

  // Whether the two differ by a constant.
  bool has_terms_of(const Address &other) const { return !terms.empty() && terms == other.terms; }
  bool is_apart_from(const Address &other) const;

private:
  void add_pointer(const llvm::Value *pointer, const llvm::DataLayout &layout);
  void add_integer(const llvm::Value *value, uint32_t factor, unsigned depth);

  llvm::SmallVector<std::pair<const void *, uint32_t>, 3> terms; // sorted; empty if unknown
  uint32_t offset = 0;
  uint32_t size = 0;
};

} // namespace splitsched

#endif
