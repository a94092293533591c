#include "core/evidence.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "core/ranges.hpp"

namespace gputime {
namespace {

[[noreturn]] void throw_absent(const auto& wanted) {
  throw std::domain_error("the record has no " + wanted.key + " for " + wanted.experiment);
}

const std::vector<std::int64_t>& stored(const Measurement& measurement, const Series& series) {
  const auto entry = measurement.series.find(series.key);
  if (entry == measurement.series.end() || entry->second.empty()) {
    throw_absent(series);
  }
  return entry->second;
}

Series witness_beside(const Series& readings) {
  return {readings.experiment, std::string{Experiment::witness_key}};
}

}  // namespace

Evidence::Evidence(const Record& record) : record_(&record) {
  auto index = std::make_shared<Index>();
  index->reserve(record.measurements.size());
  for (const Measurement& measurement : record.measurements) {
    std::vector<const Measurement*>& attempts = (*index)[measurement.experiment];
    attempts.reserve(round_count);
    attempts.push_back(&measurement);
  }
  index_ = std::move(index);
}

Evidence Evidence::rounds(Rounds chosen) const {
  Evidence view = *this;
  view.rounds_ = chosen;
  return view;
}

std::vector<const Measurement*> Evidence::attempts(std::string_view experiment) const {
  const auto entry = index_->find(experiment);
  auto result = entry == index_->end() ? std::vector<const Measurement*>{} : entry->second;
  std::erase_if(result, [&](const Measurement* each) { return !rounds_.test(each->round); });
  return result;
}

std::vector<const Measurement*> Evidence::measured(std::string_view experiment) const {
  std::vector<const Measurement*> result = attempts(experiment);
  std::erase_if(result, [](const Measurement* each) { return each->status != Status::measured; });
  return result;
}

bool Evidence::has(const Series& series) const {
  return std::ranges::any_of(measured(series.experiment), [&](const Measurement* attempt) {
    return attempt->series.contains(series.key);
  });
}

Samples Evidence::samples(const Series& series) const {
  Samples result;
  for (const Measurement* attempt : measured(series.experiment)) {
    const std::vector<std::int64_t>& more = stored(*attempt, series);
    result.insert(result.end(), more.begin(), more.end());
  }
  if (result.empty()) {
    throw_absent(series);
  }
  return result;
}

Samples Evidence::counts(const Count& count) const {
  Samples result = mapped(measured(count.experiment),
                          [&](const Measurement* attempt) { return count_of(*attempt, count); });
  if (result.empty()) {
    throw_absent(count);
  }
  return result;
}

double Evidence::total(const Count& count) const { return sum(counts(count)); }

Samples Evidence::errors(const Series& readings) const {
  return differences(samples(readings), samples(witness_beside(readings)));
}

Samples Evidence::samples_or_none(const Series& series) const {
  try {
    return has(series) ? samples(series) : Samples{};
  } catch (const std::domain_error&) {
    return {};
  }
}

Samples Evidence::errors_or_none(const Series& readings) const {
  const Samples read = samples_or_none(readings);
  const Samples witness = samples_or_none(witness_beside(readings));
  return read.size() == witness.size() ? differences(read, witness) : Samples{};
}

double Evidence::remembered(const std::string& figure,
                            const std::function<double()>& compute) const {
  const std::pair key{rounds_.to_ulong(), figure};
  const auto known = figures_->find(key);
  return known == figures_->end() ? figures_->emplace(key, compute()).first->second : known->second;
}

Samples samples_of(const Measurement& measurement, const Series& series) {
  const std::vector<std::int64_t>& samples = stored(measurement, series);
  return {samples.begin(), samples.end()};
}

double count_of(const Measurement& measurement, const Count& count) {
  const auto entry = measurement.counts.find(count.key);
  if (entry == measurement.counts.end()) {
    throw_absent(count);
  }
  return static_cast<double>(entry->second);
}

std::optional<double> typical_witness(const Evidence& evidence, const Kernel& kernel) {
  for (const MethodInfo& method : methods) {
    const experiment::KernelTiming timing{method.value, kernel};
    if (const auto witness = median_if_any(evidence.samples_or_none(timing.witness))) {
      return witness;
    }
  }
  return std::nullopt;
}

std::vector<ColdStart> cold_starts(const Evidence& evidence, const experiment::ColdRuns& cold) {
  const auto warm = [](const Samples& runs) { return median({runs.begin() + 1, runs.end()}); };
  return mapped(evidence.measured(cold), [&](const Measurement* attempt) {
    const Samples witness = samples_of(*attempt, cold.witness);
    const Samples share = differences(samples_of(*attempt, cold.synced), witness);
    return ColdStart{share.front(), warm(share), witness.front(), warm(witness)};
  });
}

}  // namespace gputime
