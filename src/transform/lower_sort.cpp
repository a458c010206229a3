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

/// A field as one that a device sorts by, or carries along.
Ref as_column(GraphBuilder& out, Ref field, bool is_key) {
  const Type type = out.graph.type_of(field);
  return size_of(type) < 4 || (is_key && is_floating(type)) ? each(out, field, encoded) : field;
}

/// The bits that count in the column of a key.
Ref bits_of(GraphBuilder& out, Type type) { return out.integer(is_narrow_float(type) ? 32 : 8 * size_of(type)); }

Ref sorted_by(GraphBuilder& out, Ref keys, Ref values) {
  return radix_sort(out, {as_column(out, keys, true), values}, bits_of(out, out.graph.type_of(keys)))[1];
}

Ref bit_length(GraphBuilder& out, Ref number) {
  return each(out, number, [](const Scalar& n) { return 64 - apply(Op::countl_zero, n | 1).as(Type::i64); });
}

/// `values` in the order of keys that lie from -1 to below `bound`.
Ref sort_by_small_keys(GraphBuilder& out, Ref keys, Ref bound, Ref values) {
  const Ref raised = each(out, keys, [](const Scalar& key) { return (key + 1).as(Type::u64); });
  return radix_sort(out, {raised, values}, bit_length(out, bound))[1];
}

/// Sorts the positions by each key from the last to the first, and then by row. Each sort is stable, and so keeps what
/// those before it have settled.
Ref order_of(GraphBuilder& out, const ir::Node& node, const Refs& fields) {
  const Refs count = out.shape_of(fields[0]);
  const Id keys = node.as<ir::Sort>()->keys;
  Ref order = sorted_by(out, fields[keys - 1], out.positions(count[0]));
  for (Id k = keys - 1; k-- > 0;) order = sorted_by(out, out.gather({fields[k]}, order)[0], order);
  if (node.rank() == 1) return order;
  const Refs rows =
      out.map(count, [&](ir::FunctionWriter& f) { return Scalars{f.element(order) / f.capture(node.shape().back())}; });
  return sort_by_small_keys(out, rows[0], out.product(node.shape().first(node.rank() - 1)), order);
}

/// With at most two *columns*, of which the row's number may be the first, each sort carries the other along. Nothing
/// is then gathered.
Refs sort_columns(GraphBuilder& out, const ir::Node& node, Refs fields, Type row_type) {
  for (std::size_t k = 0; k < fields.size(); ++k) fields[k] = as_column(out, fields[k], k < node.as<ir::Sort>()->keys);
  if (node.rank() > 1) {
    const Refs rows = out.map(joined(node.shape()), [&](ir::FunctionWriter& f) {
      Scalar row = f.leading()[0];
      for (std::size_t k = 1; k + 1 < node.rank(); ++k) row = row * f.capture(node.shape()[k]) + f.leading()[k];
      return Scalars{row.as(row_type)};
    });
    const Refs by_key = radix_sort(out, joined(fields, out.flattened(rows)), bits_of(out, node.types[0]));
    const Ref last_row =
        each(out, out.product(node.shape().first(node.rank() - 1)), [](const Scalar& n) { return max(n - 1, 0); });
    fields[0] = radix_sort(out, {by_key[1], by_key[0]}, bit_length(out, last_row))[1];
  } else {
    if (node.as<ir::Sort>()->keys == 2)
      std::ranges::reverse_copy(radix_sort(out, {fields[1], fields[0]}, bits_of(out, node.types[1])), fields.begin());
    fields = radix_sort(out, fields, bits_of(out, node.types[0]));
  }
  for (std::size_t k = 0; k < fields.size(); ++k) {
    if (size_of(node.types[k]) < 4)
      fields[k] = each(out, fields[k], [&](const Scalar& key) { return decoded(key, node.types[k]); });
  }
  return fields;
}

}  // namespace

Refs lower_sort(GraphBuilder& out, const ir::Node& node, analysis::Assumptions& assumptions) {
  const Refs fields = out.flattened(node.inputs());
  if (fields.size() + (node.rank() > 1 ? 1 : 0) > 2)
    return out.reshape(out.gather(fields, order_of(out, node, fields)), joined(node.shape()));
  const std::optional<Scalar> rows = assumptions.size_of(out.graph, node.shape().first(node.rank() - 1));
  const Type row_type = rows && assumptions.holds(*rows < assumptions.real(0x1p32)) ? Type::u32 : Type::u64;
  return out.reshape(sort_columns(out, node, fields, row_type), joined(node.shape()));
}

Ref order_of_small_keys(GraphBuilder& out, Ref keys, Ref bound) {
  return sort_by_small_keys(out, keys, bound, out.positions(out.shape_of(keys)[0]));
}

}  // namespace keel::detail::transform
