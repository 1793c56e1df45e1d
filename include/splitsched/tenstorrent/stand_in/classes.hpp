// The `Noc` and `Semaphore` classes. Their options have two spellings: enumerations within `Noc`
// while the classes were experimental, and the bits of `NocOptions` since.
#ifndef SPLITSCHED_TENSTORRENT_CLASSES_HPP
#define SPLITSCHED_TENSTORRENT_CLASSES_HPP

#include "endpoints.hpp"
#include "semaphores.hpp"

enum class NocOptions : uint8_t {
  DEFAULT = 0,
  TXN_ID = 1,
  POSTED = 2,
  CUSTOM_VC = 4,
  MCAST_INCL_SRC = 8
};

constexpr NocOptions operator|(NocOptions a, NocOptions b) {
  return static_cast<NocOptions>(static_cast<uint8_t>(a) | static_cast<uint8_t>(b));
}

struct NocOptVals {
  uint32_t vc = NOC_UNICAST_WRITE_VC;
  uint32_t trid = 0;
};

namespace sps_tt {

// Template arguments that are no enumerations, such as page sizes, change no count.
template <NocOptions wanted, auto... options>
constexpr bool HAS = ((std::is_enum_v<decltype(options)> &&
                       (static_cast<uint32_t>(options) & static_cast<uint32_t>(wanted)) != 0) ||
                      ...);

inline uint32_t trid_of(NocOptVals values, uint32_t /*last*/ = 0) { return values.trid; }
inline uint32_t trid_of(uint32_t /*vc*/, uint32_t last) { return last; }
inline uint32_t trid_of(uint32_t only) { return only; }

} // namespace sps_tt

namespace experimental {

class Noc {
public:
  // Each has the value of its bit in NocOptions.
  enum class TxnIdMode : uint8_t { DISABLED, ENABLED };
  enum class BarrierMode : uint8_t { FULL, TXN_ID };
  enum class ResponseMode : uint8_t { NON_POSTED = 0, POSTED = 2 };
  enum class VcSelection : uint8_t { DEFAULT = 0, CUSTOM = 4 };
  enum class McastMode : uint8_t { EXCLUDE_SRC = 0, INCLUDE_SRC = 8 };

  Noc() = default;
  explicit Noc(uint8_t noc) : id(noc) {}

  uint8_t get_noc_id() const { return id; }

  template <auto... options, typename From, typename To, typename Values = NocOptVals>
  void async_read(const From & /*from*/, const To &to, uint32_t /*size*/,
                  const sps_tt::Within & /*from_at*/, const sps_tt::Within &at, Values values = {},
                  uint32_t trid = 0, SPS_TT_SITE) const {
    if (sps_tt::HAS<NocOptions::TXN_ID, options...>) {
      noc_async_read_set_trid(sps_tt::trid_of(values, trid), id);
    }
    sps_tt::add_read(static_cast<uint32_t>(sps_tt::address_in(to, at)), id, site);
  }

  template <auto... options, typename From, typename To, typename Values = NocOptVals>
  void async_write(const From & /*from*/, const To &to, uint32_t /*size*/,
                   const sps_tt::Within & /*from_at*/, const sps_tt::Within &at, Values values = {},
                   uint32_t trid = 0, SPS_TT_SITE) const {
    if (sps_tt::HAS<NocOptions::TXN_ID, options...>) {
      noc_async_write_set_trid(sps_tt::trid_of(values, trid), id);
    }
    sps_tt::add_write(sps_tt::address_in(to, at), sps_tt::HAS<NocOptions::POSTED, options...>, id,
                      site);
  }

  template <auto... options, typename From, typename To>
  void async_write_multicast(const From & /*from*/, const To &to, uint32_t size, uint32_t dests,
                             const sps_tt::Within & /*from_at*/, const sps_tt::Within &at,
                             bool linked = false, SPS_TT_SITE) const {
    uint64_t cores =
        get_noc_multicast_addr(at.noc_x_start, at.noc_y_start, at.noc_x_end, at.noc_y_end,
                               static_cast<uint32_t>(sps_tt::address_in(to, at)));
    sps_tt::add_multicast(cores, size, dests, sps_tt::HAS<NocOptions::MCAST_INCL_SRC, options...>,
                          linked, id, site);
  }

  template <auto... options, typename From, typename Values = NocOptVals>
  void set_async_read_state(const From & /*from*/, uint32_t /*size*/, const sps_tt::Within & /*at*/,
                            Values /*values*/ = {}) const {}

  template <auto... options, typename To, typename Values = NocOptVals>
  void set_async_write_state(const To & /*to*/, uint32_t /*size*/, const sps_tt::Within & /*at*/,
                             Values /*values*/ = {}) const {}

  template <auto... options, typename From, typename To, typename Values = NocOptVals>
  void async_read_with_state(const From &from, const To &to, uint32_t size,
                             const sps_tt::Within &from_at, const sps_tt::Within &at,
                             Values values = {}, SPS_TT_SITE) const {
    async_read<options...>(from, to, size, from_at, at, values, 0, site);
  }

  template <auto... options, typename From, typename To, typename Values = NocOptVals>
  void async_write_with_state(const From &from, const To &to, uint32_t size,
                              const sps_tt::Within &from_at, const sps_tt::Within &at,
                              Values values = {}, SPS_TT_SITE) const {
    async_write<options...>(from, to, size, from_at, at, values, 0, site);
  }

  template <auto... options, typename Values = NocOptVals>
  void async_read_barrier(Values values = {}, SPS_TT_SITE) const {
    await<options...>("noc_read_barrier", sps_tt::trid_of(values), site);
  }

  template <auto... options, typename Values = NocOptVals>
  void async_write_barrier(Values values = {}, SPS_TT_SITE) const {
    await<options...>("noc_write_barrier", sps_tt::trid_of(values), site);
  }

  template <auto... options, typename Values = NocOptVals>
  void async_writes_flushed(Values values = {}, SPS_TT_SITE) const {
    await<options...>(sps_tt::HAS<NocOptions::POSTED, options...> ? "noc_posted_writes_flushed"
                                                                  : "noc_writes_flushed",
                      sps_tt::trid_of(values), site);
  }

  void async_atomic_barrier(SPS_TT_SITE) const { noc_async_atomic_barrier(id, site); }
  void async_full_barrier(SPS_TT_SITE) const { noc_async_full_barrier(id, site); }

private:
  template <auto... options> void await(const char *call, uint32_t trid, sps_tt::Site site) const {
    bool has_trid = sps_tt::HAS<NocOptions::TXN_ID, options...>;
    sps_tt::add(call + (has_trid ? sps_tt::key("trid", trid) : "") + sps_tt::noc_key(id), site);
  }

  uint8_t id = noc_index;
};

template <ProgrammableCoreType = ProgrammableCoreType::TENSIX> class Semaphore {
public:
  explicit Semaphore(uint32_t id) : address(get_semaphore(id)) {}

  void set(uint32_t value, SPS_TT_SITE) const { noc_semaphore_set(word(), value, site); }
  void wait(uint32_t value, SPS_TT_SITE) const { noc_semaphore_wait(word(), value, site); }
  void wait_min(uint32_t value, SPS_TT_SITE) const { noc_semaphore_wait_min(word(), value, site); }

  void up(uint32_t /*amount*/, SPS_TT_SITE) const {
    sps_tt::give_up("the kernel changes its own semaphore by a load and a store, which can lose "
                    "another core's increment",
                    site);
  }
  void down(uint32_t amount, SPS_TT_SITE) const { up(amount, site); }

  void up(const Noc &noc, uint32_t x, uint32_t y, uint32_t amount,
          uint8_t vc = NOC_UNICAST_WRITE_VC, SPS_TT_SITE) const {
    noc_semaphore_inc(get_noc_addr(x, y, address), amount, noc.get_noc_id(), vc, site);
  }

  void inc_multicast(const Noc &noc, uint32_t start_x, uint32_t start_y, uint32_t end_x,
                     uint32_t end_y, uint32_t amount, uint32_t dests, SPS_TT_SITE) const {
    noc_semaphore_inc_multicast(get_noc_multicast_addr(start_x, start_y, end_x, end_y, address),
                                amount, dests, noc.get_noc_id(), NOC_MULTICAST_WRITE_VC, site);
  }

  template <auto... options>
  void relay_multicast(const Noc &noc, const Semaphore &to, uint32_t start_x, uint32_t start_y,
                       uint32_t end_x, uint32_t end_y, uint32_t dests, bool linked = false,
                       SPS_TT_SITE) const {
    uint64_t cores = get_noc_multicast_addr(start_x, start_y, end_x, end_y, to.address);
    bool loopback = sps_tt::HAS<NocOptions::MCAST_INCL_SRC, options...>;
    sps_tt::add_set_multicast(
        address, cores, sps_tt::multicast_keys(cores, dests, loopback, linked, noc.get_noc_id()),
        site);
  }

  template <auto... options>
  void set_multicast(const Noc &noc, uint32_t start_x, uint32_t start_y, uint32_t end_x,
                     uint32_t end_y, uint32_t dests, bool linked = false, SPS_TT_SITE) const {
    relay_multicast<options...>(noc, *this, start_x, start_y, end_x, end_y, dests, linked, site);
  }

private:
  uint32_t *word() const { return static_cast<uint32_t *>(sps_tt::at_address(address)); }

  uint32_t address;
};

} // namespace experimental

#endif
