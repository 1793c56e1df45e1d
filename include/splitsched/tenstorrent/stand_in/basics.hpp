// The names that every kernel can use, its arguments, and its circular buffers.
#ifndef SPLITSCHED_TENSTORRENT_BASICS_HPP
#define SPLITSCHED_TENSTORRENT_BASICS_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "memory.hpp"

// Addresses have 32 bits on the chip, and kernels cast them freely.
#pragma GCC diagnostic ignored "-Wint-to-pointer-cast"

#define KERNEL_BUILD
#define tt_l1_ptr
#define tt_reg_ptr
#define FORCE_INLINE inline
#define ASSERT(...) ((void)0)
#define WAYPOINT(...) ((void)0)
#define DeviceZoneScopedN(...) ((void)0)
#define DeviceTimestampedData(...) ((void)0)
#define DPRINT ::sps_tt::Sink()
#define DPRINT_DATA0(...) ((void)0)
#define DPRINT_DATA1(...) ((void)0)

#ifndef NOC_INDEX
#define NOC_INDEX 0
#endif
#ifndef KERNEL_COMPILE_TIME_ARGS
#define KERNEL_COMPILE_TIME_ARGS
#endif
#ifndef KERNEL_COMPILE_TIME_ARG_MAP
#define KERNEL_COMPILE_TIME_ARG_MAP
#endif
#ifndef SPS_TT_TILE_BYTES // by buffer; those left out have 2048
#define SPS_TT_TILE_BYTES
#endif
#ifdef ARCH_BLACKHOLE
#define NOC_MAX_BURST_SIZE 16384
#define DRAM_ALIGNMENT 64
#define VIRTUAL_TENSIX_START_X 1
#define VIRTUAL_TENSIX_START_Y 2
#else
#define NOC_MAX_BURST_SIZE 8192
#define DRAM_ALIGNMENT 32
#define VIRTUAL_TENSIX_START_X 18
#define VIRTUAL_TENSIX_START_Y 18
#endif
#define L1_ALIGNMENT 16
#define NOC_DRAM_READ_ALIGNMENT_BYTES DRAM_ALIGNMENT
#define NOC_L1_READ_ALIGNMENT_BYTES L1_ALIGNMENT
#define NOC_UNICAST_WRITE_VC 1
#define NOC_MULTICAST_WRITE_VC 4
#define MEM_ZEROS_BASE ::sps_tt::ZEROS
#define MEM_ZEROS_SIZE 512
#define RISCV_DEBUG_REG_WALL_CLOCK_L ::sps_tt::MEMORY_END // to read a register ends the record
#define RISCV_DEBUG_REG_WALL_CLOCK_H ::sps_tt::MEMORY_END

constexpr uint8_t noc_index = NOC_INDEX;
constexpr uint8_t write_cmd_buf = 0;
constexpr uint32_t INVALID = 0;
constexpr uint32_t VALID = 1;
inline std::array<uint8_t, 2> my_x;
inline std::array<uint8_t, 2> my_y;

enum class ProgrammableCoreType : uint8_t { TENSIX };
enum class InlineWriteDst : uint8_t { DEFAULT, L1, REG };
enum class DataFormat : uint8_t {
  Float32 = 0,
  Float16 = 1,
  Bfp8 = 2,
  Bfp4 = 3,
  Tf32 = 4,
  Float16_b = 5,
  Bfp8_b = 6,
  Bfp4_b = 7,
  Int32 = 8,
  UInt16 = 9,
  Lf8 = 10,
  Bfp2 = 11,
  Int8 = 14,
  Bfp2_b = 15,
  UInt32 = 24,
  UInt8 = 30,
  Invalid = 255
};

namespace tt {
// clang-format off
enum CBIndex : uint8_t {
  c_0, c_1, c_2, c_3, c_4, c_5, c_6, c_7, c_8, c_9, c_10, c_11, c_12, c_13, c_14, c_15,
  c_16, c_17, c_18, c_19, c_20, c_21, c_22, c_23, c_24, c_25, c_26, c_27, c_28, c_29, c_30, c_31,
  SIZE
};

enum CB : uint8_t {
  c_in0, c_in1, c_in2, c_in3, c_in4, c_in5, c_in6, c_in7,
  dataflow0, dataflow1, dataflow2, dataflow3, dataflow4, dataflow5, dataflow6, dataflow7,
  c_out0, c_out1, c_out2, c_out3, c_out4, c_out5, c_out6, c_out7,
  c_intermed0, c_intermed1, c_intermed2, c_intermed3, c_intermed4, c_intermed5, c_intermed6,
  c_intermed7
};
// clang-format on
} // namespace tt

namespace sps_tt {

struct Sink {
  template <typename T> const Sink &operator<<(const T & /*printed*/) const { return *this; }
};

using NamedArgument = std::pair<std::string_view, uint32_t>;
constexpr std::initializer_list<NamedArgument> NAMED_ARGUMENTS = {KERNEL_COMPILE_TIME_ARG_MAP};
constexpr std::initializer_list<uint32_t> TILE_BYTES = {SPS_TT_TILE_BYTES};

template <typename... Values> constexpr auto as_words(Values... values) {
  return std::array<uint32_t, sizeof...(Values)>{static_cast<uint32_t>(values)...};
}

enum ArgumentKind : uint8_t { OWN, COMMON };
inline std::array<std::vector<uint32_t>, 2> arguments;
inline std::optional<std::array<uint8_t, 2>> logical_core;

// They end where a page does, so that reading one too many faults.
inline uint32_t argument_address(ArgumentKind kind, int index) {
  return ARGUMENTS_END + (kind * ARGUMENTS_STRIDE) +
         (4 * (static_cast<uint32_t>(index) - static_cast<uint32_t>(arguments[kind].size())));
}

template <typename T> T argument(ArgumentKind kind, int index, Site site) {
  static_assert(sizeof(T) == 4, "an argument has four bytes");
  if (static_cast<size_t>(index) >= arguments[kind].size()) {
    give_up("the kernel reads argument " + std::to_string(index) + ", which was not given", site);
  }
  return std::bit_cast<T>(word_at(argument_address(kind, index)));
}

inline uint8_t logical_coordinate(size_t axis, Site site) {
  if (!logical_core) {
    give_up("the kernel asks for its logical place; give it with --logical X,Y", site);
  }
  return (*logical_core)[axis];
}

inline void add_buffer_call(const char *name, int32_t buffer, int32_t pages, Site site) {
  add(name + key("cb", static_cast<uint32_t>(buffer)) + key("pages", static_cast<uint32_t>(pages)),
      site);
}

} // namespace sps_tt

namespace ckernel {
enum ThreadId : uint8_t { BriscThreadId, UnpackThreadId, MathThreadId, PackThreadId };

inline void mailbox_write(uint8_t /*thread*/, uint32_t /*value*/, SPS_TT_SITE) {
  sps_tt::give_up("the kernel writes to a compute thread's mailbox, which is not modelled", site);
}
} // namespace ckernel

inline sps_tt::Sink ENDL() { return {}; }
inline sps_tt::Sink HEX() { return {}; }
inline sps_tt::Sink DEC() { return {}; }
inline sps_tt::Sink U32(uint32_t /*printed*/) { return {}; }
inline sps_tt::Sink BF16(uint16_t /*printed*/) { return {}; }
inline sps_tt::Sink F32(float /*printed*/) { return {}; }
inline void invalidate_l1_cache() {}

constexpr auto kernel_compile_time_args = sps_tt::as_words(KERNEL_COMPILE_TIME_ARGS);

template <uint32_t index> constexpr uint32_t get_ct_arg() {
  static_assert(index < kernel_compile_time_args.size(), "KERNEL_COMPILE_TIME_ARGS is too short");
  return kernel_compile_time_args[index];
}
#define get_compile_time_arg_val(index) get_ct_arg<(index)>()

constexpr uint32_t get_named_compile_time_arg_val(std::string_view name, SPS_TT_SITE) {
  for (const auto &[known, value] : sps_tt::NAMED_ARGUMENTS) {
    if (known == name) {
      return value;
    }
  }
  sps_tt::give_up("KERNEL_COMPILE_TIME_ARG_MAP lacks a name that the kernel asks for", site);
}

inline uintptr_t get_arg_addr(int index) { return sps_tt::argument_address(sps_tt::OWN, index); }
inline uintptr_t get_common_arg_addr(int index) {
  return sps_tt::argument_address(sps_tt::COMMON, index);
}

template <typename T> T get_arg_val(int index, SPS_TT_SITE) {
  return sps_tt::argument<T>(sps_tt::OWN, index, site);
}
template <typename T> T get_common_arg_val(int index, SPS_TT_SITE) {
  return sps_tt::argument<T>(sps_tt::COMMON, index, site);
}

inline uint8_t get_absolute_logical_x(SPS_TT_SITE) { return sps_tt::logical_coordinate(0, site); }
inline uint8_t get_absolute_logical_y(SPS_TT_SITE) { return sps_tt::logical_coordinate(1, site); }

constexpr int32_t get_tile_size(int32_t buffer) {
  bool is_given = static_cast<size_t>(buffer) < sps_tt::TILE_BYTES.size();
  return is_given ? static_cast<int32_t>(sps_tt::TILE_BYTES.begin()[buffer]) : 2048;
}
constexpr uint32_t get_tile_hw(int32_t /*buffer*/) { return 1024; }
constexpr uint32_t get_tile_num_faces(int32_t /*buffer*/) { return 4; }
constexpr DataFormat get_dataformat(int32_t buffer) {
  switch (get_tile_size(buffer)) {
  case 4096:
    return DataFormat::Float32;
  case 1088:
    return DataFormat::Bfp8_b;
  case 576:
    return DataFormat::Bfp4_b;
  default:
    return DataFormat::Float16_b;
  }
}

// Data is not modelled, so a buffer's pointers stay at its start.
inline uint32_t get_write_ptr(uint32_t buffer) {
  return sps_tt::BUFFERS + (buffer * sps_tt::BUFFER_STRIDE);
}
inline uint32_t get_read_ptr(uint32_t buffer) { return get_write_ptr(buffer); }

// Only the fields whose values are known, so that a kernel which needs another does not compile.
struct LocalCBInterface {
  uint32_t fifo_page_size;
  uint32_t fifo_rd_ptr;
  uint32_t fifo_wr_ptr;
};

inline LocalCBInterface get_local_cb_interface(uint32_t buffer) {
  return {static_cast<uint32_t>(get_tile_size(static_cast<int32_t>(buffer))), get_read_ptr(buffer),
          get_write_ptr(buffer)};
}

inline void cb_reserve_back(int32_t buffer, int32_t pages, SPS_TT_SITE) {
  sps_tt::add_buffer_call("cb_reserve_back", buffer, pages, site);
}
inline void cb_push_back(int32_t buffer, int32_t pages, SPS_TT_SITE) {
  sps_tt::record.moved_buffers.insert(static_cast<uint32_t>(buffer));
  sps_tt::add_buffer_call("cb_push_back", buffer, pages, site);
}
inline void cb_wait_front(int32_t buffer, int32_t pages, SPS_TT_SITE) {
  sps_tt::add_buffer_call("cb_wait_front", buffer, pages, site);
}
inline void cb_pop_front(int32_t buffer, int32_t pages, SPS_TT_SITE) {
  sps_tt::record.moved_buffers.insert(static_cast<uint32_t>(buffer));
  sps_tt::add_buffer_call("cb_pop_front", buffer, pages, site);
}
inline bool cb_pages_reservable_at_back(int32_t /*buffer*/, int32_t /*pages*/, SPS_TT_SITE) {
  sps_tt::give_up("the kernel polls a circular buffer, and may branch on the answer", site);
}
inline bool cb_pages_available_at_front(int32_t buffer, int32_t pages, SPS_TT_SITE) {
  return cb_pages_reservable_at_back(buffer, pages, site);
}

#endif
