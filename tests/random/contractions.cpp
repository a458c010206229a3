// Recipes for sums of products: their letters, their extents, and factors that lie in memory in many ways.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "random/grids.hpp"
#include "random/products.hpp"

namespace keel::test::generator {
namespace {

struct Pattern {
  std::vector<std::string> factors;
  std::string result;
  bool is_matmul = false;
};

/// New data of a known shape, as a view of a stored array with its axes in any order and with room to spare.
Value any_view(Writer& writer, Dice& dice, const Extents& shape, Type type) {
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (dice.one_in(2)) order = dice.shuffled(order);
  const bool is_sliced = dice.one_in(3) && shape.size() <= 3;
  std::vector<std::int64_t> stored_shape(shape.size());
  std::vector<AxisSlice> slices(shape.size());
  for (std::size_t k = 0; k < shape.size(); ++k) {
    stored_shape[order[k]] = shape[k].most;
    if (!is_sliced || dice.one_in(2)) continue;
    const std::int64_t step = dice.one_of({1, 1, 2, -1}), low = dice.between(0, 3);
    const std::int64_t high = low + shape[k].most * std::abs(step);
    stored_shape[order[k]] = high + dice.between(0, 2);
    slices[k] = {AxisSlice::Kind::range, integer(step > 0 ? low : high - 1), integer(step > 0 ? high : low - 1),
                 integer(step)};
  }
  writer.note(
      fmt::format("{}[{}] as {}", detail::ir::name_of(type), fmt::join(stored_shape, ", "), fmt::join(order, ",")));
  Dice data = dice.fork();
  Values fields{any_data(data, type, stored_shape, true)};
  if (!std::ranges::is_sorted(order)) fields = detail::transpose(fields, order, writer.at());
  return is_sliced ? detail::slice(fields, slices, writer.at())[0] : fields[0];
}

/// Tame numbers in that shape.
Value any_factor(Writer& writer, Dice dice, const Extents& shape, Fields extents, Type type) {
  const Made found = dice.one_in(2) ? writer.pick(dice, [&](const Thing& xs) { return xs.shape == shape; }) : Made();
  if (found) return tame_field(dice, *found, type);
  if (std::ranges::all_of(shape, &Extent::is_known) && !dice.one_in(8)) {
    const Type narrow = is_floating(type) ? dice.one_of({Type::f16, Type::bf16, Type::f32})
                                          : dice.one_of({Type::i8, Type::u8, Type::i32});
    return as(type, any_view(writer, dice, shape, dice.one_in(4) ? narrow : type));
  }
  const auto element = [&, start = operand(writer, dice, {}, Type::i32)](Fields index) {
    Value mixed = start;
    for (const Value& i : index) mixed = compute(Op::add, compute(Op::multiply, mixed, integer(7)), i);
    return Values{tamed(type, mixed)};
  };
  return detail::generate(extents, element, writer.at())[0];
}

Made contraction(Writer& writer, Dice& dice, const Pattern& pattern) {
  writer.note(fmt::format("{}->{}", fmt::join(pattern.factors, ","), pattern.result));
  SumOfProducts sum{{}, pattern.result, {}, pattern.is_matmul};
  std::map<char, Extent> known;
  const auto shape_of = [&](std::string_view letters) {
    return collect(letters, [&](char letter) { return known[letter]; });
  };

  // One factor may be at hand, and then decides the extents of its letters.
  const std::size_t place = dice.below(pattern.factors.size());
  const std::string& own = pattern.factors[place];
  const auto suits = [&](const Thing& xs) { return xs.rank() == own.size() && volume(xs.shape) <= writer.room(); };
  const Made given = letters_without(own) == own && !dice.one_in(4) ? writer.pick(dice, suits) : Made();
  for (std::size_t k = 0; given && k < own.size(); ++k) {
    known[own[k]] = given->shape[k];
    sum.extents[own[k]] = extents_of(*given)[k];
  }
  const std::string all = fmt::format("{}", fmt::join(pattern.factors, ""));
  const std::string open = dice.shuffled(letters_without(all, given ? own : ""));
  for (std::size_t k = 0; k < open.size(); ++k) {
    const std::int64_t left = std::max<std::int64_t>(writer.room() / volume(shape_of(letters_without(all))), 1);
    const auto share = static_cast<std::int64_t>(std::pow(left, 1.0 / static_cast<double>(open.size() - k)));
    Extents one{{any_extent(dice, std::min({left, share * dice.one_of({1, 2, 8}), writer.longest()}))}};
    sum.extents[open[k]] = varied_extents(writer, dice, one)[0];
    known[open[k]] = one[0];
  }
  if (std::ranges::any_of(pattern.factors, [&](const std::string& x) { return volume(shape_of(x)) > writer.room(); }))
    return std::nullopt;

  Type type = dice.one_of({Type::i64, Type::u64, Type::f32, Type::f32, Type::f32, Type::f64, Type::f64});
  const bool is_complex = is_floating(type) && dice.one_in(6);
  const double largest = std::pow(tame_limit * (is_complex ? 2 : 1), pattern.factors.size()) *
                         static_cast<double>(volume(shape_of(letters_without(all, pattern.result))));
  if (type == Type::f32 && largest > 0x1p24) type = Type::f64;
  for (const std::string& letters : pattern.factors) {
    const Values extents = collect(letters, [&](char letter) { return sum.extents[letter]; });
    const auto fresh = [&] { return any_factor(writer, dice.fork(), shape_of(letters), extents, type); };
    Values fields{given && &letters == &own ? tame_field(dice, *given, type) : fresh()};
    if (is_complex && !dice.one_in(3)) fields = detail::spread({fields[0], fresh()}, writer.at());
    sum.factors.push_back({fields, letters});
  }

  Values fields = write_sum(writer, dice.fork(), sum);
  if (is_floating(type) && (is_complex || !pattern.is_matmul))
    fields = collect(fields, [](const Value& x) { return compute(Op::add, x, integer(0)); });  // Turns -0 into +0.
  return Thing{fields, shape_of(pattern.result)};
}

Made matmul(Writer& writer, Dice& dice) {
  const std::string batch = dice.one_of({"", "", "", "a", "a", "ab"});
  std::string left = batch + "ij", right = batch + "jk";
  if (dice.one_in(3))
    left = dice.one_of({"ij", "j"});
  else if (dice.one_in(2))
    right = dice.one_of({"jk", "j"});
  return contraction(writer, dice, {{left, right}, batch + letters_without(left + right, batch + "j"), true});
}

Made einsum(Writer& writer, Dice& dice) {
  const std::string alphabet = std::string("abcdef").substr(0, 2 + dice.below(5));
  Pattern pattern;
  std::string all;
  for (std::int64_t count = dice.one_of({1, 2, 2, 2, 2, 3, 3, 4, 5}); count > 0; --count) {
    std::string letters = dice.shuffled(alphabet).substr(0, dice.one_of<std::size_t>({1, 2, 2, 2, 3, 3, 4}));
    if (dice.one_in(8)) letters = dice.shuffled(letters.append(1, letters[0]));
    all += pattern.factors.emplace_back(letters);
  }
  // As in a matrix product, a letter that stands once is mostly kept, and any other mostly summed.
  for (const char letter : letters_without(all)) {
    if (dice.one_in(5) != (std::ranges::count(all, letter) == 1)) pattern.result += letter;
  }
  if (dice.one_in(2)) pattern.result = dice.shuffled(pattern.result);
  return contraction(writer, dice, pattern);
}

}  // namespace

Recipes contraction_recipes() { return {{"matmul", matmul, {6, 1, 0}}, {"einsum", einsum, {8, 1, 0}}}; }

}  // namespace keel::test::generator
