#include "core/record.hpp"

#include <utility>

namespace gputime {

std::string_view tool_version() { return GPUTIME_VERSION; }

void Measurement::add(const Series& to, const std::vector<Nanoseconds>& samples) {
  for (const Nanoseconds sample : samples) {
    add(to, sample);
  }
}

void Measurement::add_number(const Series& to, std::int64_t sample) {
  series[to.key].push_back(sample);
}

std::int64_t& Measurement::operator[](const Count& count) { return counts[count.key]; }

void Measurement::count_offender(const Count& count, std::string description) {
  ++(*this)[count];
  if (offenders.size() < max_offenders) {
    offenders.push_back(std::move(description));
  }
}

bool Host::sets(const std::string& variable) const {
  const auto found = variables.find(variable);
  return found != variables.end() && !found->second.empty() && found->second != "0";
}

}  // namespace gputime
