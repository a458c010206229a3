// Terms: what the user's calls build. Immutable, counted by reference, and shared between threads.
//
// A term is a graph node or a scalar instruction that does not yet know which graph or function it is part of.
// `cut` makes scalar functions out of terms, and `flatten` makes graphs.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <variant>

#include "ir/graph.hpp"
#include "keel/detail/value.hpp"

namespace keel::detail {

namespace runtime {
class Storage;
}

namespace trace {

/// Names a function, branch or loop body while it is traced. The default is the top level.
struct ScopeId {
  std::uint64_t serial = 0;
  std::uint32_t depth = 0;
};

/// An instruction of ir/function.hpp on the term's inputs. With a shape, it works element by element.
/// The `immediate` of a check is 1 if a guard can prevent it, and 0 if it is about the shape of an array.
struct Instruction {
  Op op = Op::constant;
  ir::Word immediate = 0;
  std::shared_ptr<const ir::Site> site{};

  /// For a constant that is likely to differ from run to run, such as an extent: it is never compiled in.
  bool varies = false;
};

struct Stored {
  std::shared_ptr<runtime::Storage> storage;
};

/// A branch, loop, nest or nested fold, with operands as in `ir::Control`. If it contains no arrays it is scalar code,
/// and has its results itself.
struct Control {
  struct Block {
    std::uint64_t scope = 0;
    Values parameters{};
    Values results{};

    /// Of a function that became a nest: its other parameters, and the values that they stand for.
    std::vector<std::pair<Value, Value>> definitions{};
  };

  Op op = Op::branch;
  bool of_arrays = false;
  std::vector<Block> blocks{};
  bool is_static = false;
};

}  // namespace trace

struct Term : ir::Operands<Value> {
  using What = std::variant<trace::Instruction, trace::Stored, trace::Control, ir::Operation>;

  What what;
  std::vector<Type> types;
  Location source;

  trace::ScopeId home;        // It may be used only while this is open.
  std::uint64_t region = 0;   // The innermost scope around it that may contain arrays.
  std::uint64_t depends = 0;  // A bit for the depth of each scope whose parameters it needs.

  /// A bit for each scope of scalars that must become a region of the graph, since it holds an array operation that
  /// this term needs and that no scalar code can do.
  std::uint64_t needs_regions = 0;

  /// Whether it has a failure that a guard around its use could prevent.
  bool may_fail = false;

  /// Whether it may fail, and has a choice of its own that may prevent that.
  bool is_guarding = false;

  mutable std::atomic<std::int64_t> references = 0;
  mutable const Term* next_to_delete = nullptr;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&what);
  }

  /// Whether it is scalar code, which a function can take in.
  [[nodiscard]] bool is_scalar_code() const;
  [[nodiscard]] bool is_check() const;

  /// Whether it is scalar code, a map or a view, any element of which can be traced by itself.
  [[nodiscard]] bool is_producer() const;
  [[nodiscard]] const ir::Map* as_map() const;
};

namespace trace {

using Groups = ir::Operands<Value>::Groups;

/// A new term in the current scope, and its results. Throws `UsageError` for an operand that cannot be used here.
Values make(Term::What what, std::vector<Type> types, const Groups& operands, Location source);

/// A term that belongs to no scope: a constant, or stored data.
Value make_free(Term::What what, Type type, Fields shape = {});

Value make_parameter(ScopeId scope, Type type, Fields shape = {});

/// The term of a value. One that was never assigned, or whose scope has closed, is a `UsageError`.
const Term& term_of(const Value& value, Location source = {});

inline Type type_of(const Value& value, Location source = {}) { return term_of(value, source).types[value.result()]; }
inline std::vector<Type> types_of(Fields values, Location source) {
  return collect(values, [&](const Value& value) { return type_of(value, source); });
}

/// Whether it depends on the arguments of a scalar function that is being traced.
bool is_nested(const Term& term);

/// The instruction of a constant, or null.
const Instruction* constant_of(const Value& value);

}  // namespace trace
}  // namespace keel::detail
