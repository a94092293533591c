#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "judge/fleet/fleet_builder.hpp"
#include "reports/run/run_report.hpp"

/// Synthetic judgements, and reports of them.
namespace gputime::test {

/// Its bound is 100 ns.
inline Outcome outcome_of(const std::string& id, Verdict verdict, double value_ns = 50,
                          const std::string& cause = "") {
  const Estimate estimate = Estimate::exact(value_ns);
  return {
      .id = id,
      .claim = "A synthetic claim.",
      .verdict = verdict,
      .figure =
          Figure{"delay", Unit::nanoseconds, estimate, {estimate, estimate}, Side::at_most, 100},
      .cause = cause};
}

inline Judgement judgement_of(const std::string& host, int gpu,
                              std::vector<Outcome> outcomes = {
                                  outcome_of("a.one", Verdict::pass)}) {
  return {.record = {.selection = {"*"},
                     .host = {.name = host},
                     .gpu = {.index = gpu,
                             .name = "Synthetic",
                             .uuid = host + '/' + std::to_string(gpu)},
                     .visible_gpus = 1,
                     .software = {.driver = "580.10"}},
          .outcomes = std::move(outcomes)};
}

inline Report report_of(const std::vector<Judgement>& judgements, const Expectations& expect = {},
                        std::vector<BadInput> bad = {}) {
  FleetBuilder builder;
  for (std::size_t index = 0; index < judgements.size(); ++index) {
    builder.add(index, "file" + std::to_string(index), judgements[index]);
  }
  return Report(std::move(builder).finish(std::move(bad), expect, Extent::whole_fleet));
}

inline std::string rendered(const Report& report, std::string_view format) {
  std::ostringstream out;
  format_named(format).write(report, {}, out);
  return out.str();
}

}  // namespace gputime::test
