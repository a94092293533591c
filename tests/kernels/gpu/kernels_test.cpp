// Each witness here has just the room that its kernel asks for, so that an overrun shows.

#include "core/kernel.hpp"
#include "harness/experiments/experiment_registry.hpp"
#include "harness/experiments/launch_counter.hpp"
#include "tests/support/on_gpu.hpp"

namespace gputime::test {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds pause = 20us;

std::vector<Kernel> all_kernels() {
  std::vector<Kernel> all{canonical_kernels.begin(), canonical_kernels.end()};
  all.push_back(ptx_only_kernel);
  return all;
}

class Canonical : public OnGpu, public testing::WithParamInterface<Kernel> {};

TEST_P(Canonical, GivesItsOutputWithAndWithoutAWitness) {
  const Bench bench(Level::quick, 1);
  Sizing sizing = bench.sizing();
  // A sanitizer takes minutes over the full sizes.
  sizing.budget_bytes = std::size_t{64} << 20U;
  const auto workload = make_workload(GetParam(), sizing);
  WitnessBuffer witness(workload.stamp_count, bench.stream());
  for (device::Stamp* stamps : std::to_array<device::Stamp*>({nullptr, witness.stamps()})) {
    workload.poison(bench.stream());
    workload.launch(bench.stream(), stamps);
    EXPECT_NO_THROW(workload.verify(bench.stream()));
  }
  EXPECT_GE(witness.take(workload.stamp_count).duration(), 0ns);
}

INSTANTIATE_TEST_SUITE_P(Every, Canonical, testing::ValuesIn(all_kernels()),
                         [](const auto& each) { return std::string{each.param.name}; });

using Probes = OnGpu;

TEST_F(Probes, ThoseThatWaitTakeTheirTime) {
  const Stream stream = make_stream();
  WitnessBuffer witness(1, stream.get());
  launch_kernel(device::delay, {}, stream.get(), pause.count(), witness.stamps());
  EXPECT_GE(witness.take().duration(), pause);

  const Pinned<device::Beacon> flags;
  launch_kernel(device::beacon, {}, stream.get(), flags.get(), pause.count(), witness.stamps());
  EXPECT_GE(witness.take().duration(), pause);
  EXPECT_TRUE(flags->started == 1 && flags->finished == 1);

  const DeviceArray<device::Watch> watched(1);
  launch_kernel(device::watch, {}, stream.get(), pause.count(), watched.data());
  EXPECT_GE(Nanoseconds{watched.download(stream.get()).front().elapsed_ns}, pause / 2);
}

TEST_F(Probes, ThoseThatWaitForTheHostGiveUp) {
  const Pinned<device::GateFlags> flags;
  flags->released = 1;
  const Pinned<device::Mailbox> mailbox;
  mailbox->ping = 1;
  for (const std::uint32_t ticket : {1U, 2U}) {
    launch_kernel(device::gate, {}, nullptr, flags.get(), ticket, pause.count());
    launch_kernel(device::answer_pings, {}, nullptr, mailbox.get(), ticket, pause.count());
    CUDA_CHECK(cudaDeviceSynchronize());
    EXPECT_EQ(flags->expired == ticket, ticket == 2);
    EXPECT_EQ(mailbox->has_answered(ticket), ticket == 1);
  }
}

TEST_F(Probes, AnAnswerIsToldFromTheOneBeforeWithoutBeingErased) {
  const Pinned<device::Mailbox> mailbox;
  EXPECT_FALSE(mailbox->has_answered(1));
  for (const std::uint32_t ping : {1U, 2U, 3U}) {
    const Nanoseconds before{mailbox->time_ns()};
    mailbox->ping = ping;
    launch_kernel(device::answer_pings, {}, nullptr, mailbox.get(), ping + 1, pause.count());
    CUDA_CHECK(cudaDeviceSynchronize());
    EXPECT_TRUE(mailbox->has_answered(ping));
    EXPECT_FALSE(mailbox->has_answered(ping + 1));
    EXPECT_GT(Nanoseconds{mailbox->time_ns()}, before);
  }
}

TEST_F(Probes, ThoseThatReadAndCount) {
  constexpr unsigned reads = 1024;
  constexpr Shape shape{4, device::block_threads};
  const Stream stream = make_stream();
  const DeviceArray<std::uint64_t> readings(reads);
  launch_kernel(device::read_clock, {}, stream.get(), readings.data(), reads, nullptr);
  EXPECT_TRUE(std::ranges::is_sorted(readings.download(stream.get())));

  WitnessBuffer witness(shape.blocks, stream.get());
  const DeviceArray<float> sink(1);
  launch_kernel(device::canary, shape, stream.get(), sink.data(), witness.stamps());
  EXPECT_GT(witness.take(shape.blocks).cycles, 0);

  const LaunchCounter counter(stream.get());
  counter.launch(shape.blocks, stream.get());
  EXPECT_EQ(counter.read(), 1);
}

TEST_F(Probes, EveryPassOfAGraphLoopLeavesAWitness) {
  Bench bench(Level::quick, 1);
  Measurement result;
  bench_procedures().at("graph_events/while_node").run(bench, result);
  EXPECT_GT(std::ranges::min(result.series.at("witness_ns")), pause.count());
}

}  // namespace
}  // namespace gputime::test
