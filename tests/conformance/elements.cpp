// Compound elements: tuples, pairs, arrays and structs, on the host and in scalar code.
#include <concepts>

#include "support/checks.hpp"

namespace keel::test {

struct Point {
  float x, y;
};

/// Fields of every width, with padding between them, and nested compounds.
struct Particle {
  bool alive;
  Point position;
  int8_t charge;
  std::array<int16_t, 2> cell;
  std::pair<double, uint64_t> tag;
};

}  // namespace keel::test

KEEL_STRUCT(keel::test::Point, x, y);
KEEL_STRUCT(keel::test::Particle, alive, position, charge, cell, tag);

namespace keel::test {
namespace {

Particle particle_at(int64_t i) {
  return {i % 3 == 0, {0.5F * static_cast<float>(i), 1}, int8_t(i), {int16_t(i), int16_t(-i)}, {0.25, noise(i)}};
}

TEST_CASE("a nested struct keeps every field through the host and a kernel", "[elements]") {
  const auto step = [](auto p) {
    p.position.x += p.position.y;
    p.alive = !p.alive;
    return p;
  };
  const auto f = context().compile([&](ArrayExpr<Particle> ps) { return map(ps, step); });
  for (const int64_t n : {0, 1, 5, 1027}) {
    CHECK(compare(f(tabulate(n, particle_at)), tabulate(n, [&](int64_t i) { return step(particle_at(i)); })));
  }
  const Particle last = f(tabulate(5, particle_at)).at(4);
  CHECK(last.position.x == 3);
  CHECK(last.cell[1] == -4);
  CHECK(last.tag.second == noise(4));
}

TEST_CASE("compound elements are built from parts and unpacked by bindings and get", "[elements]") {
  const auto shuffle = [](Expr<std::tuple<int, Point>> element) {
    const auto [k, point] = element;
    const auto [x, y] = point;
    return std::tuple{Expr<Point>{y, x}, std::array{k, get<0>(element) + 1}, std::pair{x, 7}};
  };
  CHECK(gives(map(Array<std::tuple<int, Point>>{{1, {2, 3}}}, shuffle), {{{3, 2}, {1, 2}, {2, 7}}}));
}

TEST_CASE("a std::array element is read and updated at a computed position", "[elements]") {
  const auto edit = [](Expr<int64_t> k) {
    const auto squares = make_array<4>([&](int j) { return k * 100 + j * j; });
    return std::pair{update(squares, k, -squares[3 - k]), squares[2]};
  };
  CHECK(gives(map(Array<int64_t>{0, 3}, edit), {{{-9, 1, 4, 9}, 4}, {{300, 301, 304, -300}, 304}}));
}

TEST_CASE("select and == work on whole compound elements", "[elements]") {
  const Array<Point> points{{1, 2}, {3, 4}, {1, 4}};
  CHECK(gives(select(points == Point{1, 2}, Point{0, 0}, points), {{0, 0}, {3, 4}, {1, 4}}));
}

TEST_CASE("a host value of any element type is an Expr", "[elements]") {
  CHECK(gives(Expr<Particle>(particle_at(7)), particle_at(7)));
  CHECK(gives(Expr<std::array<int, 2>>(std::array{1, 2}), {1, 2}));
}

TEST_CASE("sums and means of compound elements go field by field", "[elements]") {
  const Array<std::pair<uint8_t, float>> pairs{{200, 1}, {100, 2}};
  STATIC_REQUIRE(std::same_as<decltype(sum(pairs)), Expr<std::pair<uint64_t, float>>>);
  CHECK(gives(sum(pairs), {300, 3}));
  CHECK(gives(mean(Array<Point>{{1, 2}, {3, 6}}), {2, 4}));
}

}  // namespace
}  // namespace keel::test
