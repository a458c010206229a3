// A program runs the same whether its kernels are compiled ahead, side by side, or each when it is reached.
#include <algorithm>
#include <numeric>

#include "support/cache_folder.hpp"
#include "support/checks.hpp"

namespace keel::test {
namespace {

/// A new one each time, since only the first run of a plan compiles ahead.
Context compiling(const char* choice) { return make_context({.strategies = {{"compile", choice}}}); }

std::vector<int> numbers() {
  return values_of(100, [](int64_t i) { return noise_below(10, i); });
}

ArrayExpr<int> running_sums(const ArrayExpr<int>& xs) { return inclusive_scan(xs, std::plus<>{}); }

std::vector<int> plain_running_sums(std::vector<int> values) {
  std::partial_sum(values.begin(), values.end(), values.begin());
  return values;
}

TEST_CASE("compiling ahead compiles each kernel once, and launches nothing more", "[compile][planned]") {
  // The two scans are one kernel.
  const auto program = [](const ArrayExpr<int>& xs) {
    const auto sums = running_sums(running_sums(xs));
    return reverse(sums) - max(sums % 7);
  };
  std::vector<int> expected = plain_running_sums(plain_running_sums(numbers()));
  const int greatest = std::ranges::max(values_of(100, [&](int64_t i) { return expected[i] % 7; }));
  std::ranges::reverse(expected);
  for (int& value : expected) value -= greatest;

  const auto cost = [&](const char* choice) {
    CAPTURE(choice);
    const Context own = compiling(choice);
    const auto f = own.compile(program);
    for (int run = 0; run < 2; ++run) CHECK(f(Array(numbers())).to_vector() == expected);
    return own.stats();
  };
  const CacheFolder for_serial;
  const Stats serial = cost("serial");
  CHECK(serial.kernels_compiled >= 3);

  const CacheFolder for_ahead;
  const Stats ahead = cost("auto");
  CHECK(ahead.kernels_compiled == serial.kernels_compiled);
  CHECK(ahead.kernels_launched == serial.kernels_launched);
  CHECK(cost("auto").kernels_compiled == 0);
}

TEST_CASE("kernels after an extent that only the device knows are compiled in time", "[compile][planned]") {
  std::vector<int> expected = plain_running_sums(numbers());
  std::erase_if(expected, [](int x) { return x % 2 != 0; });
  expected = plain_running_sums(expected);

  const auto evens = filter(running_sums(Array(numbers())), [](auto x) { return x % 2 == 0; });
  for (const char* choice : {"auto", "serial"}) {
    CAPTURE(choice);
    CHECK(compiling(choice).run(running_sums(evens)).to_vector() == expected);
  }
}

TEST_CASE("compiling ahead applies no update, to an input or to a result", "[compile][planned]") {
  std::vector<int> expected = numbers();
  expected[3] += 5 * 20;
  for (const char* choice : {"auto", "serial"}) {
    CAPTURE(choice);
    const Context own = compiling(choice);
    const Array<int> input = own.run(Array(numbers()) + 1);
    const auto raised = for_loop(
        0, 5, input, [](auto, const auto& xs) { return scatter(xs, Array<int>{3}, Array<int>{20}, std::plus<>{}); });
    CHECK(own.run(raised - 1).to_vector() == expected);
    CHECK(input.at(3) == numbers()[3] + 1);
  }
}

TEST_CASE("compiling ahead takes no memory, even for a round that never runs", "[compile][planned]") {
  const auto never = while_loop(
      Array(numbers()), [](const auto& xs) { return max(xs) < 0; },
      [](const auto& xs) { return running_sums(fill(xs.size() * 10'000, 1)); });
  const auto peak = [&](const char* choice) {
    const Context own = compiling(choice);
    CHECK(own.run(never).to_vector() == numbers());
    return own.stats().peak_bytes;
  };
  CHECK(peak("auto") == peak("serial"));
}

TEST_CASE("a failure in a later kernel is reported once, with its line", "[compile][planned]") {
  const auto sums = running_sums(Array<int>{1, 1, 1});
  const auto [beyond, line] = std::pair{gather(sums, sums), __LINE__};
  for (const char* choice : {"auto", "serial"}) {
    CAPTURE(choice);
    const Context own = compiling(choice);
    const std::string message = message_of<IndexError>([&, beyond = beyond] { read_back(own.run(beyond)); });
    CHECK_THAT(message, contains(place(__FILE__, line)) && contains("index [3]"));
    CHECK_NOTHROW(own.sync());
    CHECK(compare(own.run(sums), {1, 2, 3}));
  }
}

TEST_CASE("a first run that fails on the host says why, and the next one works", "[compile][planned]") {
  for (const char* choice : {"auto", "serial"}) {
    CAPTURE(choice);
    const Context own = compiling(choice);
    const auto f =
        own.compile([](const ArrayExpr<int>& xs, const ArrayExpr<int>& ys) { return reverse(running_sums(xs)) + ys; });
    CHECK_THAT(message_of<ShapeError>([&] { read_back(f({1, 2, 3}, {10, 20})); }), contains("[3] and [2]"));
    CHECK_NOTHROW(own.sync());
    CHECK(compare(f({1, 2, 3}, {10, 20, 30}), {16, 23, 31}));
  }
}

}  // namespace
}  // namespace keel::test
