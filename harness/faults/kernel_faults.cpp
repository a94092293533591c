#include <mutex>
#include <set>

#include "harness/faults/altered_module.hpp"
#include "harness/faults/cupti_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {

namespace {

bool is_first_launch(CUfunction kernel) {
  static std::mutex mutex;
  static auto* const launched = new std::set<CUfunction>;
  const std::scoped_lock lock{mutex};
  return launched->insert(kernel).second;
}

auto every_second_launch_of(std::string_view name) {
  return [name](CUfunction kernel) {
    static int launches = 0;
    return is_kernel(kernel, name) && ++launches % 2 == 1;
  };
}

}  // namespace

Injectors kernel_faults() {
  return {
      {"slow_first_run"_fault,
       [] { alter_kernels({.extra_share = 0.6F, .extra_ns = 40'000}, is_first_launch); }},
      {"slow_closure"_fault,
       [] {
         alter_kernels({.extra_share = 0.12F},
                       [](CUfunction kernel) { return is_kernel(kernel, "fill_closure"); });
       }},
      {"tracing_slows_kernels"_fault,
       [] {
         // An H200 lowers its clock for the slowed `lattice_parallel`, so that kernel grows less in
         // cycles. It must still be clearly beyond the bound.
         alter_kernels({.extra_share = 0.15F, .extra_ns = 6000},
                       [tracing = &watch_tracing()](CUfunction) { return tracing->enabled; });
       }},
      {"flipping_canary"_fault,
       [] {
         // The canary fills the FMA units, so its cycles grow with its threads.
         learn_kernel_names();
         before_launch([is_chosen = every_second_launch_of("canary")](KernelLaunch& launch) {
           if (is_chosen(launch.kernel)) {
             launch.block_threads += launch.block_threads * 3 / 8;
           }
         });
       }},
      {"flipping_clock"_fault,
       [] { alter_kernels({.cycles_per_count = 2}, every_second_launch_of("watch")); }},
      {"stuck_clock"_fault, [] { alter_kernels({.cycles_per_count = 6}); }},
      {"slow_memory"_fault,
       [] {
         alter_kernels({.extra_share = 9},
                       [](CUfunction kernel) { return is_kernel(kernel, "scale"); });
       }},
  };
}

}  // namespace gputime::fault_library
