#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "judge/verdict.hpp"
#include "record/evidence.hpp"
#include "suites/faults.hpp"

namespace gputime {

enum class Basis : std::uint8_t {
  documented,  ///< NVIDIA promises it.
  observed,    ///< Healthy machines do it, and programs rely on it.
};

enum class Logic : std::uint8_t {
  /// Fails when every round's interval lies beyond the bound.
  statistical,
  /// Holds for every sample, so one offender in any round fails.
  invariant,
};

/// What makes the figure meaningless.
enum class Exposure : std::uint8_t { nothing, gpu_neighbour, any_disturbance };

/// Thrown by a figure where something optional is absent: `unsupported`, and not required.
class NotApplicable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The number that a check computes, from one round or from all.
struct Statistic {
  std::string name;
  Unit unit;
  std::function<Estimate(const Evidence&)> compute;
};

struct Bound {
  Side side;
  /// How it is worked out, for people.
  std::string rule;
  std::function<double(const Evidence&)> compute;
};

/// One claim about one subject. Listings, reports, tests and the manual all come from this.
struct Check {
  /// `suite.claim` or `suite.claim.case`. Waivers depend on it, so it never changes.
  std::string id;
  std::string claim;
  Basis basis = Basis::observed;
  /// The lowest level that has it.
  Level level = Level::quick;
  /// The catalogue version that added it. Older records are not asked for it.
  int since = 1;
  std::vector<Experiment> needs;
  Logic logic = Logic::statistical;
  Statistic figure;
  Bound bound;
  /// Why the bound is what it is.
  std::string reason;
  /// The likely cause of a failure.
  std::string cause;
  /// CUDA variables that would explain a failure, if the record has them set.
  std::vector<std::string> suspects;
  Exposure exposure = Exposure::any_disturbance;
  /// Each of these must give its expected verdict in `gputime selftest`.
  std::vector<Fault> faults;
  /// What to report beside the verdict; empty for nothing.
  std::function<std::string(const Evidence&)> note;
  /// For a check that a CUPTI version is known not to meet: names the limit if the evidence shows
  /// just that, and is empty otherwise. Such a check is not on the must-pass list.
  std::function<std::string(const Evidence&)> known_limit;
  /// The kernels that the claim leaves out, and why.
  std::vector<std::string> not_for;

  [[nodiscard]] std::string suite() const { return id.substr(0, id.find('.')); }
  [[nodiscard]] std::string family() const { return std::string{family_of(id)}; }
};

}  // namespace gputime
