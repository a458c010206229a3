// What is saved on one device runs on another.
#include <complex>

#include "saved/everything.hpp"
#include "support/folder.hpp"
#include "support/interpreter.hpp"

namespace keel::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a program with every kind of node gives the same after loading") {
  const Folder folder;
  check_everything(context().compile(everything));
  interpreter().compile(everything).save(folder / "plain");
  check_everything(context().load<Everything>(folder / "plain"));

  context().load<Everything>(folder / "plain").save(folder / "again");
  CHECK(content_of(folder / "again") == content_of(folder / "plain"));
  CHECK_THAT(content_of(folder / "plain"), !contains("tests/saved"));
}

TEST_CASE("a program loads although it could not run on large arrays") {
  const Folder folder;
  const auto total = [](const ArrayExpr<int>& xs) {
    const auto cube = generate({xs.size(), xs.size(), xs.size()}, [&](auto i, auto, auto) { return xs(i); });
    return sum(for_loop(0, 8, cube,
                        [](auto, auto u) { return stencil(u, Boundary::wrap, [](auto at) { return at(-1, 0, 1); }); }));
  };
  context().compile(total).save(folder / "f");
  CHECK(context().load<int64_t(Array<int>)>(folder / "f")(Array<int>{1, 2, 3}) == 54);
}

TEST_CASE("captured arrays are saved, wherever they lie") {
  const Folder folder;
  const Array<double, 2> computed = context().run(fill({300, 2}, 0.25));
  const Array<std::complex<float>> compound{{1, 2}, {3, 4}};
  const Array<bool> empty;
  context().compile([&] { return std::tuple{computed * 2, ArrayExpr(compound), count(empty)}; }).save(folder / "f.gz");
  CHECK(fs::file_size(folder / "f.gz") < 4800);
  const auto [halves, same, none] =
      interpreter().load<std::tuple<Array<double, 2>, Array<std::complex<float>>, int64_t>()>(folder / "f.gz")();
  CHECK(compare(halves, Array<double, 2>({300, 2}, std::vector(600, 0.5))));
  CHECK(compare(same, compound));
  CHECK(none == 0);
}

TEST_CASE("constants keep their bits") {
  const Folder folder;
  const Array<double> xs{1, 1, 1};
  const auto program = [](ArrayExpr<double> ys) {
    return std::tuple{ys * -0.0, ys / 3 + 4.9e-324, cast<int64_t>(ys) + std::numeric_limits<int64_t>::min()};
  };
  interpreter().compile(program).save(folder / "f");
  const auto loaded =
      context().load<std::tuple<Array<double>, Array<double>, Array<int64_t>>(Array<double>)>(folder / "f");
  CHECK(compare(loaded(xs), interpreter().compile(program)(xs)));
}

TEST_CASE("solvers are saved and loaded") {
  const Folder folder;
  const auto program = [](ArrayExpr<double, 2> a, ArrayExpr<double> b) { return solve(cholesky(a), b); };
  context().compile(program).save(folder / "f");
  const auto loaded = context().load<Array<double>(Array<double, 2>, Array<double>)>(folder / "f");
  constexpr int64_t side = 70;
  const auto a = tabulate(Shape<2>{side, side}, [](int64_t i, int64_t j) { return i == j ? 4.0 : 0.0; });
  const Array<double> b(std::vector(side, 6.0));
  CHECK(compare(loaded(a, b), Array<double>(std::vector(side, 3.0))));
}

TEST_CASE("a deep graph is saved and loaded") {
  const Folder folder;
  const auto deep = [](Expr<int> x) {
    for (int k = 0; k < 20'000; ++k) x = x * x + 1;
    return x;
  };
  interpreter().compile(deep).save(folder / "f");
  uint32_t expected = 3;
  for (int k = 0; k < 20'000; ++k) expected = expected * expected + 1;
  CHECK(interpreter().load<int(int)>(folder / "f")(3) == static_cast<int>(expected));
}

TEST_CASE("another signature is refused, with both in the message") {
  const Folder folder;
  interpreter().compile([](ArrayExpr<Point, 2> points, Expr<int> k) { return points(k, k).x; }).save(folder / "f");
  const auto refusal = [&]<class Signature>(Signature* /*tag*/) {
    return message_of<FormatError>([&] { static_cast<void>(context().load<Signature>(folder / "f")); });
  };
  CHECK_THAT(
      refusal(std::add_pointer_t<float(Array<Point>, int)>{}),
      contains(
          "its signature is ([][]{x: f32, tag: i32}, i32) -> (f32), and ([]{x: f32, tag: i32}, i32) -> (f32) was"));
  CHECK(refusal(std::add_pointer_t<float(Array<std::tuple<float, int>, 2>, int)>{}) != nothing_thrown);
  CHECK(refusal(std::add_pointer_t<float(Array<Point, 2>, Array<int, 0>)>{}) != nothing_thrown);
  CHECK(refusal(std::add_pointer_t<double(Array<Point, 2>, int)>{}) != nothing_thrown);
  CHECK(refusal(std::add_pointer_t<float(Array<Point, 2>, int)>{}) == nothing_thrown);
}

TEST_CASE("a save that fails leaves the old file") {
  const Folder folder;
  const fs::path file = folder.write("f", "old");
  const Array<int> zero{0};
  const auto save = [&] {
    const Array<int> failed = context().run(1 / zero);
    context().compile([&] { return failed + 1; }).save(file);
  };
  CHECK_THROWS_AS(save(), ArithmeticError);
  CHECK(content_of(file) == "old");
  CHECK_THROWS_AS(context().compile([&] { return zero + 1; }).save(folder / "absent" / "f"), FormatError);
}

}  // namespace
}  // namespace keel::test
