#include "judge/compare/differences.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "judge/compare/blockers.hpp"

namespace gputime::comparing {
namespace {

std::string variables_of(const Record& record) {
  std::string text;
  for (const auto& [variable, value] : record.host.variables) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", variable, value);
  }
  return text;
}

struct SetupField {
  std::string_view what;
  std::string (*of)(const Record& record);
};

constexpr auto setup_fields = std::to_array<SetupField>({
    {"driver", [](const Record& run) { return run.software.driver; }},
    {"driver's CUDA", [](const Record& run) { return run.software.driver_cuda; }},
    {"toolkit", [](const Record& run) { return run.software.runtime; }},
    {"CUPTI", [](const Record& run) { return run.software.cupti; }},
    {"GPU", [](const Record& run) { return run.gpu.name; }},
    {"SMs", [](const Record& run) { return std::to_string(run.gpu.multiprocessors); }},
    {"UUID", [](const Record& run) { return run.gpu.uuid; }},
    {"visible GPUs", [](const Record& run) { return std::to_string(run.visible_gpus); }},
    {"sharing", [](const Record& run) { return std::string{row_of(sharings, run.sharing).name}; }},
    {"GPUs measured at once", [](const Record& run) { return std::to_string(run.jobs); }},
    {"host", [](const Record& run) { return run.host.name; }},
    {"CPU", [](const Record& run) { return run.host.cpu; }},
    {"Linux", [](const Record& run) { return run.host.kernel; }},
    {"clock source", [](const Record& run) { return run.host.clock_source; }},
    {"variables", variables_of},
    {"level", [](const Record& run) { return std::string{name(run.level)}; }},
    {"injected fault", [](const Record& run) { return run.fault; }},
    {"gputime", [](const Record& run) { return run.tool_version; }},
});

std::set<std::string> values_of(const SetupField& field,
                                const std::vector<const Record*>& records) {
  std::set<std::string> values;
  for (const Record* record : records) {
    const std::string value = field.of(*record);
    values.insert(value.empty() ? "none" : value);
  }
  return values;
}

/// A later pass does not undo a failure, so rerunning cannot turn a result green.
void keep_worst(const CheckResult*& kept, const CheckResult& result) {
  if (kept == nullptr || worse(kept->code, result.code) != kept->code ||
      (kept->code == result.code && result.verdict < kept->verdict)) {
    kept = &result;
  }
}

bool is(const CheckResult* result, Verdict verdict) {
  return result != nullptr && result->verdict == verdict;
}

ExitCode code_of(const CheckResult* before, const CheckResult* after, bool disturbed) {
  const bool was_required = before != nullptr && before->required && !before->unselected;
  const bool gone =
      after == nullptr || is(after, Verdict::unsupported) || is(after, Verdict::error);
  const bool was_cut = is(after, Verdict::error) && (after->cause->kind == CauseKind::time_limit ||
                                                     after->cause->kind == CauseKind::interrupt);
  // A run that ran out of time says nothing about the driver.
  if (was_cut && after->required) {
    return disturbed ? ExitCode::inconclusive : ExitCode::unfinished;
  }
  if (gone && was_required && is(before, Verdict::pass)) {
    return ExitCode::violation;
  }
  if (after == nullptr) {
    return was_required ? ExitCode::unfinished : ExitCode::pass;
  }
  return is(before, Verdict::fail) && is(after, Verdict::fail) ? ExitCode::pass : after->code;
}

}  // namespace

std::vector<SetupChange> setup_changes(const std::vector<const Record*>& before,
                                       const std::vector<const Record*>& after) {
  std::vector<SetupChange> changes;
  for (const SetupField& field : setup_fields) {
    const auto from = values_of(field, before);
    const auto to = values_of(field, after);
    // Report a side that mixes values, such as two drivers, even if both sides have the same mix.
    if (from != to || from.size() > 1) {
      changes.push_back({field.what, fmt::to_string(fmt::join(from, " and ")),
                         fmt::to_string(fmt::join(to, " and "))});
    }
  }
  return changes;
}

void compare_verdicts(GpuComparison& gpu) {
  std::map<std::string_view, VerdictChange> checks;
  // An injected failure in OLD would make a real one in NEW look like no change.
  for (const auto& [runs, side] : {std::pair{baseline_of(gpu.before), &VerdictChange::before},
                                   std::pair{gpu.after, &VerdictChange::after}}) {
    for (const ComparedRun* run : runs) {
      for (const CheckResult& result : run->judged->results) {
        keep_worst(checks[result.check->id].*side, result);
      }
    }
  }
  const bool disturbed = !quietest(gpu.after).back()->judged->disturbances.empty();
  const int catalogue = gpu.record().catalogue_version;
  const int old_catalogue = gpu.before.back()->judged->record.catalogue_version;
  for (auto& [id, check] : checks) {
    check.id = id;
    if (gpu.pairing == Pairing::compared) {
      // An older gputime lacks the check, which says nothing about the driver.
      const bool is_newer =
          check.after == nullptr && catalogue < std::min(check.before->check->since, old_catalogue);
      check.code = code_of(check.before, check.after, disturbed);
      check.code =
          is_newer && check.code == ExitCode::violation ? ExitCode::unfinished : check.code;
    }
    if (check.code != ExitCode::pass || verdict_name(check.before) != verdict_name(check.after)) {
      gpu.verdicts.push_back(check);
    } else if (check.after->code == ExitCode::violation) {
      ++gpu.still_failing;
    }
  }
}

}  // namespace gputime::comparing
