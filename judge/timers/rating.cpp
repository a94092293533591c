#include "judge/timers/rating.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "suites/catalogue.hpp"

namespace gputime {
namespace {

bool vouches(const Check& check, Method method) {
  return std::ranges::count(check.vouches_for, method) > 0;
}

/// Over several GPUs, the offset has the median of `typical`, and the worst of the rest.
void add_offsets(const Fleet& fleet, std::size_t index, TimerRating& rating) {
  Samples typical;
  Offset joint;
  for (const JudgedRecord& judged : fleet.records) {
    rating.reads_short = rating.reads_short || judged.reads_short[index];
    if (const auto& offset = judged.offsets.at(index)) {
      typical.push_back(offset->typical);
      joint.worst = std::abs(offset->worst) > std::abs(joint.worst) ? offset->worst : joint.worst;
      joint.spread = std::max(joint.spread, offset->spread);
      rating.negative_offset = rating.negative_offset || offset->typical < 0;
    }
  }
  if (!typical.empty()) {
    rating.offset = {median(typical), joint.worst, joint.spread};
  }
}

bool error_is_checked(const Fleet& fleet, Method method, const Kernel& kernel) {
  const Experiment timing = experiment::KernelTiming{method, kernel};
  return std::ranges::any_of(fleet.checks, [&](const CheckSummary& summary) {
    const Check& check = *summary.worst->outcome.check;
    return summary.tightest != nullptr && check.bounds_offset && vouches(check, method) &&
           std::ranges::count(check.needs, timing) > 0;
  });
}

std::size_t count_not_run(const Fleet& fleet, Method method) {
  Level level = Level::quick;
  for (const JudgedRecord& judged : fleet.records) {
    level = std::max(level, judged.record.level);
  }
  return std::ranges::count_if(select({"*"}, level), [&](const Check* check) {
    return vouches(*check, method) &&
           std::ranges::none_of(fleet.checks, [&](const CheckSummary& each) {
             return each.worst->outcome.check == check;
           });
  });
}

TimerRating rate_timer(const Fleet& fleet, std::size_t index) {
  TimerRating rating{&methods.at(index)};
  const Method method = rating.method->value;
  add_offsets(fleet, index, rating);
  rating.not_run = count_not_run(fleet, method);
  rating.checked_against_witness =
      rating.offset && std::ranges::all_of(reference_kernels, [&](const Kernel& kernel) {
        return error_is_checked(fleet, method, kernel);
      });
  for (const CheckSummary& summary : fleet.checks) {
    const Outcome& worst = summary.worst->outcome;
    if (!vouches(*worst.check, method)) {
      continue;
    }
    if (summary.tally.contains(Verdict::fail)) {
      rating.failed.push_back(worst.id());
    } else if (worst.verdict == Verdict::pass) {
      ++rating.passed;
    } else if (worst.required || worst.verdict != Verdict::unsupported ||
               summary.tally.contains(Verdict::waived)) {
      ++rating.undecided;
    }
  }
  if (!rating.failed.empty() || rating.reads_short) {
    rating.soundness = Soundness::unsound;
  } else if (rating.checked_against_witness && rating.undecided == 0 && !rating.negative_offset) {
    rating.soundness = Soundness::sound;
  }
  return rating;
}

}  // namespace

std::vector<TimerRating> rate_timers(const Fleet& fleet) {
  std::vector<TimerRating> ratings;
  for (std::size_t index = 0; index < methods.size(); ++index) {
    if (methods.at(index).times_the_kernel()) {
      ratings.push_back(rate_timer(fleet, index));
    }
  }
  std::ranges::sort(ratings, {}, [](const TimerRating& rating) {
    return std::tuple{rating.soundness, rating.offset ? std::abs(rating.offset->typical) : INFINITY,
                      rating.method};
  });
  ratings.front().best = ratings.front().soundness == Soundness::sound;
  return ratings;
}

}  // namespace gputime
