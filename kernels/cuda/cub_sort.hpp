// CUB's radix sort, compiled by nvcc when Keel is built.
#pragma once

#include "cuda/cub_reduce.hpp"

namespace keel::detail::cuda {

/// `input` and `output` are the keys.
struct CubSortCall : CubCall {
  const void* payload_input = nullptr;
  void* payload_output = nullptr;
  int bits = 0;
};

/// Gives null, or what went wrong.
using CubSort = const char* (*)(CubSortCall& call);

/// The key has 4 or 8 bytes, and so has the payload unless it has 0.
CubSort find_cub_sort(Type key, int payload_bytes);

}  // namespace keel::detail::cuda
