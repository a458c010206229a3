// The stack of functions, branches and loop bodies that the calling thread is tracing.
#pragma once

#include <cstdint>

#include "trace/term.hpp"

namespace keel::detail::trace {

/// Open while it lives, so an exception from a user's lambda leaves the stack as it was.
class Scope {
 public:
  /// An array that depends on the parameters of a scope of `scalars` is *nested*. A scope of a `nest` is one of scalars
  /// that is sure to become a region of the graph.
  enum class Level : std::uint8_t { scalars, nest, arrays };

  Scope(Level level, Location source);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  [[nodiscard]] ScopeId id() const { return id_; }
  [[nodiscard]] Values parameters(std::span<const Type> types) const;

  /// Whether those results need it to be a region of the graph, and not scalar code.
  [[nodiscard]] bool must_be_region(Fields results) const;

  /// Whether an array operation was traced in it.
  [[nodiscard]] bool has_arrays() const { return has_arrays_; }

 private:
  friend bool is_open(ScopeId scope);
  friend bool is_region(ScopeId scope);
  friend ScopeId current_scope();
  friend bool in_scalar_function();
  friend ScopeId current_region();
  friend std::uint64_t scalar_scopes();
  friend void note_array();
  friend Location users_line(Location source);

  Scope* outer_;
  ScopeId id_;
  Level level_;
  Location source_;
  bool has_arrays_ = false;
};

/// While it lives, the operations that this thread traces have one line, whatever line they are written on.
class Attribution {
 public:
  explicit Attribution(Location source);
  Attribution(const Attribution&) = delete;
  Attribution& operator=(const Attribution&) = delete;
  ~Attribution();

 private:
  Location outer_;
};

/// `source`, unless there is an `Attribution`.
Location attributed(Location source);

constexpr std::uint64_t bit_of(ScopeId scope) { return std::uint64_t{1} << scope.depth; }

bool is_open(ScopeId scope);

/// Whether an open scope is sure to become a region.
bool is_region(ScopeId scope);

ScopeId current_scope();
bool in_scalar_function();

/// The bits of all open scopes.
inline std::uint64_t open_scopes() { return 2 * bit_of(current_scope()) - 1; }

/// The innermost scope that may contain arrays.
ScopeId current_region();

/// The bits of the open scopes of `scalars`.
std::uint64_t scalar_scopes();

/// Tells all open scopes that an array operation was traced in them.
void note_array();

/// `source`, unless it is unknown or inside the standard library (as in `std::divides`): then the enclosing
/// operation's line.
Location users_line(Location source);

}  // namespace keel::detail::trace
