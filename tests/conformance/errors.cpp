// Each mistake gives its own error, with the user's line and the offending values.
#include <limits>

#include "support/checks.hpp"

namespace keel::test {
namespace {

const auto same = [](auto x) { return x; };
const std::plus<> add;

TEST_CASE("an index outside an array is an IndexError", "[error]") {
  const Array<int> xs{1, 2, 3, 4, 5};
  const Array<int, 2> matrix({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK_FAILS_HERE(IndexError, xs(5));
  CHECK_FAILS_HERE(IndexError, xs(-1));
  CHECK_FAILS_HERE(IndexError, xs(int64_t{1} << 32));
  CHECK_FAILS_HERE(IndexError, xs(Expr<uint64_t>(std::numeric_limits<uint64_t>::max())));
  CHECK_FAILS_HERE(IndexError, matrix(0, 3));
  CHECK_FAILS_HERE(IndexError, iota(5)(5));
  CHECK_FAILS_HERE(IndexError, xs.at(5));
  CHECK_FAILS_HERE(IndexError, generate(6, [&](auto i) { return xs(i); }));
  CHECK_FAILS_HERE(IndexError, gather(xs + 1, Array<int64_t>{0, (int64_t{1} << 32) + 1}));
  CHECK_FAILS_HERE(IndexError, gather(Array<int>{}, Array<int>{0}));
  CHECK_FAILS_HERE(IndexError, backpermute(matrix, 3, [](auto i) { return std::tuple{i, i}; }));
  CHECK_FAILS_HERE(IndexError, map(xs, [](auto x) { return Expr(std::array{x, x})[x]; }));
  CHECK_FAILS_HERE(IndexError, map(xs, [](auto x) { return update(Expr(std::array{x, x}), x, 0); }));
}

TEST_CASE("an IndexError gives the index and the shape", "[error]") {
  const Array<int> xs{1, 2, 3, 4, 5};
  const Array<int, 2> matrix({2, 3}, {1, 2, 3, 4, 5, 6});
  const auto one_bad = tabulate(100'000, [](int64_t i) { return i == 77'777 ? 7 : 0; });
  CHECK_THROWS_WITH(evaluate(gather(xs, one_bad)), contains("index [7] is outside an array of shape [5]"));
  CHECK_THROWS_WITH(evaluate(matrix(1, -4)), contains("index [1, -4] is outside an array of shape [2, 3]"));
}

TEST_CASE("a slice that leaves its array is an IndexError", "[error]") {
  const Array<int> xs{1, 2, 3};
  CHECK_FAILS_HERE(IndexError, slice(xs, 3));
  CHECK_FAILS_HERE(IndexError, slice(xs, Range{-1, 2}));
  CHECK_FAILS_HERE(IndexError, slice(xs, Range{2, 1}));
  CHECK_FAILS_HERE(IndexError, slice(xs, Range{0, 4}));
  CHECK_FAILS_HERE(IndexError, slice(xs, Range{0, 3, 0}));
  CHECK_FAILS_HERE(IndexError, slice(xs, Range{0, 3, -1}));
  CHECK_FAILS_HERE(IndexError, sum(slice(xs, Range{0, sum(xs)})));
}

TEST_CASE("a target outside the array, other than skip, is an IndexError", "[error]") {
  const Array<int> xs{1, 2, 3};
  CHECK_FAILS_HERE(IndexError, scatter(xs, Array<int>{3}, Array<int>{0}));
  CHECK_FAILS_HERE(IndexError, scatter(xs, Array<int>{-2}, Array<int>{0}));
  CHECK_FAILS_HERE(IndexError, scatter(Array<int>{}, Array<int>{0}, Array<int>{0}));
  CHECK_FAILS_HERE(IndexError, scatter(xs, Array<uint64_t>{std::numeric_limits<uint64_t>::max()}, Array<int>{0}));
  CHECK_FAILS_HERE(IndexError, histogram(cast<int>(Array{-1e30F}), 3));
  CHECK_THAT(message_of<IndexError>([&] { evaluate(histogram(xs - 2, 3)); }),
             contains("target [-1]") && contains("keel::skip"));
  CHECK_FAILS_HERE(UsageError, histogram(select(xs > 1, cast<int16_t>(xs), skip), 4));
  const auto along_row = [](auto i) { return std::tuple{0, i}; };
  CHECK_FAILS_HERE(IndexError, permute(fill({2, 2}, 0), xs, along_row, add));
  CHECK_FAILS_HERE(IndexError, histogram(xs, 3));
  for (const Strategy& strategy : strategies("permute")) {
    CAPTURE(strategy.name);
    CHECK_THROWS_AS(read_back(strategy.context.run(histogram(xs, 3))), IndexError);
  }
}

TEST_CASE("shapes that do not fit are a ShapeError", "[error]") {
  const Array<int> two{1, 2};
  const Array<int> three{1, 2, 3};
  const auto matrix = fill({2, 3}, 0);
  CHECK_FAILS_HERE(ShapeError, two + three);
  CHECK_FAILS_HERE(ShapeError, two + Array<int>{});
  CHECK_FAILS_HERE(ShapeError, matrix * transpose(matrix));
  CHECK_FAILS_HERE(ShapeError, map(two, three, add));
  CHECK_FAILS_HERE(ShapeError, select(two > 0, three, 0));
  CHECK_FAILS_HERE(ShapeError, dot(two, three));
  CHECK_FAILS_HERE(ShapeError, iota(sum(two)) + two);
  CHECK_FAILS_HERE(ShapeError, reshape(three, {2, 2}));
  CHECK_FAILS_HERE(ShapeError, reshape(three, {-1, -3}));
  CHECK_FAILS_HERE(ShapeError, broadcast_to(two, {2, 3}));
  CHECK_FAILS_HERE(ShapeError, concatenate(matrix, transpose(matrix)));
  CHECK_FAILS_HERE(ShapeError, stack(two, three));
  CHECK_FAILS_HERE(ShapeError, scatter(three, two, three));
  CHECK_FAILS_HERE(ShapeError, pad(Array<int>{}, 1, 0, Boundary::wrap));
  CHECK_FAILS_HERE(ShapeError, Array<int, 2>({2, 2}, {1, 2, 3}));
  CHECK_THROWS_WITH(evaluate(matrix + fill({2, 4}, 0)), contains("[2, 3]") && contains("[2, 4]"));
}

TEST_CASE("a reshape to a count that wraps round to the right one is a ShapeError", "[error]") {
  CHECK_FAILS_HERE(ShapeError, reshape(Array<int>{}, {int64_t{1} << 32, int64_t{1} << 32}));
}

TEST_CASE("a negative extent is a ShapeError", "[error]") {
  const Array<int> xs{-1};
  CHECK_FAILS_HERE(ShapeError, iota(-1));
  CHECK_FAILS_HERE(ShapeError, fill({0, -1}, 0));
  CHECK_FAILS_HERE(ShapeError, sum(generate(xs(0), same)));
  CHECK_FAILS_HERE(ShapeError, replicate(xs, Axis{0}, -2));
  CHECK_FAILS_HERE(ShapeError, histogram(xs, -1));
  CHECK_FAILS_HERE(ShapeError, pad(xs, -1, 3, Boundary::clamp));
}

TEST_CASE("a fold of nothing with no initial value is a ShapeError", "[error]") {
  const Array<float> none;
  const auto with_empty = Segments::from_lengths(Array<int>{1, 0, 1});
  CHECK_FAILS_HERE(ShapeError, fold(none, add));
  CHECK_FAILS_HERE(ShapeError, min(none));
  CHECK_FAILS_HERE(ShapeError, argmax(none));
  CHECK_FAILS_HERE(ShapeError, max(fill({3, 0}, 1), Axis{1}));
  CHECK_FAILS_HERE(ShapeError, argmin(fill({0, 3}, 1), Axis{0}));
  CHECK_FAILS_HERE(ShapeError, fold(Array<int>{1, 2}, with_empty, add));
  CHECK_FAILS_HERE(ShapeError, max(Array<int>{1, 2}, with_empty));
  CHECK_FAILS_HERE(ShapeError, max(none, Segments::from_lengths(Array<int>{0})));
}

TEST_CASE("one bad offset among thousands is a ShapeError, wherever it is", "[error]") {
  constexpr int count = 5000;
  const auto xs = by_position(Shape<1>{2 * count}, noise);
  for (const auto& [name, device] : strategies("segments")) {
    const auto largest = device.compile([](ArrayExpr<uint32_t> values, ArrayExpr<int64_t> offsets) {
      return max(values, Segments::from_offsets(offsets));
    });
    for (const int place : {1, 1023, 1024, 2500, count - 1, count}) {
      // An empty segment, a fall, and three beyond the ends, of which one looks right in 32 bits.
      for (const int64_t change : {int64_t{-2}, int64_t{-3}, int64_t{-20'000}, int64_t{20'000}, int64_t{1} << 32}) {
        CAPTURE(name, place, change);
        const auto offsets = tabulate(count + 1, [&](int64_t k) { return 2 * k + (k == place ? change : 0); });
        CHECK_THROWS_AS(largest(xs, offsets).to_vector(), ShapeError);
      }
    }
  }
}

TEST_CASE("segments that do not rise from 0 to the extent are a ShapeError", "[error]") {
  const Array<int> xs{1, 2, 3};
  const std::vector<Array<int>> bad_offsets{{},     {0},          {1, 3},     {0, 2},
                                            {0, 4}, {0, 2, 1, 3}, {0, -5, 3}, {0, INT32_MAX, 3}};
  for (const Array<int>& offsets : bad_offsets) {
    CAPTURE(offsets.to_vector());
    CHECK_FAILS_HERE(ShapeError, sum(xs, Segments::from_offsets(offsets)));
    CHECK_FAILS_HERE(ShapeError, inclusive_scan(xs, Segments::from_offsets(offsets), add));
  }
  for (const Array<int64_t>& cut :
       std::vector<Array<int64_t>>{{}, {1, 1}, {2, 2}, {4, -1}, {INT64_MAX, INT64_MAX, 5}}) {
    CAPTURE(cut.to_vector());
    CHECK_FAILS_HERE(ShapeError, sum(xs, Segments::from_lengths(cut)));
  }
}

TEST_CASE("an integer divided by zero is an ArithmeticError", "[error]") {
  const Array<int> xs{1, 0};
  CHECK_FAILS_HERE(ArithmeticError, 1 / xs);
  CHECK_FAILS_HERE(ArithmeticError, 1 % cast<uint8_t>(xs));
  CHECK_FAILS_HERE(ArithmeticError, floor_div(1, xs));
  CHECK_FAILS_HERE(ArithmeticError, floor_mod(xs, 0));
  CHECK_FAILS_HERE(ArithmeticError, Expr<int>(1) / 0);
  CHECK_FAILS_HERE(ArithmeticError, iota(5 / min(xs)));
}

TEST_CASE("require gives its value, or a RequirementError with its text and arguments", "[error]") {
  const auto positive = [](auto x) { return require(x > 0, x * 2, "{} is not above {} ({})", x, 0.5, uint8_t{200}); };
  CHECK(gives(map(Array<int>{1, 2}, positive), {2, 4}));
  CHECK_THROWS_WITH(evaluate(map(Array<int>{1, -3}, positive)), contains("-3 is not above 0.5 (200)"));
  CHECK_THROWS_WITH(evaluate(positive(Expr<int>(-4))), contains("-4 is not above 0.5 (200)"));
  CHECK_FAILS_HERE(RequirementError, generate(2, [](auto i) { return require(i == 0, 1, "a \"quoted\\ %s\n"); }));
}

TEST_CASE("an array too large for any device is an OutOfMemory", "[error]") {
  CHECK_FAILS_HERE(OutOfMemory, iota(int64_t{1} << 50));
  CHECK_FAILS_HERE(OutOfMemory, fill(int64_t{1} << 62, 0.0));
  CHECK_THROWS_AS(evaluate(fill({int64_t{1} << 32, int64_t{1} << 32}, 0.0)), Error);
}

TEST_CASE("an absent device is a DeviceError that lists those present", "[error]") {
  for (const char* name : {"abacus", "cuda:99", "opencl:no such name"}) {
    const std::string message = message_of<DeviceError>([&] { const Context absent(Config{.device = name}); });
    CHECK_THAT(message, contains(name));
    for (const DeviceInfo& device : devices()) CHECK_THAT(message, contains(device.id));
  }
}

TEST_CASE("an axis that the array does not have is a UsageError", "[error]") {
  const auto matrix = fill({2, 3}, 0);
  CHECK_FAILS_HERE(UsageError, sum(matrix, Axis{2}));
  CHECK_FAILS_HERE(UsageError, reverse(matrix, Axis{-3}));
  CHECK_FAILS_HERE(UsageError, replicate(matrix, Axis{3}, 1));
  CHECK_FAILS_HERE(UsageError, transpose(matrix, {0, 0}));
  CHECK_FAILS_HERE(UsageError, matrix.extent(2));
}

TEST_CASE("a handle that was never assigned is a UsageError", "[error]") {
  CHECK_FAILS_HERE(UsageError, Expr<int>() + 1);
  CHECK_FAILS_HERE(UsageError, sum(ArrayExpr<int>()));
  CHECK_FAILS_HERE(UsageError, ArrayExpr<int>() * 2);
  CHECK_THROWS_AS(evaluate(Expr<int>()), UsageError);
  Expr<int> counter;
  CHECK_FAILS_HERE(UsageError, counter += 2);
  CHECK_FAILS_HERE(UsageError, ++counter);
  CHECK_FAILS_HERE(UsageError, counter--);
}

TEST_CASE("an Expr used outside the function it belongs to is a UsageError", "[error]") {
  Expr<int64_t> element;
  ArrayExpr<int64_t> state;
  Expr<int64_t> parameter;
  evaluate(generate(2, [&](auto i) { return element = i + 1; }));
  evaluate(for_loop(0, 1, iota(2), [&](auto, auto u) { return state = u + 1; }));
  context().compile([&](Expr<int64_t> n) { return parameter = n + 1; });
  CHECK_FAILS_HERE(UsageError, element * 2);
  CHECK_FAILS_HERE(UsageError, generate(2, [&](auto i) { return i + element; }));
  CHECK_FAILS_HERE(UsageError, sum(state));
  CHECK_FAILS_HERE(UsageError, iota(parameter));
  CHECK_THROWS_AS(evaluate(element), UsageError);
}

TEST_CASE("a run that depends on an element, or a scan in an operator, is a UsageError", "[error]") {
  const Array<int64_t> xs{0, 1};
  CHECK_FAILS_HERE(UsageError, fold(xs, [&](auto a, auto b) { return inclusive_scan(xs + a, add)(0) + b; }));
  CHECK_FAILS_HERE(UsageError, map(xs, [&](auto x) { return context().run(x); }));
}

TEST_CASE("a constant boundary that does not fit the elements is a UsageError", "[error]") {
  const auto next = [](auto at) { return at(1); };
  CHECK_FAILS_HERE(UsageError, stencil(Array<uint8_t>{1}, Boundary::constant(-1), next));
  CHECK_FAILS_HERE(UsageError, stencil(Array<int>{1}, Boundary::constant(0.5), next));
}

}  // namespace
}  // namespace keel::test
