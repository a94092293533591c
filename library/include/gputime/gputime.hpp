#pragma once

// Times your own GPU work. C++17, for host code in .cpp and .cu files.
//
//   std::cout << gputime::measure([&](cudaStream_t stream) {
//     kernel<<<blocks, threads, 0, stream>>>(data);
//   });

#include <filesystem>
#include <functional>
#include <iosfwd>

#include "gputime/ranking.hpp"
#include "gputime/score_card.hpp"
#include "gputime/timings.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): a cudaStream_t points to one.

namespace gputime {

/// Queues work on the stream and returns. It may launch from other threads, if it waits for them.
using Work = std::function<void(CUstream_st* stream)>;

/// Times the work and returns how long one call takes. It may call the work any number of times, on
/// any stream, and in a graph's capture. It must not use the work after it has returned.
using WorkTimer = std::function<double(const Work& work)>;

/// The options of C and Python and the manual's table are generated from this, by scripts/options.
/// Later releases add fields only at the end.
struct Options {  // NOLINT(clang-analyzer-optin.performance.Padding)
  /// The title of the table. `gputime compare` also pairs records by this name.
  std::string name = "kernel";
  /// The methods to use. If this is empty, all six are used.
  std::vector<Method> methods;
  /// `flushed` pushes out persisting lines and reads twice the L2's size before each sample of the
  /// GPU's time. Reading leaves no dirty lines for the work to write back.
  Cache cache = Cache::warm;
  /// Runs and finishes before every call of the work, and before the flush. It is not timed.
  Work set_up;
  /// Sampling stops once the typical reading is known to this share of itself, or to 0.1 µs or one
  /// step of the clock. The loop stops at twice this share.
  double precision = 0.01;
  /// At least 9. Each batch doubles the number of samples. In a ranking these count rounds.
  int min_samples = 31;
  /// At most 100,000.
  int max_samples = 1000;
  /// The limit for each method, and for the loop. It overrides `min_samples`, but an interval needs
  /// nine samples, so those are always taken.
  Microseconds time_limit = std::chrono::seconds{1};
  /// Whether CUPTI traces one call to see what it launches. Without that the answer comes sooner,
  /// with fewer notices and a wider uncertainty.
  bool inspect = true;
  /// The stream that the work is given. Without one, C and C++ use a stream of gputime's own, and
  /// Python the framework's current one.
  std::optional<CUstream_st*> stream;
  /// `burst` times the work on a rested GPU, and `sustained` once its own load has settled the
  /// clock.
  Regime regime = Regime::burst;
  /// What one call moves, for a rate.
  double bytes = 0;
  /// What one call computes, for a rate.
  double operations = 0;
  /// Tries `events_gated`, `cupti_concurrent` and `host_synced`, as far as `methods` allows, and
  /// stops at the first that gives a time. `rank` always does, and Python unless given `methods`.
  bool until_timed = false;
  /// For `rank`: two GPU times that differ by at most this share, or by 50 ns, are the same.
  double margin = 0.005;
  /// For `rank`: the time that decides, `gpu` or `loop`. By default both count.
  std::optional<Time> by;
  /// Whether to time the work in a back-to-back loop too.
  bool loop = true;
  /// For `measure`: calls the work exactly this often, whatever the readings show, as a collective
  /// needs on every rank. At least 40. It replaces the limits on samples and time.
  std::optional<int> calls;
  /// For `measure`: puts an early answer before a narrow interval, as `do_bench` does. Long work
  /// then gets as few as two samples, and rests only within `time_limit`.
  bool hurry = false;
};

struct Candidate {
  std::string name;
  Work work;
};

#pragma GCC visibility push(default)

/// Calls `work` many times on the current device, which should be idle. Calls from several threads
/// take turns. Throws std::invalid_argument for bad options, work on another device, or a call from
/// within the work after its first call, and std::runtime_error if CUDA fails. Exceptions from
/// `work` are rethrown.
[[nodiscard]] Timings measure(const Work& work, const Options& options = {});

/// Times 2 to 64 candidates in rounds, until every pair has a verdict or a limit is reached.
/// `min_samples` and `max_samples` count rounds. Throws as `measure` does.
[[nodiscard]] Ranking rank(const std::vector<Candidate>& candidates, const Options& options = {});

/// Tests a timer on work of known duration, on the current device, which should be idle. A timer
/// may refuse work by throwing a std::exception. Throws std::invalid_argument for bad options, and
/// std::runtime_error if there is no usable GPU.
[[nodiscard]] ScoreCard audit(const WorkTimer& timer, const AuditOptions& options = {});

/// A table with a histogram for each method, the notices, and the work's two times.
std::ostream& operator<<(std::ostream& out, const Timings& timings);
/// The candidates in their order, with each one's ratio to the fastest.
std::ostream& operator<<(std::ostream& out, const Ranking& ranking);
/// What the timer measures, its answers, and the checks that it did not pass.
std::ostream& operator<<(std::ostream& out, const ScoreCard& card);

/// Writes a record for `gputime report` and `gputime compare` into the folder, under a new name,
/// and returns its path. Throws std::runtime_error.
std::filesystem::path save(const Timings& timings, const std::filesystem::path& folder);
std::filesystem::path save(const Ranking& ranking, const std::filesystem::path& folder);
std::filesystem::path save(const ScoreCard& card, const std::filesystem::path& folder);

#pragma GCC visibility pop

}  // namespace gputime
