// CUB's reductions, compiled by nvcc when Keel is built.
#pragma once

#include <cstddef>
#include <cstdint>

#include "keel/detail/op.hpp"

struct CUstream_st;

namespace keel::detail::cuda {

struct CubCall {
  const void* input = nullptr;
  void* output = nullptr;
  std::int64_t count = 0;
  CUstream_st* stream = nullptr;
  void* scratch = nullptr;  // If null, the call only sets `scratch_bytes`.
  std::size_t scratch_bytes = 0;
};

/// Whether this build has CUB's kernels for the current GPU.
bool has_cub_code();

/// Gives null, or what went wrong.
using CubReduce = const char* (*)(CubCall& call);

/// Null if there is none for these types.
CubReduce find_cub_reduce(Op op, Type input, Type result);

/// Whether a `CubReduce` takes over 2^30 elements.
bool cub_counts_wide();

}  // namespace keel::detail::cuda
