#include "cli/side_by_side.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <iostream>
#include <thread>

#include "harness/system/cores.hpp"

namespace gputime::cli {

void measure_side_by_side(const std::vector<Gpu>& gpus, std::size_t jobs,
                          const std::function<Record(const Gpu&)>& measure,
                          const std::function<void(Record)>& keep) {
  jobs = std::min(jobs, gpus.size());
  const std::vector<CpuSet> shares =
      jobs > 1 ? divide_cores(allowed_cores(), jobs) : std::vector<CpuSet>{};
  if (jobs > 1 && shares.size() < jobs) {
    std::cerr << fmt::format(
        "gputime: each job needs a physical CPU core, so --jobs is lowered to {}\n", shares.size());
  }
  if (shares.size() <= 1) {
    for (const Gpu& gpu : gpus) {
      keep(measure(gpu));
    }
    return;
  }

  std::vector<std::promise<Record>> records(gpus.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&](const std::stop_token& stop, const CpuSet& cpus) {
    for (std::size_t index = next++; index < gpus.size() && !stop.stop_requested();
         index = next++) {
      try {
        confine_to(cpus);
        Record record = measure(gpus[index]);
        record.jobs = static_cast<int>(shares.size());
        records[index].set_value(std::move(record));
      } catch (...) {
        records[index].set_exception(std::current_exception());
      }
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(shares.size());
  for (const CpuSet& cpus : shares) {
    threads.emplace_back(work, cpus);
  }
  for (std::promise<Record>& record : records) {
    keep(record.get_future().get());
  }
}

}  // namespace gputime::cli
