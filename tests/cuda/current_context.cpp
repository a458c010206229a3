// Keel on a thread that has no CUDA context.
#include <future>
#include <numeric>
#include <vector>

#include "cuda/caller.hpp"

namespace keel::test {
namespace {

TEST_CASE("a thread that had no current context has none after any call", "[context]") {
  std::vector<int> values(1 << 24);  // Enough for the copier's threads, and for CUB's sum.
  std::iota(values.rbegin(), values.rend(), 0);
  std::vector<CUcontext> after_each;
  const auto note = [&] { must(driver().cuCtxGetCurrent(&after_each.emplace_back())); };
  std::vector<int> sorted, looped;
  std::int64_t total = 0;
  std::async(std::launch::async, [&] {
    {
      const Context own = make_context({.strategies = {{"graphs", "on"}}});
      note();
      sorted = own.run(sort(Array(values))).to_vector();
      note();
      total = own.run(sum(Array(values)));
      note();
      looped = own.run(for_loop(0, 100, Array<int>{1, 2}, [](auto, auto xs) { return xs + 1; })).to_vector();
      note();
    }
    note();
  }).get();
  CHECK(after_each == std::vector<CUcontext>(5, nullptr));
  CHECK(std::equal(sorted.begin(), sorted.end(), values.rbegin(), values.rend()));
  CHECK(total == std::ssize(values) * (std::ssize(values) - 1) / 2);
  CHECK(looped == std::vector{101, 102});
}

}  // namespace
}  // namespace keel::test
