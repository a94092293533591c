#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "core/evidence.hpp"
#include "core/result.hpp"
#include "core/units.hpp"
#include "suites/faults.hpp"

namespace gputime {

/// The `suite.claim` of a check's id.
[[nodiscard]] inline std::string_view family_of(std::string_view id) {
  return id.substr(0, id.find('.', id.find('.') + 1));
}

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

/// The disturbances that make the figure meaningless.
enum class Exposure : std::uint8_t { nothing, gpu_neighbour, any_disturbance };

/// Thrown by a figure where something optional is absent: `unsupported`, and not required.
class NotApplicable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The least that each round must have for a pass: so many samples in a series, all within its
/// range, or so high a count.
struct LeastEvidence {
  LeastEvidence(const Series& series) : of(series), amount(series.least_samples) {}
  LeastEvidence(Series series, int samples) : of(std::move(series)), amount(samples) {}
  LeastEvidence(Count count, int total) : of(std::move(count)), amount(total) {}

  std::variant<Series, Count> of;
  int amount;
};

/// The number that a check computes, from one round or from all.
struct Statistic {
  std::string name;
  Unit unit;
  std::function<Estimate(const Evidence&)> compute;
  /// The `least` of a check that gives none.
  std::vector<LeastEvidence> reads;
  /// Whether it compares the host's costs in two phases that cannot be interleaved. A busy host can
  /// slow one phase as a whole, which a round's interval does not show.
  bool compares_phases = false;
};

struct Bound {
  Side side;
  /// How it is worked out, for people.
  std::string rule;
  std::function<double(const Evidence&)> compute;
};

/// A reason why a conforming machine may be unable to run a check's experiments.
struct Excuse {
  std::string_view description;
  bool (*applies)(const Record&);
};

/// One claim about one subject. Listings, reports, tests and the manual all come from this.
struct Check {
  /// `suite.claim` or `suite.claim.case`. Waivers depend on it, so it never changes.
  std::string id;
  std::string claim;
  /// What this case is about, where its name does not say enough.
  std::string_view subject;
  Basis basis = Basis::observed;
  /// The lowest level that runs the check.
  Level level = Level::quick;
  /// The catalogue version that added the check, its kernel or an experiment that it needs,
  /// whichever is latest. Older records are not judged by the check.
  int since = 1;
  /// `Declarations::add` puts the experiments of `least` before any that are given here.
  std::vector<Experiment> needs;
  /// For an invariant over a list of experiments that may grow. A record must have only those that
  /// its catalogue version knew. If a run measured some of them for other checks, a violation among
  /// them is reported even though this check was not selected.
  std::vector<Experiment> covers;
  /// Covers all that the figure and the bound read.
  std::vector<LeastEvidence> least;
  /// An experiment that is marked `excused` for any other reason leaves the check required.
  std::vector<Excuse> excuses;
  /// The methods whose readings can be believed only if this check passes.
  std::vector<Method> vouches_for;
  /// Whether the check bounds those methods' offset from the witness. A method is sound only if
  /// such a check passed.
  bool bounds_offset = false;
  /// Whether it fails when CUPTI loses records. A waiver of it then covers what that loss stops.
  bool counts_records = false;
  Logic logic = Logic::statistical;
  Statistic figure;
  Bound bound;
  /// Why the bound is what it is.
  std::string reason;
  /// A possible cause of a failure.
  std::string cause;
  /// CUDA variables that would explain a failure, if the record has them set.
  std::vector<std::string> suspects;
  Exposure exposure = logic == Logic::invariant ? Exposure::nothing : Exposure::any_disturbance;
  /// Each of these must give its expected verdict in `gputime selftest`.
  std::vector<Fault> faults;
  /// In place of faults, for a check of an audit: a timer that must fail it.
  std::string_view faulty_timer;
  /// What a failure saw, as a sentence. Only for a rule of generated programs: it says more than a
  /// bound that the same fault upsets, so a report leads with it.
  std::function<std::string(const Evidence&)> observation;
  /// What to report beside the verdict; empty for nothing.
  std::function<std::string(const Evidence&)> note;
  /// For a check that some CUPTI version is known to fail. Returns a description of the limit if
  /// the limit alone explains the failure, and otherwise an empty string.
  std::function<std::string(const Evidence&)> known_limit;
  /// Whether it is required when no policy says otherwise. ctest/must-pass.txt lists these.
  bool must_pass = true;
  /// The kernels that the claim leaves out, and why.
  std::vector<std::string> not_for;

  [[nodiscard]] bool is_of_audit() const { return !faulty_timer.empty(); }
  [[nodiscard]] std::string suite() const { return id.substr(0, id.find('.')); }
  [[nodiscard]] std::string family() const { return std::string{family_of(id)}; }
};

}  // namespace gputime
