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
  const std::vector<CopyRow>& rows = profile.tables.copies;
  Finding* const finding =
      rows.empty() ? nullptr : add_whole_part(profile, "copies", AccountPart::copying, found);
  if (finding == nullptr) {
    return;
  }
  // Copies and memsets within a GPU are its own work, as kernels are.
  TraceTime with_host{};
  const auto add = [&](const Call& call, const TimeInterval& time) {
    const GpuWork& copy = profile.process->work.at(call.first_work);
    with_host += involves_host(profile.name(copy)) ? time.length() : TraceTime{};
  };
  profile.each_idle(AccountPart::copying, add, profile.account.extent());
  finding->warning = finding->warning && with_host > finding->explained / 2;
  finding
      ->says("The GPU only copies for {}, with no kernel running.",
             time_and_share_of_whole(profile, finding->explained))
      .advises(remedy_for(profile, rows.front()));
  for (const CopyRow& row : std::views::take(rows, 3)) {
    const std::string_view memory = memory_name(row.host_memory);
    finding->shows("{}{} moved {} in {}, at {}.", profile.name(row),
                   memory.empty() ? "" : fmt::format(" with {} memory", memory),
                   format_bytes(row.bytes), row.total, format_rate(row));
  }
  finding->evidence += code_of(profile, AccountPart::copying);
}

}  // namespace gputime::trace
