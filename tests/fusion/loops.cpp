// Work that loops are spared, and the loops that can be replayed.
#include "support/costs.hpp"
#include "support/folder.hpp"

namespace keel::test {
namespace {

using Vector = ArrayExpr<int>;

Array<int> numbers() {
  return tabulate(5000, [](int64_t i) { return static_cast<int>(noise_below(100, i)); });
}

/// The kernels in the body of a plan's only loop, and after it.
Kernels kernels_from_body(const auto& expression) {
  const std::string plan = context().explain(expression);
  UNSCOPED_INFO(plan);
  return kernels_in(plan.substr(plan.find("  body (")));
}

TEST_CASE("array work that no round changes leaves the loop") {
  const Array<int> weights = numbers();
  const auto loop = for_loop(0, 10, numbers(), [&](auto, const Vector& xs) {
    return reverse(xs) + inclusive_scan(weights, std::plus<>{}) + max(weights);
  });
  CHECK(kernels_from_body(loop) == Kernels{"map"});
  CHECK(compare_with_interpreter(context(), loop));
}

TEST_CASE("work that may fail does not leave a loop of no rounds") {
  const Array<int> zeros{0, 0};
  const auto loop = context().compile([&](const Vector& first, const Expr<int>& rounds) {
    return for_loop(0, rounds, first, [&](auto, const Vector& xs) { return xs + max(1 / zeros); });
  });
  CHECK(compare(loop(numbers(), 0), numbers()));
  CHECK_THROWS_AS(read_back(loop(numbers(), 1)), ArithmeticError);
}

TEST_CASE("work that is too large for memory does not leave a loop of no rounds") {
  const auto step = [](auto t, const Vector& xs) { return xs + sort(cast<int>(iota(int64_t{1} << 40) * 7))(t); };
  CHECK(gives(for_loop(0, 0, numbers(), step), numbers()));
}

TEST_CASE("state that nothing reads is dropped") {
  const auto loop = for_loop(0, 10, std::tuple{numbers(), numbers(), 0}, [](auto, const auto& state) {
    const auto& [xs, unread, peak] = state;
    return std::tuple{reverse(xs) + 1, sort(unread + xs), max(peak, max(unread))};
  });
  CHECK(kernels_of(get<0>(loop)) == Kernels{"map"});
  CHECK(compare_with_interpreter(context(), get<0>(loop)));
}

TEST_CASE("a generated array is not stored for a loop to read") {
  constexpr int64_t rounds = 200, paths = 10'000;
  const auto noise = random_uniform<float>({rounds, paths}, 7);
  const auto walk =
      for_loop(0, rounds, fill(paths, 0.F), [&](auto t, auto xs) { return xs + slice(noise, t, Range{}); });
  CHECK(cost_of(walk).peak_bytes < 10 * paths * 4);
  CHECK(compare_with_interpreter(context(), walk));
}

TEST_CASE("a round overwrites the state that it reads only in place, and never an input") {
  const Array<int> first = numbers();
  const auto loop = for_loop(0, 6, std::tuple{first, first}, [](auto, const auto& state) {
    const auto& [xs, ys] = state;
    return std::tuple{xs + ys, 3 * ys - xs};
  });
  CHECK(compare_with_interpreter(context(), loop));
  CHECK(compare(first, numbers()));

  const auto generated = for_loop(0, 6, fill(1 << 20, 1), [](auto, const Vector& xs) { return xs + max(xs); });
  CHECK(cost_of(generated).peak_bytes < 5 << 20);
  CHECK(gives(generated(7), 64));
}

TEST_CASE("a round of conjugate gradients is three kernels, of which the last updates two arrays") {
  const auto step = [](auto, const auto& state) {
    const auto& [x, r, p, rho] = state;
    const Vector q = stencil(p, Boundary::wrap, [](auto at) { return 3 * at(0) - at(-1) - at(1); });
    const auto alpha = rho ^ max(p * q);
    const Vector rest = r - alpha * q;
    const auto next_rho = max(rest * rest);
    return std::tuple{x + alpha * p, rest, rest + (next_rho ^ rho) * p, next_rho};
  };
  const auto x = get<0>(for_loop(0, 5, std::tuple{numbers(), numbers(), numbers(), max(numbers())}, step));
  const std::string plan = context().explain(x);
  CHECK(kernels_from_body(x) == Kernels{"fold", "fold", "map"});
  const std::string writes = plan.substr(plan.rfind("writes:"));
  CHECK_THAT(writes.substr(0, writes.find('\n')), contains("(i32), "));
  CHECK(compare_with_interpreter(context(), x));
}

TEST_CASE("a stencil shares the kernel of the fold that reads it") {
  const auto change = stencil(numbers(), Boundary::clamp, [](auto at) { return at(1) - at(-1); });
  CHECK(kernels_of(sum(change * change)).size() == 1);
  CHECK(kernels_of(change, sum(change * change)).size() == 1);
}

TEST_CASE("a chain of guarded steps is a few kernels, each with its own share of the code") {
  const auto lines_for = [](int steps) {
    Vector a = Array<int>{1071, 35}, b = Array<int>{462, 21};
    for (int k = 0; k < steps; ++k) std::tie(a, b) = std::tuple{select(b != 0, b, a), select(b != 0, a % b, 0)};
    const Folder folder;
    CHECK(compare(make_context({.dump_source = folder / "kernels"}).run(a), Array<int>{21, 7}));
    std::ptrdiff_t lines = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder / "kernels"))
      lines += std::ranges::count(content_of(file), '\n');
    return lines;
  };
  CHECK(lines_for(160) <= 8 * lines_for(20));
}

}  // namespace
}  // namespace keel::test
