// Sees what a kernel does through raw pointers. The core's memory is mapped without access, so each
// touch faults. A store is let through for one instruction and recorded. A load would give a value
// that only the hardware knows, and ends the record.
#ifndef SPLITSCHED_TENSTORRENT_MEMORY_HPP
#define SPLITSCHED_TENSTORRENT_MEMORY_HPP

#include <array>
#include <csignal>
#include <sys/mman.h>
#include <ucontext.h>

#include "record.hpp"

namespace sps_tt {

constexpr greg_t FAULT_IS_WRITE = 2;  // in x86's page-fault code
constexpr greg_t SINGLE_STEP = 0x100; // in its flags

// Put in a word before a store, so that one that builds on the old value can be told.
constexpr uint32_t POISON = 0xa5c38000;

struct Touch {
  uint32_t address;
  bool is_store;
};

inline std::vector<Touch> touches; // by the instruction that is being let through
inline bool ignores_data = false;

inline void *at_address(uintptr_t address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

inline uint32_t &word_at(uint32_t address) { return *static_cast<uint32_t *>(at_address(address)); }

inline void set_access(uint32_t address, int access) {
  mprotect(at_address(address & ~(PAGE - 1)), PAGE, access);
}

[[noreturn]] inline void give_up_here(const std::string &what) {
  give_up(record.last_site.line() ? "after this call, " + what : what, record.last_site);
}

inline void on_fault(int /*signal*/, siginfo_t *info, void *context) {
  greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
  auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  if (address < MEMORY_START || address >= MEMORY_END ||
      address - (ARGUMENTS_END - ARGUMENTS_STRIDE) < 3 * ARGUMENTS_STRIDE) {
    give_up_here("the kernel touches a register, an argument that was not given, or other memory "
                 "that is not modelled");
  }
  Touch touch{static_cast<uint32_t>(address) & ~3U, (registers[REG_ERR] & FAULT_IS_WRITE) != 0};
  if (!touch.is_store && is_semaphore(touch.address)) {
    give_up_here("the kernel polls a semaphore through a pointer, and may branch on its value");
  }
  if (!touch.is_store && !ignores_data) {
    give_up_here("the kernel reads data from L1, and may branch on it; if it does not, record it "
                 "with --ignore-data");
  }
  set_access(touch.address, PROT_READ | PROT_WRITE);
  if (touch.is_store && is_semaphore(touch.address)) {
    word_at(touch.address) = POISON;
  }
  touches.push_back(touch);
  registers[REG_EFL] |= SINGLE_STEP;
}

inline void record_store(uint32_t address) {
  uint32_t value = word_at(address);
  if (value >> 16 == POISON >> 16 && is_semaphore(address)) {
    give_up_here("the kernel changes a semaphore through a pointer, building on its old value");
  }
  add("noc_semaphore_set" + semaphore_key("sem", address) + key("value", value), record.last_site,
      address);
}

inline void on_step(int /*signal*/, siginfo_t * /*info*/, void *context) {
  static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_EFL] &= ~SINGLE_STEP;
  for (Touch touch : touches) {
    if (touch.is_store) {
      record_store(touch.address);
    }
  }
  for (Touch touch : touches) {
    set_access(touch.address, PROT_NONE);
  }
  touches.clear();
}

inline void on_crash(int signal, siginfo_t * /*info*/, void * /*context*/) {
  give_up_here(signal == SIGVTALRM ? "the kernel runs on and on"
                                   : "the kernel crashes; check its arguments");
}

inline void handle(int signal, void (*handler)(int, siginfo_t *, void *)) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(signal, &action, nullptr);
}

// False if the addresses are taken, as they are in a program that is not position-independent.
inline bool watch_memory() {
  static std::array<char, size_t{1} << 18> spare; // for a kernel that overflows its own stack
  stack_t stack = {spare.data(), 0, spare.size()};
  sigaltstack(&stack, nullptr);
  handle(SIGSEGV, on_fault);
  handle(SIGTRAP, on_step);
  for (int signal : {SIGFPE, SIGILL, SIGBUS, SIGABRT, SIGVTALRM}) {
    handle(signal, on_crash);
  }
  return mmap(at_address(MEMORY_START), MEMORY_END - MEMORY_START, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
              0) == at_address(MEMORY_START);
}

} // namespace sps_tt

#endif
