// The pairs that are combined into slots, and the two ways to combine them. A peer reads both fields in one load.
#pragma once

#include "peers/cuda/algorithm.cuh"

namespace keel::bench {

struct alignas(8) Pair {
  float value;
  int tag;
};

struct AddPairs {
  __host__ __device__ static Pair neutral() { return {0, 0}; }
  __host__ __device__ Pair operator()(Pair a, Pair b) const { return {a.value + b.value, a.tag + b.tag}; }
};

struct LesserPair {
  __host__ __device__ static Pair neutral() { return {1, 0}; }
  __host__ __device__ Pair operator()(Pair a, Pair b) const {
    return a.value < b.value || (a.value == b.value && a.tag < b.tag) ? a : b;
  }
};

struct RandomPair {
  __device__ Pair operator()(std::int64_t i) const { return {noise(0, i), static_cast<int>(bits(2, i) >> 24)}; }
};

inline const Pair* pair_array(Algorithm& peer, int n) { return peer.array<Pair>(n, RandomPair{}); }

/// Two results: the values, and the tags.
inline Pair* pair_result(Algorithm& peer, int n) {
  Pair* out = peer.allocate<Pair>(n);
  peer.add_result(&out->value, 2);
  peer.add_result(&out->tag, 2);
  return out;
}

}  // namespace keel::bench
