#include <fmt/format.h>

#include <map>
#include <set>
#include <tuple>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// An autotuner times each configuration at least this often, and tries at least this many.
constexpr std::size_t fewest_repeats = 5;
constexpr std::size_t fewest_shapes = 3;
/// A flush writes more than the L2 cache holds, which takes at least this long on any GPU.
constexpr TraceTime shortest_flush = std::chrono::microseconds{10};

/// Triton flushes the cache with PyTorch's fill kernel, and other tuners with a memset.
bool may_flush(const Profile& profile, const GpuWork& work) {
  const std::string& name = profile.process->names[work.name];
  return work.time.length() >= shortest_flush &&
         (name == "[memset]" || name.find("FillFunctor") != std::string::npos);
}

/// How many times in a row the work repeats its first two items.
std::size_t repeats_of_pair(std::span<const GpuWork> work) {
  const auto key = [](const GpuWork& each) { return std::tie(each.name, each.shape, each.bytes); };
  return (std::ranges::mismatch(work.subspan(2), work, {}, key, key).in1 - work.begin()) / 2;
}

/// The runs of one kernel that each followed a flush.
struct TuningTrials {
  std::set<KernelShape> shapes;
  std::uint64_t runs = 0;
  TraceTime flushing{};
  TraceTime running{};
};

}  // namespace

std::vector<Finding> find_autotuning(const Profile& profile) {
  std::map<NameId, TuningTrials> by_kernel;
  for (std::span<const GpuWork> rest = profile.process->work; rest.size() >= 2;) {
    const bool is_trial =
        may_flush(profile, rest[0]) && rest[1].is_kernel && !may_flush(profile, rest[1]);
    const std::size_t repeats = is_trial ? repeats_of_pair(rest) : 0;
    for (std::size_t pair = 0; repeats >= fewest_repeats && pair < repeats; ++pair) {
      TuningTrials& trials = by_kernel[rest[1].name];
      trials.shapes.insert(rest[1].shape);
      ++trials.runs;
      trials.flushing += rest[2 * pair].time.length();
      trials.running += rest[2 * pair + 1].time.length();
    }
    rest = rest.subspan(std::max<std::size_t>(2 * repeats, 1));
  }
  std::vector<Finding> found;
  for (const auto& [name, trials] : by_kernel) {
    if (trials.shapes.size() < fewest_shapes) {
      continue;
    }
    const TraceTime time = trials.flushing + trials.running;
    found.push_back(
        {.id = "autotuning",
         // A program that goes on to do more work than its tuning did has made good use of it.
         .warning = time > profile.tables.work.total / 2,
         .explained = time,
         .headline = fmt::format("An autotuner takes {} of GPU time to tune {}.", format_time(time),
                                 profile.names[name]),
         .evidence = fmt::format(
             "The kernel ran {} in {} shapes, each time after a flush of the cache. It took {}, "
             "and the flushes {}. Its row in the table mixes all those shapes.",
             times(trials.runs), trials.shapes.size(), format_time(trials.running),
             format_time(trials.flushing)),
         .remedy = "Tune before you time or trace. If tuning comes back, tune on fewer keys, or "
                   "keep its results between runs.",
         .part = AccountPart::computing,
         .subject = profile.names[name]});
  }
  return found;
}

}  // namespace gputime::trace
