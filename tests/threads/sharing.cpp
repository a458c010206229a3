// Many threads at once. Catch2's checks are not for threads, so each counts what it got wrong.
#include <future>

#include "support/checks.hpp"

namespace keel::test {
namespace {

constexpr int threads = 8, rounds = 40;
constexpr int64_t n = 3000;

std::vector<int> wrong_in_each_thread(const std::function<bool(int thread, int round)>& is_right) {
  const auto count_wrong = [&](int thread) {
    int wrong = 0;
    for (int round = 0; round < rounds; ++round) wrong += is_right(thread, round) ? 0 : 1;
    return wrong;
  };
  auto all = values_of(threads, [&](int64_t k) { return std::async(std::launch::async, count_wrong, int(k)); });
  return values_of(threads, [&](int64_t k) { return all[k].get(); });
}

const std::vector<int> none_wrong(threads, 0);

TEST_CASE("threads with contexts of their own share out large kernels at once", "[planned]") {
  const auto contexts =
      values_of(threads, [](int64_t k) { return make_context({.threads = 2 + static_cast<int>(k % 2)}); });
  CHECK(wrong_in_each_thread([&](int thread, int round) {
          const int64_t size = 200'000 + round;
          return contexts[thread].run(sum(iota(size))) == size * (size - 1) / 2;
        }) == none_wrong);
}

TEST_CASE("the unread error of a thread that has ended reaches no later one", "[planned]") {
  const Context own = make_context();
  std::async(std::launch::async, [&] { own.run(1 / Array<int>{0, 0}); }).get();
  CHECK_NOTHROW(std::async(std::launch::async, [&] { own.sync(); }).get());
}

TEST_CASE("a second thread uses a context and an array that were first used on another") {
  const auto xs = context().run(iota(1000) * 2);
  auto total = std::async(std::launch::async, [&] { return context().run(sum(xs)) + xs.at(1); });
  CHECK(total.get() == 999'002);
}

TEST_CASE("threads share expressions and Functions, on one context or several, and one of them keeps failing") {
  const int count = GENERATE(1, 3);
  const auto contexts = values_of(count, [](int64_t) { return make_context(); });
  const auto divide = [](ArrayExpr<int> xs, Expr<int> k) { return xs * 840 / k; };
  const auto functions = values_of(count, [&](int64_t k) { return contexts[k].compile(divide); });
  const auto ones = contexts[0].run(fill(n, 1));
  const auto counts = inclusive_scan(ones, std::plus<>{});

  // Thread 0 divides by zero. It learns that by reading or by `sync`, and no other thread ever does.
  CHECK(wrong_in_each_thread([&](int k, int round) {
          const Context& own = contexts[(k + round) % count];
          bool is_right = own.run(sum(counts + k)) == n * (n + 1) / 2 + n * k;
          const std::string message = message_of<ArithmeticError>([&] {
            const auto quotients = functions[(k + round) % count](ones, k);
            if (round % 2 == 0) own.sync();
            is_right &= quotients.at(n - 1) * k == 840;
          });
          return is_right && (message == nothing_thrown) == (k != 0);
        }) == none_wrong);
}

TEST_CASE("threads hand arrays to each other, across contexts, while those are still being computed") {
  const auto contexts = values_of(3, [](int64_t) { return make_context(); });
  std::mutex mutex;
  std::pair<Array<int64_t>, int64_t> latest{Array(std::vector<int64_t>(n)), 0};
  const auto exchange = [&](const auto& change) {
    const std::scoped_lock lock(mutex);
    return change(latest);
  };
  CHECK(wrong_in_each_thread([&](int k, int round) {
          const auto [xs, value] = exchange([](const auto& held) { return held; });
          const auto ys = contexts[(k + round) % 3].run(update(xs + 1, 0, xs(1) + 1));
          exchange([&, next = value + 1](auto& held) { held = {ys, next}; });
          return xs.at(0) == value && ys.to_vector() == std::vector(n, value + 1);
        }) == none_wrong);
}

TEST_CASE("threads run loops while others clear the caches, and read the statistics and the profile") {
  const Context shared = make_context({.strategies = {{"graphs", "on"}}, .profile = GENERATE(false, true)});
  const auto f = shared.compile([](ArrayExpr<int> xs, Expr<int> steps) {
    return for_loop(0, steps, xs, [](auto, auto u) { return roll(u, 1) + 1; });
  });
  const Array<int> zeros(std::vector<int>(n, 0));
  CHECK(wrong_in_each_thread([&](int k, int round) {
          if (k == 0) shared.clear_caches();
          if (k == 1) return shared.stats().bytes_in_use >= 0 && !shared.report().empty() && !shared.sizes().empty();
          if (k == 2) return shared.explain(sum(zeros + round)).find("fold") != std::string::npos;
          return k == 3 ? shared.run(max(zeros + round)) == round : f(zeros, round).at(k) == round;
        }) == none_wrong);
}

TEST_CASE("threads open and close contexts of their own") {
  const Array<int> xs{1, 2, 3};
  CHECK(wrong_in_each_thread([&](int k, int /*round*/) {
          return make_context().run(xs * 2).at(k % 3) == 2 * (k % 3 + 1);
        }) == none_wrong);
}

}  // namespace
}  // namespace keel::test
