// A loop gives the same results whether the host queues each round or the device replays them.
#include "support/checks.hpp"

namespace keel::test {
namespace {

const Array<int>& numbers() {
  static const auto xs = tabulate(300, [](int64_t i) { return noise_below(1000, i); });
  return xs;
}

template <class X>
void check_replays(const X& expression) {
  for (const Strategy& strategy : strategies("graphs")) {
    CAPTURE(strategy.name);
    CHECK(compare_with_interpreter(strategy.context, expression));
  }
}

ArrayExpr<int> mixed(const ArrayExpr<int>& xs) {
  return (inclusive_scan(xs, std::plus<>{}) ^ reverse(xs) ^ max(xs)) & 0xffff;
}

TEST_CASE("counted loops replay, nested and with any number of rounds left over", "[replay][planned][skeleton]") {
  const auto step = [](auto, const auto& xs) { return mixed(xs); };
  for (const int rounds : {1, 4, 7, 70}) check_replays(for_loop(0, rounds, numbers(), step));
  check_replays(for_loop(0, 6, numbers(), [&](auto, const auto& xs) { return for_loop(0, 5, xs + 1, step); }));
}

TEST_CASE("a replayed loop may swap, share and keep parts of its state", "[replay][planned]") {
  check_replays(for_loop(0, 41, std::tuple{numbers(), numbers() + 1, numbers(), numbers(), numbers()},
                         [](auto, const auto& state) {
                           const auto& [a, b, c, d, e] = state;
                           const auto next = mixed(a + c - d);
                           return std::tuple{b, a, next, next, e};
                         }));
  using Many = std::array<int, 11>;
  const auto spread = [](auto x) {
    std::array<Expr<int>, 11> fields;
    for (int k = 0; k < 11; ++k) fields[k] = x * (k + 1);
    return fields;
  };
  const ArrayExpr<Many> wide = map(numbers(), spread);
  check_replays(for_loop(0, 9, wide, [](auto, const auto& xs) { return reverse(xs); }));
}

TEST_CASE("a replayed loop updates in place, and leaves its input alone", "[replay][planned]") {
  const auto before = numbers().to_vector();
  check_replays(for_loop(0, 150, numbers(),
                         [](auto, const auto& xs) { return scatter(xs, unit(argmax(xs)), unit(min(xs) - 1)); }));
  CHECK(numbers().to_vector() == before);
}

TEST_CASE("a loop that uses its index, or whose extents change, is not replayed wrongly", "[replay][planned]") {
  check_replays(for_loop(0, 70, numbers(), [](auto i, const auto& xs) { return mixed(xs) + cast<int>(i); }));
  check_replays(for_loop(0, 70, numbers(), [](auto, const auto& xs) { return mixed(slice(xs, Range{1, xs.size()})); }));
}

TEST_CASE("replayed loops may record by their indices, also when nested", "[replay][planned]") {
  const auto inner = [](auto outer, const ArrayExpr<int>& first) {
    return for_loop(outer, 21, first, [&](auto t, const auto& xs) { return update(mixed(xs), t, xs(outer + 2 * t)); });
  };
  check_replays(for_loop(2, 9, numbers(), inner));
  check_replays(for_loop(-3, 70, numbers(), [](auto t, const auto& xs) { return update(xs, t + 3, max(mixed(xs))); }));
}

TEST_CASE("a while loop on the device stops at its test or its count", "[replay][planned]") {
  for (const int most : {0, 1, 2, 20, 1000}) {
    check_replays(while_loop(
        std::tuple{numbers(), 0}, [&](const auto& state) { return max(get<0>(state)) > 3 && get<1>(state) < most; },
        [](const auto& state) {
          return std::tuple{get<0>(state) * 7 / 8, get<1>(state) + 1};
        }));
  }
  check_replays(while_loop(
      std::tuple{numbers(), true}, [](const auto& state) { return get<1>(state); },
      [](const auto& state) {
        return std::tuple{get<0>(state) * 7 / 8, any(get<0>(state) > 0)};
      }));
}

TEST_CASE("replayed rounds may scan and fold many tiles", "[replay][planned]") {
  const auto many = tabulate(40'000, [](int64_t i) { return noise_below(1000, i); });
  check_replays(for_loop(0, 7, many, [](auto, const auto& xs) { return mixed(xs) + max(xs % 1000); }));
}

TEST_CASE("replayed rounds are counted as launches, and so is the kernel that ends them", "[replay][planned][alone]") {
  const auto launches = [](const char* choice, const auto& step) {
    const Context own = make_context({.strategies = {{"graphs", choice}}});
    read_back(own.run(for_loop(0, 101, numbers(), step)));
    return own.stats().kernels_launched;
  };
  const auto plain = [](auto, const auto& xs) { return reverse(xs) + 1; };
  const auto with_index = [](auto t, const auto& xs) { return reverse(xs) + cast<int>(3 * t + 1); };
  // A recording has two rounds, and the first round is not replayed.
  const bool replays = context().device().backend == "cuda" || context().device().backend == "emulator";
  CHECK(launches("off", plain) == 101);
  CHECK(launches("on", plain) == (replays ? 101 + 50 : 101));
  CHECK(launches("on", with_index) == (replays ? 101 + 50 : 101));
}

TEST_CASE("a failure ends a replayed loop", "[replay][planned]") {
  const Array<int> offsets{0, 100, 300};
  const auto drift = [&](const auto& xs) {
    return xs + cast<int>(sum(gather(xs, xs), Segments::from_offsets(offsets))(0) != 7);
  };
  const auto endless = while_loop(
      fill(300, 270), [](const auto& xs) { return min(xs) >= 0; }, drift);
  const auto counted = for_loop(0, 200, fill(300, 270), [&](auto, const auto& xs) { return drift(xs); });
  for (const Strategy& strategy : strategies("graphs")) {
    CHECK_THAT(message_of<IndexError>([&] { read_back(strategy.context.run(endless)); }), contains("index [300]"));
    CHECK_THAT(message_of<IndexError>([&] { read_back(strategy.context.run(counted)); }), contains("index [300]"));
  }
  check_replays(mixed(numbers()));
}

}  // namespace
}  // namespace keel::test
