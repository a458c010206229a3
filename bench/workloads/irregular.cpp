// Work whose shape depends on the data: segments and histograms.
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {
namespace {

std::int64_t segment_length(Lengths lengths, std::int64_t segment) {
  if (lengths == Lengths::uniform) return bits(1, segment) % 65;
  return static_cast<std::int64_t>(std::pow(1 - uniform(1, segment), -1 / 1.1F));
}

std::vector<Expected> expected_segment_sums(const std::vector<std::int32_t>& offsets) {
  const std::int64_t segments = std::ssize(offsets) - 1;
  const auto length = [&](std::int64_t k) { return offsets[k + 1] - offsets[k]; };
  std::int64_t longest = 0;
  for (std::int64_t k = 0; k < segments; ++k) longest = length(k) > length(longest) ? k : longest;

  std::vector<std::int64_t> checked = sample_indices(segments);
  checked.push_back(longest);
  std::vector<Expected> expected;
  expected.reserve(checked.size());
  for (const auto k : checked) {
    expected.push_back({{0, k}, noise_sum(offsets[k], offsets[k + 1]), sum_tolerance(length(k))});
  }
  return expected;
}

auto count_into(int bins, const ArrayExpr<float>& input) {
  return compiled([=](const ArrayExpr<float>& xs) { return histogram(cast<int>(xs * bins), bins); }, input);
}

}  // namespace

Workload segment_sums(std::int64_t n, Lengths lengths) {
  std::vector<std::int32_t> offsets{0};
  while (offsets.back() < n) {
    offsets.push_back(static_cast<int>(std::min(n, offsets.back() + segment_length(lengths, std::ssize(offsets)))));
  }
  const auto program = [](const ArrayExpr<float>& xs, const ArrayExpr<int>& starts) {
    return sum(xs, Segments::from_offsets(starts));
  };
  return {{"segment_sums", 1, n, 0, offsets},
          expected_segment_sums(offsets),
          compiled(program, noise_array(0, n), Array<int>(offsets))};
}

/// A sum by key has no way to give an empty segment.
Workload without_empty_segments(const Workload& segment_sums) {
  Job job = segment_sums.job;
  job.offsets.erase(std::unique(job.offsets.begin(), job.offsets.end()), job.offsets.end());
  std::vector<Expected> expected = expected_segment_sums(job.offsets);
  return {std::move(job), std::move(expected)};
}

Workload even_histogram(std::int64_t n, int bins) {
  std::vector<Expected> expected;
  for (const std::int64_t bin : sample_indices(bins, 1)) {
    const auto is_in_bin = [&](auto i) { return static_cast<int>(uniform(0, i) * static_cast<float>(bins)) == bin; };
    expected.push_back({{0, bin}, host_sum(0, n, is_in_bin)});
  }
  return {{"histogram", 1, n, bins}, expected, count_into(bins, uniform_array(0, n))};
}

Workload crowded_histogram(std::int64_t n, int bins) {
  return {{"crowded_histogram", 1, n, bins},
          expect_each(bins, 0, [&](auto bin) { return bin == 0 ? n : 0; }),
          count_into(bins, uniform_array(0, n) / bins)};
}

}  // namespace keel::bench
