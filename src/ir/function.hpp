// Scalar functions: typed SSA in one flat vector, with regions for branches and loops.
//
// An instruction is also the value it defines, and its operands come before it. Besides the uniform operations:
//
//   parameter             of its region. `immediate` is its rank; an array is only ever loaded from.
//   argument              number `immediate` of the kernel that the function belongs to.
//   constant              the word `immediate`.
//   load(array, i...)     unchecked: whoever emits it knows that the index is inside.
//   check(ok, shown...)   a token that has failed, at site `immediate`, unless `ok`.
//   guard(token, x)       x, having failed if the token has.
//   branch(c)             runs its first or its second region.
//   while_loop(state...)  tests with its first region and steps with its second.
//   for_loop(begin, end, state...)   steps with its one region, whose parameters are the index and the state.
//   reduce(length)        a nested fold. Its first region gives the element at an index below the length, and its
//                         second combines two elements. It may be bracketed in any way. Of nothing it gives any value.
//   result(control)       number `immediate` of what a branch or loop gave.
//
// Only `check` fails, and a failure is a tag on a value, not a jump. It passes from operands to results, except from
// the side that a `select` does not take. A tagged load reads nothing, a tagged condition runs no region, and a loop
// ends as soon as its state is tagged. A failure is raised only when it reaches a result of the function.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/op_table.hpp"
#include "support/failure.hpp"
#include "support/hash.hpp"

namespace keel::detail::ir {

using Id = std::uint32_t;
using Ids = std::vector<Id>;
inline constexpr Id none = std::numeric_limits<Id>::max();

/// What a failed check reports.
struct Site {
  ErrorKind kind = ErrorKind::usage;
  Location source;
  std::string text;  // A format with a field for each value shown.
  std::vector<Type> shown{};
};

/// A failure record has room for this many values.
inline constexpr std::size_t max_shown = 30;

/// The site's text with the values filled in. A text that does not suit them is a `UsageError`.
std::string describe(const Site& site, std::span<const Word> shown);
[[noreturn]] void raise(const Site& site, std::span<const Word> shown);

/// `[{}, {}]`: the fields for a shape or index in a site's text.
std::string list_format(std::size_t rank);

struct Instruction {
  Op op = Op::constant;
  Type type = Type::boolean;
  Word immediate = 0;
  Ids operands{};
  std::array<Id, 2> regions{none, none};
  Id home = 0;  // The region it stands in.
  bool may_fail = false;
};

struct Function {
  struct Region {
    Ids parameters{};
    Ids body{};  // In order; not the parameters.
    Ids results{};
    Id parent = none;
  };

  std::vector<Instruction> values;
  std::vector<Region> regions{Region{}};  // The first is the function's own.
  std::vector<Site> sites;

  /// Equal for functions that do the same and report the same lines.
  Digest identity;

  [[nodiscard]] const Instruction& operator[](Id id) const { return values[id]; }
  [[nodiscard]] const Ids& parameters() const { return regions[0].parameters; }
  [[nodiscard]] const Ids& results() const { return regions[0].results; }
  [[nodiscard]] bool may_fail() const { return !sites.empty(); }
  [[nodiscard]] bool has_loop() const;
  [[nodiscard]] bool has_nested_fold() const;

  /// The value under any guards.
  [[nodiscard]] Id unguarded(Id value) const;
};

using FunctionPtr = std::shared_ptr<const Function>;

std::vector<Type> types_of(const Function& function, std::span<const Id> values);

/// For each value, whether any of `roots` needs it. A value for which `is_given` holds needs no other.
std::vector<bool> needed_by(const Function& function, std::span<const Id> roots,
                            const std::function<bool(Id)>& is_given = {});

/// The values from outside that a region uses, in the regions within it too.
Ids free_values(const Function& function, Id region);

/// For each value, whether it depends on any of `sources`, inside a branch or loop too.
std::vector<bool> dependents(const Function& function, std::span<const Id> sources);

/// Drops what no result needs, apart from parameters, and sets `identity`.
void compact(Function& function);

/// The sum of the costs of its instructions.
int cost_of(const Function& function);

}  // namespace keel::detail::ir
