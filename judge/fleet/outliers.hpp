#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/fleet/member.hpp"

namespace gputime {

/// A duration that like GPUs should share, and that no check bounds closely.
struct Vital {
  std::string name;
  /// An outlier is this factor from its peers, either way.
  double least_factor;
  std::function<std::optional<double>(const Evidence&)> measure;
};

[[nodiscard]] const std::vector<Vital>& vitals();

struct Outlier {
  const Member* member;
  const Vital* vital;
  double value_ns;
  /// The median among like GPUs.
  double typical_ns;
  std::size_t like_gpus;

  [[nodiscard]] std::string describe() const;
};

/// "NVIDIA H200, 132 SMs, quick level". Only GPUs of one kind are compared.
[[nodiscard]] std::string kind_of(const Record& record);

/// For each GPU and vital, its farthest record. The farthest of all comes first.
[[nodiscard]] std::vector<Outlier> find_outliers(const std::vector<Member>& members);

}  // namespace gputime
