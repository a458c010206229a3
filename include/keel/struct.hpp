// KEEL_STRUCT and KEEL_STATE: they make a user's struct an element type, or a state.
#pragma once

#include <array>
#include <concepts>
#include <tuple>

#include "keel/expr.hpp"

/// At global scope: `KEEL_STRUCT(Body, x, y, z, mass);` naming every field, in order.
#define KEEL_STRUCT(Name, ...)                          \
  template <std::same_as<Name> KeelSelf>                \
  struct keel::detail::Struct<KeelSelf> {               \
    struct Members {                                    \
      KEEL_DETAIL_EACH(KEEL_DETAIL_MEMBER, __VA_ARGS__) \
    };                                                  \
    KEEL_DETAIL_FIELDS(__VA_ARGS__)                     \
  }

/// The same for a struct of Exprs, ArrayExprs and states of them: `KEEL_STATE(Wave, height, speed, time);`. Loops carry
/// it, branches give it, and `run` gives it as a tuple.
#define KEEL_STATE(Name, ...)             \
  template <std::same_as<Name> KeelSelf>  \
  struct keel::detail::Struct<KeelSelf> { \
    KEEL_DETAIL_FIELDS(__VA_ARGS__)       \
  }

#define KEEL_DETAIL_FIELDS(...)                                                        \
  static constexpr std::array names{KEEL_DETAIL_EACH(KEEL_DETAIL_NAME, __VA_ARGS__)};  \
  template <class KeelAny>                                                             \
  static constexpr auto tie(KeelAny& keel_value) {                                     \
    if constexpr (std::same_as<KeelAny, KeelSelf>) {                                   \
      [[maybe_unused]] auto& [__VA_ARGS__] = keel_value; /* Is every field named? */   \
    }                                                                                  \
    return keel::detail::tie_rest(0 KEEL_DETAIL_EACH(KEEL_DETAIL_FIELD, __VA_ARGS__)); \
  }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are member names
#define KEEL_DETAIL_MEMBER(field) keel::Expr<decltype(KeelSelf::field)> field;
#define KEEL_DETAIL_FIELD(field) , keel_value.field
#define KEEL_DETAIL_NAME(field) #field,
// NOLINTEND(bugprone-macro-parentheses)

// Applies `macro` to each argument. Every rescan by EXPAND takes one more, up to 256.
#define KEEL_DETAIL_EACH(macro, ...) KEEL_DETAIL_EXPAND_256(KEEL_DETAIL_STEP(macro, __VA_ARGS__))
#define KEEL_DETAIL_STEP(macro, first, ...) \
  macro(first) __VA_OPT__(KEEL_DETAIL_STEP_AGAIN KEEL_DETAIL_PARENTHESES(macro, __VA_ARGS__))
#define KEEL_DETAIL_STEP_AGAIN() KEEL_DETAIL_STEP
#define KEEL_DETAIL_PARENTHESES ()
#define KEEL_DETAIL_EXPAND_256(...) \
  KEEL_DETAIL_EXPAND_64(KEEL_DETAIL_EXPAND_64(KEEL_DETAIL_EXPAND_64(KEEL_DETAIL_EXPAND_64(__VA_ARGS__))))
#define KEEL_DETAIL_EXPAND_64(...) \
  KEEL_DETAIL_EXPAND_16(KEEL_DETAIL_EXPAND_16(KEEL_DETAIL_EXPAND_16(KEEL_DETAIL_EXPAND_16(__VA_ARGS__))))
#define KEEL_DETAIL_EXPAND_16(...) \
  KEEL_DETAIL_EXPAND_4(KEEL_DETAIL_EXPAND_4(KEEL_DETAIL_EXPAND_4(KEEL_DETAIL_EXPAND_4(__VA_ARGS__))))
#define KEEL_DETAIL_EXPAND_4(...) KEEL_DETAIL_SAME(KEEL_DETAIL_SAME(KEEL_DETAIL_SAME(KEEL_DETAIL_SAME(__VA_ARGS__))))
#define KEEL_DETAIL_SAME(...) __VA_ARGS__

namespace keel::detail {

template <class... Ts>
constexpr auto tie_rest(int /*first*/, Ts&... fields) {
  return std::tie(fields...);
}

}  // namespace keel::detail
