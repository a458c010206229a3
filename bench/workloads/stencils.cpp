// Stencils of other ranks, elements and reach than the heat step. Each rule is written once, for Keel and for the host.
#include "workloads/patch.hpp"

namespace keel::bench {
namespace {

/// A workload of `rule`, applied as often as `simulation` says. `initial` gives the host what `input` holds.
template <class T, std::size_t R>
Workload stepped(const char* name, const Simulation<R>& simulation, const ArrayExpr<T, R>& input, const auto& initial,
                 const auto& rule, double tolerance) {
  std::vector<Expected> expected;
  for (const auto& [k, cell] : simulation.sample(initial, rule))
    expected.push_back({{0, k}, static_cast<double>(cell), tolerance});
  const Boundary boundary = simulation.edges == Edges::wrap ? Boundary::wrap : Boundary::clamp;
  const auto program = [=](const ArrayExpr<T, R>& first, const Expr<int>& steps) {
    return for_loop(0, steps, first,
                    [&](const auto& /*step*/, const auto& now) { return stencil(now, boundary, rule); });
  };
  return {
      {name, 1, cells_of(simulation.shape), simulation.steps}, expected, compiled(program, input, simulation.steps)};
}

double exact_noise(std::int64_t k) { return noise(0, k); }

/// 1 or 0, on the host and in Keel.
int as_cell(bool is_alive) { return is_alive ? 1 : 0; }
Expr<std::uint8_t> as_cell(const Expr<bool>& is_alive) { return cast<std::uint8_t>(is_alive); }

}  // namespace

Workload heat_in_cube(std::int64_t side, int steps) {
  const auto rule = [](const auto& at) {
    const auto around = at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1);
    return at(0, 0, 0) + 0.125F * (around - 6 * at(0, 0, 0));
  };
  const Simulation<3> simulation{.shape = {side, side, side}, .steps = steps};
  return stepped("heat_in_cube", simulation, reshape(noise_array(0, side * side * side), simulation.shape), exact_noise,
                 rule, 2e-6);
}

/// By differences of the fourth order, which reach two cells.
Workload heat_in_rod(std::int64_t n, int steps) {
  const auto rule = [](const auto& at) {
    return at(0) + 0.02 * (16 * (at(-1) + at(1)) - (at(-2) + at(2)) - 30 * at(0));
  };
  return stepped("heat_in_rod", Simulation<1>{.shape = {n}, .steps = steps, .radius = 2},
                 cast<double>(noise_array(0, n)), exact_noise, rule, 1e-13);
}

Workload life(std::int64_t side, int steps) {
  const auto rule = [](const auto& at) {
    const auto around = at(-1, -1) + at(-1, 0) + at(-1, 1) + at(0, -1) + at(0, 1) + at(1, -1) + at(1, 0) + at(1, 1);
    return as_cell(around == 3 || (around == 2 && at(0, 0) == 1));
  };
  // Few cells stay alive, so many are checked.
  const Simulation<2> simulation{.shape = {side, side}, .edges = Edges::wrap, .steps = steps, .block = 16};
  return stepped(
      "life", simulation, cast<std::uint8_t>(noise_grid(side, side) > 0),
      [](std::int64_t k) { return as_cell(noise(0, k) > 0); }, rule, 0);
}

/// Two fields, the height and its speed, each stepped from both.
Workload wave(std::int64_t side, int steps) {
  const auto rule = [](const auto& height, const auto& speed) {
    const auto next =
        speed(0, 0) + 0.25F * (height(-1, 0) + height(1, 0) + height(0, -1) + height(0, 1) - 4 * height(0, 0));
    return std::tuple{height(0, 0) + next, next};
  };
  const auto on_host = [&](const auto& at) {
    return rule([&](int i, int j) { return get<0>(at(i, j)); }, [&](int i, int j) { return get<1>(at(i, j)); });
  };
  const auto initial = [](std::int64_t k) { return std::tuple<double, double>{noise(0, k), noise(1, k)}; };
  std::vector<Expected> expected;
  for (const auto& [k, cell] : Simulation<2>{.shape = {side, side}, .steps = steps}.sample(initial, on_host)) {
    expected.push_back({{0, k}, get<0>(cell), 1e-4});
    expected.push_back({{1, k}, get<1>(cell), 1e-4});
  }

  const auto program = [=](const ArrayExpr<float, 2>& heights, const ArrayExpr<float, 2>& speeds) {
    return for_loop(0, steps, std::tuple{heights, speeds}, [&](const auto& /*step*/, const auto& now) {
      return unzip(stencil(get<0>(now), Boundary::clamp, get<1>(now), Boundary::clamp, rule));
    });
  };
  return {{"wave", side, side, steps}, expected, compiled(program, noise_grid(side, side), noise_grid(side, side, 1))};
}

/// Fused with no staging, each result would take 21 calls of `exp`.
Workload blurred_gradient(std::int64_t side) {
  const auto blur = [](const auto& at) {
    const auto row = [&](int i) { return at(i, -1) + 2 * at(i, 0) + at(i, 1); };
    return (row(-1) + 2 * row(0) + row(1)) / 16;
  };
  const auto gradient = [](const auto& at) {
    const auto down = at(1, 0) - at(-1, 0), across = at(0, 1) - at(0, -1);
    return down * down + across * across;
  };
  const Shape<2> shape{side, side};
  const auto around = [&](std::int64_t k, const auto& f) {
    return [=](int i, int j) { return f(index_of(position_of(k, shape), {i, j}, shape, Edges::clamp)); };
  };
  const auto blurred = [&](std::int64_t k) { return blur(around(k, [](auto i) { return std::exp(exact_noise(i)); })); };

  const auto program = [=](const ArrayExpr<float, 2>& xs) {
    return stencil(stencil(exp(xs), Boundary::clamp, blur), Boundary::clamp, gradient);
  };
  return {{"blurred_gradient", side, side},
          expect_each(side * side, 2e-6, [&](auto k) { return gradient(around(k, blurred)); }),
          compiled(program, noise_grid(side, side))};
}

}  // namespace keel::bench
