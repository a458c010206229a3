#include "trace/nests.hpp"

#include <limits>

#include "trace/extents.hpp"
#include "trace/view.hpp"

namespace keel::detail {
namespace trace {
namespace {

/// A nest, whose results are given their shapes one by one.
class Nest {
 public:
  Nest(const CommonShape& shape, Control::Block block, Location source)
      : types_(collect(block.results, [](const Value& result) { return result.term()->types[result.result()]; })),
        node_(make(Control{Op::nest, true, {std::move(block)}}, {}, {.extras = shape.extents, .checks = shape.checks},
                   source)),
        source_(source) {}

  [[nodiscard]] Value result(std::size_t k, Fields shape) const {
    return make(ir::Result{static_cast<ir::Id>(k)}, {types_[k]}, {.inputs = node_, .shape = shape}, source_)[0];
  }

 private:
  std::vector<Type> types_;
  Values node_;
  Location source_;
};

/// The value that all of `extents` have, or `otherwise` if there are none.
Value common_extent(const Value& extents, const Value& otherwise, Location source) {
  const auto extreme = [&](Op op, const Int& start) {
    const auto combine = [&](Fields x) { return Values{apply(op, {x[0], x[1]}, source)}; };
    return fold({&extents, 1}, {}, {&untyped(start), 1}, combine, source)[0];
  };
  const Value least = extreme(Op::min, std::numeric_limits<std::int64_t>::max()), most = extreme(Op::max, 0);
  const Bool is_empty = product(shape({&extents, 1}, source)) == 0;
  const Values token = check_shape(
      is_empty | (as_int(least) == as_int(most)), ErrorKind::shape, source,
      [] { return "arrays that are stacked must have one shape, but these have extents from {} to {}. Use flat_map."; },
      Values{least, most});
  return guard(token, {select(untyped(is_empty), otherwise, most, source)})[0];
}

/// Traces a function of the index that is sure to become a nest.
Values stack_at_each(const CommonShape& shape, const StateLayout& layout, Callback f, Location source) {
  if (shape.extents.empty()) return f({});
  Control::Block block;
  ScopeId id;
  {
    const Scope scope(Scope::Level::nest, source);
    id = scope.id();
    block = {id.serial, scope.parameters(std::vector(shape.extents.size(), Type::i64))};
    block.results = f(block.parameters);
    for (const Value& result : block.results) term_of(result, source);
  }
  return stacked(shape, id, std::move(block), layout, source);
}

}  // namespace

Values stacked(const CommonShape& shape, ScopeId scope, Control::Block block, const StateLayout& layout,
               Location source) {
  const Values fields = block.results;
  OuterExtents outer(scope);
  std::size_t first = 0;
  for (const std::size_t width : layout.widths) {
    for (const Value& extent : fields[std::exchange(first, first + width)].term()->shape()) {
      if (!outer.is_exact(extent)) block.results.push_back(extent);
    }
  }

  const Nest nest(shape, std::move(block), source);
  Values results;
  std::size_t next_extent = fields.size();
  for (const std::size_t width : layout.widths) {
    Values extents = shape.extents;
    for (const Value& extent : fields[results.size()].term()->shape()) {
      extents.push_back(outer.is_exact(extent)
                            ? outer.likely(extent)
                            : common_extent(nest.result(next_extent++, shape.extents), outer.likely(extent), source));
    }
    if (extents.size() > shape.extents.size()) extents = new_shape(extents, source);
    for (std::size_t k = 0; k < width; ++k) results.push_back(nest.result(results.size(), extents));
  }
  return results;
}

Values stacked_scalars(const CommonShape& shape, ScopeId scope, Control::Block block, Location source) {
  const StateLayout layout{{block.results.size()}};
  return stacked(shape, scope, std::move(block), layout, source);
}

}  // namespace trace

Values generate_states(Fields shape, const StateLayout& layout, Callback f, Location source) {
  return trace::stack_at_each({trace::new_shape(shape, source), {}}, layout, f, source);
}

Values map_states(std::span<const Fields> arrays, const StateLayout& layout, Callback f, Location source) {
  Values fields;
  for (const Fields array : arrays) extend(fields, array);
  const auto of_elements = [&](Fields index) { return f(trace::load(fields, index, source)); };
  return trace::stack_at_each(trace::common_shape(fields, source), layout, of_elements, source);
}

Values vmap(std::span<const Fields> arrays, const StateLayout& layout, Callback f, Location source) {
  trace::CommonShape rows{joined(trace::shape(arrays[0], source).first(1)), {}};
  for (const Fields array : arrays.subspan(1)) {
    extend(rows.checks, trace::check_equal(rows.extents, trace::shape(array, source).first(1),
                                           "vmap over arrays whose first extents differ: {0} and {1}", source));
  }
  const auto of_slices = [&](Fields index) {
    Values slices;
    for (const Fields array : arrays) extend(slices, trace::row_of(array, index[0], source));
    return f(slices);
  };
  return trace::stack_at_each(rows, layout, of_slices, source);
}

Values flat_map(Fields array, Callback f, Location source) {
  const trace::CommonShape shape{shape_of(array[0], source), {}};
  trace::Control::Block block;
  {
    const trace::Scope scope(trace::Scope::Level::nest, source);
    block = {scope.id().serial, scope.parameters(std::array{Type::i64})};
    block.results = f(trace::load(array, block.parameters, source));
    block.results.push_back(trace::shape(block.results, source)[0]);
    for (const Value& field : Fields(block.results).first(block.results.size() - 1)) trace::term_of(field, source);
  }
  const std::size_t width = block.results.size() - 1;
  const trace::Nest nest(shape, std::move(block), source);
  const Value offsets = offsets_from_lengths(nest.result(width, shape.extents), source);
  const Values total = trace::load({&offsets, 1}, shape.extents, source);
  Values fields;
  while (fields.size() < width) fields.push_back(nest.result(fields.size(), total));
  return joined(fields, Values{offsets});
}

}  // namespace keel::detail
