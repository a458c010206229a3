// The example programs that step a grid.
#include <hotspot.hpp>
#include <srad.hpp>

#include "workloads/patch.hpp"

namespace keel::bench {
namespace {

/// SRAD needs the mean and variance of the whole image in each round, so no patch will do. Instead the image repeats
/// one tile. All tiles that the edges cannot reach then stay alike, and three by three tiles stand for the whole.
class TiledImage {
 public:
  /// An edge reaches two pixels further in each round, which allows 32 rounds.
  static constexpr std::int64_t tile = 64;

  explicit TiledImage(std::int64_t side) : side_(side), kept_(std::min(side, 3 * tile)), pixels_(kept_ * kept_) {
    for (std::int64_t k = 0; k < std::ssize(pixels_); ++k) {
      pixels_[k] = std::exp((bits(0, k / kept_ % tile * tile + k % kept_ % tile) >> 24) / 255.0);
    }
  }

  void diffuse() {
    const double mean = average([](double x) { return x; });
    const double speckle = average([](double x) { return x * x; }) / (mean * mean) - 1;
    const auto with_diffusivity = host_stencil(pixels_, Shape<2>{kept_, kept_}, Edges::clamp, [&](const auto& at) {
      double gradient = 0, laplacian = 0;
      for (const double neighbour : {at(-1, 0), at(1, 0), at(0, -1), at(0, 1)}) {
        const double slope = neighbour / at(0, 0) - 1;
        gradient += slope * slope;
        laplacian += slope;
      }
      const double roughness = (gradient / 2 - laplacian * laplacian / 16) / std::pow(1 + laplacian / 4, 2);
      return std::pair{at(0, 0), std::min(1.0, speckle * (1 + speckle) / (speckle * speckle + roughness))};
    });
    pixels_ = host_stencil(with_diffusivity, Shape<2>{kept_, kept_}, Edges::clamp, [](const auto& at) {
      const auto flow = [&](int i, int j) {
        return at(std::max(i, 0), std::max(j, 0)).second * (at(i, j).first - at(0, 0).first);
      };
      return at(0, 0).first + (flow(-1, 0) + flow(1, 0) + flow(0, -1) + flow(0, 1)) / 8;
    });
  }

  [[nodiscard]] double level(std::int64_t index) const {
    return 255 * std::log(pixels_[stand_in(index / side_) * kept_ + stand_in(index % side_)]);
  }

 private:
  [[nodiscard]] std::int64_t stand_in(std::int64_t i) const {
    if (i < tile) return i;
    return i >= side_ - tile ? i - (side_ - kept_) : tile + i % tile;
  }

  double average(const auto& f) const {
    const auto copies = [&](std::int64_t i) { return i / tile == 1 ? 1 + (side_ - kept_) / tile : 1; };
    const auto weighted = [&](std::int64_t k) {
      return static_cast<double>(copies(k / kept_) * copies(k % kept_)) * f(pixels_[k]);
    };
    return host_sum(0, std::ssize(pixels_), weighted) / static_cast<double>(side_ * side_);
  }

  std::int64_t side_;
  std::int64_t kept_;
  std::vector<double> pixels_;
};

}  // namespace

/// Hotspot's time step is fixed, and is unstable beyond a side of about 1400. At 8192 the temperatures grow 69-fold in
/// each step. That costs no time and loses no relative accuracy, but a `float` holds only about 20 steps of it.
Workload hotspot(std::int64_t side, int steps) {
  struct Cell {
    double temperature, power;
  };
  const double area = std::pow(0.016 / static_cast<double>(side), 2), rate = 1e-3 / 3e6 / area;
  const auto step = [&](const auto& at) {
    const auto [own, power] = at(0, 0);
    const double around = at(-1, 0).temperature + at(1, 0).temperature + at(0, -1).temperature + at(0, 1).temperature;
    return Cell{own + rate * (power + 0.1 * (around - 4 * own) + 2e5 * area * (80 - own)), power};
  };
  const auto initial = [](std::int64_t k) { return Cell{noise(0, k), noise(1, k)}; };
  const auto cells = Simulation<2>{.shape = {side, side}, .steps = steps}.sample(initial, step);
  double largest = 0;
  for (const auto& [k, cell] : cells) largest = std::max(largest, std::abs(cell.temperature));
  std::vector<Expected> expected;
  expected.reserve(cells.size());
  for (const auto& [k, cell] : cells) expected.push_back({{0, k}, cell.temperature, 1e-4 * largest});

  return {{"hotspot", side, side, steps},
          expected,
          compiled(examples::hotspot, steps, noise_grid(side, side), noise_grid(side, side, 1))};
}

Workload srad(std::int64_t side, int rounds) {
  TiledImage image(side);
  for (int round = 0; round < rounds; ++round) image.diffuse();
  const auto pixels = generate({side, side}, [](const auto& i, const auto& j) {
    constexpr std::int64_t tile = TiledImage::tile;
    return cast<std::uint8_t>(random_word(0, cast<std::uint32_t>(i % tile * tile + j % tile)) >> 24);
  });
  return {{"srad", side, side, rounds},
          expect_each(side * side, 0.03, [&](auto k) { return image.level(k); }),
          compiled(examples::srad, pixels, rounds)};
}

}  // namespace keel::bench
