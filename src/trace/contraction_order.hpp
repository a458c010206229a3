// The cheapest order in which to contract several operands, two at a time.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace keel::detail::trace {

/// Operands are numbered in their order, and the result of each step gets the next number.
struct PairStep {
  std::size_t left = 0, right = 0;
  std::string letters;  // Of its result, in no particular order.
};

/// There are at least two `operands`, each given by its letters. Letters that `extents` lacks have one middling extent.
std::vector<PairStep> best_order(std::span<const std::string> operands, const std::string& result,
                                 const std::map<char, double>& extents);

}  // namespace keel::detail::trace
