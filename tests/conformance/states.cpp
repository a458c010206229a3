// States that nest tuples, pairs, arrays and KEEL_STATE structs.
#include <concepts>

#include "support/checks.hpp"

namespace keel::test {

struct Clock {
  Expr<int> ticks;
  Index<2> cursor;
};

struct World {
  ArrayExpr<int> heights;
  std::array<ArrayExpr<float>, 2> winds;
  Clock clock;
};

}  // namespace keel::test

KEEL_STATE(keel::test::Clock, ticks, cursor);
KEEL_STATE(keel::test::World, heights, winds, clock);

namespace keel::test {
namespace {

using Ints = Array<int>;
using Floats = Array<float>;
using HostClock = std::tuple<int, Shape<2>>;
using HostWorld = std::tuple<Ints, std::array<Floats, 2>, HostClock>;

World first_world() { return {Ints{1, 2}, {Floats{1}, Floats{10, 20}}, {0, {0, 5}}}; }

World step(World world) {
  world.heights *= 2;
  world.winds = {world.winds[1], world.winds[0] + 1};
  world.clock.ticks += 1;
  world.clock.cursor[0] += world.clock.cursor[1];
  return world;
}

HostWorld after_no_step() { return {{1, 2}, {{{1}, {10, 20}}}, {0, {0, 5}}}; }
HostWorld after_one_step() { return {{2, 4}, {{{10, 20}, {2}}}, {1, {5, 5}}}; }
HostWorld after_two_steps() { return {{4, 8}, {{{2}, {11, 21}}}, {2, {10, 5}}}; }

TEST_CASE("run gives a struct as a tuple, and keeps pairs and arrays", "[control]") {
  STATIC_REQUIRE(std::same_as<decltype(run(first_world())), HostWorld>);
  CHECK(gives(first_world(), after_no_step()));
  const auto [xs, total] = context().run(std::pair{iota(2), sum(iota(4))});
  CHECK(xs.to_vector() == std::vector<int64_t>{0, 1});
  CHECK(total == 6);
}

TEST_CASE("loops carry a nested struct whose extents change", "[control]") {
  const auto counted = for_loop(0, 2, first_world(), [](auto, const World& world) { return step(world); });
  STATIC_REQUIRE(std::same_as<decltype(counted), const World>);
  CHECK(gives(counted, after_two_steps()));
  const auto is_low = [](const World& world) { return max(world.heights) < 8; };
  CHECK(gives(while_loop(first_world(), is_low, step), after_two_steps()));
}

TEST_CASE("loops carry pairs and arrays of arrays", "[control]") {
  const auto fibonacci = for_loop(0, 5, std::pair{Ints{0, 2}, Ints{1, 1}}, [](auto, const auto& s) {
    return std::pair{s.second, s.first + s.second};
  });
  CHECK(gives(fibonacci, {{5, 11}, {8, 18}}));
  const auto rotated = for_loop(0, 2, std::array{std::pair{Ints{1}, 1}, std::pair{Ints{2, 2}, 2}, std::pair{Ints(), 3}},
                                [](auto, auto s) {
                                  return std::array{s[1], s[2], s[0]};
                                });
  CHECK(gives(rotated, {{{Ints(), 3}, {Ints{1}, 1}, {Ints{2, 2}, 2}}}));
}

TEST_CASE("a pair or array that holds no array stays one element", "[control]") {
  const auto same = [](auto, auto s) { return s; };
  using State = decltype(for_loop(0, 1, std::pair{Ints(), std::pair{1, std::array{2.0, 3.0}}}, same));
  STATIC_REQUIRE(std::same_as<State, std::pair<ArrayExpr<int>, Expr<std::pair<int, std::array<double, 2>>>>>);
}

TEST_CASE("a branch gives a struct, for which the other may give a tuple", "[control]") {
  const auto maybe_step = context().compile([](const World& world, const Expr<bool>& moves) {
    const World chosen = cond(
        moves, [&] { return step(world); },
        [&] {
          return std::tuple{world.heights, world.winds, world.clock};
        });
    return chosen;
  });
  CHECK(compare(maybe_step(after_no_step(), true), after_one_step()));
  CHECK(compare(maybe_step(after_no_step(), false), after_no_step()));
}

TEST_CASE("a struct of scalars is a state inside a scalar function", "[control]") {
  const auto halvings = [](auto n) {
    const auto halve = [](Clock clock) { return Clock{clock.ticks + 1, {clock.cursor[0] / 2, 0}}; };
    return while_loop(
               Clock{0, {n, 0}}, [](const Clock& clock) { return clock.cursor[0] > 1; }, halve)
        .ticks;
  };
  CHECK(gives(map(Ints{1, 8, 100}, halvings), {0, 3, 6}));
}

TEST_CASE("a compiled function takes the state that it gives, as data or as an expression", "[control]") {
  const Function<HostWorld(HostWorld)> next = context().compile(step);
  CHECK(compare(next(next(after_no_step())), after_two_steps()));
  const auto [heights, winds, clock] = after_no_step();
  CHECK(compare(next(std::tie(heights, winds, clock)), after_one_step()));
  CHECK(gives(next(first_world()), after_one_step()));
  CHECK(gives(for_loop(0, 2, first_world(), [&](auto, const World& world) { return next(world); }), after_two_steps()));
}

TEST_CASE("host numbers in a state that is an argument convert to their parameters' types", "[control]") {
  const auto scaled =
      context().compile([](const std::pair<ArrayExpr<float>, Expr<float>>& x) { return x.first * x.second; });
  CHECK(compare(scaled(std::pair{Floats{1, 2}, 3}), Floats{3, 6}));
}

TEST_CASE("a pair of results goes into a pair of places", "[control][alone]") {
  std::array<int, 2> twice{}, negated{};
  const Ints xs{1, 2};
  context().run_into(std::pair{host_memory(twice.data(), 2), host_memory(negated.data(), 2)}, std::pair{xs * 2, -xs});
  CHECK(twice == std::array{2, 4});
  CHECK(negated == std::array{-1, -2});
}

}  // namespace
}  // namespace keel::test
