// The untyped handle under every Expr, ArrayExpr and Array, and the scalar operations on it.
//
// A value has one primitive type and a rank; a scalar is a value of rank 0. Compound elements are lists of values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "keel/detail/location.hpp"
#include "keel/detail/op.hpp"

namespace keel::detail {

struct Term;

/// One result of a traced operation. Copies share it.
class Value {
 public:
  constexpr Value() = default;
  Value(const Term* term, std::uint32_t result) noexcept;
  Value(const Value& other) noexcept : Value(other.term_, other.result_) {}
  Value(Value&& other) noexcept : term_(std::exchange(other.term_, nullptr)), result_(other.result_) {}
  Value& operator=(const Value& other) noexcept { return *this = Value(other); }
  Value& operator=(Value&& other) noexcept {
    std::swap(term_, other.term_);
    std::swap(result_, other.result_);
    return *this;
  }
  ~Value();

  [[nodiscard]] const Term* term() const { return term_; }
  [[nodiscard]] std::uint32_t result() const { return result_; }
  friend bool operator==(const Value&, const Value&) = default;

 private:
  const Term* term_ = nullptr;
  std::uint32_t result_ = 0;
};

using Values = std::vector<Value>;
using Fields = std::span<const Value>;

/// A reference to a callable from values to values. The callable must outlive it.
class Callback {
 public:
  template <class F>
  Callback(const F& f)  // NOLINT(google-explicit-constructor): stands for the lambda it refers to
      : callable_(&f), call_([](const void* callable, Fields values) -> Values {
          return (*static_cast<const F*>(callable))(values);
        }) {}

  Values operator()(Fields values) const { return call_(callable_, values); }

 private:
  const void* callable_;
  Values (*call_)(const void*, Fields);
};

/// What happens to a finite, nonzero host number that a floating type would hold as infinity or zero.
enum class OutOfRange : std::uint8_t { refuse, round };

/// A host number as a constant of `type`. One that does not fit is a `UsageError`.
Value number(Type type, std::int64_t value, Location source, OutOfRange rule = OutOfRange::refuse);
Value number(Type type, std::uint64_t value, Location source, OutOfRange rule = OutOfRange::refuse);
Value number(Type type, double value, Location source, OutOfRange rule = OutOfRange::refuse);

/// The constant whose bytes are at `value`.
Value constant(Type type, const void* value);

// These work on scalars and, element by element, on arrays of one shape with scalars mixed in.
Value apply(Op op, std::initializer_list<Value> operands, Location source);
/// `exponent` is an integer of any type.
Value whole_power(const Value& base, const Value& exponent, Location source);
/// An operand has two values if it is complex, and one if it is real.
Values apply_complex(Op op, std::initializer_list<Values> operands, Location source);
Value cast(Type type, const Value& value, Location source);
Value bit_cast(Type type, const Value& value, Location source);
Value select(const Value& condition, const Value& if_true, const Value& if_false, Location source);
Value logical_and(const Value& a, const Value& b, Location source);
Value logical_or(const Value& a, const Value& b, Location source);

/// Any integer as an `int64`. What is too large for that stays too large, and does not turn negative.
Value to_index(const Value& value, Location source);

Values require(const Value& condition, Fields value, std::string_view text, Fields arguments, Location source);

/// Item `position` of an element that consists of `count` items of equal width, and the element with it replaced.
Values read_item(Fields element, std::size_t count, const Value& position, Location source);
Values replace_item(Fields element, Fields item, const Value& position, Location source);

/// How the values of a state divide into scalars and arrays. The fields of one item share a shape.
struct StateLayout {
  std::vector<std::size_t> widths;
  bool has_arrays = false;
};

Values branch(const Value& condition, const StateLayout& layout, Callback if_true, Callback if_false, Location source);
Values while_loop(Fields state, const StateLayout& layout, Callback test, Callback body, Location source);

/// `body` gets the round's index and then the state.
Values for_loop(const Value& begin, const Value& end, Fields state, const StateLayout& layout, Callback body,
                Location source);

}  // namespace keel::detail
