#include "trace/library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "keel/control.hpp"
#include "support/host_memory.hpp"
#include "trace/nested.hpp"
#include "trace/nests.hpp"

namespace keel::detail::trace {
namespace {

Values check(const Bool& holds, bool guardable, ir::Site site, const std::function<std::string()>& text, Fields shown) {
  const Instruction* known = constant_of(untyped(holds));
  if (known != nullptr && known->immediate != 0) return {};
  site.source = users_line(site.source);
  site.text = text();
  const Location source = site.source;
  return make(Instruction{Op::check, guardable ? 1U : 0U, std::make_shared<const ir::Site>(std::move(site))},
              {Type::boolean}, {.inputs = joined(Values{untyped(holds)}, shown)}, source);
}

}  // namespace

Value literal(Type type, ir::Word word, bool varies) {
  return make_free(Instruction{.op = Op::constant, .immediate = word, .varies = varies}, type);
}

// Never destroyed: an Array at namespace scope may be used after this file's statics are gone.
const Value& zero() {
  static const Value* const value = new Value(literal(Type::i64, 0));
  return *value;
}

const Value& one() {
  static const Value* const value = new Value(literal(Type::i64, 1));
  return *value;
}

Value varying(const Value& value) {
  const Instruction* known = constant_of(value);
  return known != nullptr && !known->varies ? literal(type_of(value), known->immediate, true) : value;
}

bool is_small_offset(const Value& value) {
  constexpr std::int64_t limit = 16;
  const Instruction* known = constant_of(value);
  if (known == nullptr || known->varies) return false;
  const auto offset = ir::from_word<std::int64_t>(known->immediate);
  return offset >= -limit && offset <= limit;
}

Value as_offset(const Value& value) { return is_small_offset(value) ? value : varying(value); }

Values check_shape(const Bool& holds, ErrorKind kind, Location source, const std::function<std::string()>& text,
                   Fields shown) {
  return check(holds, false, {kind, source, {}}, text, shown);
}

Values check_element(const Bool& holds, ErrorKind kind, Location source, const std::function<std::string()>& text,
                     Fields shown) {
  return check(holds, true, {kind, source, {}}, text, shown);
}

Values guard(Fields tokens, Values values) {
  for (const Value& token : tokens) {
    for (Value& value : values) {
      value = make(Instruction{Op::guard}, {type_of(value, token.term()->source)}, {.inputs = std::array{token, value}},
                   token.term()->source)[0];
    }
  }
  return values;
}

Int product(Fields extents) {
  Int count = as_int(extents.empty() ? one() : extents[0]);
  for (std::size_t k = 1; k < extents.size(); ++k) count *= as_int(extents[k]);
  return count;
}

Bool is_inside(Fields index, Fields shape) {
  Bool inside = true;
  for (std::size_t k = 0; k < index.size(); ++k) inside &= lift<bool>(apply(Op::inside, {index[k], shape[k]}, {}));
  return inside;
}

Int quotient(const Int& a, const Int& b, Location source) {
  return as_int(make(Instruction{Op::divide}, {Type::i64}, {.inputs = std::array{untyped(a), untyped(b)}}, source)[0]);
}

Int bit_length(const Int& n) { return 64 - keel::cast<std::int64_t>(countl_zero(n)); }

Values with_axes(Fields values, std::size_t axis, std::initializer_list<Int> others, std::size_t count) {
  return joined(values.first(axis), collect(others, untyped<std::int64_t>), values.subspan(axis + count));
}

Values new_shape(Fields extents, Location source, ErrorKind too_large) {
  const Values shape = collect(extents, varying);
  Bool valid = true;
  Expr<double> count = 1;
  for (const Value& extent : shape) {
    term_of(extent, source);
    valid &= as_int(extent) >= 0;
    if (shape.size() > 1) count *= keel::cast<double>(as_int(extent));
  }
  const auto text = [&](std::string_view fault) {
    return [&shape, fault] { return fmt::format("an array of shape {} {}", ir::list_format(shape.size()), fault); };
  };
  const Values signs = check_shape(valid, ErrorKind::shape, source, text("would have a negative extent"), shape);
  const Values fits = check_shape(count <= static_cast<double>(max_elements), too_large, source,
                                  text("has over 2^59 elements, and is larger than any memory"), shape);
  return guard(joined(signs, fits), shape);
}

Values check_equal(Fields a, Fields b, std::string_view text, Location source) {
  const auto same = [](const Value& x, const Value& y) {
    const Instruction* first = constant_of(x);
    const Instruction* second = constant_of(y);
    return x == y || (first != nullptr && second != nullptr && first->immediate == second->immediate);
  };
  if (std::ranges::equal(a, b, same)) return {};
  const auto filled = [&] {
    return fmt::format(fmt::runtime(text), ir::list_format(a.size()), ir::list_format(b.size()));
  };
  return check_shape(lift<bool>(all_equal(a, b, source)), ErrorKind::shape, source, filled, joined(a, b));
}

CommonShape common_shape(Fields values, Location source) {
  CommonShape common;
  Fields previous;
  for (const Value& value : values) {
    const Fields extents = term_of(value, source).shape();
    if (extents.empty() || std::ranges::equal(extents, previous)) continue;
    previous = extents;
    if (!common.extents.empty()) {
      extend(common.checks,
             check_equal(
                 common.extents, extents,
                 "map over arrays of different shapes, {0} and {1}. To stretch one, use broadcast_to or replicate.",
                 source));
    }
    // A loop's own extents are preferred, which shows that its state keeps its shape.
    if (common.extents.empty() || std::bit_floor(extents[0].term()->depends) > common.extents[0].term()->depends) {
      common.extents = joined(extents);
    }
  }
  return common;
}

Values smallest_shape(std::span<const Fields> arrays, Location source) {
  Values smallest = joined(shape(arrays[0], source));
  for (const Fields array : arrays.subspan(1)) {
    const Fields extents = shape(array, source);
    for (std::size_t k = 0; k < smallest.size(); ++k) smallest[k] = apply(Op::min, {smallest[k], extents[k]}, source);
  }
  return smallest;
}

Values load(Fields array, Fields index, Location source) {
  for (const Value& field : array) term_of(field, source);
  if (index.empty()) return joined(array);
  const Values checks = checks_of(array);
  return guard(checks, element_of(array, guard(checks, joined(index))));
}

Values map_indexed(const CommonShape& shape, Fields arrays, Callback f, Location source) {
  if (shape.extents.empty()) return guard(shape.checks, f(arrays));
  std::optional<Scope> scope(std::in_place, Scope::Level::scalars, source);
  const ScopeId id = scope->id();
  const Values index = scope->parameters(std::vector(shape.extents.size(), Type::i64));
  const Values parameters = scope->parameters(types_of(arrays, source));
  const Values results = f(joined(index, parameters));
  if (scope->must_be_region(results)) {
    Control::Block block{id.serial, index, results};
    for (const Value& element : load(arrays, index, source))
      block.definitions.emplace_back(parameters[block.definitions.size()], element);
    scope.reset();
    return stacked_scalars(shape, id, std::move(block), source);
  }

  std::vector<Element> elements;
  for (std::size_t k = 0; k < arrays.size(); ++k) elements.push_back({parameters[k], arrays[k]});
  const Cut code = cut(*scope, index, results, source, elements);
  scope.reset();
  return make(ir::Map{code.function}, code.types(),
              {.inputs = code.inputs,
               .captures = code.captures,
               .shape = shape.extents,
               .checks = joined(shape.checks, code.checks)},
              source);
}

Values map_mixed(Fields values, Callback f, Location source) {
  const auto is_array = [&](const Value& value) { return term_of(value, source).rank() > 0; };
  Values arrays;
  std::ranges::copy_if(values, std::back_inserter(arrays), is_array);
  const auto call = [&](Fields elements) {
    auto next = elements.begin();
    return f(collect(values, [&](const Value& value) { return is_array(value) ? *next++ : value; }));
  };
  return map(std::array{Fields(arrays)}, call, source);
}

Values positions(Fields shape, std::size_t axis, Location source) {
  return map_indexed(
      {joined(shape), {}}, {}, [&](Fields index) { return Values{index[axis]}; }, source);
}

Int search(const Int& begin, const Int& end, const std::function<Bool(const Int&)>& is_before) {
  const auto is_open = [](const auto& range) { return std::get<0>(range) < std::get<1>(range); };
  const auto halve = [&](const auto& range) {
    const auto& [low, high] = range;
    const Int middle = (low + high) >> 1;
    const Bool before = is_before(middle);
    return std::tuple{keel::select(before, middle + 1, low), keel::select(before, high, middle)};
  };
  return std::get<0>(keel::while_loop(std::tuple{begin, end}, is_open, halve));
}

Values choose(const Bool& condition, std::size_t width, const std::function<Values()>& if_true,
              const std::function<Values()>& if_false, Location source) {
  return branch(
      untyped(condition), {.widths = {width}}, [&](Fields) { return if_true(); }, [&](Fields) { return if_false(); },
      source);
}

Cut trace_operator(std::span<const Type> types, Callback combine, Location source) {
  const Scope scope(Scope::Level::scalars, source);
  const Values operands = scope.parameters(joined(types, types));
  const Values results = combine(operands);
  if (scope.must_be_region(results)) {
    fail(ErrorKind::usage, users_line(source),
         "the operator of a fold, a scan or a scatter may hold maps, rearrangements and folds, but no other array "
         "operation on its operands. Use for_loop or collect_loop.");
  }
  return cut(scope, operands, results, source);
}

}  // namespace keel::detail::trace
