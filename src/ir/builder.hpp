// Builds a scalar function, sharing equal instructions and folding constants as it goes.
//
// It rewrites only what keeps every bit and every failure: integer identities, and choices on a constant.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "ir/function.hpp"

namespace keel::detail::ir {

class Builder {
 public:
  Id parameter(Type type, std::size_t rank = 0);
  /// A parameter of the function itself, whatever region is open.
  Id outer_parameter(Type type, std::size_t rank = 0);
  Ids parameters(std::span<const Type> types);
  Id argument(Type type, std::size_t number);
  Id constant(Type type, Word word);
  Id integer(std::int64_t value) { return constant(Type::i64, to_word(value)); }
  Id boolean(bool value) { return constant(Type::boolean, to_word(value)); }

  /// A uniform operation, `select` or `guard`.
  Id apply(Op op, Ids operands);
  Id cast(Type type, Id value, Op op = Op::cast);
  Id load(Id array, std::span<const Id> index);

  /// The token of a check. The site's `shown` is filled in here.
  Id check(Id condition, std::span<const Id> shown, Site site);

  Id add(Id a, Id b) { return apply(Op::add, {a, b}); }
  Id subtract(Id a, Id b) { return apply(Op::subtract, {a, b}); }
  Id multiply(Id a, Id b) { return apply(Op::multiply, {a, b}); }
  Id select(Id condition, Id a, Id b) { return apply(Op::select, {condition, a, b}); }

  /// Starts a region inside the current one. Instructions go there until it is closed.
  Id open_region();
  void close_region(Ids results);
  [[nodiscard]] Id current_region() const { return current_; }

  /// Goes on in another region that is still open.
  void move_to(Id region) { current_ = region; }

  /// A branch or loop over closed regions. Gives its results.
  Ids control(Op op, Ids operands, std::array<Id, 2> regions);
  Ids branch(Id condition, const std::function<Ids()>& if_true, const std::function<Ids()>& if_false);

  /// Promises that 0 <= index < extent, which lets `inside` fold.
  void assume_inside(Id index, Id extent) { inside_.emplace(index, extent); }

  /// Whether a value can be used in the current region.
  [[nodiscard]] bool is_visible(Id value) const;
  [[nodiscard]] std::optional<Word> constant_of(Id value) const;
  /// The value under any guards.
  [[nodiscard]] Id unguarded(Id value) const { return function_.unguarded(value); }
  [[nodiscard]] const Instruction& operator[](Id id) const { return function_[id]; }

  /// What has been built so far.
  [[nodiscard]] const Function& function() const { return function_; }

  /// Puts the function's parameters in another order than they were made in, or leaves out unused ones.
  void set_parameters(Ids parameters) { function_.regions[0].parameters = std::move(parameters); }

  /// The finished function, without what `results` do not need.
  FunctionPtr finish(Ids results) &&;

 private:
  Id append(Instruction instruction);
  Id intern(Instruction instruction);
  std::optional<Id> simplify_select(const Ids& operands);
  std::optional<Id> simplify_integer(Op op, const Ids& operands);

  Function function_;
  Id current_ = 0;
  std::unordered_multimap<Word, Id> interned_;
  std::set<std::pair<Id, Id>> inside_;
};

}  // namespace keel::detail::ir
