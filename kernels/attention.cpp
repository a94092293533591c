#include <array>
#include <cmath>

#include "kernels/factories.hpp"

namespace gputime {

namespace device {
void attention(Attention problem, Stamp* stamps);
}  // namespace device

namespace {

constexpr std::size_t width = device::Attention::width;
constexpr std::size_t window = device::Attention::window;

class AttentionWorkload final : public Workload {
 public:
  explicit AttentionWorkload(const Sizing& sizing)
      : shape_(sizing.whole_gpu()),
        seed_(sizing.seed),
        tokens_(sizing.fit(16384, 4 * width * sizeof(float))),
        inputs_(3 * tokens_ * width),
        output_(tokens_ * width) {
    seed_array(inputs_, seed_, sizing);
  }

  void launch(cudaStream_t stream, device::Stamp* stamps) override {
    launch_kernel(
        device::attention, shape_, stream,
        {inputs_.data() + offset(Matrix::queries), inputs_.data() + offset(Matrix::keys),
         inputs_.data() + offset(Matrix::values), output_.data(), static_cast<unsigned>(tokens_)},
        stamps);
  }
  void poison(cudaStream_t stream) override { output_.fill_bytes(poison_byte, stream); }
  void verify(cudaStream_t stream) const override {
    // Float sums of 256 terms near 1, with the fast exponential, stay well within this.
    constexpr double tolerance = 1e-4;
    // Check the first token, one with a partial window, and two with a full window.
    for (const std::size_t token : {std::size_t{0}, window / 2, tokens_ / 2, tokens_ - 1}) {
      const auto actual = output_.download(stream, token * width, width);
      const auto expected = reference(token);
      for (std::size_t column = 0; column < width; ++column) {
        expect_close(actual[column], expected.at(column), tolerance, token * width + column);
      }
    }
  }
  [[nodiscard]] unsigned stamp_count() const override { return shape_.blocks; }

 private:
  enum class Matrix : std::uint8_t { queries, keys, values };

  [[nodiscard]] std::size_t offset(Matrix matrix) const {
    return static_cast<std::size_t>(matrix) * tokens_ * width;
  }
  [[nodiscard]] double input(Matrix matrix, std::size_t token, std::size_t column) const {
    return device::seeded_value(seed_, offset(matrix) + token * width + column);
  }

  [[nodiscard]] std::array<double, width> reference(std::size_t token) const {
    std::array<double, width> row{};
    double weights = 0;
    for (std::size_t other = token < window ? 0 : token - window + 1; other <= token; ++other) {
      double score = 0;
      for (std::size_t column = 0; column < width; ++column) {
        score += input(Matrix::queries, token, column) * input(Matrix::keys, other, column);
      }
      const double weight = std::exp(score * device::Attention::score_scale);
      weights += weight;
      for (std::size_t column = 0; column < width; ++column) {
        row.at(column) += weight * input(Matrix::values, other, column);
      }
    }
    for (double& value : row) {
      value /= weights;
    }
    return row;
  }

  Shape shape_;
  std::uint32_t seed_;
  std::size_t tokens_;
  DeviceArray<float> inputs_;
  DeviceArray<float> output_;
};

}  // namespace

std::unique_ptr<Workload> make_attention(const Sizing& sizing) {
  return std::make_unique<AttentionWorkload>(sizing);
}

}  // namespace gputime
