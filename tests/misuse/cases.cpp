// Programs that must not compile. Each `#if` names a case; the comment after it is part of the message that the user
// must see. With no case chosen, the file holds the correct form of each, and compiles.
#include "keel/keel.hpp"

using namespace keel;

struct Body {
  float x, y;
};
struct Undeclared {
  float x;
};
struct HalfTraced {
  ArrayExpr<float> xs;
  int count;
};
enum class Side { left, right };

KEEL_STATE(HalfTraced, xs, count);

#if defined(struct_with_a_field_left_out)  // structured binding|decomposes into 2
KEEL_STRUCT(Body, x);
#else
KEEL_STRUCT(Body, x, y);
#endif

static_assert(!std::is_invocable_v<Array<float>> && !std::is_invocable_v<Function<int(int)>, int, int>);

auto program(Expr<int> i, Expr<unsigned> u, Expr<float> x, Expr<double> d, Expr<bool> b, Expr<Body> body,
             Expr<std::array<int, 2>> items, ArrayExpr<float> xs, ArrayExpr<int> is, ArrayExpr<float, 2> grid,
             std::ostream& out) {
#if defined(if_on_an_expr)  // use keel::select or keel::cond
  if (x > 0) return x;
#elif defined(too_many_fields)                         // from 1 to 200 primitive fields
  make_array<201>([&](int) { return x; });
#elif defined(if_on_an_array)                          // use keel::select or keel::cond
  if (xs > 0) return x;
#elif defined(conditional_operator_on_an_expr)         // use keel::select or keel::cond
  return b ? x : -x;
#elif defined(floating_number_beside_an_integer)       // a floating number cannot stand beside an integer Expr
  return i * 0.5;
#elif defined(floating_initial_value_for_integers)     // a floating number cannot stand beside an integer Expr
  return fold(is, 0.5, std::plus<>{});
#elif defined(integer_beside_a_float)                  // write keel::cast<T>
  return i + x;
#elif defined(signed_beside_unsigned)                  // write keel::cast<T>
  return i < u;
#elif defined(narrowing_assignment)                    // write keel::cast<T>
  x = d;
#elif defined(loop_body_that_widens_its_state)         // write keel::cast<T>
  return for_loop(0, 3, 0, [](auto k, auto s) { return s + k; });
#elif defined(half_beside_bfloat16)                    // write keel::cast<T>
  return cast<half>(x) + cast<bfloat16>(x);
#elif defined(order_of_complex_numbers)                // complex numbers do not have this operation
  return cast<std::complex<float>>(x) < x;
#elif defined(filter_of_a_matrix)                      // takes an array of rank 1
  return filter(grid, [](auto y) { return y > 0; });
#elif defined(update_with_values_of_another_rank)      // an array with an axis for each Range
  return update(grid, 0, Range{}, grid);
#elif defined(random_integers)                         // use random_bits
  return random_uniform<int>(3, 1);
#elif defined(arithmetic_on_bools)                     // bool has no arithmetic
  return b + b;
#elif defined(sum_of_bools)                            // use count, or convert
  return sum(xs > 0);
#elif defined(bool_beside_a_number)                    // bool does not mix with numbers
  return i + true;
#elif defined(number_as_a_condition)                   // a condition must be a bool
  return select(i, x, x);
#elif defined(count_of_numbers)                        // need an array of bool
  return count(is);
#elif defined(square_root_of_an_integer)               // needs a floating operand
  return sqrt(i);
#elif defined(remainder_of_floats)                     // this operation needs integers
  return x % x;
#elif defined(bit_cast_to_another_size)                // bit_cast needs two number types of one size
  return bit_cast<double>(i);
#elif defined(square_root_of_a_struct)                 // unpack the compound element first
  return sqrt(body);
#elif defined(product_of_two_structs)                  // take a compound element and a number
  return body * body;
#elif defined(number_added_to_a_struct)                // take two compound elements, not one and a number
  return body + 1;
#elif defined(integer_fields_times_a_fraction)         // a floating number cannot stand beside an integer Expr
  return items * 0.5;
#elif defined(sum_of_two_enumerations)                 // an enumeration only compares
  return cast<Side>(i) + Side::left;
#elif defined(enumeration_beside_a_number)             // an enumeration mixes only with its own type
  return cast<Side>(i) == 1;
#elif defined(mean_of_enumerations)                    // optionals and variants have no arithmetic
  return mean(cast<Side>(is));
#elif defined(sum_of_optionals)                        // optionals and variants have no arithmetic
  return sum(select(is > 0, is, std::nullopt));
#elif defined(optional_plus_a_number)                  // take out its value with keel::match
  return select(b, i, std::nullopt) + 1;
#elif defined(sum_of_tuples_with_an_optional)          // take out its value with keel::match
  return fold(zip(is, select(is > 0, is, std::nullopt)), std::plus<>{});
#elif defined(nullopt_without_a_type)                  // std::nullopt alone has no type
  return fill(2, std::nullopt);
#elif defined(value_that_fits_two_alternatives)        // fits no alternative of the variant, or several
  return Expr<std::variant<short, long>>(1);
#elif defined(match_with_a_function_left_out)          // one function for each alternative
  return match(Expr<std::variant<int, float>>(i), [](auto) { return 0; });
#elif defined(match_with_the_empty_case_first)         // an empty optional takes no argument
  return match(
      select(b, i, std::nullopt), [] { return 0; }, [](auto k) { return k; });
#elif defined(match_on_an_array)                       // use it inside map
  return match(
      select(is > 0, is, std::nullopt), [](auto k) { return k; }, [] { return 0; });
#elif defined(picture_of_integers)                     // save_png takes uint8_t of rank 2 or 3
  save_png("a.png", Array<int, 2>());
#elif defined(minimum_of_structs)                      // compound elements have no order
  return min(fill(2, body));
#elif defined(undeclared_struct)                       // declare a struct with KEEL_STRUCT
  return Array<Undeclared>();
#elif defined(assignment_to_an_item)                   // arrays never change
  items[0] = i;
#elif defined(different_ranks)                         // use replicate or broadcast_to
  return xs + grid;
#elif defined(nine_axes)                               // at most 8 axes
  return ArrayExpr<float, 9>();
#elif defined(too_few_indices)                         // give one index for each axis
  return grid(i);
#elif defined(too_few_slices)                          // slice takes one index or Range for each axis
  return slice(grid, Range{});
#elif defined(too_few_axes_in_an_order)                // the order of a transpose names each axis
  return transpose(grid, {1});
#elif defined(floating_indices)                        // an index or extent must be an integer
  return gather(xs, xs);
#elif defined(floating_targets)                        // a target must be an integer
  return scatter(xs, xs, xs);
#elif defined(integer_targets_for_a_matrix)            // a target has one integer for each axis
  return scatter(grid, is, xs);
#elif defined(floating_segments)                       // segments are given by a rank-1 array of integers
  return Segments::from_offsets(xs);
#elif defined(function_with_too_few_parameters)        // the function must take one Expr
  return generate({2, 2}, [](auto k) { return k; });
#elif defined(stencil_function_that_returns_an_array)  // a scalar function must return an Expr
  return stencil(xs, Boundary::clamp, [&](auto) { return xs; });
#elif defined(computed_stencil_offset)                 // a stencil's offsets are host ints
  return stencil(xs, Boundary::clamp, [&](auto at) { return at(i); });
#elif defined(loop_body_that_changes_rank)             // must give arrays of the same ranks
  return for_loop(0, 3, grid, [](auto, auto s) { return flatten(s); });
#elif defined(loop_body_that_drops_a_part)             // must return a tuple like its initial state
  return for_loop(0, 3, std::tuple{x, xs}, [](auto, auto s) { return get<1>(s); });
#elif defined(compiled_function_with_auto_parameters)  // spell the parameters of a compiled function
  return compile([](auto ys) { return ys; });
#elif defined(assignment_to_an_element)                // arrays never change
  xs(i) = x;
#elif defined(brackets_on_an_array)                    // in scalar code, or xs.at
  return xs[0];
#elif defined(range_as_an_index)                       // use slice for a Range
  return xs(Range{0, 2});
#elif defined(element_read_before_run)                 // still to be computed
  return xs.at(0);
#elif defined(vector_made_before_run)                  // still to be computed
  return xs.to_vector();
#elif defined(expr_printed_before_run)                 // print keel::run
  out << sum(xs);
#elif defined(array_printed_before_run)                // print keel::run
  out << xs;
#elif defined(static_cast_of_an_expr)                  // convert an Expr with keel::cast
  return static_cast<float>(i);
#elif defined(host_variable_as_a_total)                // a host variable cannot take an Expr
  float total = 0;
  total += x;
#elif defined(function_that_takes_a_float)             // but no float or int
  return map(xs, [](float y) { return y; });
#elif defined(function_before_its_array)               // the function last
  return map([](auto y) { return y; }, xs);
#elif defined(vector_for_an_array)                     // with Arrays or ArrayExprs
  return sum(std::vector<float>{1, 2});
#elif defined(scan_without_an_operator)                // write inclusive_scan
  return inclusive_scan(xs);
#elif defined(stencil_without_a_boundary)              // or another Boundary
  return stencil(xs, [](auto at) { return at(1); });
#elif defined(brackets_on_a_neighbourhood)             // read a neighbour with parentheses
  return stencil(xs, Boundary::clamp, [](auto at) { return at[1]; });
#elif defined(stencil_with_too_few_parameters)         // one parameter for each array
  return stencil(xs, Boundary::clamp, xs, Boundary::wrap, [](auto at) { return at(1); });
#elif defined(values_as_branches)                      // for values, use select
  return cond(b, x, x);
#elif defined(loop_body_without_an_index)              // takes the index and the whole state
  return for_loop(0, 3, x, [](auto s) { return s; });
#elif defined(loop_test_that_gives_an_array)           // use all or any
  return while_loop(
      xs, [](auto s) { return s > 0; }, [](auto s) { return s - 1; });
#elif defined(loop_body_with_the_state_unpacked)       // each take the whole state
  return while_loop(
      std::tuple{x, x}, [](auto p, auto q) { return p < q; }, [](auto s) { return s; });
#elif defined(arrays_as_branches)                      // for values, use select
  return cond(b, xs, xs);
#elif defined(undeclared_struct_as_a_state)            // declare a struct of them with KEEL_STATE
  return for_loop(0, 3, Undeclared{}, [](auto, auto s) { return s; });
#elif defined(state_struct_with_a_host_field)          // not Arrays or host values
  return run(HalfTraced{xs, 1});
#elif defined(branches_with_different_parts)           // must give states with the same parts
  return cond(
      b,
      [&] {
        return std::pair{xs, x};
      },
      [&] { return xs; });
#elif defined(state_argument_with_another_array_type)  // with Arrays of the same types
  return compile([](std::pair<ArrayExpr<double>, Expr<int>> s) { return s; })(std::pair{Array<float>(), 1});
#elif defined(einsum_with_no_result)                   // einsum needs its result's letters
  return einsum<"ij">(grid);
#elif defined(einsum_with_an_ellipsis)                 // takes no ellipsis
  return einsum<"...j->j">(grid);
#elif defined(einsum_with_too_few_letters)             // one letter for each of its axes
  return einsum<"i,j->ij">(grid, xs);
#elif defined(einsum_with_a_new_letter)                // stands there once, and in some operand
  return einsum<"ij->ik">(grid);
#elif defined(transform_of_integers)                   // a Fourier transform takes floats, doubles or complex numbers
  return fft(is);
#elif defined(einsum_with_a_string_argument)           // write einsum<
  return einsum("ij->j", grid);
#elif defined(sort_with_a_comparison)                  // Order::descending
  return sort(xs, std::greater<>{});
#elif defined(median_along_an_integer)                 // write median
  return median(grid, 0);
#elif defined(scan_along_two_axes)                     // a scan goes along one Axis
  return inclusive_scan(grid, Axes{0, 1}, std::plus<>{});
#elif defined(zip_with_a_parameter_for_each_part)      // a zip is one operand
  return map(zip(xs, xs), [](auto p, auto q) { return p + q; });
#elif defined(one_mistake_that_causes_another)         // a floating number cannot stand beside an integer Expr
  return map(0.5F * is, [](auto y) { return sqrt(y); });
#else
  d = x;
  items = update(items, 0, i);
  out << run(xs) << run(++i);
  return std::tuple{select(b, x, -x), cast<float>(i) * 0.5,
                    i < cast<int>(u), count(xs > 0),
                    body.x + d,       replicate(xs, Axis{0}, 2) + grid,
                    gather(xs, is),   compile([](Expr<int> k) { return k; })(1)};
#endif
}
