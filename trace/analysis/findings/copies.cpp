#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

bool involves_host(std::string_view copy) { return copies_from_host(copy) || copies_to_host(copy); }

std::string_view remedy_for(const Profile& profile, const CopyRow& largest) {
  if (!involves_host(profile.name(largest))) {
    return "Work in place, or run these copies on another stream beside the kernels.";
  }
  return largest.host_memory == CopyMemory::pinned
             ? "Copy less, or copy on another stream while kernels run."
             : "Copy from and to pinned memory, and reuse it: pageable memory is staged, and fresh "
               "pages also fault. Then copy on another stream while kernels run.";
}

}  // namespace

std::vector<Finding> find_copies(const Profile& profile) {
  constexpr std::size_t most_rows = 3;
  std::optional<Finding> finding = whole_finding_of(profile, "copies", AccountPart::copying);
  const std::vector<CopyRow>& rows = profile.tables.copies;
  if (!finding || rows.empty()) {
    return {};
  }
  // Copies and memsets within a GPU are its own work, as kernels are.
  TraceTime with_host{};
  profile.account.each_within(profile.account.extent(), [&](const AccountEntry& entry,
                                                            const TimeInterval& time) {
    if (entry.part == AccountPart::copying && entry.call != GpuWork::no_call) {
      const Call& call = profile.process->calls[entry.call];
      with_host += profile.role(call) == CallRole::copy &&
                           involves_host(profile.name(profile.process->work.at(call.first_work)))
                       ? time.length()
                       : TraceTime{};
    }
  });
  finding->warning = finding->warning && with_host > finding->explained / 2;
  finding->headline = fmt::format("The GPU only copies for {}, with no kernel running.",
                                  time_and_share_of_whole(profile, finding->explained));
  std::vector<std::string> sentences;
  for (const CopyRow& row : std::views::take(rows, most_rows)) {
    const std::string_view memory = memory_name(row.host_memory);
    sentences.push_back(fmt::format("{}{} moved {} in {}, at {}.", profile.name(row),
                                    memory.empty() ? "" : fmt::format(" with {} memory", memory),
                                    format_bytes(row.bytes), format_time(row.total),
                                    format_rate(row)));
  }
  finding->evidence = fmt::format("{}", fmt::join(sentences, " "));
  finding->remedy = remedy_for(profile, rows.front());
  return {*finding};
}

}  // namespace gputime::trace
