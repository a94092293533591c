#pragma once

#include <functional>
#include <vector>

#include "core/experiments.hpp"
#include "harness/experiments/bench.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime {

/// Takes a sample of some rows of the cost table, and leaves the GPU idle.
struct Probe {
  std::function<void()> take;
  /// A slow probe has a turn only in every nth round.
  int every = 1;
  /// False if making the probe has already run its code.
  bool needs_warm_up = true;
};
using Probes = std::vector<Probe>;

/// The one loop that samples the cost table. Rows take turns over many rounds and cores, so that
/// they all meet the same host.
class CostSampler {
 public:
  CostSampler(Bench& bench, Measurement& result) : bench_(&bench), result_(&result) {}

  [[nodiscard]] Bench& bench() const { return *bench_; }

  /// A round whose samples are not kept comes first.
  void run(Probes probes, int rounds, const Series& host_work);

  /// Keeps the time of the row's number of calls.
  void keep(CostId id, Nanoseconds time);
  /// Times the row's number of calls. `call` may take the number of the call.
  void time(CostId id, const auto& call) {
    keep(id, host_time([&] {
           for (int number = 0; number < id.row->calls; ++number) {
             if constexpr (requires { call(number); }) {
               call(number);
             } else {
               call();
             }
           }
         }));
  }
  /// For a call that can be repeated. An untimed one brings its code into this core's caches.
  [[nodiscard]] Probe repeating(CostId id, const auto& call) {
    return {[=, this] {
      call();
      time(id, call);
      bench_->sync();
    }};
  }
  /// Times `make`, and then the release of what it returned.
  [[nodiscard]] Probe owning(CostId making, CostId releasing, auto make, int every = 1) {
    return {[=, this] {
              if (making.row->calls > 1) {
                static_cast<void>(make());
              }
              std::vector<decltype(make())> made(making.row->calls);
              time(making, [&](int number) { made[number] = make(); });
              time(releasing, [&](int number) { made[number].reset(); });
              bench_->sync();
            },
            every};
  }
  /// The GPU's time for what `queue` puts in the stream.
  [[nodiscard]] Probe on_gpu(CostId id, const Launch& queue, int every = 1);

 private:
  Bench* bench_;
  Measurement* result_;
  bool is_warm_ = false;
};

Probes query_probes(CostSampler& sampler);
Probes allocation_probes(CostSampler& sampler);
Probes stream_probes(CostSampler& sampler);
Probes copy_probes(CostSampler& sampler);
Probes launch_probes(CostSampler& sampler);
Probes graph_probes(CostSampler& sampler);
Probes module_probes(CostSampler& sampler);
Probes worn_probes(CostSampler& sampler);

}  // namespace gputime
