// What the `Noc` class moves data between.
#ifndef SPLITSCHED_TENSTORRENT_ENDPOINTS_HPP
#define SPLITSCHED_TENSTORRENT_ENDPOINTS_HPP

#include "addresses.hpp"

namespace sps_tt {

// A place within any kind of endpoint. Each kind has fields of its own in tt-metal, so the first
// here keeps a kernel from giving them by position.
struct Within {
  struct {
  } by_name = {};
  uint32_t page_id = 0;
  uint32_t bank_id = 0;
  uint32_t noc_x = 0;
  uint32_t noc_y = 0;
  uint32_t noc_x_start = 0;
  uint32_t noc_y_start = 0;
  uint32_t noc_x_end = 0;
  uint32_t noc_y_end = 0;
  uint32_t addr = 0;
  uint32_t offset_bytes = 0;
};

} // namespace sps_tt

namespace experimental {

struct UnicastEndpoint {};
struct MulticastEndpoint {};

enum AllocatorBankType : uint8_t { L1, DRAM };
template <AllocatorBankType> struct AllocatorBank {};

class CircularBuffer {
public:
  enum class AddrSelector : uint8_t { WRITE_PTR, READ_PTR };

  explicit CircularBuffer(uint32_t buffer) : id(static_cast<int32_t>(buffer)) {}

  uint32_t get_cb_id() const { return static_cast<uint32_t>(id); }
  uint32_t get_tile_size() const { return static_cast<uint32_t>(::get_tile_size(id)); }
  uint32_t get_write_ptr() const { return ::get_write_ptr(get_cb_id()); }
  uint32_t get_read_ptr() const { return ::get_read_ptr(get_cb_id()); }

  void reserve_back(int32_t pages, SPS_TT_SITE) const { cb_reserve_back(id, pages, site); }
  void push_back(int32_t pages, SPS_TT_SITE) const { cb_push_back(id, pages, site); }
  void wait_front(int32_t pages, SPS_TT_SITE) const { cb_wait_front(id, pages, site); }
  void pop_front(int32_t pages, SPS_TT_SITE) const { cb_pop_front(id, pages, site); }
  bool pages_reservable_at_back(int32_t pages, SPS_TT_SITE) const {
    return cb_pages_reservable_at_back(id, pages, site);
  }
  bool pages_available_at_front(int32_t pages, SPS_TT_SITE) const {
    return cb_pages_available_at_front(id, pages, site);
  }

private:
  int32_t id;
};

template <CircularBuffer::AddrSelector> CircularBuffer use(const CircularBuffer &buffer) {
  return buffer;
}

template <typename T> class CoreLocalMem {
public:
  CoreLocalMem(uintptr_t address) : start(address) {}

  uintptr_t get_address() const { return start; }
  T *get_unsafe_ptr() const { return static_cast<T *>(sps_tt::at_address(start)); }
  T &operator[](uint32_t index) const { return get_unsafe_ptr()[index]; }

private:
  uintptr_t start;
};

} // namespace experimental

namespace sps_tt {

inline uint64_t address_in(experimental::UnicastEndpoint /*core*/, const Within &at) {
  return get_noc_addr(at.noc_x, at.noc_y, at.addr);
}

inline uint64_t address_in(experimental::MulticastEndpoint /*cores*/, const Within &at) {
  return at.addr;
}

inline uint64_t address_in(const experimental::CircularBuffer &buffer, const Within &at) {
  return buffer.get_write_ptr() + at.offset_bytes;
}

template <typename T>
uint64_t address_in(const experimental::CoreLocalMem<T> &memory, const Within &at) {
  return memory.get_address() + at.offset_bytes;
}

template <experimental::AllocatorBankType type>
uint64_t address_in(experimental::AllocatorBank<type> /*bank*/, const Within &at) {
  return IN_A_TENSOR | at.addr;
}

template <AddressGenerator Tensor> uint64_t address_in(const Tensor &tensor, const Within &at) {
  return tensor.get_noc_addr(at.page_id, at.offset_bytes);
}

} // namespace sps_tt

#endif
