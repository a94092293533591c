// The findings on long gaps in which the host did one thing.

#include <fmt/format.h>

#include <ranges>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// A sentence for each of the largest sites.
std::string lulls_of(const Profile& profile, const std::vector<LullSite>& sites) {
  constexpr std::size_t most_sites = 3;
  std::string text;
  for (const LullSite& site : std::views::take(sites, most_sites)) {
    if (site.time >= sites.front().time / 10) {
      text += fmt::format("{} passed {}: {}{}. ", format_time(site.time), place_of(profile, site),
                          times(site.count),
                          site.count > 1 ? ", for up to " + format_time(site.longest) : "");
    }
  }
  return text;
}

std::string_view how_to_see_host_work(const Profile& profile) {
  return profile.process->ranges.empty()
             ? "NVTX ranges around the host's phases would show which one it is."
             : "A sampling profiler, such as Nsight Systems or py-spy, shows what the host runs.";
}

}  // namespace

std::vector<Finding> find_host_work(const Profile& profile) {
  auto finding = idle_finding(profile, host_work_id, AccountPart::outside_cuda,
                              "while the host is outside CUDA");
  if (!finding) {
    return {};
  }
  finding->evidence = lulls_of(profile, lull_sites(profile, AccountPart::outside_cuda)) +
                      "The launching thread made no CUDA call in that time.";
  finding->remedy = profile.process->work.empty()
                        ? "None for the GPU: the process gave it no work in the traced time."
                        : fmt::format(
                              "Do that work while the GPU is busy: load the next batch in other "
                              "threads or processes, and "
                              "do not synchronize before it. {}",
                              how_to_see_host_work(profile));
  return {*finding};
}

std::vector<Finding> find_slow_start_up(const Profile& profile) {
  // The driver takes a few tenths of a second to start, and so does Python to exit. A framework may
  // take a few seconds to build its model.
  constexpr TraceTime usual_for_any_program = std::chrono::seconds{1};
  constexpr TraceTime usual_for_framework = std::chrono::seconds{5};
  const TimeAccount& account = profile.account;
  const std::vector<LullSite> sites = lull_sites(profile, AccountPart::start_up);
  const TraceTime time = total_of(sites, &LullSite::time);
  if (time < usual_for_any_program || !significant(time, account.whole.total())) {
    return {};
  }
  return {
      {.id = host_work_id,
       .warning = time > std::max(usual_for_framework, 9 * account.steady.total()),
       .explained = time,
       .headline = fmt::format(
           "The GPU is idle for {} while the host is outside CUDA, before or after the main "
           "work.",
           time_and_share_of_whole(profile, time)),
       .evidence = fmt::format("{}The main work took {}.", lulls_of(profile, sites),
                               format_time(account.steady.total())),
       .remedy = fmt::format("Shorten it, or leave it out of the trace with --from-start off. {}",
                             how_to_see_host_work(profile)),
       .part = AccountPart::start_up}};
}

std::vector<Finding> find_compilation(const Profile& profile) {
  std::optional<Finding> finding = whole_finding_of(profile, "compilation", AccountPart::loading);
  const TraceTime compiling = profile.account.compiling;
  if (!finding || compiling <= finding->explained / 2) {
    return {};
  }
  finding->headline = fmt::format("The GPU is idle for {} while the host compiles and loads code.",
                                  time_and_share_of_whole(profile, finding->explained));
  finding->evidence = fmt::format(
      "{}The program loaded {}. Of this time, {} is inferred to be compilation: it passed outside "
      "CUDA, just before a module was loaded or around XLA's range for its compiler.",
      lulls_of(profile, lull_sites(profile, AccountPart::loading)),
      counted(profile.account.code_loads, "module"), format_time(compiling));
  finding->remedy =
      "Compile once: keep shapes and static arguments the same, and create jitted functions "
      "outside the loop. JAX_LOG_COMPILES=1 or TORCH_LOGS=recompiles says what is compiled. A "
      "persistent cache keeps the code between runs.";
  return {*finding};
}

std::vector<Finding> find_slow_calls(const Profile& profile) {
  auto finding = idle_finding(profile, "slow_calls", AccountPart::other_calls,
                              "while the host is in calls that run nothing on it");
  if (!finding) {
    return {};
  }
  finding->evidence = fmt::format(
      "The GPU lost {}.", itemised(profile, by_function(profile, AccountPart::other_calls)));
  finding->remedy = "Make these calls once at start-up, and keep their results.";
  return {*finding};
}

}  // namespace gputime::trace
