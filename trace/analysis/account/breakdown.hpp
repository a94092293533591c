#pragma once

#include <optional>
#include <vector>

#include "trace/analysis/account/account.hpp"

/// Where a part of the account was spent. Each list has the most time first.
namespace gputime::trace {

struct FunctionShare {
  NameId name = 0;
  TraceTime time{};
  std::uint64_t calls = 0;
};

/// The part's time within the main work, by the API function that its entries name.
[[nodiscard]] std::vector<FunctionShare> by_function(const Profile& profile, AccountPart part);

/// A place in the program at which the host made no CUDA call while the GPU was idle.
struct LullSite {
  /// The label of the innermost open range.
  std::optional<NameId> range;
  /// The functions on either side.
  std::optional<NameId> after;
  std::optional<NameId> before;
  TraceTime time{};
  TraceTime longest{};
  std::uint64_t count = 0;
};

/// The part's time between calls.
[[nodiscard]] std::vector<LullSite> lull_sites(const Profile& profile, AccountPart part);

}  // namespace gputime::trace
