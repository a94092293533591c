#include <array>

#include "kernels/factories.hpp"

namespace gputime {
namespace {

/// Far below the launch queue's depth of about 1,000, so that a gate can hold all of it.
constexpr unsigned members = 128;
constexpr unsigned branch_count = 8;

struct Branch {
  Stream stream = make_stream();
  Event done = make_event(cudaEventDisableTiming);
};

}  // namespace

Workload make_burst(const Sizing& sizing) {
  const auto in = shared_array<float>(members);
  const auto out = shared_array<float>(members);
  const std::shared_ptr forked = make_event(cudaEventDisableTiming);
  const auto branches = std::make_shared<std::array<Branch, branch_count>>();
  seed_array(*in, sizing);
  const auto launch = [=](cudaStream_t stream, device::Stamp* stamps) {
    CUDA_CHECK(cudaEventRecord(forked.get(), stream));
    for (const Branch& branch : *branches) {
      CUDA_CHECK(cudaStreamWaitEvent(branch.stream.get(), forked.get(), 0));
    }
    for (unsigned member = 0; member < members; ++member) {
      launch_kernel(device::burst_member, {}, branches->at(member % branch_count).stream.get(),
                    in->data() + member, out->data() + member,
                    stamps == nullptr ? nullptr : stamps + member);
    }
    for (const Branch& branch : *branches) {
      CUDA_CHECK(cudaEventRecord(branch.done.get(), branch.stream.get()));
      CUDA_CHECK(cudaStreamWaitEvent(stream, branch.done.get(), 0));
    }
  };
  const auto verify = [=](cudaStream_t stream) {
    const auto actual = out->download(stream);
    for (std::size_t member = 0; member < members; ++member) {
      expect_close(actual[member], device::seeded_value(sizing.seed, member) + 1, 0, member);
    }
  };
  return {launch, poisoning(out), verify, members, members};
}

}  // namespace gputime
