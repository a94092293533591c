#include "kernels/witness.cuh"

namespace gputime::device {

/// Each warp computes one token with an online softmax. Each lane holds two columns.
__global__ void attention(Attention problem, Stamp* stamps) {
  static_assert(Attention::width == 2 * warp_threads);
  const Witness witness(stamps);
  for_each_index(std::size_t{problem.tokens} * warp_threads, [&](std::size_t index) {
    const unsigned token = index / warp_threads;
    const auto columns = [&](const float* matrix, unsigned row) {
      return reinterpret_cast<const float2*>(matrix)[row * warp_threads + index % warp_threads];
    };
    const float2 query = columns(problem.queries, token);
    float peak = -INFINITY;
    float weights = 0;
    float2 sum = {0, 0};
    for (unsigned other = token < Attention::window ? 0 : token - Attention::window + 1;
         other <= token; ++other) {
      const float2 key = columns(problem.keys, other);
      const float2 value = columns(problem.values, other);
      const float score = warp_sum(query.x * key.x + query.y * key.y) * Attention::score_scale;
      const float new_peak = fmaxf(peak, score);
      const float decay = __expf(peak - new_peak);
      const float weight = __expf(score - new_peak);
      sum = {sum.x * decay + weight * value.x, sum.y * decay + weight * value.y};
      weights = weights * decay + weight;
      peak = new_peak;
    }
    reinterpret_cast<float2*>(problem.output)[index] = {sum.x / weights, sum.y / weights};
  });
}

}  // namespace gputime::device
