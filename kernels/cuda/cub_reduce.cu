#include <cub/device/device_reduce.cuh>
#include <cub/version.cuh>
#include <cuda/std/functional>
#include <limits>

#include "cuda/cub_reduce.hpp"

namespace keel::detail::cuda {
namespace {

/// The language's min and max: NaN wins, and -0 is below +0.
template <bool Least>
struct Extreme {
  template <class T>
  __device__ T operator()(T a, T b) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (a == b) return signbit(a) == Least ? a : b;
    }
    return (Least ? a < b : a > b) || a != a ? a : b;
  }
};

template <Op op, class Input, class Result>
const char* reduce(CubCall& call) {
  const auto run = [&](auto combine, Result initial) {
    const cudaError_t error =
        cub::DeviceReduce::Reduce(call.scratch, call.scratch_bytes, static_cast<const Input*>(call.input),
                                  static_cast<Result*>(call.output), call.count, combine, initial, call.stream);
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
  };
  using Limits = std::numeric_limits<Result>;
  if constexpr (op == Op::add) {
    return run(::cuda::std::plus<>{}, 0);
  } else if constexpr (op == Op::min) {
    return run(Extreme<true>{}, Limits::has_infinity ? Limits::infinity() : Limits::max());
  } else {
    return run(Extreme<false>{}, Limits::has_infinity ? -Limits::infinity() : Limits::lowest());
  }
}

template <class T, class Sum = T>
CubReduce find_for(Op op, bool is_sum_type, bool is_own_type) {
  if (op == Op::add && is_sum_type) return reduce<Op::add, T, Sum>;
  if (op == Op::min && is_own_type) return reduce<Op::min, T, T>;
  return op == Op::max && is_own_type ? reduce<Op::max, T, T> : nullptr;
}

__global__ void probe() {}

}  // namespace

// Before version 2.2 CUB counts in `int`, and adds a grid's stride to its offsets.
bool cub_counts_wide() { return CUB_VERSION >= 200200; }

bool has_cub_code() {
  cudaFuncAttributes attributes{};
  if (cudaFuncGetAttributes(&attributes, probe) == cudaSuccess) return true;
  cudaGetLastError();  // That is no error.
  return false;
}

CubReduce find_cub_reduce(Op op, Type input, Type result) {
  const bool same = input == result;
  switch (input) {
    case Type::f32: return find_for<float>(op, same, same);
    case Type::f64: return find_for<double>(op, same, same);
    case Type::i32: return find_for<std::int32_t, std::int64_t>(op, result == Type::i64, same);
    case Type::i64: return find_for<std::int64_t>(op, same, same);
    default: return nullptr;
  }
}

}  // namespace keel::detail::cuda
