// `matmul` and `einsum`. Two operands become a map with a nested fold, as a user could have written it, and the planner
// finds the form that suits its sizes. More operands stay a call until their extents are known.
#include <fmt/format.h>

#include <algorithm>

#include "trace/bodies.hpp"
#include "trace/contraction_order.hpp"
#include "trace/lines.hpp"
#include "trace/nested.hpp"
#include "trace/view.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::untyped;

bool has(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

/// Those of `letters` that are among `others`, or that are not, each once.
std::string those(std::string_view letters, std::string_view others, bool are_among = true) {
  std::string found;
  for (const char letter : letters) {
    if (has(others, letter) == are_among && !has(found, letter)) found += letter;
  }
  return found;
}

/// An array of one field, or two if it is complex, with a letter for each axis.
struct Tensor {
  Values fields;
  std::string letters;
};

class Contractor {
 public:
  /// The operands' axes with one letter have one extent, once `checks` hold.
  Contractor(std::span<const Tensor> operands, Values checks, Location source)
      : checks_(std::move(checks)), source_(source) {
    for (const Tensor& operand : operands) {
      for (std::size_t k = 0; k < operand.letters.size(); ++k)
        extents_.emplace(operand.letters[k], trace::shape(operand.fields, source)[k]);
    }
  }

  [[nodiscard]] Values shape_of(std::string_view letters) const {
    return collect(letters, [&](char letter) { return extents_.at(letter); });
  }

  /// With its axes in that order. A letter that it repeats becomes a diagonal.
  [[nodiscard]] Tensor arranged(const Tensor& x, const std::string& letters) const {
    if (x.letters == letters) return x;
    if (x.letters.size() == letters.size()) {
      return {
          transpose(x.fields, collect(letters, [&](char letter) { return static_cast<int>(x.letters.find(letter)); }),
                    source_),
          letters};
    }
    const auto element = [&](Fields index) {
      return trace::load(x.fields, collect(x.letters, [&](char letter) { return index[letters.find(letter)]; }),
                         source_);
    };
    return {trace::map_indexed({shape_of(letters), checks_}, {}, element, source_), letters};
  }

  /// Summed over each letter that is not `wanted`.
  [[nodiscard]] Tensor reduced(const Tensor& operand, std::string_view wanted) const {
    Tensor x = arranged(operand, those(operand.letters, operand.letters));
    const std::string summed = those(x.letters, wanted, false);
    if (summed.empty()) return x;
    const Along along{Along::Kind::axes,
                      collect(summed, [&](char letter) { return static_cast<std::int64_t>(x.letters.find(letter)); })};
    return {reduce(Reduction::sum, x.fields, along, source_), those(x.letters, wanted)};
  }

  [[nodiscard]] Tensor product(const Tensor& first, const Tensor& second, const std::string& letters) const {
    const Tensor x = reduced(first, letters + second.letters), y = reduced(second, letters + first.letters);
    const std::string summed = those(x.letters, letters, false);
    const Tensor left = with_one_axis(x, summed), right = with_one_axis(y, summed);
    const Values length =
        summed.empty() ? Values{} : Values{trace::shape(left.fields, source_)[left.letters.find(summed[0])]};
    const auto of_parts = [&](std::size_t a, std::size_t b) {
      const auto element = [&](Fields index) {
        const Value terms = apply(
            Op::multiply, {line(left, a, letters, index, length), line(right, b, letters, index, length)}, source_);
        return summed.empty() ? Values{terms} : reduce(Reduction::sum, {&terms, 1}, {}, source_);
      };
      return trace::map_indexed({trace::new_shape(shape_of(letters), source_), checks_}, {}, element, source_)[0];
    };
    if (x.fields.size() + y.fields.size() == 2) return {{of_parts(0, 0)}, letters};
    if (x.fields.size() != y.fields.size())
      return {{of_parts(0, 0), of_parts(x.fields.size() - 1, y.fields.size() - 1)}, letters};
    return {{apply(Op::subtract, {of_parts(0, 0), of_parts(1, 1)}, source_),
             apply(Op::add, {of_parts(0, 1), of_parts(1, 0)}, source_)},
            letters};
  }

 private:
  /// The axes of the letters as one, which has the first of them. If they follow each other, nothing moves.
  [[nodiscard]] Tensor with_one_axis(const Tensor& x, const std::string& letters) const {
    if (letters.size() < 2) return x;
    std::string order = those(x.letters, letters, false);
    const std::size_t place = x.letters.find_first_of(letters);
    Values shape = shape_of(order);
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(place),
                 trace::varying(untyped(trace::product(shape_of(letters)))));
    const Values joined_axes =
        trace::reshape_to(arranged(x, std::string(order).insert(place, letters)).fields, shape, checks_, source_);
    return {joined_axes, order.insert(place, 1, letters[0])};
  }

  /// One field of an operand at the index of a result with those letters. The axis that the result lacks remains,
  /// with the extent in `length`.
  [[nodiscard]] Value line(const Tensor& x, std::size_t field, std::string_view letters, Fields index,
                           Fields length) const {
    const Fields array = Fields(x.fields).subspan(field, 1);
    if (x.letters.empty()) return array[0];
    trace::View view(array, source_);
    view.shape = joined(length);
    view.checks = checks_;
    for (std::size_t k = 0; k < x.letters.size(); ++k) {
      const bool is_kept = has(letters, x.letters[k]);
      view.axes[k] = is_kept ? ir::none : 0;
      if (is_kept) view.offset(k) = index[letters.find(x.letters[k])];
    }
    return view.finish()[0];
  }

  std::map<char, Value> extents_;
  Values checks_;
  Location source_;
};

std::vector<Tensor> operands_of(const ir::Einsum& einsum, Fields inputs) {
  return collect(einsum.operands, [&](const ir::Einsum::Operand& operand) {
    const std::size_t width = operand.is_complex ? 2 : 1;
    return Tensor{joined(std::exchange(inputs, inputs.subspan(width)).first(width)), operand.letters};
  });
}

Values check_letters(std::span<const Tensor> operands, Location source) {
  std::map<char, Value> extents;
  Values checks;
  for (const Tensor& operand : operands) {
    for (const Value& field : operand.fields) {
      for (std::size_t k = 0; k < operand.letters.size(); ++k) {
        const Value& own = trace::shape({&field, 1}, source)[k];
        const Value& first = extents.emplace(operand.letters[k], own).first->second;
        const auto text = [&] {
          return fmt::format("einsum: the letter {} names axes of extents {{}} and {{}}", operand.letters[k]);
        };
        if (own != first)
          extend(checks,
                 trace::check_shape(as_int(first) == as_int(own), ErrorKind::shape, source, text, Values{first, own}));
      }
    }
  }
  return checks;
}

/// The letters that both have, then those of the first, then those of the second, as a matrix product gives them.
std::string in_product_order(std::string_view letters, const Tensor& x, const Tensor& y) {
  return those(those(x.letters, y.letters) + x.letters + y.letters, letters);
}

}  // namespace

Values trace::einsum_by_pairs(const ir::Einsum& einsum, Fields inputs, const std::map<char, double>& extents,
                              Location source) {
  std::vector<Tensor> tensors = operands_of(einsum, inputs);
  const Values checks = check_letters(tensors, source);
  const Contractor contractor(tensors, checks, source);
  if (tensors.size() == 1)
    return contractor.arranged(contractor.reduced(tensors[0], einsum.result), einsum.result).fields;
  const std::vector<PairStep> steps = best_order(collect(tensors, &Tensor::letters), einsum.result, extents);
  for (const PairStep& step : steps) {
    const Tensor &x = tensors[step.left], &y = tensors[step.right];
    tensors.push_back(
        contractor.product(x, y, &step == &steps.back() ? einsum.result : in_product_order(step.letters, x, y)));
  }
  return tensors.back().fields;
}

Values einsum(std::span<const Fields> operands, std::span<const std::string_view> letters, Location source) {
  ir::Einsum routine{{}, std::string(letters.back())};
  Values inputs;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    routine.operands.push_back({std::string(letters[k]), operands[k].size() == 2});
    extend(inputs, operands[k]);
  }
  const std::vector<Tensor> tensors = operands_of(routine, inputs);
  const Values checks = check_letters(tensors, source);
  if (operands.size() <= 2 || trace::any_nested(inputs)) return trace::einsum_by_pairs(routine, inputs, {}, source);
  const Values shape = trace::new_shape(Contractor(tensors, checks, source).shape_of(routine.result), source);
  return trace::make(ir::Call{routine}, std::vector(inputs.size() > operands.size() ? 2 : 1, trace::type_of(inputs[0])),
                     {.inputs = inputs, .shape = shape, .checks = checks}, source);
}

Values matmul(Fields a, Fields b, Location source) {
  const Fields left = trace::shape(a, source), right = trace::shape(b, source);
  const auto batch_of = [](Fields shape) { return shape.first(std::max<std::size_t>(shape.size(), 2) - 2); };
  const auto check = [&](const trace::Bool& holds, std::string_view rule) {
    const auto text = [&] {
      return fmt::format("matmul of shapes {} and {}: {}", ir::list_format(left.size()), ir::list_format(right.size()),
                         rule);
    };
    return trace::check_shape(holds, ErrorKind::shape, source, text, joined(left, right));
  };
  Values checks = check(as_int(left.back()) == as_int(right[batch_of(right).size()]),
                        "the rows of the first must be as long as the columns of the second");
  if (left.size() > 2 && right.size() > 2)
    extend(checks, check(lift<bool>(all_equal(batch_of(left), batch_of(right), source)),
                         "their batches must be equal; use broadcast_to"));

  const auto batch_letters = [&](Fields shape) { return std::string("abcdef").substr(0, batch_of(shape).size()); };
  const std::string row = left.size() > 1 ? "i" : "", column = right.size() > 1 ? "k" : "";
  const std::array operands{Tensor{joined(a), batch_letters(left) + row + "j"},
                            Tensor{joined(b), batch_letters(right) + "j" + column}};
  return Contractor(operands, checks, source)
      .product(operands[0], operands[1], batch_letters(left.size() > right.size() ? left : right) + row + column)
      .fields;
}

}  // namespace keel::detail
