#pragma once

#include <string>

#include "core/comparison.hpp"
#include "core/record.hpp"

namespace gputime::comparing {

/// What is known of one cost on a family of GPUs, from families.json. Spreads are standard
/// deviations, as shares of the cost.
struct Sensitivity {
  /// Healthy sittings can differ by this much, so no amount of evidence makes a smaller rise count.
  Threshold threshold;
  /// Between processes, between sittings, and between two cards of one model, with their hosts.
  double spread = 0;
  double drift = 0;
  double between_cards = 0;
  /// If the host work takes 1% longer, the cost rises by `follows_host` percent. Between hosts that
  /// number has a deviation of `host_doubt`.
  double follows_host = 0;
  double host_doubt = 0;
  /// Other tenants of the host's memory move all costs with this together, unseen by the host work.
  /// Their joint change counts as further drift, up to this.
  double shared_drift = 0;
  /// Of the SM clock that a process reads off this kernel.
  double clock_spread = 0;
  /// If positive, a rise beyond the threshold and this is never `same`, however coarse the times.
  double noise_ns = 0;
  /// The kernel takes the same number of cycles at any SM clock.
  bool follows_sm_clock = false;
  std::string reason;
};

/// A GPU of an unknown family starts from the first one's figures. Its own processes then show
/// whether it is noisier.
[[nodiscard]] const Sensitivity& sensitivity_of(const std::string& cost, const Gpu& gpu = {});
/// Null if the cost has no entry.
[[nodiscard]] const Sensitivity* find_sensitivity(const std::string& cost, const Gpu& gpu);

}  // namespace gputime::comparing
