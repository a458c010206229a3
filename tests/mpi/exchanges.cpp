// What moves between ranks, and what a rank holds.
#include "mpi/ranks.hpp"
#include "support/costs.hpp"

namespace keel::test {
namespace {

using Purposes = std::vector<std::string>;

/// Of the lines of a plan that read `exchange: purpose, from ...`.
Purposes exchanges_in(const std::string& plan) {
  const std::string mark = "exchange: ";
  UNSCOPED_INFO(plan);
  Purposes purposes;
  for (std::size_t at = plan.find(mark); at != std::string::npos; at = plan.find(mark, at)) {
    at += mark.size();
    purposes.push_back(plan.substr(at, plan.find(", from b", at) - at));
  }
  return purposes;
}

template <class X>
Purposes exchanges_of(const X& expression) {
  return exchanges_in(context().explain(expression));
}

Array<float, 2> split_grid(const Context& ranks, int64_t side) {
  return ranks.run(generate(Shape<2>{side, side}, [](const auto& i, const auto& j) { return cast<float>(i ^ j); }));
}

ArrayExpr<float, 2> smooth(const ArrayExpr<float, 2>& grid) {
  return stencil(grid, Boundary::mirror, [](const auto& at) { return (at(-1, 0) + at(1, 0) + at(0, 1)) / 3; });
}

ArrayExpr<float, 2> smooth_often(const ArrayExpr<float, 2>& grid) {
  return for_loop(0, 70, grid, [](const auto& /*step*/, const auto& now) { return smooth(now); });
}

const std::string gathering = "the whole array, to every rank";

TEST_CASE("maps and work along rows exchange nothing") {
  const auto grid = split_grid(context(), 50);
  CHECK(exchanges_of(grid * grid + 1).empty());
  CHECK(exchanges_of(sum(grid, Axis{1})).empty());
  CHECK(exchanges_of(inclusive_scan(grid, Axis{1}, std::plus<>{})).empty());
}

TEST_CASE("a fold exchanges one result for each rank, and a stencil its halos") {
  const auto grid = split_grid(context(), 50);
  CHECK(exchanges_of(sum(grid * grid)).size() == 1);
  CHECK(exchanges_of(smooth(grid)) == Purposes{"halos"});
  CHECK(std::ranges::count(exchanges_of(smooth_often(grid)), "halos for several rounds") == 1);
}

TEST_CASE("neighbours exchange only halos, however they are spelled") {
  using Grid = ArrayExpr<float, 2>;
  const auto by_rows = [](auto row_of) {
    return [=](const Grid& u) -> Grid {
      return generate(u.shape(), [&](auto i, auto j) { return (u(row_of(i, u.extent(0)), j) + u(i, j)) / 2; });
    };
  };
  const std::vector<std::function<Grid(const Grid&)>> steps{
      [](const Grid& u) { return (roll(u, 1, Axis{0}) + roll(u, -2, Axis{0}) + roll(u, 1, Axis{1})) / 3; },
      by_rows([](auto i, auto n) { return min(i + 2, n - 1); }), by_rows([](auto i, auto /*n*/) { return abs(i - 2); }),
      by_rows([](auto i, auto n) { return select(i == 0, n - 1, i - 1); }),
      by_rows([](auto i, auto /*n*/) { return select(i == 3, i, max(i - 1, 0)); })};
  const Context alone({.device = "interpreter"});
  for (const auto& step : steps) {
    const auto often = [&](const Grid& u) {
      return for_loop(0, 11, u, [&](const auto& /*step*/, const auto& now) { return step(now); });
    };
    const auto grid = split_grid(context(), 50);
    const auto compiled = context().compile([&](const Grid& u) { return step(u); });
    CHECK(std::ranges::count(exchanges_in(compiled.explain(grid)), gathering) == 0);
    CHECK(std::ranges::count(exchanges_of(often(grid)), "halos for several rounds") == 1);
    for (const int64_t side : {3, 4, 7, 50}) {
      CAPTURE(side);
      CHECK(context().run(often(split_grid(context(), side))).to_vector() ==
            alone.run(often(split_grid(alone, side))).to_vector());
      CHECK(context().run(step(split_grid(context(), side))).to_vector() ==
            alone.run(step(split_grid(alone, side))).to_vector());
    }
  }
}

TEST_CASE("a neighbour beyond the last row fails in a loop with deep halos") {
  const auto beyond = for_loop(0, 11, ArrayExpr<float, 2>(split_grid(context(), 50)), [](auto /*step*/, auto u) {
    return generate(u.shape(), [&](auto i, auto j) { return u(i + 1, j); });
  });
  CHECK_THROWS_AS(context().run(beyond).to_vector(), IndexError);
}

TEST_CASE("the rounds between two exchanges are tiled in time") {
  const Context own = make_context({.strategies = {{"time_tiles", "on"}}});
  own.run(smooth_often(split_grid(own, 1536)));
  CHECK(own.stats().kernels_launched < 50);
}

TEST_CASE("only what has no rule of its own gathers its operand") {
  const auto grid = split_grid(context(), 50);
  const auto line = context().run(flatten(grid));
  CHECK(exchanges_of(gather(grid, Array<int>{7, 3}, Axis{0})) == Purposes{gathering});
  for (const Purposes& purposes :
       {exchanges_of(sum(grid, Axis{0})), exchanges_of(inclusive_scan(line, std::plus<>{})), exchanges_of(sort(line)),
        exchanges_of(filter(line, [](const auto& x) { return x > 9; })),
        exchanges_of(histogram(cast<int>(line), 64))}) {
    CHECK(!purposes.empty());
    CHECK(std::ranges::count(purposes, gathering) == 0);
  }
}

TEST_CASE("a batch, and any operation along later axes, exchanges nothing") {
  const auto grid = split_grid(context(), 300);
  const auto cubes =
      context().run(generate({50, 20, 20}, [](auto a, auto b, auto c) { return cast<float>(a ^ b ^ c); }));
  const Array<float, 2> weights({300, 8}, std::vector<float>(2400, 1));
  const Array<int> columns{3, 1, 3};
  CHECK(exchanges_of(matmul(cubes, cubes)).empty());
  CHECK(exchanges_of(einsum<"bij,bkj,bkl->bil">(cubes, cubes, cubes)).empty());
  CHECK(exchanges_of(matmul(grid, weights)).empty());
  CHECK(exchanges_of(irfft(rfft(cubes, Axes{2, 1}), 20, Axes{2, 1})).empty());
  CHECK(exchanges_of(sort(cubes, Axis{1}, Order::descending)).empty());
  CHECK(exchanges_of(top_k(grid, 3)).empty());
  CHECK(exchanges_of(median(grid, Axis{1})).empty());
  CHECK(exchanges_of(median(cubes, Axes{1, 2})).empty());
  CHECK(exchanges_of(softmax(grid) + cumsum(grid)).empty());
  CHECK(exchanges_of(rolling(grid, 7, std::plus<>{})).empty());
  CHECK(exchanges_of(gather(grid, columns, Axis{1})).empty());
  CHECK(exchanges_of(scatter(grid, columns, 1, Axis{1}, std::plus<>{})).empty());
}

TEST_CASE("a sum of products over the first axis exchanges only partial results") {
  const auto tall = context().run(generate({5000, 10}, [](auto i, auto j) { return cast<float>((i ^ j) & 7); }));
  for (Purposes purposes :
       {exchanges_of(matmul(transpose(tall), tall)), exchanges_of(einsum<"ki,k->i">(tall, sum(tall, Axis{1})))}) {
    std::erase(purposes, "rows that other ranks hold");  // There are none, since both operands have the same blocks.
    CHECK(purposes == exchanges_of(sum(tall, Axis{0})));
  }
  CHECK(gives(matmul(transpose(tall), tall),
              Context({.device = "interpreter"}).run(matmul(transpose(mpi::whole(tall)), mpi::whole(tall)))));
}

TEST_CASE("a transpose is one all-to-all, and so a transform of a grid is two") {
  const std::string turning = "the blocks of a transpose";
  const auto grid = split_grid(context(), 300);
  CHECK(exchanges_of(transpose(grid)) == Purposes{turning});
  CHECK(exchanges_of(rfft(grid, Axes{0, 1})) == Purposes{turning, turning});
  const auto cubes =
      context().run(generate({7, 5, 1001}, [](auto a, auto b, auto c) { return (a * 5 + b) * 1001 + c; }));
  CHECK(gives(transpose(slice(cubes, Range{5, 0, -2}, Range{}, Range{}), {2, 1, 0}),
              tabulate(Shape<3>{1001, 5, 3}, [](auto c, auto b, auto a) { return ((5 - 2 * a) * 5 + b) * 1001 + c; })));
  CHECK(gives(transpose(cubes, {1, 0, 2}),
              tabulate(Shape<3>{5, 7, 1001}, [](auto b, auto a, auto c) { return (a * 5 + b) * 1001 + c; })));
}

TEST_CASE("a rank holds its share of what one process would, and its halos") {
  const auto peak_of = [](const Context& own) {
    own.run(smooth_often(split_grid(own, 1536)));
    return own.stats().peak_bytes;
  };
  const int64_t share = peak_of(Context({.device = context().device().id})) / (last_rank() + 1);
  CHECK(peak_of(make_context()) <= share + share / 10);
}

TEST_CASE("a branch that is not taken gathers nothing") {
  const Context own = make_context();
  const auto program = own.compile([](const ArrayExpr<float, 2>& grid, const Expr<bool>& turns) {
    return cond(
        turns, [&] { return sum(transpose(grid) * grid); }, [&] { return grid(0, 1); });
  });
  CHECK(program(split_grid(own, 512), false) == 1);
  CHECK(own.stats().peak_bytes < int64_t{512} * 512 * 4);
}

TEST_CASE("random numbers do not depend on the ranks") {
  const auto numbers = random_uniform<float>(Shape<2>{31, 5}, 7);
  CHECK(gives(numbers, Context({.device = "interpreter"}).run(numbers)));
}

}  // namespace
}  // namespace keel::test
