// Equal spellings of a program give equal values and equal plans, and real time loops are tiled as plain ones are.
#include "spellings/programs.hpp"
#include "support/costs.hpp"

namespace keel::test {
namespace {

using bench::Family;
using bench::Grid;

/// Multiples of 1/16, so that the sums of a row are exact.
Array<float, 2> grid(const Shape<2>& shape, int64_t seed) {
  return by_position(shape, [&](int64_t i) { return static_cast<float>(noise_below(16, 2 * i + seed)) / 16; });
}

auto compiled(const Context& on, const Family::Member& member) {
  return on.compile([&](const Grid& a, const Grid& b) { return member.program(a, b); });
}

TEST_CASE("equal spellings give the same bits") {
  const Context interpreter({.device = "interpreter"});
  const Array<float, 2> a = grid({37, 150}, 0), b = grid({37, 150}, 1);
  for (const Family& family : bench::equal_spellings()) {
    const Array<float, 2> expected = compiled(interpreter, family.members[0])(a, b);
    for (const Family::Member& member : family.members) {
      CAPTURE(family.name, member.name);
      CHECK(compare(compiled(context(), member)(a, b), expected));
    }
  }
}

TEST_CASE("equal spellings give the same kernels") {
  for (const Family& family : bench::equal_spellings()) {
    const std::string first = compiled(context(), family.members[0]).explain();
    for (const Family::Member& member : family.members) {
      const std::string plan = compiled(context(), member).explain();
      CAPTURE(family.name, member.name, first, plan);
      CHECK(kernels_in(plan) == kernels_in(first));
      CHECK_THAT(plan, !contains("back to the host"));
    }
  }
}

TEST_CASE("each addition to a time loop leaves it tiled in time") {
  for (const Family::Member& member : bench::time_loops(40).members) {
    CAPTURE(member.name);
    CHECK_THAT(compiled(context(), member).explain(), contains("rounds at once"));
  }
}

}  // namespace
}  // namespace keel::test
