// Reading from and writing to computed places.
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {
namespace {

using Pair = std::pair<float, int>;

ArrayExpr<int> random_places(std::int64_t n, std::int64_t places) {
  return cast<int>(bits_array(1, n) % static_cast<std::uint32_t>(places));
}

/// Random pairs combined into random slots: by `combine` on the device, and by `exact` on the host.
Workload combined_pairs(const Job& job, Pair neutral, const auto& combine, const auto& exact, double tolerance) {
  using Exact = std::pair<double, int>;
  const std::int64_t n = job.size(), slots = job.count;
  std::vector<Expected> expected;
  for (const std::int64_t slot : sample_indices(slots, 1)) {
    const auto offered = [&, places = static_cast<std::uint32_t>(slots)](std::int64_t i) {
      return bits(1, i) % places == slot ? Exact{noise(0, i), bits(2, i) >> 24} : Exact{neutral};
    };
    const auto [value, tag] = host_fold(0, n, Exact{neutral}, offered, exact);
    expected.push_back({{0, slot}, value, tolerance});
    expected.push_back({{1, slot}, static_cast<double>(tag)});
  }
  const auto program = [=](const ArrayExpr<Pair>& pairs, const ArrayExpr<int>& places) {
    return unzip(permute(
        fill(slots, neutral), pairs, [&](const auto& i) { return places(i); }, combine));
  };
  const auto pairs = map(noise_array(0, n), bits_array(2, n), [](const auto& value, const auto& word) {
    return std::pair{value, cast<int>(word >> 24)};
  });
  return {job, expected, compiled(program, pairs, random_places(n, slots))};
}

}  // namespace

Workload random_gather(std::int64_t n) {
  const auto program = [](const ArrayExpr<float>& xs, const ArrayExpr<int>& places) { return gather(xs, places); };
  return {{"gather", 1, n},
          expect_each(n, 0, [&](auto i) { return noise(0, bits(1, i) % n); }),
          compiled(program, noise_array(0, n), random_places(n, n))};
}

Workload shuffle(std::int64_t n) {
  const auto mask = static_cast<std::uint32_t>(n - 1);
  std::vector<Expected> expected;
  for (const std::int64_t i : sample_indices(n)) {
    expected.push_back({{0, shuffled(static_cast<std::uint32_t>(i), mask)}, noise(0, i)});
  }
  const auto program = [](const ArrayExpr<float>& xs, const ArrayExpr<int>& places) {
    return scatter(fill(xs.size(), 0.0F), places, xs);
  };
  const auto places = generate(n, [&](const auto& i) { return cast<int>(shuffled(cast<std::uint32_t>(i), mask)); });
  return {{"scatter", 1, n}, expected, compiled(program, noise_array(0, n), places)};
}

Workload pair_sums(std::int64_t n, int slots) {
  const auto add = [](const auto& a, const auto& b) { return std::pair{get<0>(a) + get<0>(b), get<1>(a) + get<1>(b)}; };
  return combined_pairs({"pair_sums", 1, n, slots}, {0, 0}, add, add, sum_tolerance(n / slots + 1));
}

/// The fields are not combined one by one, so no atomic instruction does this.
Workload least_pairs(std::int64_t n, int slots) {
  const auto lesser = [](const auto& a, const auto& b) {
    return select(get<0>(a) < get<0>(b) || (get<0>(a) == get<0>(b) && get<1>(a) < get<1>(b)), a, b);
  };
  return combined_pairs({"least_pairs", 1, n, slots}, {1, 0}, lesser, std::ranges::min, 0);
}

}  // namespace keel::bench
