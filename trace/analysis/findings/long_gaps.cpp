// The findings on long gaps in which the host did one thing.

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// A sentence for each of the largest sites.
std::string lulls_of(const Profile& profile, const std::vector<Site>& sites) {
  constexpr std::size_t most_sites = 3;
  std::string text;
  for (const Site& site : std::views::take(sites, most_sites)) {
    if (site.time >= sites.front().time / 10) {
      text += fmt::format("{} passed {}: {}{}. ", format_time(site.time), place_of(profile, site),
                          times(site.count),
                          site.count > 1 ? ", for up to " + format_time(site.longest) : "");
    }
  }
  return text;
}

/// Whether `holds` for a call between this one and the thread's next kernel, or its last one.
bool is_near(const Profile& profile, const Call& from, int direction, const auto& holds) {
  constexpr int most_calls = 64;
  const std::vector<Call>& calls = profile.process->calls;
  std::size_t index = profile.process->index_of(from) - (direction < 0 ? 1 : 0);
  for (int step = 0;
       step < most_calls && index < calls.size() && calls[index].thread == from.thread;
       ++step, index += direction) {
    const CallRole role = profile.role(calls[index]);
    if (holds(calls[index]) || role == CallRole::kernel_launch || role == CallRole::graph_launch) {
      return holds(calls[index]);
    }
  }
  return false;
}

}  // namespace

void explain_host_work(const Profile& profile, Finding& finding) {
  const auto time_near = [&](int direction, const auto& holds) {
    return time_where(profile, AccountPart::outside_cuda,
                      [&](const Call& next) { return is_near(profile, next, direction, holds); });
  };
  const TraceTime polling = time_where(profile, AccountPart::outside_cuda, [&](const Call& next) {
    const Call* const last = profile.process->previous(next);
    return profile.role(next) == CallRole::query && last != nullptr && last->name == next.name;
  });
  const TraceTime uploading =
      time_near(1, [&](const Call& call) { return profile.uploads_data(call); });
  const TraceTime synced = time_near(-1, [&](const Call& call) {
    return profile.role(call) == CallRole::synchronize &&
           profile.waiting.after_wait(call).start > call.time.start;
  });
  finding.evidence =
      lulls_of(profile, lull_sites(profile, AccountPart::outside_cuda, profile.account.working)) +
      "The launching thread made no traced call in that time.";
  const auto add = [&](TraceTime time, const char* seen, const char* remedy) {
    if (time > finding.explained / 2) {
      finding.evidence += fmt::format(" {} of it came {}.", percent(time, finding.explained), seen);
      finding.remedy += remedy;
    }
  };
  add(polling, "between two queries for the GPU's progress",
      "Wait with a synchronization, which returns as soon as the work ends. ");
  add(uploading, "just before an upload",
      "If the host prepares that data meanwhile, prepare it ahead, in other threads or "
      "processes. ");
  add(synced, "just after the host had waited for the GPU",
      "If the host's work does not need the GPU's result, do it before that wait. ");
  finding.remedy += profile.process->work.empty()
                        ? "None for the GPU: the process gave it no work in the traced time."
                        : how_to_see_host_work(profile);
}

void find_slow_start_up(const Profile& profile, std::vector<Finding>& found) {
  // The driver takes a few tenths of a second to start, and so does Python to exit. A framework may
  // take a few seconds to build its model.
  constexpr TraceTime usual_for_any_program = std::chrono::seconds{1};
  constexpr TraceTime usual_for_framework = std::chrono::seconds{5};
  const TimeAccount& account = profile.account;
  const std::vector<Site> sites = lull_sites(profile, AccountPart::start_up);
  const TraceTime time = total_of(sites, &Site::time);
  if (time < usual_for_any_program || !significant(time, account.whole.total())) {
    return;
  }
  found.push_back(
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
       .part = AccountPart::start_up});
}

void find_compilation(const Profile& profile, std::vector<Finding>& found) {
  std::optional<Finding> finding = whole_finding_of(profile, "compilation", AccountPart::loading);
  const TraceTime compiling = profile.account.compiling;
  if (!finding || compiling <= finding->explained / 2) {
    return;
  }
  finding->headline = fmt::format("The GPU is idle for {} while the host compiles and loads code.",
                                  time_and_share_of_whole(profile, finding->explained));
  finding->evidence = fmt::format(
      "{}Of the whole, {} is inferred to be compilation: it passed outside CUDA, just before new "
      "code was loaded.{}",
      lulls_of(profile, lull_sites(profile, AccountPart::loading)), format_time(compiling),
      code_of(profile, idle_by_code(profile, AccountPart::loading)));
  finding->remedy =
      is_large(profile, AccountPart::loading)
          ? "Compile each kernel once, before the work that you time. If the same code is compiled "
            "again, look for a size or a constant that changes."
          : "Keep the compiled code between runs, or leave the start-up out of your timing.";
  found.push_back(*finding);
}

void explain_slow_calls(const Profile& profile, Finding& finding) {
  if (const std::vector<Site> functions = by_function(profile, AccountPart::other_calls);
      !functions.empty()) {
    finding.subject = profile.names[functions.front().name.value_or(0)];
    finding.evidence = losses_by_function(profile, AccountPart::other_calls);
    finding.remedy = fmt::format("Call {} {}.", finding.subject,
                                 functions.front().count > 2
                                     ? "less often: outside the loop, if its result can be kept"
                                     : "before you time anything");
  }
}

}  // namespace gputime::trace
