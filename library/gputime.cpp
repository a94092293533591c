#include "gputime/gputime.hpp"

#include <fmt/format.h>

#include <ostream>
#include <set>

#include "core/files.hpp"
#include "library/audit/auditor.hpp"
#include "library/audit/wording/audit_report.hpp"
#include "library/audit/wording/habit_phrases.hpp"
#include "library/measure/judging/interpretation.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"
#include "library/measure/recording.hpp"
#include "library/measure/rounds.hpp"
#include "library/measure/wording/kernel_report.hpp"

namespace gputime {
namespace {

// These keep a record within the size that `report` reads.
constexpr int most_samples = 100'000;
constexpr std::int64_t most_ranked_samples = 500'000;
constexpr std::size_t longest_name = 200;
/// A record's counts are 64-bit integers.
constexpr double largest_amount = 1e18;

/// Names the function in each complaint.
struct Validator {
  std::string_view function;

  void require(bool holds, std::string_view complaint) const {
    if (!holds) {
      throw std::invalid_argument(fmt::format("gputime::{}: {}", function, complaint));
    }
  }

  void validate(const std::string& name) const {
    require(!name.empty() && name.size() <= longest_name,
            fmt::format("a name must have 1 to {} bytes", longest_name));
  }

  void validate(const Options& options, bool until_timed) const {
    validate(options.name);
    require(std::ranges::all_of(options.methods,
                                [](Method each) { return each <= methods.back().value; }),
            "methods has a value that is no method");
    require(options.cache == Cache::warm || options.cache == Cache::flushed,
            "cache must be warm or flushed");
    require(options.precision >= 0 && options.precision < 1,
            "precision must be from 0 to below 1, as 0.01 for 1%");
    require(options.min_samples >= fewest_samples,
            fmt::format("min_samples must be at least {}, for an interval", fewest_samples));
    require(options.max_samples >= options.min_samples && options.max_samples <= most_samples,
            fmt::format("max_samples must be from min_samples ({}) to {}", options.min_samples,
                        most_samples));
    require(options.time_limit.count() > 0, "time_limit must be positive");
    require(options.regime == Regime::burst || options.regime == Regime::sustained,
            "regime must be burst or sustained");
    for (const double amount : {options.bytes, options.operations}) {
      require(amount >= 0 && amount <= largest_amount,
              fmt::format("bytes and operations must be from 0 to {:g}", largest_amount));
    }
    require(options.margin >= 0 && options.margin < 1,
            "margin must be from 0 to below 1, as 0.01 for 1%");
    require(!until_timed ||
                std::ranges::any_of(own::fallback_methods,
                                    [&](Method each) { return own::allows(options, each); }),
            "methods must include events_gated, cupti_concurrent or host_synced");
  }
};

Record passing_on_failures(const std::function<Record()>& take) {
  try {
    return take();
  } catch (const own::WorkFailed& failed) {
    std::rethrow_exception(failed.cause);
  }
}

const Record& require_record(const std::shared_ptr<const Record>& record) {
  if (!record) {
    throw std::invalid_argument("gputime: this result did not come from measure, rank or audit");
  }
  return *record;
}

std::ostream& print(std::ostream& out, own::TimedKernels timed) {
  return out << text_of(own::KernelReport{std::move(timed)}.document(), {});
}

std::filesystem::path save_in(const Record& record, const std::filesystem::path& folder) {
  prepare_folder(folder);
  return save_record(record, folder);
}

ScoreCard card_of(auditing::TimerAudit audit) {
  const ExitCode code = audit.judgement.exit_code();
  ScoreCard card{.passed = code == ExitCode::pass,
                 .exit_code = static_cast<int>(code),
                 .summary = auditing::summary_of(audit),
                 .description = auditing::description_of(audit),
                 .blind_spots = auditing::names_of(audit.blind_spots())};
  for (const Outcome& outcome : audit.judgement.outcomes) {
    card.verdicts[outcome.id()] = name(outcome.verdict);
  }
  card.record = std::make_shared<const Record>(std::move(audit.judgement.record));
  return card;
}

}  // namespace

Timings measure(const Work& work, const Options& options) {
  const Validator validator{"measure"};
  validator.require(static_cast<bool>(work), "the work is empty");
  validator.validate(options, options.until_timed);
  return own::timings_of(passing_on_failures([&] { return own::record_work(work, options); }));
}

Ranking rank(const std::vector<Candidate>& candidates, const Options& options) {
  const Validator validator{"rank"};
  validator.require(candidates.size() >= 2 && candidates.size() <= own::most_candidates,
                    fmt::format("there must be 2 to {} candidates", own::most_candidates));
  std::set<std::string_view> names;
  for (const auto& [name, work] : candidates) {
    validator.validate(name);
    validator.require(names.insert(name).second, fmt::format("two candidates are named {}", name));
    validator.require(static_cast<bool>(work), fmt::format("the work of {} is empty", name));
  }
  validator.validate(options, true);
  const std::int64_t round_limit =
      most_ranked_samples / std::ssize(candidates) / own::samples_per_turn(options.regime);
  Options bounded = options;
  bounded.set_up = options.set_up ? Work(std::cref(options.set_up)) : Work{};
  bounded.max_samples = static_cast<int>(std::min<std::int64_t>(options.max_samples, round_limit));
  validator.require(
      options.min_samples <= round_limit,
      fmt::format("min_samples must be at most {} for these candidates", round_limit));
  return own::ranking_of(
      passing_on_failures([&] { return own::record_ranking(candidates, bounded); }));
}

ScoreCard audit(const WorkTimer& timer, const AuditOptions& options) {
  Validator{"audit"}.require(static_cast<bool>(timer), "the timer is empty");
  return card_of(auditing::audit_in_process(timer, options));
}

std::ostream& operator<<(std::ostream& out, const Timings& timings) {
  require_record(timings.record);
  return print(out, {.kernels = {timings}});
}

std::ostream& operator<<(std::ostream& out, const Ranking& ranking) {
  require_record(ranking.record);
  return print(out, {.rankings = {ranking}});
}

std::ostream& operator<<(std::ostream& out, const ScoreCard& card) {
  const auditing::AuditReport report({{auditing::judge_audit(require_record(card.record))}});
  return out << text_of(report.document(), {});
}

std::filesystem::path save(const ScoreCard& card, const std::filesystem::path& folder) {
  return save_in(require_record(card.record), folder);
}

std::filesystem::path save(const Timings& timings, const std::filesystem::path& folder) {
  return save_in(require_record(timings.record), folder);
}

std::filesystem::path save(const Ranking& ranking, const std::filesystem::path& folder) {
  return save_in(require_record(ranking.record), folder);
}

}  // namespace gputime
