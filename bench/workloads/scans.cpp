// Scans, and folds whose operands must stay in order.
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {

/// The map from x to scale * x + shift. Scales are 1 or -1, so every map affects every later result.
struct Affine {
  float scale, shift;
};

}  // namespace keel::bench

KEEL_STRUCT(keel::bench::Affine, scale, shift);

namespace keel::bench {
namespace {

/// Calls `visit(i, prefix)` at the sampled indices, with the fold of the elements up to and including `i`.
template <class T>
void sample_prefixes(Extent n, T neutral, const auto& element, const auto& op, const auto& visit) {
  T prefix = neutral;
  std::int64_t done = 0;
  for (const std::int64_t i : sample_indices(n.size)) {
    prefix = op(prefix, host_fold(n.skip + done, n.skip + i + 1, neutral, element, op));
    done = i + 1;
    visit(i, prefix);
  }
}

template <class T>
auto prefix_sums(const ArrayExpr<T>& input, Extent n) {
  return compiled([=](const ArrayExpr<T>& xs) { return inclusive_scan(used(xs, n), std::plus<>{}); }, input);
}

Expr<Affine> compose(const Expr<Affine>& f, const Expr<Affine>& g) {
  return {f.scale * g.scale, f.shift * g.scale + g.shift};
}

ArrayExpr<Affine> affine_maps(std::int64_t n) {
  return map(noise_array(0, n), noise_array(1, n), [](const auto& sign, const auto& shift) {
    return Expr<Affine>{select(sign < 0, -1.0F, 1.0F), shift};
  });
}

/// The scale and the shift of sampled prefixes. The last two are those of all the maps.
std::vector<Expected> composed_maps(std::int64_t n) {
  struct Exact {
    double scale, shift;
  };
  std::vector<Expected> expected;
  sample_prefixes(
      {n}, Exact{1, 0},
      [](auto i) {
        return Exact{noise(0, i) < 0 ? -1.0 : 1.0, noise(1, i)};
      },
      [](Exact f, Exact g) {
        return Exact{f.scale * g.scale, f.shift * g.scale + g.shift};
      },
      [&](std::int64_t i, Exact f) {
        expected.push_back({{0, i}, f.scale});
        expected.push_back({{1, i}, f.shift, sum_tolerance(i + 1)});
      });
  return expected;
}

}  // namespace

Workload scan_floats(Extent n) {
  std::vector<Expected> expected;
  sample_prefixes(
      n, 0.0, [](auto i) { return noise(0, i); }, std::plus<>{},
      [&](std::int64_t i, double prefix) {
        expected.push_back({{0, i}, prefix, sum_tolerance(i + 1)});
      });
  return {{"scan_floats", 1, n.size}, expected, prefix_sums(noise_array(0, n), n)};
}

Workload scan_doubles(std::int64_t n) {
  std::vector<Expected> expected = scan_floats({n}).expected;
  for (Expected& prefix : expected) prefix.tolerance = 1e-9;
  return {{"scan_doubles", 1, n}, expected, prefix_sums(cast<double>(noise_array(0, n)), {n})};
}

/// Along the middle one of three axes. An extent of 1 on either side is left out of Keel's array.
Workload short_scans(std::int64_t outer, std::int64_t length, std::int64_t inner) {
  const auto along = [&]<std::size_t R>(int axis, const Shape<R>& shape) -> decltype(Workload::start) {
    const auto program = [=](const ArrayExpr<float, R>& xs) { return inclusive_scan(xs, Axis{axis}, std::plus<>{}); };
    return compiled(program, reshape(noise_array(0, outer * length * inner), shape));
  };
  const auto prefix = [&](std::int64_t k) {
    return host_sum(0, k / inner % length + 1, [&](auto back) { return noise(0, k - back * inner); });
  };
  Workload workload{{"short_scans", outer, length * inner, length}, expect_each(outer * length * inner, 1e-5, prefix)};
  if (inner == 1) {
    workload.start = along(1, Shape<2>{outer, length});
  } else if (outer == 1) {
    workload.start = along(0, Shape<2>{length, inner});
  } else {
    workload.start = along(1, Shape<3>{outer, length, inner});
  }
  return workload;
}

Workload scan_integers(Extent n) {
  std::vector<Expected> expected;
  sample_prefixes(
      n, std::uint32_t{0}, [](auto i) { return bits(0, i); }, std::plus<>{},
      [&](std::int64_t i, double prefix) {
        expected.push_back({{0, i}, prefix});
      });
  return {{"scan_integers", 1, n.size}, expected, prefix_sums(bits_array(0, n.skip + n.size), n)};
}

Workload scan_affine(std::int64_t n) {
  const auto program = [](const ArrayExpr<Affine>& maps) { return unzip(inclusive_scan(maps, compose)); };
  return {{"scan_affine", 1, n}, composed_maps(n), compiled(program, affine_maps(n))};
}

Workload fold_affine(std::int64_t n) {
  const auto program = [](const ArrayExpr<Affine>& maps) { return unzip(unit(fold(maps, Affine{1, 0}, compose))); };
  std::vector<Expected> expected = composed_maps(n);
  expected.erase(expected.begin(), expected.end() - 2);
  for (Expected& field : expected) field.place.index = 0;
  return {{"fold_affine", 1, n}, expected, compiled(program, affine_maps(n))};
}

}  // namespace keel::bench
