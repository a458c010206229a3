#include "transform/distribute/rank_graph.hpp"

namespace keel::detail::distribute {

RankGraph::RankGraph() {
  rank = add_parameter(Type::i64, {}, true);
  ranks = add_parameter(Type::i64, {}, true);
}

Refs RankGraph::slice(const Refs& arrays, Ref first, Ref count) {
  const Refs shape = with_rows(shape_of(arrays[0]), count);
  ir::Reindex view;
  Refs placement;
  for (Id k = 0; k < shape.size(); ++k) {
    view.axes.push_back(k);
    extend(placement, Refs{k == 0 ? first : integer(0), integer(1)});
  }
  return add(view, types_of(arrays), {.inputs = arrays, .extras = placement, .shape = shape});
}

Rows RankGraph::even(Ref total) {
  if (const auto known = even_.find(total); known != even_.end()) return known->second;
  const Refs block = compute({total, rank, ranks}, [](const Scalars& in) {
    const Scalar rows = max(in[0], 0), first = even_start(rows, in[1], in[2]);
    return Scalars{first, even_start(rows, in[1] + 1, in[2]) - first};
  });
  return even_[total] = {block[0], block[1]};
}

Rows RankGraph::clipped(const Refs& scalars, Ref total, const std::function<Scalars(const Scalars&)>& first_and_end) {
  const Refs part = compute(joined(scalars, Refs{total}), [&](const Scalars& in) {
    const Scalars wanted = first_and_end(in);
    const Scalar first = clamp(wanted[0], 0, in.back());
    return Scalars{first, clamp(wanted[1], first, in.back()) - first};
  });
  return {part[0], part[1]};
}

Refs RankGraph::fetch(std::string_view purpose, const Source& from, Rows wanted, ir::Stencil::Rule rule) {
  const Refs shape = with_rows(shape_of(from.arrays[0]), wanted.count);
  const Refs window{product(std::span(shape).subspan(1)),
                    from.total,
                    from.held.first,
                    from.own.first,
                    from.own.count,
                    wanted.first,
                    wanted.count};
  return add_hoisted(ir::Exchange{ir::Exchange::Kind::fetch, rule, purpose}, types_of(from.arrays),
                     {.inputs = from.arrays, .extras = window, .shape = shape}, innermost_side_);
}

Refs RankGraph::gather_each(std::string_view purpose, const Refs& values) {
  const Refs each = shape_of(values[0]), row = joined(Refs{integer(1)}, each);
  const auto same = [](ir::Builder& /*b*/, const Scalars& in) { return Scalars(in.begin() + 1, in.end()); };
  const Rows own{rank, integer(1)};
  return fetch(purpose, {each.empty() ? map(row, {}, values, same) : reshape(values, row), ranks, own, own},
               {integer(0), ranks});
}

std::pair<Ref, Ref> RankGraph::tally(Ref count) {
  const Refs counts = map({ranks}, gather_each("counts", {count}), {rank}, [](ir::Builder& /*b*/, const Scalars& in) {
    return Scalars{select(in[0] < in[2], in[1], 0), in[1]};
  });
  const ir::FunctionPtr add_both = basic_operator(Op::add, types_of(counts));
  const Refs sums = add(ir::Fold{{.combine = add_both, .end_axis = 1}}, types_of(counts), {.inputs = counts});
  return {sums[0], sums[1]};
}

Refs RankGraph::route(std::string_view purpose, const Refs& arrays, Ref cuts, std::optional<Ref> known) {
  if (!known) {
    const Refs sent = map({ranks}, {}, {cuts}, [](ir::Builder& /*b*/, const Scalars& in) {
      return Scalars{in[1][in[0] + 1] - in[1][in[0]]};
    });
    const Ref one_each = positions(shape_of(cuts)[0]);
    const Refs received = route("counts", sent, one_each, ranks);
    const ir::FunctionPtr sum = basic_operator(Op::add, types_of(sent));
    known = add(ir::Fold{{.combine = sum, .end_axis = 1}}, {Type::i64}, {.inputs = received})[0];
  }
  return add(ir::Exchange{ir::Exchange::Kind::route, {}, purpose}, types_of(arrays),
             {.inputs = arrays, .extras = {&cuts, 1}, .shape = {&*known, 1}});
}

Id RankGraph::side(const std::function<Refs()>& write) {
  const Id outer = std::exchange(innermost_side_, static_cast<Id>(graph.regions.size()));
  const Id written = region(write);
  innermost_side_ = outer;
  return written;
}

Scalar search(const Scalar& end, const std::function<Scalar(const Scalar&)>& is_before) {
  ir::Builder& b = end.builder();
  const auto region = [&](const std::function<Scalars(const Scalar&, const Scalar&)>& body) {
    const ir::Id opened = b.open_region();
    const Scalars range = scalars(b, b.parameters(std::array{Type::i64, Type::i64}));
    b.close_region(ids_of(b, body(range[0], range[1])));
    return opened;
  };
  const ir::Id test = region([](const Scalar& low, const Scalar& high) { return Scalars{low < high}; });
  const ir::Id step = region([&](const Scalar& low, const Scalar& high) {
    const Scalar middle = (low + high) / 2;
    const Scalar before = is_before(middle);
    return Scalars{select(before, middle + 1, low), select(before, high, middle)};
  });
  return {b, b.control(Op::while_loop, {b.integer(0), end.id(b)}, {test, step})[0]};
}

Scalar even_start(const Scalar& rows, const Scalar& rank, const Scalar& ranks) {
  return rows / ranks * rank + min(rank, rows % ranks);
}

Scalar even_owner(const Scalar& rows, const Scalar& row, const Scalar& ranks) {
  const Scalar each = rows / ranks, longer = rows % ranks;
  return select(row < longer * (each + 1), row / (each + 1), (row - longer) / each);
}

}  // namespace keel::detail::distribute
