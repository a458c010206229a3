// mandelbrot [PICTURE.png [SIDE]]. Draws the Mandelbrot set, and estimates its area.
#include "harness.hpp"

namespace {

using namespace keel;
using Rgb = std::array<std::uint8_t, 3>;
using Complex = std::complex<float>;

constexpr int most_rounds = 500;
constexpr float width = 2.6F;

Expr<int> rounds_to_escape(const Expr<Complex>& c) {
  const auto stays = [](const auto& state) { return norm(get<0>(state)) <= 4 && get<1>(state) < most_rounds; };
  const auto square = [&](const auto& state) {
    return std::tuple{get<0>(state) * get<0>(state) + c, get<1>(state) + 1};
  };
  return get<1>(while_loop(std::tuple{c, 0}, stays, square));
}

Expr<Rgb> colour(const Expr<int>& rounds) {
  const auto glow = select(rounds < most_rounds, sqrt(cast<float>(rounds) / 100), 0);
  return make_array<3>([&](int channel) { return cast<std::uint8_t>(255 * pow(glow, 2 - 0.6 * channel)); });
}

auto mandelbrot(const Expr<int>& side) {
  const auto pixel = width / cast<float>(side);
  const auto rounds = generate({side, side}, [&](auto row, auto column) {
    return rounds_to_escape(Expr<Complex>{cast<float>(column), cast<float>(row)} * pixel - Complex(2.05F, width / 2));
  });
  return std::tuple{map(rounds, colour), cast<float>(count(rounds == most_rounds)) * pixel * pixel};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 3 || (argc > 1 && argv[1][0] == '-')) return examples::usage(argv[0], "[PICTURE.png [SIDE]]");
  return examples::on_device([&] {
    const char* path = argc > 1 ? argv[1] : "mandelbrot.png";
    const int side = argc > 2 ? examples::positive_number(argv[2]) : 1024;
    const auto draw = compile(mandelbrot);
    const auto [picture, area] = examples::report_time([&] { return draw(side); });
    save_png(path, picture);
    std::printf("area    %.3f\npicture %s\n", area, path);
    return examples::success;
  });
}
