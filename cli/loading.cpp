#include "cli/loading.hpp"

#include <fmt/format.h>

#include <atomic>
#include <iostream>
#include <map>
#include <mutex>
#include <ranges>

#include "core/files.hpp"
#include "core/ranges.hpp"
#include "judge/run/judge.hpp"
#include "library/measure/own_kernel.hpp"
#include "reports/document/escape.hpp"

namespace gputime::cli {

constexpr const char* advice_on_trace = "is a saved trace; `gputime trace --read FILE` explains it";

Loaded load_and_judge(const Inputs& inputs, const Policy& policy, const JudgementSink& sink) {
  Loaded loaded{.extent = inputs.has_folder || inputs.has_stream || inputs.files.size() > 1
                              ? Extent::whole_fleet
                              : Extent::one_file};
  std::mutex mutex;
  std::atomic<std::size_t> later = 0;
  std::map<std::size_t, own::TimedKernels> kernels;
  std::map<std::size_t, auditing::TimerAudit> audits;
  loaded.bad = load_each(inputs, [&](std::size_t index, Record record) {
    if (!policy.as_of.empty() && record.started > policy.as_of) {
      ++later;
    } else if (record.is_audit()) {
      auto audit = auditing::judge_audit(std::move(record), policy);
      const std::scoped_lock lock{mutex};
      audits.emplace(index, std::move(audit));
    } else if (own::is_own_kernel(record)) {
      auto timed = own::TimedKernels::of(std::move(record));
      const std::scoped_lock lock{mutex};
      kernels.emplace(index, std::move(timed));
    } else {
      sink(index, judge(std::move(record), policy));
      const std::scoped_lock lock{mutex};
      ++loaded.runs;
    }
  });
  for (auto& [index, timed] : kernels) {
    append(loaded.timed.kernels, std::move(timed.kernels));
    append(loaded.timed.rankings, std::move(timed.rankings));
  }
  std::ranges::move(std::views::values(audits), std::back_inserter(loaded.audits));
  if (later > 0 && later == inputs.files.size()) {
    throw InputError(fmt::format("--as-of leaves no record: all are from after {}", policy.as_of));
  }
  if (later > 0) {
    std::cerr << "gputime: left out " << counted(later, "record") << " from after " << policy.as_of
              << '\n';
  }
  for (BadInput& input : loaded.bad) {
    input.cause = kind_of_file(input.path) == FileKind::trace ? advice_on_trace : input.cause;
    std::cerr << "gputime: " << printable(describe(input)) << '\n';
  }
  return loaded;
}

void refuse_trace(const std::filesystem::path& path) {
  if (kind_of_file(path) == FileKind::trace) {
    throw FileError(path, advice_on_trace);
  }
}

void refuse_policy_for_kernels(const std::string& policy_path) {
  if (!policy_path.empty()) {
    throw InputError("a policy is for the records of runs, and these are all of own kernels");
  }
}

}  // namespace gputime::cli
