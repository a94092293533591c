#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "judge/fleet/coverage.hpp"
#include "judge/fleet/member.hpp"
#include "judge/fleet/outliers.hpp"
#include "record/inputs.hpp"

namespace gputime {

/// One record's outcome, kept whole to stand for many.
struct Example {
  Outcome outcome;
  const Member* member = nullptr;
};

/// One check over all records.
struct CheckSummary {
  std::map<Verdict, int> tally;
  /// Has the most say in the exit code, then the gravest verdict, then the least headroom.
  const Example* gravest = nullptr;
  /// Has the least headroom. Null if no record has a figure.
  const Example* tightest = nullptr;
  /// Where it did not pass.
  std::vector<const Member*> troubled;
};

/// Checks that did not pass for one reason.
struct Cause {
  std::string text;
  /// Has the verdict that they share, and whether they are required.
  const Example* tightest = nullptr;
  std::vector<std::string> checks;
  std::vector<const Member*> members;
};

/// Any number of judged records, from one up, and what is found across them. Its parts point at
/// each other, so it moves but does not copy.
struct Fleet {
  /// In the order of their files.
  std::vector<Member> members;
  std::vector<BadInput> bad_inputs;
  /// In catalogue order.
  std::vector<CheckSummary> checks;
  /// Those that count first, the gravest and most widespread leading.
  std::vector<Cause> causes;
  std::vector<Finding> shortfalls;
  /// Of the kinds `fault`, `override`, `warning` and `coverage`. None changes the exit code.
  std::vector<Finding> notices;
  std::vector<Outlier> outliers;

  struct Storage {
    std::unordered_set<std::string> words;
    std::vector<Example> examples;
  };
  std::unique_ptr<Storage> storage;

  [[nodiscard]] ExitCode exit_code() const;
  /// The worst code among each GPU's records, by `Member::gpu_key`.
  [[nodiscard]] std::map<std::string, ExitCode> gpus() const;
  /// The worst code of each host, missing ones too.
  [[nodiscard]] std::map<std::string, ExitCode> hosts() const;
  /// The short names of the hosts that did not pass.
  [[nodiscard]] Hosts hosts_to_hold() const;
  /// The judgement, if there is just one record.
  [[nodiscard]] const Judgement* only() const;
};

[[nodiscard]] Hosts hosts_of(const std::vector<const Member*>& members);
[[nodiscard]] std::size_t count_gpus(const std::vector<const Member*>& members);

/// Less is nearer to failing: the headroom, then the plain distance to the bound.
[[nodiscard]] std::pair<double, double> leeway(const Outcome& outcome);

}  // namespace gputime
