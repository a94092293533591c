#pragma once

#include <optional>

#include "trace/analysis/account/account.hpp"

/// Where in the program time was spent. Each list has the most time first.
namespace gputime::trace {

/// A place in the program. Each list says which of the names it tells apart.
struct Place {
  /// The label of the innermost range that is not an operator.
  std::optional<NameId> range;
  /// The calls on either side. A call within an operator has that operator's name.
  std::optional<NameId> after;
  std::optional<NameId> before;
  /// An API function, or the innermost operator or range.
  std::optional<NameId> name;
  /// The innermost Python function.
  std::optional<NameId> frame;

  auto operator<=>(const Place&) const = default;
};

struct Site : Place {
  TraceTime time{};
  TraceTime longest{};
  /// The number of calls, gaps or launches.
  std::uint64_t count = 0;
};

/// The part's time within the main work, by the `name` of the call that its entries blame.
[[nodiscard]] std::vector<Site> by_function(const Profile& profile, AccountPart part);
/// The part's time between calls, by `range`, `after` and `before`.
[[nodiscard]] std::vector<Site> lull_sites(const Profile& profile, AccountPart part,
                                           TimeInterval within = {-forever, forever});
// These two are by `name` and `frame`, and are empty if the trace has no operator and no frame.
/// The part's time within the main work, or else all the idle time that the host caused there.
[[nodiscard]] std::vector<Site> idle_by_code(const Profile& profile,
                                             std::optional<AccountPart> part = {});
/// The GPU work that has a launch. Operators are also told apart by their shapes.
[[nodiscard]] std::vector<Site> work_by_code(const Profile& profile);

}  // namespace gputime::trace
