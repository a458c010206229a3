#include "trace/nested.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ir/operands.hpp"
#include "trace/inline_function.hpp"
#include "trace/library.hpp"

namespace keel::detail::trace {
namespace {

/// Unlike the passes over a graph, this recurses, and must fit the stack with a sanitizer's large frames too.
constexpr int max_chain = 500;

/// An array that is read at several indices is traced for each, which doubles with every step of a chain.
constexpr std::size_t max_traced = 50'000;

/// The index in `to` of the element that has `index` in `from`.
Values carried_over(Fields index, Fields from, Fields to, Location source) {
  Int flat = index.empty() ? Int(0) : as_int(index[0]);
  for (std::size_t k = 1; k < from.size(); ++k) flat = flat * as_int(from[k]) + as_int(index[k]);
  Values moved(to.size());
  for (std::size_t k = to.size(); k-- > 1;) {
    const Int rows = quotient(flat, as_int(to[k]), source);
    moved[k] = untyped(flat - rows * as_int(to[k]));
    flat = rows;
  }
  moved[0] = untyped(flat);
  return moved;
}

/// Whether an array is a nested producer that cannot be a node. One with a failure that a guard may prevent cannot.
bool is_traced_anew(const Term& term) {
  return is_nested(term) && term.is_producer() &&
         (!is_region(term.home) || term.may_fail || term.rank() == 0 || any_nested(term.checks()) ||
          std::ranges::any_of(term.shape(), [](const Value& extent) { return extent.term()->may_fail; }));
}

/// Traces each array at each index once, which keeps sharing. Any other is computed beforehand and loaded
/// from, unless it has a failure that a nested `select` is to hold back.
class Expansion {
 public:
  Values elements(Fields arrays, const Values& index, bool is_guarded) {
    return collect(arrays,
                   [&](const Value& array) { return element(array, index, is_guarded && array.term()->may_fail); });
  }

 private:
  Value element(const Value& array, const Values& index, bool is_guarded) {
    const Term& term = *array.term();
    const bool is_view = term.as<ir::Operation>() != nullptr && term.is_producer() && is_nested(term);
    if (term.rank() == 0 && !is_view) return array;
    if (term.rank() > 0 && !is_traced_anew(term) && !is_guarded) {
      return make(Instruction{Op::load}, {term.types[array.result()]}, {.inputs = index, .captures = {&array, 1}},
                  term.source)[0];
    }

    std::vector<std::pair<const Term*, std::uint32_t>> key{{&term, is_guarded}};
    for (const Value& coordinate : index) key.emplace_back(coordinate.term(), coordinate.result());
    Known& known = known_[key];
    if (known.element.empty()) {
      if (++depth_ > max_chain || known_.size() > max_traced) {
        fail(ErrorKind::usage, term.source,
             fmt::format("an element of an array inside a scalar function takes at most {} array operations in a "
                         "chain, and {} in all. Use for_loop or vmap.",
                         max_chain, max_traced));
      }
      known = {index, guard(is_traced_anew(term) ? Fields() : term.checks(), compute(term, index, is_guarded))};
      --depth_;
    }
    return known.element[array.result()];
  }

  Values compute(const Term& term, const Values& index, bool is_guarded) {
    if (const auto* instruction = term.as<Instruction>()) {
      const Values first = elements(term.inputs().first(1), index, is_guarded);
      const Values rest = elements(term.inputs().subspan(1), index, is_guarded || instruction->op == Op::select);
      return make(*instruction, term.types, {.inputs = joined(first, rest)}, term.source);
    }
    if (const ir::Map* map = term.as_map()) {
      return inline_function(*map->function, joined(index, elements(term.inputs(), index, is_guarded), term.captures()),
                             term.source);
    }
    const auto* view = std::get_if<ir::Reindex>(term.as<ir::Operation>());
    if (view == nullptr) {
      return elements(term.inputs(), carried_over(index, term.shape(), term.inputs()[0].term()->shape(), term.source),
                      is_guarded);
    }
    Values from;
    for (const ir::Id axis : view->axes) {
      const auto [offset, step] = ir::offset_and_step(term, from.size());
      from.push_back(axis == ir::none ? offset : untyped(as_int(index[axis]) * as_int(step) + as_int(offset)));
    }
    return elements(term.inputs(), from, is_guarded);
  }

  struct Known {
    Values index;  // Held, so that no other terms get the addresses in the key.
    Values element;
  };

  std::map<std::vector<std::pair<const Term*, std::uint32_t>>, Known> known_;
  int depth_ = 0;
};

}  // namespace

bool any_nested(Fields values) {
  return std::ranges::any_of(values, [](const Value& value) { return is_nested(*value.term()); });
}

Values checks_of(Fields array) {
  Values checks;
  for (const Value& field : array) {
    if (!is_traced_anew(*field.term())) continue;
    for (const Value& token : field.term()->checks()) {
      if (std::ranges::find(checks, token) == checks.end()) checks.push_back(token);
    }
  }
  return checks;
}

Values element_of(Fields array, Fields index) { return Expansion().elements(array, joined(index), false); }

}  // namespace keel::detail::trace
