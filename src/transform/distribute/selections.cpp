// Filters and sorts, whose results stay where they come to lie, in uneven blocks.
#include "transform/distribute/distributor.hpp"

namespace keel::detail::distribute {
namespace {

/// As `ir::Sort` orders its keys.
Scalar is_less(Scalar a, Scalar b) {
  if (is_narrow_float(a.type())) std::tie(a, b) = std::pair{a.as(Type::f32), b.as(Type::f32)};
  return is_floating(a.type()) ? (a < b) | (equal(a, a) & !equal(b, b)) : a < b;
}

Scalar is_less(std::span<const Scalar> a, std::span<const Scalar> b) {
  Scalar less = is_less(a.back(), b.back());
  for (std::size_t k = a.size() - 1; k-- > 0;) less = is_less(a[k], b[k]) | ((!is_less(b[k], a[k])) & less);
  return less;
}

Scalars elements_at(std::span<const Scalar> arrays, const Scalar& i) {
  return collect(arrays, [&](const Scalar& array) { return array[i]; });
}

}  // namespace

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Filter& filter) {
  RankGraph& out = d.out;
  const Rows block = d.block_for(node.inputs(), d.old[node.inputs()[0]]);
  const Refs inputs = d.rows_of(node.inputs(), block), count = out.add(filter, node.types, {.inputs = inputs});
  const auto [before, total] = out.tally(count[0]);
  const Refs rest = out.compute({block.first, block.count, before, count[0]}, [](const Scalars& in) {
    return Scalars{in[0] - in[2], in[1] - in[3]};
  });
  Placeds results{{total}};
  out.checks.clear();
  for (const Rows side : {Rows{before, count[0]}, Rows{rest[0], rest[1]}}) {
    for (const Ref field : std::span(inputs).subspan(1)) {
      const ir::Result result{static_cast<Id>(results.size())};
      results.push_back(
          {out.add(result, {out.graph.type_of(field)}, {.inputs = count, .shape = {&side.count, 1}})[0], side});
    }
  }
  return results;
}

// A sample sort with regular samples, after Shi and Schaeffer (1992): no rank gets more than twice its share. A last
// key, the position after sorting locally, divides equal keys among the ranks and keeps their order.
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Sort& sort) {
  if (node.rank() > 1) return row_by_row(d, node);
  RankGraph& out = d.out;
  const Rows block = d.even_for(node);
  const auto sorted_by = [&](Id keys, const Refs& arrays) {
    return out.add(ir::Sort{keys}, out.types_of(arrays), {.inputs = arrays, .shape = out.shape_of(arrays[0])});
  };
  const Refs local = sorted_by(sort.keys, d.rows_of(node.inputs(), block));
  const Refs given = joined(Refs{block.first, block.count, out.ranks}, std::span(local).first(sort.keys));
  const auto key_at = [&](std::span<const Scalar> in, const Scalar& i) {
    return joined(elements_at(in.subspan(3, sort.keys), i), Scalars{in[0] + i});
  };

  // Any samples give the right result, so a rank with no elements offers zeros.
  const Refs samples = out.map({out.ranks}, {}, given, [&](ir::Builder& b, const Scalars& in) {
    const auto zero = [&](const Scalar& array) { return Scalar(b, b.constant(array.type(), 0)); };
    const auto zeros = [&] { return joined(collect(std::span(in).last(sort.keys), zero), Scalars{zero(in[0])}); };
    return branch(
        0 < in[2], [&] { return key_at(std::span(in).subspan(1), even_start(in[2] - 1, in[0], in[3])); }, zeros);
  });
  const Refs all =
      out.reshape(out.gather_each("samples of the keys", samples), {out.product(Refs{out.ranks, out.ranks})});
  const Refs splitters = sorted_by(sort.keys + 1, all);

  const Refs cut_shape = out.compute({out.ranks}, [](const Scalars& in) { return Scalars{in[0] + 1}; });
  const Ref cuts = out.map(cut_shape, {}, joined(given, splitters), [&](ir::Builder& /*b*/, const Scalars& in) {
    const Scalar &q = in[0], &count = in[2], &ranks = in[3];
    const Scalars splitter = elements_at(std::span(in).last(splitters.size()), min(q, ranks - 1) * ranks + ranks / 2);
    const Scalar before =
        search(count, [&](const Scalar& i) { return is_less(key_at(std::span(in).subspan(1), i), splitter); });
    return Scalars{select(equal(q, 0), 0, select(equal(q, ranks), count, before))};
  })[0];
  const Refs result = sorted_by(sort.keys, out.route("elements, to the ranks of their keys", local, cuts));
  const Ref count = out.shape_of(result[0])[0];
  return placed_as(result, Rows{out.tally(count).first, count});
}

}  // namespace keel::detail::distribute
