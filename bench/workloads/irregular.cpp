// Work whose shape depends on the data: segments, sparse matrices and histograms.
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {
namespace {

std::int64_t segment_length(Lengths lengths, std::int64_t segment) {
  if (lengths == Lengths::even) return 32;
  if (lengths == Lengths::uniform) return bits(1, segment) % 65;
  return static_cast<std::int64_t>(std::pow(1 - uniform(1, segment), -1 / 1.1F));
}

std::vector<std::int32_t> segment_offsets(std::int64_t n, Lengths lengths, std::int64_t longest = INT32_MAX) {
  std::vector<std::int32_t> offsets{0};
  while (offsets.back() < n) {
    const std::int64_t length = std::min(longest, segment_length(lengths, std::ssize(offsets)));
    offsets.push_back(static_cast<int>(std::min(n, offsets.back() + length)));
  }
  return offsets;
}

/// Expects `total(begin, end)` of some segments, and of the longest.
std::vector<Expected> expect_segments(const std::vector<std::int32_t>& offsets, const auto& total) {
  const std::int64_t segments = std::ssize(offsets) - 1;
  const auto length = [&](std::int64_t k) { return offsets[k + 1] - offsets[k]; };
  std::int64_t longest = 0;
  for (std::int64_t k = 0; k < segments; ++k) longest = length(k) > length(longest) ? k : longest;

  std::vector<std::int64_t> checked = sample_indices(segments);
  checked.push_back(longest);
  std::vector<Expected> expected;
  expected.reserve(checked.size());
  for (const auto k : checked) {
    expected.push_back({{0, k}, total(offsets[k], offsets[k + 1]), sum_tolerance(length(k))});
  }
  return expected;
}

auto count_into(int bins, const ArrayExpr<float>& input) {
  return compiled([=](const ArrayExpr<float>& xs) { return histogram(cast<int>(xs * bins), bins); }, input);
}

}  // namespace

Workload segment_sums(std::int64_t n, Lengths lengths) {
  const std::vector<std::int32_t> offsets = segment_offsets(n, lengths);
  const auto program = [](const ArrayExpr<float>& xs, const ArrayExpr<int>& starts) {
    return sum(xs, Segments::from_offsets(starts));
  };
  return {{"segment_sums", 1, n, 0, offsets},
          expect_segments(offsets, noise_sum),
          compiled(program, noise_array(0, n), Array<int>(offsets))};
}

/// A sum by key has no way to give an empty segment.
Workload without_empty_segments(const Workload& segment_sums) {
  Job job = segment_sums.job;
  job.offsets.erase(std::unique(job.offsets.begin(), job.offsets.end()), job.offsets.end());
  std::vector<Expected> expected = expect_segments(job.offsets, noise_sum);
  return {std::move(job), std::move(expected)};
}

Workload segment_scans(std::int64_t n) {
  const std::vector<std::int32_t> offsets = segment_offsets(n, Lengths::uniform);
  const auto program = [](const ArrayExpr<float>& xs, const ArrayExpr<int>& starts) {
    return inclusive_scan(xs, Segments::from_offsets(starts), std::plus<>{});
  };
  const auto prefix = [&](auto i) { return noise_sum(*(std::ranges::upper_bound(offsets, i) - 1), i + 1); };
  return {{"segment_scans", 1, n, 0, offsets},
          expect_each(n, 2e-5, prefix),
          compiled(program, noise_array(0, n), Array<int>(offsets))};
}

Workload sparse_product(std::int64_t entries, Lengths lengths) {
  // With even rows the matrix is square.
  const auto columns = static_cast<std::uint32_t>(std::max<std::int64_t>(entries / 32, 32));
  const std::vector<std::int32_t> offsets = segment_offsets(entries, lengths, columns);
  const auto row_product = [&](std::uint32_t begin, std::uint32_t end) {
    return host_sum(begin, end,
                    [&](std::uint32_t k) { return noise(0, k) * noise(3, sparse_column(k, begin, end, columns)); });
  };

  const Array<int> starts(offsets);
  const auto indices = generate(entries, [&](const auto& k) {
    const auto next = lower_bound(starts, cast<int>(k) + 1);
    const auto word = [](const auto& x) { return cast<std::uint32_t>(x); };
    return cast<int>(sparse_column(word(k), word(starts(next - 1)), word(starts(next)), columns));
  });
  const auto program = [](const ArrayExpr<int>& rows, const ArrayExpr<int>& places, const ArrayExpr<float>& values,
                          const ArrayExpr<float>& xs) {
    return sum(values * gather(xs, places), Segments::from_offsets(rows));
  };
  return {{"sparse_product", 1, entries, columns, offsets},
          expect_segments(offsets, row_product),
          compiled(program, starts, indices, noise_array(0, entries), noise_array(3, columns))};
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
