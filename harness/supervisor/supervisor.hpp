#pragma once

#include <climits>
#include <filesystem>
#include <functional>
#include <string_view>

#include "core/environment.hpp"
#include "harness/supervisor/plan.hpp"
#include "harness/supervisor/protocol.hpp"

namespace gputime {

/// Starts workers and watches them. Whatever a worker does, each call returns within its time
/// limits.
struct Supervisor {
  using Progress = std::function<void(std::string_view step, int done, int total)>;

  /// By default, the one that was built or installed with this program.
  std::filesystem::path worker = variable_or("GPUTIME_WORKER", program_folder() / "gputime-worker");
  /// The worker's first arguments, before the supervisor's own.
  std::vector<std::string> worker_arguments;
  /// After so many hangs, the rest of a GPU's experiments are not tried.
  int most_hangs = INT_MAX;
  /// For all of one GPU's workers together.
  Nanoseconds run_limit = default_time_limit(Level::full);
  /// For one experiment, or a worker's start or end.
  Nanoseconds step_limit = std::chrono::minutes{1};
  Progress progress;
  /// Called when the first worker reports a crowded GPU before it measures. True ends the run.
  std::function<bool(const Record&)> is_busy;
  /// Asked after each set of rounds. Without it there are no further rounds.
  Steering undecided;

  /// A probe that crashes or hangs gives no devices, and says so in `cuda_problem`.
  [[nodiscard]] Inventory probe() const;

  /// A record with an entry for every experiment in each of its rounds: its samples, or why there
  /// are none. The caller adds the selection and the catalogue's version.
  [[nodiscard]] Record measure(const Request& request, const Inventory& inventory,
                               const Gpu& gpu) const;
};

/// The GPUs that `choice` names: an index, a UUID or the start of one, or all if it is empty.
/// Throws InputError if it names none, or more than one.
[[nodiscard]] std::vector<Gpu> choose_gpus(const Inventory& inventory, std::string_view choice);

/// Whether the machine has no NVIDIA device or driver at all, as opposed to a broken one.
[[nodiscard]] bool nothing_to_test(const Inventory& inventory);

}  // namespace gputime
