// Array programs inside a map whose extents, branches and rounds differ from element to element, and their failures.
#include "support/nests.hpp"

namespace keel::test {
namespace {

/// Checks `map(lengths, f)` against `expected` of each length.
template <class F, class Expected>
void check_lengths(const F& f, const Expected& expected) {
  for (const std::vector<int64_t>& lengths :
       {std::vector<int64_t>{}, {0}, {3, 0, 1, 70, 0, 0, 5}, values_of(40, [](int64_t i) { return i * i % 23; })}) {
    check_forms(map(Array<int64_t>(lengths), f),
                tabulate(std::ssize(lengths), [&](int64_t i) { return int64_t{expected(lengths[i])}; }));
  }
}

auto up_to(const Expr<int64_t>& n) {
  return generate(n, [](auto i) { return i + 1; });
}

TEST_CASE("each element has extents of its own", "[nest]") {
  check_lengths([](auto n) { return sum(cumsum(up_to(n))); }, [](int64_t n) { return n * (n + 1) * (n + 2) / 6; });
  check_lengths([](auto n) { return sum(cumsum(up_to(n % 8))); },
                [](int64_t n) { return n % 8 * (n % 8 + 1) * (n % 8 + 2) / 6; });
  check_lengths([](auto n) { return sum(sort(-up_to(n)) * up_to(n)); },
                [](int64_t n) { return -n * (n + 1) * (n + 2) / 6; });
  check_lengths([](auto n) { return filter(up_to(n), [](auto x) { return x % 3 == 0; }).size(); },
                [](int64_t n) { return n / 3; });
  check_lengths([](auto n) { return max(scatter(fill(n + 1, int64_t{0}), up_to(n) % 2, 1, std::plus<>{})); },
                [](int64_t n) { return (n + 1) / 2; });
  check_lengths(
      [](auto n) {
        return sum(cumsum(sum(generate({n, n / 2}, [](auto, auto j) { return j; }), Axis{0})) * 0 + n);
      },
      [](int64_t n) { return n / 2 * n; });
}

TEST_CASE("ragged nests go to any depth", "[nest]") {
  check_lengths([](auto n) { return sum(map(up_to(n), [](auto m) { return sum(cumsum(up_to(m))); })); },
                [](int64_t n) { return n * (n + 1) * (n + 2) * (n + 3) / 24; });
}

TEST_CASE("each element has rounds and branches of its own", "[nest]") {
  check_lengths([](auto n) { return sum(for_loop(0, n, up_to(3), [](auto, auto x) { return reverse(x) + 1; })); },
                [](int64_t n) { return 6 + 3 * n; });
  check_lengths(
      [](auto n) {
        return while_loop(
                   up_to(n), [](auto x) { return x.size() > 4; },
                   [](auto x) { return filter(up_to(x.size()), [](auto k) { return k % 2 == 0; }); })
            .size();
      },
      [](int64_t n) {
        while (n > 4) n /= 2;
        return n;
      });
  check_lengths(
      [](auto n) {
        return cond(
            n > 2, [&] { return cumsum(up_to(n - 2))(n - 3); }, [&] { return -n; });
      },
      [](int64_t n) { return n > 2 ? (n - 2) * (n - 1) / 2 : -n; });
}

TEST_CASE("flat_map joins arrays of any lengths", "[nest]") {
  check_forms(flat_map(Array<int64_t>({2, 0, 3}), [](auto n) { return cumsum(up_to(n)); }),
              {Array<int64_t>({1, 3, 1, 3, 6}), Array<int64_t>({0, 2, 2, 5})});
  check_forms(flat_map(Array<int64_t>({5, 7}), [](auto n) { return fill(2, n); }),
              {Array<int64_t>({5, 5, 7, 7}), Array<int64_t>({0, 2, 4})});
  check_forms(flat_map(up_to(0), [](auto n) { return up_to(n); }),
              {Array<int64_t>(std::vector<int64_t>{}), Array<int64_t>(std::vector<int64_t>{0})});
}

TEST_CASE("a failure inside a nest names its line", "[nest]") {
  const Array<int64_t> ns({2, 5, 0, 3});
  CHECK_FORMS_FAIL_HERE(IndexError, map(ns, [](auto n) { return cumsum(up_to(4) * n)(n); }));
  CHECK_FORMS_FAIL_HERE(ShapeError, map(ns, [](auto n) { return cumsum(fill(n, 1)); }));
  CHECK_FORMS_FAIL_HERE(ShapeError, map(ns, [](auto n) { return sum(cumsum(fill(n - 1, 1))); }));
  CHECK_FORMS_FAIL_HERE(ShapeError, map(ns, [](auto n) { return sum(cumsum(up_to(n)) + up_to(3)); }));
  CHECK_FORMS_FAIL_HERE(ArithmeticError, map(ns, [](auto n) { return sum(cumsum(up_to(3) / n)); }));
  CHECK_FORMS_FAIL_HERE(ShapeError, vmap(ns, up_to(3), [](auto n, auto m) { return n + m; }));
  check_context_works();
}

TEST_CASE("an element that a branch or a loop leaves out does not fail", "[nest]") {
  check_lengths(
      [](auto n) {
        return cond(
            n != 0, [&] { return sum(cumsum(fill(2, int64_t{140}) / n)); }, [&] { return n; });
      },
      [](int64_t n) { return n != 0 ? 140 / n * 3 : 0; });
  check_lengths(
      [](auto n) {
        return for_loop(0, n, up_to(1), [&](auto k, auto x) { return x + cumsum(up_to(n))(k) * 0 + 1; })(0);
      },
      [](int64_t n) { return n + 1; });
}

}  // namespace
}  // namespace keel::test
