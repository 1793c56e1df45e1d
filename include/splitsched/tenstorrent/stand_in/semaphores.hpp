// Semaphores, named by their id or by any address in L1.
#ifndef SPLITSCHED_TENSTORRENT_SEMAPHORES_HPP
#define SPLITSCHED_TENSTORRENT_SEMAPHORES_HPP

#include "transfers.hpp"

namespace sps_tt {

inline std::string use_semaphore(const char *name, uint64_t address) {
  uint32_t buffer = (static_cast<uint32_t>(address) - BUFFERS) / BUFFER_STRIDE;
  if (record.moved_buffers.contains(buffer)) {
    give_up_here("the kernel keeps a semaphore in a circular buffer whose pointers have moved");
  }
  record.semaphores.insert(static_cast<uint32_t>(address));
  return semaphore_key(name, static_cast<uint32_t>(address));
}

inline std::string vc_key(uint8_t vc, uint8_t usual) { return vc == usual ? "" : key("vc", vc); }

inline void add_local(const char *call, const volatile uint32_t *semaphore, uint32_t value,
                      Site site) {
  auto address = reinterpret_cast<uintptr_t>(semaphore);
  if (address >= MEMORY_END) {
    give_up("the kernel uses a semaphore that is not in L1", site);
  }
  add(call + use_semaphore("sem", address) + key("value", value), site);
}

inline void add_unicast(const char *call, uint64_t to, const std::string &keys, uint8_t noc,
                        Site site) {
  if (is_in_a_tensor(to)) {
    give_up("the kernel uses a word of a tensor as a semaphore", site);
  }
  refuse_rectangle(to, site);
  add(call + tile_key("core", to, 0) + use_semaphore("sem", to) + keys + noc_key(noc), site);
}

inline void add_set_multicast(uint32_t from, uint64_t to, const std::string &keys, Site site) {
  add("noc_semaphore_set_multicast" + keys + use_semaphore("sem", to) +
          use_semaphore("source", from),
      site);
}

} // namespace sps_tt

template <ProgrammableCoreType = ProgrammableCoreType::TENSIX> uint32_t get_semaphore(uint32_t id) {
  return sps_tt::SEMAPHORES + (id * sps_tt::SEMAPHORE_STRIDE);
}

inline void noc_semaphore_set(volatile uint32_t *semaphore, uint32_t value, SPS_TT_SITE) {
  sps_tt::add_local("noc_semaphore_set", semaphore, value, site);
}

inline void noc_semaphore_wait(volatile uint32_t *semaphore, uint32_t value, SPS_TT_SITE) {
  sps_tt::add_local("noc_semaphore_wait", semaphore, value, site);
}

inline void noc_semaphore_wait_min(volatile uint32_t *semaphore, uint32_t value, SPS_TT_SITE) {
  sps_tt::add_local("noc_semaphore_wait_min", semaphore, value, site);
}

template <bool posted = false>
void noc_semaphore_inc(uint64_t to, uint32_t amount, uint8_t noc = noc_index,
                       uint8_t vc = NOC_UNICAST_WRITE_VC, SPS_TT_SITE) {
  sps_tt::add_unicast("noc_semaphore_inc", to,
                      sps_tt::key("value", amount) + sps_tt::flag("posted", posted) +
                          sps_tt::vc_key(vc, NOC_UNICAST_WRITE_VC),
                      noc, site);
}

template <bool posted = false>
void noc_semaphore_inc_multicast(uint64_t to, uint32_t amount, uint32_t dests,
                                 uint8_t noc = noc_index, uint8_t vc = NOC_MULTICAST_WRITE_VC,
                                 SPS_TT_SITE) {
  sps_tt::add("noc_semaphore_inc_multicast" + sps_tt::multicast_keys(to, dests, false, false, noc) +
                  sps_tt::use_semaphore("sem", to) + sps_tt::key("value", amount) +
                  sps_tt::flag("posted", posted) + sps_tt::vc_key(vc, NOC_MULTICAST_WRITE_VC),
              site);
}

inline void noc_semaphore_set_remote(uint32_t from, uint64_t to, uint8_t noc = noc_index,
                                     SPS_TT_SITE) {
  sps_tt::add_unicast("noc_semaphore_set_remote", to, sps_tt::use_semaphore("source", from), noc,
                      site);
}

inline void noc_semaphore_set_multicast(uint32_t from, uint64_t to, uint32_t dests,
                                        bool linked = false, uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add_set_multicast(from, to, sps_tt::multicast_keys(to, dests, false, linked, noc), site);
}

inline void noc_semaphore_set_multicast_loopback_src(uint32_t from, uint64_t to, uint32_t dests,
                                                     bool linked = false, uint8_t noc = noc_index,
                                                     SPS_TT_SITE) {
  sps_tt::add_set_multicast(from, to, sps_tt::multicast_keys(to, dests, true, linked, noc), site);
}

template <InlineWriteDst = InlineWriteDst::DEFAULT, bool posted = false, bool = true>
void noc_inline_dw_write(uint64_t to, uint32_t value, uint8_t bytes = 0xf, uint8_t noc = noc_index,
                         uint8_t vc = NOC_UNICAST_WRITE_VC, uint32_t /*scratch*/ = 0, SPS_TT_SITE) {
  if (sps_tt::is_in_a_tensor(to) || bytes != 0xf) {
    sps_tt::add_write(to, posted, noc, site);
  } else {
    sps_tt::add_unicast("noc_semaphore_set_remote", to,
                        sps_tt::key("value", value) + sps_tt::flag("posted", posted) +
                            sps_tt::vc_key(vc, NOC_UNICAST_WRITE_VC),
                        noc, site);
  }
}

#endif
