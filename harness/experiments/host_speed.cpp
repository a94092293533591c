#include "harness/experiments/host_speed.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "harness/methods/clock_reads.hpp"

namespace gputime {

void move_to_core(int turn) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return;
  }
  int skip = turn % CPU_COUNT(&allowed);
  int core = 0;
  while (!CPU_ISSET(core, &allowed) || skip-- > 0) {
    ++core;
  }
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(core, &only);
  if (sched_setaffinity(0, sizeof only, &only) == 0 &&
      sched_setaffinity(0, sizeof allowed, &allowed) != 0) {
    throw std::system_error(errno, std::generic_category(), "sched_setaffinity");
  }
}

#if defined(__x86_64__) || defined(__aarch64__)

namespace {

// In assembly, so that every compiler and build type gives the same work.
// NOLINTBEGIN(misc-const-correctness): it does not see that the assembly writes.

/// Each step needs the one before, so this follows the core's clock alone.
void run_dependent_steps() {
  std::uint64_t value = 1;
  int left = 3000;
#ifdef __x86_64__
  asm volatile("1: imul %0, %0; inc %0; dec %1; jnz 1b" : "+r"(value), "+r"(left) : : "cc");
#else
  asm volatile("1: mul %0, %0, %0; add %0, %0, 1; subs %w1, %w1, 1; b.ne 1b"
               : "+r"(value), "+r"(left)
               :
               : "cc");
#endif
}

/// This fills the core's ports, so a busy sibling thread slows it by about a half.
void run_independent_steps() {
  std::array<std::uint64_t, 3> sums{};
  std::array<std::uint64_t, 3> terms{};
  std::uint64_t left = 2400;
  asm volatile(
#ifdef __x86_64__
      ".p2align 6; 1: add %3, %0; xor %6, %3; add %4, %1; xor %6, %4; add %5, %2; xor %6, %5;"
      "dec %6; jnz 1b"
#else
      ".p2align 6; 1: add %0, %0, %3; eor %3, %3, %6; add %1, %1, %4; eor %4, %4, %6;"
      "add %2, %2, %5; eor %5, %5, %6; subs %6, %6, 1; b.ne 1b"
#endif
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(terms[0]), "+r"(terms[1]), "+r"(terms[2]),
        "+r"(left)
      :
      : "cc");
}

/// The driver takes several locks in each launch.
void run_locked_steps() {
  std::uint64_t counter = 0;
  int left = 500;
#ifdef __x86_64__
  asm volatile("1: lock incq %0; dec %1; jnz 1b" : "+m"(counter), "+r"(left) : : "cc");
#else
  // The atomics of Armv8.1, which glibc's locks use on the servers that take a GPU.
  std::uint64_t old = 0;
  asm volatile(".arch_extension lse; 1: ldaddal %3, %2, %0; subs %w1, %w1, 1; b.ne 1b"
               : "+Q"(counter), "+&r"(left), "=&r"(old)
               : "r"(std::uint64_t{1})
               : "cc");
#endif
}
// NOLINTEND(misc-const-correctness)

}  // namespace

std::optional<Nanoseconds> time_host_work() {
  std::array<Nanoseconds, 3> times{};
  std::ranges::generate(times, [] {
    return host_time([] {
      run_dependent_steps();
      run_independent_steps();
      run_locked_steps();
    });
  });
  std::ranges::sort(times);
  return times[1];
}

#else

std::optional<Nanoseconds> time_host_work() { return std::nullopt; }

#endif

}  // namespace gputime
