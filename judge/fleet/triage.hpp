#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "judge/fleet/fleet.hpp"

/// Sorts a fleet's hosts into groups, each with one reason and one thing to do.
namespace gputime {

/// For a check that gives this exit code, for this cause.
[[nodiscard]] Action action_for(ExitCode code, CauseKind cause);
[[nodiscard]] Remedy remedy_for(CauseKind cause);

struct HostProblem {
  ExitCode code = ExitCode::pass;
  Action action = Action::none;
  /// Worded the same for every host that has the problem.
  std::string reason;
  /// A check's or a cost's id. Empty if it is about a GPU or the host as a whole.
  std::string subject;
  /// For a cost, as a share of OLD's. Zero otherwise.
  double rise = 0;
  Remedy remedy = Remedy::none;
};

struct HostGroup {
  ExitCode code = ExitCode::pass;
  Action action = Action::none;
  std::string reason;
  Hosts hosts;
  std::set<std::string> subjects;
  double largest_rise = 0;
  Remedy remedy = Remedy::none;
};

class Triage {
 public:
  /// Without a problem, the host passes unless it gets one later.
  void add(const std::string& host, const HostProblem& problem = {});
  void add(const std::vector<HostFinding>& shortfalls);

  /// Each host is in the group of its gravest problem. The gravest group comes first.
  [[nodiscard]] std::vector<HostGroup> groups() const;

 private:
  std::map<std::string, std::vector<HostGroup>> problems_;
};

[[nodiscard]] std::vector<HostGroup> triage(const Fleet& fleet);

/// The short names of the hosts that need this action.
[[nodiscard]] Hosts hosts_that_need(Action action, const std::vector<HostGroup>& groups);

}  // namespace gputime
