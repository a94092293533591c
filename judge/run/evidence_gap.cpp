#include "judge/run/evidence_gap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "judge/run/disturbance.hpp"

namespace gputime {
namespace {

/// Every series beside a witness has one sample for each execution, unless samples were lost.
bool unpaired(const Measurement& attempt) {
  const auto witness = attempt.series.find(Experiment::witness_key);
  return attempt.status == Status::measured && witness != attempt.series.end() &&
         std::ranges::any_of(attempt.series, [&](const auto& series) {
           return series.second.size() != witness->second.size();
         });
}

Cause cause_of_stop(WorkerStop stop, const std::string& problem) {
  switch (stop) {
    case WorkerStop::crash:
      return {CauseKind::worker_crash, "the worker crashed", problem};
    case WorkerStop::hang:
      return {CauseKind::worker_hang, "the worker hung", problem};
    case WorkerStop::time_limit:
      return {CauseKind::time_limit, "the run reached its time limit", problem};
    case WorkerStop::busy_gpu:
      return {CauseKind::gpu_neighbour, gpu_neighbour_summary};
    case WorkerStop::lost_records:
      return {CauseKind::lost_records, "CUPTI lost records", problem};
    case WorkerStop::interrupt:
      break;
  }
  return {CauseKind::interrupt, "the run was interrupted", problem};
}

Cause cause_of_attempt(const Measurement& attempt) {
  if (attempt.status != Status::error) {
    return {CauseKind::absent, attempt.problem};
  }
  if (const auto stop = value_named(enumerators<WorkerStop>, attempt.stop)) {
    return cause_of_stop(*stop, attempt.problem);
  }
  // Release 0.1.0 stored only these words.
  if (attempt.problem.starts_with("CUPTI gave ") ||
      attempt.problem.starts_with("CUPTI did not give ")) {
    return cause_of_stop(WorkerStop::lost_records, attempt.problem);
  }
  return {CauseKind::measuring_error, attempt.problem, attempt.experiment + ": " + attempt.problem};
}

Cause too_little(const auto& wanted, double found, int least) {
  constexpr const char* summary = "there is too little evidence";
  return {CauseKind::too_little_evidence, summary,
          fmt::format("{}: a round of {} has {:.0f} {}, and needs {}", summary, wanted.experiment,
                      found, wanted.key, least)};
}

std::optional<Cause> weakness_of(const Count& count, int least, const Evidence& round) {
  const double total = round.total(count);
  return total < least ? std::optional{too_little(count, total, least)} : std::nullopt;
}

std::optional<Cause> weakness_of(const Series& series, int least, const Evidence& round) {
  const Samples samples = round.samples_or_none(series);
  // An older record lacks the later ones among the experiments that a check covers.
  if (samples.empty() && round.attempts(series.experiment).empty()) {
    return std::nullopt;
  }
  if (std::ssize(samples) < least) {
    return too_little(series, static_cast<double>(samples.size()), least);
  }
  const double possible = series.range == SampleRange::positive ? 1 : 0;
  if (series.range != SampleRange::any &&
      std::ranges::any_of(samples, [&](double each) { return each < possible; })) {
    constexpr const char* summary = "a sample is impossible";
    return Cause{CauseKind::bad_samples, summary,
                 fmt::format("{}: {} of {} has {:.0f}", summary, series.key, series.experiment,
                             std::ranges::min(samples))};
  }
  return std::nullopt;
}

}  // namespace

void EvidenceGap::include(EvidenceGap other) {
  constexpr std::array order{Status::measured, Status::excused, Status::unsupported, Status::error};
  if (std::ranges::find(order, other.status) > std::ranges::find(order, status)) {
    *this = std::move(other);
  }
}

EvidenceGap find_gap(const std::vector<Experiment>& needs, const Evidence& round) {
  EvidenceGap gap;
  for (const Experiment& need : needs) {
    const auto attempts = round.attempts(need);
    if (attempts.empty()) {
      return {Status::error, {CauseKind::bad_samples, "the record lacks a round of " + need.id}};
    }
    for (const Measurement* attempt : attempts) {
      if (unpaired(*attempt)) {
        return {
            Status::error,
            {CauseKind::bad_samples, fmt::format("the series of {} differ in length", need.id)}};
      }
      if (attempt->status != Status::measured) {
        gap.include({attempt->status, cause_of_attempt(*attempt)});
      }
    }
  }
  return gap;
}

std::optional<Cause> find_weakness(const Check& check, const Evidence& round) {
  for (const LeastEvidence& least : check.least) {
    if (auto cause =
            std::visit([&](const auto& wanted) { return weakness_of(wanted, least.amount, round); },
                       least.of)) {
      return cause;
    }
  }
  return std::nullopt;
}

}  // namespace gputime
