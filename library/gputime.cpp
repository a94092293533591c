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
#include "library/measure/stages.hpp"
#include "library/measure/wording/kernel_report.hpp"
#include "library/measure/work_runner.hpp"
#include "library/options.hpp"

namespace gputime {
namespace {

/// This keeps a record within the size that `report` reads.
constexpr std::int64_t most_ranked_samples = 500'000;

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

std::ostream& print(std::ostream& out, const own::TimedKernels& timed) {
  return out << text_of(own::kernel_report(timed).document(), {});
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
  own::require_argument("measure", static_cast<bool>(work), "the work is empty");
  own::require_argument("measure", !options.by, "by is only for rank");
  own::validate_options("measure", options);
  return own::timings_of(passing_on_failures([&] { return own::record_work(work, options); }));
}

Ranking rank(const std::vector<Candidate>& candidates, const Options& options) {
  const auto require = std::bind_front(own::require_argument, "rank");
  require(candidates.size() >= 2 && candidates.size() <= own::most_candidates,
          fmt::format("there must be 2 to {} candidates", own::most_candidates));
  std::set<std::string_view> names;
  for (const auto& [name, work] : candidates) {
    own::validate_name("rank", name);
    require(names.insert(name).second, fmt::format("two candidates are named {}", name));
    require(static_cast<bool>(work), fmt::format("the work of {} is empty", name));
  }
  require(!options.calls && !options.hurry, "calls and hurry are only for measure");
  Options bounded = options;
  bounded.until_timed = true;
  own::validate_options("rank", bounded);
  const std::int64_t round_limit =
      most_ranked_samples / std::ssize(candidates) / own::samples_per_turn(options.regime);
  bounded.set_up = options.set_up ? Work(std::cref(options.set_up)) : Work{};
  bounded.max_samples = static_cast<int>(std::min<std::int64_t>(options.max_samples, round_limit));
  require(options.min_samples <= round_limit,
          fmt::format("min_samples must be at most {} for these candidates", round_limit));
  return own::ranking_of(
      passing_on_failures([&] { return own::record_ranking(candidates, bounded); }));
}

ScoreCard audit(const WorkTimer& timer, const AuditOptions& options) {
  own::require_argument("audit", static_cast<bool>(timer), "the timer is empty");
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
  const auditing::TimerAudits audits{{auditing::judge_audit(require_record(card.record))}};
  return out << text_of(auditing::audit_report(audits).document(), {});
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
