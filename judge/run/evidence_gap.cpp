#include "judge/run/evidence_gap.hpp"

#include <fmt/format.h>

#include <algorithm>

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
    case WorkerStop::interrupt:
      break;
  }
  return {CauseKind::interrupt, "the run was interrupted", problem};
}

Cause cause_of_attempt(const Measurement& attempt) {
  if (attempt.status != Status::error) {
    return {CauseKind::absent, attempt.problem};
  }
  if (const auto stop = value_named(worker_stops, attempt.stop)) {
    return cause_of_stop(*stop, attempt.problem);
  }
  return {CauseKind::measuring_error, attempt.problem, attempt.experiment + ": " + attempt.problem};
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

}  // namespace gputime
