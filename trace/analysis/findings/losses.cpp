#include "trace/analysis/findings/losses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "trace/analysis/trace_phrases.hpp"

namespace gputime::trace {
namespace {

/// The parts that the program's host code can shorten.
constexpr std::array host_losses{AccountPart::copying,     AccountPart::loading,
                                 AccountPart::allocating,  AccountPart::launching,
                                 AccountPart::syncing,     AccountPart::other_calls,
                                 AccountPart::outside_cuda};

}  // namespace

bool is_large(const Profile& profile, AccountPart part) {
  const PartTimes& steady = profile.account.steady;
  const auto time_of = [&](AccountPart each) { return steady[each]; };
  const bool kept_gpu_busy = total_of(host_losses, time_of) < steady.total() / 5;
  const AccountPart largest = std::ranges::max(host_losses, {}, time_of);
  return significant(steady[part], profile) ||
         (part == largest && steady[part] >= lasting && !kept_gpu_busy);
}

bool is_large_or_dwarfs_work(const Profile& profile, AccountPart part) {
  // Every framework loads its code and its weights before the first step. That is worth a finding
  // only if it takes three times as long as all the steps.
  const TimeAccount& account = profile.account;
  const TraceTime once = account.whole[part] - account.steady[part];
  return is_large(profile, part) || once > std::max(3 * account.steady.total(), noticeable);
}

std::optional<Finding> whole_finding_of(const Profile& profile, std::string_view id,
                                        AccountPart part) {
  const TraceTime time = profile.account.whole[part];
  const bool large = is_large_or_dwarfs_work(profile, part);
  if (!large && !significant(time, profile.account.whole.total())) {
    return std::nullopt;
  }
  return Finding{.id = id, .warning = large && time >= lasting, .explained = time, .part = part};
}

std::optional<Finding> idle_finding(const Profile& profile, std::string_view id, AccountPart part,
                                    std::string_view why) {
  if (!is_large(profile, part)) {
    return std::nullopt;
  }
  const TraceTime time = profile.account.steady[part];
  const std::string headline =
      fmt::format("The GPU is idle for {} {}.", time_and_share(profile, time), why);
  return Finding{
      .id = id, .warning = time >= lasting, .explained = time, .headline = headline, .part = part};
}

std::string time_and_share_of_whole(const Profile& profile, TraceTime time) {
  return fmt::format("{} ({} of the traced time)", format_time(time),
                     percent(time, profile.account.whole.total()));
}

std::string time_and_share(const Profile& profile, TraceTime time) {
  const TraceTime steady = profile.account.steady.total();
  return steady < profile.account.whole.total()
             ? fmt::format("{} ({} of the time after start-up)", format_time(time),
                           percent(time, steady))
             : time_and_share_of_whole(profile, time);
}

std::string itemised(const Profile& profile, const std::vector<FunctionShare>& shares) {
  constexpr std::size_t most = 3;
  std::vector<std::string> items;
  for (const FunctionShare& share : std::views::take(shares, most)) {
    items.push_back(fmt::format("{} at {} of {}", format_time(share.time),
                                counted(share.calls, "call"), profile.name(share)));
  }
  return fmt::format("{}", fmt::join(items, "; "));
}

}  // namespace gputime::trace
