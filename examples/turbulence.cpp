// turbulence [PICTURE [SIDE [STEPS]]]: decaying turbulence in a periodic square, by a pseudo-spectral method.
//
// The state is the spectrum of the vorticity. Derivatives are products there, and the advection is a product on the
// grid. The solver is first checked on a Taylor-Green vortex, which keeps its shape and decays at a known rate.
#include <cmath>
#include <complex>
#include <cstdio>
#include <keel/keel.hpp>
#include <numbers>

#include "harness.hpp"

namespace {

using namespace keel;
using Grid = ArrayExpr<float, 2>;
using Spectrum = ArrayExpr<std::complex<float>, 2>;

constexpr Axes both{0, 1};
constexpr std::complex<float> i{0, 1};

/// The wave numbers of the `rfft` of a square of side 2 pi.
struct Waves {
  explicit Waves(const Expr<std::int64_t>& n)
      : side(n),
        x(generate({n, n / 2 + 1}, [](auto /*row*/, auto column) { return cast<float>(column); })),
        y(generate(x.shape(),
                   [&](auto row, auto /*column*/) { return cast<float>(select(2 * row < n, row, row - n)); })),
        squared(x * x + y * y) {}

  [[nodiscard]] Grid on_grid(const Spectrum& spectrum) const { return irfft(spectrum, side, both); }

  Expr<std::int64_t> side;
  Grid x, y, squared;
};

/// How the flow carries its own vorticity along. The top third of the wave numbers is dropped, since the product
/// aliases into it (Orszag, 1971).
Spectrum advection(const Spectrum& vorticity, const Waves& k) {
  const Spectrum stream = vorticity / max(k.squared, 1);
  const Grid u = k.on_grid(i * k.y * stream), v = k.on_grid(-i * k.x * stream);
  const Spectrum carried = rfft(u * k.on_grid(i * k.x * vorticity) + v * k.on_grid(i * k.y * vorticity), both);
  return select(3 * max(k.x, abs(k.y)) < cast<float>(k.side), -carried, 0);
}

/// Kutta's third-order method, with the viscosity in an integrating factor, which is exact.
Grid evolve(const Grid& vorticity, const Expr<float>& viscosity, const Expr<float>& dt, const Expr<int>& steps) {
  const Waves k(vorticity.extent(0));
  const Grid half = exp(-viscosity * k.squared * dt / 2), whole = half * half;
  return k.on_grid(for_loop(0, steps, rfft(vorticity, both), [&](const auto& /*step*/, const Spectrum& w) {
    const Spectrum a = dt * advection(w, k);
    const Spectrum b = dt * advection(half * (w + a / 2), k);
    const Spectrum c = dt * advection(whole * (w - a) + 2 * half * b, k);
    return whole * (w + a / 6) + half * b * (2.0F / 3) + c / 6;
  }));
}

/// `f(x, y)` at each point of the square.
Grid on_square(int side, const auto& f) {
  const float spacing = 2 * std::numbers::pi_v<float> / static_cast<float>(side);
  return generate({side, side},
                  [&](auto row, auto column) { return f(spacing * cast<float>(column), spacing * cast<float>(row)); });
}

/// Random eddies with wave numbers about `peak`, and a root mean square of 1.
Grid eddies(int side, float peak) {
  const Waves k(side);
  const Grid noise =
      k.on_grid(rfft(random_normal<float>({side, side}, 1), both) * k.squared * exp(-k.squared / (peak * peak)));
  return noise / sqrt(variance(noise));
}

/// The largest error of two flows that are known. The vortex tests the viscosity, and that its advection cancels. Two
/// shear waves test the advection itself, which for them is a single wave at first.
float largest_error(const auto& solver) {
  constexpr int side = 24, steps = 10;
  constexpr float viscosity = 0.02F, dt = 0.1F, instant = 1e-2F;
  const Array<float, 2> vortex = run(on_square(side, [](auto x, auto y) { return 2 * sin(2 * x) * sin(2 * y); }));
  const Array<float, 2> waves = run(on_square(side, [](auto x, auto y) { return cos(x) + cos(2 * y); }));
  const Grid rate = on_square(side, [](auto x, auto y) { return 1.5F * sin(x) * sin(2 * y); });
  const Grid change = (solver(waves, 0, instant, 1) - solver(waves, 0, -instant, 1)) / (2 * instant);
  return run(max(max(abs(solver(vortex, viscosity, dt, steps) - vortex * std::exp(-8 * viscosity * dt * steps))),
                 max(abs(change - rate))));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 4 || (argc > 1 && argv[1][0] == '-')) return examples::usage(argv[0], "[PICTURE.png [SIDE [STEPS]]]");
  return examples::on_device([&] {
    const char* path = argc > 1 ? argv[1] : "turbulence.png";
    const int side = argc > 2 ? examples::positive_number(argv[2]) : default_context().device().is_gpu ? 1024 : 256;
    const int steps = argc > 3 ? examples::positive_number(argv[3]) : 3 * side;

    const auto solver = compile(evolve);
    const examples::ExitCode outcome = examples::report_error(largest_error(solver), 1e-3);

    // The step lets the flow cross a fraction of a cell, and the viscosity ends the cascade at a few cells.
    const float cell = 2 * std::numbers::pi_v<float> / static_cast<float>(side);
    const Array<float, 2> start = run(eddies(side, 8));
    const auto [end, seconds] = examples::timed([&] { return solver(start, 0.1F * cell * cell, 1.5F * cell, steps); });
    std::printf("time    %.3f s for %d steps of %d x %d cells, with 15 transforms in each\n", seconds, steps, side,
                side);
    save_png(path, end);
    std::printf("picture %s\n", path);
    return outcome;
  });
}
