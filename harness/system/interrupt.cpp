#include "harness/system/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace gputime {
namespace {

std::atomic<bool> caught = false;

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    // Keep SIGHUP ignored if the caller ignored it, as nohup does.
    if (number != SIGHUP || action.sa_handler != SIG_IGN) {
      action = {};
      action.sa_handler = [](int) { caught = true; };
      action.sa_flags = SA_RESTART;
      sigaction(number, &action, nullptr);
    }
  }
}

bool interrupted() { return caught; }

}  // namespace gputime
