#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

Check flawless(std::string id, std::string claim, std::string figure, const Count& count,
               Fault fault) {
  return {
      .id = std::move(id),
      .claim = std::move(claim),
      .basis = Basis::documented,
      .least = {{NvtxRanges{}.ranges, 500}, {NvtxRanges{}.launches, 1000}},
      .logic = Logic::invariant,
      .figure = total_of(std::move(figure), count),
      .bound = none(),
      .reason = "Ranges and launch calls are stamped by one thread on one clock.",
      .cause = "NVTX does not reach this CUPTI, or their clocks differ",
      .faults = {fault},
      .note = first_offender(NvtxRanges{}),
  };
}

}  // namespace

void nvtx(Declarations& suite) {
  const NvtxRanges ranges;
  suite.add(flawless("nvtx.nesting", "Every range is recorded whole, inside its parent.",
                     "passes with a broken range", ranges.broken_ranges, "unclosed_range"_fault));
  suite.add(flawless(
      "nvtx.attribution", "Ranges enclose their own launches, and so get the right kernels.",
      "launches in the wrong ranges", ranges.misplaced_launches, "shifted_ranges"_fault));

  suite.add({
      .id = "nvtx.cost",
      .claim = "A traced range is cheap.",
      .figure = figure_of("a push and its pop", Unit::nanoseconds, NvtxRanges{}.cost),
      .bound = at_most(5 * us, Unit::nanoseconds),
      .reason =
          "Two stamps and two records take well under a microsecond. The bound is the cost of a "
          "launch.",
      .cause = "the host's clock is slow to read, or a second tool hooks NVTX",
      .faults = {"slow_ranges"_fault},
  });
}

}  // namespace gputime::claims
