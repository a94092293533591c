#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "harness/faults/altered_module.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {
namespace {

/// The default time limit of a full run. A busy thread or process that is left over then stops.
constexpr nanoseconds longest_disturbance = 10min;

/// Writes a byte to `ready` once its first kernel is running.
[[noreturn]] void occupy_gpu(int ready) {
  CUcontext context = nullptr;
  CALL_DRIVER(cuInit, 0);
  CALL_DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
  CALL_DRIVER(cuCtxSetCurrent, context);
  CUfunction occupy = altered_kernel("occupy", {});
  constexpr nanoseconds each = 50ms;
  std::uint64_t duration_ns = each.count();
  void* argument = &duration_ns;
  for (int launch = 0; launch < longest_disturbance / each; ++launch) {
    CALL_DRIVER(cuLaunchKernel, occupy, 1, 1, 1, 1, 1, 1, 0, nullptr, &argument, nullptr);
    if (launch == 0 && write(ready, "1", 1) != 1) {
      give_up("the neighbour cannot report that it is running");
    }
    CALL_DRIVER(cuStreamSynchronize, nullptr);
  }
  std::_Exit(EXIT_SUCCESS);
}

/// The program has neither threads nor CUDA yet, so a forked child can start CUDA for itself.
void start_neighbour() {
  std::array<int, 2> ready{};
  const pid_t child = pipe(ready.data()) == 0 ? fork() : -1;
  if (child < 0) {
    give_up("the neighbour cannot be started");
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    occupy_gpu(ready[1]);
  }
  close(ready[1]);
  if (char byte = 0; read(ready[0], &byte, 1) != 1) {
    give_up("the neighbour ended before it ran a kernel");
  }
  close(ready[0]);
}

/// Pins the calling thread to its core, beside two threads that spin.
void starve_this_thread() {
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(sched_getcpu(), &core);
  if (sched_setaffinity(0, sizeof core, &core) != 0) {
    give_up("the thread cannot be pinned to a core");
  }
  for (int rival = 0; rival < 2; ++rival) {
    std::thread(stall, longest_disturbance).detach();
  }
}

}  // namespace

Injectors disturbances() {
  return {
      {"neighbour"_fault, start_neighbour},
      {"starved_cpu"_fault,
       [] {
         before_launch([](KernelLaunch&) {
           static std::once_flag once;
           std::call_once(once, starve_this_thread);
         });
       }},
  };
}

}  // namespace gputime::fault_library
