// A file may claim anything, with a right checksum. What loads must still keep within its arrays.
#include <nlohmann/json.hpp>

#include "saved/sealing.hpp"
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace keel::test {
namespace {

using Vector = ArrayExpr<int>;
using Binary = Array<int>(Array<int>, Array<int>);

/// The program, from a file of `format` in which each check, and each test of an index, is the constant true.
Function<Binary> without_checks(const auto& program, int format) {
  const Folder folder;
  context().compile([&](const Vector& xs, const Vector& ys) -> Vector { return program(xs, ys); }).save(folder / "f");
  nlohmann::json body = nlohmann::json::parse(body_of(content_of(folder / "f")));
  int removed = 0;
  for (nlohmann::json& function : body.at("functions")) {
    for (nlohmann::json& value : function.at("values")) {
      if (value.at("op") != "check" && value.at("op") != "inside") continue;
      value.update({{"op", "constant"}, {"immediate", 1}, {"operands", nlohmann::json::array()}, {"home", 0}});
      ++removed;
    }
  }
  REQUIRE(removed > 0);
  return context().load<Binary>(folder.write("forged", sealed(body.dump(), format)));
}

/// With its checks taken out, the program is right for `good`, and fails for `bad`.
void check_kept_inside(const auto& program, const Array<int>& good, const Array<int>& bad) {
  const Array<int> xs{5, 6, 7, 8};
  for (const int format : {1, 2}) {
    const Function<Binary> forged = without_checks(program, format);
    CHECK(compare(forged(xs, good), context().run(program(Vector(xs), Vector(good)))));
    CHECK_THAT(message_of<Error>([&] { read_back(forged(xs, bad)); }), contains("this saved program"));
  }
}

TEST_CASE("a saved program without its checks cannot read outside an array") {
  check_kept_inside([](auto xs, auto ys) { return gather(xs, ys); }, {3, 0}, {3, 1 << 30});
  check_kept_inside(
      [](auto xs, auto ys) { return map(ys, [&](auto n) {
                               return cast<int>(sum(slice(xs, Range{0, n})));
                             }); }, {4, 1},
      {1 << 30, 1});
  check_kept_inside([](auto xs, auto ys) { return slice(xs, Range{ys(0), ys(1)}); }, {1, 3}, {-(1 << 20), 3});
  check_kept_inside([](auto xs, auto ys) { return xs + ys; }, {1, 2, 3, 4}, {1});
  check_kept_inside([](auto xs, auto ys) { return reshape(xs, ys(0)); }, {4}, {1 << 20});
}

TEST_CASE("a saved program without its checks cannot give a routine operands that do not fit") {
  const auto as_matrix = [](auto xs) { return replicate(cast<float>(xs), Axis{0}, 4); };
  check_kept_inside(
      [&](auto xs, auto ys) { return cast<int>(flatten(matmul(as_matrix(xs), transpose(as_matrix(ys))))); },
      {1, 2, 3, 4}, {1});
  check_kept_inside([](auto xs, auto ys) { return cast<int>(round(irfft(cast<float>(xs), ys(0)))); }, {6}, {1 << 20});
}

TEST_CASE("a saved program without its checks cannot leave the arrays of a nest") {
  check_kept_inside([](auto xs, auto ys) { return map(ys, [&](auto y) { return sort(xs * y)(y); }); }, {3, 0},
                    {3, 1 << 30});
  check_kept_inside(
      [](auto xs, auto ys) {
        return flatten(map(ys, [&](auto y) { return scatter(xs, fill(2, y), 1, std::plus<>{}); }));
      },
      {3, 0}, {3, 1 << 30});
  check_kept_inside(
      [](auto xs, auto ys) { return flatten(vmap(xs, ys, [&](auto x, auto y) { return sort(xs * (x - y)); })); },
      {1, 2, 3, 4}, {1});
}

TEST_CASE("a saved program without its checks cannot stack arrays of different shapes") {
  const auto stacked = without_checks(
      [](auto xs, auto ys) { return flatten(map(ys, [&](auto y) { return sort(fill(y, xs(0))); })); }, 2);
  CHECK(compare(stacked(Array<int>{5}, Array<int>{1, 1}), Array<int>{5, 5}));
  CHECK_THROWS_AS(read_back(stacked(Array<int>{5}, Array<int>{1, 1 << 20})), ShapeError);
}

TEST_CASE("a saved program without its checks cannot write outside an array") {
  check_kept_inside([](auto xs, auto ys) { return scatter(xs, ys, 1, std::plus<>{}); }, {3, 0}, {3, 1 << 30});
}

}  // namespace
}  // namespace keel::test
