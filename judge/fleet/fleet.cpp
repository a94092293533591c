#include "judge/fleet/fleet.hpp"

#include <cmath>
#include <limits>

namespace gputime {

ExitCode Fleet::exit_code() const {
  ExitCode code = bad_inputs.empty() && !members.empty() ? ExitCode::pass : ExitCode::bad_input;
  for (const Member& member : members) {
    code = worse(code, member.code);
  }
  return shortfalls.empty() ? code : worse(code, ExitCode::unfinished);
}

std::map<std::string, ExitCode> Fleet::gpus() const {
  std::map<std::string, ExitCode> codes;
  for (const Member& member : members) {
    ExitCode& code = codes[member.gpu_key()];
    code = worse(code, member.code);
  }
  return codes;
}

std::map<std::string, ExitCode> Fleet::hosts() const {
  std::map<std::string, ExitCode> codes;
  for (const Member& member : members) {
    ExitCode& code = codes[member.record.host.name];
    code = worse(code, member.code);
  }
  for (const Finding& shortfall : shortfalls) {
    for (const std::string& host : shortfall.hosts) {
      codes[host] = worse(codes[host], ExitCode::unfinished);
    }
  }
  return codes;
}

Hosts Fleet::hosts_to_hold() const {
  Hosts held;
  for (const auto& [host, code] : hosts()) {
    if (code != ExitCode::pass) {
      held.insert(short_name(host));
    }
  }
  return held;
}

const Judgement* Fleet::only() const {
  return members.size() == 1 ? members.front().whole.get() : nullptr;
}

Hosts hosts_of(const std::vector<const Member*>& members) {
  Hosts hosts;
  for (const Member* member : members) {
    hosts.insert(member->record.host.name);
  }
  return hosts;
}

std::size_t count_gpus(const std::vector<const Member*>& members) {
  std::unordered_set<std::string> keys;
  for (const Member* member : members) {
    keys.insert(member->gpu_key());
  }
  return keys.size();
}

std::pair<double, double> leeway(const Outcome& outcome) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  if (!outcome.figure) {
    return {endless, endless};
  }
  const Figure& figure = *outcome.figure;
  const double worst = figure.worst();
  const double gap = figure.side == Side::at_most ? figure.bound - worst : worst - figure.bound;
  if (std::isnan(gap)) {
    return {0, -endless};
  }
  return {figure.headroom().value_or(gap >= 0 ? endless : 0), gap};
}

}  // namespace gputime
