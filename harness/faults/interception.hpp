#pragma once

#include <array>
#include <chrono>
#include <string_view>

/// Intercepts a program's calls to the driver, CUPTI, NVML and the host's clock.
///
/// The static CUDA runtime finds `cuGetProcAddress` with `dlsym`, and every other driver function
/// with that. The worker finds CUPTI's and NVML's functions with `dlsym` too. This library replaces
/// both look-ups, for the main program only: the calls among NVIDIA's libraries stay as they are.
namespace gputime::fault_library {

using std::chrono::nanoseconds;
using namespace std::chrono_literals;

/// Says why on standard error, and ends the process. No exception may cross the driver's C frames.
[[noreturn]] void give_up(std::string_view reason);

/// Keeps the thread busy, by the true clock.
void stall(nanoseconds duration);

/// Counts the calls of all threads. The first `true` comes early, so that a short run has one.
/// With GPUTIME_FAULT_AT_RANDOM set, each call has that chance instead.
[[nodiscard]] bool one_in_a_thousand();

/// Once it is set, the program's reads of CLOCK_MONOTONIC_RAW pass through this.
inline nanoseconds (*alter_host_clock)(nanoseconds) = nullptr;
/// The same for CLOCK_REALTIME. CUPTI reads that too, and may be made to see the change.
inline nanoseconds (*alter_wall_clock)(nanoseconds) = nullptr;
inline bool whole_process_sees_wall_clock = false;

/// From now on, a look-up of `name`, in any version, gives `wrap(what it would have given)`.
void wrap_lookups(std::string_view name, void* (*wrap)(void* original));

/// Makes `wrap_lookups` apply to `cuGetProcAddress`, as it always does to `dlsym`.
void intercept_driver_lookups();

template <typename Function, typename Replacement>
struct Trampoline;

/// A C function carries no state. Each lambda has a type of its own, and so its own trampolines.
template <typename Result, typename... Parameters, typename Replacement>
struct Trampoline<Result(Parameters...), Replacement> {
  using Pointer = Result (*)(Parameters...);

  static inline const Replacement* replacement = nullptr;
  /// One name may resolve to two versions, each for two kinds of default stream, and each of those
  /// to one address by `dlsym` and another by `cuGetProcAddress`.
  static inline std::array<Pointer, 8> originals{};

  template <std::size_t slot>
  static Result call(Parameters... arguments) {
    return (*replacement)(std::get<slot>(originals), arguments...);
  }

  static void* wrap(void* address) {
    constexpr std::array<Pointer, 8> calls{call<0>, call<1>, call<2>, call<3>,
                                           call<4>, call<5>, call<6>, call<7>};
    const auto original = reinterpret_cast<Pointer>(address);
    for (std::size_t slot = 0; slot < calls.size(); ++slot) {
      if (originals.at(slot) == nullptr || originals.at(slot) == original) {
        originals.at(slot) = original;
        return reinterpret_cast<void*>(calls.at(slot));
      }
    }
    give_up("a function has more versions than the fault library has room for");
  }
};

/// Calls of `name` go to `replacement(original, arguments...)`. Several may replace one function.
template <typename Function, typename Replacement>
void intercept(std::string_view name, const Replacement& replacement) {
  // Never freed, because the runtime calls the driver while the process exits.
  Trampoline<Function, Replacement>::replacement = new Replacement(replacement);
  wrap_lookups(name, Trampoline<Function, Replacement>::wrap);
}

}  // namespace gputime::fault_library

/// For a function that a header declares.
#define INTERCEPT(function, ...) \
  ::gputime::fault_library::intercept<decltype(function)>(#function, __VA_ARGS__)
