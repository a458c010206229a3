#include <cub/device/device_radix_sort.cuh>

#include "cuda/cub_sort.hpp"

namespace keel::detail::cuda {
namespace {

const char* message(cudaError_t error) { return error == cudaSuccess ? nullptr : cudaGetErrorString(error); }

template <class Key, class Payload>
const char* sort(CubSortCall& call) {
  const auto* const from = static_cast<const Key*>(call.input);
  auto* const to = static_cast<Key*>(call.output);
  cudaError_t error = cudaSuccess;
  if constexpr (std::is_void_v<Payload>) {
    error = cub::DeviceRadixSort::SortKeys(call.scratch, call.scratch_bytes, from, to, call.count, 0, call.bits,
                                           call.stream);
  } else {
    const auto sort_pairs = [&](auto count) {
      return cub::DeviceRadixSort::SortPairs(
          call.scratch, call.scratch_bytes, from, to, static_cast<const Payload*>(call.payload_input),
          static_cast<Payload*>(call.payload_output), count, 0, call.bits, call.stream);
    };
    // CUB picks its tuning by the type of the count, and for pairs of words the narrow one is a seventh quicker.
    if constexpr (sizeof(Key) == 4 && sizeof(Payload) == 4) {
      if (call.count <= INT32_MAX) return message(sort_pairs(static_cast<std::int32_t>(call.count)));
    }
    error = sort_pairs(call.count);
  }
  return message(error);
}

template <class Key>
CubSort find_for(int payload_bytes) {
  return payload_bytes == 0   ? sort<Key, void>
         : payload_bytes == 4 ? sort<Key, std::uint32_t>
                              : sort<Key, std::uint64_t>;
}

}  // namespace

CubSort find_cub_sort(Type key, int payload_bytes) {
  switch (key) {
    case Type::i32: return find_for<std::int32_t>(payload_bytes);
    case Type::u32: return find_for<std::uint32_t>(payload_bytes);
    case Type::f32: return find_for<float>(payload_bytes);
    case Type::i64: return find_for<std::int64_t>(payload_bytes);
    case Type::u64: return find_for<std::uint64_t>(payload_bytes);
    default: return find_for<double>(payload_bytes);
  }
}

}  // namespace keel::detail::cuda
