// What the peers on CUDA have in common: their memory, their inputs and their timer. Results and scratch memory are
// allocated beforehand.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>

#include "peers/job.hpp"

namespace keel::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T, class F>
__global__ void generate_kernel(T* out, std::int64_t n, F f) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = f(i);
}

template <class T, class F>
void generate(T* out, std::int64_t n, F f) {
  generate_kernel<<<(n + 255) / 256, 256>>>(out, n, f);
  check(cudaGetLastError());
}

class Algorithm final : public Contender {
 public:
  using Call = std::function<void()>;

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
    generate(data, n, f);
    return data;
  }

  const int* upload(const std::vector<std::int32_t>& values) {
    int* data = allocate<int>(values.size());
    check(cudaMemcpy(data, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice));
    return data;
  }

  template <class T>
  T* pinned(std::size_t n) {
    void* data = nullptr;
    check(cudaMallocHost(&data, n * sizeof(T)));
    buffers_.emplace_back(data, cudaFreeHost);
    return static_cast<T*>(data);
  }

  /// The next result is every `stride`-th element from `data` on.
  template <class T>
  T* add_result(T* data, int stride = 1) {
    results_.emplace_back([=](std::int64_t i) {
      T value{};
      check(cudaMemcpy(&value, data + i * stride, sizeof value, cudaMemcpyDefault));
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
  Call with_scratch(F f) {
    std::size_t bytes = 0;
    check(f(nullptr, bytes));
    return [=, scratch = allocate<char>(bytes)]() mutable { check(f(scratch, bytes)); };
  }

  template <class F>
  void call_with_scratch(F f) {
    call = with_scratch(f);
  }

  /// Tries several ways to the same results, and keeps the fastest.
  void call_fastest(const std::vector<Call>& ways) {
    std::vector<double> seconds;
    for (const Call& way : ways) {
      call = way;
      time(1);
      seconds.push_back(time(5));
    }
    call = ways.at(std::min_element(seconds.begin(), seconds.end()) - seconds.begin());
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

  Call call;

 private:
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> buffers_;
  std::vector<std::function<double(std::int64_t)>> results_;
};

/// How a peer sets up each job that it has a version of.
using Versions = std::map<std::string, void (*)(Algorithm&, const Job&)>;

inline std::unique_ptr<Contender> start_version(const Versions& versions, const Job& job) {
  const auto found = versions.find(job.name);
  if (found == versions.end()) return nullptr;
  auto peer = std::make_unique<Algorithm>();
  found->second(*peer, job);
  return peer;
}

/// CUB is at its best with 32-bit counts.
inline int count_of(const Job& job) { return static_cast<int>(job.size()); }

template <class T>
struct Noise {
  std::uint32_t input;
  __device__ T operator()(std::int64_t i) const { return noise(input, i); }
};

template <class T = float>
const T* noise_array(Algorithm& peer, std::uint32_t input, int n) {
  return peer.array<T>(n, Noise<T>{input});
}

struct RandomPlace {
  std::uint32_t places;
  __device__ int operator()(std::int64_t i) const { return static_cast<int>(bits(1, i) % places); }
};

/// `n` random indices below `places`.
inline const int* random_places(Algorithm& peer, int n, int places) {
  return peer.array<int>(n, RandomPlace{static_cast<std::uint32_t>(places)});
}

/// The segment that holds element `i`.
__device__ inline int segment_of(const int* offsets, int segments, std::int64_t i) {
  int low = 0;
  for (int high = segments; high - low > 1;) {
    const int middle = (low + high) / 2;
    (offsets[middle] <= i ? low : high) = middle;
  }
  return low;
}

}  // namespace keel::bench
