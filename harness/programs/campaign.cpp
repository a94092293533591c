#include "harness/programs/campaign.hpp"

#include <map>

#include "core/programs/generator.hpp"
#include "harness/experiments/bench.hpp"
#include "harness/methods/clock_reads.hpp"
#include "harness/system/cores.hpp"

namespace gputime::programs {
namespace {

constexpr int full_level_factor = 20;
constexpr Nanoseconds shrinking_time = 5s;

Repertoire repertoire_for(Session session) {
  Traits without = session == Session::unforced ? 0 : trait::unforced_only;
  without |= session == Session::deep ? 0 : trait::deep_only;
  without |= device_attribute(cudaDevAttrComputeCapabilityMajor) >= 9 ? 0 : trait::needs_hopper;
  without |= device_attribute(cudaDevAttrMemoryPoolsSupported) != 0 ? 0 : trait::needs_pools;
  without |= device_attribute(cudaDevAttrCooperativeLaunch) != 0 ? 0 : trait::cooperative;
  // Threads that share a CPU would lose a time slice at each turn.
  std::size_t cpus = 0;
  std::ranges::for_each(allowed_cores(), [&](const CpuSet& core) { cpus += core.size(); });
  return {.without = without,
          .threads = static_cast<int>(std::clamp<std::size_t>(cpus, 1, thread_count))};
}

/// The records of work that the program makes, or its operations if those are more.
std::int64_t depth_of(const Program& program) {
  return std::ssize(program) +
         std::ranges::count(program, Call::long_graph, &Placed::call) * long_graph_kernels;
}

/// Runs a program again until it breaks the rule.
struct Replay {
  Player* player;
  Session session;
  Rule rule;
  /// One in so many operations broke the rule.
  std::int64_t rarity;
  /// How deep into its session the first of them was.
  std::int64_t depth;
  Nanoseconds deadline = host_now() + shrinking_time;

  std::optional<Counterexample> operator()(const Program& program) const {
    const std::int64_t tries =
        std::max({std::int64_t{20}, 5 * rarity, 2 * depth / depth_of(program)});
    // Larger batches are faster, and a fault of depth needs one that is as deep as before.
    std::int64_t batch = session == Session::deep ? tries : 10;
    for (std::int64_t tried = 0; tried < tries && host_now() < deadline; batch *= 2) {
      const std::int64_t count = std::min(batch, tries - tried);
      for (History& history : player->play(std::vector<Program>(count, program))) {
        Tally ignored;
        const std::vector<Breach> breaches = judge_history(history, ignored);
        if (const auto same = std::ranges::find(breaches, rule, &Breach::rule);
            same != breaches.end()) {
          return Counterexample{std::move(history), *same, tries};
        }
      }
      tried += count;
    }
    return std::nullopt;
  }
};

}  // namespace

void Campaign::run(const experiment::GeneratedPrograms& declared, Level level, Measurement& result,
                   const std::function<void()>& heartbeat) {
  const SessionInfo& session = row_of(sessions, declared.session);
  const std::int64_t planned = session.programs * (level == Level::full ? full_level_factor : 1);
  const std::uint64_t first_seed = (seed * 16 + static_cast<unsigned>(session.value)) << 24U;
  const Nanoseconds end = host_now() + soak;
  Repertoire repertoire = repertoire_for(session.value);
  Player player(session.value, spare);
  const std::string version = session.value == Session::untraced ? "" : cupti::version();

  Tally tally;
  std::map<Rule, Counterexample> first;
  std::map<Rule, std::int64_t> depths;
  std::int64_t programs = 0;
  Nanoseconds last_beat = host_now();
  for (std::int64_t depth = 0; programs < planned || host_now() < end;) {
    if (host_now() - last_beat > 2s) {
      last_beat = host_now();
      const auto untimed = player.untimed();
      heartbeat();
    }
    std::vector<Program> batch(
        soak > 0ms ? session.batch : std::min<std::int64_t>(session.batch, planned - programs));
    for (std::uint64_t next = first_seed + programs; Program & program : batch) {
      program = generate(next++, repertoire);
    }
    for (const History& history : player.play(std::move(batch))) {
      ++programs;
      depth += depth_of(history.program);
      for (const Breach& breach : judge_history(history, tally)) {
        if (!is_known_limit(breach.rule, session.value, version) &&
            depths.emplace(breach.rule, depth).second) {
          first.emplace(breach.rule, Counterexample{history, breach});
        }
      }
    }
    // Each further hold would cost its deadline, and show nothing new.
    repertoire.holds = tally[Rule::progress].broken < Player::most_expired;
  }

  result[declared.first_seed] = static_cast<std::int64_t>(first_seed);
  result[declared.programs] = programs;
  store(tally, session.value, result);
  if (!first.empty() && std::exchange(shrinks, false)) {
    auto& [rule, example] = *first.begin();
    // A soak may have found it after hours, which says nothing of the depth that it needs.
    const std::int64_t depth = std::min<std::int64_t>(depths[rule], 200'000);
    example = shrink(std::move(example), Replay{&player, session.value, rule,
                                                tally[rule].judged / tally[rule].broken, depth});
  }
  for (const auto& [rule, example] : first) {
    store(example, result);
  }
}

}  // namespace gputime::programs
