// The forms of values in a batch, and reading their elements.
#include "transform/batch/batcher.hpp"

#include <algorithm>

#include "ir/splice.hpp"
#include "keel/detail/operations.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::transform {
namespace {

using ir::FunctionWriter;

/// Scalar code up to this cost is written into each reader, where the analyses of indices can see it.
constexpr int max_inlined_cost = 24;

/// The coordinates of an element, which is inside.
Scalars split(Scalar flat, const Scalars& extents) {
  Scalars index(extents.size(), 0);
  for (std::size_t k = index.size(); k-- > 1;) {
    const Scalar rest = (flat.as(Type::u64) / extents[k].as(Type::u64)).as(Type::i64);
    index[k] = flat - rest * extents[k];
    flat = rest;
  }
  if (!index.empty()) index[0] = flat;
  return index;
}

/// Adds sizes. A total that is too large for any memory stays so.
ir::FunctionPtr saturating_sum() {
  ir::Builder b;
  const Scalars x = ir::scalars(b, b.parameters(std::array{Type::i64, Type::i64}));
  return std::move(b).finish({min(x[0] + x[1], 2 * max_elements).id()});
}

}  // namespace

Batcher::Batcher(Rewriter& out, const ir::Node& nest, std::size_t axes)
    : out_(out),
      old_(out.old),
      indices_(joined(std::span(old_.regions[nest.as<ir::Control>()->body()].parameters).first(axes))),
      rows_(out(ir::index_space(nest).first(axes))),
      count_(out.product(rows_)),
      nodes_(analysis::nodes_within(old_, nest.as<ir::Control>()->body())),
      variance_(old_, nodes_, indices_) {
  for (std::size_t k = 0; k < axes; ++k)
    out_.bind(indices_[k], out_.map(rows_, [&](FunctionWriter& f) { return Scalars{f.leading()[k]}; })[0]);
  for (const Id id : nodes_) {
    const ir::Node& node = old_.nodes[id];
    const auto* map = node.as<ir::Map>();
    if (map == nullptr || node.rank() > 0 || !variance_.varies(id) || !node.checks().empty()) continue;
    int cost = ir::cost_of(*map->function) + 1;
    for (const Ref capture : node.captures()) {
      const bool is_in_place = old_[capture].rank() == 0 || !varies(capture);
      cost += !is_in_place ? max_inlined_cost : costs_.contains(capture.node) ? costs_.at(capture.node) : 0;
    }
    if (cost <= max_inlined_cost) costs_[id] = cost;
  }
}

bool Batcher::is_flat(Shape shape) const {
  return variance_.any_varies(shape) || rows_.size() + shape.size() > max_rank;
}

bool Batcher::are_regular(std::span<const Ref> arrays) const {
  return std::ranges::none_of(arrays, [&](Ref array) { return is_flat(old_[array].shape()); });
}

Refs Batcher::shape_for(Shape shape) {
  return is_flat(shape) ? Refs{layout_of(shape).total} : joined(rows_, out_(shape));
}

Batcher::Layout& Batcher::layout_of(Shape shape) {
  if (const auto known = layouts_.find(joined(shape)); known != layouts_.end()) return known->second;
  const Refs extent = out_.compute({count_}, [](const Scalars& in) { return Scalars{in[0] + 1}; });
  const Refs sizes = out_.map(extent, [&](FunctionWriter& f) {
    const Scalars row = row_numbered(f, max(f.leading()[0] - 1, 0));
    return Scalars{select(0 < f.leading()[0], min(size_in(f, row, shape), 2 * max_elements), 0)};
  });
  const Ref starts = out_.add(ir::Scan{{saturating_sum(), 0, 1}}, {Type::i64}, {.inputs = sizes, .shape = extent})[0];
  const Ref total = out_.map({}, [&](FunctionWriter& f) { return Scalars{f.load(starts, {f.capture(count_)})}; })[0];
  return layouts_[joined(shape)] = {starts, total};
}

Scalar Batcher::row_number(FunctionWriter& f, const Scalars& row) const {
  Scalar number(f.builder(), f.builder().integer(0));
  for (std::size_t k = 0; k < row.size(); ++k) number = number * f.capture(rows_[k]) + row[k];
  return number;
}

Scalar Batcher::size_in(FunctionWriter& f, const Scalars& row, Shape shape) {
  Scalar size(f.builder(), f.builder().integer(1));
  for (const Ref extent : shape) size = size * scalar(f, extent, row);
  return size;
}

Scalar Batcher::start_of(FunctionWriter& f, const Scalars& row, Shape shape) {
  if (!is_flat(shape)) return row_number(f, row) * size_in(f, row, shape);
  return f.load(layout_of(shape).starts, {row_number(f, row)});
}

Scalar Batcher::offset_in(FunctionWriter& f, const Place& place, Shape shape) {
  Scalar offset(f.builder(), f.builder().integer(0));
  for (std::size_t k = 0; k < shape.size(); ++k) offset = offset * scalar(f, shape[k], place.row) + place.index[k];
  return offset;
}

// An element's row is the number of later rows that start at or before it.
Batcher::Place Batcher::locate(FunctionWriter& f, Shape shape, const Scalar& position) {
  Layout& layout = layout_of(shape);
  if (!layout.owners) {
    const ir::FunctionPtr add = Rewriter::basic_operator(Op::add, std::array{Type::i64});
    const Refs total{layout.total}, marks = out_.map({count_}, [&](FunctionWriter& g) {
      const Scalar end = g.load(layout.starts, {g.leading()[0] + 1});
      return Scalars{select(end < g.capture(layout.total), end, -1), 1};
    });
    const Refs counts =
        out_.add(ir::Permute{add}, {Type::i64}, {marks, Refs{out_.fill(total, Type::i64, 0)}, {}, total});
    layout.owners = out_.add(ir::Scan{{add, 0, 1}}, {Type::i64}, {.inputs = counts, .shape = total})[0];
  }
  const Scalar number = f.load(*layout.owners, {position});
  const Scalars row = row_numbered(f, number);
  return {row, split(position - f.load(layout.starts, {number}),
                     collect(shape, [&](Ref extent) { return scalar(f, extent, row); }))};
}

Scalars Batcher::row_numbered(FunctionWriter& f, const Scalar& number) const {
  return split(number, collect(rows_, [&](Ref extent) { return f.capture(extent); }));
}

Scalar Batcher::element(FunctionWriter& f, Ref array, const Place& place) {
  const ir::Node& node = old_[array];
  if (!varies(array)) return f.load(out_(array), place.index);
  if (const auto index = std::ranges::find(indices_, array); index != indices_.end())
    return place.row[index - indices_.begin()];
  if (costs_.contains(array.node)) return call(f, node, place.row, {})[array.result];
  if (!is_flat(node.shape())) return f.load(out_(array), joined(place.row, place.index));
  return f.load(out_(array), {start_of(f, place.row, node.shape()) + offset_in(f, place, node.shape())});
}

Scalars Batcher::call(FunctionWriter& f, const ir::Node& node, const Scalars& row, const Scalars& leading) {
  const ir::Function& function = *ir::function_of(node.operation);
  ir::Builder& b = f.builder();
  Ids arguments = ir::ids_of(b, leading);
  std::map<Id, Ref> arrays;
  for (const Ref capture : node.captures()) {
    if (old_[capture].rank() > 0) arrays[function.parameters()[arguments.size()]] = capture;
    arguments.push_back(old_[capture].rank() > 0 ? ir::none : scalar(f, capture, row).id(b));
  }
  const auto load = [&](Id id, const Ids& operands) -> std::optional<Id> {
    if (function[id].op != Op::load) return std::nullopt;
    return element(f, arrays.at(function[id].operands[0]), {row, ir::scalars(b, std::span(operands).subspan(1))}).id(b);
  };
  return ir::scalars(b, ir::splice(b, function, arguments, function.results(), load));
}

Refs Batcher::for_each(Shape shape, const Body& body) {
  return out_.map(shape_for(shape), [&](FunctionWriter& f) {
    const std::span index = f.leading();
    return body(f, is_flat(shape) ? locate(f, shape, index[0])
                                  : Place{joined(index.first(rows_.size())), joined(index.subspan(rows_.size()))});
  });
}

Ref Batcher::of_all_rows(Ref value, Shape as) {
  const Ref all =
      varies(value) ? out_(value) : for_each(old_[value].shape(), [&](FunctionWriter& f, const Place& place) {
        return Scalars{element(f, value, place)};
      })[0];
  return out_.reshape({all}, shape_for(as))[0];
}

/// A scalar that has failed if any of the tokens has.
Ref Batcher::all_hold(Ref tokens) {
  const Type type = out_.graph.type_of(tokens);
  const ir::Fold fold{{Rewriter::basic_operator(Op::min, {&type, 1}), 0, static_cast<Id>(out_[tokens].rank()), true}};
  return out_.add(fold, {type}, {Refs{tokens}, Refs{out_.constant(type, 0)}})[0];
}

Ref Batcher::one_row_of(Ref value, const Refs& row, const std::map<Ref, Ref>& scalars) {
  if (const auto index = std::ranges::find(indices_, value); index != indices_.end())
    return row[index - indices_.begin()];
  const Shape old_shape = old_[value].shape();
  const Refs shape = collect(old_shape, [&](Ref extent) { return varies(extent) ? scalars.at(extent) : out_(extent); });
  if (shape.empty() || is_flat(old_shape)) {
    return out_.map(shape, [&](FunctionWriter& f) {
      return Scalars{element(f, value, {collect(row, [&](Ref i) { return f.capture(i); }), f.leading()})};
    })[0];
  }
  return out_.row(out_(value), row, shape);
}

Ref Batcher::nest_of_rows(const Refs& extents, std::span<const Ref> used,
                          const std::function<Refs(const Refs&)>& locate,
                          const std::function<Refs(const Refs&)>& write) {
  // A layout must be made outside the new nest.
  for (const Ref value : used) {
    if (varies(value) && is_flat(old_[value].shape())) layout_of(old_[value].shape());
  }
  const Id body = out_.region([&] {
    out_.checks.clear();
    const Refs index = collect(extents, [&](Ref /*extent*/) { return out_.add_parameter(Type::i64, {}, false); });
    const Refs row = locate(index);
    std::map<Ref, Ref> own;
    for (const Ref value : used) {
      if (varies(value)) own[value] = one_row_of(value, row, own);
    }
    const auto swap = [&] {
      for (auto& [value, other] : own) out_.bind(value, std::exchange(other, out_(value)));
    };
    swap();
    Refs results = write(index);
    swap();
    return results;
  });
  return out_.control(Op::nest, {body, ir::none}, {}, extents);
}

Refs Batcher::write_region(Id region) {
  for (const Id id : out_.nodes_of(region)) write(id);
  return old_.regions[region].results;
}

void Batcher::write(Id id) {
  const ir::Node& node = old_.nodes[id];
  if (node.as<ir::Parameter>() != nullptr) return;
  const bool is_of_control = node.as<ir::Result>() != nullptr && variance_.varies(ir::source_of(node));
  if (!variance_.varies(id) && !is_of_control) return out_.write(id);

  out_.source = node.source;
  out_.checks.clear();
  out_.checks = collect(node.checks(), [&](Ref token) { return varies(token) ? all_hold(out_(token)) : out_(token); });
  const Refs made = batch(id, node);
  for (Id k = 0; k < made.size(); ++k) out_.bind({id, k}, made[k]);
  out_.checks.clear();
}

}  // namespace keel::detail::transform
