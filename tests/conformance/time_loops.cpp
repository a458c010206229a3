// What simulations add to a loop of stencils gives the same bits whether or not its rounds are merged.
#include "conformance/sweeps.hpp"

namespace keel::test {
namespace {

using Grid = ArrayExpr<float, 2>;

const Range whole{};
const std::vector<Shape<2>> roomy_grids{{11, 13}, {9, 700}, {70, 401}};

Grid smoothed(const Grid& u) {
  return stencil(u, Boundary::mirror, [](auto at) { return lopsided(at); });
}

TEST_CASE("merged rounds may use their index, a clock and a wavelet", "[sweep][planned]") {
  const Array<float> wavelet = tabulate(20, [](int64_t t) { return static_cast<float>(t % 7) / 8; });
  check_merged<float>(grids, [&](const Grid& first, const auto& rounds) {
    return for_loop(3, 3 + rounds, std::tuple{first, 0.25F}, [&](auto t, const auto& state) {
      const auto& [u, time] = state;
      const auto drift = cast<float>(t) * 0.001F;
      return std::tuple{smoothed(u) + drift + sqrt(time) * wavelet(t), time + 0.1F};
    });
  });
}

TEST_CASE("a wavelet that is too short fails in the round that needs more", "[sweep][planned]") {
  const Array<float> wavelet{1, 2, 3, 4, 5};
  const auto driven = [&](int rounds) {
    return for_loop(0, rounds, speckled<float>(grids.back()), [&](auto t, auto u) { return smoothed(u) + wavelet(t); });
  };
  CHECK(compare_with_interpreter(merged()[0], driven(5)));
  CHECK_THAT(message_of<IndexError>([&] { read_back(merged()[0].run(driven(9))); }),
             contains("index [5] is outside an array of shape [5]"));
}

TEST_CASE("merged rounds may have a point source, fixed edges and an interior update", "[sweep][planned]") {
  check_rounds<float>(roomy_grids, [](auto t, const Grid& u) {
    const Range rows{1, u.extent(0) - 1}, columns{2, u.extent(1) - 1};
    const Grid inner = update(u, rows, columns, slice(smoothed(u), rows, columns));
    const Grid driven = update(inner, 3, u.extent(1) / 2, inner(3, u.extent(1) / 2) + cast<float>(t));
    return update(update(driven, 0, whole, 1.F), whole, u.extent(1) - 1, 0.5F);
  });
}

TEST_CASE("a wide stencil of rank 3 with a point source agrees with the interpreter", "[skeleton]") {
  const auto step = [](auto t, const ArrayExpr<float, 3>& u) {
    const auto next = stencil(u, Boundary::constant(0.5F), [](auto at) {
      return 0.2F * (at(-3, 0, 0) + at(2, 0, 1) + at(0, -4, 0) + at(0, 0, -4) + at(0, 1, 5));
    });
    return update(next, 6, 5, 9, next(6, 5, 9) + cast<float>(t));
  };
  for (const Shape<3>& shape : {Shape<3>{40, 9, 36}, Shape<3>{11, 13, 43}})
    CHECK(compare_with_interpreter(context(), for_loop(0, 3, speckled<float>(shape), step)));
}

TEST_CASE("a large wide stencil of rank 3, and its fold, agree with their formula", "[large]") {
  const auto grid =
      context().run(generate({150, 201, 204}, [](auto i, auto j, auto k) { return cast<int>(i * j + k); }));
  const auto next = stencil(grid, Boundary::constant(0), [](auto at) { return at(-3, 0, 0) - at(2, 1, -4); });
  const Array<int, 3> expected = by_position(Shape<3>{150, 201, 204}, [](int64_t flat) {
    const int64_t i = flat / 204 / 201, j = flat / 204 % 201, k = flat % 204;
    return static_cast<int>((i >= 3 ? (i - 3) * j + k : 0) -
                            (i < 148 && j < 200 && k >= 4 ? (i + 2) * (j + 1) + k - 4 : 0));
  });
  CHECK(gives(next, expected));
  CHECK(gives(sum(next), context().run(sum(expected))));
}

TEST_CASE("merged rounds may keep an edge or a point from the round before", "[sweep][planned]") {
  check_rounds<float>(roomy_grids, [](auto t, const Grid& u) {
    const Grid kept = update(update(smoothed(u), 0, whole, slice(u, 0, whole)), 5, 9, u(5, 9));
    return update(kept, 7, 3, cast<float>(t) / 7 / sqrt(cast<float>(t) + 1) / (cast<float>(t) + 2));
  });
}

TEST_CASE("merged rounds may take their extents from host integers", "[sweep][planned]") {
  check_rounds<float, 2>({{70, 401}}, [](auto, const Grid& u) {
    return generate(u.shape(), [&](auto i, auto j) { return (u((i + 69) % 70, j) + u(i, min(j + 1, 400))) / 2; });
  });
}

TEST_CASE("a select that keeps an index inside does so on a tile too", "[sweep][planned]") {
  const auto weights = tabulate(401, [](int64_t j) { return static_cast<float>(j); });
  check_rounds<float, 2>({{70, 401}}, [&](auto, const Grid& u) {
    return generate(u.shape(), [&](auto i, auto j) {
      const auto before = select(j == 0, 0, cast<int64_t>(cast<uint32_t>(j - 1)));
      return select(j == 0, 0.F, weights(before)) + u(i, max(j - 1, 0));
    });
  });
}

TEST_CASE("an update of a corner of rank 3 takes effect") {
  const auto step = [](auto, const auto& u) { return update(3 * u, 0, 18, 130, 1); };
  const auto last = for_loop(0, 2, fill({12, 19, 131}, 7), step);
  CHECK(gives(std::tuple{last(0, 18, 130), last(0, 18, 129), sum(last)}, {1, 63, 12 * 19 * 131 * 63 - 62}));
}

TEST_CASE("an update may take its value from another update of the same array") {
  const auto step = [](auto, const auto& u) {
    const auto first = update(u, 0, 1);
    return first + update(u, 3, first(7));
  };
  CHECK(gives(for_loop(0, 1, Array<int>{0, 10, 20, 30, 40, 50, 60, 70}, step), {1, 20, 40, 100, 80, 100, 120, 140}));
}

TEST_CASE("merged rounds may record probes", "[sweep][planned][skeleton]") {
  check_merged<float>(roomy_grids, [](const Grid& first, const auto& rounds) {
    const auto receivers = generate(4, [&](auto k) {
      return std::tuple{k * (first.extent(0) - 1) / 3, (3 - k) * (first.extent(1) - 1) / 3};
    });
    const std::tuple start{first, fill({rounds, 4}, 0.F), fill(rounds, 0.F)};
    return for_loop(0, rounds, start, [&](auto t, const auto& state) {
      const auto& [u, traces, before] = state;
      const Grid next = smoothed(u);
      return std::tuple{next, update(traces, t, whole, gather(next, receivers)), update(before, t, u(2, 3))};
    });
  });
}

TEST_CASE("a probe outside the grid fails, merged or not", "[sweep][planned]") {
  const Array<int64_t> columns{3, 384};
  const auto loop =
      for_loop(0, 8, std::tuple{speckled<float>(grids.back()), fill({8, 2}, 0.F)}, [&](auto t, auto state) {
        const Grid next = smoothed(get<0>(state));
        return std::tuple{next, update(get<1>(state), t, whole, map(columns, [&](auto j) { return next(1, j); }))};
      });
  for (const Context& own : {merged()[0], stepwise()})
    CHECK_THAT(message_of<IndexError>([&] { read_back(own.run(loop)); }), contains("index [1, 384] is outside"));
}

TEST_CASE("merged rounds may record and accumulate folds", "[sweep][planned][skeleton]") {
  check_merged<float>(roomy_grids, [](const Grid& first, const auto& rounds) {
    return for_loop(0, rounds, std::tuple{first, fill(rounds, 0.F), int64_t{0}}, [](auto t, const auto& state) {
      const auto& [u, peaks, tally] = state;
      const Grid next = smoothed(u);
      return std::tuple{next, update(peaks, t, 2 * max(abs(next - u))), 3 * tally + count(next > 1)};
    });
  });
}

TEST_CASE("merged rounds may have staggered shapes", "[sweep][planned][skeleton]") {
  check_merged<float>(roomy_grids, [](const Grid& first, const auto& rounds) {
    const auto n = first.extent(0), m = first.extent(1);
    const Range rows{1, n - 1}, columns{1, m - 1};
    return for_loop(0, rounds, std::tuple{first, fill({n, m - 1}, 0.F), fill({n - 1, m}, 0.F)}, [&](auto, auto state) {
      auto [e, hx, hy] = state;
      hx -= 0.5F * (slice(e, whole, Range{1, m}) - slice(e, whole, Range{0, m - 1}));
      hy += 0.5F * (slice(e, Range{1, n}, whole) - slice(e, Range{0, n - 1}, whole));
      const Grid curl = (slice(hy, rows, columns) - slice(hy, Range{0, n - 2}, columns)) -
                        (slice(hx, rows, columns) - slice(hx, rows, Range{0, m - 2}));
      return std::tuple{update(e, rows, columns, slice(e, rows, columns) + 0.4F * curl), hx, hy};
    });
  });
}

TEST_CASE("merged rounds may reach far", "[sweep][planned]") {
  check_rounds<float, 1>({{100}, {3001}}, [](auto, const auto& u) {
    return stencil(u, Boundary::mirror, [](auto at) { return 0.25F * at(-11) + 0.5F * at(0) + 0.25F * at(7); });
  });
}

TEST_CASE("a fold that feeds back sees each round's grid", "[sweep][planned]") {
  const auto loop = for_loop(0, 7, speckled<float>(grids.back()), [](auto, const Grid& u) {
    const Grid next = smoothed(u);
    return next / max(next);
  });
  CHECK(compare_with_interpreter(merged()[0], loop));
}

TEST_CASE("a stencil and the folds that read it agree with the interpreter", "[skeleton]") {
  for (const Shape<2>& shape : grids) {
    const auto next = stencil(speckled<int>(shape), Boundary::wrap, [](auto at) { return at(-1, 0) + 3 * at(1, 2); });
    CHECK(compare_with_interpreter(context(), std::tuple{next, sum(next * next), max(next)}));
    CHECK(compare_with_interpreter(context(), sum(next)));
  }
}

}  // namespace
}  // namespace keel::test
