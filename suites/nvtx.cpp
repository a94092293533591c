
#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

Check flawless(std::string id, std::string claim, std::string figure, const char* count,
               Fault fault) {
  return {
      .id = std::move(id),
      .claim = std::move(claim),
      .basis = Basis::documented,
      .needs = {experiment::ranges()},
      .logic = Logic::invariant,
      .figure = {std::move(figure), Unit::count,
                 [=](const Evidence& evidence) {
                   return Estimate::exact(evidence.total(experiment::ranges(), count));
                 }},
      .bound = none(),
      .reason = "Ranges and launch calls are stamped by one thread on one clock.",
      .cause = "NVTX does not reach this CUPTI, or their clocks differ",
      .exposure = Exposure::nothing,
      .faults = {fault},
      .note = first_offender(experiment::ranges()),
  };
}

Check cost() {
  return {
      .id = "nvtx.cost",
      .claim = "A traced range is cheap.",
      .needs = {experiment::ranges()},
      .figure = {"a push and its pop", Unit::nanoseconds,
                 [](const Evidence& evidence) {
                   return estimate_median(evidence.samples(experiment::ranges(), "cost_ns"));
                 }},
      .bound = at_most(5 * us, Unit::nanoseconds),
      .reason = "Two stamps and two records take well under a microsecond. The bound is a launch.",
      .cause = "the host's clock is slow to read, or a second tool hooks NVTX",
      .faults = {Fault::slow_ranges},
  };
}

}  // namespace

void nvtx(std::vector<Check>& checks) {
  checks.insert(
      checks.end(),
      {flawless("nvtx.nesting", "Every range is recorded whole, inside its parent.",
                "passes with a broken range", "broken_ranges", Fault::unclosed_range),
       flawless("nvtx.attribution",
                "Ranges enclose their own launches, and so get the right kernels.",
                "launches in the wrong ranges", "misplaced_launches", Fault::shifted_ranges),
       cost()});
}

}  // namespace gputime::claims
