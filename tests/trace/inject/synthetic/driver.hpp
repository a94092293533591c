#pragma once

/// What the CUDA driver does towards a profiler, with synthetic figures.
namespace gputime::synthetic {

/// Loads the injected library as cuInit does, and makes a context.
void initialize();
/// `void scale<float>(float*)`, for 5,000 ns, with a grid of 2x3x4, blocks of 32x5x6 and 40
/// registers. A serial record has 41.
void launch();
/// To the device for 100 ns, to a peer for 200 ns, and a memset for 300 ns.
void transfer();
/// 1,000 bytes of device memory, which are never released.
void allocate();
/// 200 bytes from a pool that grows to 4,096, and pinned memory on the host.
void use_pool();
/// One record for each source of a cost. They take 1, 2, 3 and 4 ms.
void incur_costs();
void reset();
void start_profiler();
void stop_profiler();
void fail_fatally();

}  // namespace gputime::synthetic
