// What a planned program may spend: launches, compiles and memory.
#include <sys/resource.h>

#include <fstream>

#include "support/cache_folder.hpp"
#include "support/child.hpp"
#include "support/costs.hpp"

namespace keel::test {
namespace {

constexpr int64_t n = 1 << 20;
constexpr int64_t array_bytes = n * sizeof(float);
constexpr int64_t handful = 8;

Array<float> filled(float x) { return Array(std::vector<float>(n, x)); }

TEST_CASE("sum(x * y) allocates nothing of the inputs' size", "[planned][alone]") {
  const Context own = make_context();
  const auto xs = own.run(fill(n, 2.0F));
  const auto ys = own.run(fill(n, 3.0F));
  const int64_t before = own.stats().peak_bytes;
  CHECK(before >= 2 * array_bytes);
  CHECK(own.run(sum(xs * ys)) == 6.0F * n);
  CHECK(own.stats().peak_bytes - before < array_bytes / 8);
}

TEST_CASE("a fold over iota needs no buffer", "[planned]") {
  CHECK(cost_of(argmax(iota(n))).peak_bytes < array_bytes / 8);
}

TEST_CASE("empty work launches nothing", "[planned][alone]") {
  const Array<float> none;
  CHECK(cost_of(none * 2).kernels_launched == 0);
  CHECK(cost_of(fill({5, 0}, 1)).kernels_launched == 0);
  CHECK(cost_of(inclusive_scan(none, std::plus<>{})).kernels_launched == 0);
  CHECK(cost_of(sum(Array<float, 2>({0, 4}, {}), Axis{1})).kernels_launched == 0);
  CHECK(cost_of(stencil(none, Boundary::clamp, [](auto at) { return at(1); })).kernels_launched == 0);
  CHECK(cost_of(scatter(none, Array<int>{}, none)).kernels_launched == 0);
}

TEST_CASE("shapes and scalars that the host can work out cost no launch", "[planned]") {
  const Context own = make_context();
  const auto f = own.compile([](ArrayExpr<float> xs, Expr<int> k) {
    const auto longer = concatenate(xs, sqrt(xs));
    return longer.size() / 2 + for_loop(0, k, 0, [&](auto, auto s) { return s + k; });
  });
  CHECK(f({1, 2, 3}, 4) == 19);
  CHECK(own.stats().kernels_launched == 0);

  const auto scaled = own.compile([](ArrayExpr<float> xs, Expr<float> k) { return xs * (k / cast<float>(xs.size())); });
  CHECK(compare(scaled({1, 2, 3, 4}, 8), {2, 4, 6, 8}));  // On up to 4 ranks, each has an element.
  CHECK(own.stats().kernels_launched == 1);
}

TEST_CASE("a thousand sizes compile a handful of kernels", "[planned]") {
  const CacheFolder cache;
  const Context own = make_context();
  for (int64_t size = 1; size <= 1000; ++size) REQUIRE(own.run(sum(iota(size) * 2)) == size * (size - 1));
  CHECK(own.stats().kernels_compiled >= 1);
  CHECK(own.stats().kernels_compiled <= handful);
}

TEST_CASE("a thousand captured numbers compile a handful of kernels", "[planned][alone]") {
  const CacheFolder cache;
  const Context own = make_context();
  const Array<double> xs{3};
  for (int t = 0; t < 1000; ++t) REQUIRE(own.run(xs * (0.01 * t)).at(0) == 3 * (0.01 * t));
  CHECK(own.stats().kernels_compiled >= 1);
  CHECK(own.stats().kernels_compiled <= handful);
}

TEST_CASE("memory goes back when results are dropped, and when a run fails", "[planned][alone]") {
  const Context own = make_context();
  const auto work = [&] {
    const auto scanned = own.run(inclusive_scan(filled(1) * 2, std::plus<>{}));
    CHECK(own.stats().bytes_in_use >= array_bytes);
    CHECK(scanned.at(2) == 6);
    CHECK_THROWS_AS(read_back(own.run(gather(scanned, iota(n) + 1))), IndexError);
  };
  work();
  own.sync();
  const int64_t settled = own.stats().bytes_in_use;
  CHECK(settled < array_bytes / 8);
  for (int round = 0; round < 5; ++round) work();
  own.sync();
  CHECK(own.stats().bytes_in_use == settled);
}

TEST_CASE("a buffer goes back at its last use", "[planned]") {
  ArrayExpr<float> chain = filled(0);
  for (int k = 0; k < 12; ++k) chain = inclusive_scan(chain, maximum{});
  CHECK(cost_of(chain).peak_bytes < 4 * array_bytes);
}

TEST_CASE("a loop's memory does not grow with its rounds", "[planned]") {
  const auto shifted = [](auto, auto u) { return stencil(u, Boundary::wrap, [](auto at) { return at(1); }); };
  CHECK(cost_of(for_loop(0, 20, filled(1), shifted)).peak_bytes < 4 * array_bytes);
}

#ifndef __SANITIZE_ADDRESS__  // Its `new` ends the process.
TEST_CASE("a copy that the host has no room for is OutOfMemory", "[process][planned]") {
  const auto xs = Context({.device = "cpu"}).run(fill(30'000'000, std::pair{1.0F, uint8_t{2}}));
  const std::vector<float> values(30'000'000);
  const auto is_refused = [](const std::function<void()>& copy) {
    return status_in_child([&] {
             rlim_t pages = 0;
             std::ifstream("/proc/self/statm") >> pages;
             const rlimit cap{pages * static_cast<rlim_t>(getpagesize()) + (40 << 20), RLIM_INFINITY};
             return setrlimit(RLIMIT_AS, &cap) == 0 && message_of<OutOfMemory>(copy) != nothing_thrown ? 0 : 1;
           }) == 0;
  };
  CHECK(is_refused([&] { xs.to_vector(); }));
  CHECK(is_refused([&] { Array<float>{std::span(values)}; }));
}
#endif

}  // namespace
}  // namespace keel::test
