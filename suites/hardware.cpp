#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/clock_reasons.hpp"
#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

bool is_on(const Record& record, const std::string& setting) {
  return record.setting(setting) == "on";
}

/// Why the SM clock may be low on a sound card. Empty if nothing says so.
std::string held_by_owner(const Evidence& evidence) {
  if (clock_reason::is_often(clock_reason::readings(evidence), clock_reason::set_clocks)) {
    return "the owner has set the GPU's clocks";
  }
  // A card that is held this far down at its default limit has a fault in its power supply.
  const std::string limit = evidence.record().setting("power_limit");
  const double usual =
      std::strtod(evidence.record().setting("default_power_limit").c_str(), nullptr);
  if (clock_reason::is_often(clock_reason::readings(evidence), clock_reason::power_cap) &&
      (usual == 0 || std::strtod(limit.c_str(), nullptr) < 0.8 * usual)) {
    return fmt::format("a power cap{}{} holds the clock down", limit.empty() ? "" : " of ", limit);
  }
  return {};
}

std::string held_by_mps(const Evidence& evidence) {
  const auto& variables = evidence.record().host.variables;
  const auto share = variables.find("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
  const double percent = share == variables.end() ? 0 : std::strtod(share->second.c_str(), nullptr);
  return percent > 0 && percent < 100 ? "MPS gives this process only some SMs" : "";
}

/// Why the process may have only a part of the GPU.
std::string held_by_sharing(const Evidence& evidence) {
  const Record& record = evidence.record();
  if (is_on(record, "mig") || record.gpu.name.find("MIG") != std::string::npos) {
    return "a MIG instance has only a part of the GPU";
  }
  return is_on(record, "vgpu") ? "a vGPU has only a part of the GPU" : "";
}

std::string held_by_encryption(const Evidence& evidence) {
  return is_on(evidence.record(), "confidential_mode") ? "confidential mode encrypts every copy"
                                                       : "";
}

/// The first of the excuses that applies.
auto first_of(const std::vector<std::string (*)(const Evidence&)>& excuses) {
  return [=](const Evidence& evidence) {
    std::string found;
    for (auto excuse = excuses.begin(); excuse != excuses.end() && found.empty(); ++excuse) {
      found = (*excuse)(evidence);
    }
    return found;
  };
}

/// A rate in each nanosecond, in percent of a peak in each second.
Estimate share_of_peak(const Estimate& rate, std::int64_t peak, const char* what) {
  if (peak <= 0) {
    throw NotApplicable(fmt::format("the GPU does not report {}", what));
  }
  return rate * (100 * 1e9 / static_cast<double>(peak));
}

}  // namespace

void hardware(Declarations& suite) {
  const Bandwidth copy{};
  const Conditions conditions{};
  suite.add({
      .id = "hardware.sm_clock",
      .claim = "Under load, the SM clock reaches a fair part of the card's peak.",
      .since = 3,
      .least = {{conditions.canary, least_looks}, {conditions.canary_cycles, least_looks}},
      .figure =
          {"upper quartile of the clock in a kernel that fills the GPU, as a share of the peak",
           Unit::percent,
           [=](const Evidence& evidence) {
             const Samples clocks = ratios(evidence.samples(conditions.canary_cycles),
                                           evidence.samples(conditions.canary));
             return share_of_peak(estimate_quantile(clocks, 0.75),
                                  1000 * evidence.record().gpu.peak_sm_khz, "its peak clock");
           }},
      .bound = at_least(100.0 / 3, Unit::percent),
      .reason = "Base clocks are from 37% of the peak upwards, and a stuck H100 runs at 17%. A "
                "lower clock is excused if the owner has set the clocks, or has cut the power "
                "limit by a fifth.",
      .cause = "the GPU is stuck at a low clock: check its power supply, or reset it",
      .exposure = Exposure::gpu_neighbour,
      .faults = {"stuck_clock"_fault},
      .known_limit = held_by_owner,
  });

  suite.add({
      .id = "hardware.memory_rate",
      .claim = "A kernel that streams through memory gets a fair part of its peak rate.",
      .since = 3,
      .least = {copy.bytes, copy.witness},
      .figure = {"bandwidth by the witness, as a share of the peak", Unit::percent,
                 [=](const Evidence& evidence) {
                   return share_of_peak(median_ratio(evidence, copy.bytes, copy.witness),
                                        evidence.record().gpu.peak_bytes_per_s,
                                        "its memory's clock and width");
                 }},
      .bound = at_least(100.0 / 3, Unit::percent),
      .reason = "Healthy cards reach 80 to 93%. A lower rate is excused under MIG, on a vGPU, with "
                "a part of the SMs under MPS, and where a low clock is excused.",
      .cause = "the memory's clock is stuck, or the memory is too hot",
      .exposure = Exposure::gpu_neighbour,
      .faults = {"slow_memory"_fault},
      .known_limit = first_of({held_by_sharing, held_by_mps, held_by_owner}),
  });

  const Series in = series_of("rate.pinned.to_device");
  const Series out = series_of("rate.pinned.to_host");
  suite.add({
      .id = "hardware.link_rate",
      .claim = "Copies of pinned memory get a fair part of the PCIe link's peak rate.",
      .least = {{in, 6}, {out, 6}},
      .figure = {"rate of the slower direction, as a share of the peak", Unit::percent,
                 [=](const Evidence& evidence) {
                   const Estimate time = highest({estimate_median(evidence.samples(in)),
                                                  estimate_median(evidence.samples(out))});
                   const double bytes =
                       median(evidence.counts(CostTable{CostPhase::fresh}.link_bytes));
                   return share_of_peak(Estimate::exact(bytes) / time,
                                        evidence.record().gpu.peak_link_bytes_per_s, "its link");
                 }},
      .bound = at_least(100.0 / 6, Unit::percent),
      .reason =
          "A healthy link gives 60 to 80%, and a shared switch or another socket's memory can "
          "halve that. A lower rate is excused under MIG, on a vGPU and in confidential mode.",
      .cause =
          "the link has trained to few lanes or an old generation: reseat the card or its riser",
      .exposure = Exposure::gpu_neighbour,
      .faults = {"slow_link"_fault},
      .known_limit = first_of({held_by_encryption, held_by_sharing}),
  });
}

}  // namespace gputime::claims
