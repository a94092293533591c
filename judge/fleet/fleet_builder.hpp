#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "judge/fleet/fleet.hpp"

namespace gputime {

/// Boils judgements down as they come, to about 15 kB each. The fleet does not depend on the order
/// in which they came.
class FleetBuilder {
 public:
  /// Up to this many records are also kept whole, to be drawn: the GPUs of one large host.
  static constexpr std::size_t most_whole = 16;

  /// Safe to call from several threads. `index` orders the records, and may skip numbers.
  void add(std::size_t index, std::string path, Judgement judgement);

  [[nodiscard]] Fleet finish(std::vector<BadInput> bad_inputs, const Expectations& expect,
                             Extent extent) &&;

 private:
  /// The check's id, its verdict, whether it is required, and the gist of its cause.
  using Kind = std::tuple<const std::string*, Verdict, bool, const std::string*>;
  struct Candidate {
    Outcome outcome;
    std::size_t index;
  };
  struct Entry {
    Member member;
    std::vector<const std::string*> overrides;
    std::vector<const std::string*> warnings;
  };

  const std::string* intern(const std::string& text);
  Kind kind_of(const Result& result);
  void keep(const Outcome& outcome, std::size_t index, Member& member);
  void summarise(Fleet& fleet, const std::map<Kind, const Example*>& examples);

  std::mutex mutex_;
  std::unique_ptr<Fleet::Storage> storage_ = std::make_unique<Fleet::Storage>();
  std::map<std::size_t, Entry> entries_;
  /// The tightest outcome of each kind.
  std::map<Kind, Candidate> candidates_;
  std::map<const std::string*, const std::string*> gists_;
};

}  // namespace gputime
