#include "library/measure/judging/ranking_verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "core/comparison.hpp"
#include "core/errors.hpp"
#include "core/evidence.hpp"
#include "core/units.hpp"
#include "library/measure/judging/calibration.hpp"
#include "library/measure/judging/interpretation.hpp"

namespace gputime::own {
namespace {

/// The rounds double from 9 to at most 100,000, which is 15 looks, under each of two methods.
constexpr double most_looks = 30;
/// Below this, CUPTI's clock could never show two short kernels to be the same.
constexpr double least_margin_ns = 50;

/// One candidate of a ranking, under one method.
struct CandidateRounds {
  Timings timings;
  /// Why it has no verdict against any other.
  std::string objection;
  /// The mean reading of each round. Empty if the method gives it no time.
  Samples rounds;
  double unshared_error = 0;
};

/// One candidate's time against another's, in nanoseconds.
struct TimeDifference {
  /// The other's calibrated time, with its whole uncertainty.
  Estimate base;
  /// How much longer this one takes. What the two calibrations share has cancelled.
  Estimate rise;

  [[nodiscard]] Change change(const Threshold& margin) const {
    return classify(rise, margin.at(base.value + std::min(rise.value, 0.0)));
  }

  [[nodiscard]] Ratio ratio() const {
    // A time of zero is below the resolution, and a nanosecond keeps the quotient finite.
    const Estimate share = rise / Estimate{std::max(base.value, 1.0), base.low, base.high};
    return {std::max(1 + share.value, 0.0), std::max(1 + share.low, 0.0),
            std::max(1 + share.high, 0.0)};
  }
};

/// All candidates of a record under one method.
class MethodRanking {
 public:
  MethodRanking(const Record& record, Method method) : method_(method) {
    const std::string start = RankingRounds{""}.experiment.id;
    const auto heading = std::ranges::find_if(record.measurements, [&](const Measurement& each) {
      return each.experiment.starts_with(start);
    });
    const std::vector<std::string> names = kernels_in(record);
    if (heading == record.measurements.end() || names.size() < 2 ||
        names.size() > most_candidates ||
        std::set(names.begin(), names.end()).size() < names.size()) {
      throw std::domain_error(
          fmt::format("it must have 2 to {} candidates of different names", most_candidates));
    }
    title_ = heading->experiment.substr(start.size());
    margin_ = {.share = count_of(*heading, RankingRounds{title_}.margin) / 1e6,
               .absolute_ns = least_margin_ns};
    if (margin_.share >= 1) {
      throw std::domain_error("its margin is 100% or more");
    }
    const double turn = count_of(*heading, RankingRounds{title_}.turn);
    std::size_t parts = 1;
    for (const std::string& candidate : names) {
      candidates_.push_back(rounds_of(std::make_shared<const Record>(part_of(record, candidate)),
                                      static_cast<std::size_t>(turn)));
      parts += candidates_.back().timings.record->measurements.size();
    }
    if (parts != record.measurements.size()) {
      throw std::domain_error("it has measurements that belong to no candidate");
    }
  }

  [[nodiscard]] std::size_t timed() const {
    return std::ranges::count_if(candidates_,
                                 [](const CandidateRounds& each) { return !each.rounds.empty(); });
  }

  /// Whether no difference contradicts that of the other method.
  [[nodiscard]] bool agrees_with(const MethodRanking& other) const {
    bool agrees = true;
    for_timed_pairs([&](std::size_t first, std::size_t second) {
      if (other.has_times(first, second)) {
        const Estimate between =
            difference(first, second).rise - other.difference(first, second).rise;
        agrees = agrees && magnitude(between).low == 0;
      }
    });
    return agrees;
  }

  [[nodiscard]] std::size_t unclear_pairs() const {
    std::size_t count = 0;
    for_timed_pairs([&](std::size_t first, std::size_t second) {
      count += difference(first, second).change(margin_) == Change::unclear ? 1 : 0;
    });
    return count;
  }

  [[nodiscard]] RankingStep next_step() const {
    if (std::ranges::any_of(candidates_, [](const CandidateRounds& each) {
          return each.rounds.empty() && !is_shown_idle(WorkRecord{*each.timings.record});
        })) {
      return RankingStep::another_method;
    }
    bool noisy = false;
    bool coarse = false;
    for_timed_pairs([&](std::size_t first, std::size_t second) {
      if (objection_to(first, second).empty() &&
          difference(first, second).change(margin_) == Change::unclear) {
        (is_too_coarse(first, second) ? coarse : noisy) = true;
      }
    });
    if (noisy) {
      return RankingStep::more_rounds;
    }
    return coarse ? RankingStep::finer_method : RankingStep::nothing;
  }

  [[nodiscard]] Ranking ranking() const {
    Ranking result{
        .name = title_, .margin = margin_.share, .least_margin = from_ns(least_margin_ns)};
    const std::vector<std::size_t> order = fastest_first();
    for (const std::size_t first : order) {
      result.candidates.push_back(candidates_[first].timings);
      bool beats_all = true;
      for (const std::size_t second : order) {
        if (first != second) {
          result.pairs.push_back(pair_of(first, second));
          beats_all = beats_all && result.pairs.back().verdict == Ranking::Verdict::faster;
        }
      }
      result.winner = beats_all ? candidates_[first].timings.name : result.winner;
      result.rounds = std::max(result.rounds, static_cast<int>(candidates_[first].rounds.size()));
    }
    result.method = timed() > 0 ? std::optional{method_} : std::nullopt;
    return result;
  }

 private:
  [[nodiscard]] CandidateRounds rounds_of(const std::shared_ptr<const Record>& part,
                                          std::size_t turn) const {
    CandidateRounds candidate{interpret(*part, Offsets::shared, method_)};
    candidate.timings.record = part;
    candidate.objection = objection_to_comparing(candidate.timings);
    if (!calibrated_by(method_, candidate.timings)) {
      candidate.objection = candidate.objection.empty() ? "it has no time" : candidate.objection;
      return candidate;
    }
    const Samples readings = samples_ns(candidate.timings[method_]);
    if (turn == 0 || readings.size() % turn != 0 || readings.size() / turn < fewest_samples) {
      throw std::domain_error(fmt::format("it must have at least {} whole rounds", fewest_samples));
    }
    for (auto next = readings.begin(); next != readings.end(); next += std::ptrdiff_t(turn)) {
      candidate.rounds.push_back(sum({next, next + std::ptrdiff_t(turn)}) /
                                 static_cast<double>(turn));
    }
    candidate.unshared_error =
        unshared_error(method_, median(readings), WorkRecord{*part}.traits(method_));
    return candidate;
  }

  [[nodiscard]] bool has_times(std::size_t first, std::size_t second) const {
    return !candidates_[first].rounds.empty() && !candidates_[second].rounds.empty();
  }

  template <typename Visit>
  void for_timed_pairs(const Visit& visit) const {
    for (std::size_t first = 0; first < candidates_.size(); ++first) {
      for (std::size_t second = 0; second < first; ++second) {
        if (has_times(first, second)) {
          visit(first, second);
        }
      }
    }
  }

  /// The rise from the second to the first, with its sampling interval alone.
  [[nodiscard]] Estimate sampled_rise(std::size_t first, std::size_t second) const {
    const auto count = static_cast<double>(candidates_.size());
    const auto steady = [&](std::size_t index) {
      return !candidates_[index].timings.noticed(Notice::Kind::calls_differ);
    };
    const Samples paired = differences(candidates_[first].rounds, candidates_[second].rounds);
    const double tests = most_looks * count * (count - 1) / 2;
    return steady(first) && steady(second)
               ? holding_the_mean(Trimmed{paired}.estimate(tests), paired, timer_glitches, tests)
               : estimate_mean(paired, tests);
  }

  [[nodiscard]] double unshared(std::size_t first, std::size_t second) const {
    return candidates_[first].unshared_error + candidates_[second].unshared_error;
  }

  [[nodiscard]] Estimate time_of(std::size_t index) const {
    return estimate_of(calibrated_by(method_, candidates_[index].timings).value_or(Calibrated{}));
  }

  [[nodiscard]] TimeDifference difference(std::size_t first, std::size_t second) const {
    const double reach = unshared(first, second);
    return {time_of(second), sampled_rise(first, second) - Estimate::around(0, reach)};
  }

  /// Whether the pair would stay unclear even if the noise were gone.
  [[nodiscard]] bool is_too_coarse(std::size_t first, std::size_t second) const {
    const Estimate sampled = sampled_rise(first, second);
    const double reach = unshared(first, second);
    const TimeDifference without_noise{time_of(second), Estimate::around(sampled.value, reach)};
    return without_noise.change(margin_) == Change::unclear &&
           sampled.high - sampled.low < 2 * reach;
  }

  [[nodiscard]] std::string objection_to(std::size_t first, std::size_t second) const {
    for (const std::size_t index : {first, second}) {
      if (const CandidateRounds& candidate = candidates_[index]; !candidate.objection.empty()) {
        return fmt::format("{}: {}", candidate.timings.name, candidate.objection);
      }
    }
    return "";
  }

  [[nodiscard]] Ranking::Pair pair_of(std::size_t first, std::size_t second) const {
    Ranking::Pair pair{.candidate = candidates_[first].timings.name,
                       .other = candidates_[second].timings.name,
                       .remark = objection_to(first, second)};
    if (!has_times(first, second)) {
      return pair;
    }
    // Both orders come from one difference, so that they cannot contradict each other.
    const bool reversed =
        std::pair{time_of(first).value, first} < std::pair{time_of(second).value, second};
    const auto [longer, shorter] = reversed ? std::pair{second, first} : std::pair{first, second};
    const TimeDifference found = difference(longer, shorter);
    const Ratio ratio = found.ratio();
    pair.ratio = reversed ? Ratio{1 / ratio.value, 1 / ratio.high, 1 / ratio.low} : ratio;
    if (!pair.remark.empty()) {
      return pair;
    }
    pair.verdict = value_named(enumerators<Ranking::Verdict>, name(found.change(margin_)))
                       .value_or(pair.verdict);
    if (pair.verdict == Ranking::Verdict::unclear) {
      pair.remark = is_too_coarse(first, second)
                        ? fmt::format("{} cannot resolve less than {} for this work", name(method_),
                                      format_duration(unshared(first, second)))
                        : "the rounds ended first; raise max_samples or time_limit";
    } else if (reversed && pair.verdict != Ranking::Verdict::same) {
      pair.verdict = pair.verdict == Ranking::Verdict::slower ? Ranking::Verdict::faster
                                                              : Ranking::Verdict::slower;
    }
    return pair;
  }

  [[nodiscard]] std::vector<std::size_t> fastest_first() const {
    std::vector<std::size_t> order(candidates_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) {
      return std::tuple{!candidates_[index].objection.empty(), time_of(index).value, index};
    });
    return order;
  }

  Method method_;
  std::string title_;
  Threshold margin_;
  std::vector<CandidateRounds> candidates_;
};

bool was_tried(Method method, const Record& record) {
  const std::string start = MethodReadings{method, ""}.experiment.id;
  return std::ranges::any_of(record.measurements, [&](const Measurement& each) {
    return each.experiment.starts_with(start);
  });
}

}  // namespace

Ranking ranking_of(Record record) {
  try {
    // A later method replaces an earlier one if it sees more candidates, or decides more pairs
    // without contradicting it.
    MethodRanking chosen(record, fallback_methods.front());
    for (const Method method : fallback_methods | std::views::drop(1)) {
      if (!was_tried(method, record)) {
        continue;
      }
      MethodRanking by_method(record, method);
      if (by_method.timed() > chosen.timed() ||
          (by_method.timed() == chosen.timed() &&
           by_method.unclear_pairs() < chosen.unclear_pairs() && by_method.agrees_with(chosen))) {
        chosen = std::move(by_method);
      }
    }
    Ranking ranking = chosen.ranking();
    ranking.record = std::make_shared<const Record>(std::move(record));
    return ranking;
  } catch (const std::domain_error& flaw) {
    throw InputError(fmt::format("is an incomplete record of a ranking: {}", flaw.what()));
  }
}

RankingStep next_step(const Record& so_far, Method method) {
  return MethodRanking{so_far, method}.next_step();
}

}  // namespace gputime::own
