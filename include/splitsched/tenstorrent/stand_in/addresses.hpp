// Addresses on the NoC. Where a tensor's pages lie does not matter to a hang, so all of them are
// given one tile that no chip has.
#ifndef SPLITSCHED_TENSTORRENT_ADDRESSES_HPP
#define SPLITSCHED_TENSTORRENT_ADDRESSES_HPP

#include "basics.hpp"

namespace sps_tt {

constexpr int FIRST_FIELD = 36;
constexpr int FIELD_BITS = 6;
constexpr uint64_t FIELD_MASK = (1 << FIELD_BITS) - 1;

// A unicast address has the tile in its first pair of fields; a multicast has its end there.
constexpr uint64_t pack_tile(uint64_t x, uint64_t y, int pair) {
  return (x | (y << FIELD_BITS)) << (FIRST_FIELD + (2 * FIELD_BITS * pair));
}

inline std::string tile_key(const char *name, uint64_t address, int pair) {
  uint64_t fields = address >> (FIRST_FIELD + (2 * FIELD_BITS * pair));
  return key(name, fields & FIELD_MASK) + "," + std::to_string((fields >> FIELD_BITS) & FIELD_MASK);
}

constexpr uint64_t IN_A_TENSOR = pack_tile(FIELD_MASK, FIELD_MASK, 0);

constexpr bool is_in_a_tensor(uint64_t address) { return (address & IN_A_TENSOR) == IN_A_TENSOR; }

constexpr uint64_t page_address(uint32_t base, uint32_t page, uint32_t size, uint32_t offset) {
  return IN_A_TENSOR | (base + (page * size) + offset);
}

template <typename T>
concept AddressGenerator = requires(const T &generator) { generator.get_noc_addr(0U); };

} // namespace sps_tt

inline uint64_t get_noc_addr(uint32_t x, uint32_t y, uint32_t address,
                             uint8_t /*noc*/ = noc_index) {
  return sps_tt::pack_tile(x, y, 0) | address;
}

inline uint64_t get_noc_addr(uint32_t address, uint8_t noc = noc_index) {
  return get_noc_addr(my_x[noc], my_y[noc], address, noc);
}

template <sps_tt::AddressGenerator Generator>
uint64_t get_noc_addr(uint32_t page, const Generator &generator, uint32_t offset = 0,
                      uint8_t noc = noc_index) {
  return generator.get_noc_addr(page, offset, noc);
}

inline uint64_t get_noc_multicast_addr(uint32_t start_x, uint32_t start_y, uint32_t end_x,
                                       uint32_t end_y, uint32_t address,
                                       uint8_t /*noc*/ = noc_index) {
  return sps_tt::pack_tile(start_x, start_y, 1) | sps_tt::pack_tile(end_x, end_y, 0) | address;
}

template <bool in_dram>
uint64_t get_noc_addr_from_bank_id(uint32_t /*bank*/, uint32_t address,
                                   uint8_t /*noc*/ = noc_index) {
  return sps_tt::IN_A_TENSOR | address;
}

template <bool in_dram, uint32_t tile_hw = 1024> struct InterleavedAddrGenFast {
  static constexpr bool is_dram = in_dram;
  uint32_t bank_base_address;
  uint32_t page_size;
  DataFormat data_format = DataFormat::Invalid;

  uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = noc_index) const {
    return sps_tt::page_address(bank_base_address, page, page_size, offset);
  }
};

template <bool in_dram> using InterleavedAddrGen = InterleavedAddrGenFast<in_dram, 0>;

template <bool in_dram> struct InterleavedPow2AddrGen {
  static constexpr bool is_dram = in_dram;
  uint32_t bank_base_address;
  uint32_t log_base_2_of_page_size;

  uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = noc_index) const {
    return sps_tt::page_address(bank_base_address, page, 1U << log_base_2_of_page_size, offset);
  }
};

template <bool in_dram> using InterleavedPow2AddrGenFast = InterleavedPow2AddrGen<in_dram>;

// An interleaved tensor takes one compile-time argument, of flags.
template <size_t offset, size_t common_offset = 0> struct TensorAccessorArgs {
  static constexpr bool is_sharded = (get_ct_arg<offset>() & 1) != 0;
  static constexpr bool is_dram = (get_ct_arg<offset>() & 2) != 0;
  static_assert(!is_sharded, "describe a sharded tensor as an interleaved one, with the flags 0");

  static constexpr uint32_t num_compile_time_args() { return 1; }
  static constexpr uint32_t next_compile_time_args_offset() { return offset + 1; }
  static constexpr uint32_t num_common_runtime_args() { return 0; }
  static constexpr uint32_t next_common_runtime_args_offset() { return common_offset; }
};

template <typename Spec> struct TensorAccessor {
  uint32_t bank_base_address;
  uint32_t page_size;

  TensorAccessor(const Spec & /*spec*/, size_t base, uint32_t size = 0)
      : bank_base_address(static_cast<uint32_t>(base)), page_size(size) {}

  uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = noc_index) const {
    return sps_tt::page_address(bank_base_address, page, page_size, offset);
  }
};

#endif
