#include "trace/scope.hpp"

#include <algorithm>
#include <atomic>
#include <string_view>

namespace keel::detail::trace {
namespace {

constexpr std::uint32_t max_depth = 62;

thread_local Scope* innermost = nullptr;
thread_local Location attribution;

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

Scope::Scope(Level level, Location source)
    : outer_(innermost), id_{next_serial(), current_scope().depth + 1}, level_(level), source_(users_line(source)) {
  if (id_.depth > max_depth) fail(ErrorKind::usage, source_, "functions, branches and loops nest at most 62 deep");
  innermost = this;
}

Scope::~Scope() { innermost = outer_; }

Values Scope::parameters(std::span<const Type> types) const {
  return collect(types, [&](Type type) { return make_parameter(id_, type); });
}

bool Scope::must_be_region(Fields results) const {
  return level_ == Level::nest || std::ranges::any_of(results, [&](const Value& result) {
           return (term_of(result, source_).needs_regions & bit_of(id_)) != 0;
         });
}

Attribution::Attribution(Location source) : outer_(std::exchange(attribution, attributed(source))) {}
Attribution::~Attribution() { attribution = outer_; }

Location attributed(Location source) { return attribution.file != nullptr ? attribution : source; }

bool is_open(ScopeId scope) {
  if (scope.serial == 0) return true;
  const Scope* open = innermost;
  while (open != nullptr && open->id_.serial != scope.serial) open = open->outer_;
  return open != nullptr;
}

bool is_region(ScopeId scope) {
  const Scope* open = innermost;
  while (open != nullptr && open->id_.serial != scope.serial) open = open->outer_;
  return open != nullptr && open->level_ != Scope::Level::scalars;
}

ScopeId current_scope() { return innermost != nullptr ? innermost->id_ : ScopeId{}; }

bool in_scalar_function() { return innermost != nullptr && innermost->level_ != Scope::Level::arrays; }

ScopeId current_region() {
  const Scope* scope = innermost;
  while (scope != nullptr && scope->level_ != Scope::Level::arrays) scope = scope->outer_;
  return scope != nullptr ? scope->id_ : ScopeId{};
}

std::uint64_t scalar_scopes() {
  std::uint64_t bits = 0;
  for (const Scope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    if (scope->level_ != Scope::Level::arrays) bits |= bit_of(scope->id_);
  }
  return bits;
}

void note_array() {
  for (Scope* scope = innermost; scope != nullptr; scope = scope->outer_) scope->has_arrays_ = true;
}

Location users_line(Location source) {
  source = attributed(source);
  const bool known = source.file != nullptr && std::string_view(source.file).find("/c++/") == std::string_view::npos;
  return known || innermost == nullptr ? source : innermost->source_;
}

}  // namespace keel::detail::trace
