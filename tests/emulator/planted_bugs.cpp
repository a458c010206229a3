// The emulator is worth having only if it fails kernels that are wrong. Each case plants one bug in the real sources.
#include <numeric>

#include "emulator/emulator.hpp"
#include "keel/keel.hpp"
#include "support/catch.hpp"

namespace keel::test::emulator {
namespace {

constexpr int seeds = 8;

/// Replaces the first `text` after `landmark`, in the kernels that have one.
Setup planted(const std::string& landmark, const std::string& text, const std::string& instead) {
  const auto edit = [=](std::string source) {
    const std::size_t start = source.find(landmark);
    if (start == std::string::npos) return source;
    const std::size_t place = source.find(text, start);
    INFO("a kernel should have `" << text << "` after `" << landmark << "`");
    REQUIRE(place != std::string::npos);
    return source.replace(place, text.size(), instead);
  };
  return {.edit = edit, .edit_name = landmark + text + instead};
}

bool sums_right(const Context& context) { return context.run(sum(Array(std::vector(100'000, 1)))) == 100'000; }

bool scans_right(const Context& context) {
  std::vector<int> counts(300'000);
  std::iota(counts.begin(), counts.end(), 1);
  return context.run(inclusive_scan(Array(std::vector(counts.size(), 1)), std::plus<>{})).to_vector() == counts;
}

/// Each row is read whole, so a team loads the rows of its elements together.
bool masks_rows_right(const Context& context) {
  const ArrayExpr<int, 2> rows = Array<int, 2>({300, 8}, std::vector(2400, 1));
  const auto totals = for_loop(0, 1, slice(rows, 0, Range{}), [&](const auto& /*round*/, const auto& weights) {
    return generate(rows.extent(0), [&](auto p) { return fold(weights & slice(rows, p, Range{}), 0, std::plus<>{}); });
  });
  return context.run(totals).to_vector() == std::vector(300, 8);
}

int seeds_that_fail(Setup setup, bool (*is_right)(const Context&)) {
  int failed = 0;
  for (setup.seed = 0; setup.seed < seeds; ++setup.seed) failed += is_right(make_context({}, setup)) ? 0 : 1;
  return failed;
}

TEST_CASE("a fold with one barrier removed gives a wrong sum") {
  CHECK(seeds_that_fail({}, sums_right) == 0);
  CHECK(seeds_that_fail(planted("Value fold_threads(", "group_barrier();", ""), sums_right) == seeds);
}

TEST_CASE("a look-back that is right only if blocks run one after another gives a wrong scan") {
  CHECK(seeds_that_fail({}, scans_right) == 0);
  CHECK(seeds_that_fail(planted("Value look_back(", "nearest_prefix - 1", "-1"), scans_right) == seeds);
}

TEST_CASE("rows that are read before the team has loaded them give wrong folds") {
  CHECK(masks_rows_right(make_context({}, {})));
  CHECK_FALSE(masks_rows_right(make_context({}, planted("void run_row(", "team_barrier();", ""))));
}

TEST_CASE("a look-back that never ends is an error") {
  const Context context = make_context({}, planted("Value look_back(", "== PREFIX", "== 99"));
  CHECK_THROWS_WITH(scans_right(context), contains("for ever"));
}

TEST_CASE("a barrier that only some lanes reach is a deadlock") {
  const Context context =
      make_context({}, planted("Value fold_threads(", "{", "{ if (thread_id() == 1) group_barrier();"));
  CHECK_THROWS_WITH(sums_right(context), contains("deadlock"));
}

TEST_CASE("a misaligned load is a fault") {
  const Context context =
      make_context({}, planted("#define LOAD_RUN", "load_run<T>(to, from, count)", "__ldg((const uint4*)(from + 1))"));
  CHECK_THROWS_WITH(sums_right(context), contains("misaligned"));
}

}  // namespace
}  // namespace keel::test::emulator
