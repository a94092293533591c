#include "judge/verdict.hpp"

#include <algorithm>

namespace gputime {

double Figure::worst() const {
  const bool upper = side == Side::at_most;
  double result = upper ? estimate.high : estimate.low;
  for (const Estimate& round : rounds) {
    result = upper ? std::max(result, round.value) : std::min(result, round.value);
  }
  return result;
}

std::optional<double> Figure::headroom() const {
  const double nearest = worst();
  if (nearest <= 0 || bound <= 0) {
    return std::nullopt;
  }
  return side == Side::at_most ? bound / nearest : nearest / bound;
}

std::string_view Outcome::suite() const { return std::string_view{id}.substr(0, id.find('.')); }

ExitCode Outcome::exit_code() const {
  if (!required) {
    return ExitCode::pass;
  }
  switch (verdict) {
    case Verdict::fail:
      return ExitCode::violation;
    case Verdict::inconclusive:
      return ExitCode::inconclusive;
    case Verdict::pass:
    case Verdict::waived:
      return ExitCode::pass;
    case Verdict::error:
    case Verdict::unsupported:
      break;
  }
  return ExitCode::unfinished;
}

int Judgement::count(Verdict verdict) const {
  return static_cast<int>(std::ranges::count(outcomes, verdict, &Outcome::verdict));
}

ExitCode Judgement::exit_code() const {
  ExitCode code = ExitCode::pass;
  for (const Outcome& outcome : outcomes) {
    code = worse(code, outcome.exit_code());
  }
  // A run in which nothing passed has shown nothing. Where checks are required, one of them must.
  const bool any_required = std::ranges::any_of(outcomes, &Outcome::required);
  const bool shown = std::ranges::any_of(outcomes, [&](const Outcome& outcome) {
    return outcome.verdict == Verdict::pass && outcome.required == any_required;
  });
  return code == ExitCode::pass && !shown ? ExitCode::unfinished : code;
}

}  // namespace gputime
