#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/cause.hpp"
#include "core/exit_code.hpp"
#include "core/record.hpp"
#include "core/statistics.hpp"
#include "core/units.hpp"

/// The one result: every command yields a list of items.
namespace gputime {

enum class Side : std::uint8_t { at_most, at_least };

[[nodiscard]] constexpr std::string_view phrase(Side side) {
  return side == Side::at_most ? "at most" : "at least";
}

/// What to do with a host. The most urgent comes first.
enum class Action : std::uint8_t {
  drain,
  stop_rollout,
  rerun,
  record_old_again,
  remove_record,
  none
};

/// A step that mends a problem more directly than its `Action`.
enum class Remedy : std::uint8_t { none, unset_variable, install_driver };

/// What an item is about. Parts that do not apply are empty.
struct Subject {
  std::string host;
  /// Gives the GPU, the driver and any injected fault. It must outlive the item.
  const Record* record = nullptr;
  std::string file;
  /// A user's kernel, a timer or a process.
  std::string name;
};

/// Text or a number. A number that is not known is NaN.
using Field = std::variant<std::string, std::int64_t, double>;

/// A value that only some kinds of item have. Its name is a key in JSON and a column in CSV.
struct Extra {
  std::string_view name;
  Field value;
};

/// One thing that a command found.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are in reading order.
struct Item {
  /// Such as `check`, `cost` or `bad_input`.
  std::string_view kind;
  Subject subject;
  /// Of the check, the cost or the finding. Empty if the item is about the subject as a whole.
  std::string id;
  /// What this item alone would make the command exit with.
  ExitCode status = ExitCode::pass;
  /// In the words of its kind, such as `waived` or `slower`.
  std::string_view verdict;
  /// The figure and its bound are in this unit.
  Unit unit = Unit::count;
  std::optional<Estimate> figure;
  Side side = Side::at_most;
  std::optional<double> bound;
  Cause cause;
  Action action = Action::none;
  Remedy remedy = Remedy::none;
  /// Only for a check.
  std::optional<bool> required;
  std::optional<double> headroom;
  /// Not a pass, yet it does not change the exit code: a waived check, a warning, an outlier.
  bool advisory = false;
  /// Its suite in JUnit, within which `id` names it. If empty, the suite is `kind`, and the name
  /// also gives the subject.
  std::string suite;
  std::vector<Extra> extras;

  /// Sets the figure to a duration that has no interval.
  Item& set_ns(double nanoseconds) {
    unit = Unit::nanoseconds;
    figure = Estimate::exact(nanoseconds);
    return *this;
  }
  /// Adds an extra value, unless the text is empty.
  Item& add(std::string_view key, std::string_view text) {
    if (!text.empty()) {
      extra(key) = std::string{text};
    }
    return *this;
  }
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Item& add(std::string_view key, Number number) {
    using Stored = std::conditional_t<std::is_integral_v<Number>, std::int64_t, double>;
    extra(key) = static_cast<Stored>(number);
    return *this;
  }
  Field& extra(std::string_view key) {
    extras.emplace_back().name = key;
    return extras.back().value;
  }
};

[[nodiscard]] inline ExitCode worst_status(const std::vector<Item>& items) {
  ExitCode code = ExitCode::pass;
  for (const Item& item : items) {
    code = worse(code, item.status);
  }
  return code;
}

}  // namespace gputime
