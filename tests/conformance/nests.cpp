// Array programs inside a map, on slices of one shape.
#include "support/nests.hpp"

#include <bit>

namespace keel::test {
namespace {

Array<int, 2> numbers(int64_t rows, int64_t length) {
  return by_position(Shape<2>{rows, length}, [](int64_t i) { return noise_below(201, i) - 100; });
}

/// Rows for a thread, for parts of a warp, for a group, and for more than one chunk.
template <class F>
void check_rows(const F& f) {
  for (const auto [rows, length] : {Shape<2>{0, 3}, {1, 1}, {37, 5}, {19, 33}, {9, 300}, {3, 9001}})
    check_slices(numbers(rows, length), f);
}

TEST_CASE("folds and maps of a row", "[nest]") {
  check_rows([](auto row) { return (row - max(row)) * sum(row); });
  check_rows([](auto row) { return argmax(row * row) + sum(row); });
  const auto scores =
      by_position(Shape<2>{21, 70}, [](int64_t i) { return static_cast<float>(noise_below(99, i)) / 9; });
  check_slices(scores, [](auto row) { return exp(row - max(row)) / sum(exp(row - max(row))); }, {.relative = 1e-5});
}

TEST_CASE("scans of a row", "[nest]") {
  check_rows([](auto row) { return cumsum(row) - reverse(cumsum(reverse(row))); });
  const auto last_odd = [](auto a, auto b) { return select((b & 1) != 0, b, a); };
  check_rows([&](auto row) {
    return inclusive_scan(row, last_odd) + inclusive_scan_right(row, last_odd) * 3 + fold(row, last_odd);
  });
  check_rows([&](auto row) { return exclusive_scan(row, 7, last_odd) * 3 + exclusive_scan_right(row, 9, last_odd); });
}

TEST_CASE("sorts and selection in a row", "[nest]") {
  check_rows([](auto row) { return sort(row) - row; });
  check_rows([](auto row) { return argsort(row, Order::descending); });
  check_rows([](auto row) { return median(row); });
  check_slices(numbers(20, 150), [](auto row) { return std::get<1>(top_k(row, 4)); });
}

TEST_CASE("a short row on the chip is joined to a long one", "[nest]") {
  const auto digits = [](int64_t length) {
    return by_position(Shape<2>{16, length}, [](int64_t i) { return noise_below(99, i); });
  };
  CHECK(compare_with_interpreter(
      context(), vmap(digits(32), digits(2000), [](auto a, auto b) { return concatenate(sort(a), b); })));
}

TEST_CASE("scatters, updates and stencils of a row", "[nest]") {
  check_rows([](auto row) { return scatter(fill(7, 1), abs(row) % 7, row, std::plus<>{}); });
  check_rows([](auto row) { return update(row, sum(abs(row)) % row.size(), max(row)); });
  check_rows(
      [](auto row) { return stencil(cumsum(row), Boundary::mirror, [](auto at) { return at(-1) - 2 * at(1); }); });
  check_rows([](auto row) { return gather(cumsum(row), abs(row) % row.size()); });
}

TEST_CASE("a filter of a row has a length of its own", "[nest]") {
  check_rows([](auto row) {
    const auto kept = filter(row, [](auto x) { return x > 0; });
    return sum(cumsum(sort(kept)) % 11) + kept.size();
  });
}

TEST_CASE("an operator may use a scalar that is computed from its row", "[nest]") {
  check_rows([](auto row) {
    const auto shift = concatenate(row, fill(1, 5))(0) * 2;
    const auto shifted = [&](auto a, auto b) { return a + b + shift; };
    return inclusive_scan(row, shifted) + fold(row, -shift, shifted);
  });
}

TEST_CASE("loops over a row", "[nest]") {
  check_rows([](auto row) {
    return for_loop(0, 4, row, [](auto k, auto x) { return cast<int>((roll(x, 1) + sum(x) + k) % 97); });
  });
  check_rows([](auto row) {
    return while_loop(
        abs(row), [](auto x) { return sum(x) > 40; }, [](auto x) { return reverse(x) / 3; });
  });
  check_rows([](auto row) {
    return cond(
        sum(row) > 0, [&] { return cumsum(row); }, [&] { return row * sum(row); });
  });
  check_rows([](auto row) {
    return collect_loop(0, row.size(), 0, [&](auto k, auto x) { return std::pair{x / 2 + row(k), x}; }).second;
  });
}

TEST_CASE("operations on the matrices of a batch", "[nest]") {
  for (const Shape<3> shape : {Shape<3>{18, 3, 4}, {5, 20, 37}, {2, 0, 3}}) {
    const auto xs = by_position(shape, [](int64_t i) { return noise_below(19, i) - 9; });
    check_slices(xs, [](auto m) { return matmul(m, transpose(m)) + sum(flatten(m)); });
    check_slices(xs, [](auto m) { return cumsum(sum(m, Axis{0})) + sum(cumsum(m, Axis{0}), Axis{0}); });
    check_slices(xs, [](auto m) { return vmap(m, [&](auto row) { return sort(row) * sum(row) + sum(flatten(m)); }); });
  }
}

TEST_CASE("a loop may read the array that it fills", "[nest]") {
  check_rows([](auto row) {
    const auto round = [&](auto k, auto state) {
      const auto table = update(get<0>(state), k, row(0));
      return std::tuple{table, get<1>(state) + sum(table)};
    };
    return get<1>(for_loop(0, 4, std::tuple{fill(4, 100), int64_t{0}}, round));
  });
}

TEST_CASE("work on rows that is written without nests may leave a region, or differ in its rows", "[nest]") {
  const auto check = [](const auto& expression) { check_forms(expression, interpreter().run(expression)); };
  const auto xs = numbers(32, 4);
  auto sorted = sort(xs);
  check(cond(
            sum(xs * xs) > 0, [&] { return sorted; }, [&] { return xs * 2; }) +
        sorted);
  check(for_loop(0, 2, xs, [&](auto, auto) { return sorted; }) + sorted);
  const auto cube = reshape(numbers(128, 4), {32, 4, 4});
  const auto of_lines = sum(sort(cube), Axis{2}), of_planes = sort(sum(cube, Axis{2}));
  check(std::tuple{of_lines + of_planes, of_planes - of_lines});
}

TEST_CASE("a sort of rows keeps the bits and the order of zeros, and puts NaNs of either sign last", "[nest]") {
  const std::array<uint32_t, 7> bits{0xffc00123, 0x80000000, 0x7f800000, 0x7fc00001, 0, 0x80000001, 1};
  const std::array<std::size_t, 5> order{5, 1, 4, 6, 2};
  const auto keys = tabulate(Shape<2>{33, 7}, [&](int64_t, int64_t j) { return std::bit_cast<float>(bits[j]); });
  constexpr uint32_t any_nan = 7;
  const auto sorted = sort(keys);
  check_forms(
      select(isnan(sorted), any_nan, bit_cast<uint32_t>(sorted)),
      tabulate(keys.shape(), [&](int64_t, std::size_t j) { return j < order.size() ? bits[order[j]] : any_nan; }));
}

TEST_CASE("a function may give arrays, and states of them", "[nest]") {
  const auto xs = tabulate(5, [](int64_t i) { return static_cast<int>(i); });
  check_forms(map(xs, [](auto x) { return generate(3, [&](auto j) { return x * 10 + j; }); }),
              tabulate(Shape<2>{5, 3}, [](int64_t i, int64_t j) { return i * 10 + j; }));
  check_forms(generate({2, 3},
                       [&](auto i, auto j) {
                         return std::tuple{cumsum(xs * cast<int>(i)), i + j};
                       }),
              {tabulate(Shape<3>{2, 3, 5}, [](int64_t i, int64_t, int64_t k) { return i * k * (k + 1) / 2; }),
               tabulate(Shape<2>{2, 3}, [](int64_t i, int64_t j) { return i + j; })});
  check_forms(vmap(xs, numbers(5, 0), [](auto x, auto row) { return x + cast<int>(sum(row)); }), xs);
  check_forms(generate(0, [](auto i) { return fill(i + 3, 1); }), Array<int, 2>(Shape<2>{0, 0}, std::vector<int>{}));
}

TEST_CASE("a window is the array of a stencil's neighbours", "[nest]") {
  const auto image = numbers(13, 21);
  const auto pixels = image.to_vector();
  const auto medians = tabulate(image.shape(), [&](int64_t i, int64_t j) {
    auto around = values_of(15, [&](int64_t k) {
      return pixels[std::clamp<int64_t>(i + k / 5 - 1, 0, 12) * 21 + std::clamp<int64_t>(j + k % 5 - 2, 0, 20)];
    });
    std::ranges::sort(around);
    return around[7];
  });
  check_forms(stencil(image, Boundary::clamp, [](auto at) { return cast<int>(median(at.window(1, 2))); }), medians);
}

TEST_CASE("a loop collects an output from each round", "[nest]") {
  const auto [last, outputs] = collect_loop(2, 6, fill(2, int64_t{1}), [](auto i, auto x) {
    return std::pair{x * i, std::tuple{x, i}};
  });
  CHECK(gives(last, Array<int64_t>({120, 120})));
  CHECK(gives(outputs, {Array<int64_t, 2>(Shape<2>{4, 2}, {1, 1, 2, 2, 6, 6, 24, 24}), Array<int64_t>({2, 3, 4, 5})}));
  CHECK(gives(collect_loop(3, 1, 0, [](auto i, auto x) { return std::pair{x, i}; }).second.size(), 0));
}

}  // namespace
}  // namespace keel::test
