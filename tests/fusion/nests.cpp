// Which nests become one tile program, and what `explain` says of the others.
#include "support/costs.hpp"

namespace keel::test {
namespace {

Array<float, 2> rows_of(int64_t length) {
  return by_position(Shape<2>{64, length}, [](int64_t i) { return static_cast<float>(noise_below(9, i)); });
}

TEST_CASE("all the work on a short row is one kernel") {
  const auto xs = rows_of(20);
  CHECK(kernels_of(vmap(xs, [](auto row) { return cumsum(sort(row)) / sum(row); })) == Kernels{"tile"});
  CHECK(kernels_of(cumsum(sort(xs)) * 2) == Kernels{"tile"});
  const auto decayed = [](auto row) {
    return collect_loop(0, row.size(), 0.0F, [&](auto k, auto x) { return std::pair{x / 2 + row(k), x}; }).second;
  };
  CHECK(kernels_of(vmap(xs, decayed)) == Kernels{"tile"});
}

TEST_CASE("explain says why a nest is a batch") {
  const auto filtered = [](auto row) { return sum(cumsum(filter(row, row > 4))); };
  CHECK_THAT(context().explain(vmap(rows_of(20), filtered)), contains("not a tile program: a team cannot run"));
  CHECK_THAT(context().explain(vmap(rows_of(40000), [](auto row) { return sort(row); })),
             contains("not a tile program: its rows are too long"));
}

}  // namespace
}  // namespace keel::test
