// Addresses on the NoC. Where a tensor's pages lie does not matter to a hang, so all of them are
// given one tile that no chip has.
#ifndef SPLITSCHED_TENSTORRENT_ADDRESSES_HPP
#define SPLITSCHED_TENSTORRENT_ADDRESSES_HPP

#include "basics.hpp"

#define NOC_ADDR_COORD_SHIFT ::sps_tt::FIRST_FIELD
#define NOC_XY_ADDR(x, y, address) (::sps_tt::pack_tile(x, y, 0) | (address))
#define NOC_X(x) (x)
#define NOC_Y(y) (y)
#define DYNAMIC_NOC_X(noc, x) (x)
#define DYNAMIC_NOC_Y(noc, y) (y)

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

// A table with the same entry for every index.
template <typename Entry> struct Uniform {
  Entry entry;
  constexpr Entry operator[](size_t /*index*/) const { return entry; }
};

} // namespace sps_tt

constexpr sps_tt::Uniform<int32_t> bank_to_dram_offset = {0};
constexpr sps_tt::Uniform<sps_tt::Uniform<uint16_t>> dram_bank_to_noc_xy = {
    {sps_tt::IN_A_TENSOR >> sps_tt::FIRST_FIELD}};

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

template <bool in_dram, bool is_fast = false> struct InterleavedPow2AddrGen {
  static constexpr bool is_dram = in_dram;
  uint32_t bank_base_address;
  uint32_t log_base_2_of_page_size;

  uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = noc_index) const {
    return sps_tt::page_address(bank_base_address, page, 1U << log_base_2_of_page_size, offset);
  }
};

template <bool in_dram> using InterleavedPow2AddrGenFast = InterleavedPow2AddrGen<in_dram, true>;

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

// Kernels choose between two accessors with `?:`, so those of one kind of memory share a type.
template <typename Kind> struct TensorAccessor {
  uint32_t bank_base_address;
  uint32_t page_size;

  template <typename Spec>
  TensorAccessor(const Spec & /*spec*/, size_t base, uint32_t size = 0)
      : bank_base_address(static_cast<uint32_t>(base)), page_size(size) {}

  uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = noc_index) const {
    return sps_tt::page_address(bank_base_address, page, page_size, offset);
  }
};

template <typename Spec, typename... Rest>
TensorAccessor(const Spec &, Rest...) -> TensorAccessor<std::bool_constant<Spec::is_dram>>;

template <uint32_t count, uint32_t offset> constexpr auto make_tensor_accessor_args_tuple() {
  return []<size_t... index>(std::index_sequence<index...>) {
    return std::tuple<TensorAccessorArgs<offset + index>...>{};
  }(std::make_index_sequence<count>{});
}

template <typename... Specs>
auto make_tensor_accessor_tuple(const std::tuple<Specs...> &specs, uint32_t first_base,
                                uint32_t first_size) {
  return [&]<size_t... index>(std::index_sequence<index...>) {
    return std::tuple{TensorAccessor(std::get<index>(specs),
                                     get_arg_val<uint32_t>(static_cast<int>(first_base + index)),
                                     kernel_compile_time_args.at(first_size + index))...};
  }(std::index_sequence_for<Specs...>{});
}

#endif
