// Times a softmax with gputime, prints the table and saves a record.
// Usage: time_softmax [FOLDER]

#include <gputime/gputime.hpp>

#include <cmath>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

constexpr unsigned rows = 2048;
constexpr unsigned columns = 1024;
constexpr unsigned warp_threads = 32;

__global__ void fill_scores(float* matrix) {
  const unsigned index = blockIdx.x * columns + threadIdx.x;
  matrix[index] = sinf(static_cast<float>(index));
}

/// Computes the softmax of each row in place, with one warp for each row.
__global__ void softmax(float* matrix) {
  float* const row = matrix + blockIdx.x * columns;
  float largest = -INFINITY;
  for (unsigned column = threadIdx.x; column < columns; column += warp_threads) {
    largest = fmaxf(largest, row[column]);
  }
  for (unsigned distance = warp_threads / 2; distance > 0; distance /= 2) {
    largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, distance));
  }
  float sum = 0;
  for (unsigned column = threadIdx.x; column < columns; column += warp_threads) {
    row[column] = expf(row[column] - largest);
    sum += row[column];
  }
  for (unsigned distance = warp_threads / 2; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(~0U, sum, distance);
  }
  for (unsigned column = threadIdx.x; column < columns; column += warp_threads) {
    row[column] /= sum;
  }
}

void check(cudaError_t error, const std::string& action) {
  if (error != cudaSuccess) {
    throw std::runtime_error(action + " failed: " + cudaGetErrorString(error));
  }
}

struct DeviceFree {
  void operator()(float* memory) const {
    if (const cudaError_t error = cudaFree(memory); error != cudaSuccess) {
      std::cerr << "cudaFree failed: " << cudaGetErrorString(error) << '\n';
    }
  }
};

gputime::Timings time_softmax() {
  std::unique_ptr<float, DeviceFree> matrix;

  gputime::Options options;
  options.name = "softmax";
  // The kernel overwrites its input, so set_up refills it for each sample. set_up is not timed.
  options.set_up = [&](cudaStream_t stream) {
    if (!matrix) {
      float* memory = nullptr;
      check(cudaMalloc(&memory, sizeof(float) * rows * columns), "cudaMalloc");
      matrix.reset(memory);
    }
    fill_scores<<<rows, columns, 0, stream>>>(matrix.get());
    check(cudaGetLastError(), "launching fill_scores");
  };

  return gputime::measure(
      [&](cudaStream_t stream) {
        softmax<<<rows, warp_threads, 0, stream>>>(matrix.get());
        check(cudaGetLastError(), "launching softmax");
      },
      options);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const gputime::Timings timings = time_softmax();
    std::cout << timings;
    const auto path = gputime::save(timings, argc > 1 ? argv[1] : "gputime-results");
    std::cout << "Saved " << path.string() << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
