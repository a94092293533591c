#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {

void find_overlap(const Profile& profile, std::vector<Finding>& found) {
  if (!significant(profile.tables.work.total - profile.gpu_busy, profile.gpu_busy)) {
    return;
  }
  // When the earlier kernels of each device, and of each stream, ended.
  std::map<std::uint32_t, TraceTime> devices;
  std::map<std::pair<std::uint32_t, std::uint32_t>, TraceTime> streams;
  const auto beside_earlier = [](auto& ends, const auto& key, const TimeInterval& time) {
    TraceTime& reached = ends.try_emplace(key, -forever).first->second;
    return time.overlap({-forever, std::exchange(reached, std::max(reached, time.end))});
  };
  std::map<NameId, TraceTime> early_by_name;
  TraceTime sum{};
  TraceTime overlap{};
  TraceTime in_stream{};
  for (const GpuWork* work : work_by(*profile.process, &TimeInterval::start)) {
    if (work->is_kernel) {
      sum += work->time.length();
      overlap += beside_earlier(devices, work->device, work->time);
      const TraceTime early =
          beside_earlier(streams, std::pair{work->device, work->stream}, work->time);
      // A graph's branches run side by side, although their kernels may share a stream.
      const Call* const launch = profile.process->call_of(*work);
      if (launch != nullptr && profile.role(*launch) == CallRole::kernel_launch) {
        in_stream += early;
        early_by_name[work->name] += early;
      }
    }
  }
  if (!significant(overlap, sum - overlap)) {
    return;
  }
  Finding finding{
      .id = "overlap",
      .warning = significant(in_stream, sum - overlap),
      .explained = overlap,
      .headline = fmt::format("Kernels overlap: their times add up to {}, but they ran within {}.",
                              format_time(sum), format_time(sum - overlap)),
      .evidence = "Kernels of different streams or of a graph's branches ran side by side.",
      .remedy = "Use the busy time or the span for a range, and not the sum."};
  if (finding.warning) {
    const auto& [name, early] =
        *std::ranges::max_element(early_by_name, {}, [](const auto& each) { return each.second; });
    finding.subject = profile.names[name];
    finding.evidence = fmt::format(
        "{} ran for {} before the kernel ahead of it in its stream had ended. Under programmatic "
        "dependent launch a kernel starts early and waits, and the table counts that wait as its "
        "time.",
        profile.names[name], format_time(early));
  }
  found.push_back(std::move(finding));
}

}  // namespace gputime::trace
