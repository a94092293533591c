#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "judge/fleet/fleet.hpp"

namespace gputime {

/// Reduces each judgement to about 15 kB as it is added. The result does not depend on the order of
/// the calls.
class FleetBuilder {
 public:
  /// A fleet of up to this many records keeps their samples for charts. That covers one large host.
  static constexpr std::size_t most_whole = 16;

  /// Only one format needs the costs, so they are read only on request.
  enum class Costs : bool { skip, keep };
  explicit FleetBuilder(Costs costs = Costs::skip) : costs_(costs) {}

  /// Safe to call from several threads. `index` orders the records, and may skip numbers.
  void add(std::size_t index, std::string path, Judgement judgement);

  [[nodiscard]] Fleet finish(std::vector<BadInput> bad_inputs, const Expectations& expect,
                             Extent extent) &&;

 private:
  /// Outcomes of one kind have the same check, verdict and cause, and all or none are required.
  using CauseKey = std::tuple<Verdict, bool, CauseKind, std::string_view>;
  using OutcomeKey = std::pair<const Check*, CauseKey>;
  struct Tightest {
    Outcome outcome;
    std::size_t index;
  };
  struct Pending {
    JudgedRecord judged;
    std::vector<const std::string*> overrides;
    std::vector<const std::string*> warnings;
  };

  [[nodiscard]] static OutcomeKey key_of(const CheckResult& result);
  void keep(const Outcome& outcome, std::size_t index, JudgedRecord& judged);
  static void summarise(Fleet& fleet, const std::map<OutcomeKey, const RecordOutcome*>& examples);

  [[nodiscard]] std::map<OutcomeKey, const RecordOutcome*> examples_in(const Fleet& fleet);

  Costs costs_;
  std::mutex mutex_;
  std::unique_ptr<Fleet::Storage> storage_ = std::make_unique<Fleet::Storage>();
  /// Each override and warning is stored once, because most records have the same ones.
  std::set<std::string> sentences_;
  std::set<std::string> refuted_;
  std::map<std::size_t, Pending> entries_;
  std::map<OutcomeKey, Tightest> tightest_;
};

/// One run, with no expectations.
[[nodiscard]] Fleet fleet_of(Judgement judgement, std::string path = {});

}  // namespace gputime
