#include "core/situations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/errors.hpp"
#include "core/ranges.hpp"

namespace gputime::auditing {

Nanoseconds drifted_length(std::uint32_t call) {
  const auto growth = std::chrono::round<Nanoseconds>(8us * std::sqrt(call));
  return std::min<Nanoseconds>(info_of(Situation::drift).length + growth, 1ms);
}

std::vector<std::string> names_of(std::span<const Situation> chosen) {
  return mapped(chosen, [](Situation each) { return std::string{name(each)}; });
}

std::optional<Situation> situation_of(std::string_view experiment) {
  const std::string start = std::string{suite_name} + '/';
  return experiment.starts_with(start) ? value_named(situations, experiment.substr(start.size()))
                                       : std::nullopt;
}

void validate(const AuditSubject& timer) {
  constexpr std::size_t longest_text = 500;
  if (timer.name.empty() ||
      std::max({timer.name.size(), timer.claim.size(), timer.version.size()}) > longest_text) {
    throw InputError(fmt::format(
        "a timer needs a name, and its name, claim and version have at most {} bytes each",
        longest_text));
  }
  if (!value_named(time_units, timer.unit)) {
    throw InputError(
        fmt::format("the timer's unit must be s, ms, us or ns, not \"{:.80}\"", timer.unit));
  }
  const std::vector<std::string> known = blind_spot_names();
  for (const std::string& name : timer.must_see) {
    if (std::ranges::count(known, name) == 0) {
      throw InputError(fmt::format("a timer can be required to see {}, but not \"{:.80}\"",
                                   fmt::join(known, " or "), name));
    }
  }
}

}  // namespace gputime::auditing
