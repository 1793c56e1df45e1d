// The record of one run of a kernel, and how it is printed.
#ifndef SPLITSCHED_TENSTORRENT_RECORD_HPP
#define SPLITSCHED_TENSTORRENT_RECORD_HPP

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <source_location>
#include <string>
#include <vector>

// The last parameter of each call that is recorded.
#define SPS_TT_SITE ::sps_tt::Site site = ::sps_tt::Site::current()

namespace sps_tt {

using Site = std::source_location;

// Kernels cast 32-bit addresses to pointers, so the core's memory lies low in the host's.
constexpr uint32_t PAGE = 0x1000;
constexpr uint32_t MEMORY_START = 0x10000;
constexpr uint32_t ARGUMENTS_END = 0x210000; // and the common ones' is a stride further on
constexpr uint32_t ARGUMENTS_STRIDE = 0x10000;
constexpr uint32_t SEMAPHORES = 0x300000;
constexpr uint32_t SEMAPHORE_STRIDE = 16;
constexpr uint32_t ZEROS = 0x310000;
constexpr uint32_t BUFFERS = 0x400000;
constexpr uint32_t BUFFER_STRIDE = 0x200000;
constexpr uint32_t MEMORY_END = BUFFERS + (64 * BUFFER_STRIDE);

constexpr size_t MAX_CALLS = size_t{1} << 22;

struct Line {
  std::string text;
  Site site;
  uint32_t stored_to; // for a store through a pointer, which counts only if this is a semaphore
};

struct Record {
  std::string party;
  std::vector<Line> lines;
  std::set<uint32_t> semaphores; // the addresses that have been used as one
  std::set<uint32_t> moved_buffers;
  Site last_site;
};

inline Record record;

inline bool has_semaphore_id(uint32_t address) { return address - SEMAPHORES < PAGE; }

inline bool is_semaphore(uint32_t address) {
  return has_semaphore_id(address) || record.semaphores.contains(address);
}

inline std::string key(const char *name, uint64_t value) {
  return std::string(" ") + name + "=" + std::to_string(value);
}

inline std::string flag(const char *name, bool is_set) {
  return is_set ? std::string(" ") + name + "=yes" : "";
}

inline std::string semaphore_key(const char *name, uint32_t address) {
  return key(name, has_semaphore_id(address) ? (address - SEMAPHORES) / SEMAPHORE_STRIDE : address);
}

// A blank would end the word, '=' would make it a key, and "//" would start a comment.
inline std::string as_word(const std::string &text) {
  std::string word;
  for (char c : text) {
    if (c != '/' || !word.ends_with('/')) {
      word += static_cast<unsigned char>(c) <= ' ' || c == '=' ? '_' : c;
    }
  }
  return word;
}

[[noreturn]] inline void print_and_exit() {
  std::printf("party %s\n", record.party.c_str());
  size_t number = 0;
  for (const Line &line : record.lines) {
    if (line.stored_to == 0 || is_semaphore(line.stored_to)) {
      std::string at =
          " at=" + as_word(line.site.file_name()) + ":" + std::to_string(line.site.line());
      std::printf("n%zu: %s%s\n", ++number, line.text.c_str(), line.site.line() ? at.c_str() : "");
    }
  }
  std::_Exit(std::fflush(stdout) == 0 && !std::ferror(stdout) ? 0 : 2);
}

// The checker then answers "undecided", with this reason.
[[noreturn]] inline void give_up(const std::string &reason, Site site) {
  record.lines.push_back({"not_known " + reason, site, 0});
  print_and_exit();
}

inline void add(std::string text, Site site, uint32_t stored_to = 0) {
  if (record.lines.size() >= MAX_CALLS) {
    give_up("the kernel makes more than " + std::to_string(MAX_CALLS) + " calls and stores", site);
  }
  record.lines.push_back({std::move(text), record.last_site = site, stored_to});
}

// A run of equal unicast transfers says no more than one does.
inline void add_once(std::string text, Site site) {
  if (record.lines.empty() || record.lines.back().text != text) {
    add(std::move(text), site);
  }
}

} // namespace sps_tt

#endif
