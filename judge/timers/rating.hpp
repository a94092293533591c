#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "judge/fleet/fleet.hpp"

/// Which timer to believe, from its offset and the verdicts of the checks that vouch for it.
namespace gputime {

enum class Soundness : std::uint8_t {
  sound,     ///< It was checked against the witness, and all of its checks pass.
  unproven,  ///< No check fails, but some are missing, waived or undecided.
  unsound,   ///< A check fails, or it reads less than the witness.
};

struct TimerRating {
  const MethodInfo* method;
  /// Over all records. Nothing if it was not measured.
  std::optional<Offset> offset;
  /// In some record it reads less than the kernel's own time, by more than the clocks can explain.
  /// That is impossible for an interval that encloses the kernel.
  bool reads_short = false;
  /// In some record the offset is below zero, however slightly. Such a method is never sound.
  bool negative_offset = false;
  /// Whether the offset is known, and a check of the error on each reference kernel was run.
  bool checked_against_witness = false;
  Soundness soundness = Soundness::unproven;
  std::size_t passed = 0;
  std::vector<std::string> failed;
  std::size_t undecided = 0;
  /// The checks that vouch for it at the records' level, and that no record has.
  std::size_t not_run = 0;
  /// Whether this is the sound method with the smallest offset.
  bool best = false;
  /// Only an assessment of one record gives it, and not where a measurement is missing.
  std::optional<TimerError> error;

  [[nodiscard]] bool usable() const { return error && soundness == Soundness::sound; }
};

/// One for each method that times the kernel, the best first.
[[nodiscard]] std::vector<TimerRating> rate_timers(const Fleet& fleet);

}  // namespace gputime
