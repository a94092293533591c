#include <algorithm>
#include <future>
#include <utility>

#include "harness/cupti/completeness.hpp"
#include "harness/cupti/tracer.hpp"
#include "harness/experiments/driver_api.hpp"
#include "harness/experiments/launch_counter.hpp"
#include "harness/experiments/nvtx_range.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiment {

using namespace std::chrono_literals;

namespace {

using Kind = cupti::Activity::Kind;

unsigned blocks_of(std::size_t launch) { return static_cast<unsigned>(1 + launch % 7); }

/// Traces `launch_all(counter)`, which makes `count` tagged launches, and counts the records.
void trace_kernels(const RecordCounts& counts, Bench& bench, std::size_t count,
                   const auto& launch_all, Measurement& result) {
  const LaunchCounter counter(bench.stream());
  cupti::Tracer tracer;
  launch_all(counter);
  cupti::count_records(tracer.stop(), {.launches = count, .signature = blocks_of}, counts, result);
  result[counts.executed] += counter.read();
}

void launch_tagged(const LaunchCounter& counter, std::size_t first, std::size_t end,
                   cudaStream_t stream) {
  for (std::size_t launch = first; launch < end; ++launch) {
    const cupti::Tag tag(launch);
    counter.launch(blocks_of(launch), stream);
  }
}

void trace_runtime_launches(const RecordCounts& counts, Bench& bench, std::size_t count,
                            Measurement& result) {
  trace_kernels(
      counts, bench, count,
      [&](const LaunchCounter& counter) { launch_tagged(counter, 0, count, bench.stream()); },
      result);
}

void trace_driver_launches(const RecordCounts& counts, Bench& bench, std::size_t count,
                           Measurement& result) {
  const DriverFunction<decltype(cuLaunchKernel)> launch_by_driver{"cuLaunchKernel"};
  CUfunction function = driver_handle(device::count_launch);
  const auto launch_all = [&](const LaunchCounter& counter) {
    unsigned long long* address = counter.address();
    void* argument = static_cast<void*>(&address);
    for (std::size_t launch = 0; launch < count; ++launch) {
      const cupti::Tag tag(launch);
      launch_by_driver(function, blocks_of(launch), 1, 1, 1, 1, 1, 0, bench.stream(), &argument,
                       nullptr);
    }
  };
  trace_kernels(counts, bench, count, launch_all, result);
}

void trace_threads(const RecordCounts& counts, Bench& bench, std::size_t count,
                   Measurement& result) {
  constexpr std::size_t threads = 4;
  int device = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  const auto launch_all = [&](const LaunchCounter& counter) {
    std::vector<std::future<void>> running;
    running.reserve(threads);
    for (std::size_t thread = 0; thread < threads; ++thread) {
      running.push_back(std::async(std::launch::async, [&, thread] {
        CUDA_CHECK(cudaSetDevice(device));
        const Stream stream = make_stream();
        launch_tagged(counter, count * thread / threads, count * (thread + 1) / threads,
                      stream.get());
        CUDA_CHECK(cudaStreamSynchronize(stream.get()));
      }));
    }
    for (std::future<void>& each : running) {
      each.get();
    }
  };
  trace_kernels(counts, bench, count, launch_all, result);
}

void trace_reattaching(const RecordCounts& counts, Bench& bench, Measurement& result) {
  for (int cycle = 0; cycle < bench.by_level(4, 40); ++cycle) {
    if (cycle % 2 == 1) {
      cupti::finalize();
    }
    trace_runtime_launches(counts, bench, 500, result);
  }
}

/// Transfer n writes the start of cell n, so the cells show which transfers really ran.
void trace_transfers(const RecordCounts& counts, Bench& bench, Kind kind, std::size_t count,
                     Measurement& result) {
  constexpr std::size_t cell_bytes = 64;
  constexpr int mark = 0x5a;
  const auto bytes_of = [](std::size_t transfer) { return 4 * (1 + transfer % 13); };
  const DeviceArray<std::uint8_t> source(cell_bytes);
  const DeviceArray<std::uint8_t> cells(count * cell_bytes);
  source.fill_bytes(mark, bench.stream());
  cells.fill_bytes(0, bench.stream());
  bench.sync();

  cupti::Tracer tracer({.transfers = true});
  for (std::size_t transfer = 0; transfer < count; ++transfer) {
    const cupti::Tag tag(transfer);
    std::uint8_t* const cell = cells.data() + transfer * cell_bytes;
    if (kind == Kind::copy) {
      CUDA_CHECK(cudaMemcpyAsync(cell, source.data(), bytes_of(transfer), cudaMemcpyDeviceToDevice,
                                 bench.stream()));
    } else {
      CUDA_CHECK(cudaMemsetAsync(cell, mark, bytes_of(transfer), bench.stream()));
    }
  }
  cupti::count_records(tracer.stop(), {.kind = kind, .launches = count, .signature = bytes_of},
                       counts, result);

  const auto written = cells.download(bench.stream());
  std::int64_t& executed = result[counts.executed];
  for (std::size_t transfer = 0; transfer < count; ++transfer) {
    const auto cell = std::span{written}.subspan(transfer * cell_bytes, cell_bytes);
    executed += std::cmp_equal(std::ranges::count(cell, mark), bytes_of(transfer)) ? 1 : 0;
  }
}

}  // namespace

void run(const TraceCompleteness& declared, Bench& bench, Measurement& result) {
  const RecordCounts& counts = declared.counts;
  const std::size_t count = bench.by_level(2000, 20'000);
  switch (declared.work) {
    case CountedWork::kernels:
      trace_runtime_launches(counts, bench, 5 * count, result);
      break;
    case CountedWork::soak:
      trace_runtime_launches(counts, bench, soak_launches, result);
      break;
    case CountedWork::driver_launches:
      trace_driver_launches(counts, bench, count, result);
      break;
    case CountedWork::threads:
      trace_threads(counts, bench, count, result);
      break;
    case CountedWork::reattach:
      trace_reattaching(counts, bench, result);
      break;
    case CountedWork::copies:
      trace_transfers(counts, bench, Kind::copy, count, result);
      break;
    case CountedWork::memsets:
      trace_transfers(counts, bench, Kind::memset, count, result);
      break;
  }
}

void run(const NvtxRanges& declared, Bench& bench, Measurement& result) {
  const std::size_t passes = bench.by_level(350, 3500);
  const LaunchCounter counter(bench.stream());
  cupti::Tracer tracer({.ranges = true});
  for (std::size_t pass = 0; pass < passes; ++pass) {
    const cupti::Tag tag(pass);
    {
      const NvtxRange outer(cupti::RangePass::outer(pass));
      counter.launch(1, bench.stream());
      {
        const NvtxRange inner(cupti::RangePass::inner(pass));
        counter.launch(2, bench.stream());
      }
      counter.launch(3, bench.stream());
    }
    counter.launch(4, bench.stream());
  }
  for (int batch = 0; batch < 31; ++batch) {
    result.add(declared.cost, host_time_each(20, [] { const NvtxRange range("cost"); }));
  }
  cupti::count_flawed_ranges(tracer.stop(), passes, result);
}

}  // namespace gputime::experiment
