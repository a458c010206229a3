// The interpreter computes every element, and so meets every failure. A device need not report one that no result
// depends on. To learn whether any does, the program is written twice more, with two numbers standing in for whatever
// fails: if the results differ, one does.
#include "random/judge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "keel/testing.hpp"
#include "random/operands.hpp"

namespace keel::test::generator {
namespace {

constexpr int stand_in = 77, other_stand_in = 0;

Context open_interpreter(const Config& /*config*/) { return Context({.device = "interpreter", .deterministic = true}); }

/// Empty if each run of `actual` has the results of `expected`.
std::string difference(const Attempt& actual, const Attempt& expected) {
  if (actual.error || expected.error) return actual.error ? *actual.error : *expected.error;
  for (const Values& results : actual.results) {
    for (std::size_t k = 0; k < results.size(); ++k) {
      const Fields wanted = Fields(expected.results[0]).subspan(k, 1);
      const auto found = first_difference({&results[k], 1}, wanted, types_of(wanted),
                                          detail::shape_of(wanted[0], {}).size(), expected.tolerances[k]);
      if (!found) continue;
      return fmt::format("in run {}, field {} has {}{} in place of {}", &results - actual.results.data() + 1, k,
                         found->in_shape ? "the shape " : fmt::format("at [{}] ", fmt::join(found->index, ", ")),
                         found->actual, found->expected);
    }
  }
  return "";
}

bool is_foreseen(const Attempt& failed) { return failed.kind && failed.record.may_throw.contains(*failed.kind); }

}  // namespace

Verdict judge(const Sketch& sketch, const Opener& open_device) {
  const Attempt expected = attempt(sketch, open_interpreter);
  const auto verdict = [&](const char* kind, const std::string& details) {
    return Verdict{expected.record, expected.error.has_value(), details.empty() ? "" : kind, details};
  };
  if (expected.error && !is_foreseen(expected)) return verdict("the interpreter throws", *expected.error);
  const auto with = [&](int number) { return attempt(sketch, open_interpreter, 1, number); };
  if (!expected.error && expected.record.has_hazards) {
    if (const std::string found = difference(expected, with(stand_in)); !found.empty())
      return verdict("the interpreter misses a failure", found);
  }

  const auto on_device = [&](const std::string& tiles) {
    Sketch respelled = sketch;
    respelled.respells = true;
    respelled.tiles = tiles;
    // A second run shows an input that was overwritten, or anything that the first has left behind.
    const Attempt actual = attempt(respelled, open_device, 2);
    if (actual.error)
      return verdict("the device throws",
                     expected.error && is_foreseen(actual) && actual.results.empty() ? "" : *actual.error);
    if (!expected.error) return verdict("the results differ", difference(actual, expected));
    const Attempt unharmed = with(stand_in);
    if (!difference(with(other_stand_in), unharmed).empty())
      return verdict("the device misses a failure", *expected.error);
    return verdict("the results differ", difference(actual, unharmed));
  };
  if (!expected.record.has_nests || !sketch.tiles.empty()) return on_device(sketch.tiles);
  // A nest runs as a batch, as a tile program, and as the planner chooses.
  Verdict latest;
  for (const char* tiles : {"off", "on", "auto"}) {
    latest = on_device(tiles);
    latest.tiles = tiles;
    if (!latest.kind.empty()) break;
  }
  return latest;
}

Sketch shrink(Sketch sketch, const Verdict& verdict, const Opener& open_device) {
  sketch.tiles = verdict.tiles;
  std::vector<std::uint64_t> parts = verdict.record.parts;
  const auto take_if_alike = [&](const Sketch& smaller) {
    const Verdict next = judge(smaller, open_device);
    if (next.kind == verdict.kind) std::tie(sketch, parts) = std::tie(smaller, next.record.parts);
    return next.kind == verdict.kind;
  };
  for (std::size_t before = 0; std::exchange(before, parts.size()) != parts.size();) {
    // From the end, since what comes later is built on what came earlier.
    for (std::size_t chunk = std::bit_floor(parts.size()); chunk > 0; chunk /= 2) {
      for (std::size_t end = parts.size(); end > 0; end = std::min(end - std::min(end, chunk), parts.size())) {
        Sketch smaller = sketch;
        for (std::size_t k = end - std::min(end, chunk); k < end; ++k) smaller.left_out.insert(parts[k]);
        take_if_alike(smaller);
      }
    }
  }
  for (const std::int64_t longest : {1, 2, 5, 40, 300, 3000, 20'000}) {
    Sketch shorter = sketch;
    shorter.longest = longest;
    if (take_if_alike(shorter)) break;
  }
  return sketch;
}

}  // namespace keel::test::generator
