// Filtering and sorting.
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

}  // namespace keel::bench
