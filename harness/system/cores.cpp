#include "harness/system/cores.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <system_error>

#include "core/ranges.hpp"

namespace gputime {
namespace {

/// The first number in a file of the CPU's topology.
int topology_number(int cpu, const char* file, int if_unknown) {
  int number = 0;
  return std::ifstream{fmt::format("/sys/devices/system/cpu/cpu{}/topology/{}", cpu, file)} >>
                 number
             ? number
             : if_unknown;
}

}  // namespace

std::vector<CpuSet> allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    throw std::system_error(errno, std::generic_category(), "sched_getaffinity");
  }
  std::map<std::pair<int, int>, CpuSet> by_socket_and_core;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) {
      by_socket_and_core[{topology_number(cpu, "physical_package_id", 0),
                          topology_number(cpu, "thread_siblings_list", cpu)}]
          .push_back(cpu);
    }
  }
  return mapped(by_socket_and_core, [](const auto& core) { return core.second; });
}

std::vector<CpuSet> divide_cores(const std::vector<CpuSet>& cores, std::size_t shares) {
  std::vector<CpuSet> sets(std::min(shares, cores.size()));
  for (std::size_t core = 0; core < cores.size(); ++core) {
    std::ranges::copy(cores[core], std::back_inserter(sets.at(core * sets.size() / cores.size())));
  }
  return sets;
}

void confine_to(const CpuSet& cpus) {
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  for (const int cpu : cpus) {
    CPU_SET(cpu, &chosen);
  }
  if (sched_setaffinity(0, sizeof chosen, &chosen) != 0) {
    throw std::system_error(errno, std::generic_category(), "sched_setaffinity");
  }
}

}  // namespace gputime
