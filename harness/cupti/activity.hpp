#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/record.hpp"

namespace gputime::cupti {

/// The part of a `DecodedRecord` that timing needs. It is small, since a log may hold millions.
struct Activity {
  enum class Kind : std::uint8_t {
    kernel,
    copy,
    memset,
    call,
    tag,
    range_start,
    range_end,
    allocation,
    release,
    pool,
    overhead
  };

  Kind kind = Kind::kernel;
  std::uint32_t correlation = 0;
  Nanoseconds start{};
  Nanoseconds end{};
  /// Blocks of a kernel, bytes of a transfer or allocation, the number of a tag, or the id of a
  /// range.
  std::uint64_t value = 0;
  /// A kernel's mangled name, a range's label or, in a log, a failed call's name. CUPTI owns it
  /// until it is finalized.
  const char* label = nullptr;
  /// What a call returned. The runtime's codes and the driver's agree where both have the error.
  int error = 0;
  /// The GPU of a kernel, a transfer or an allocation.
  std::uint32_t device = 0;
  bool in_graph = false;

  /// CUPTI gives zeros where it has collected no time.
  [[nodiscard]] bool is_timed() const { return start > Nanoseconds{} && end > Nanoseconds{}; }
};

/// A record's other fields, by name and as text.
struct Description {
  /// Such as "kernel" or "runtime call".
  std::string_view type;
  /// Zero for a range, which belongs to no call.
  std::uint32_t correlation = 0;
  std::map<std::string_view, std::string> fields;
};

/// An experiment cannot go on, because CUPTI left out records or their times.
struct LostRecords : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The tag of all work that is not being timed, such as set-up. Work without any tag can then be
/// detected.
inline constexpr std::size_t untimed_tag = 0;

/// When a thread held a tag, by CUPTI's clock.
struct TaggedTime {
  std::uint64_t tag;
  Nanoseconds start;
  Nanoseconds end;
};

/// Everything that one attach delivered, valid or not.
struct ActivityLog {
  std::vector<Activity> activities;
  /// Only if they were asked for.
  std::vector<Description> descriptions;
  /// What CUPTI says it dropped, and buffers that it could not read to the end.
  std::int64_t dropped = 0;
  /// When tracing began and ended, by CUPTI's clock. All of the work ran between these times.
  Nanoseconds opened{};
  Nanoseconds closed{};

  /// A tag reaches only its own thread's calls. This gives each call of another thread the tag that
  /// was held when it began, or `untimed_tag`. The times must be in order.
  void tag_other_threads(std::span<const TaggedTime> times);
  /// Removes the kernels, copies and memsets whose call failed. CUPTI can have records of those.
  void drop_refused_work();

  /// The calls with this tag that were to queue work and failed, one for each correlation id.
  [[nodiscard]] std::vector<Activity> failed_launches(std::uint64_t tag) const;
  /// Whether a kernel or a memset of this work ran on another GPU than gputime's empty kernels did.
  /// A copy between two GPUs may be either's.
  [[nodiscard]] bool ran_elsewhere(std::span<const Activity> work) const;
  /// The NVTX ranges by their labels. One that never ended has no `end`.
  [[nodiscard]] std::map<std::string, Activity> ranges() const;
  /// The tag that each correlation id carries.
  [[nodiscard]] std::unordered_map<std::uint32_t, std::uint64_t> tags_of_calls() const;
  /// The records of one kind for each tag below `tags`, matched by correlation id. One more
  /// group, the last, has those that belong to none.
  [[nodiscard]] std::vector<std::vector<Activity>> by_tag(Activity::Kind kind,
                                                          std::size_t tags) const;
  /// The kernels, copies and memsets of each tag below `tags`; the group of `untimed_tag` is empty.
  /// Throws Unsupported if a record was lost, is invalid or has no tag, since some group
  /// would then be incomplete.
  [[nodiscard]] std::vector<std::vector<Activity>> work_by_tag(std::size_t tags) const;
};

/// From the earliest start to the latest end.
[[nodiscard]] Nanoseconds span_of(std::span<const Activity> work);

/// What lies between the kernels, copies and memsets of some work.
struct Gaps {
  /// The part of its span in which none of them ran.
  Nanoseconds total{};
  /// How many gaps there are between launches. Those within one graph's launch do not count.
  std::int64_t between_launches = 0;
  std::int64_t parts = 0;
  /// The copies and memsets among the parts.
  std::int64_t transfers = 0;
};
[[nodiscard]] Gaps gaps_in(std::vector<Activity> work);

}  // namespace gputime::cupti
