// Every kind of scan, in both directions, along each axis and over segments, with an operator that does not commute.
#include <algorithm>

#include "support/checks.hpp"
#include "support/lines.hpp"
#include "support/operators.hpp"

namespace keel::test {
namespace {

enum class Kind : uint8_t { plain, inclusive, exclusive, full };

struct Variant {
  const char* name;
  Kind kind;
  bool from_right;
};

constexpr std::array<Variant, 8> variants{{
    {"inclusive_scan with no initial value", Kind::plain, false},
    {"inclusive_scan", Kind::inclusive, false},
    {"exclusive_scan", Kind::exclusive, false},
    {"full_scan", Kind::full, false},
    {"inclusive_scan_right with no initial value", Kind::plain, true},
    {"inclusive_scan_right", Kind::inclusive, true},
    {"exclusive_scan_right", Kind::exclusive, true},
    {"full_scan_right", Kind::full, true},
}};
constexpr Variant inclusive = variants[1];
constexpr Variant exclusive = variants[2];
constexpr Variant exclusive_right = variants[6];

template <std::size_t R, class... Where>
ArrayExpr<Affine, R> scan(const Variant& variant, const ArrayExpr<Affine, R>& xs, const Where&... where) {
  const Affine z = first_affine;
  const Compose op;
  const bool right = variant.from_right;
  switch (variant.kind) {
    case Kind::plain: return right ? inclusive_scan_right(xs, where..., op) : inclusive_scan(xs, where..., op);
    case Kind::inclusive:
      return right ? inclusive_scan_right(xs, where..., z, op) : inclusive_scan(xs, where..., z, op);
    case Kind::exclusive:
      return right ? exclusive_scan_right(xs, where..., z, op) : exclusive_scan(xs, where..., z, op);
    default: return right ? full_scan_right(xs, where..., z, op) : full_scan(xs, where..., z, op);
  }
}

template <std::size_t R, class Where>
auto scan_with_total(const Variant& variant, const ArrayExpr<Affine, R>& xs, const Where& where) {
  return variant.from_right ? exclusive_scan_total_right(xs, where, first_affine, Compose{})
                            : exclusive_scan_total(xs, where, first_affine, Compose{});
}

Line<Affine> scan_line(const Variant& variant, Line<Affine> line) {
  if (variant.from_right) std::ranges::reverse(line);
  Line<Affine> steps{variant.kind == Kind::plain ? Affine{1, 0} : first_affine};
  for (const Affine& x : line) {
    steps.push_back(variant.from_right ? Compose{}(x, steps.back()) : Compose{}(steps.back(), x));
  }
  if (variant.kind == Kind::exclusive) steps.pop_back();
  if (variant.kind == Kind::plain || variant.kind == Kind::inclusive) steps.erase(steps.begin());
  if (variant.from_right) std::ranges::reverse(steps);
  return steps;
}

auto total_of(const Variant& variant) {
  return [right = variant.from_right](const Line<Affine>& line) {
    const auto steps = scan_line({"", Kind::full, right}, line);
    return right ? steps.front() : steps.back();
  };
}

template <std::size_t R>
Array<Affine, R> expected_along(const Variant& variant, const Array<Affine, R>& xs, std::size_t axis) {
  auto lines = lines_along(xs, axis);
  for (Line<Affine>& line : lines) line = scan_line(variant, line);
  Shape<R> shape = xs.shape();
  if (variant.kind == Kind::full) ++shape[axis];
  return from_lines(lines, shape, axis);
}

Array<Affine, 2> expected_over(const Variant& variant, const Array<Affine, 2>& xs, const std::vector<int>& cut) {
  std::vector<Affine> values;
  for (const Line<Affine>& segment : segments_of(xs, cut)) {
    const auto steps = scan_line(variant, segment);
    values.insert(values.end(), steps.begin(), steps.end());
  }
  return {{xs.extent(0), xs.extent(1) + (variant.kind == Kind::full ? std::ssize(cut) : 0)}, values};
}

template <std::size_t R>
void check_along(const Context& on, const Variant& variant, int axis, const std::vector<Shape<R>>& shapes) {
  const auto f = on.compile([&](ArrayExpr<Affine, R> xs) { return scan(variant, xs, Axis{axis}); });
  for (const Shape<R>& shape : shapes) {
    CAPTURE(variant.name, axis, shape);
    const auto xs = by_position(shape, affine_at);
    CHECK(compare(f(xs), expected_along(variant, xs, axis)));
  }
}

void check_over(const Context& on, const Variant& variant, int64_t rows, const std::vector<std::vector<int>>& cuts) {
  const auto f = on.compile([&](ArrayExpr<Affine, 2> xs, ArrayExpr<int> offsets) {
    return scan(variant, xs, Segments::from_offsets(offsets));
  });
  for (const std::vector<int>& cut : cuts) {
    CAPTURE(variant.name, rows, cut.size(), total(cut));
    const auto xs = by_position(Shape<2>{rows, total(cut)}, affine_at);
    CHECK(compare(f(xs, offsets_of<int>(cut)), expected_over(variant, xs, cut)));
  }
}

TEST_CASE("a scan carries across tiles", "[scan][skeleton]") {
  for (const Strategy& strategy : strategies("scan")) {
    CAPTURE(strategy.name);
    check_along<1>(strategy.context, inclusive, 0, {{20'001}});
  }
}

TEST_CASE("a scan of rows starts again in each", "[scan][skeleton]") {
  check_along<2>(context(), inclusive, 1, {{70, 33}, {2, 5000}});
}

TEST_CASE("columns are scanned side by side", "[scan][skeleton]") {
  check_along<2>(context(), inclusive, 0, {{70, 33}, {4097, 3}});
}

TEST_CASE("a segmented scan starts again in each segment", "[scan][skeleton]") {
  for (const Strategy& strategy : strategies("scan")) {
    CAPTURE(strategy.name);
    check_over(strategy.context, inclusive, 1, {{0, 3, 9000, 0, 0, 40, 1, 0}});
  }
}

TEST_CASE("every kind of scan is right at every length, under each strategy", "[scan]") {
  for (const int64_t n : lengths()) {
    const auto xs = tabulate(n, affine_at);
    for (const Variant& variant : variants) {
      const auto expected = expected_along(variant, xs, 0);
      for (const Strategy& strategy : strategies("scan")) {
        CAPTURE(n, variant.name, strategy.name);
        CHECK(compare(strategy.context.run(scan(variant, ArrayExpr(xs))), expected));
      }
    }
  }
}

TEST_CASE("every kind of scan is right along the rows and the columns of any matrix", "[scan]") {
  for (const Variant& variant : variants) {
    for (const int axis : {0, 1}) check_along(context(), variant, axis, matrix_shapes());
  }
}

TEST_CASE("a scan goes along any of three axes", "[scan]") {
  for (const int axis : {0, 1, 2}) check_along(context(), exclusive_right, axis, volume_shapes());
}

TEST_CASE("every kind of scan is right over segments, however the rows are cut", "[scan]") {
  for (const Variant& variant : variants) check_over(context(), variant, 2, segment_lengths());
  for (const int64_t rows : {0, 1}) check_over(context(), inclusive, rows, segment_lengths());
}

TEST_CASE("scans of rows and of segments are right under each strategy", "[scan]") {
  for (const Strategy& strategy : strategies("scan")) {
    CAPTURE(strategy.name);
    for (const Variant& variant : {inclusive, exclusive_right}) {
      check_along(strategy.context, variant, 1, matrix_shapes());
      check_over(strategy.context, variant, 1, segment_lengths());
    }
  }
}

TEST_CASE("the total of a scan is one element", "[scan]") {
  for (const Strategy& strategy : strategies("scan")) {
    for (const Variant& variant : {exclusive, exclusive_right}) {
      const auto f =
          strategy.context.compile([&](ArrayExpr<Affine> xs) { return scan_with_total(variant, xs, Axis{0}); });
      for (const int64_t n : {0, 1, 33, 4096, 20'001}) {
        CAPTURE(strategy.name, variant.name, n);
        const auto xs = tabulate(n, affine_at);
        CHECK(compare(f(xs), {expected_along(variant, xs, 0), total_of(variant)(xs.to_vector())}));
      }
    }
  }
}

TEST_CASE("the totals along an axis are shaped as its fold would be", "[scan]") {
  const int axis = GENERATE(0, 1);
  for (const Variant& variant : {exclusive, exclusive_right}) {
    const auto f = context().compile([&](ArrayExpr<Affine, 2> xs) { return scan_with_total(variant, xs, Axis{axis}); });
    for (const Shape<2>& shape : matrix_shapes()) {
      CAPTURE(variant.name, axis, shape);
      const auto xs = by_position(shape, affine_at);
      CHECK(compare(f(xs), {expected_along(variant, xs, axis), per_line(xs, axis, total_of(variant))}));
    }
  }
}

TEST_CASE("each segment has a total, an empty one too", "[scan]") {
  for (const Variant& variant : {exclusive, exclusive_right}) {
    const auto f = context().compile([&](ArrayExpr<Affine, 2> xs, ArrayExpr<int> cut) {
      return scan_with_total(variant, xs, Segments::from_lengths(cut));
    });
    for (const std::vector<int>& cut : segment_lengths()) {
      CAPTURE(variant.name, cut.size(), total(cut));
      const auto xs = by_position(Shape<2>{2, total(cut)}, affine_at);
      const auto totals = per_line(segments_of(xs, cut), Shape<2>{2, std::ssize(cut)}, total_of(variant));
      CHECK(compare(f(xs, Array(cut)), {expected_over(variant, xs, cut), totals}));
    }
  }
}

TEST_CASE("a stencil may be scanned from the right within segments") {
  const auto grid = by_position(Shape<2>{33, 8}, [](int64_t i) { return i; });
  const auto below = stencil(grid, Boundary::wrap, [](auto at) { return at(1, 0); });
  const auto expected = by_position(Shape<2>{33, 8}, [](int64_t i) {
    int64_t total = 77;
    for (int64_t k = i + 1; k % 8 != 0 && k % 8 != 3; ++k) total += (k + 8) % (33 * 8);
    return total;
  });
  CHECK(gives(exclusive_scan_right(below, Segments::from_lengths(Array<int>{3, 5}), int64_t{77}, std::plus<>{}),
              expected));
}

}  // namespace
}  // namespace keel::test
