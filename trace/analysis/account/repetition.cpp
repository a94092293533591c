// Finds a program's loop from the order of its launches alone.

#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

/// Fewer repeats may be the phases of a program, or its epochs.
constexpr std::size_t fewest_repeats = 5;
/// The rarest kernel of a step runs up to this often in it.
constexpr std::size_t most_runs_in_step = 16;

/// Takes every `stride`th of a kernel's places among the launches to begin a pass. Returns the
/// passes' bounds if four in five have about the same number of launches, or else nothing.
std::vector<std::size_t> even_passes(const std::vector<std::size_t>& places, std::size_t stride) {
  std::vector<std::size_t> lengths;
  for (std::size_t index = stride; index < places.size(); index += stride) {
    lengths.push_back(places[index] - places[index - stride]);
  }
  const auto is_usual = [usual = middle_of(lengths)](std::size_t length) {
    return 10 * (std::max(length, usual) - std::min(length, usual)) <= usual;
  };
  std::vector<std::size_t> bounds;
  if (5 * std::ranges::count_if(lengths, is_usual) >= 4 * std::ssize(lengths)) {
    // The kernel may also run in the set-up, and after the loop.
    const auto first = std::ranges::find_if(lengths, is_usual) - lengths.begin();
    const auto last = lengths.rend() - std::find_if(lengths.rbegin(), lengths.rend(), is_usual);
    for (auto pass = first; pass <= last; ++pass) {
      bounds.push_back(places[pass * stride]);
    }
  }
  return bounds;
}

}  // namespace

std::vector<Range> repeated_launches(const Process& process) {
  auto launches = mapped(process.calls, [](const Call& call) { return &call; });
  std::erase_if(launches, [&](const Call* call) { return process.work_of(*call).empty(); });
  order(launches, [](const Call* call) { return call->time.start; });
  const auto names =
      mapped(launches, [&](const Call* call) { return process.work[call->first_work].name; });
  std::map<NameId, std::vector<std::size_t>> places_of;
  std::vector<TraceTime> time_before{TraceTime{}};
  for (std::size_t place = 0; place < names.size(); ++place) {
    time_before.push_back(time_before.back() + process.gpu_time_of(*launches[place]));
    places_of[names[place]].push_back(place);
  }
  // A loop must hold 60% of the GPU's time or else of the launches, so that neither of two like
  // loops is taken for the whole program. Of those that do, the outermost has the fewest passes.
  const auto rank = [&](const std::vector<std::size_t>& loop) {
    const TraceTime time = time_before[loop.back()] - time_before[loop.front()];
    const bool holds_time = time >= 0.6 * time_before.back();
    const bool holds_launches = 10 * (loop.back() - loop.front()) >= 6 * names.size();
    return std::tuple{holds_time || holds_launches, holds_time, -std::ssize(loop)};
  };
  std::vector<std::size_t> bounds;
  for (const auto& [name, places] : places_of) {
    const std::size_t most = std::min(most_runs_in_step, places.size() / fewest_repeats);
    std::vector<std::size_t> loop;
    for (std::size_t stride = 1; loop.empty() && stride <= most; ++stride) {
      loop = even_passes(places, stride);
    }
    if (!loop.empty() && std::get<0>(rank(loop)) && (bounds.empty() || rank(loop) > rank(bounds))) {
      bounds = std::move(loop);
    }
  }
  if (bounds.empty()) {
    return {};
  }
  // That kernel may lie anywhere in a step. The loop begins where its launches begin to repeat.
  const std::size_t length = bounds[1] - bounds[0];
  std::size_t back = 0;
  while (back < std::min(bounds[0], length - 1) &&
         names[bounds[0] - back - 1] == names[bounds[1] - back - 1]) {
    ++back;
  }
  bounds.push_back(std::min(2 * bounds.back() - bounds[bounds.size() - 2], names.size() + back));
  std::vector<Range> passes;
  for (std::size_t index = 1; index < bounds.size(); ++index) {
    const std::size_t first = bounds[index - 1] - back;
    const std::size_t end = std::max(bounds[index] - back, first + 1);
    if (index + 1 < bounds.size() || 2 * (end - first) > length) {
      const TimeInterval time{launches[first]->time.start, launches[end - 1]->time.end};
      passes.push_back({time, names[first], 0, names[first]});
    }
  }
  return passes;
}

}  // namespace gputime::trace
