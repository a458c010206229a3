// Thrust's gather and scatter, and its loop with atomics. No call waits for the device.
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scatter.h>

#include "peers/cuda/pairs.cuh"

namespace keel::bench {
namespace {

void gather(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  peer.call = [n, places = random_places(peer, n, n), xs = noise_array(peer, 0, n), out = peer.result(n)] {
    thrust::gather(thrust::cuda::par_nosync, places, places + n, xs, out);
  };
}

/// Every place is written, so the result is not filled first, as Keel's is.
void scatter(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  const int* places = peer.array<int>(
      n, [=] __device__(std::int64_t i) { return static_cast<int>(shuffled(static_cast<std::uint32_t>(i), n - 1)); });
  peer.call = [=, xs = noise_array(peer, 0, n), out = peer.result(n)] {
    thrust::scatter(thrust::cuda::par_nosync, xs, xs + n, places, out);
  };
}

template <class F>
void for_each_index(int n, F f) {
  thrust::for_each_n(thrust::cuda::par_nosync, thrust::counting_iterator<int>(0), n, f);
}

/// Atomics on one address take turns, so they are spread over copies of the slots, which are then added up.
void pair_sums(Algorithm& peer, const Job& job) {
  constexpr int copies = 64;
  const int n = count_of(job), slots = static_cast<int>(job.count);
  const int* places = random_places(peer, n, slots);
  const Pair* pairs = pair_array(peer, n);
  Pair* partial = peer.allocate<Pair>(copies * slots);
  const auto add = [=] __device__(int i) {
    const Pair pair = pairs[i];
    Pair& slot = partial[i / 32 % copies * slots + places[i]];
    atomicAdd(&slot.value, pair.value);
    atomicAdd(&slot.tag, pair.tag);
  };
  const auto total_of = [=] __device__(std::int64_t slot) {
    Pair total = AddPairs::neutral();
    for (int k = 0; k < copies; ++k) total = AddPairs{}(total, partial[k * slots + slot]);
    return total;
  };
  peer.call = [=, out = pair_result(peer, slots)] {
    check(cudaMemsetAsync(partial, 0, copies * slots * sizeof(Pair)));
    for_each_index(n, add);
    generate(out, slots, total_of);
  };
}

using Packed = unsigned long long;

/// An integer that orders as the pair does. Tags are not negative.
__device__ Packed pack(Pair pair) {
  const unsigned word = __float_as_uint(pair.value);
  return Packed{word >> 31 != 0 ? ~word : word | 1U << 31} << 32 | static_cast<unsigned>(pair.tag);
}

__device__ Pair unpack(Packed packed) {
  const auto word = static_cast<unsigned>(packed >> 32);
  return {__uint_as_float(word >> 31 != 0 ? word ^ 1U << 31 : ~word), static_cast<int>(packed & 0xffffffffU)};
}

/// A slot only falls, so even a stale look at it spares nearly every atomic.
void least_pairs(Algorithm& peer, const Job& job) {
  const int n = count_of(job), slots = static_cast<int>(job.count);
  const int* places = random_places(peer, n, slots);
  const Pair* pairs = pair_array(peer, n);
  Packed* least = peer.allocate<Packed>(slots);
  const auto neutral = [] __device__(std::int64_t) { return pack(LesserPair::neutral()); };
  const auto offer = [=] __device__(int i) {
    const Packed packed = pack(pairs[i]);
    if (packed < least[places[i]]) atomicMin(least + places[i], packed);
  };
  const auto winner = [=] __device__(std::int64_t slot) { return unpack(least[slot]); };
  peer.call = [=, out = pair_result(peer, slots)] {
    generate(least, slots, neutral);
    for_each_index(n, offer);
    generate(out, slots, winner);
  };
}

}  // namespace

std::unique_ptr<Contender> thrust_peer(const Job& job) {
  return start_version(
      {{"gather", gather}, {"scatter", scatter}, {"pair_sums", pair_sums}, {"least_pairs", least_pairs}}, job);
}

}  // namespace keel::bench
