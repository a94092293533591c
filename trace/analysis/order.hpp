#pragma once

#include <boost/sort/spinsort/spinsort.hpp>

#include <functional>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// A stable sort that takes near linear time on long sorted runs, which is how records come.
template <typename Record>
void order(std::vector<Record>& records, const auto& key) {
  boost::sort::spinsort(records.begin(), records.end(),
                        [&](const Record& left, const Record& right) {
                          return std::invoke(key, left) < std::invoke(key, right);
                        });
}

[[nodiscard]] std::vector<const GpuWork*> work_by(const Process& process, const auto& key) {
  std::vector<const GpuWork*> all;
  all.reserve(process.work.size());
  for (const GpuWork& work : process.work) {
    all.push_back(&work);
  }
  order(all, key);
  return all;
}

}  // namespace gputime::trace
