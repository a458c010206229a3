#include "transform/lower_sort.hpp"

#include <limits>

namespace keel::detail::transform {
namespace {

using ir::GraphBuilder;

Scalar lowest(const Scalar& beside, Type type) {
  return {beside.builder(), beside.builder().constant(type, ir::lowest(type))};
}

/// A key as one that a device sorts, in the same order.
Scalar encoded(const Scalar& key) {
  const Type type = key.type();
  if (is_narrow_float(type)) return encoded(key.as(Type::f32));
  if (is_floating(type)) {
    const ir::Word nan = ir::cast_word(Type::f64, type, ir::to_word(std::numeric_limits<double>::quiet_NaN()));
    return select(apply(Op::isnan, key), {key.builder(), key.builder().constant(type, nan)}, key);
  }
  return size_of(type) >= 4 ? key : key.as(Type::u32) - lowest(key, type).as(Type::u32);
}

Scalar decoded(const Scalar& key, Type type) {
  return (is_floating(type) ? key : key + lowest(key, type).as(key.type())).as(type);
}

/// `f` of each element.
Ref each(GraphBuilder& out, Ref array, const std::function<Scalar(const Scalar&)>& f) {
  return out.map(out.shape_of(array), [&](ir::FunctionWriter& writer) { return Scalars{f(writer.element(array))}; })[0];
}

Refs radix_sort(GraphBuilder& out, const Refs& fields, Ref bits) {
  return out.add(ir::Call{ir::RadixSort{}}, out.types_of(fields), {fields, Refs{bits}, {}, out.shape_of(fields[0])});
}

/// The keys as `encoded` and sorted, and then the values.
Refs sort_by_field(GraphBuilder& out, Ref keys, const Refs& values) {
  const Type type = out.graph.type_of(keys);
  if (is_floating(type) || size_of(type) < 4) keys = each(out, keys, encoded);
  return radix_sort(out, joined(Refs{keys}, values), out.integer(is_narrow_float(type) ? 32 : 8 * size_of(type)));
}

/// `values` in the order of keys that lie from -1 to below `bound`.
Ref sort_by_small_keys(GraphBuilder& out, Ref keys, Ref bound, Ref values) {
  const Ref raised = each(out, keys, [](const Scalar& key) { return (key + 1).as(Type::u64); });
  const Ref bits = each(out, bound, [](const Scalar& n) { return 64 - apply(Op::countl_zero, n | 1).as(Type::i64); });
  return radix_sort(out, {raised, values}, bits)[1];
}

/// Sorts the positions by each key from the last to the first, and then by row. Each sort is stable, and so keeps what
/// those before it have settled.
Ref order_of(GraphBuilder& out, const ir::Node& node, const Refs& fields) {
  const Refs count = out.shape_of(fields[0]);
  const Id keys = node.as<ir::Sort>()->keys;
  Ref order = sort_by_field(out, fields[keys - 1], {out.positions(count[0])})[1];
  for (Id k = keys - 1; k-- > 0;) order = sort_by_field(out, out.gather({fields[k]}, order)[0], {order})[1];
  if (node.rank() == 1) return order;
  const Refs rows =
      out.map(count, [&](ir::FunctionWriter& f) { return Scalars{f.element(order) / f.capture(node.shape().back())}; });
  return sort_by_small_keys(out, rows[0], out.product(node.shape().first(node.rank() - 1)), order);
}

}  // namespace

Refs lower_sort(GraphBuilder& out, const ir::Node& node) {
  const Refs fields = out.flattened(node.inputs());
  const bool is_direct = node.rank() == 1 && node.as<ir::Sort>()->keys == 1 &&
                         (fields.size() == 1 || (fields.size() == 2 && size_of(node.types[1]) >= 4));
  if (!is_direct) return out.reshape(out.gather(fields, order_of(out, node, fields)), joined(node.shape()));
  Refs sorted = sort_by_field(out, fields[0], {fields.begin() + 1, fields.end()});
  if (size_of(node.types[0]) < 4)
    sorted[0] = each(out, sorted[0], [&](const Scalar& key) { return decoded(key, node.types[0]); });
  return sorted;
}

Ref order_of_small_keys(GraphBuilder& out, Ref keys, Ref bound) {
  return sort_by_small_keys(out, keys, bound, out.positions(out.shape_of(keys)[0]));
}

}  // namespace keel::detail::transform
