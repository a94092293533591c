#include "library/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <concepts>
#include <limits>
#include <ranges>

#include "core/record_json.hpp"
#include "library/measure/judging/interpretation.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"
#include "library/measure/stages.hpp"

namespace gputime::own {
namespace {

/// Calls `visit(key, member, holds, rule)` for each option: its key in JSON, its member, and
/// whether that keeps to its rule. Where the type is the only rule, the last two are left out.
template <typename Settings>
  requires std::same_as<std::remove_const_t<Settings>, Options>
void each_option(Settings& to, const auto& visit) {
  // This keeps a record within the size that `report` reads.
  constexpr int most_samples = 100'000;
  const auto share = [&](std::string_view key, auto& value) {
    visit(key, value, value >= 0 && value < 1, "from 0 to below 1, as 0.01 for 1%");
  };
  // A record's counts are 64-bit integers.
  const auto amount = [&](std::string_view key, auto& value) {
    visit(key, value, value >= 0 && value <= 1e18, "from 0 to 1e+18");
  };
  visit("name", to.name);
  visit("methods", to.methods,
        std::ranges::all_of(to.methods, [](Method each) { return each <= methods.back().value; }),
        "a list of known methods");
  visit("cache", to.cache, to.cache <= Cache::flushed, "warm or flushed");
  share("precision", to.precision);
  visit("min_samples", to.min_samples, to.min_samples >= fewest_samples,
        fmt::format("at least {}, for an interval", fewest_samples));
  visit("max_samples", to.max_samples,
        to.max_samples >= to.min_samples && to.max_samples <= most_samples,
        fmt::format("from min_samples ({}) to {}", to.min_samples, most_samples));
  visit("time_limit_s", to.time_limit, to.time_limit.count() > 0, "positive");
  visit("inspect", to.inspect);
  visit("stream", to.stream);
  visit("regime", to.regime, to.regime <= Regime::sustained, "burst or sustained");
  amount("bytes", to.bytes);
  amount("operations", to.operations);
  visit("until_timed", to.until_timed);
  share("margin", to.margin);
  visit("by", to.by, to.by.value_or(Time::gpu) <= Time::loop, "gpu or loop");
  visit("loop", to.loop, to.loop || to.by != Time::loop, "true to rank by the loop");
  const int calls = to.calls.value_or(fewest_fixed_calls);
  visit("calls", to.calls,
        calls >= fewest_fixed_calls && calls <= most_samples &&
            (!to.calls || to.regime == Regime::burst),
        fmt::format("from {} to {}, and needs the burst regime", fewest_fixed_calls, most_samples));
  visit("hurry", to.hurry, !to.hurry || (!to.calls && to.regime == Regime::burst),
        "false with calls, or in the sustained regime");
}

void each_option(AuditOptions& to, const auto& visit) {
  visit("name", to.name);
  visit("unit", to.unit);
  visit("strict", to.strict);
  visit("must_see", to.must_see);
  visit("progress", to.progress);
}

/// Reads an option by the type of its member. Throws if the JSON has another type.
struct OptionReader {
  std::string_view key;
  const Json* json;

  void read(std::string& to) const { to = as<std::string>(json->is_string(), "text"); }
  void read(bool& to) const { to = as<bool>(json->is_boolean(), "true or false"); }
  void read(double& to) const { to = as<double>(json->is_number(), "a number"); }
  void read(Microseconds& to) const {
    to = Microseconds{1e6 * as<double>(json->is_number(), "a number")};
  }
  void read(int& to) const {
    to = as<int>(
        json->is_number_unsigned() && json->get<double>() <= std::numeric_limits<int>::max(),
        "a whole number that is not negative or huge");
  }
  void read(CUstream_st*& to) const {
    to = std::bit_cast<CUstream_st*>(
        as<std::uintptr_t>(json->is_number_unsigned(), "a stream's handle"));
  }
  void read(Method& to) const { to = one_of(methods); }
  void read(Cache& to) const { to = one_of(enumerators<Cache>); }
  void read(Regime& to) const { to = one_of(enumerators<Regime>); }
  void read(Time& to) const { to = one_of(enumerators<Time>); }
  template <typename Value>
  void read(std::optional<Value>& to) const {
    read(to.emplace());
  }
  template <typename Item>
  void read(std::vector<Item>& to) const {
    for (const Json& each : as<Json::array_t>(json->is_array(), "a list of names")) {
      OptionReader{key, &each}.read(to.emplace_back());
    }
  }

  template <typename Table>
  [[nodiscard]] decltype(Table::value_type::value) one_of(const Table& table) const {
    const auto names = table | std::views::transform(&Table::value_type::name);
    const bool known = json->is_string() && value_named(table, json->get<std::string>());
    const auto text = as<std::string>(known, fmt::format("one of {}", fmt::join(names, ", ")));
    return std::ranges::find(table, text, &Table::value_type::name)->value;
  }

  template <typename Value>
  [[nodiscard]] Value as(bool fits, std::string_view expected) const {
    if (!fits) {
      throw std::invalid_argument(
          fmt::format("gputime: {} must be {}, not {:.80}", key, expected, dump(*json)));
    }
    return json->get<Value>();
  }
};

template <typename Settings>
Settings read_options(std::string_view text) {
  // Also bounds the nesting, which the library's functions follow by recursion.
  constexpr std::size_t longest_text = 4096;
  const Json json = text.size() <= longest_text ? Json::parse(text, nullptr, false) : Json{};
  if (!json.is_object()) {
    throw std::invalid_argument(fmt::format(
        "gputime: the options must be a JSON object of at most {} bytes, with finite numbers",
        longest_text));
  }
  Settings options;
  for (const auto& given : json.items()) {
    std::vector<std::string_view> keys;
    each_option(options, [&](std::string_view key, auto& member, const auto&... /*rule*/) {
      if (keys.emplace_back(key) == given.key()) {
        OptionReader{key, &given.value()}.read(member);
      }
    });
    if (std::ranges::count(keys, given.key()) == 0) {
      throw std::invalid_argument(fmt::format("gputime: there is no option {:.80}; there are {}",
                                              given.key(), fmt::join(keys, ", ")));
    }
  }
  return options;
}

}  // namespace

void require_argument(std::string_view function, bool holds, std::string_view complaint) {
  if (!holds) {
    throw std::invalid_argument(fmt::format("gputime::{}: {}", function, complaint));
  }
}

void validate_name(std::string_view function, const std::string& name) {
  require_argument(function, !name.empty() && name.size() <= 200,
                   "a name must have 1 to 200 bytes");
}

void validate_options(std::string_view function, const Options& options) {
  validate_name(function, options.name);
  each_option(options, [&](std::string_view key, const auto&, bool holds = true,
                           std::string_view rule = "") {
    // Without its unit, the key is also the member's name in C++.
    require_argument(
        function, holds,
        fmt::format("{} must be {}", key == "time_limit_s" ? "time_limit" : key, rule));
  });
  const auto allowed = [&](Method each) { return allows(options, each); };
  require_argument(
      function,
      !(options.until_timed || options.calls) || std::ranges::any_of(fallback_methods, allowed),
      "methods must include events_gated, cupti_concurrent or host_synced");
}

Options options_from_json(std::string_view text) { return read_options<Options>(text); }

AuditOptions audit_options_from_json(std::string_view text) {
  return read_options<AuditOptions>(text);
}

}  // namespace gputime::own
