// Keel between two Thrust calls, on one stream and in Thrust's vectors: nothing is copied, and the host waits once.
//
// Thrust makes the squares, Keel takes their differences, which are the odd numbers, and Thrust counts those that are
// right.
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/tabulate.h>

#include <cstdint>
#include <iostream>
#include <keel/keel.hpp>

#include "absence.hpp"

namespace {

constexpr std::int64_t n = 1 << 20;

struct Square {
  __device__ std::int64_t operator()(std::int64_t i) const { return (i + 1) * (i + 1); }
};

struct HoldsOddNumber {
  const std::int64_t* values;
  __device__ bool operator()(std::int64_t i) const { return values[i] == 2 * i + 1; }
};

std::int64_t count_right(cudaStream_t stream) {
  thrust::device_vector<std::int64_t> squares(n), steps(n);
  cudaDeviceSynchronize();  // They are cleared on the default stream.

  const keel::Context context{keel::Config{.device = "cuda", .cuda_stream = stream}};
  const auto differences = context.compile([](keel::ArrayExpr<std::int64_t> xs) {
    return keel::stencil(xs, keel::Boundary::constant(0), [](auto at) { return at(0) - at(-1); });
  });
  const auto in = keel::cuda_memory(squares.data().get(), n);
  const auto out = keel::cuda_memory(steps.data().get(), n);
  const auto on_stream = thrust::cuda::par_nosync.on(stream);

  thrust::tabulate(on_stream, squares.begin(), squares.end(), Square{});
  differences.run_into(out, keel::wrap(context, in));
  const thrust::counting_iterator<std::int64_t> first(0);
  const std::int64_t right = thrust::count_if(on_stream, first, first + n, HoldsOddNumber{out.data()});

  context.sync();  // Throws anything that Keel's kernels met.
  return right;
}

}  // namespace

int main() {
  cudaStream_t stream = nullptr;
  if (const cudaError_t error = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking); error != cudaSuccess) {
    std::cerr << cudaGetErrorString(error) << "\n";
    return examples::lacks_device("cuda") ? 77 : 1;
  }
  const std::int64_t right = count_right(stream);
  cudaStreamDestroy(stream);
  std::cout << right << " of " << n << " differences are right\n";
  return right == n ? 0 : 1;
}
