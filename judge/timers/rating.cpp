#include "judge/timers/rating.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "record/kernel.hpp"
#include "record/medians.hpp"
#include "reports/common/phrases.hpp"
#include "reports/document/charts/charts.hpp"

namespace gputime {
namespace {

double farthest(const Samples& values) {
  return std::ranges::max(values, {}, [](double value) { return std::abs(value); });
}

std::optional<Excess> excess_over(const Fleet& fleet, std::size_t method) {
  Samples typicals;
  Samples worsts;
  for (const Member& member : fleet.members) {
    if (const auto& excess = member.excess.at(method)) {
      typicals.push_back(excess->typical);
      worsts.push_back(excess->worst);
    }
  }
  return typicals.empty() ? std::nullopt
                          : std::optional{Excess{median(typicals), farthest(worsts)}};
}

TimerRating rate(const Fleet& fleet, std::size_t index) {
  TimerRating rating{&methods.at(index), excess_over(fleet, index)};
  const std::vector<std::string> patterns = checks_behind(rating.method->value);
  bool witnessed = false;
  for (const CheckSummary& check : fleet.checks) {
    const Outcome& gravest = check.gravest->outcome;
    const auto match = std::ranges::find_if(patterns, [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), gravest.id.c_str(), 0) == 0;
    });
    if (match == patterns.end()) {
      continue;
    }
    if (check.tally.contains(Verdict::fail)) {
      rating.failed.push_back(gravest.id);
    } else if (gravest.verdict == Verdict::pass) {
      ++rating.passed;
      witnessed = witnessed || match == patterns.begin();
    } else if (gravest.required || gravest.verdict != Verdict::unsupported) {
      ++rating.undecided;
    }
  }
  if (!rating.failed.empty()) {
    rating.standing = Standing::unsound;
  } else if (witnessed && rating.undecided == 0 && rating.excess) {
    rating.standing = Standing::sound;
  }
  return rating;
}

std::string card(const TimerRating& rating) {
  const Text status = status_of(rating);
  const auto& excess = rating.excess;
  return fmt::format(
      R"(<div class="card{}"><b><i class="key c{}"></i>{}</b><strong>{}</strong>)"
      R"(<p class="faint">{}</p><p class="{}" title="{}"><em>{}</em></p><p class="faint">Times {}.</p></div>)",
      rating.best ? " best" : "", static_cast<int>(rating.method->value), rating.method->name,
      excess ? signed_duration(excess->typical) : "-",
      excess ? "at worst " + signed_duration(excess->worst) : "not measured",
      css_class(status.tone), escape_markup(first_few(rating.failed, 8)),
      escape_markup(status.text), escape_markup(rating.method->measures));
}

std::string advice(const std::vector<TimerRating>& ratings, std::string_view scope) {
  std::string text = fmt::format("No timer passes all of its checks{}.", scope);
  std::vector<std::string> unsound;
  std::vector<std::string> unproven;
  for (const TimerRating& rating : ratings) {
    if (rating.best && rating.excess) {
      text = fmt::format(
          "Believe {}: it passes its checks{} and reads nearest to the kernel's own time, at {}.",
          rating.method->name, scope, signed_duration(rating.excess->typical));
    } else if (rating.standing != Standing::sound) {
      (rating.standing == Standing::unsound ? unsound : unproven).emplace_back(rating.method->name);
    }
  }
  if (!unsound.empty()) {
    text += fmt::format(" Do not rely on {}.", first_few(unsound, methods.size()));
  }
  if (!unproven.empty()) {
    text += fmt::format(" Not proven here: {}.", first_few(unproven, methods.size()));
  }
  return text;
}

}  // namespace

std::string_view name(Standing standing) {
  constexpr std::array names{"sound", "unproven", "unsound"};
  return names.at(static_cast<std::size_t>(standing));
}

Text status_of(const TimerRating& rating) {
  const std::size_t all = rating.passed + rating.failed.size() + rating.undecided;
  if (rating.standing == Standing::unsound) {
    return {fmt::format("✗ fails {} of {}", rating.failed.size(), counted(all, "check")),
            Tone::bad};
  }
  if (rating.standing == Standing::sound) {
    return {fmt::format("✓ passes {}", counted(all, "check")), Tone::good};
  }
  return {rating.undecided == 0
              ? "? not checked"
              : fmt::format("? passes {} of {}", rating.passed, counted(all, "check")),
          Tone::doubtful};
}

std::optional<Excess> excess_of(const Evidence& evidence, Method method) {
  Samples medians;
  for (const KernelInfo& kernel : canonical_kernels) {
    const auto excess =
        median_if_any(excess_or_none(evidence, experiment::timing(method, kernel.name)));
    if (excess && !kernel.several_launches) {
      medians.push_back(*excess);
    }
  }
  return medians.empty() ? std::nullopt : std::optional{Excess{median(medians), farthest(medians)}};
}

std::vector<std::string> checks_behind(Method method) {
  // The first holds the method against the witness. A broken order or a bad witness blames all.
  std::vector<std::string> patterns{fmt::format("agreement.{}.*", name(method)),
                                    fmt::format("agreement.never_short.{}", name(method)),
                                    fmt::format("clocks.*.{}", name(clock_of(method))),
                                    "agreement.order.*", "clocks.*.gpu"};
  const auto add = [&](std::initializer_list<const char*> more) {
    patterns.insert(patterns.end(), more.begin(), more.end());
  };
  switch (method) {
    case Method::host:
      return {};
    case Method::host_synced:
      add({"streams.sync_*"});
      break;
    case Method::events:
      add({"streams.plain_events_*", "graphs.events*"});
      break;
    case Method::events_gated:
      add({"streams.gated_events_*", "graphs.events*"});
      break;
    case Method::cupti_concurrent:
      add({"tracing.*", "overhead.duration_concurrent.*", "graphs.traced.*"});
      break;
    case Method::cupti_serial:
      add({"tracing.*", "overhead.duration_serial.*", "streams.serialized"});
      break;
  }
  return patterns;
}

std::vector<TimerRating> rate_timers(const Fleet& fleet) {
  std::vector<TimerRating> ratings;
  for (std::size_t index = 0; index < methods.size(); ++index) {
    if (methods.at(index).value != Method::host) {
      ratings.push_back(rate(fleet, index));
    }
  }
  std::ranges::sort(ratings, {}, [](const TimerRating& rating) {
    return std::tuple{rating.standing, rating.excess ? std::abs(rating.excess->typical) : INFINITY,
                      rating.method};
  });
  ratings.front().best = ratings.front().standing == Standing::sound;
  return ratings;
}

Section timers_section(const Fleet& fleet) {
  const std::vector<TimerRating> ratings = rate_timers(fleet);
  if (std::ranges::none_of(ratings, [](const auto& rating) { return rating.excess.has_value(); })) {
    return {};
  }
  std::string cards;
  for (const TimerRating& rating : ratings) {
    cards += card(rating);
  }
  return {"Which timer to believe",
          {Text{advice(ratings, fleet.members.size() > 1 ? " in every record" : "")},
           Html{R"(<div class="timers">)" + cards + "</div>"}}};
}

}  // namespace gputime
