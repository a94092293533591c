#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/fleet/judged_record.hpp"

namespace gputime {

/// If only two GPUs differ, nothing shows which of them is the outlier.
inline constexpr std::size_t fewest_peers = 3;

/// A duration that should be the same on GPUs of one kind, and that no check bounds closely.
struct PeerMetric {
  std::string name;
  /// Its entry in families.json.
  std::string sensitivity;
  std::function<std::optional<double>(const Evidence&)> measure;
};

[[nodiscard]] const std::vector<PeerMetric>& peer_metrics();

struct Outlier {
  const JudgedRecord* judged;
  const PeerMetric* metric;
  double value_ns;
  /// The median among GPUs of the same kind.
  double typical_ns;
  std::size_t like_gpus;
  /// A pass, unless the policy fails outliers.
  ExitCode status = ExitCode::pass;

  [[nodiscard]] std::string describe() const;
};

/// "NVIDIA H200, 132 SMs, quick level". Only GPUs of one kind are compared.
[[nodiscard]] std::string kind_of(const Record& record);

/// At most one outlier for each GPU and metric: its slowest record, or else its fastest. The
/// largest deviation comes first.
[[nodiscard]] std::vector<Outlier> find_outliers(const std::vector<JudgedRecord>& records,
                                                 bool slow_ones_fail = false);

}  // namespace gputime
