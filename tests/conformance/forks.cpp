// A forked child works or throws, whatever its parent was doing.
#include <atomic>
#include <thread>

#include "support/checks.hpp"
#include "support/child.hpp"

namespace keel::test {
namespace {

constexpr int64_t n = 1'000'000;

enum Status : uint8_t { works, throws, is_wrong };

int try_sum(const Context& on, const Array<int64_t>& xs) try {
  return on.run(sum(xs * 2)) == n * (n - 1) && xs.at(7) == 7 ? works : is_wrong;
} catch (const Error&) {
  return throws;
}

TEST_CASE("a child goes on with its parent's context, or gets an error if that is not the CPU's",
          "[process][planned]") {
  const Context own = make_context({.threads = 3});
  const auto xs = own.run(iota(n));
  REQUIRE(try_sum(own, xs) == works);
  const int status = status_in_child([&] { return try_sum(own, xs); });
  CHECK((status == works || (status == throws && own.device().backend != "cpu")));
  CHECK(try_sum(own, xs) == works);
}

TEST_CASE("a child that is forked while another thread runs works or throws, and can open the CPU",
          "[process][planned]") {
  const Context own = make_context({.threads = 3});
  const auto xs = own.run(iota(n));
  const Array<int64_t> on_host(xs.to_vector());
  REQUIRE(try_sum(own, xs) == works);
  REQUIRE(try_sum(Context({.device = "cpu"}), on_host) == works);
  std::atomic<int> wrong = 0;
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) wrong += try_sum(own, xs) == works ? 0 : 1;
  });
  for (int round = 0; round < 20; ++round) {
    const int status = status_in_child([&] {
      const int inherited = try_sum(own, xs);
      return try_sum(Context({.device = "cpu"}), on_host) == works ? inherited : is_wrong;
    });
    CHECK((status == works || status == throws));
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace keel::test
