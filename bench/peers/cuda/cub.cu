// CUB's device-wide algorithms on dense arrays.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <cub/version.cuh>

#include "peers/cuda/algorithm.cuh"
#include "peers/cuda/cub_irregular.cuh"

namespace keel::bench {
namespace {

__global__ void empty_kernel() {}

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

template <class T, class Iterator>
void sum_of(Algorithm& peer, Iterator xs, int n) {
  peer.call_with_scratch([=, out = peer.result<T>(1)](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, xs, out, n);
  });
}

template <class T>
void sum(Algorithm& peer, const Job& job) {
  sum_of<T>(peer, noise_array<T>(peer, 0, count_of(job)), count_of(job));
}

struct Product {
  const float *xs, *ys;
  __host__ __device__ float operator()(int i) const { return xs[i] * ys[i]; }
};

void dot(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  const Product product{noise_array(peer, 0, n), noise_array(peer, 1, n)};
  sum_of<float>(peer, thrust::make_transform_iterator(thrust::counting_iterator<int>(0), product), n);
}

template <class T>
void scan(Algorithm& peer, const T* xs, int n) {
  peer.call_with_scratch([=, out = peer.result<T>(n)](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, xs, out, n);
  });
}

template <class T>
void scan_noise(Algorithm& peer, const Job& job) {
  scan(peer, noise_array<T>(peer, 0, count_of(job)), count_of(job));
}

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
  Versions versions{{"empty_launch", empty_launch},
                    {"copy", copy},
                    {"saxpy", saxpy},
                    {"sum", sum<float>},
                    {"sum_doubles", sum<double>},
                    {"dot", dot},
                    {"scan_floats", scan_noise<float>},
                    {"scan_doubles", scan_noise<double>},
                    {"scan_integers", scan_integers},
                    {"scan_affine", scan_affine},
                    {"filter", filter},
                    {"sort", sort},
                    {"sort_by_key", sort_by_key}};
  versions.merge(irregular_cub_versions());
  return start_version(versions, job);
}

std::string cuda_version() {
  using std::to_string;
  return to_string(CUDART_VERSION / 1000) + "." + to_string(CUDART_VERSION % 1000 / 10) + " with CUB " +
         to_string(CUB_MAJOR_VERSION) + "." + to_string(CUB_MINOR_VERSION) + "." + to_string(CUB_SUBMINOR_VERSION);
}

}  // namespace keel::bench
