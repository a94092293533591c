#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

Check events(std::string_view variant) {
  const Experiment timed = experiment::graph_events(variant);
  return {
      .id = id("graphs.events", variant),
      .claim = "Events read only a bounded time above a graph's kernels.",
      .needs = {timed},
      .figure = {"reading less the witness", Unit::nanoseconds,
                 [=](const Evidence& evidence) { return estimate_median(evidence.excess(timed)); }},
      .bound = at_most(variant == "replay" ? 20 * us : 80 * us, Unit::nanoseconds),
      .reason =
          "Event nodes cost what gated events do. Events round a while node also take in the "
          "graph's launch. Either bound is under half of what the graph runs for.",
      .cause = "the graph is slow to start, or its event nodes are stamped late",
      .faults = {Fault::padded_events},
  };
}

Check events_enclose(std::string_view variant) {
  const Experiment timed = experiment::graph_events(variant);
  return {
      .id = id("graphs.events_enclose", variant),
      .claim = "At every replay, events are stamped anew and enclose the graph's kernels.",
      .basis = Basis::documented,
      .needs = {timed, experiment::readings(Clock::gpu), experiment::readings(Clock::events)},
      .logic = Logic::invariant,
      .figure = {"worst shortfall beyond 0.1% of the duration", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   const auto shortfall = [&](const char* key) {
                     return worst_inversion(evidence.samples(timed, "witness_ns"),
                                            evidence.samples(timed, key));
                   };
                   return Estimate::exact(
                       variant == "replay"
                           ? std::max(shortfall("reading_ns"), shortfall("since_launch_ns"))
                           : shortfall("reading_ns"));
                 }},
      .bound = {Side::at_most, "twice the resolution of events",
                [](const Evidence& evidence) { return 2 * resolution(evidence, Clock::events); }},
      .reason = "The reading and the witness may each be a step off.",
      .cause = "event nodes are not recorded at each replay, or run beside the kernels",
      .exposure = Exposure::nothing,
      .faults = {Fault::short_events},
  };
}

Check traced(std::string_view variant) {
  return audit_check(id("graphs.traced", variant),
                     "Concurrent tracing gives a valid record for every kernel of every replay.",
                     experiment::graph_audit(variant));
}

Check traced_untagged(std::string_view variant, std::string_view why) {
  Check check = traced(variant);
  check.note = [counts = check.note, audit = check.needs.front()](const Evidence& evidence) {
    const double untagged = evidence.total(audit, "untagged");
    return counts(evidence) +
           (untagged > 0 ? fmt::format("; {:.0f} carry no launch's correlation id", untagged) : "");
  };
  check.reason += fmt::format(" {}, so these are counted and not attributed.", why);
  return check;
}

/// A check that CUPTI is known to miss, by the `excused` flaws and no others, and with at least
/// `valid_share` of the records valid.
Check limited(std::string id, std::string claim, const Experiment& audit,
              const std::vector<std::string_view>& excused, double valid_share, const char* limit) {
  Check check = audit_check(std::move(id), std::move(claim), audit);
  check.basis = Basis::observed;
  check.reason =
      fmt::format("Known limit: {}. That alone is `unsupported`; any other flaw fails.", limit);
  check.faults = {Fault::doubled_record};
  check.known_limit = [=](const Evidence& evidence) -> std::string {
    double explained = 0;
    for (const std::string_view flaw : excused) {
      explained += evidence.total(audit, flaw);
    }
    const bool all_ran = evidence.total(audit, "executed") == evidence.total(audit, "expected");
    const bool enough = evidence.total(audit, "valid") >=
                        std::floor(valid_share * evidence.total(audit, "expected"));
    if (!all_ran || !enough ||
        explained != audit_check("", "", audit).figure.compute(evidence).value) {
      return {};
    }
    return fmt::format("a known limit of CUPTI {}: {}", evidence.record().software.cupti, limit);
  };
  return check;
}

}  // namespace

void graphs(std::vector<Check>& checks) {
  checks.insert(
      checks.end(),
      {events("replay"), events("while_node"), events_enclose("replay"),
       events_enclose("while_node"), traced("replay"),
       traced_untagged("while_node", "CUPTI gives kernels inside a loop no correlation id"),
       traced_untagged("reattach",
                       "After a new attach, CUPTI before 13.1 Update 1 may give a graph's kernels "
                       "wrong correlation ids"),
       limited("graphs.serial_tracing", "Serial tracing gives valid records for a graph's kernels.",
               experiment::graph_audit("serial"), {"zero", "reversed"}, 0,
               "serial tracing gives graph kernels invalid times"),
       limited("graphs.late_attach",
               "Tracing that starts after instantiation sees every pass of a while node.",
               experiment::graph_audit("late_attach"), {"missing"}, 0.1,
               "a while node that was instantiated before tracing began is traced once a launch")});
}

}  // namespace gputime::claims
