#include "plan/lower_sort.hpp"

#include <limits>

namespace keel::detail::plan {
namespace {

using ir::Builder;
using ir::Id;
using ir::Ids;
using ir::Ref;
using ir::Refs;

/// A key as one that a device sorts, in the same order.
Id encoded(Builder& b, Id key) {
  const Type type = b[key].type;
  if (is_narrow_float(type)) return encoded(b, b.cast(Type::f32, key));
  if (is_floating(type)) {
    const ir::Word nan = ir::cast_word(Type::f64, type, ir::to_word(std::numeric_limits<double>::quiet_NaN()));
    return b.select(b.apply(Op::isnan, {key}), b.constant(type, nan), key);
  }
  if (size_of(type) >= 4) return key;
  return b.subtract(b.cast(Type::u32, key), b.cast(Type::u32, b.constant(type, ir::lowest(type))));
}

Id decoded(Builder& b, Id key, Type type) {
  if (is_floating(type)) return b.cast(type, key);
  return b.cast(type, b.add(key, b.cast(b[key].type, b.constant(type, ir::lowest(type)))));
}

Refs radix_sort(Rewriter& rewriter, const Refs& fields, Ref bits) {
  return rewriter.add(ir::Sort{}, collect(fields, [&](Ref field) { return rewriter.graph().type_of(field); }),
                      {fields, Refs{bits}, {}, rewriter.shape_of(fields[0])});
}

/// The keys as `encoded` and sorted, and then the values.
Refs sort_by_field(Rewriter& rewriter, Ref keys, const Refs& values) {
  const Type type = rewriter.graph().type_of(keys);
  if (is_floating(type) || size_of(type) < 4) {
    keys = rewriter.add_map(rewriter.shape_of(keys), {keys}, {},
                            [](Builder& b, const Ids& in) { return Ids{encoded(b, in[1])}; })[0];
  }
  const ir::Constant bits{static_cast<ir::Word>(is_narrow_float(type) ? 32 : 8 * size_of(type))};
  return radix_sort(rewriter, joined(Refs{keys}, values), rewriter.add(bits, {Type::i64}, {})[0]);
}

/// `values` in the order of keys that lie from -1 to below `bound`.
Ref sort_by_small_keys(Rewriter& rewriter, Ref keys, Ref bound, Ref values) {
  const Refs raised = rewriter.add_map(rewriter.shape_of(keys), {keys}, {}, [](Builder& b, const Ids& in) {
    return Ids{b.cast(Type::u64, b.add(in[1], b.integer(1)))};
  });
  const Refs bits = rewriter.add_map({}, {}, {bound}, [](Builder& b, const Ids& in) {
    const Id zeros = b.apply(Op::countl_zero, {b.apply(Op::bit_or, {in[0], b.integer(1)})});
    return Ids{b.subtract(b.integer(64), b.cast(Type::i64, zeros))};
  });
  return radix_sort(rewriter, {raised[0], values}, bits[0])[1];
}

/// Sorts the positions by each key from the last to the first, and then by row. Each sort is stable, and so keeps what
/// those before it have settled.
Ref order_of(Rewriter& rewriter, const ir::Node& node, const Refs& fields) {
  const Refs count = rewriter.shape_of(fields[0]);
  const Id keys = node.as<ir::Sort>()->keys;
  Ref order = sort_by_field(rewriter, fields[keys - 1], {rewriter.add_positions(count[0])})[1];
  for (Id k = keys - 1; k-- > 0;)
    order = sort_by_field(rewriter, rewriter.add_gather({fields[k]}, order)[0], {order})[1];
  if (node.rank() == 1) return order;
  const Refs rows = rewriter.add_map(count, {order}, {node.shape().back()}, [](Builder& b, const Ids& in) {
    return Ids{b.apply(Op::divide, {in[1], in[2]})};
  });
  return sort_by_small_keys(rewriter, rows[0], rewriter.add_product(joined(node.shape().first(node.rank() - 1))),
                            order);
}

}  // namespace

Refs lower_sort(Rewriter& rewriter, const ir::Node& node) {
  const Refs fields = rewriter.add_flattened(node);
  const bool is_direct = node.rank() == 1 && node.as<ir::Sort>()->keys == 1 &&
                         (fields.size() == 1 || (fields.size() == 2 && size_of(node.types[1]) >= 4));
  if (!is_direct) {
    const Refs sorted = rewriter.add_gather(fields, order_of(rewriter, node, fields));
    return rewriter.add(ir::Reshape{}, node.types, {.inputs = sorted, .shape = node.shape()});
  }
  Refs sorted = sort_by_field(rewriter, fields[0], {fields.begin() + 1, fields.end()});
  if (size_of(node.types[0]) < 4) {
    sorted[0] = rewriter.add_map(joined(node.shape()), {sorted[0]}, {},
                                 [&](Builder& b, const Ids& in) { return Ids{decoded(b, in[1], node.types[0])}; })[0];
  }
  return sorted;
}

Ref order_of_small_keys(Rewriter& rewriter, Ref keys, Ref bound) {
  return sort_by_small_keys(rewriter, keys, bound, rewriter.add_positions(rewriter.shape_of(keys)[0]));
}

}  // namespace keel::detail::plan
