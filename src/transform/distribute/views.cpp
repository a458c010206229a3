// A view fetches the rows that its own block comes from, and a transpose then sends each rank its part of them. A view
// of a whole array is whole, and one that repeats its source along the first axis gathers that.
#include <algorithm>

#include "transform/distribute/distributor.hpp"

namespace keel::detail::distribute {
namespace {

/// A view of the node's inputs whose first axis follows theirs, or takes one row. `shape` has old values.
Placeds view_of_rows(Distributor& d, const ir::Node& node, const ir::Reindex& view, std::span<const Ref> shape) {
  const ir::Node claimed{ir::Operands<Ref>({.shape = shape}), view, node.types, node.source};
  const Ref total = d.total_of(d.old[node.inputs()[0]]);
  Refs placement = d.whole(ir::placement(node));
  const auto view_of = [&](Rows window, std::optional<Rows> block) {
    return placed_as(
        d.out.add(view, node.types, {d.rows_of(node.inputs(), window), placement, {}, d.shape_for(claimed, block)}),
        block);
  };

  if (view.axes[0] == ir::none) {
    const Rows row = d.out.clipped({placement[0]}, total, [](const Scalars& in) { return Scalars{in[0], in[0] + 1}; });
    placement[0] = d.out.integer(0);
    return view_of(row, std::nullopt);
  }
  if (d.old.is_constant(ir::offset(node, 0), 0) && d.old.is_constant(ir::step(node, 0), 1) &&
      d.total_of(claimed) == total) {
    const Rows block = d.block_for(node.inputs(), claimed);
    return view_of(block, block);
  }
  const Rows block = d.even_for(claimed);
  const Refs scalars{placement[0], placement[1], block.first, block.count};
  const auto start = [](const Scalars& in) { return in[0] + in[1] * in[2]; };
  const Rows window = d.out.clipped(scalars, total, [&](const Scalars& in) {
    const Scalar last = start(in) + in[1] * (in[3] - 1);
    return Scalars{min(start(in), last), select(0 < in[3], max(start(in), last) + 1, 0)};
  });
  placement[0] = d.out.compute(joined(scalars, Refs{window.first}),
                               [&](const Scalars& in) { return Scalars{start(in) - in[4]}; })[0];
  return view_of(window, block);
}

/// A view whose axis `split` follows the first of its source. Each rank makes the view of its own rows, and sends every
/// other rank the rows of that which are in its block.
Placeds transposed(Distributor& d, const ir::Node& node, ir::Reindex view, Id split) {
  RankGraph& out = d.out;
  const auto swapped = [&](Id axis) { return axis == 0 ? split : axis == split ? 0 : axis; };
  Refs old_shape = joined(node.shape());
  std::swap(old_shape[0], old_shape[split]);
  for (Id& axis : view.axes) axis = swapped(axis);
  const Placeds own = view_of_rows(d, node, view, old_shape);
  const Ref across = d.placed(d.canonical(old_shape[0])).ref;
  const Rows held = out.even(across), block = d.even_for(node);
  Refs rows = collect(own, &Placed::ref);
  if (own[0].block != held)
    rows = out.fetch("rows that other ranks hold", {rows, across, *own[0].block, *own[0].block}, held);

  Refs local = d.shape_for(node, std::nullopt);
  local[split] = held.count;
  const Refs turned = out.map(local, [&](ir::FunctionWriter& f) {
    Scalars index = f.leading();
    std::swap(index[0], index[split]);
    return collect(rows, [&](Ref field) { return f.load(field, index); });
  });
  const Refs places = out.compute({out.ranks}, [](const Scalars& in) { return Scalars{in[0] + 1}; });
  const Ref cuts = out.map(
      places, {}, {d.total_of(node), out.ranks, out.product(std::span(local).subspan(1))},
      [](ir::Builder& /*b*/, const Scalars& in) { return Scalars{even_start(in[1], in[0], in[2]) * in[3]}; })[0];
  const Refs shape = d.shape_for(node, block);
  const Refs arrived = out.route("the blocks of a transpose", out.flattened(turned), cuts, out.product(shape));

  // What came from each rank is an array by itself, with that rank's share of the axis `split`.
  return placed_as(out.map(shape,
                           [&](ir::FunctionWriter& f) {
                             const Scalar total = f.capture(across), ranks = f.capture(out.ranks),
                                          sender = even_owner(total, f.leading()[split], ranks);
                             const Scalar first = even_start(total, sender, ranks),
                                          count = even_start(total, sender + 1, ranks) - first;
                             Scalar before = first, place = f.leading()[0];
                             for (Id k = 0; k < shape.size(); ++k) {
                               if (k != split) before = before * f.capture(shape[k]);
                               if (k > 0)
                                 place = k == split ? place * count + (f.leading()[k] - first)
                                                    : place * f.capture(shape[k]) + f.leading()[k];
                             }
                             return collect(arrived, [&](Ref field) { return f.load(field, {before + place}); });
                           }),
                   block);
}

}  // namespace

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Reindex& view) {
  const Id split = view.axes.empty() ? ir::none : view.axes[0];
  const bool is_diagonal = split != ir::none && std::ranges::count(view.axes, split) > 1;
  if (!d.placed(node.inputs()[0]).block || is_diagonal) return d.as_whole(node);
  if (split == 0 || split == ir::none) return view_of_rows(d, node, view, node.shape());
  return std::ranges::count(view.axes, 0) > 0 ? transposed(d, node, view, split) : d.as_whole(node);
}

Rows flat_rows(RankGraph& out, Rows rows, std::span<const Ref> shape) {
  if (shape.size() == 1) return rows;
  const Ref row = out.product(shape.subspan(1));
  return {out.product(std::array{rows.first, row}), out.product(std::array{rows.count, row})};
}

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Reshape& /*reshape*/) {
  const ir::Node& source = d.old[node.inputs()[0]];
  if (!d.placed(node.inputs()[0]).block || node.rank() == 0) return d.as_whole(node);
  if (d.total_of(node) == d.total_of(source)) return row_by_row(d, node);
  const Rows block = d.even_for(node);
  const Refs shape = d.shape_for(node, block);
  if (source.rank() == 1)
    return placed_as(d.out.reshape(d.rows_of(node.inputs(), flat_rows(d.out, block, shape)), shape), block);

  const Rows source_block = d.block_for(node.inputs(), source);
  const Refs source_shape = d.shape_for(source, std::nullopt);
  const Rows held = flat_rows(d.out, source_block, source_shape);
  const Refs flat = d.out.reshape(d.rows_of(node.inputs(), source_block), {held.count});
  if (node.rank() == 1) return placed_as(flat, held);
  const Source from{flat, d.out.product(source_shape), held, held};
  return placed_as(
      d.out.reshape(d.out.fetch("rows that other ranks hold", from, flat_rows(d.out, block, shape)), shape), block);
}

}  // namespace keel::detail::distribute
