// Recipes for Fourier transforms.
#include "random/fourier.hpp"

#include <algorithm>
#include <numbers>

#include "random/grids.hpp"

namespace keel::test::generator {
namespace {

using detail::Transform;

/// Bluestein's algorithm makes dozens of passes, over up to four times as many elements.
constexpr std::int64_t work_per_element = 30;

/// Tame numbers, and the axes to transform.
struct Signal {
  Thing xs;
  std::vector<std::int64_t> axes;
};

Signal any_signal(Writer& writer, Dice& dice, bool is_real) {
  Thing xs = with_elements(writer, dice, writer.array(dice));
  while (volume(xs.shape) > std::max<std::int64_t>(writer.room() / work_per_element, 1)) {
    Extent& longest = *std::ranges::max_element(xs.shape, {}, &Extent::most);
    longest.most = detail::ceil_div(longest.most, 2);
    const auto kept = collect(xs.shape, [](Extent extent) { return range(integer(0), integer(extent.most)); });
    xs.fields = detail::slice(xs.fields, kept, writer.at());
  }
  const Type type = dice.one_of({Type::f32, Type::f64});
  Values fields{tame_field(dice, xs, type)};
  if (!is_real) fields.push_back(tamed(type, compute(Op::multiply, tame_field(dice, xs, Type::i32), integer(7))));
  return {{fields, xs.shape}, any_axes(writer, dice, xs.rank())};
}

/// The first `count` sums of the definition along one axis, in complex `double`s. For `to_real` the length is `n`, and
/// an element stands for its mirror image too, unless it is that itself.
Values by_sums(const Writer& writer, Transform transform, Fields zs, std::int64_t axis, std::int64_t n,
               std::int64_t count) {
  const bool is_inverse = transform == Transform::inverse || transform == Transform::to_real;
  const Values extents = detail::shape_of(zs[0], {});
  return tabulate(writer, with_item(extents, axis, integer(count)), [&](Fields index) {
    const Values terms = tabulate(writer, Values{extents[axis]}, [&](Fields j) {
      const Value turns = as(Type::f64, compute(Op::remainder, compute(Op::multiply, j[0], index[axis]), integer(n)));
      const Value angle = compute(
          Op::multiply, turns, literal(Type::f64, (is_inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(n)));
      Value weight = literal(Type::f64, is_inverse ? 1 / static_cast<double>(n) : 1);
      if (transform == Transform::to_real) {
        const Value is_paired = as(Type::boolean, compute(Op::remainder, compute(Op::add, j[0], j[0]), integer(n)));
        weight = choose(is_paired, compute(Op::add, weight, weight), weight);
      }
      const Values root{compute(Op::multiply, compute(Op::cos, angle), weight),
                        compute(Op::multiply, compute(Op::sin, angle), weight)};
      return detail::apply_complex(Op::multiply, {detail::read(zs, with_item(index, axis, j[0]), writer.at()), root},
                                   writer.at());
    });
    return detail::reduce(detail::Reduction::sum, terms, {}, writer.at());
  });
}

/// There and back, and rounded to the integers that it began with, so that later steps can build on it.
Made round_trip(Writer& writer, Dice& dice) {
  const bool is_real = dice.one_in(2);
  const auto [xs, axes] = any_signal(writer, dice, is_real);
  Values fields = xs.fields;
  if (!writer.writes_definitions()) {
    fields = detail::fourier(is_real ? Transform::from_real : Transform::forward, fields, axes, {}, writer.at());
    fields = detail::fourier(is_real ? Transform::to_real : Transform::inverse, fields, axes,
                             is_real ? Values{extents_of(xs)[axes.back()]} : Values{}, writer.at());
  }
  return Thing{collect(fields, [](const Value& x) { return as(Type::i32, compute(Op::rint, x)); }), xs.shape, true};
}

}  // namespace

Made any_transform(Writer& writer, Dice& dice) {
  const auto transform = static_cast<Transform>(dice.below(4));
  writer.note(std::array{"fft", "ifft", "rfft", "irfft"}[static_cast<std::size_t>(transform)]);
  const bool is_inverse = transform == Transform::inverse || transform == Transform::to_real;
  const auto [xs, axes] = any_signal(writer, dice, transform == Transform::from_real);
  const Type type = type_of(xs.fields[0]);

  const std::int64_t last = axes.back();
  Extents lengths = xs.shape;
  if (transform == Transform::to_real)
    lengths[last].most = std::max<std::int64_t>(2 * lengths[last].most - dice.between(1, 2), 1);
  const Extents shape =
      transform == Transform::from_real ? with_item(lengths, last, {lengths[last].most / 2 + 1}) : lengths;
  std::int64_t terms = 0, size = 1;
  for (const std::int64_t axis : axes) {
    terms += lengths[axis].most;
    size *= lengths[axis].most;
  }
  // The error of each element goes by the largest that any could be.
  const Tolerance bound{epsilon_of(type),
                        32 * epsilon_of(type) * static_cast<double>(tame_limit * (is_inverse ? 1 : size))};
  if (!writer.writes_definitions() || volume(lengths) * terms > writer.room()) {
    const Values length = transform == Transform::to_real ? Values{integer(lengths[last].most)} : Values{};
    return Thing{detail::fourier(transform, xs.fields, axes, length, writer.at()), shape, false, bound};
  }

  Values zs = collect(xs.fields, [](const Value& x) { return as(Type::f64, x); });
  for (const std::int64_t axis : axes) {
    const Transform own = axis == last ? transform : is_inverse ? Transform::inverse : Transform::forward;
    zs = by_sums(writer, own, zs, axis, lengths[axis].most, shape[axis].most);
  }
  if (transform == Transform::to_real) zs.pop_back();
  return Thing{collect(zs, [&](const Value& x) { return as(type, x); }), shape, false, bound};
}

Recipes fourier_recipes() { return {{"fourier round trip", round_trip, {3, 0, 0}}}; }

}  // namespace keel::test::generator
