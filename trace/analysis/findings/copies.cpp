#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

bool involves_host(std::string_view copy) { return copies_from_host(copy) || copies_to_host(copy); }

std::string_view remedy_for(const Profile& profile, const CopyRow& largest) {
  // A shorter copy spends most of its time on starting.
  constexpr double short_copy_bytes = 64 << 10;
  if (largest.count >= many_gaps &&
      largest.bytes < short_copy_bytes * static_cast<double>(largest.count)) {
    return "Join these small copies into fewer and larger ones.";
  }
  if (!involves_host(profile.name(largest))) {
    return "Work in place, or run these on another stream beside the kernels.";
  }
  return largest.host_memory == CopyMemory::pageable
             ? "Copy from and to pinned memory, and reuse it: pageable memory is staged, and fresh "
               "pages also fault."
             : "Copy less, or copy on another stream while kernels run.";
}

}  // namespace

void find_copies(const Profile& profile, std::vector<Finding>& found) {
  std::optional<Finding> finding = whole_finding_of(profile, "copies", AccountPart::copying);
  const std::vector<CopyRow>& rows = profile.tables.copies;
  if (!finding || rows.empty()) {
    return;
  }
  // Copies and memsets within a GPU are its own work, as kernels are.
  TraceTime with_host{};
  profile.account.each_within(
      profile.account.extent(), [&](const AccountEntry& entry, const TimeInterval& time) {
        const Call* const call = profile.process->call_of(entry);
        if (entry.part == AccountPart::copying && call != nullptr &&
            involves_host(profile.name(profile.process->work.at(call->first_work)))) {
          with_host += time.length();
        }
      });
  finding->warning = finding->warning && with_host > finding->explained / 2;
  finding->headline = fmt::format("The GPU only copies for {}, with no kernel running.",
                                  time_and_share_of_whole(profile, finding->explained));
  const auto sentences = mapped(std::views::take(rows, 3), [&](const CopyRow& row) {
    const std::string_view memory = memory_name(row.host_memory);
    return fmt::format("{}{} moved {} in {}, at {}.", profile.name(row),
                       memory.empty() ? "" : fmt::format(" with {} memory", memory),
                       format_bytes(row.bytes), format_time(row.total), format_rate(row));
  });
  finding->evidence = fmt::format("{}{}", fmt::join(sentences, " "),
                                  code_of(profile, idle_by_code(profile, AccountPart::copying)));
  finding->remedy = remedy_for(profile, rows.front());
  found.push_back(*finding);
}

}  // namespace gputime::trace
