#include "random/products.hpp"

#include <algorithm>

#include "random/grids.hpp"

namespace keel::test::generator {
namespace {

bool has(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

/// The items of an index, whose axes have the letters `from`, for each of the letters `to`.
Values picked(Fields index, std::string_view from, std::string_view to) {
  return collect(to, [&](char letter) { return index[from.find(letter)]; });
}

Values product_of(const std::vector<Values>& factors) {
  Values product = factors[0];
  for (const Values& next : std::span(factors).subspan(1)) {
    product = product.size() + next.size() == 2 ? Values{compute(Op::multiply, product[0], next[0])}
                                                : detail::apply_complex(Op::multiply, {product, next}, {});
  }
  return product;
}

class Speller {
 public:
  Speller(const Writer& writer, Dice dice, const SumOfProducts& sum)
      : writer_(writer), sum_(sum), folds_(dice.one_in(3)), broadcasts_(dice.one_in(2)) {
    for (const Factor& factor : sum.factors) summed_ += letters_without(factor.letters, sum.result + summed_);
    order_ = dice.one_in(3) ? sum.result + summed_ : dice.shuffled(sum.result + summed_);
  }

  [[nodiscard]] Values by_elements() const {
    return tabulate(writer_, shape_of(sum_.result), [&](Fields kept) {
      const Values terms = tabulate(writer_, shape_of(summed_), [&](Fields rest) {
        return product_of(collect(sum_.factors, [&](const Factor& x) {
          return detail::read(x.fields, picked(joined(kept, rest), sum_.result + summed_, x.letters), writer_.at());
        }));
      });
      return summed_.empty() ? terms : total(terms, {});
    });
  }

  [[nodiscard]] Values by_slices() const {
    return tabulate(writer_, shape_of(sum_.result), [&](Fields index) {
      const auto sliced = [&](const Factor& x) {
        const auto slices = collect(x.letters, [&](char letter) {
          return has(summed_, letter) ? AxisSlice{}
                                      : AxisSlice{AxisSlice::Kind::index, index[sum_.result.find(letter)]};
        });
        std::string rest = x.letters;
        std::erase_if(rest, [&](char letter) { return !has(summed_, letter); });
        return Factor{rest == x.letters ? x.fields : detail::slice(x.fields, slices, writer_.at()), rest};
      };
      const Values terms = all_terms(collect(sum_.factors, sliced), summed_);
      return summed_.empty() ? terms : total(terms, {});
    });
  }

  [[nodiscard]] Values by_whole_arrays() const {
    const Values terms = all_terms(sum_.factors, order_);
    const auto axes = collect(summed_, [&](char letter) { return static_cast<std::int64_t>(order_.find(letter)); });
    return arranged(
        {axes.empty() ? terms : total(terms, {detail::Along::Kind::axes, axes}), letters_without(order_, summed_)},
        sum_.result);
  }

  [[nodiscard]] Values by_name(bool prefers_matmul) const {
    const std::vector<Fields> operands = collect(sum_.factors, [](const Factor& x) { return Fields(x.fields); });
    if (prefers_matmul && sum_.is_matmul) return detail::matmul(operands[0], operands[1], writer_.at());
    auto letters = collect(sum_.factors, [](const Factor& x) { return std::string_view(x.letters); });
    letters.emplace_back(sum_.result);
    return detail::einsum(operands, letters, writer_.at());
  }

 private:
  [[nodiscard]] Values shape_of(std::string_view letters) const {
    return collect(letters, [&](char letter) { return sum_.extents.at(letter); });
  }

  [[nodiscard]] Values total(Fields terms, const detail::Along& along) const {
    if (!folds_) return detail::reduce(detail::Reduction::sum, terms, along, writer_.at());
    const auto add = [](Fields x) {
      Values sums;
      for (std::size_t k = 0; k < x.size() / 2; ++k) sums.push_back(compute(Op::add, x[k], x[k + x.size() / 2]));
      return sums;
    };
    return detail::fold(terms, along, Values(terms.size(), literal(type_of(terms[0]), 0)), add, writer_.at());
  }

  /// With each of its letters once, in that order.
  [[nodiscard]] Values arranged(const Factor& x, const std::string& letters) const {
    if (x.letters == letters) return x.fields;
    if (x.letters.size() == letters.size()) {
      const auto order = collect(letters, [&](char letter) { return static_cast<int>(x.letters.find(letter)); });
      return detail::transpose(x.fields, order, writer_.at());
    }
    return tabulate(writer_, shape_of(letters), [&](Fields index) {
      return detail::read(x.fields, picked(index, letters, x.letters), writer_.at());
    });
  }

  /// The product of the factors, each repeated along the letters that it lacks.
  [[nodiscard]] Values all_terms(const std::vector<Factor>& factors, const std::string& letters) const {
    return product_of(collect(factors, [&](const Factor& x) {
      const std::string lacking = letters_without(letters, x.letters);
      Values fields = arranged(x, letters_without(letters, lacking));
      if (x.letters.empty()) return fields;
      if (broadcasts_) {
        const Values thin =
            collect(letters, [&](char letter) { return has(lacking, letter) ? integer(1) : sum_.extents.at(letter); });
        return detail::broadcast_to(detail::reshape(fields, thin, writer_.at()), shape_of(letters), writer_.at());
      }
      for (const char letter : lacking)
        fields = detail::replicate(fields, static_cast<std::int64_t>(letters.find(letter)), sum_.extents.at(letter),
                                   writer_.at());
      return fields;
    }));
  }

  const Writer& writer_;
  const SumOfProducts& sum_;
  bool folds_, broadcasts_;
  std::string summed_;
  std::string order_;  // Of the axes of the whole array of terms.
};

}  // namespace

std::string letters_without(std::string_view letters, std::string_view others) {
  std::string found;
  for (const char letter : letters) {
    if (!has(others, letter) && !has(found, letter)) found += letter;
  }
  return found;
}

Values write_sum(Writer& writer, Dice dice, const SumOfProducts& sum) {
  const Speller speller(writer, dice.fork(), sum);
  switch (writer.spelling(dice, {"elements", "slices", "whole arrays", "einsum", "matmul or einsum"})) {
    case 0: return speller.by_elements();
    case 1: return speller.by_slices();
    case 2: return speller.by_whole_arrays();
    case 3: return speller.by_name(false);
    default: return speller.by_name(true);
  }
}

}  // namespace keel::test::generator
