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

/// Null if there is none for the current GPU. The key has 4 or 8 bytes, and so has the payload unless it has 0.
#ifdef KEEL_HAS_CUB
CubSort find_cub_sort(Type key, int payload_bytes);
#else
inline CubSort find_cub_sort(Type /*key*/, int /*payload_bytes*/) { return nullptr; }
#endif

}  // namespace keel::detail::cuda
