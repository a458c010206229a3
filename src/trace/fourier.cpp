// Fourier transforms, as calls. A call transforms the last axes, and does not scale.
#include <fmt/format.h>

#include <algorithm>

#include "trace/bodies.hpp"
#include "trace/lines.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Int;
using trace::untyped;

Values call(ir::Fourier fourier, Fields array, Fields shape, Fields checks, Location source) {
  const std::vector types(fourier.transform == Transform::to_real ? 1 : 2, trace::type_of(array[0], source));
  return trace::make(ir::Call{fourier}, types, {.inputs = array, .shape = shape, .checks = checks}, source);
}

/// A complex `float` is the two halves of a `uint64`, and a complex `double` a last axis of two elements.
Values interleaved(Fields shape, Type real, Callback element, Location source) {
  const auto as_word = [&](Fields index) {
    const Values z = element(index);
    const auto half = [&](std::size_t k) {
      return keel::cast<std::uint64_t>(keel::bit_cast<std::uint32_t>(lift<float>(z[k])));
    };
    return Values{untyped(half(0) | half(1) << 32)};
  };
  const auto as_part = [&](Fields index) {
    const Values z = element(index.first(shape.size()));
    return Values{select(untyped(as_int(index.back()) == 0), z[0], z[1], source)};
  };
  return real == Type::f32 ? trace::map_indexed({joined(shape), {}}, {}, as_word, source)
                           : trace::map_indexed({joined(shape, Values{untyped(Int(2))}), {}}, {}, as_part, source);
}

Values planar(Fields array, Fields shape, Type real, Location source) {
  const auto element = [&](Fields index) {
    const auto part = [&](int k) {
      if (real == Type::f64) return trace::load(array, joined(index, Values{untyped(Int(k))}), source)[0];
      const Expr<std::uint64_t> word = lift<std::uint64_t>(trace::load(array, index, source)[0]);
      return untyped(keel::bit_cast<float>(keel::cast<std::uint32_t>(word >> 32 * k)));
    };
    return Values{part(0), part(1)};
  };
  return trace::map_indexed({joined(shape), {}}, {}, element, source);
}

/// The element of half a spectrum, made Hermitian. That changes only the planes that are their own mirror images, and
/// there drops what would be the imaginary part of the result.
Values hermitian(Fields half, Fields index, std::size_t axes, const Int& length, Location source) {
  const Values own = trace::load(half, index, source);
  const Int k = as_int(index.back());
  const auto averaged = [&] {
    Values mirrored = joined(index);
    for (std::size_t axis = index.size() - axes; axis + 1 < index.size(); ++axis)
      mirrored[axis] = apply(Op::wrap_index, {untyped(-as_int(index[axis])), trace::shape(half, source)[axis]}, source);
    const Values other = trace::load(half, mirrored, source);
    const auto halved = [&](const Value& x) {
      return apply(Op::multiply, {x, number(trace::type_of(x), 0.5, source)}, source);
    };
    if (axes == 1) return Values{own[0], number(trace::type_of(own[0]), 0.0, source)};
    return Values{apply(Op::add, {halved(own[0]), halved(other[0])}, source),
                  apply(Op::subtract, {halved(own[1]), halved(other[1])}, source)};
  };
  return trace::choose((k == 0) | (k + k == length), 2, averaged, [&] { return joined(own); }, source);
}

}  // namespace

Values trace::fourier_by_axes(const ir::Fourier& fourier, Fields array, Fields shape, Location source) {
  const bool is_inverse = fourier.transform == Transform::inverse || fourier.transform == Transform::to_real;
  const auto along_first = [&](Fields from) {
    const MovedAxes last(from, -static_cast<std::int64_t>(fourier.axes), source);
    const Values rows = last.moved(from);
    return last.moved_back(
        call({is_inverse ? Transform::inverse : Transform::forward}, rows, trace::shape(rows, source), {}, source));
  };
  const auto along_others = [&](Fields from) {
    return call({fourier.transform, fourier.axes - 1}, from, shape, {}, source);
  };
  return is_inverse ? along_others(along_first(array)) : along_first(along_others(array));
}

Values trace::fourier_interleaved(const ir::InterleavedFourier& routine, Fields array, Fields shape, Location source) {
  const auto [transform, axes] = routine.fourier;
  const Fields from = trace::shape(array, source),
               lengths = (transform == Transform::to_real ? shape : from).last(axes);
  const auto element = [&, axes = axes, transform = transform](Fields index) {
    return transform == Transform::to_real ? hermitian(array, index, axes, as_int(shape.back()), source)
                                           : load(array, index, source);
  };
  const Values input =
      transform == Transform::from_real ? joined(array) : interleaved(from, routine.real, element, source);
  const Values sizes = joined(Values{untyped(product(shape.first(shape.size() - axes)))}, lengths);
  const bool gives_words = transform != Transform::to_real && routine.real == Type::f32;
  const bool gives_pairs = transform != Transform::to_real && routine.real == Type::f64;
  const Values output = make(
      ir::Call{routine}, {gives_words ? Type::u64 : routine.real},
      {.inputs = input, .extras = sizes, .shape = joined(shape, Values(gives_pairs ? 1 : 0, untyped(Int(2))))}, source);
  return transform == Transform::to_real ? output : planar(output, shape, routine.real, source);
}

Values fourier(Transform transform, Fields array, std::span<const std::int64_t> axes, Fields length, Location source) {
  const std::size_t rank = trace::shape(array, source).size();
  // Only the axis that is halved must come last. Any others keep their order, which may spare a transpose.
  std::vector<std::size_t> order = trace::resolve_axes(axes, rank, source);
  std::sort(order.begin(),
            order.end() - (transform == Transform::from_real || transform == Transform::to_real ? 1 : 0));
  const trace::MovedAxes last(order, rank - order.size(), rank, source);
  const Values rows = last.moved(array);

  Values shape = shape_of(rows[0], source);
  const Int given = as_int(shape.back());
  if (transform == Transform::to_real) shape.back() = trace::varying(length[0]);
  const Values lengths = joined(Fields(shape).last(order.size()));
  trace::Bool are_positive = true;
  for (const Value& extent : lengths) are_positive &= as_int(extent) > 0;
  const auto text = [&] {
    return fmt::format("a Fourier transform needs lengths above 0, and these are {}", ir::list_format(lengths.size()));
  };
  Values checks = trace::check_shape(are_positive, ErrorKind::shape, source, text, lengths);
  if (transform == Transform::from_real) shape.back() = trace::varying(untyped(given / 2 + 1));
  if (transform == Transform::to_real) {
    const Int wanted = as_int(shape.back()) / 2 + 1;
    extend(checks, trace::check_shape(
                       given == wanted, ErrorKind::shape, source,
                       [] { return "irfft to a length of {} needs {} elements on that axis, and there are {}"; },
                       Values{shape.back(), untyped(wanted), untyped(given)}));
  }

  Values result =
      call({transform, static_cast<std::uint32_t>(order.size())}, rows, trace::guard(checks, shape), checks, source);
  if (transform == Transform::inverse || transform == Transform::to_real) {
    const Value scale =
        cast(trace::type_of(result[0]), untyped(1 / keel::cast<double>(trace::product(lengths))), source);
    for (Value& field : result) field = apply(Op::multiply, {field, scale}, source);
  }
  return last.moved_back(result);
}

}  // namespace keel::detail
