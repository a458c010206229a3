// Work that is shared among threads: it keeps the order of elements, and its bits do not depend on how many there are.
#include <filesystem>

#include "support/checks.hpp"
#include "support/operators.hpp"

namespace keel::test {
namespace {

constexpr int64_t n = 600'000;

const Context& with_threads(int threads) {
  static const std::array contexts{make_context({.threads = 1}), make_context({.threads = 2}),
                                   make_context({.threads = 5})};
  return contexts.at(threads / 2);
}

template <class X>
void check_same_bits(const X& expression) {
  const auto alone = with_threads(1).run(expression);
  CHECK(compare(with_threads(2).run(expression), alone));
  CHECK(compare(with_threads(5).run(expression), alone));
}

Array<float> fractions(int64_t count) {
  return tabulate(count, [](int64_t i) { return static_cast<float>(noise(i)) / 3e9F - 0.7F; });
}

TEST_CASE("floating results are the same on 1, 2 and 5 threads") {
  const auto xs = fractions(n);
  check_same_bits(sum(exp(xs)));
  check_same_bits(inclusive_scan(xs, std::plus<>{}));
  check_same_bits(sum(xs, Segments::from_offsets(Array<int64_t>{0, 7, 7, 400'001, n})));
  check_same_bits(partition(xs, [](auto x) { return x > 0; }));
  check_same_bits(argsort(xs));
  check_same_bits(generate(200, [&](auto i) { return sum(sin(slice(xs, Range{i, 90 * i}))); }));
  for (const int64_t width : {3, 5000, 200'000}) {
    CAPTURE(width);
    const auto matrix = context().run(reshape(xs, {n / width, width}));
    check_same_bits(sum(matrix, Axis{0}));
    check_same_bits(sum(matrix, Axis{1}));
    check_same_bits(inclusive_scan(matrix, Axis{0}, std::plus<>{}));
  }
  for (const int64_t places : {100, 100'000}) {
    CAPTURE(places);
    const auto targets = tabulate(n, [&](int64_t i) { return noise_below(places, i + n); });
    check_same_bits(scatter(fractions(places), targets, xs, std::plus<>{}));
  }
}

TEST_CASE("counts are right whether or not each thread can have its own copy") {
  constexpr int64_t places = n / 12;  // Repays three copies.
  const auto targets = values_of(n, [&](int64_t i) { return noise_below(places, i); });
  std::vector<int64_t> counts(places);
  for (const int64_t target : targets) ++counts[target];
  for (const int threads : {1, 2, 5})
    CHECK(compare(with_threads(threads).run(histogram(Array(targets), places)), Array(counts)));
}

TEST_CASE("a permute of many tasks combines the elements of each place in order") {
  constexpr int64_t count = 1'200'000;
  const auto values = values_of(count, affine_at);
  for (const int64_t places : {1, 37, 70'001}) {
    CAPTURE(places);
    const auto targets =
        values_of(count, [&](int64_t i) { return noise(~(i / 3)) % 8 == 0 ? skip : noise_below(places, i / 3); });
    std::vector composed(places, first_affine);
    std::vector last = composed;
    const Array into(composed);
    for (int64_t i = 0; i < count; ++i) {
      if (targets[i] == skip) continue;
      composed[targets[i]] = Compose{}(composed[targets[i]], values[i]);
      last[targets[i]] = values[i];
    }
    CHECK(compare(with_threads(5).run(scatter(into, Array(targets), Array(values), Compose{})), Array(composed)));
    CHECK(compare(with_threads(5).run(scatter(into, Array(targets), Array(values))), Array(last)));
  }
}

TEST_CASE("columns that are cut into chunks keep their order") {
  for (const Shape<2> shape : {Shape<2>{40'001, 3}, Shape<2>{300, 2100}}) {
    CAPTURE(shape[0], shape[1]);
    auto scanned = values_of(size_of(shape), affine_at);
    const Array<Affine, 2> maps(shape, scanned);
    for (int64_t i = shape[1]; i < size_of(shape); ++i) scanned[i] = Compose{}(scanned[i - shape[1]], scanned[i]);
    CHECK(compare(with_threads(5).run(inclusive_scan(maps, Axis{0}, Compose{})), Array<Affine, 2>(shape, scanned)));
    CHECK(compare(with_threads(5).run(fold(maps, Axis{0}, Compose{})),
                  Array(std::vector(scanned.end() - shape[1], scanned.end()))));
  }
}

TEST_CASE("a map that reads both along and across rows covers every tile of every plane") {
  const Shape<3> shape{3, 300, 267};
  const auto along = tabulate(shape, [](int64_t p, int64_t i, int64_t j) { return p * 1000 + i - j; });
  const ArrayExpr<int, 3> across =
      tabulate(Shape<3>{3, 267, 300}, [](int64_t p, int64_t j, int64_t i) { return static_cast<int>(p + i * j); });
  const auto sums = along + cast<int64_t>(transpose(across, {0, 2, 1}));
  CHECK_THAT(context().explain(sums), contains("tile by tile"));
  CHECK(gives(sums, tabulate(shape, [](int64_t p, int64_t i, int64_t j) { return p * 1001 + i - j + i * j; })));
}

TEMPLATE_TEST_CASE("a math function rounds the same in a vector and on its own", "", float, double) {
  const auto formula = [](auto x) { return std::tuple{exp(x), log(abs(x)), sin(x), cos(x), tanh(x), pow(abs(x), x)}; };
  const auto xs = context().run(cast<TestType>(fractions(1024)) * 9);
  // A row of one element is all tail.
  const auto alone = generate({1024, 1}, [&](auto i, auto j) { return formula(xs(i + j)); });
  CHECK(gives(flatten(context().run(alone)), context().run(map(xs, formula))));
}

TEST_CASE("a small array wakes no thread, and a large one as many as were asked for") {
  const auto threads_alive = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
  const Context own = make_context({.threads = 7});  // No other case has started a team of that size.
  const int64_t before = threads_alive();
  const auto woken = values_of(3, [&](int64_t round) {
    own.run(sum(fractions(round > 0 ? n : 1000)));
    return threads_alive() - before;
  });
  CHECK(woken == std::vector<int64_t>{0, 6, 6});
}

TEST_CASE("a negative number of threads is refused") {
  CHECK_THAT(message_of<UsageError>([] { make_context({.threads = -1}); }), contains("Config::threads is -1"));
}

}  // namespace
}  // namespace keel::test
