// The peers on CUDA: CUB's device-wide algorithms. Results and scratch memory are allocated beforehand.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <functional>
#include <map>
#include <stdexcept>

#include "job.hpp"

namespace keel::bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUB peer: ") + cudaGetErrorString(status));
}

template <class T, class F>
__global__ void generate_kernel(T* out, std::int64_t n, F f) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = f(i);
}

__global__ void empty_kernel() {}

class Algorithm final : public Contender {
 public:
  template <class T>
  T* allocate(std::size_t n) {
    void* data = nullptr;
    check(cudaMalloc(&data, n * sizeof(T)));
    buffers_.emplace_back(data, cudaFree);
    return static_cast<T*>(data);
  }

  template <class T, class F>
  const T* array(std::int64_t n, F f) {
    T* data = allocate<T>(n);
    generate_kernel<<<(n + 255) / 256, 256>>>(data, n, f);
    check(cudaGetLastError());
    return data;
  }

  /// The next result is every `stride`-th element from `data` on.
  template <class T>
  T* add_result(T* data, int stride = 1) {
    results_.emplace_back([=](std::int64_t i) {
      T value{};
      check(cudaMemcpy(&value, data + i * stride, sizeof value, cudaMemcpyDeviceToHost));
      return static_cast<double>(value);
    });
    return data;
  }

  template <class T = float>
  T* result(std::int64_t n) {
    return add_result(allocate<T>(n));
  }

  /// CUB's calls take scratch memory, and say how much when given none.
  template <class F>
  void call_with_scratch(F f) {
    std::size_t bytes = 0;
    check(f(nullptr, bytes));
    call = [=, scratch = allocate<char>(bytes)]() mutable { check(f(scratch, bytes)); };
  }

  std::vector<double> sample(const std::vector<Place>& places) override {
    time(1);
    std::vector<double> values;
    for (const Place& place : places) values.push_back(results_.at(place.result)(place.index));
    return values;
  }

  double time(int calls) override {
    const double seconds = time_batch(calls, call, [] { check(cudaStreamSynchronize(nullptr)); });
    check(cudaGetLastError());
    return seconds;
  }

  std::function<void()> call;

 private:
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> buffers_;
  std::vector<std::function<double(std::int64_t)>> results_;
};

/// CUB is at its best with 32-bit counts.
int count_of(const Job& job) { return static_cast<int>(job.size()); }

const float* noise_array(Algorithm& peer, std::uint32_t input, int n) {
  return peer.array<float>(n, [=] __device__(std::int64_t i) { return noise(input, i); });
}

void empty_launch(Algorithm& peer, const Job& /*job*/) {
  peer.call = [] { empty_kernel<<<1, 32>>>(); };
}

void copy(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  peer.call = [n, xs = noise_array(peer, 0, n), out = peer.result(n)] {
    check(cudaMemcpyAsync(out, xs, n * sizeof(float), cudaMemcpyDeviceToDevice));
  };
}

struct Saxpy {
  __device__ float operator()(float x, float y) const { return 2.5F * x + y; }
};

void saxpy(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  const auto inputs = cuda::std::make_tuple(noise_array(peer, 0, n), noise_array(peer, 1, n));
  peer.call = [=, out = peer.result(n)] { check(cub::DeviceTransform::Transform(inputs, out, n, Saxpy{})); };
}

template <class Iterator>
void sum_of(Algorithm& peer, Iterator xs, int n) {
  peer.call_with_scratch([=, out = peer.result(1)](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, xs, out, n);
  });
}

void sum(Algorithm& peer, const Job& job) { sum_of(peer, noise_array(peer, 0, count_of(job)), count_of(job)); }

struct Product {
  const float *xs, *ys;
  __host__ __device__ float operator()(int i) const { return xs[i] * ys[i]; }
};

void dot(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  const Product product{noise_array(peer, 0, n), noise_array(peer, 1, n)};
  sum_of(peer, thrust::make_transform_iterator(thrust::counting_iterator<int>(0), product), n);
}

template <class T>
void scan(Algorithm& peer, const T* xs, int n) {
  peer.call_with_scratch([=, out = peer.result<T>(n)](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, xs, out, n);
  });
}

void scan_floats(Algorithm& peer, const Job& job) { scan(peer, noise_array(peer, 0, count_of(job)), count_of(job)); }

const std::uint32_t* bits_array(Algorithm& peer, int n) {
  return peer.array<std::uint32_t>(n, [] __device__(std::int64_t i) { return bits(0, i); });
}

void scan_integers(Algorithm& peer, const Job& job) { scan(peer, bits_array(peer, count_of(job)), count_of(job)); }

struct alignas(8) Affine {
  float scale, shift;
};

struct Compose {
  __device__ Affine operator()(Affine f, Affine g) const { return {f.scale * g.scale, f.shift * g.scale + g.shift}; }
};

void scan_affine(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  const Affine* maps = peer.array<Affine>(n, [] __device__(std::int64_t i) {
    return Affine{noise(0, i) < 0 ? -1.0F : 1.0F, noise(1, i)};
  });
  Affine* out = peer.allocate<Affine>(n);
  peer.add_result(&out->scale, 2);
  peer.add_result(&out->shift, 2);
  peer.call_with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScan(scratch, bytes, maps, out, Compose{}, n);
  });
}

/// By key, which is many times quicker than CUB's sum by offsets. The keys are made beforehand, for free.
void segment_sums(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  const int segments = static_cast<int>(job.offsets.size()) - 1;
  int* offsets = peer.allocate<int>(job.offsets.size());
  check(cudaMemcpy(offsets, job.offsets.data(), job.offsets.size() * sizeof(int), cudaMemcpyHostToDevice));
  const int* keys = peer.array<int>(n, [=] __device__(std::int64_t i) {
    int low = 0;
    for (int high = segments; high - low > 1;) {
      const int middle = (low + high) / 2;
      (offsets[middle] <= i ? low : high) = middle;
    }
    return low;
  });
  peer.call_with_scratch([=, xs = noise_array(peer, 0, n), out = peer.result(segments), runs = peer.allocate<int>(1)](
                             void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys, thrust::make_discard_iterator(), xs, out, runs,
                                          cuda::std::plus<>{}, n);
  });
}

void histogram_of(Algorithm& peer, const Job& job, float spread) {
  const int n = count_of(job), bins = static_cast<int>(job.count);
  const float* xs = peer.array<float>(n, [=] __device__(std::int64_t i) { return spread * uniform(0, i); });
  peer.call_with_scratch([=, out = peer.result<int>(bins)](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, xs, out, bins + 1, 0.0F, 1.0F, n);
  });
}

void histogram(Algorithm& peer, const Job& job) { histogram_of(peer, job, 1); }

void crowded_histogram(Algorithm& peer, const Job& job) { histogram_of(peer, job, 1 / static_cast<float>(job.count)); }

struct IsPositive {
  __device__ bool operator()(float x) const { return x > 0; }
};

/// The count stays on the device, whereas Keel waits for it.
void filter(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  peer.call_with_scratch([=, xs = noise_array(peer, 0, n), out = peer.result(n), count = peer.allocate<int>(1)](
                             void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, xs, out, count, n, IsPositive{});
  });
}

void sort(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  peer.call_with_scratch(
      [=, keys = bits_array(peer, n), out = peer.result<std::uint32_t>(n)](void* scratch, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, out, n);
      });
}

void sort_by_key(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  std::uint32_t* sorted_keys = peer.result<std::uint32_t>(n);
  peer.call_with_scratch([=, keys = bits_array(peer, n), values = noise_array(peer, 1, n), out = peer.result(n)](
                             void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values, out, n);
  });
}

}  // namespace

std::unique_ptr<Contender> cub_peer(const Job& job) {
  const std::map<std::string, void (*)(Algorithm&, const Job&)> versions{{"empty_launch", empty_launch},
                                                                         {"copy", copy},
                                                                         {"saxpy", saxpy},
                                                                         {"sum", sum},
                                                                         {"dot", dot},
                                                                         {"scan_floats", scan_floats},
                                                                         {"scan_integers", scan_integers},
                                                                         {"scan_affine", scan_affine},
                                                                         {"segment_sums", segment_sums},
                                                                         {"filter", filter},
                                                                         {"sort", sort},
                                                                         {"sort_by_key", sort_by_key},
                                                                         {"histogram", histogram},
                                                                         {"crowded_histogram", crowded_histogram}};
  const auto found = versions.find(job.name);
  if (found == versions.end()) return nullptr;
  auto peer = std::make_unique<Algorithm>();
  found->second(*peer, job);
  return peer;
}

}  // namespace keel::bench
