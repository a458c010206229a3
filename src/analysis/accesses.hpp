// How a scalar function's indices depend on its variables: its coordinates, and the indices of its loops and folds.
//
// An integer is a polynomial in the values that it is added and multiplied from. That is exact, since all of it wraps
// alike. Fusion, code generation and distribution put their questions about loads to this:
//
//   Can a load be wide, or does it need a tile?     Which variable has a stride of 1?
//   Can threads share it? Can it leave a loop?      Which variables does it ignore?
//   Is it a neighbour?                              See edges.hpp.
//   Is it inside its array?                         See ranges.hpp.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <unordered_map>

#include "ir/function.hpp"

namespace keel::detail::analysis {

/// The coefficient of each product of values. The empty product has the constant term.
class Polynomial {
 public:
  using Terms = std::map<ir::Ids, std::int64_t>;

  Polynomial() = default;
  Polynomial(ir::Ids product, std::int64_t coefficient) { add(std::move(product), coefficient); }

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * Polynomial({}, -1); }
  friend bool operator==(const Polynomial&, const Polynomial&) = default;

  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] std::int64_t constant_term() const { return terms_.contains({}) ? terms_.at({}) : 0; }
  [[nodiscard]] bool is(std::int64_t constant) const { return *this == Polynomial({}, constant); }

 private:
  void add(ir::Ids product, std::int64_t coefficient);

  Terms terms_;
};

class Accesses {
 public:
  using Variables = std::span<const ir::Id>;  // Parameters of any of the function's regions.

  /// The function outlives it.
  explicit Accesses(const ir::Function& function);

  [[nodiscard]] bool depends(ir::Id value, Variables variables) const { return (uses_[value] & mask(variables)).any(); }
  [[nodiscard]] bool depends(ir::Id value, ir::Id variable) const { return depends(value, {&variable, 1}); }
  [[nodiscard]] bool depends_only_on(ir::Id value, Variables variables) const;

  /// Whether it depends on what is loaded from a place that is not the same for all elements.
  [[nodiscard]] bool is_gathered(ir::Id value) const { return is_gathered_[value]; }

  /// Whether it cannot fail, and depends on no branch or loop. It can then be computed early, and by itself.
  [[nodiscard]] bool is_straight(ir::Id value) const { return is_straight_[value]; }

  /// Of an `int64`, under any guards.
  [[nodiscard]] const Polynomial& form(ir::Id value) const { return form(value, 0); }

  /// How much a value grows when each of the variables grows by one, if that does not depend on them.
  [[nodiscard]] std::optional<Polynomial> stride(ir::Id value, Variables variables) const;
  [[nodiscard]] bool has_unit_stride(ir::Id value, Variables variables) const;

  /// The loads from an array parameter.
  [[nodiscard]] ir::Ids loads_from(ir::Id array) const;

  /// The indices of the counted loops and folds around a value. Nothing if a while loop is around it.
  [[nodiscard]] std::optional<ir::Ids> indices_around(ir::Id value) const;

  /// The branch or loop that a region belongs to.
  [[nodiscard]] const ir::Instruction& owner(ir::Id region) const { return function_[owners_[region]]; }

 private:
  /// A bit for each parameter. Those that find no room share the last.
  using Mask = std::bitset<128>;

  [[nodiscard]] Mask mask(Variables variables) const;
  const Polynomial& form(ir::Id value, int depth) const;

  const ir::Function& function_;
  std::vector<Mask> uses_;
  std::vector<bool> is_gathered_, is_straight_;
  ir::Ids owners_;
  mutable std::unordered_map<ir::Id, Polynomial> forms_;
};

}  // namespace keel::detail::analysis
