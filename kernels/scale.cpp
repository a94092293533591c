#include "kernels/factories.hpp"

namespace gputime {

namespace device {
void scale(const float* x, float* y, std::size_t count, Stamp* stamps);
}  // namespace device

namespace {

constexpr std::size_t bytes_each = 2 * sizeof(float);

class ScaleWorkload final : public Workload {
 public:
  ScaleWorkload(const Sizing& sizing, std::size_t count)
      : shape_(sizing.whole_gpu()), seed_(sizing.seed), x_(count - count % 4), y_(x_.size()) {
    seed_array(x_, seed_, sizing);
  }

  void launch(cudaStream_t stream, device::Stamp* stamps) override {
    launch_kernel(device::scale, shape_, stream, x_.data(), y_.data(), x_.size(), stamps);
  }
  void poison(cudaStream_t stream) override { y_.fill_bytes(poison_byte, stream); }
  void verify(cudaStream_t stream) const override {
    compare_windows(y_, stream, [&](std::size_t index, float actual) {
      expect_close(actual, 2 * device::seeded_value(seed_, index), 0, index);
    });
  }
  [[nodiscard]] unsigned stamp_count() const override { return shape_.blocks; }

 private:
  Shape shape_;
  std::uint32_t seed_;
  DeviceArray<float> x_;
  DeviceArray<float> y_;
};

}  // namespace

std::unique_ptr<Workload> make_scale(const Sizing& sizing) {
  return std::make_unique<ScaleWorkload>(sizing, sizing.fit(100'000'000, bytes_each));
}

std::unique_ptr<Workload> make_scale_of(std::size_t bytes, const Sizing& sizing) {
  return std::make_unique<ScaleWorkload>(sizing, bytes / bytes_each);
}

}  // namespace gputime
