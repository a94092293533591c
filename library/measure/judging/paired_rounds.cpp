#include "library/measure/judging/paired_rounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "library/measure/judging/interpretation.hpp"

namespace gputime::own {
namespace {

void require_whole_rounds(std::size_t readings, std::size_t turn) {
  if (turn == 0 || readings % turn != 0 || readings / turn < fewest_samples) {
    throw std::domain_error(fmt::format("it must have at least {} whole rounds", fewest_samples));
  }
}

/// The rounds double from look to look, and the kth look gets 1/(k(k+1)) of the error rate, which
/// sums to 1. Two methods and the loop each take their looks.
double looks_by(std::size_t rounds) {
  const double look = 1 + std::floor(std::log2(static_cast<double>(rounds) / fewest_samples));
  return 3 * look * (look + 1);
}

Estimate sampled_rise(const Rounds& candidate, const Rounds& other, double pairs) {
  const auto rounds = std::min(std::ssize(candidate.readings), std::ssize(other.readings));
  const Samples paired =
      differences({candidate.readings.begin(), candidate.readings.begin() + rounds},
                  {other.readings.begin(), other.readings.begin() + rounds});
  const double tests = pairs * looks_by(paired.size());
  return candidate.steady && other.steady
             ? holding_the_mean(Trimmed{paired}.estimate(tests), paired, timer_glitches, tests)
             : estimate_mean(paired, tests);
}

}  // namespace

std::optional<Rounds> Rounds::by(Method method, const Timings& timings, std::size_t turn) {
  const auto calibrated = calibrated_by(method, timings);
  if (!calibrated) {
    return std::nullopt;
  }
  const WorkRecord work(*timings.record);
  const Samples readings = work.gpu_readings(method);
  require_whole_rounds(readings.size(), turn);
  Rounds rounds{.time = estimate_of(*calibrated),
                .steady = !timings.noticed(Notice::Kind::calls_differ),
                .traits = work.traits(method)};
  rounds.unshared_error = own::unshared_error(method, median(readings), rounds.traits);
  for (auto next = readings.begin(); next != readings.end(); next += std::ptrdiff_t(turn)) {
    rounds.readings.push_back(sum({next, next + std::ptrdiff_t(turn)}) / static_cast<double>(turn));
  }
  return rounds;
}

std::optional<Rounds> Rounds::in_loop(const Timings& timings) {
  if (!timings.loop) {
    return std::nullopt;
  }
  require_whole_rounds(timings.loop->samples.size(), 1);
  return Rounds{.readings = each_of(timings.loop->samples, in_ns),
                .time = estimate_of(*timings.loop)};
}

PairedRounds::PairedRounds(const Rounds& candidate, const Rounds& other, const Threshold& margin,
                           double pairs)
    : sampled_(sampled_rise(candidate, other, pairs)),
      unshared_(candidate.unshared_error + other.unshared_error +
                unshared_gap_error(candidate.traits, other.traits)) {
  base_ = sampled_.value < 0 ? candidate.time : other.time;
  margin_ = margin.at(base_.value);
}

Ranking::Finding PairedRounds::finding() const {
  // A time of zero is below the resolution, and a nanosecond keeps the quotient finite.
  const Estimate share = rise() * (sampled_.value < 0 ? -1 : 1) /
                         Estimate{std::max(base_.value, 1.0), base_.low, base_.high};
  const Ratio longer{1 + share.value, std::max(1 + share.low, 0.0), 1 + share.high};
  return {value_named(enumerators<Ranking::Verdict>, name(change_of(rise())))
              .value_or(Ranking::Verdict::unclear),
          sampled_.value < 0 ? inverse(longer) : longer};
}

bool PairedRounds::is_too_coarse() const {
  return change_of(Estimate::around(sampled_.value, unshared_)) == Change::unclear &&
         sampled_.high - sampled_.low < 2 * unshared_;
}

}  // namespace gputime::own
