// Stopping a call from another thread. The loops here never end by themselves.
#include <chrono>
#include <thread>

#include "interop/block.hpp"
#include "support/stop.hpp"

namespace keel::test {
namespace {

constexpr int64_t endless = int64_t{1} << 62;

/// `f(n)` runs `n` rounds, and gives an array of `n`.
void check_stops(const auto& f) {
  std::atomic<bool> flag = false;
  const detail::StopScope scope(&flag);
  for (const int64_t rounds : {0, 17, 18, 300}) CHECK(f(rounds).at(0) == rounds);
  {
    const std::jthread stopper([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      flag = true;
    });
    CHECK_THROWS_AS(f(endless), detail::Stopped);
  }
  flag = false;
  CHECK(f(40).at(0) == 40);
}

TEST_CASE("loops over arrays stop on request, replayed or not, and the context goes on") {
  const Context own = make_context({.strategies = {{"graphs", GENERATE("on", "off")}}});
  const Array<int64_t> zeros{0, 0, 0};
  const auto step = [](const auto& xs) { return reverse(xs) + 1; };
  check_stops(own.compile(
      [&](Expr<int64_t> n) { return for_loop(0, n, zeros, [&](auto, const auto& xs) { return step(xs); }); }));
  check_stops(own.compile([&](Expr<int64_t> n) {
    return while_loop(
        zeros, [&](const auto& xs) { return max(xs) < n; }, step);
  }));
}

TEST_CASE("a scalar loop on the host stops on request") {
  check_stops(context().compile(
      [](Expr<int64_t> n) { return fill(1, for_loop(0, n, int64_t{0}, [](auto, auto x) { return x + 1; })); }));
}

}  // namespace
}  // namespace keel::test
