// Runs a scalar function on the host, one instruction at a time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/function.hpp"

namespace keel::detail::ir {

/// An array in host memory, for a function to load from.
struct ArrayView {
  const void* data = nullptr;
  std::span<const std::int64_t> shape;
};

/// The value of an instruction that neither loads, checks nor has regions. `first` is the type of its first operand.
Word evaluate_pure(const Instruction& instruction, Type first, const std::array<Word, 3>& operands);

/// Holds the working space, so that calls allocate nothing once it has grown.
class Evaluator {
 public:
  /// The argument for an array parameter is its place in `arrays`. Throws a failure that reaches a result. The
  /// results last until the next call.
  std::span<const Word> operator()(const Function& function, std::span<const Word> arguments,
                                   std::span<const ArrayView> arrays = {});

 private:
  struct Cell {
    Word word = 0;
    Id failure = none;  // The check that failed.
  };

  [[nodiscard]] Id first_failure(std::span<const Id> values) const;
  [[nodiscard]] Word load(const Instruction& instruction) const;
  std::vector<Cell> run_region(Id region, std::span<const Cell> arguments);
  std::vector<Cell> run_fold(const Instruction& fold, std::int64_t begin, std::int64_t end);
  void run_body(Id region);
  void run_control(Id id);
  Cell compute(Id id);

  const Function* function_ = nullptr;
  std::span<const ArrayView> arrays_;
  std::vector<Cell> cells_;
  std::vector<std::vector<Cell>> control_results_;
  std::vector<Word> results_;
};

}  // namespace keel::detail::ir
