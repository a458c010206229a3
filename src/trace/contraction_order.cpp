// Dynamic programming over the subsets of the operands. A step costs its multiplications and the elements that it
// stores.
#include "trace/contraction_order.hpp"

#include <bit>
#include <cstdint>

#include "keel/detail/operations.hpp"

namespace keel::detail::trace {
namespace {

/// A bit for each letter from 'A' to 'z'.
using Letters = std::uint64_t;

Letters letters_of(const std::string& text) {
  Letters letters = 0;
  for (const char letter : text) letters |= Letters{1} << (letter - 'A');
  return letters;
}

std::string text_of(Letters letters) {
  std::string text;
  for (; letters != 0; letters &= letters - 1) text += static_cast<char>('A' + std::countr_zero(letters));
  return text;
}

/// The best way to contract one subset.
struct Best {
  double cost = 0;
  std::size_t left = 0;  // The subset that is the first operand of its last step.
  Letters kept = 0;
};

/// Gives the number of the subset's result.
std::size_t add_steps(std::span<const Best> best, std::size_t subset, std::vector<PairStep>& steps) {
  if (std::has_single_bit(subset)) return static_cast<std::size_t>(std::countr_zero(subset));
  const std::size_t left = add_steps(best, best[subset].left, steps),
                    right = add_steps(best, subset ^ best[subset].left, steps);
  steps.push_back({left, right, text_of(best[subset].kept)});
  return static_cast<std::size_t>(std::countr_zero(best.size())) + steps.size() - 1;
}

}  // namespace

std::vector<PairStep> best_order(std::span<const std::string> operands, const std::string& result,
                                 const std::map<char, double>& extents) {
  constexpr double middling = 64, cost_of_storing = 16, prohibitive = 1e200;
  const auto size_of = [&](Letters letters) {
    double size = 1;
    for (const char letter : text_of(letters)) size *= extents.contains(letter) ? extents.at(letter) : middling;
    return size;
  };
  const std::size_t all = (std::size_t{1} << operands.size()) - 1;
  std::vector<Letters> letters(all + 1);
  for (std::size_t subset = 1; subset <= all; ++subset)
    letters[subset] =
        letters[subset & (subset - 1)] | letters_of(operands[static_cast<std::size_t>(std::countr_zero(subset))]);

  std::vector<Best> best(all + 1);
  for (std::size_t subset = 1; subset <= all; ++subset) {
    Best& own = best[subset];
    own.kept = letters[subset] & (letters[all ^ subset] | letters_of(result));
    const double storing = static_cast<std::size_t>(std::popcount(own.kept)) > max_rank
                               ? prohibitive
                               : cost_of_storing * size_of(own.kept);
    // The left side has the subset's first operand, so each split is met once.
    for (std::size_t left = (subset - 1) & subset; left != 0; left = (left - 1) & subset) {
      if (std::countr_zero(left) != std::countr_zero(subset)) continue;
      const Best &first = best[left], &second = best[subset ^ left];
      const double cost = first.cost + second.cost + size_of(first.kept | second.kept) + storing;
      if (own.left == 0 || cost < own.cost) own = {cost, left, own.kept};
    }
  }
  std::vector<PairStep> steps;
  add_steps(best, all, steps);
  return steps;
}

}  // namespace keel::detail::trace
