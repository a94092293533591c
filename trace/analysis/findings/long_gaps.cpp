// The findings on gaps in which the host did one thing.

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

void show_lulls(const Profile& profile, const std::vector<Site>& sites, Finding& finding) {
  for (const Site& site : std::views::take(sites, 3)) {
    if (site.time >= sites.front().time / 10) {
      finding.shows("{} passed {}: {}{}.", site.time, place_of(profile, site), times(site.count),
                    site.count > 1 ? ", for up to " + format_time(site.longest) : "");
    }
  }
}

}  // namespace

void explain_host_work(const Profile& profile, Finding& finding) {
  show_lulls(profile, lull_sites(profile, AccountPart::outside_cuda, profile.account.working),
             finding);
  finding.shows("The launching thread made no traced call in that time.");
  const auto add = [&](const char* seen, const char* remedy, const auto& holds) {
    if (const double share = share_where(profile, finding, holds); share > 0.5) {
      finding.shows("{:.1f}% of it came {}.", 100 * share, seen).advises(remedy);
    }
  };
  add("between two queries for the GPU's progress",
      "Wait with a synchronization, which returns as soon as the work ends.",
      [&](const Call& next) { return profile.polls(next); });
  add("just before an upload",
      "If the host prepares that data meanwhile, prepare it ahead, in other threads or processes.",
      [&](const Call& next) {
        return profile.is_near(next, 1,
                               [&](const Call& call) { return profile.uploads_data(call); });
      });
  add("just after the host had waited for the GPU",
      "If the host's work does not need the GPU's result, do it before that wait.",
      [&](const Call& next) {
        return profile.is_near(next, -1, [&](const Call& call) {
          return profile.role(call) == CallRole::synchronize && profile.waiting.waited(call);
        });
      });
  finding.advises(profile.process->work.empty() ? "None: the process gave the GPU no work."
                                                : how_to_see(profile));
}

void find_slow_start_up(const Profile& profile, std::vector<Finding>& found) {
  // The driver takes a few tenths of a second to start, and so does Python to exit. A framework may
  // take a few seconds to build its model.
  constexpr TraceTime usual_for_any_program = std::chrono::seconds{1};
  constexpr TraceTime usual_for_framework = std::chrono::seconds{5};
  const TraceTime work = profile.account.steady.total();
  const std::vector<Site> sites = lull_sites(profile, AccountPart::start_up);
  const TraceTime time = total_of(sites, &Site::time);
  if (time >= usual_for_any_program && significant(time, profile.account.whole.total())) {
    const bool warning = time > std::max(usual_for_framework, 9 * work);
    show_lulls(profile, sites,
               found.emplace_back("host_work", warning, time, AccountPart::start_up));
    found.back()
        .says(
            "The GPU is idle for {} while the host is outside CUDA, before or after the main work.",
            time_and_share_of_whole(profile, time))
        .shows("The main work took {}.", work)
        .advises("Shorten it, or leave it out of the trace with --from-start off.")
        .advises(how_to_see(profile));
  }
}

void find_compilation(const Profile& profile, std::vector<Finding>& found) {
  constexpr AccountPart part = AccountPart::loading;
  Finding* const finding = profile.account.mostly_compiles()
                               ? add_whole_part(profile, "compilation", part, found)
                               : nullptr;
  if (finding == nullptr) {
    return;
  }
  show_lulls(profile, lull_sites(profile, part), *finding);
  finding
      ->says("The GPU is idle for {} while the host compiles and loads code.",
             time_and_share_of_whole(profile, finding->explained))
      .shows("Of the whole, {} is inferred to be compilation:", profile.account.compiling)
      .shows("it passed outside CUDA, just before new code was loaded.{}", code_of(profile, part))
      .advises(
          is_large(profile, part)
              ? "Compile each kernel once, before the work that you time. If the same code is "
                "compiled again, look for a size or a constant that changes."
              : "Keep the compiled code between runs, or leave the start-up out of your timing.");
}

void explain_slow_calls(const Profile& profile, Finding& finding) {
  if (const auto functions = by_function(profile, AccountPart::other_calls); !functions.empty()) {
    finding.subject = profile.names[functions.front().name.value_or(0)];
    finding.evidence = losses_by_function(profile, AccountPart::other_calls);
    finding.remedy = fmt::format("Call {} {}.", finding.subject,
                                 functions.front().count > 2
                                     ? "less often: outside the loop, if its result can be kept"
                                     : "before you time anything");
  }
}

}  // namespace gputime::trace
