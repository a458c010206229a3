// Enumerations as elements.
#include "support/checks.hpp"

namespace keel::test {
namespace {

enum class Phase : int8_t { unknown = -1, ice, water, steam };
enum Parity { even, odd };
using enum Phase;

const Array<Phase> phases{steam, ice, unknown, water, ice};

TEST_CASE("enumerations go through the host and a kernel", "[elements]") {
  const auto melted = context().compile([](const ArrayExpr<Phase>& xs, const Expr<Phase>& into) {
    return std::tuple{select(xs == ice, into, xs), xs(0)};
  });
  const auto [all, first] = melted(phases, water);
  CHECK(all.to_vector() == std::vector{steam, water, unknown, water, water});
  CHECK(first == steam);
  CHECK(gives(select(iota(3) % 2 == 0, even, odd), {even, odd, even}));
  CHECK(gives(pad(Array<Phase>{ice}, 1, 0, Boundary::constant(unknown)), {unknown, ice}));
}

TEST_CASE("enumerations compare and sort as their underlying integers", "[elements]") {
  CHECK(gives(phases < water, {false, true, true, false, true}));
  CHECK(gives(water >= phases, {false, true, true, true, true}));
  CHECK(gives(phases != phases(1), {true, false, true, true, false}));
  CHECK(gives(max(phases, ice), {steam, ice, ice, water, ice}));
  CHECK(gives(std::tuple{min(phases), argmax(phases), fold(phases, maximum{})}, {unknown, 0, steam}));
  CHECK(gives(unique(sort(phases)), {unknown, ice, water, steam}));
}

TEST_CASE("cast converts between enumerations and numbers", "[elements]") {
  CHECK(gives(cast<int>(phases), {2, 0, -1, 1, 0}));
  CHECK(gives(cast<Phase>(iota(3)), {ice, water, steam}));
  const auto heat = [](auto /*round*/, auto phase) { return min(cast<Phase>(cast<int>(phase) + 1), steam); };
  CHECK(gives(for_loop(0, 2, phases, heat), {steam, steam, water, steam, steam}));
}

}  // namespace
}  // namespace keel::test
