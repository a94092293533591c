#include "harness/faults/interception.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <span>
#include <vector>

namespace gputime::fault_library {
namespace {

struct Wrapper {
  std::string_view name;
  void* (*wrap)(void* original);
};

std::vector<Wrapper>& wrappers() {
  // Never destroyed, because look-ups go on while the process exits.
  static auto* const all = new std::vector<Wrapper>;
  return *all;
}

/// "cuMemcpyDtoHAsync_v2_ptsz" is a version of "cuMemcpyDtoHAsync".
bool is_version_of(std::string_view symbol, std::string_view name) {
  return symbol.starts_with(name) && (symbol.size() == name.size() || symbol[name.size()] == '_');
}

void* wrapped(std::string_view symbol, void* address) {
  for (const Wrapper& wrapper : wrappers()) {
    if (is_version_of(symbol, wrapper.name)) {
      address = wrapper.wrap(address);
    }
  }
  return address;
}

bool is_in_main_program(const void* code) {
  // The loader lists the main program first.
  static const dl_phdr_info program = [] {
    dl_phdr_info first{};
    dl_iterate_phdr(
        [](dl_phdr_info* each, std::size_t, void* found) {
          *static_cast<dl_phdr_info*>(found) = *each;
          return 1;
        },
        &first);
    return first;
  }();
  const auto offset = reinterpret_cast<std::uintptr_t>(code) - program.dlpi_addr;
  return std::ranges::any_of(std::span{program.dlpi_phdr, program.dlpi_phnum}, [&](auto& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

/// The library that `measure` runs in has a static CUDA runtime of its own.
bool is_in_gputime_library(const void* code) {
  Dl_info found{};
  return dladdr(code, &found) != 0 && found.dli_fname != nullptr &&
         std::string_view{found.dli_fname}.find("/libgputime.so") != std::string_view::npos;
}

auto* true_dlsym() {
  static auto* const found = [] {
    // dlsym's version in glibc 2.34 and later, then in older ones for x86-64 and for AArch64.
    for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
      if (void* const symbol = dlvsym(RTLD_NEXT, "dlsym", version)) {
        // Without noexcept, a noexcept caller could not jump to it.
        return reinterpret_cast<void* (*)(void*, const char*) noexcept>(symbol);
      }
    }
    give_up("the C library's dlsym was not found");
  }();
  return found;
}

}  // namespace

void give_up(std::string_view reason) {
  static_cast<void>(std::fprintf(stderr, "the fault cannot be injected: %.*s\n",
                                 static_cast<int>(reason.size()), reason.data()));
  std::_Exit(EXIT_FAILURE);
}

void stall(nanoseconds duration) {
  const auto end = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < end) {
  }
}

bool one_in_a_thousand() {
  static const bool at_random = std::getenv("GPUTIME_FAULT_AT_RANDOM") != nullptr;
  static std::atomic<int> calls = 0;
  static thread_local std::minstd_rand random{std::random_device{}()};
  return at_random ? random() % 1000 == 0 : ++calls % 1000 == 300;
}

void wrap_lookups(std::string_view name, void* (*wrap)(void* original)) {
  wrappers().push_back({name, wrap});
}

// The driver's `cuGetProcAddress` has one parameter fewer in its first version. The calling
// convention lets this pass the fifth on regardless.
void intercept_driver_lookups() {
  INTERCEPT(cuGetProcAddress, [](auto original, const char* symbol, void** address, auto... rest) {
    const CUresult result = original(symbol, address, rest...);
    if (result == CUDA_SUCCESS && *address != nullptr) {
      *address = wrapped(symbol, *address);
    }
    return result;
  });
}

}  // namespace gputime::fault_library

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" void* dlsym(void* library, const char* symbol) noexcept {
  using namespace gputime::fault_library;
  const void* const caller = __builtin_return_address(0);
  if (library == RTLD_NEXT || !(is_in_main_program(caller) || is_in_gputime_library(caller))) {
    // This must compile to a jump, since glibc finds the meaning of RTLD_NEXT from its caller.
    return true_dlsym()(library, symbol);
  }
  void* const address = true_dlsym()(library, symbol);
  return address == nullptr ? nullptr : wrapped(symbol, address);
}

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  using namespace gputime::fault_library;
  static auto* const true_gettime =
      reinterpret_cast<int (*)(clockid_t, timespec*)>(true_dlsym()(RTLD_NEXT, "clock_gettime"));
  const int result = true_gettime(clock, time);
  const bool is_wall = clock == CLOCK_REALTIME;
  auto* const alter = is_wall ? alter_wall_clock : alter_host_clock;
  if (result == 0 && (is_wall || clock == CLOCK_MONOTONIC_RAW) && alter != nullptr &&
      ((is_wall && whole_process_sees_wall_clock) ||
       is_in_main_program(__builtin_return_address(0)))) {
    using std::chrono::seconds;
    const nanoseconds altered = alter(seconds{time->tv_sec} + nanoseconds{time->tv_nsec});
    *time = {.tv_sec = altered / seconds{1}, .tv_nsec = (altered % seconds{1}).count()};
  }
  return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
