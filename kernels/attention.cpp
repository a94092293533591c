#include <cmath>
#include <valarray>

#include "kernels/factories.hpp"

namespace gputime {
namespace {

constexpr std::size_t width = device::Attention::width;
constexpr std::size_t window = device::Attention::window;

/// The token's row of the output. The input holds the queries, then the keys, then the values.
std::valarray<double> reference_row(std::uint32_t seed, std::size_t tokens, std::size_t token) {
  const auto input_row = [&](std::size_t row) {
    std::valarray<double> values(width);
    for (std::size_t column = 0; column < width; ++column) {
      values[column] = device::seeded_value(seed, row * width + column);
    }
    return values;
  };
  const std::valarray<double> query = input_row(token);
  std::valarray<double> sum(width);
  double weights = 0;
  for (std::size_t other = token < window ? 0 : token - window + 1; other <= token; ++other) {
    const double score = (query * input_row(tokens + other)).sum();
    const double weight = std::exp(score * device::Attention::score_scale);
    weights += weight;
    sum += weight * input_row(2 * tokens + other);
  }
  return sum / weights;
}

}  // namespace

Workload make_attention(const Sizing& sizing) {
  const Shape shape = sizing.whole_gpu();
  const std::size_t tokens = sizing.fit(16384, 4 * width * sizeof(float));
  const auto inputs = shared_array<float>(3 * tokens * width);
  const auto output = shared_array<float>(tokens * width);
  seed_array(*inputs, sizing);
  const auto launch = [=](cudaStream_t stream, device::Stamp* stamps) {
    const auto matrix = [&](std::size_t place) { return inputs->data() + place * tokens * width; };
    launch_kernel(device::attention, shape, stream,
                  {matrix(0), matrix(1), matrix(2), output->data(), static_cast<unsigned>(tokens)},
                  stamps);
  };
  const auto verify = [=](cudaStream_t stream) {
    // Float sums of 256 terms near 1, with the fast exponential, stay well within this.
    constexpr double tolerance = 1e-4;
    // Check the first token, one with a partial window, and two with a full window.
    for (const std::size_t token : {std::size_t{0}, window / 2, tokens / 2, tokens - 1}) {
      const auto actual = output->download(stream, token * width, width);
      const auto expected = reference_row(sizing.seed, tokens, token);
      for (std::size_t column = 0; column < width; ++column) {
        expect_close(actual[column], expected[column], tolerance, token * width + column);
      }
    }
  };
  return {launch, poisoning(output), verify, shape.blocks};
}

}  // namespace gputime
