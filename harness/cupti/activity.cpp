#include "harness/cupti/activity.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "core/errors.hpp"

namespace gputime::cupti {
namespace {

constexpr std::array work_kinds{Activity::Kind::kernel, Activity::Kind::copy,
                                Activity::Kind::memset};

/// Other calls fail in healthy programs, as a query does while its event is pending.
bool is_failed_launch(const Activity& call) {
  if (call.kind != Activity::Kind::call || call.error == 0 || call.label == nullptr) {
    return false;
  }
  const std::string_view function{call.label};
  return std::ranges::any_of(std::array{"Launch", "Memcpy", "Memset"}, [&](const char* word) {
    return function.find(word) != std::string_view::npos;
  });
}

}  // namespace

void ActivityLog::tag_other_threads(std::span<const TaggedTime> times) {
  auto tag_of_call = tags_of_calls();
  std::vector<Activity> added;
  for (const Activity& call : activities) {
    if (call.kind != Activity::Kind::call) {
      continue;
    }
    const auto held = std::ranges::lower_bound(times, call.start, {}, &TaggedTime::end);
    const std::uint64_t tag =
        held != times.end() && held->start <= call.start ? held->tag : untimed_tag;
    if (tag_of_call.emplace(call.correlation, tag).second) {
      added.push_back({.kind = Activity::Kind::tag, .correlation = call.correlation, .value = tag});
    }
  }
  activities.insert(activities.end(), added.begin(), added.end());
}

void ActivityLog::drop_refused_work() {
  std::unordered_set<std::uint32_t> refused;
  for (const Activity& call : activities) {
    if (is_failed_launch(call)) {
      refused.insert(call.correlation);
    }
  }
  std::erase_if(activities, [&](const Activity& work) {
    return std::ranges::count(work_kinds, work.kind) > 0 && refused.contains(work.correlation);
  });
}

std::vector<Activity> ActivityLog::failed_launches(std::uint64_t tag) const {
  std::vector<Activity> calls = by_tag(Activity::Kind::call, tag + 1).at(tag);
  // A runtime call begins before the driver call that it makes, and has the name that users know.
  std::ranges::sort(calls, {}, &Activity::start);
  std::unordered_set<std::uint32_t> seen;
  std::vector<Activity> failed;
  for (const Activity& call : calls) {
    if (is_failed_launch(call) && seen.insert(call.correlation).second) {
      failed.push_back(call);
    }
  }
  return failed;
}

bool ActivityLog::ran_elsewhere(std::span<const Activity> work) const {
  const auto own = std::ranges::find_if(activities, [](const Activity& each) {
    return each.kind == Activity::Kind::kernel && each.label != nullptr &&
           std::string_view{each.label}.starts_with("_ZN7gputime6device4noop");
  });
  return own != activities.end() && std::ranges::any_of(work, [&](const Activity& each) {
           return each.kind != Activity::Kind::copy && each.device != own->device;
         });
}

std::map<std::string, Activity> ActivityLog::ranges() const {
  std::unordered_map<std::uint64_t, Nanoseconds> ends;
  for (const Activity& marker : activities) {
    if (marker.kind == Activity::Kind::range_end) {
      ends[marker.value] = marker.end;
    }
  }
  std::map<std::string, Activity> found;
  for (const Activity& marker : activities) {
    if (marker.kind == Activity::Kind::range_start && marker.label != nullptr) {
      found.emplace(marker.label, Activity{.start = marker.start, .end = ends[marker.value]});
    }
  }
  return found;
}

std::unordered_map<std::uint32_t, std::uint64_t> ActivityLog::tags_of_calls() const {
  std::unordered_map<std::uint32_t, std::uint64_t> tag_of_call;
  for (const Activity& activity : activities) {
    if (activity.kind == Activity::Kind::tag) {
      tag_of_call[activity.correlation] = activity.value;
    }
  }
  return tag_of_call;
}

std::vector<std::vector<Activity>> ActivityLog::by_tag(Activity::Kind kind,
                                                       std::size_t tags) const {
  const auto tag_of_call = tags_of_calls();
  std::vector<std::vector<Activity>> groups(tags + 1);
  for (const Activity& activity : activities) {
    if (activity.kind == kind) {
      const auto tag = tag_of_call.find(activity.correlation);
      groups[tag == tag_of_call.end() ? tags : std::min(tag->second, tags)].push_back(activity);
    }
  }
  return groups;
}

std::vector<std::vector<Activity>> ActivityLog::work_by_tag(std::size_t tags) const {
  if (dropped > 0) {
    throw Unsupported("CUPTI dropped records");
  }
  std::vector<std::vector<Activity>> groups(tags);
  for (const auto kind : work_kinds) {
    const auto found = by_tag(kind, tags);
    if (!found.back().empty()) {
      throw Unsupported("CUPTI cannot match some work to its launch, as happens with graph loops");
    }
    for (std::size_t tag = untimed_tag + 1; tag < tags; ++tag) {
      if (std::ranges::any_of(found[tag], [](const Activity& work) {
            return !work.is_timed() || work.end < work.start;
          })) {
        throw Unsupported("CUPTI gave invalid times, as serial tracing does for a graph");
      }
      groups[tag].insert(groups[tag].end(), found[tag].begin(), found[tag].end());
    }
  }
  return groups;
}

Nanoseconds span_of(std::span<const Activity> work) {
  return std::ranges::max(work, {}, &Activity::end).end -
         std::ranges::min(work, {}, &Activity::start).start;
}

Gaps gaps_in(std::vector<Activity> work) {
  std::ranges::sort(work, {}, &Activity::start);
  Gaps gaps{.parts = std::ssize(work)};
  for (const Activity* latest = &work.at(0); const Activity& part : work) {
    if (part.start > latest->end) {
      gaps.total += part.start - latest->end;
      gaps.between_launches += part.in_graph && part.correlation == latest->correlation ? 0 : 1;
    }
    gaps.transfers += part.kind == Activity::Kind::kernel ? 0 : 1;
    latest = part.end > latest->end ? &part : latest;
  }
  return gaps;
}

}  // namespace gputime::cupti
