#include "trace/analysis/findings/finders.hpp"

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

TraceTime time_where(const Profile& profile, AccountPart part,
                     const std::function<bool(const Call&)>& holds) {
  TraceTime total{};
  profile.each_idle(part, [&](const Call* call, const TimeInterval& time) {
    total += call != nullptr && holds(*call) ? time.length() : TraceTime{};
  });
  return total;
}

}  // namespace gputime::trace
