#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/named.hpp"

namespace gputime {

enum class CauseKind : std::uint8_t {
  none,
  violation,
  variable_set,
  undecided,
  gpu_neighbour,
  starved_cpu,
  clock_slew,
  absent,
  not_applicable,
  not_selected,
  bad_samples,
  too_little_evidence,
  measuring_error,
  lost_records,
  worker_crash,
  worker_hang,
  time_limit,
  interrupt,
  waiver,
  blind_spot,
};

/// The keys in JSON. docs/reports.md explains them.
inline constexpr auto cause_kinds = std::to_array<Named<CauseKind>>({
    {CauseKind::none, ""},
    {CauseKind::violation, "violation"},
    {CauseKind::variable_set, "variable_set"},
    {CauseKind::undecided, "undecided"},
    {CauseKind::gpu_neighbour, "gpu_neighbour"},
    {CauseKind::starved_cpu, "starved_cpu"},
    {CauseKind::clock_slew, "clock_slew"},
    {CauseKind::absent, "absent"},
    {CauseKind::not_applicable, "not_applicable"},
    {CauseKind::not_selected, "not_selected"},
    {CauseKind::bad_samples, "bad_samples"},
    {CauseKind::too_little_evidence, "too_little_evidence"},
    {CauseKind::measuring_error, "measuring_error"},
    {CauseKind::lost_records, "lost_records"},
    {CauseKind::worker_crash, "worker_crash"},
    {CauseKind::worker_hang, "worker_hang"},
    {CauseKind::time_limit, "time_limit"},
    {CauseKind::interrupt, "interrupt"},
    {CauseKind::waiver, "waiver"},
    {CauseKind::blind_spot, "blind_spot"},
});

[[nodiscard]] constexpr std::string_view name(CauseKind kind) {
  return row_of(cause_kinds, kind).name;
}

/// Why a check did not pass. Causes with the same kind and summary are one cause.
struct Cause {
  CauseKind kind = CauseKind::none;
  /// Names no figure or experiment, so that it is the same for all checks and GPUs with this cause.
  std::string summary;
  /// The full text, for this check on this GPU.
  std::string text = summary;

  auto operator<=>(const Cause&) const = default;
};

}  // namespace gputime
