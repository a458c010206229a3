// A view fetches the rows that its own block comes from. A view of a whole array is whole, and one that moves the first
// axis elsewhere gathers its source.
#include "transform/distribute/distributor.hpp"

namespace keel::detail::distribute {

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Reindex& view) {
  const Ref source = node.inputs()[0];
  if (!d.placed(source).block || (view.axes[0] != 0 && view.axes[0] != ir::none)) return d.as_whole(node);
  const Ref total = d.total_of(d.old[source]);
  Refs placement = d.whole(ir::placement(node));
  const auto view_of = [&](Rows window, std::optional<Rows> block) {
    return placed_as(
        d.out.add(view, node.types, {d.rows_of(node.inputs(), window), placement, {}, d.shape_for(node, block)}),
        block);
  };

  if (view.axes[0] == ir::none) {
    const Rows row = d.out.clipped({placement[0]}, total, [](const Scalars& in) { return Scalars{in[0], in[0] + 1}; });
    placement[0] = d.out.integer(0);
    return view_of(row, std::nullopt);
  }
  if (d.old.is_constant(ir::offset(node, 0), 0) && d.old.is_constant(ir::step(node, 0), 1) &&
      d.total_of(node) == total) {
    const Rows block = d.block_for(node.inputs(), node);
    return view_of(block, block);
  }
  const Rows block = d.even_for(node);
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

Rows flat_rows(RankGraph& out, Rows rows, std::span<const Ref> shape) {
  if (shape.size() == 1) return rows;
  const Ref row = out.product(shape.subspan(1));
  return {out.product(std::array{rows.first, row}), out.product(std::array{rows.count, row})};
}

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Reshape& /*reshape*/) {
  const ir::Node& source = d.old[node.inputs()[0]];
  if (!d.placed(node.inputs()[0]).block || node.rank() == 0) return d.as_whole(node);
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
