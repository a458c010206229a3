// reaction_diffusion [PICTURE [SIDE [STEPS]]]: the Gray-Scott model, in which two chemicals react and spread.
//
// The rates change across the grid, so one picture shows spots turning into stripes and then into holes.
#include <cstdio>
#include <keel/keel.hpp>
#include <stdexcept>
#include <string>

#include "harness.hpp"

struct Cell {
  float food, catalyst;
};
KEEL_STRUCT(Cell, food, catalyst);

namespace {

using namespace keel;
using Rgb = std::array<std::uint8_t, 3>;

/// Food everywhere, and drops of catalyst where two waves meet.
ArrayExpr<Cell, 2> first_state(const Expr<int>& side) {
  return generate({side, side}, [](const auto& i, const auto& j) {
    const auto y = cast<float>(i), x = cast<float>(j);
    const auto is_drop = sin(0.11F * x + 2 * sin(0.043F * y)) * sin(0.13F * y + 2 * sin(0.037F * x)) > 0.8F;
    return select(is_drop, Cell{0.5F, 0.25F}, Cell{1, 1e-6F});
  });
}

ArrayExpr<Cell, 2> step(const ArrayExpr<Cell, 2>& cells) {
  const auto per_cell = 1 / cast<float>(cells.extent(0));
  return stencil(cells, Boundary::mirror, [&](const auto& at) {
    const auto feed = 0.030F + 0.016F * per_cell * cast<float>(at.index()[0]);
    const auto kill = 0.0645F - 0.0065F * per_cell * cast<float>(at.index()[1]);
    const auto [u, v] = at(0, 0);
    const auto spread_u = at(-1, 0).food + at(1, 0).food + at(0, -1).food + at(0, 1).food - 4 * u;
    const auto spread_v = at(-1, 0).catalyst + at(1, 0).catalyst + at(0, -1).catalyst + at(0, 1).catalyst - 4 * v;
    const auto reaction = u * v * v;
    // The floor keeps the catalyst clear of subnormal numbers, which many processors handle slowly.
    return Expr<Cell>{u + 0.2F * spread_u - reaction + feed * (1 - u),
                      max(v + 0.1F * spread_v + reaction - (feed + kill) * v, 1e-6F)};
  });
}

/// From night blue to warm white, as the catalyst grows.
Expr<Rgb> colour(const Expr<Cell>& cell) {
  const auto t = clamp(cell.catalyst / 0.38F, 0, 1);
  return {cast<std::uint8_t>(10 + 245 * t * t * t), cast<std::uint8_t>(20 + 220 * t),
          cast<std::uint8_t>(60 + 130 * sqrt(t))};
}

ArrayExpr<Rgb, 2> simulate(const Expr<int>& side, const Expr<int>& steps) {
  return map(for_loop(0, steps, first_state(side), [](const auto& /*i*/, const auto& cells) { return step(cells); }),
             colour);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 4 || (argc > 1 && argv[1][0] == '-')) return examples::usage(argv[0], "[PICTURE.png [SIDE [STEPS]]]");
  return examples::on_device([&] {
    const char* path = argc > 1 ? argv[1] : "reaction_diffusion.png";
    const bool is_slow = default_context().device().backend == "interpreter";
    const int side = argc > 2 ? examples::positive_number(argv[2]) : is_slow ? 96 : 512;
    const int steps = argc > 3 ? examples::positive_number(argv[3]) : is_slow ? 1000 : 6000;

    const auto simulation = compile(simulate);
    const double compile_seconds = examples::timed([&] { return simulation(side, 1); }).second;
    const auto [picture, seconds] = examples::timed([&] { return simulation(side, steps); });
    std::printf("time    %.3f s for %d steps of %d x %d cells (after %.2f s to compile)\n", seconds, steps, side, side,
                compile_seconds);
    std::printf("speed   %.0f million cell updates a second\n", 1e-6 * side * side * steps / seconds);
    save_png(path, picture);
    std::printf("picture %s\n", path);
    return examples::success;
  });
}
