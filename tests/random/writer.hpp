// Writes a random, well-typed program, by tracing it with the untyped operations that lie under the public API.
//
// A program is a list of steps. Each follows a recipe, and makes a thing out of things that earlier steps have made. A
// recipe that takes a function, or has a body, writes steps of its own. Recipes keep indices inside and sums exact, so
// that a program has just one right result, unless it is told that it may fail.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "keel/detail/operations.hpp"
#include "keel/tolerance.hpp"
#include "random/numbers.hpp"
#include "support/failure.hpp"
#include "support/utility.hpp"

namespace keel::test::generator {

using detail::collect;
using detail::Domain;
using detail::ErrorKind;
using detail::extend;
using detail::Fields;
using detail::joined;
using detail::Op;
using detail::Value;
using detail::Values;

/// All that decides a program. Shrinking leaves parts out and shortens arrays.
struct Sketch {
  std::uint64_t seed = 0;
  std::set<std::uint64_t> left_out{};
  std::int64_t longest = most_elements;
  bool respells = false;             // Whether steps are written in other ways, which must give the same results.
  std::set<std::string> favoured{};  // Recipes that are chosen more often than their weights say.
  bool nests = false;                // Whether the program has nests whatever its seed. One in six has them anyway.
  std::string tiles{};               // The choice of that strategy, unless it is left to chance.
};

/// What the writer knows of an extent: its value or, if that depends on data, a bound and a name.
struct Extent {
  std::int64_t most = 0;
  std::uint64_t unknown = 0;

  [[nodiscard]] bool is_known() const { return unknown == 0; }
  [[nodiscard]] bool has_elements() const { return is_known() && most > 0; }
  friend bool operator==(const Extent&, const Extent&) = default;
};

using Extents = std::vector<Extent>;

/// At most that many elements. An empty axis counts as 1, since a fold along it has results.
std::int64_t volume(const Extents& shape);

/// An array, or with no extents a scalar.
struct Thing {
  Values fields;
  Extents shape{};
  bool is_tame = false;

  /// For a result that is not exactly rounded, on which nothing is built.
  Tolerance tolerance{};

  [[nodiscard]] std::size_t rank() const { return shape.size(); }
};

using Made = std::optional<Thing>;

class Writer;

/// Where a step stands: outside any scalar function, inside one, or inside one whose code must neither fail nor loop.
enum class Level : std::uint8_t { outside, inside, plain };

struct Recipe {
  const char* name;
  Made (*make)(Writer& writer, Dice& dice);  // Nothing, if what is at hand does not suit it.
  std::array<int, 3> weights;                // For each place.
};

using Recipes = std::vector<Recipe>;

/// What has been learned while a program was written.
struct Record {
  std::vector<std::uint64_t> parts;  // That a sketch can leave out.
  std::vector<std::string> lines;
  std::set<std::string> recipes;
  bool has_hazards = false;       // Operations that fail for some operands, under a guard or not.
  std::set<ErrorKind> may_throw;  // From those with no guard.
  bool has_nests = false;
};

class Writer {
 public:
  /// With a `stand_in`, a hazard gives that number where it would have failed.
  Writer(const Sketch& sketch, std::optional<int> stand_in, Record& record);

  /// The dice of a new part, unless it is left out.
  std::optional<Dice> part(Dice& dice);

  void write_step(Dice& dice, const Recipes& recipes);
  void write_steps(Dice& dice, std::int64_t count);

  /// Puts a thing at hand, until the body that is being written ends.
  void add(Dice& dice, std::string_view how, Thing thing);

  /// Adds a detail to the line of the step that is being written.
  void note(std::string_view detail);
  [[nodiscard]] const std::string& notes() const { return notes_; }

  /// Calls `body`, which will run up to `repeats` times.
  Values enter(Level place, std::int64_t repeats, const std::function<Values()>& body);

  /// Calls `body`, the function of a nest. Its steps are those of a whole program, so they count as `Level::outside`.
  Values enter_nest(std::int64_t repeats, const std::function<Values()>& body);

  /// Something at hand that suits. What is recent and unused is likelier.
  Made pick(Dice& dice, const std::function<bool(const Thing&)>& suits);

  /// The things of the present body that no step has used, latest first. They count as used from now on.
  std::vector<Thing> take_unused(const std::function<bool(const Thing&)>& suits);

  /// An array that is at hand or else new, and small enough to be gone through here.
  Thing array(Dice& dice, std::size_t least_rank = 1, std::size_t most_rank = detail::max_rank);
  Thing input(Dice& dice, Extents shape);
  Extents new_shape(Dice& dice, std::size_t least_rank, std::size_t most_rank) const;

  /// Which of a step's equal spellings to write. It is the first, unless the sketch respells.
  std::size_t spelling(Dice& dice, std::initializer_list<std::string_view> names);

  /// Whether to write a named operation as its definition in simpler ones, which the interpreter's program does. Both
  /// programs would otherwise share any mistake in how the operation is traced.
  [[nodiscard]] bool writes_definitions() const { return !sketch_.respells; }

  [[nodiscard]] Level place() const { return place_; }
  [[nodiscard]] std::int64_t longest() const { return sketch_.longest; }

  /// The most elements that a step here may go through.
  [[nodiscard]] std::int64_t room() const;

  /// The line of the step, which errors and `explain` show.
  [[nodiscard]] detail::Location at() const { return {"step", step_}; }

  const std::optional<int> stand_in;
  const bool may_fail, is_deterministic, nests;
  Record& record;

 private:
  struct Held {
    Thing thing;
    std::uint64_t id;
    int step;
    bool is_used = false;
  };

  const Sketch& sketch_;
  std::vector<Held> at_hand_;
  std::size_t body_start_ = 0;
  Level place_ = Level::outside;
  std::int64_t repeats_ = 1;
  int depth_ = 0, step_ = 0, step_count_ = 0;
  std::string notes_;
};

// The recipes, by the file that has them.
Recipes scalar_recipes();
Recipes compound_recipes();
Recipes hazard_recipes();
Recipes view_recipes();
Recipes collective_recipes();
Recipes contraction_recipes();
Recipes fourier_recipes();
Recipes selection_recipes();
Recipes order_recipes();
Recipes slice_recipes();
Recipes stencil_recipes();
Recipes spelling_recipes();
Recipes time_loop_recipes();
Recipes control_recipes();
Recipes idiom_recipes();

// Only a program that `nests` has these.
Recipes nest_recipes();

// These end a program, since their results are not exact, or may be refused as a whole.
Recipes inexact_recipes();
Recipes mistake_recipes();

std::set<std::string> recipe_names();

}  // namespace keel::test::generator
