// Filtering, sorting and selecting.
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {

Workload filter_half(std::int64_t n) {
  // A kept element belongs at the count of those kept before it.
  const auto is_kept = [](std::int64_t i) { return noise(0, i) > 0; };
  std::vector<Expected> expected;
  double place = 0;
  std::int64_t counted = 0;
  for (std::int64_t i : sample_indices(n)) {
    while (i < n && !is_kept(i)) ++i;
    place += host_sum(std::exchange(counted, i), i, is_kept);
    if (i < n) expected.push_back({{0, static_cast<std::int64_t>(place)}, noise(0, i)});
  }
  const auto program = [](const ArrayExpr<float>& xs) { return filter(xs, [](auto x) { return x > 0; }); };
  return {{"filter", 1, n}, expected, compiled(program, noise_array(0, n))};
}

Workload sorted(std::int64_t n, bool by_key) {
  // The hash gives no key twice, so each belongs at the count of the smaller ones.
  std::vector<Expected> expected;
  for (const std::int64_t i : sample_indices(n, 2)) {
    const auto place = static_cast<std::int64_t>(host_sum(0, n, [&](auto k) { return bits(0, k) < bits(0, i); }));
    expected.push_back({{0, place}, static_cast<double>(bits(0, i))});
    if (by_key) expected.push_back({{1, place}, noise(1, i)});
  }
  using Keys = ArrayExpr<std::uint32_t>;
  if (!by_key)
    return {{"sort", 1, n}, expected, compiled([](const Keys& keys) { return sort(keys); }, bits_array(0, n))};
  const auto program = [](const Keys& keys, const ArrayExpr<float>& values) { return sort_by_key(keys, values); };
  return {{"sort_by_key", 1, n}, expected, compiled(program, bits_array(0, n), noise_array(1, n))};
}

namespace {

/// The element that a sort would put at `rank`.
float noise_at_rank(std::int64_t n, std::int64_t rank) {
  std::vector<float> all(static_cast<std::size_t>(n));
  for (std::int64_t i = 0; float& x : all) x = noise(0, i++);
  std::ranges::nth_element(all, all.begin() + rank);
  return all[static_cast<std::size_t>(rank)];
}

}  // namespace

Workload greatest(std::int64_t n, int k) {
  return {{"top_k", 1, n, k},
          {{{0, 0}, noise_at_rank(n, n - 1)}, {{0, k - 1}, noise_at_rank(n, n - k)}},
          compiled([=](const ArrayExpr<float>& xs) { return top_k(xs, k); }, noise_array(0, n))};
}

/// `n` is odd.
Workload middle(std::int64_t n) {
  return {{"median", 1, n},
          {{{0, 0}, noise_at_rank(n, n / 2)}},
          compiled([](const ArrayExpr<float>& xs) { return unit(median(xs)); }, noise_array(0, n))};
}

}  // namespace keel::bench
