// Branches, loops and inner nests, for all rows at once.
//
// A branch or loop that all rows take alike stays one. It carries each varying array with its number of elements.
#include <algorithm>

#include "keel/detail/operations.hpp"
#include "transform/batch/batcher.hpp"

namespace keel::detail::transform {

using ir::FunctionWriter;

std::span<const Ref> Batcher::state_of(const ir::Node& loop, Id region) const {
  return std::span(old_.regions[region].parameters).last(loop.inputs().size());
}

Id Batcher::in_new_region(const std::function<Refs()>& write) {
  // A loop's parameters stand for other values in each round, so no layout of theirs outlasts it.
  const std::map<Refs, Layout> outer = layouts_;
  const Id region = out_.region([&] { return out_.checks.clear(), write(); });
  layouts_ = outer;
  return region;
}

/// The items of the new branch or loop: for each old one, the extents of its array and then that.
Refs Batcher::carry(Id control, std::span<const Ref> values) {
  Refs items;
  for (std::size_t k = 0; k < values.size(); ++k) {
    Ref item = out_(values[k]);
    if (variance_.varies(control, k)) {
      item = of_all_rows(values[k]);
      item = is_carried_flat(control, k) ? out_.flattened({&item, 1})[0] : item;
    }
    extend(items, joined(out_.shape_of(item), Refs{item}));
  }
  return items;
}

/// Whether any of the arrays that flow into an item, or out of it, is flat.
bool Batcher::is_carried_flat(Id control, std::size_t k) const {
  const ir::Node& node = old_.nodes[control];
  const ir::Control& how = *node.as<ir::Control>();
  const Ref result = old_.regions[how.body()].results[k];
  return !are_regular(how.op == Op::branch ? Refs{result, old_.regions[how.regions[1]].results[k]}
                                           : Refs{result, node.inputs()[k], state_of(node, how.body())[k]});
}

std::size_t Batcher::carried_rank(Id control, std::size_t k) const {
  const std::size_t rank = old_[old_.regions[old_.nodes[control].as<ir::Control>()->body()].results[k]].rank();
  return !variance_.varies(control, k) ? rank : is_carried_flat(control, k) ? 1 : rows_.size() + rank;
}

/// Lets a carried array stand for an old parameter or result, in the form that its own shape calls for.
Ref Batcher::settle(Ref carried, Ref target) {
  const Shape shape = old_[target].shape();
  return out_.reshape({carried}, varies(target) ? shape_for(shape) : out_(shape))[0];
}

void Batcher::declare(Id control, std::span<const Ref> parameters) {
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    Refs shape;
    while (shape.size() < carried_rank(control, k)) shape.push_back(out_.add_parameter(Type::i64, {}, false));
    out_.bind(parameters[k], settle(out_.add_parameter(old_.type_of(parameters[k]), shape, false), parameters[k]));
  }
}

Ref Batcher::batch_result(const ir::Node& node) {
  const Id control = ir::source_of(node).node, item = node.as<ir::Result>()->index;
  const Ref target{static_cast<Id>(&node - old_.nodes.data()), 0};
  if (divisions_.contains(control)) return merge(divisions_.at(control), item, target);
  if (ir::is_nest(old_.nodes[control])) return out_.result(out_(Ref{control, 0}), item, shape_for(node.shape()));

  Id first = 0;
  for (Id k = 0; k < item; ++k) first += static_cast<Id>(carried_rank(control, k)) + 1;
  Refs shape;
  while (shape.size() < carried_rank(control, item)) shape.push_back(out_.result(out_(Ref{control, 0}), first++, {}));
  const Ref carried = out_.result(out_(Ref{control, 0}), first, shape);
  if (variance_.varies(control, item) || !varies(target)) return settle(carried, target);
  return for_each(node.shape(),
                  [&](FunctionWriter& f, const Place& place) { return Scalars{f.load(carried, place.index)}; })[0];
}

Ref Batcher::batch_alike(Id id, const ir::Node& node) {
  ir::Control control = *node.as<ir::Control>();
  const Refs initial = carry(id, node.inputs());
  for (Id& region : control.regions) {
    if (region == ir::none) continue;
    const bool is_test = control.op == Op::while_loop && &region == control.regions.data();
    region = in_new_region([&] {
      if (control.op == Op::for_loop)
        out_.bind(old_.regions[region].parameters[0], out_.add_parameter(Type::i64, {}, false));
      declare(id, state_of(node, region));
      const Refs results = write_region(region);
      return is_test ? out_(results) : carry(id, results);
    });
  }
  out_.add(control, {}, {.inputs = initial, .extras = out_(node.extras())});
  return {static_cast<Id>(out_.graph.nodes.size() - 1), 0};
}

Batcher::Division Batcher::divide(Ref flags, std::span<const Ref> used,
                                  const std::function<Refs(bool, const Refs&)>& write) {
  const Refs all{count_}, flat = out_.flattened({&flags, 1});
  const Refs ones = out_.map(all, [&](FunctionWriter& f) { return Scalars{f.element(flat[0]).as(Type::i64)}; });
  const ir::Scan count{{Rewriter::basic_operator(Op::add, std::array{Type::i64}), 0, 1, true}, true};
  Division division{flat[0], out_.add(count, {Type::i64}, {ones, Refs{out_.integer(0)}, {}, all})[0], {}};
  const Refs filter = out_.add(ir::Filter{}, {Type::i64}, {.inputs = Refs{flat[0], out_.positions(count_)}});
  const Refs counts{filter[0],
                    out_.compute({count_, filter[0]}, [](const Scalars& in) { return Scalars{in[0] - in[1]}; })[0]};

  for (Id k = 0; k < 2; ++k) {
    Side& side = division.sides[k];
    side.count = counts[k];
    const Ref numbers = out_.add(ir::Result{k + 1}, {Type::i64}, {.inputs = filter, .shape = {&side.count, 1}})[0];
    Refs row;
    const auto locate = [&](const Refs& index) {
      return row = out_.map({},
                            [&](FunctionWriter& f) { return row_numbered(f, f.load(numbers, {f.capture(index[0])})); });
    };
    side.nest = nest_of_rows({side.count}, used, locate, [&](const Refs& /*index*/) {
      const Refs results = write(k == 0, row);
      side.items = results.size();
      return joined(results, collect(results, [&](Ref result) { return out_.product(out_.shape_of(result)); }));
    });
  }
  return division;
}

/// What the two sides give as an item, in the form of the old value `target`.
Ref Batcher::merge(const Division& division, std::size_t item, Ref target) {
  const Shape shape = old_[target].shape();
  std::array<Ref, 2> elements{}, starts{};
  for (std::size_t k = 0; k < 2; ++k) {
    const Side& side = division.sides[k];
    const Refs rows{side.count};
    Refs total = is_flat(shape) ? Refs{} : Refs{out_.product(joined(rows, out_(shape)))};
    if (is_flat(shape)) {
      const Refs sizes{out_.result(side.nest, static_cast<Id>(side.items + item), rows)}, zero{out_.integer(0)};
      const ir::Combining sum{Rewriter::basic_operator(Op::add, std::array{Type::i64}), 0, 1, true};
      starts[k] = out_.add(ir::Scan{sum, true}, {Type::i64}, {sizes, zero, {}, rows})[0];
      total = out_.add(ir::Fold{sum}, {Type::i64}, {sizes, zero});
    }
    elements[k] = out_.result(side.nest, static_cast<Id>(item), total);
  }
  return for_each(shape, [&](FunctionWriter& f, const Place& place) {
    const Scalar number = row_number(f, place.row), before = f.load(division.ranks, {number});
    const auto from = [&](std::size_t k, const Scalar& rank) {
      const Scalar start = is_flat(shape) ? f.load(starts[k], {rank}) : rank * size_in(f, place.row, shape);
      return Scalars{f.load(elements[k], {start + offset_in(f, place, shape)})};
    };
    return ir::branch(
        f.load(division.flags, {number}), [&] { return from(0, before); }, [&] { return from(1, number - before); });
  })[0];
}

/// One round of a loop for the rows whose flag is set. The others keep their state.
Refs Batcher::step_active_rows(Id id, const ir::Node& loop, Ref flags,
                               const std::function<Refs(const Refs&)>& index_of) {
  const Id body = loop.as<ir::Control>()->body();
  const std::span state = state_of(loop, body);
  const Division division =
      divide(flags, joined(analysis::free_values(old_, body), state), [&](bool is_active, const Refs& row) {
        return is_active ? out_.write_region(body, joined(index_of(row), out_(state))) : out_(state);
      });
  // The extents of an array come before it, so each finds those of the next round.
  std::erase_if(layouts_,
                [&](const auto& entry) { return std::ranges::find_first_of(entry.first, state) != entry.first.end(); });
  for (std::size_t k = 0; k < state.size(); ++k) out_.bind(state[k], merge(division, k, state[k]));
  return carry(id, state);
}

Ref Batcher::batch_diverging_loop(Id id, const ir::Node& node) {
  const ir::Control& loop = *node.as<ir::Control>();
  const Refs initial = carry(id, node.inputs());
  const auto extreme = [&](Ref rows, Type type) {
    const ir::Fold greatest{{Rewriter::basic_operator(Op::max, {&type, 1}), 0, static_cast<Id>(rows_.size()), true}};
    return out_.add(greatest, {type}, {Refs{rows}, Refs{out_.constant(type, 0)}});
  };
  if (loop.op == Op::while_loop) {
    const std::span tested = state_of(node, loop.regions[0]), state = state_of(node, loop.body());
    const Id test = in_new_region([&] {
      declare(id, tested);
      return extreme(of_all_rows(write_region(loop.regions[0])[0]), Type::boolean);
    });
    const Id body = in_new_region([&] {
      declare(id, state);
      for (std::size_t k = 0; k < state.size(); ++k) out_.bind(tested[k], out_(state[k]));
      return step_active_rows(id, node, of_all_rows(write_region(loop.regions[0])[0]),
                              [](const Refs& /*row*/) { return Refs{}; });
    });
    return out_.control(Op::while_loop, {test, body}, initial, {});
  }

  const Refs spans = for_each({}, [&](FunctionWriter& f, const Place& place) {
    const Scalar begin = scalar(f, ir::first_round(node), place.row), end = scalar(f, ir::end_round(node), place.row);
    return Scalars{begin, select(begin < end, end - begin, 0)};
  });
  const Refs bounds{out_.integer(0), extreme(spans[1], Type::i64)[0]};
  const Id body = in_new_region([&] {
    const Ref round = out_.add_parameter(Type::i64, {}, false);
    declare(id, state_of(node, loop.body()));
    const Ref flags =
        out_.map(rows_, [&](FunctionWriter& f) { return Scalars{f.capture(round) < f.element(spans[1])}; })[0];
    return step_active_rows(id, node, flags, [&](const Refs& row) {
      return out_.map({}, [&](FunctionWriter& f) {
        return Scalars{f.load(spans[0], collect(row, [&](Ref i) { return f.capture(i); })) + f.capture(round)};
      });
    });
  });
  return out_.control(Op::for_loop, {body, ir::none}, initial, bounds);
}

// It becomes one nest over the rows and its own indices, whose results then lie in the right order.
Ref Batcher::batch_inner_nest(const ir::Node& node) {
  const Id body = node.as<ir::Control>()->body();
  const Shape space = ir::index_space(node);
  const std::size_t rank = rows_.size();
  // The layout, and the row of each index, must be made outside the new nest.
  const Refs places = !is_flat(space) ? Refs{} : for_each(space, [](FunctionWriter& /*f*/, const Place& place) {
    return joined(place.row, place.index);
  });
  Refs own;
  const auto locate = [&](const Refs& index) {
    own = places.empty() ? index : out_.map({}, [&](FunctionWriter& f) {
      return collect(places, [&](Ref coordinate) { return f.load(coordinate, {f.capture(index[0])}); });
    });
    return joined(std::span(own).first(rank));
  };
  return nest_of_rows(shape_for(space), analysis::free_values(old_, body), locate, [&](const Refs& /*index*/) {
    return out_.write_region(body, joined(std::span(own).subspan(rank)));
  });
}

Ref Batcher::batch_control(Id id, const ir::Node& node) {
  const ir::Control& control = *node.as<ir::Control>();
  if (control.op == Op::nest) return batch_inner_nest(node);
  if (!variance_.diverges(node)) return batch_alike(id, node);
  if (control.op != Op::branch) return batch_diverging_loop(id, node);

  Refs used = joined(analysis::free_values(old_, control.regions[0]), analysis::free_values(old_, control.regions[1]));
  std::ranges::sort(used);
  divisions_[id] = divide(out_(ir::condition(node)), used, [&](bool is_first, const Refs& /*row*/) {
    return out_.write_region(control.regions[is_first ? 0 : 1], Refs{});
  });
  return {};
}

}  // namespace keel::detail::transform
