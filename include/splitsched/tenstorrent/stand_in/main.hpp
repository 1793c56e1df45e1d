// The program around the kernel: reads one core's arguments, runs it, and prints the record.
#ifndef SPLITSCHED_TENSTORRENT_MAIN_HPP
#define SPLITSCHED_TENSTORRENT_MAIN_HPP

#include <sys/time.h>

#include "basics.hpp"

void kernel_main();

namespace sps_tt {

constexpr int MAX_SECONDS = 20; // of the processor's time
constexpr size_t MAX_ARGUMENTS = PAGE / 4;

[[noreturn]] inline void fail(const std::string &problem) {
  std::fprintf(stderr,
               "error: %s\nusage: KERNEL --core X,Y [--logical X,Y] [--common A,B...] "
               "[--ignore-data] ARGUMENT...\n",
               problem.c_str());
  // So that a launch which lacks this core cannot pass the check unnoticed.
  std::puts("a_kernel_failed_to_record");
  std::exit(2);
}

// Decimal or 0x hexadecimal numbers, with commas between them.
inline void read_numbers(const char *text, std::vector<uint32_t> &numbers) {
  for (const char *at = text;; at++) {
    char *end = nullptr;
    long long value = std::strtoll(at, &end, std::strncmp(at, "0x", 2) == 0 ? 16 : 10);
    if (end == at || (*end != '\0' && *end != ',') || value < INT32_MIN || value > UINT32_MAX) {
      fail(std::string("'") + text + "' is neither an option nor a list of 32-bit numbers");
    }
    numbers.push_back(static_cast<uint32_t>(value));
    at = end;
    if (*at == '\0') {
      return;
    }
  }
}

inline std::array<uint8_t, 2> read_place(const char *text) {
  std::vector<uint32_t> numbers;
  read_numbers(text, numbers);
  if (numbers.size() != 2 || numbers[0] > 63 || numbers[1] > 63) {
    fail(std::string("a core is X,Y, not '") + text + "'");
  }
  return {static_cast<uint8_t>(numbers[0]), static_cast<uint8_t>(numbers[1])};
}

inline void read_command_line(int count, char **words) {
  std::optional<std::array<uint8_t, 2>> core;
  for (int at = 1; at < count; at++) {
    std::string_view word = words[at];
    bool has_value = at + 1 < count;
    if (word == "--core" && has_value) {
      core = read_place(words[++at]);
    } else if (word == "--logical" && has_value) {
      logical_core = read_place(words[++at]);
    } else if (word == "--common" && has_value) {
      read_numbers(words[++at], arguments[COMMON]);
    } else if (word == "--ignore-data") {
      ignores_data = true;
    } else {
      read_numbers(words[at], arguments[OWN]);
    }
  }
  if (!core) {
    fail("--core is missing");
  }
  my_x.fill((*core)[0]);
  my_y.fill((*core)[1]);
  std::string path = words[0];
  record.party = as_word(path.substr(path.rfind('/') + 1)) + key("core", my_x[0]) + "," +
                 std::to_string(my_y[0]) + key("noc", noc_index);
}

inline void place_arguments(ArgumentKind kind) {
  if (arguments[kind].size() > MAX_ARGUMENTS) {
    fail("there are more than " + std::to_string(MAX_ARGUMENTS) + " arguments");
  }
  set_access(ARGUMENTS_END + (kind * ARGUMENTS_STRIDE) - PAGE, PROT_READ | PROT_WRITE);
  std::ranges::copy(arguments[kind],
                    static_cast<uint32_t *>(at_address(argument_address(kind, 0))));
}

} // namespace sps_tt

int main(int count, char **words) { // NOLINT(misc-definitions-in-headers)
  sps_tt::read_command_line(count, words);
  if (!sps_tt::watch_memory()) {
    sps_tt::fail("the low addresses are taken; build the kernel with -fPIE -pie");
  }
  sps_tt::place_arguments(sps_tt::OWN);
  sps_tt::place_arguments(sps_tt::COMMON);
  sps_tt::set_access(sps_tt::ZEROS, PROT_READ);
  itimerval limit = {{0, 0}, {sps_tt::MAX_SECONDS, 0}};
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
  std::atexit([] { sps_tt::give_up_here("the kernel calls exit"); });
  kernel_main();
  sps_tt::print_and_exit();
}

#endif
