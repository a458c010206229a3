// What can be told about extents while they are traced.
#pragma once

#include <map>
#include <optional>

#include "trace/library.hpp"

namespace keel::detail::trace {

/// `end - begin`, without the terms that the two have in common. So a window `Range{i, i + w}` has the length `w`.
Int difference(const Int& end, const Int& begin);

/// The extents of arrays that were traced in a scope, as seen from outside it.
class OuterExtents {
 public:
  explicit OuterExtents(ScopeId scope) : scope_(scope) {}

  /// Takes an extent of a loop's state to stay as it starts.
  void assume(const Value& parameter, const Value& initial) { assumed_[parameter.term()] = initial; }

  /// Whether `likely` gives the extent itself, whatever the scope's parameters are.
  [[nodiscard]] bool is_exact(const Value& extent) { return find(extent).is_exact; }

  /// Call it once the scope has closed. It takes the state of a loop to keep its shape, and a branch to take its first
  /// side. It is 0 if the extent depends on anything else in the scope.
  Value likely(const Value& extent);

 private:
  struct Finding {
    bool is_known = false, is_exact = false;
  };

  Finding find(const Value& extent);
  Value retrace(const Value& extent);

  /// The value that stands for a guard, or for what a branch or loop gives.
  [[nodiscard]] std::optional<Value> source_of(const Value& extent) const;
  [[nodiscard]] bool is_outside(const Term& term) const { return term.home.depth < scope_.depth && is_open(term.home); }

  ScopeId scope_;
  std::map<const Term*, Value> assumed_, retraced_;
  std::map<const Term*, Finding> found_;
  int depth_ = 0;
};

}  // namespace keel::detail::trace
