#pragma once

#include <cstddef>
#include <cstdlib>
#include <sstream>

#include "judge/fleet/fleet_builder.hpp"
#include "library/measure/wording/kernel_comparison_report.hpp"
#include "library/measure/wording/kernel_report.hpp"
#include "reports/compare/comparison_report.hpp"
#include "reports/run/run_report.hpp"
#include "reports/timers/timers_report.hpp"

namespace gputime::fuzz {

/// In the one format that `choice` picks: all six would be slow.
inline void write(const Report& report, std::size_t choice) {
  const Format& format = formats.at(choice % formats.size());
  std::ostringstream out;
  format.write(report, {}, out);
  // Text from a file must not reach a terminal, or a browser, as a command.
  if (out.view().find('\x1b') != std::string_view::npos ||
      (format.name == "html" && out.view().find("<script") != std::string_view::npos)) {
    std::abort();
  }
}

/// As `report`, `timers` and `compare`.
inline void render(const Judgement& judgement, const Expectations& expect, std::size_t choice) {
  const auto fleet = [&](Extent extent) {
    FleetBuilder builder;
    builder.add(0, "input", judgement);
    return std::move(builder).finish({}, expect, extent);
  };
  write(RunReport{fleet(Extent::whole_fleet)}, choice);
  write(timers_report(TimerAssessment{fleet(Extent::one_run)}, TimerQuestion{.duration = 7e3}),
        choice);
  write(comparing::ComparisonReport{comparing::compare(judgement, judgement)}, choice);
}

/// As `report` and `compare`.
inline void render(const own::TimedKernels& timed, std::size_t choice) {
  write(own::kernel_report(timed), choice);
  write(own::KernelComparisonReport{{timed.all(), timed.all()}}, choice);
}

}  // namespace gputime::fuzz
