// CUB's device-wide algorithms on segments, bins and computed places.
#include "peers/cuda/cub_irregular.cuh"

#include <thrust/iterator/discard_iterator.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>

#include "peers/cuda/pairs.cuh"

namespace keel::bench {
namespace {

/// The number of each element's segment. These keys are made beforehand, for free.
template <class Key>
const Key* segment_keys(Algorithm& peer, const Job& job) {
  const int segments = static_cast<int>(job.offsets.size()) - 1;
  const int* offsets = peer.upload(job.offsets);
  return peer.array<Key>(job.size(),
                         [=] __device__(std::int64_t i) { return static_cast<Key>(segment_of(offsets, segments, i)); });
}

/// By key, which is many times quicker than CUB's sum by offsets.
void segment_sums(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  peer.call_with_scratch([=, keys = segment_keys<int>(peer, job), xs = noise_array(peer, 0, n),
                          out = peer.result(job.offsets.size() - 1),
                          runs = peer.allocate<int>(1)](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys, thrust::make_discard_iterator(), xs, out, runs,
                                          cuda::std::plus<>{}, n);
  });
}

template <class Key>
Algorithm::Call scan_by_key(Algorithm& peer, const Job& job, const float* xs, float* out) {
  return peer.with_scratch(
      [=, keys = segment_keys<Key>(peer, job), n = count_of(job)](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys, xs, out, n);
      });
}

/// Keys need only differ from their neighbours, so a byte will do.
void segment_scans(Algorithm& peer, const Job& job) {
  const float* xs = noise_array(peer, 0, count_of(job));
  float* out = peer.result(job.size());
  peer.call_fastest({scan_by_key<int>(peer, job, xs, out), scan_by_key<std::uint8_t>(peer, job, xs, out)});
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

struct Fetch {
  const float* xs;
  __device__ float operator()(int place) const { return __ldg(xs + place); }
};

void gather(Algorithm& peer, const Job& job) {
  const int n = count_of(job);
  peer.call = [n, places = random_places(peer, n, n), fetch = Fetch{noise_array(peer, 0, n)}, out = peer.result(n)] {
    check(cub::DeviceTransform::Transform(places, out, n, fetch));
  };
}

/// CUB has no scatter that combines. So this sorts by the few bits of the slot, folds the runs, and deals them out.
template <class Combine>
void combine_pairs(Algorithm& peer, const Job& job) {
  const int n = count_of(job), slots = static_cast<int>(job.count);
  int slot_bits = 1;
  while ((1 << slot_bits) < slots) ++slot_bits;

  const int* keys = random_places(peer, n, slots);
  const Pair* pairs = pair_array(peer, n);
  int *sorted_keys = peer.allocate<int>(n), *run_keys = peer.allocate<int>(slots), *runs = peer.allocate<int>(1);
  Pair *sorted_pairs = peer.allocate<Pair>(n), *totals = peer.allocate<Pair>(slots);
  const auto sort = peer.with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, pairs, sorted_pairs, n, 0, slot_bits);
  });
  const auto fold = peer.with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, sorted_keys, run_keys, sorted_pairs, totals, runs, Combine{},
                                          n);
  });
  const auto total_of = [=] __device__(std::int64_t slot) {
    const int run = segment_of(run_keys, *runs, slot);
    return run_keys[run] == slot ? totals[run] : Combine::neutral();
  };
  peer.call = [=, out = pair_result(peer, slots)] {
    sort();
    fold();
    generate(out, slots, total_of);
  };
}

}  // namespace

Versions irregular_cub_versions() {
  return {{"segment_sums", segment_sums},
          {"segment_scans", segment_scans},
          {"histogram", histogram},
          {"crowded_histogram", crowded_histogram},
          {"gather", gather},
          {"pair_sums", combine_pairs<AddPairs>},
          {"least_pairs", combine_pairs<LesserPair>}};
}

}  // namespace keel::bench
