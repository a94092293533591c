#include "harness/experiments/witness_buffer.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cuda/injection.hpp"

namespace gputime {
namespace {

Span bend(Span span) {
  using namespace std::chrono_literals;
  if (injected(Fault::skewed_clocks)) {
    return {span.start + injection::skew, span.end + injection::skew, span.cycles};
  }
  if (injected(Fault::tracing_slows_kernels) && injection::state.tracing) {
    return stretched(span, 10, 6us);
  }
  return {injection::bend(Clock::gpu, span.start), injection::bend(Clock::gpu, span.end),
          span.cycles};
}

}  // namespace

Witness::Witness(std::size_t capacity, cudaStream_t stream) : stamps_(capacity), stream_(stream) {
  stamps_.fill_bytes(0, stream_);
}

std::vector<Span> Witness::take_each(unsigned count) {
  std::vector<Span> spans;
  for (const device::Stamp& stamp : stamps_.download(stream_, 0, count)) {
    if (stamp.start_ns == 0 && stamp.end_ns == 0 && stamp.cycles == 0) {
      throw std::runtime_error("a block left no witness: it had not run when its sync returned");
    }
    spans.push_back(bend({Nanoseconds{stamp.start_ns}, Nanoseconds{stamp.end_ns},
                          static_cast<std::int64_t>(stamp.cycles)}));
  }
  CUDA_CHECK(cudaMemsetAsync(stamps(), 0, count * sizeof(device::Stamp), stream_));
  CUDA_CHECK(cudaStreamSynchronize(stream_));
  return spans;
}

Span Witness::take(unsigned count) { return enclosing(take_each(count)); }

Span stretched(Span span, int percent, Nanoseconds extra) {
  constexpr int fastest_ghz = 3;
  return {span.start, span.end + span.duration() * percent / 100 + extra,
          span.cycles + span.cycles * percent / 100 + extra.count() * fastest_ghz};
}

Span enclosing(const std::vector<Span>& spans) {
  Span all{std::ranges::min(spans, {}, &Span::start).start,
           std::ranges::max(spans, {}, &Span::end).end};
  // Each SM has its own cycle counter, so only the blocks' rate carries over to the whole.
  double cycles = 0;
  double busy_ns = 0;
  for (const Span& span : spans) {
    cycles += static_cast<double>(span.cycles);
    busy_ns += static_cast<double>(span.duration().count());
  }
  all.cycles = busy_ns > 0
                   ? std::llround(cycles / busy_ns * static_cast<double>(all.duration().count()))
                   : std::ranges::max(spans, {}, &Span::cycles).cycles;
  return all;
}

}  // namespace gputime
