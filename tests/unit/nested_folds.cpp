// Which nested folds share a loop. A miss here costs speed and not correctness, so only this sees it.
#include "plan/fusion/nested_folds.hpp"

#include <algorithm>

#include "keel/keel.hpp"
#include "support/catch.hpp"
#include "trace/flatten.hpp"

namespace {

using namespace keel;
using detail::Op;

/// How often the function of a `generate` has an operation, once its siblings are merged.
template <class F>
std::ptrdiff_t count_of(Op op, const F& element) {
  const auto array = generate(9, element);
  const detail::ir::Graph graph = detail::trace::flatten(detail::fields_of(array)).graph;
  const auto& map = *graph[graph.regions[0].results[0]].template as<detail::ir::Map>();
  return std::ranges::count(detail::plan::merge_sibling_folds(map.function)->values, op, &detail::ir::Instruction::op);
}

TEST_CASE("folds over one range share a loop, and what their elements have in common") {
  const auto waves = [](auto i) {
    const auto angles = generate(i, [](auto k) { return exp(cast<float>(k)); });
    return std::tuple{sum(cos(angles)), sum(sin(angles)), max(angles)};
  };
  CHECK(count_of(Op::reduce, waves) == 1);
  CHECK(count_of(Op::exp, waves) == 1);
}

TEST_CASE("a fold that needs another's result, or has another length, keeps its own loop") {
  CHECK(count_of(Op::reduce, [](auto i) { return sum(iota(i)) + sum(iota(i + 1)); }) == 2);
  const auto centred = [](auto i) {
    const auto xs = iota(i);
    return sum(xs - max(xs));
  };
  CHECK(count_of(Op::reduce, centred) == 2);
}

}  // namespace
