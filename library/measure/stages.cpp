#include "library/measure/stages.hpp"

#include <algorithm>
#include <utility>

#include "library/measure/judging/interpretation.hpp"

namespace gputime::own {
namespace {

bool is_traced(Method method) { return clock_of(method) == Clock::cupti; }

void inspect_if_wanted(Stages& stages, const Options& options) {
  const bool is_wanted = options.inspect || stages.uses_other_gpus();
  if (is_wanted && stages.can_afford_cupti()) {
    stages.inspect();
  } else if (is_wanted) {
    stages.spare_cupti(std::nullopt);
  }
}

/// The loop comes before anything that attaches CUPTI, which slows every launch.
void loop_and_inspect(Stages& stages, const Options& options) {
  if (options.loop) {
    stages.loop();
  }
  inspect_if_wanted(stages, options);
}

/// Whether there is a time, or nothing that could have one.
bool is_settled(const Record& record) {
  const Timings timings = interpret(record);
  return timings.best || (!timings.methods.empty() && is_shown_idle(WorkRecord{record}));
}

void take_until_timed(Stages& stages, const Options& options) {
  if (allows(options, Method::events_gated)) {
    stages.sample(Method::events_gated, {true});
  }
  loop_and_inspect(stages, options);
  for (const Method method : {Method::cupti_concurrent, Method::host_synced}) {
    if (allows(options, method) && !is_settled(stages.record())) {
      stages.sample(method, {true});
    }
  }
}

}  // namespace

void take_measurement(Stages& stages, const Options& options) {
  if (options.until_timed) {
    take_until_timed(stages, options);
    return;
  }
  for (const MethodInfo& method : methods) {
    if (!is_traced(method.value) && allows(options, method.value)) {
      stages.sample(method.value, {true});
    }
  }
  loop_and_inspect(stages, options);
  for (const Method method : {Method::cupti_concurrent, Method::cupti_serial}) {
    if (!allows(options, method)) {
      continue;
    }
    const bool is_needed =
        !options.methods.empty() || interpret(stages.record()).best != Method::events_gated;
    if (stages.can_afford_cupti() || is_needed) {
      stages.sample(method, {true});
    } else {
      stages.spare_cupti(method);
    }
  }
}

void take_ranking(Stages& stages, const Options& options) {
  const CandidateSet all(kernels_in(stages.record()).size(), true);
  // Every candidate tries the first method, so that its record says why it has no time.
  bool has_tried = allows(options, Method::events_gated);
  if (has_tried) {
    stages.sample(Method::events_gated, all);
  }
  loop_and_inspect(stages, options);
  for (const Method method : {Method::cupti_concurrent, Method::host_synced}) {
    if (!allows(options, method)) {
      continue;
    }
    CandidateSet chosen =
        std::exchange(has_tried, true) ? needing_another_method(stages.record()) : all;
    // Tracing a sustained load would take millions of records, and the host's clock refines
    // nothing.
    if (is_traced(method) && options.regime == Regime::burst && chosen != all) {
      const CandidateSet close = needing_a_finer_method(stages.record());
      for (std::size_t each = 0; each < chosen.size(); ++each) {
        chosen[each] = chosen[each] || close[each];
      }
    }
    if (std::ranges::count(chosen, true) > 0) {
      stages.sample(method, chosen);
    }
  }
}

bool allows(const Options& options, Method method) {
  return options.methods.empty() || std::ranges::count(options.methods, method) > 0;
}

int samples_per_turn(Regime regime) { return regime == Regime::sustained ? fewest_samples : 1; }

Options with_fixed_limits(Options options) {
  if (options.calls) {
    constexpr int opening_and_inspection = 7;
    // Each stage starts with a call that is not a sample.
    options.min_samples = options.max_samples = (*options.calls - opening_and_inspection) / 3 - 1;
    options.time_limit = Microseconds::max();
    options.until_timed = true;
  }
  return options;
}

}  // namespace gputime::own
