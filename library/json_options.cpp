#include "library/json_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <bit>
#include <limits>
#include <ranges>

#include "core/record_json.hpp"
#include "library/measure/judging/interpretation.hpp"

namespace gputime::own {
namespace {

/// One option's value. Each reader throws if it has another type.
class OptionValue {
 public:
  OptionValue(std::string_view key, const Json& value) : key_(key), value_(&value) {}

  [[nodiscard]] std::string text() const { return as<std::string>(value_->is_string(), "text"); }
  [[nodiscard]] bool flag() const { return as<bool>(value_->is_boolean(), "true or false"); }
  [[nodiscard]] double number() const { return as<double>(value_->is_number(), "a number"); }
  [[nodiscard]] int count() const {
    return as<int>(value_->is_number_unsigned() && number() <= std::numeric_limits<int>::max(),
                   "a whole number that is not negative or huge");
  }
  [[nodiscard]] CUstream_st* stream() const {
    return std::bit_cast<CUstream_st*>(
        as<std::uintptr_t>(value_->is_number_unsigned(), "a stream's handle"));
  }

  template <typename Table>
  [[nodiscard]] decltype(Table::value_type::value) one_of(const Table& table) const {
    const auto found = value_->is_string() ? value_named(table, text()) : std::nullopt;
    if (!found) {
      refuse(fmt::format("one of {}",
                         fmt::join(table | std::views::transform(&Table::value_type::name), ", ")));
    }
    return *found;
  }

  template <typename Read>
  [[nodiscard]] auto list_of(std::string_view items, const Read& read) const {
    if (!value_->is_array()) {
      refuse(fmt::format("a list of {}", items));
    }
    std::vector<std::invoke_result_t<Read, OptionValue>> list;
    for (const Json& each : *value_) {
      list.push_back(std::invoke(read, OptionValue{key_, each}));
    }
    return list;
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    throw std::invalid_argument(
        fmt::format("gputime: {} must be {}, not {:.80}", key_, expected, dump(*value_)));
  }

  template <typename Value>
  [[nodiscard]] Value as(bool fits, std::string_view expected) const {
    if (!fits) {
      refuse(expected);
    }
    return value_->get<Value>();
  }

  std::string_view key_;
  const Json* value_;
};

using OptionSetter = void (*)(Options&, OptionValue);

constexpr auto option_setters = std::to_array<Named<OptionSetter>>({
    {[](Options& to, OptionValue value) { to.name = value.text(); }, "name"},
    {[](Options& to, OptionValue value) {
       to.methods = value.list_of("methods", [](OptionValue each) { return each.one_of(methods); });
     },
     "methods"},
    {[](Options& to, OptionValue value) { to.cache = value.one_of(caches); }, "cache"},
    {[](Options& to, OptionValue value) { to.precision = value.number(); }, "precision"},
    {[](Options& to, OptionValue value) { to.min_samples = value.count(); }, "min_samples"},
    {[](Options& to, OptionValue value) { to.max_samples = value.count(); }, "max_samples"},
    {[](Options& to, OptionValue value) { to.time_limit = Microseconds{value.number() * 1e6}; },
     "time_limit_s"},
    {[](Options& to, OptionValue value) { to.inspect = value.flag(); }, "inspect"},
    {[](Options& to, OptionValue value) { to.stream = value.stream(); }, "stream"},
    {[](Options& to, OptionValue value) { to.regime = value.one_of(regimes); }, "regime"},
    {[](Options& to, OptionValue value) { to.bytes = value.number(); }, "bytes"},
    {[](Options& to, OptionValue value) { to.operations = value.number(); }, "operations"},
    {[](Options& to, OptionValue value) { to.until_timed = value.flag(); }, "until_timed"},
    {[](Options& to, OptionValue value) { to.margin = value.number(); }, "margin"},
});

using AuditOptionSetter = void (*)(AuditOptions&, OptionValue);

constexpr auto audit_option_setters = std::to_array<Named<AuditOptionSetter>>({
    {[](AuditOptions& to, OptionValue value) { to.name = value.text(); }, "name"},
    {[](AuditOptions& to, OptionValue value) { to.unit = value.text(); }, "unit"},
    {[](AuditOptions& to, OptionValue value) { to.strict = value.flag(); }, "strict"},
    {[](AuditOptions& to, OptionValue value) {
       to.must_see = value.list_of("names", &OptionValue::text);
     },
     "must_see"},
    {[](AuditOptions& to, OptionValue value) { to.progress = value.flag(); }, "progress"},
});

template <typename Settings, typename Table>
Settings read_options(std::string_view text, const Table& setters) {
  // Also bounds the nesting, which the library's functions follow by recursion.
  constexpr std::size_t longest_text = 4096;
  const Json json = text.size() <= longest_text ? Json::parse(text, nullptr, false) : Json{};
  if (!json.is_object()) {
    throw std::invalid_argument(fmt::format(
        "gputime: the options must be a JSON object of at most {} bytes, with finite numbers",
        longest_text));
  }
  Settings options;
  for (const auto& [key, value] : json.items()) {
    const auto setter = value_named(setters, key);
    if (!setter) {
      throw std::invalid_argument(
          fmt::format("gputime: there is no option {:.80}; there are {}", key,
                      fmt::join(setters | std::views::transform(&Table::value_type::name), ", ")));
    }
    (*setter)(options, {key, value});
  }
  return options;
}

}  // namespace

Options options_from_json(std::string_view text) {
  return read_options<Options>(text, option_setters);
}

AuditOptions audit_options_from_json(std::string_view text) {
  return read_options<AuditOptions>(text, audit_option_setters);
}

}  // namespace gputime::own
