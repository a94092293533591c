#include "harness/experiments/relay_race.hpp"

#include <fmt/format.h>

#include <span>

#include "harness/experiments/driver_api.hpp"
#include "harness/methods/clock_reads.hpp"
#include "kernels/cuda/graphs.hpp"

namespace gputime::experiment {
namespace {

using Leg = RelayRace::Leg;
using Words = std::span<std::uint32_t>;

constexpr Nanoseconds leg_duration = 100us;
constexpr std::size_t few_words = small_transfer_bytes / sizeof(std::uint32_t);
constexpr int set_byte = 0x5a;
constexpr std::uint32_t set_word = 0x5a5a5a5a;

device::Ends ends_of(Words words) { return {&words.front(), &words.back()}; }

/// The three buffers. The two on the device have one size, and the host's is no larger.
struct Track {
  const TransferBuffers* buffers;
  Words host{buffers->host.get(), buffers->host_words};
  Words source{buffers->source.data(), buffers->source.size()};
  Words target{buffers->target.data(), buffers->target.size()};
};

Leg copy_leg(cudaStream_t stream, Words from, Words to, cudaMemcpyKind kind) {
  const std::size_t words = std::min(from.size(), to.size());
  return {stream, ends_of(from.first(words)), ends_of(to.first(words)), [=] {
            CUDA_CHECK(cudaMemcpyAsync(to.data(), from.data(), from.first(words).size_bytes(), kind,
                                       stream));
          }};
}

Leg memset_leg(cudaStream_t stream, Words words, bool by_words) {
  const DriverFunction<decltype(cuMemsetD32Async)> set_words{"cuMemsetD32Async"};
  const auto queue = [=] {
    if (by_words) {
      set_words(reinterpret_cast<CUdeviceptr>(words.data()), set_word, words.size(), stream);
    } else {
      CUDA_CHECK(cudaMemsetAsync(words.data(), set_byte, words.size_bytes(), stream));
    }
  };
  return {stream, ends_of(words), ends_of(words), queue, true, true};
}

/// The copy saves the ticket, the memset overwrites the original, and the kernel reads both.
Leg graph_leg(cudaStream_t stream, const Track& track) {
  const device::Ends result = ends_of(track.target.first(2));
  const std::shared_ptr graph = capture([&](cudaStream_t captured) {
    copy_leg(captured, track.source, track.target, cudaMemcpyDeviceToDevice).queue();
    memset_leg(captured, track.source, false).queue();
    launch_kernel(device::relay, {}, captured, {&track.target.back(), &track.source.back()}, result,
                  leg_duration.count());
  });
  return {.stream = stream,
          .from = ends_of(track.source),
          .to = result,
          .queue = [=] { CUDA_CHECK(cudaGraphLaunch(graph.get(), stream)); },
          .sets_last = true};
}

void relay_on_host(void* data) {
  const Words words{static_cast<std::uint32_t*>(data), 2};
  const std::uint32_t ticket = words.front();
  busy_wait(leg_duration);
  words.back() = ticket;
}

Leg host_leg(cudaStream_t stream, Words host, bool as_callback) {
  const auto queue = [=] {
    if (as_callback) {
      CUDA_CHECK(cudaStreamAddCallback(
          stream, [](cudaStream_t, cudaError_t, void* data) { relay_on_host(data); }, host.data(),
          0));
    } else {
      CUDA_CHECK(cudaLaunchHostFunc(stream, relay_on_host, host.data()));
    }
  };
  return {stream, ends_of(host.first(1)), ends_of(host.subspan(1, 1)), queue};
}

/// The relay kernel's launch, by each API.
struct RelayLaunch {
  device::Ends from;
  device::Ends to;
  std::uint64_t duration_ns = leg_duration.count();

  void by_runtime(cudaStream_t stream) const {
    launch_kernel(device::relay, {}, stream, from, to, duration_ns);
  }
  void extended(cudaStream_t stream, bool as_cluster) const {
    cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {.x = 2, .y = 1, .z = 1};
    launch_extended(device::relay,
                    {.gridDim = {2},
                     .blockDim = {1},
                     .stream = stream,
                     .attrs = &cluster,
                     .numAttrs = as_cluster ? 1U : 0U},
                    from, to, duration_ns);
  }
  [[nodiscard]] std::array<void*, 3> arguments() { return {&from, &to, &duration_ns}; }
};

Launch by_driver(RelayLaunch relay, const char* symbol, cudaStream_t stream) {
  return [=, launch = DriverFunction<decltype(cuLaunchKernel)>{symbol},
          function = driver_handle(device::relay)]() mutable {
    launch(function, 1, 1, 1, 1, 1, 1, 0, stream, relay.arguments().data(), nullptr);
  };
}

Launch forked_and_joined(const RelayLaunch& relay, cudaStream_t stream) {
  return [=, side = std::shared_ptr{make_stream()},
          event = std::shared_ptr{make_event(cudaEventDisableTiming)}] {
    const auto order = [&](cudaStream_t earlier, cudaStream_t later) {
      CUDA_CHECK(cudaEventRecord(event.get(), earlier));
      CUDA_CHECK(cudaStreamWaitEvent(later, event.get()));
    };
    order(stream, side.get());
    relay.by_runtime(side.get());
    order(side.get(), stream);
  };
}

Leg make_leg(QueueCall call, cudaStream_t stream, const Track& track) {
  RelayLaunch relay{ends_of(track.source), ends_of(track.target)};
  const auto kernel_leg = [&](cudaStream_t on, Launch queue) {
    return Leg{on, relay.from, relay.to, std::move(queue)};
  };
  switch (call) {
    case QueueCall::runtime_launch:
      return kernel_leg(stream, [=] { relay.by_runtime(stream); });
    case QueueCall::driver_launch:
      return kernel_leg(stream, by_driver(relay, "cuLaunchKernel", stream));
    case QueueCall::extended_launch:
      return kernel_leg(stream, [=] { relay.extended(stream, false); });
    case QueueCall::cooperative_launch:
      return kernel_leg(stream, [=]() mutable {
        CUDA_CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(device::relay), {1},
                                               {1}, relay.arguments().data(), 0, stream));
      });
    case QueueCall::cluster_launch:
      require_hopper("clusters");
      return kernel_leg(stream, [=] { relay.extended(stream, true); });
    case QueueCall::legacy_stream:
      return kernel_leg(cudaStreamLegacy, [=] { relay.by_runtime(nullptr); });
    case QueueCall::per_thread_stream:
      // What a launch on stream 0 calls in a program built with --default-stream per-thread.
      return kernel_leg(cudaStreamPerThread, by_driver(relay, "cuLaunchKernel_ptsz", nullptr));
    case QueueCall::legacy_barrier: {
      const std::shared_ptr blocking = make_stream(cudaStreamDefault);
      return kernel_leg(blocking.get(), [relay, blocking] { relay.by_runtime(nullptr); });
    }
    case QueueCall::stream_wait:
      return kernel_leg(stream, forked_and_joined(relay, stream));
    case QueueCall::graph:
      return graph_leg(stream, track);
    case QueueCall::copy_to_device:
      return copy_leg(stream, track.host, track.target, cudaMemcpyHostToDevice);
    case QueueCall::copy_to_host:
      return copy_leg(stream, track.source, track.host, cudaMemcpyDeviceToHost);
    case QueueCall::copy_on_device:
      return copy_leg(stream, track.source, track.target, cudaMemcpyDeviceToDevice);
    case QueueCall::inferred_copy:
      return copy_leg(stream, track.host, track.target, cudaMemcpyDefault);
    case QueueCall::small_copy:
      return copy_leg(stream, track.host.first(few_words), track.target, cudaMemcpyHostToDevice);
    case QueueCall::small_memset:
      return memset_leg(stream, track.source.first(few_words), false);
    case QueueCall::memset:
    case QueueCall::word_memset:
      return memset_leg(stream, track.source, call == QueueCall::word_memset);
    case QueueCall::host_function:
    case QueueCall::stream_callback:
      break;
  }
  return host_leg(stream, track.host, call == QueueCall::stream_callback);
}

}  // namespace

RelayRace::RelayRace(QueueCall call, Bench& bench)
    : leg_(make_leg(call, bench.stream(), {&bench.transfer_buffers()})),
      hold_(wakes_a_thread(call) ? 300us : 30us) {
  // Loading a kernel can wait for the device, and so for the sender.
  attributes_of(device::relay);
  attributes_of(device::receive);
}

RelayRace::Lap RelayRace::run(const std::function<void(const Launch&)>& around) {
  constexpr Nanoseconds deadline = 2ms;
  const std::uint32_t ticket = ++last_ticket;
  const Nanoseconds queuing = host_time([&] {
    launch_kernel(device::send, {}, leg_.stream, baton_.get(), leg_.from, ticket, deadline.count());
    around(leg_.queue);
    launch_kernel(device::receive, {}, leg_.stream, baton_.get(), leg_.to);
  });
  busy_wait(hold_);
  baton_->released = ticket;
  CUDA_CHECK(cudaDeviceSynchronize());

  Lap lap{queuing, Nanoseconds{baton_->received_ns} - Nanoseconds{baton_->sent_ns}};
  const std::array<std::uint32_t, 2> found{baton_->received_first, baton_->received_last};
  const std::array expected{leg_.sets_first ? set_word : ticket,
                            leg_.sets_last ? set_word : ticket};
  if (found != expected) {
    lap.disorder = fmt::format("the next kernel read {:#x} and {:#x}, not {:#x} and {:#x}",
                               found[0], found[1], expected[0], expected[1]);
  }
  return lap;
}

}  // namespace gputime::experiment
