// Results that go into the caller's memory.
#include <algorithm>

#include "interop/block.hpp"

namespace keel::test {
namespace {

TEST_CASE("the kernel that makes a result writes it into its place") {
  const Side side = GENERATE(from_range(sides()));
  constexpr int n = 1 << 14;
  const Block place(side, std::vector<int64_t>(n));
  const auto check = [&](const char* name, const ArrayExpr<int64_t>& expression, auto expected) {
    INFO(name);
    const Context own = make_context();
    own.run_into(place.memory(), expression);
    own.sync();
    CHECK(place.read() == values_of(n, expected));
    if (is_direct(side)) CHECK(own.stats().peak_bytes < 8 * n);
  };
  check("map", iota(n) * 2, [](int64_t i) { return 2 * i; });
  check("scan", inclusive_scan(iota(n), std::plus<>{}), [](int64_t i) { return i * (i + 1) / 2; });
  check("reshaped fold", flatten(sum(fill({n / 2, 2, 3}, int64_t{1}), Axis{2})), [](int64_t) { return int64_t{3}; });
  check("permute", histogram(Array<int>{5, 5}, n), [](int64_t i) { return int64_t{i == 5 ? 2 : 0}; });
  const auto either = cond(
      sum(Array<int>{1}) > 0, [&] { return iota(n) + 1; }, [&] { return iota(n) - 1; });
  check("branch", either, [](int64_t i) { return i + 1; });
}

TEMPLATE_TEST_CASE("inputs and places need only the alignment of their elements", "", uint8_t, float) {
  using T = TestType;
  const Side side = GENERATE(from_range(sides()));
  const auto f = context().compile([](ArrayExpr<T> xs, ArrayExpr<int> at) {
    return std::tuple{xs + 1, inclusive_scan(xs, maximum{}),
                      stencil(xs, Boundary::constant(T{0}), [](auto near) { return near(1); }),
                      scatter(xs, at, fill(at.extent(0), T{1}), std::plus<>{})};
  });
  for (const int n : {1, 4, 67, 4099}) {
    for (const std::size_t skew : {0, 1, 3}) {
      CAPTURE(n, skew);
      const auto x = [n](int64_t i) { return static_cast<T>(i < n ? i % 100 : 0); };
      const Block in(side, values_of(n, x), skew);
      const std::vector<T> blank(n);
      const Block a(side, blank, skew), b(side, blank, skew), c(side, blank, skew), d(side, blank, skew);
      f.run_into(std::tuple{a.memory(), b.memory(), c.memory(), d.memory()}, wrap(context(), in.memory()),
                 Array<int>{0, n - 1});
      CHECK(a.read() == values_of(n, [&](int64_t i) { return static_cast<T>(x(i) + 1); }));
      CHECK(b.read() == values_of(n, [&](int64_t i) { return x(std::min<int64_t>(i, 99)); }));
      CHECK(c.read() == values_of(n, [&](int64_t i) { return x(i + 1); }));
      CHECK(d.read() == values_of(n, [&](int64_t i) { return static_cast<T>(x(i) + (i == 0) + (i == n - 1)); }));
    }
  }
}

TEST_CASE("atomics on small elements stay out of a place that shares a word with other data") {
  if (!is_direct(Side::cuda)) return;
  constexpr int n = 1 << 14;
  for (const std::size_t skew : {0, 1}) {
    const Block place(Side::cuda, std::vector<uint8_t>(n), skew);
    const Context own = make_context({.strategies = {{"permute", "atomic"}}});
    own.run_into(place.memory(), scatter(fill(n, uint8_t{0}), Array<int>{0, 0}, Array<uint8_t>{1, 2}, std::plus<>{}));
    own.sync();
    CHECK(place.read()[0] == 3);
    CHECK((own.stats().peak_bytes >= n) == (skew == 1));
  }
}

TEST_CASE("results that no kernel of their own makes are copied into their places") {
  const Side side = GENERATE(from_range(sides()));
  const Block a(side, Ints{0, 0}), b(side, Ints{0, 0}), c(side, Ints{0, 0}), d(side, Ints{0, 0}), e(side, Ints{0});
  const Array<int> xs{1, 2};
  const ArrayExpr<int> twice = xs * 2;
  const auto looped = for_loop(0, 3, xs, [](auto, auto state) { return state + 1; });
  context().run_into(std::tuple{a.memory(), b.memory(), c.memory(), d.memory(), e.memory(Shape<0>{})},
                     std::tuple{xs, looped, twice, twice, Expr<int>(7)});
  CHECK(a.read() == Ints{1, 2});
  CHECK(b.read() == Ints{4, 5});
  CHECK(c.read() == Ints{2, 4});
  CHECK(d.read() == Ints{2, 4});
  CHECK(e.read() == Ints{7});
}

TEST_CASE("a place may overlap an input") {
  const Side side = GENERATE(from_range(sides()));
  constexpr int n = 5000;
  const Block block(side, values_of(n, [](int64_t i) { return static_cast<int>(i); }));
  const auto from = [&](int first, int size) {
    return side == Side::host ? host_memory(block.data() + first, size) : cuda_memory(block.data() + first, size);
  };
  context().run_into(from(1, n - 1), reverse(wrap(context(), from(0, n - 1))));
  CHECK(block.read() == values_of(n, [](int64_t i) { return static_cast<int>(i == 0 ? 0 : n - 1 - i); }));
}

TEST_CASE("two arrays can swap places") {
  const Side side = GENERATE(from_range(sides()));
  const Block a(side, Ints{1, 2}), b(side, Ints{3, 4});
  context().run_into(std::tuple{a.memory(), b.memory()},
                     std::tuple{wrap(context(), b.memory()), wrap(context(), a.memory())});
  CHECK(a.read() == Ints{3, 4});
  CHECK(b.read() == Ints{1, 2});
}

TEST_CASE("a place of another shape is a ShapeError, and nothing outside it is written") {
  const Block block(GENERATE(from_range(sides())), Ints(6));
  const auto f = context().compile([](Expr<int> rows, Expr<int> columns) { return fill({rows, columns}, 1); });
  const Memory<int, 2> place = block.memory(Shape<2>{2, 3});
  CHECK_THAT(message_of<ShapeError>([&] { f.run_into(place, 3, 2); }), contains(test::place(__FILE__, __LINE__)));
  CHECK_THAT(message_of<ShapeError>([&] { f.run_into(place, 4, 3); }),
             contains("result of shape [4, 3] into a place of shape [2, 3]"));
  f.run_into(place, 2, 3);
  f.run_into(block.memory(Shape<2>{0, 3}), 0, 3);
  CHECK(block.read() == Ints(6, 1));
}

TEST_CASE("places that overlap each other are refused") {
  Ints values(3);
  const Array<int> xs{1, 2};
  const std::tuple places{host_memory(values.data(), 2), host_memory(values.data() + 1, 2)};
  CHECK_THAT(message_of<UsageError>([&] { context().run_into(places, std::tuple{xs, xs}); }), contains("overlap"));
}

TEST_CASE("a failure is thrown by run_into for the host's memory, and by sync for a GPU's") {
  const Side side = GENERATE(from_range(sides()));
  const Block block(side, Ints(2));
  const auto attempt = [&] { context().run_into(block.memory(), 6 / Array<int>{3, 0}); };
  if (side == Side::host) {
    CHECK_THROWS_AS(attempt(), ArithmeticError);
  } else {
    attempt();
    CHECK_THROWS_AS(context().sync(), ArithmeticError);
  }
  CHECK_NOTHROW(context().sync());
}

TEST_CASE("a place's owner is released once the device is done") {
  const Side side = GENERATE(from_range(sides()));
  const Block block(side, Ints(2));
  Owner owner = std::make_shared<int>();
  const std::weak_ptr<const void> watched = owner;
  context().run_into(block.memory(std::exchange(owner, nullptr)), fill(2, 1));
  context().sync();
  CHECK(watched.expired());
}

TEST_CASE("the free function runs on the default context") {
  if (context().device().backend == "emulator") return;  // The default context cannot be one.
  Ints values(2);
  run_into(host_memory(values.data(), 2), Array<int>{1, 2} * 21);
  CHECK(values == Ints{21, 42});
}

}  // namespace
}  // namespace keel::test
