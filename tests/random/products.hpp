// A sum of products, and the ways to write it.
#pragma once

#include <map>

#include "random/operands.hpp"

namespace keel::test::generator {

/// An array of one field, or two if it is complex, with a letter for each axis.
struct Factor {
  Values fields;
  std::string letters;
};

struct SumOfProducts {
  std::vector<Factor> factors;  // All of one type, in which every partial sum is exact.
  std::string result;
  std::map<char, Value> extents;
  bool is_matmul = false;  // Whether its letters are those of a `matmul`.
};

/// Those of `letters` that are not among `others`, each once.
std::string letters_without(std::string_view letters, std::string_view others = "");

/// In any spelling. Those may differ in the sign of a zero, except in a real `matmul`.
Values write_sum(Writer& writer, Dice dice, const SumOfProducts& sum);

}  // namespace keel::test::generator
