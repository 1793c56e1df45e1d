// Reads, writes and their barriers.
#ifndef SPLITSCHED_TENSTORRENT_TRANSFERS_HPP
#define SPLITSCHED_TENSTORRENT_TRANSFERS_HPP

#include "addresses.hpp"

namespace sps_tt {

// What the `set_state` and `set_trid` calls leave in a NoC's command buffers.
struct Commands {
  uint32_t read_trid;
  uint32_t write_trid;
};

inline std::array<Commands, 2> commands;

inline std::string noc_key(uint8_t noc) { return noc == noc_index ? "" : key("noc", noc); }

inline std::string multicast_keys(uint64_t address, uint32_t dests, bool loopback, bool linked,
                                  uint8_t noc) {
  return tile_key("from", address, 1) + tile_key("to", address, 0) + key("dests", dests) +
         flag("loopback", loopback) + flag("linked", linked) + noc_key(noc);
}

inline void refuse_semaphore(uint64_t address, Site site) {
  if (!is_in_a_tensor(address) && is_semaphore(static_cast<uint32_t>(address))) {
    give_up("the kernel copies data onto a semaphore", site);
  }
}

inline void refuse_rectangle(uint64_t address, Site site) {
  if (address >> (FIRST_FIELD + (2 * FIELD_BITS)) != 0) {
    give_up("the kernel gives a multicast's address to a call for one core", site);
  }
}

inline void add_read(uint32_t to, uint8_t noc, Site site) {
  refuse_semaphore(to, site);
  add_once("noc_read" + key("trid", commands.at(noc).read_trid) + noc_key(noc), site);
}

inline void add_write(uint64_t to, bool posted, uint8_t noc, Site site) {
  refuse_semaphore(to, site);
  refuse_rectangle(to, site);
  add_once("noc_write" + key("trid", commands.at(noc).write_trid) + flag("posted", posted) +
               noc_key(noc),
           site);
}

inline void add_multicast(uint64_t to, uint32_t size, uint32_t dests, bool loopback, bool linked,
                          uint8_t noc, Site site) {
  refuse_semaphore(to, site);
  add("noc_write_multicast" + multicast_keys(to, dests, loopback, linked, noc) + key("bytes", size),
      site);
}

} // namespace sps_tt

// The template parameters and the unnamed ones choose among ways to move data, which all count
// alike.

template <uint32_t = 0, bool = true>
void noc_async_read(uint64_t /*from*/, uint32_t to, uint32_t /*size*/, uint8_t noc = noc_index,
                    uint32_t /*vc*/ = 0, SPS_TT_SITE) {
  sps_tt::add_read(to, noc, site);
}

template <bool = true>
void noc_async_read_one_packet(uint64_t /*from*/, uint32_t to, uint32_t /*size*/,
                               uint8_t noc = noc_index, uint32_t /*vc*/ = 0, SPS_TT_SITE) {
  sps_tt::add_read(to, noc, site);
}

template <bool = false>
void noc_async_read_one_packet_set_state(uint64_t /*from*/, uint32_t /*size*/, uint32_t /*vc*/ = 0,
                                         uint8_t /*noc*/ = noc_index) {}

template <bool is_counted = true, bool = false>
void noc_async_read_one_packet_with_state(uint32_t /*from*/, uint32_t to, uint32_t /*vc*/ = 0,
                                          uint8_t noc = noc_index, SPS_TT_SITE) {
  if (!is_counted) {
    sps_tt::give_up("the kernel keeps the count of its reads itself", site);
  }
  sps_tt::add_read(to, noc, site);
}

inline void noc_async_read_set_state(uint64_t /*from*/, uint8_t /*noc*/ = noc_index) {}

template <bool is_counted = true>
void noc_async_read_with_state(uint32_t from, uint32_t to, uint32_t /*size*/,
                               uint8_t noc = noc_index, SPS_TT_SITE) {
  noc_async_read_one_packet_with_state<is_counted>(from, to, 0, noc, site);
}

inline void noc_async_read_inc_num_issued(uint32_t /*count*/, uint8_t /*noc*/ = noc_index,
                                          SPS_TT_SITE) {
  sps_tt::give_up("the kernel keeps the count of its reads itself", site);
}

template <bool = false, bool = false>
void noc_async_read_one_packet_with_state_with_trid(uint32_t /*base*/, uint32_t /*from*/,
                                                    uint32_t to, uint32_t /*trid*/ = 0,
                                                    uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add_read(to, noc, site);
}

template <typename Generator, bool = true>
void noc_async_read_page(uint32_t /*page*/, const Generator & /*generator*/, uint32_t to,
                         uint32_t /*offset*/ = 0, uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add_read(to, noc, site);
}

template <typename Generator>
void noc_async_read_tile(uint32_t /*page*/, const Generator & /*generator*/, uint32_t to,
                         uint32_t /*offset*/ = 0, uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add_read(to, noc, site);
}

template <typename Generator>
void noc_async_read_shard(uint32_t /*shard*/, const Generator & /*generator*/, uint32_t to,
                          uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add_read(to, noc, site);
}

template <uint32_t = 0, bool = true, bool posted = false>
void noc_async_write(uint32_t /*from*/, uint64_t to, uint32_t /*size*/, uint8_t noc = noc_index,
                     uint32_t /*vc*/ = 0, SPS_TT_SITE) {
  sps_tt::add_write(to, posted, noc, site);
}

template <bool = true, bool posted = false>
void noc_async_write_one_packet(uint32_t /*from*/, uint64_t to, uint32_t /*size*/,
                                uint8_t noc = noc_index, uint32_t /*vc*/ = 0, SPS_TT_SITE) {
  sps_tt::add_write(to, posted, noc, site);
}

template <bool = false>
void noc_async_write_one_packet_set_state(uint64_t /*to*/, uint32_t /*size*/,
                                          uint8_t /*noc*/ = noc_index, uint8_t /*vc*/ = 0) {}

template <bool posted = false>
void noc_async_write_one_packet_with_state(uint32_t /*from*/, uint32_t to, uint8_t noc = noc_index,
                                           SPS_TT_SITE) {
  sps_tt::add_write(to, posted, noc, site);
}

template <bool is_counted = true, bool posted = false>
void noc_async_write_one_packet_with_trid(uint32_t /*from*/, uint64_t to, uint32_t /*size*/,
                                          uint32_t trid, uint8_t /*buffer*/ = 0,
                                          uint8_t noc = noc_index, uint8_t /*vc*/ = 0,
                                          SPS_TT_SITE) {
  if (!is_counted) {
    sps_tt::give_up("the kernel keeps the count of its writes itself", site);
  }
  sps_tt::commands.at(noc).write_trid = trid;
  sps_tt::add_write(to, posted, noc, site);
}

template <typename Generator, bool = true, bool posted = false>
void noc_async_write_page(uint32_t /*page*/, const Generator & /*generator*/, uint32_t /*from*/,
                          uint32_t /*size*/ = 0, uint32_t /*offset*/ = 0, uint8_t noc = noc_index,
                          SPS_TT_SITE) {
  sps_tt::add_write(sps_tt::IN_A_TENSOR, posted, noc, site);
}

template <typename Generator>
void noc_async_write_tile(uint32_t /*page*/, const Generator & /*generator*/, uint32_t /*from*/,
                          uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add_write(sps_tt::IN_A_TENSOR, false, noc, site);
}

template <typename Generator>
void noc_async_write_shard(uint32_t shard, const Generator &generator, uint32_t from,
                           uint8_t noc = noc_index, SPS_TT_SITE) {
  noc_async_write_tile(shard, generator, from, noc, site);
}

template <uint32_t = 0>
void noc_async_write_multicast(uint32_t /*from*/, uint64_t to, uint32_t size, uint32_t dests,
                               bool linked = false, uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add_multicast(to, size, dests, false, linked, noc, site);
}

template <bool = true>
void noc_async_write_multicast_one_packet(uint32_t /*from*/, uint64_t to, uint32_t /*size*/,
                                          uint32_t dests, bool linked = false,
                                          uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add_multicast(to, 1, dests, false, linked, noc, site);
}

inline void noc_async_write_multicast_loopback_src(uint32_t /*from*/, uint64_t to, uint32_t size,
                                                   uint32_t dests, bool linked = false,
                                                   uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add_multicast(to, size, dests, true, linked, noc, site);
}

inline void noc_async_read_set_trid(uint32_t trid = 0, uint8_t noc = noc_index) {
  sps_tt::commands.at(noc).read_trid = trid;
}
inline void noc_async_write_set_trid(uint32_t trid = 0, uint8_t noc = noc_index) {
  sps_tt::commands.at(noc).write_trid = trid;
}

inline void noc_async_read_barrier(uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add("noc_read_barrier" + sps_tt::noc_key(noc), site);
}
inline void noc_async_write_barrier(uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add("noc_write_barrier" + sps_tt::noc_key(noc), site);
}
inline void noc_async_writes_flushed(uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add("noc_writes_flushed" + sps_tt::noc_key(noc), site);
}
inline void noc_async_posted_writes_flushed(uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add("noc_posted_writes_flushed" + sps_tt::noc_key(noc), site);
}
inline void noc_async_atomic_barrier(uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add("noc_atomic_barrier" + sps_tt::noc_key(noc), site);
}
inline void noc_async_full_barrier(uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add("noc_full_barrier" + sps_tt::noc_key(noc), site);
}
inline void noc_async_read_barrier_with_trid(uint32_t trid, uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add("noc_read_barrier" + sps_tt::key("trid", trid) + sps_tt::noc_key(noc), site);
}
inline void noc_async_write_barrier_with_trid(uint32_t trid, uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add("noc_write_barrier" + sps_tt::key("trid", trid) + sps_tt::noc_key(noc), site);
}
inline void noc_async_write_flushed_with_trid(uint32_t trid, uint8_t noc = noc_index, SPS_TT_SITE) {
  sps_tt::add("noc_writes_flushed" + sps_tt::key("trid", trid) + sps_tt::noc_key(noc), site);
}

#endif
