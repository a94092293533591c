// Finds a program's loop from the order of its launches alone.

#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

/// Fewer repeats may be the phases of a program, or its epochs.
constexpr std::size_t fewest_repeats = 5;

/// Adds the bounds of the loops that a kernel's places among the launches show. Four passes in five
/// must have about as many launches. Odd passes that recur are those of an outer loop.
void add_loops(std::vector<std::size_t> places, std::vector<std::vector<std::size_t>>& loops) {
  while (places.size() >= fewest_repeats) {
    std::vector<std::size_t> lengths(places.size() - 1);
    std::ranges::transform(std::span{places}.subspan(1), places, lengths.begin(), std::minus{});
    const std::size_t usual = middle_of(lengths);
    std::string marks(lengths.size(), '.');
    std::vector<std::size_t> odd;
    for (std::size_t pass = 0; pass < lengths.size(); ++pass) {
      if (10 * (std::max(lengths[pass], usual) - std::min(lengths[pass], usual)) > usual) {
        marks[pass] = 'x';
        odd.push_back(places[pass + 1]);
      }
    }
    // The kernel may also run in the set-up and after the loop, but not four even passes in a row.
    if (5 * odd.size() <= lengths.size() && marks.find("....") != std::string::npos) {
      loops.emplace_back(&places[marks.find("....")], &places[marks.rfind("....") + 4] + 1);
    }
    places = 10 * odd.size() > 9 * lengths.size() ? std::vector<std::size_t>{} : odd;
  }
}

}  // namespace

std::vector<Range> repeated_launches(const Profile& profile) {
  const Process& process = *profile.process;
  auto launches = mapped(process.calls, [](const Call& call) { return &call; });
  // A step that gives each of several GPUs the same work is one step, so one GPU's launches count.
  // Read-backs do not: a loop that logs every tenth step would seem to have steps of ten.
  std::erase_if(launches, [&](const Call* call) {
    const auto work = process.work_of(*call);
    return work.empty() || work[0].device != profile.tables.work.rows[0].longest->device ||
           (profile.kernels > 0 && copies_to_host(profile.name(work[0])));
  });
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
  std::vector<std::vector<std::size_t>> loops;
  for (const auto& [name, places] : places_of) {
    add_loops(places, loops);
  }
  const auto best = std::ranges::max_element(loops, {}, rank);
  if (best == loops.end() || !std::get<0>(rank(*best))) {
    return {};
  }
  const std::vector<std::size_t>& bounds = *best;
  // That kernel may lie anywhere in a step. The loop begins where its launches begin to repeat.
  const std::size_t length = bounds[1] - bounds[0];
  std::size_t back = 0;
  while (back < bounds[0] && names[bounds[0] - back - 1] == names[bounds[1] - back - 1]) {
    ++back;
  }
  const auto earlier = [&](std::size_t pass) { return bounds[0] - back + pass * length; };
  auto starts = mapped(std::views::iota(0UL, back / length), earlier);
  append(starts, mapped(bounds, [&](std::size_t bound) { return bound - back % length; }));
  while (starts.back() + length / 2 < names.size() && names[starts.back()] == names[starts[0]]) {
    starts.push_back(std::min(starts.back() + length, names.size()));
  }
  return mapped(std::views::iota(1UL, starts.size()), [&](std::size_t next) {
    const std::size_t first = starts[next - 1];
    const TimeInterval time{launches[first]->time.start, launches[starts[next] - 1]->time.end};
    return Range{time, names[first], 0, names[first]};
  });
}

}  // namespace gputime::trace
