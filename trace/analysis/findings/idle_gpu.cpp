#include <fmt/format.h>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// This many gaps are the program's habit, however short the trace is.
constexpr std::uint64_t many_gaps = 100;
/// Tracing made a launch slower by up to this much on an H100 and an H200. It is only a margin: if
/// the gaps are no longer than this, the untraced program may have none.
constexpr TraceTime tracing_margin = std::chrono::microseconds{3};

/// The mean time of the process's kernels, as a sentence.
std::string kernel_size(const Profile& profile) {
  const TraceTime total = total_of(profile.tables.work.rows, [](const SummaryRow& row) {
    return row.longest->is_kernel ? row.total : TraceTime{};
  });
  return profile.kernels == 0
             ? ""
             : fmt::format(" A kernel ran for {} on average.",
                           format_time(total / static_cast<double>(profile.kernels)));
}

}  // namespace

std::vector<Finding> find_slow_launching(const Profile& profile) {
  auto finding = idle_finding(profile, "idle_gpu", AccountPart::launching,
                              "because the host launches too slowly");
  if (!finding) {
    return {};
  }
  const std::uint64_t late =
      total_of(by_function(profile, AccountPart::launching), &FunctionShare::calls);
  // One late launch is no rate of launching.
  if (late == 0 || (late == 1 && !finding->warning)) {
    return {};
  }
  const TraceTime mean_gap = finding->explained / static_cast<double>(late);
  const bool beyond_tracing = mean_gap > 2 * tracing_margin ||
                              significant(finding->explained - late * tracing_margin, profile);
  finding->warning = (finding->warning || late >= many_gaps) && beyond_tracing;
  finding->evidence = fmt::format(
      "{} came after the GPU had run out of work, by {} on average.{} {}",
      late == 1 ? "One launch" : fmt::format("{} launches", late), format_time(mean_gap),
      kernel_size(profile),
      beyond_tracing ? "Tracing adds a few microseconds to each launch, which these gaps include."
                     : "Tracing alone can cause gaps this short.");
  finding->remedy = "Fuse the kernels, give each more work, or launch them as a CUDA graph.";
  return {*finding};
}

std::vector<Finding> find_round_trips(const Profile& profile) {
  auto finding = idle_finding(profile, "idle_gpu", AccountPart::syncing,
                              "because the host keeps synchronizing with it");
  if (!finding) {
    return {};
  }
  const auto shares = by_function(profile, AccountPart::syncing);
  finding->warning = finding->warning || total_of(shares, &FunctionShare::calls) >= many_gaps;
  finding->evidence = fmt::format(
      "The host waited for the GPU or read a result back, and only then launched more work. The "
      "GPU lost {}.{}",
      itemised(profile, shares), kernel_size(profile));
  finding->remedy =
      "Keep results on the GPU, and read them back once after many steps. In Python, .item(), "
      "float(), print and an `if` on a device value all synchronize.";
  return {*finding};
}

}  // namespace gputime::trace
