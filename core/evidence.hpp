#pragma once

#include <bitset>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/experiments.hpp"
#include "core/record.hpp"
#include "core/statistics.hpp"

namespace gputime {

/// A view of a record's measurements, of all rounds or of some. The record must outlive it.
class Evidence {
 public:
  explicit Evidence(const Record& record);

  using Rounds = std::bitset<most_rounds>;
  /// The rounds that every experiment has.
  static constexpr Rounds first_rounds{(1U << static_cast<unsigned>(round_count)) - 1};

  [[nodiscard]] Evidence rounds(Rounds chosen) const;
  [[nodiscard]] Evidence round(int number) const { return rounds(Rounds{}.set(number)); }
  [[nodiscard]] Evidence all_rounds() const { return rounds(~Rounds{}); }
  [[nodiscard]] const Record& record() const { return *record_; }

  /// Every attempt at the experiment, whether or not it measured anything.
  [[nodiscard]] std::vector<const Measurement*> attempts(const Experiment& experiment) const {
    return attempts(experiment.id);
  }
  [[nodiscard]] std::vector<const Measurement*> attempts(std::string_view experiment) const;
  /// The attempts that measured.
  [[nodiscard]] std::vector<const Measurement*> measured(const Experiment& experiment) const {
    return measured(experiment.id);
  }
  [[nodiscard]] std::vector<const Measurement*> measured(std::string_view experiment) const;
  /// Whether some attempt recorded this series.
  [[nodiscard]] bool has(const Series& series) const;

  // These join the attempts that measured, and throw std::domain_error if the key is absent.
  [[nodiscard]] Samples samples(const Series& series) const;
  /// One value for each attempt.
  [[nodiscard]] Samples counts(const Count& count) const;
  [[nodiscard]] double total(const Count& count) const;
  /// The error of each reading: the reading minus the witness of the same execution.
  [[nodiscard]] Samples errors(const Series& readings) const;

  // For callers that can work without the samples. These return nothing if the samples are absent
  // or unpaired; the checks that need them report the problem.
  [[nodiscard]] Samples samples_or_none(const Series& series) const;
  [[nodiscard]] Samples errors_or_none(const Series& readings) const;

  /// For a figure that many checks need. It is computed once for each name and choice of rounds, so
  /// the views of one `Evidence` are for one thread.
  [[nodiscard]] double remembered(const std::string& figure,
                                  const std::function<double()>& compute) const;

 private:
  using Figures = std::map<std::pair<unsigned long, std::string>, double>;
  using Index = std::unordered_map<std::string_view, std::vector<const Measurement*>>;

  const Record* record_;
  std::shared_ptr<const Index> index_;
  std::shared_ptr<Figures> figures_ = std::make_shared<Figures>();
  Rounds rounds_ = ~Rounds{};
};

// These read a single measurement. Both throw std::domain_error if the key is absent.
[[nodiscard]] Samples samples_of(const Measurement& measurement, const Series& series);
[[nodiscard]] double count_of(const Measurement& measurement, const Count& count);

/// The kernel's median witness, under the first method that the record has for it.
[[nodiscard]] std::optional<double> typical_witness(const Evidence& evidence, const Kernel& kernel);

/// A process's first run of a kernel beside the median of its later runs, in nanoseconds.
struct ColdStart {
  /// The host's share is the synced time minus the witness.
  double cold_share;
  double warm_share;
  double cold_witness;
  double warm_witness;
};

/// One for each worker that made these runs.
[[nodiscard]] std::vector<ColdStart> cold_starts(const Evidence& evidence,
                                                 const experiment::ColdRuns& cold);

}  // namespace gputime
