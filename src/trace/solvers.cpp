// Linear systems, written in Keel itself. Under `vmap` each becomes a tile program.
#include <fmt/format.h>

#include <bit>

#include "keel/keel.hpp"
#include "trace/bodies.hpp"
#include "trace/lines.hpp"
#include "trace/view.hpp"

namespace keel::detail {
namespace {

using trace::Int;
using trace::untyped;

/// The operations in a solver report the line of its caller.
template <class F>
Value in_the_name_of(Location source, Type type, const F& f) {
  const trace::Attribution attribution(source);
  return type == Type::f32 ? fields_of(f(float{}))[0] : fields_of(f(double{}))[0];
}

template <class T>
Expr<T> as_pivot(const Expr<T>& x, const Expr<bool>& is_usable, const Int& row, const char* text, Location source) {
  const Values token = trace::check_element(
      is_usable, ErrorKind::arithmetic, source, [&] { return text; }, Values{untyped(row), untyped(x)});
  return lift<T>(trace::guard(token, {untyped(x)})[0]);
}

/// Elimination on `a` and `b` side by side, which leaves ones on the diagonal, and then substitution from the last row
/// up.
template <class T>
ArrayExpr<T, 2> gauss(const ArrayExpr<T, 2>& a, const ArrayExpr<T, 2>& b, Location source) {
  const Int n = a.extent(0);
  const auto upper = for_loop(0, n, concatenate(a, b, Axis{1}), [&](const Int& k, const ArrayExpr<T, 2>& m) {
    const Int p = clamp(argmax(generate(n, [&](const Int& i) { return select(i >= k, abs(m(i, k)), -1); })), 0, n - 1);
    const Expr<T> pivot =
        as_pivot(m(p, k), m(p, k) != 0, k, "solve: the matrix is singular, since pivot {} is {}", source);
    const auto scaled = slice(m, p, Range{}) / pivot;
    const auto swapped = update(m, p, Range{}, slice(m, k, Range{}));
    return generate(m.shape(), [&](const Int& i, const Int& j) {
      return select(i > k, swapped(i, j) - swapped(i, k) * scaled(j), select(i == k, scaled(j), swapped(i, j)));
    });
  });
  return for_loop(0, n, slice(upper, Range{}, Range{n, upper.extent(1)}),
                  [&](const Int& round, const ArrayExpr<T, 2>& x) {
                    const Int k = n - 1 - round;
                    return generate(x.shape(), [&](const Int& i, const Int& j) {
                      return select(i < k, x(i, j) - upper(i, k) * x(k, j), x(i, j));
                    });
                  });
}

/// Column by column, as rows of the transpose. The rows that are still to come are zero, and add nothing.
template <class T>
ArrayExpr<T, 2> factor(const ArrayExpr<T, 2>& a, Location source) {
  const Int n = a.extent(0);
  return transpose(for_loop(0, n, fill(a.shape(), T{0}), [&](const Int& j, const ArrayExpr<T, 2>& u) {
    const auto rest = slice(a, Range{}, j) -
                      sum(generate(a.shape(), [&](const Int& k, const Int& i) { return u(k, i) * u(k, j); }), Axis{0});
    const Expr<T> root = sqrt(as_pivot(rest(j), !(rest(j) <= 0), j,
                                       "cholesky: the matrix is not positive definite, since pivot {} is {}", source));
    return update(u, j, Range{}, generate(n, [&](const Int& i) { return select(i < j, 0, rest(i) / root); }));
  }));
}

/// The power of two that brings a positive number between 1 and 2.
template <class T>
Expr<T> inverse_magnitude(const Expr<T>& x) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  constexpr Bits one = std::bit_cast<Bits>(T{1}), exponent = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
  return bit_cast<T>(2 * one - (bit_cast<Bits>(x) & exponent));
}

/// Thomas's algorithm, with each of its three recurrences as a scan (Stone, 1973).
template <class T>
ArrayExpr<T> thomas(const ArrayExpr<T>& lower, const ArrayExpr<T>& diagonal, const ArrayExpr<T>& upper,
                    const ArrayExpr<T>& b) {
  const Int n = b.size();
  const auto scale = 1 / diagonal;
  const auto left = generate(n, [&](const Int& i) { return select(i > 0, lower(i) * scale(i), 0); });
  const auto right = generate(n, [&](const Int& i) { return select(i < n - 1, upper(i) * scale(i), 0); });

  // c(i) = right(i) / (1 - left(i) c(i - 1)). Maps c -> (p c + q) / (r c + s) compose as matrices do. A power of two
  // keeps their entries in range, with neither a division nor a rounding.
  const auto then_fraction = [](const auto& f, const auto& g) {
    const auto q = get<0>(g) * get<1>(f) + get<1>(g) * get<3>(f), s = get<2>(g) * get<1>(f) + get<3>(g) * get<3>(f);
    const auto norm = inverse_magnitude(abs(q) + abs(s));
    return std::tuple{(get<0>(g) * get<0>(f) + get<1>(g) * get<2>(f)) * norm, q * norm,
                      (get<2>(g) * get<0>(f) + get<3>(g) * get<2>(f)) * norm, s * norm};
  };
  const auto fractions = map(left, right, [](const auto& l, const auto& r) { return std::tuple{T{0}, r, -l, T{1}}; });
  const auto before = exclusive_scan(fractions, std::tuple{T{1}, T{0}, T{0}, T{1}}, then_fraction);
  const auto inverse_pivots =
      map(before, left, [](const auto& c, const auto& l) { return get<3>(c) / (get<3>(c) - l * get<1>(c)); });

  // y(i) = (b(i) / diagonal(i) - left(i) y(i - 1)) / pivot(i), and x(i) = y(i) - c(i) x(i + 1).
  const auto then = [](const auto& f, const auto& g) {
    return std::tuple{get<0>(g) * get<0>(f), get<0>(g) * get<1>(f) + get<1>(g)};
  };
  const auto y = std::get<1>(unzip(inclusive_scan(zip(-left * inverse_pivots, b * scale * inverse_pivots), then)));
  return reverse(std::get<1>(unzip(inclusive_scan(reverse(zip(-right * inverse_pivots, y)), then))));
}

Values check_square(Fields shape, const char* name, Location source) {
  return trace::check_shape(
      trace::as_int(shape[0]) == trace::as_int(shape[1]), ErrorKind::shape, source,
      [&] { return fmt::format("{} needs a square matrix, and this has shape [{{}}, {{}}]", name); }, shape);
}

/// The matrix, and the right sides if there are any, in shapes that are known to fit.
Values checked(Fields system, Location source) {
  const Values shape = shape_of(system[0], source), sides = shape_of(system.back(), source);
  Values checks = check_square(shape, system.size() > 1 ? "solve" : "cholesky", source);
  extend(checks, trace::check_equal(Fields(shape).first(1), Fields(sides).first(1),
                                    "solve: the matrix has {0} rows, and the right side {1}", source));
  const Value n = trace::guard(checks, {shape[0]})[0];
  Values arrays = trace::reshape_to(system.first(1), Values{n, n}, {}, source);
  if (system.size() > 1)
    extend(arrays,
           trace::reshape_to(system.last(1), Values{n, sides.size() > 1 ? sides[1] : trace::one()}, {}, source));
  return arrays;
}

Values call(const ir::Routine& routine, Fields system, Location source) {
  const Values arrays = checked(system, source);
  return trace::make(ir::Call{routine}, {trace::type_of(arrays[0])},
                     {.inputs = arrays, .shape = shape_of(arrays.back(), source)}, source);
}

}  // namespace

Values trace::solver_by_columns(Fields system, Location source) {
  const Values arrays = checked(system, source);
  return {in_the_name_of(source, type_of(arrays[0]), [&]<class T>(T /*real*/) {
    const auto matrix = [&](std::size_t k) { return make_array_expr<T, 2>(Fields(arrays).subspan(k, 1)); };
    return arrays.size() > 1 ? gauss(matrix(0), matrix(1), source) : factor(matrix(0), source);
  })};
}

Values trace::solver_as_nest(Fields system, Location source) {
  const Values batches = collect(system, [&](const Value& array) {
    return reshape_to({&array, 1}, joined(Values{one()}, shape_of(array, source)), {}, source)[0];
  });
  const auto of_row = [&](Fields index) {
    return solver_by_columns(collect(batches,
                                     [&](const Value& batch) {
                                       return row_of({&batch, 1}, index[0], source)[0];
                                     }),
                             source);
  };
  return reshape_to(generate_states({&one(), 1}, {{1}, true}, of_row, source), shape_of(system.back(), source), {},
                    source);
}

// Where the library meets an unusable pivot, Keel's own solver finds it again, and reports it.
Values trace::solver_by_library(Fields system, Location source) {
  const Values arrays = checked(system, source);
  const bool is_cholesky = arrays.size() == 1;
  const Type type = type_of(arrays[0]);
  const Int n = as_int(shape_of(arrays[0], source)[0]),
            sides = is_cholesky ? Int(0) : as_int(shape_of(arrays[1], source)[1]);
  const Values size{untyped(n * (n + sides) + 1)};
  const auto packed = [&](Fields index) {
    const Int column = quotient(as_int(index[0]), keel::max(n, 1), source), row = as_int(index[0]) - column * n;
    const auto in = [&](const Value& array, const Int& j) {
      return [&, j] { return load({&array, 1}, Values{untyped(row), untyped(j)}, source); };
    };
    return choose(
        as_int(index[0]) + 1 == as_int(size[0]), 1, [&] { return Values{number(type, 0.0, source)}; },
        [&] { return choose(column < n, 1, in(arrays[0], column), in(arrays.back(), column - n), source); }, source);
  };
  const Values factors = make(ir::Call{ir::Factorise{is_cholesky}}, {type},
                              {.inputs = map_indexed({size, {}}, {}, packed, source),
                               .extras = Values{untyped(n), untyped(sides)},
                               .shape = size},
                              source);
  const auto at = [&](const Int& place) { return load(factors, {&untyped(place), 1}, source)[0]; };
  const auto element = [&](Fields index) {
    const Int i = as_int(index[0]), j = as_int(index[1]);
    return Values{is_cholesky ? select(untyped(j <= i), at(j * n + i), number(type, 0.0, source), source)
                              : at((n + j) * n + i)};
  };
  const Value status = at(n * (n + sides));
  const Bool has_succeeded = type == Type::f32 ? keel::bit_cast<std::int32_t>(lift<float>(status)) == 0
                                               : keel::bit_cast<std::int64_t>(lift<double>(status)) == 0;
  return branch(
      untyped(has_succeeded), {{1}, true},
      [&](Fields) {
        return map_indexed({shape_of(arrays.back(), source), {}}, {}, element, source);
      },
      [&](Fields) { return solver_by_columns(arrays, source); }, source);
}

Value solve(const Value& matrix, const Value& right_side, Location source) {
  return trace::reshape_to(call(ir::Solve{}, Values{matrix, right_side}, source), shape_of(right_side, source), {},
                           source)[0];
}

Value cholesky(const Value& matrix, Location source) { return call(ir::Cholesky{}, {&matrix, 1}, source)[0]; }

Value solve_tridiagonal(const Value& lower, const Value& diagonal, const Value& upper, const Value& right_side,
                        std::int64_t axis, Location source) {
  Values checks;
  for (const Value& band : {lower, diagonal, upper})
    extend(checks, trace::check_equal(shape_of(band, source), shape_of(right_side, source),
                                      "solve_tridiagonal: a band has shape {0}, and the right side {1}", source));
  const trace::MovedAxes last({&right_side, 1}, axis, source);
  const Values shape = trace::guard(checks, shape_of(right_side, source));
  Values systems;
  for (const Value& array : {lower, diagonal, upper, right_side})
    extend(systems, last.moved(trace::reshape_to({&array, 1}, shape, {}, source)));

  const Values lines = shape_of(systems[0], source);
  const auto of_line = [&](Fields index) {
    const Values own = collect(systems, [&](Value array) {
      for (const Value& i : index) array = trace::row_of({&array, 1}, i, source)[0];
      return array;
    });
    return Values{in_the_name_of(source, trace::type_of(right_side), [&]<class T>(T /*real*/) {
      const auto line = [&](std::size_t k) { return make_array_expr<T, 1>(Fields(own).subspan(k, 1)); };
      return thomas(line(0), line(1), line(2), line(3));
    })};
  };
  return last.moved_back(generate_states(Fields(lines).first(lines.size() - 1), {{1}, true}, of_line, source))[0];
}

}  // namespace keel::detail
