#include "plan/fusion/fuser.hpp"

#include <algorithm>

#include "ir/operands.hpp"
#include "ir/splice.hpp"

namespace keel::detail::plan {

using ir::Id;
using ir::Ids;
using ir::Ref;

void Fuser::enter(const ir::Refs& space, Walk walk) {
  space_ = decisions_.equalities(space);
  mirrored_ = walk == Walk::backwards;
  position_.flat = builder_.parameter(Type::i64);
  position_.coordinates = builder_.parameters(std::vector(space.size(), Type::i64));
  Ids& index = *position_.coordinates;
  if (space.size() == 1) index[0] = position_.flat;
  if (walk == Walk::by_coordinates) position_.flat = flat({ir::none, index}, space_);
  if (walk == Walk::by_flat_index) index = coordinates({position_.flat}, space_);

  const auto mirror = [&](Id i, Id extent) {
    return builder_.subtract(builder_.subtract(extent, builder_.integer(1)), i);
  };
  Id size = builder_.integer(1);
  for (std::size_t k = 0; k < space.size(); ++k) {
    const Id extent = scalar(space_[k]);
    size = builder_.multiply(size, extent);
    if (mirrored_) index[k] = mirror(index[k], extent);
    builder_.assume_inside(index[k], extent);
  }
  if (mirrored_) position_.flat = mirror(position_.flat, size);
}

Id Fuser::argument(Argument::Role role, Ref value) {
  std::vector<Argument>& arguments = kernel_.arguments;
  const Slot slot = decisions_.slot(value);
  const auto known =
      std::ranges::find_if(arguments, [&](const Argument& other) { return other.role == role && other.slot == slot; });
  const auto number = static_cast<Id>(known - arguments.begin());
  if (known == arguments.end()) arguments.push_back({role, graph_.type_of(value), slot});
  return number;
}

Id Fuser::flat(const Position& position, std::span<const Ref> shape) {
  if (position.flat != ir::none) return position.flat;
  const Ids& index = *position.coordinates;
  Id sum = index.empty() ? builder_.integer(0) : index[0];
  for (std::size_t k = 1; k < shape.size(); ++k) sum = builder_.add(builder_.multiply(sum, scalar(shape[k])), index[k]);
  return sum;
}

Ids Fuser::coordinates(const Position& position, std::span<const Ref> shape) {
  if (position.coordinates) return *position.coordinates;
  Ids index(shape.size());
  Id rest = position.flat;
  for (std::size_t k = shape.size(); k-- > 1;) {
    // Unsigned division is the quicker, and nothing here is negative.
    const Id extent = scalar(shape[k]);
    const Id rows = builder_.cast(
        Type::i64, builder_.apply(Op::divide, {builder_.cast(Type::u64, rest), builder_.cast(Type::u64, extent)}));
    index[k] = builder_.subtract(rest, builder_.multiply(rows, extent));
    rest = rows;
  }
  if (!index.empty()) index[0] = rest;
  return index;
}

/// The same flat index, in another shape. Coordinates are kept if the shapes differ only by extents of 1.
Position Fuser::carry_over(const Position& position, std::span<const Ref> from, std::span<const Ref> to) {
  const Equalities& equalities = decisions_.equalities;
  if (equalities(from) == equalities(to)) return position;
  if (position.flat != ir::none) return {position.flat};
  Ids index;
  std::size_t k = 0;
  while (k < from.size() || index.size() < to.size()) {
    const bool has_axis = index.size() < to.size();
    if (k < from.size() && has_axis && equalities(from[k]) == equalities(to[index.size()])) {
      index.push_back((*position.coordinates)[k++]);
    } else if (from.size() > to.size() && k < from.size() && equalities.is_one(from[k])) {
      ++k;
    } else if (from.size() < to.size() && has_axis && equalities.is_one(to[index.size()])) {
      index.push_back(builder_.integer(0));
    } else {
      return {flat(position, from)};
    }
  }
  return {ir::none, index};
}

Id Fuser::known(Ref value) {
  value = decisions_.equalities(value);
  const Type type = graph_.type_of(value);
  if (const auto* constant = graph_[value].as<ir::Constant>()) return builder_.constant(type, constant->word);
  const Id given = builder_.argument(type, argument(Argument::Role::scalar, value));
  if (!decisions_.target.replays_loops || !decisions_.placement.is_device_index(value)) return given;
  return builder_.add(
      given, builder_.load(builder_.argument(type, argument(Argument::Role::read, value)), Ids{builder_.integer(0)}));
}

Id Fuser::aligned(Ref array) { return element(array, carry_over(position_, space_, graph_[array].shape())); }

Id Fuser::element(Ref array, const Position& position) {
  if (const auto supplied = interceptor_ ? interceptor_(array, position) : std::nullopt) return *supplied;
  const Type type = graph_.type_of(array);
  if (decisions_.placement.is_known(array)) return known(array);
  if (const auto member = members_.find(array.node); member != members_.end()) return member->second[array.result];
  if (!decisions_.inlining.is_inlined(array.node)) {
    const Id index = flat(position, graph_[array].shape());
    return builder_.load(builder_.argument(type, argument(Argument::Role::read, array)), {&index, 1});
  }

  const std::pair key{array.node, position.flat != ir::none ? Ids{ir::none, position.flat} : *position.coordinates};
  const auto made = produced_.find(key);
  if (made != produced_.end() && builder_.is_visible(made->second[array.result])) return made->second[array.result];
  const Ids values = produce(array.node, position);
  return (produced_[key] = values)[array.result];
}

Ids Fuser::call(const ir::Node& node, Ids arguments) {
  const ir::Function& function = *ir::function_of(node.operation);
  std::map<Id, Ref> arrays;
  for (const Ref capture : node.captures()) {
    const bool is_array = graph_[capture].rank() > 0;
    if (is_array) arrays[function.parameters()[arguments.size()]] = capture;
    arguments.push_back(is_array ? ir::none : scalar(capture));
  }
  return ir::splice(builder_, function, arguments, function.results(),
                    [&](Id id, const Ids& operands) -> std::optional<Id> {
                      if (function[id].op != Op::load) return std::nullopt;
                      const Ref array = arrays.at(function[id].operands[0]);
                      const Position there{ir::none, Ids(operands.begin() + 1, operands.end())};
                      return element(array, is_here(array, there) ? position_ : there);
                    });
}

Ids Fuser::produce(Id id, const Position& position) {
  const ir::Node& node = graph_.nodes[id];
  const auto inputs_at = [&](const Position& there) {
    return collect(node.inputs(), [&](Ref input) { return element(input, there); });
  };
  if (node.as<ir::Reshape>() != nullptr)
    return inputs_at(carry_over(position, node.shape(), graph_[node.inputs()[0]].shape()));

  const Ids index = coordinates(position, node.shape());
  if (node.as<ir::Map>() != nullptr) return call(node, joined(index, inputs_at(position)));

  Ids from;
  for (const Id axis : node.as<ir::Reindex>()->axes) {
    const Id offset = scalar(ir::offset(node, from.size()));
    const Id step = scalar(ir::step(node, from.size()));
    from.push_back(axis == ir::none ? offset : builder_.add(builder_.multiply(index[axis], step), offset));
  }
  return inputs_at({ir::none, from});
}

Id Fuser::allocate(Ref value, std::span<const Ref> shape) {
  const std::size_t known = kernel_.arguments.size();
  const Id number = argument(Argument::Role::write, value);
  if (kernel_.arguments.size() > known) {
    kernel_.allocations.push_back(
        {decisions_.slot(value), graph_.type_of(value), decisions_.slots(shape), graph_[value].source});
  }
  return number;
}

void Fuser::define(Id member, const Ids& values) {
  members_[member] = values;
  for (const Ref result : graph_.results_of(member)) {
    if (!decisions_.grouping.is_output(result) || !stores_) continue;
    outputs_.push_back(allocate(result, graph_[result].shape()));
    output_values_.push_back(values[result.result]);
  }
}

void Fuser::define_fold(Id member, Id any, const Ids& total) {
  const ir::Node& node = graph_.nodes[member];
  if (!node.as<ir::Fold>()->has_initial) return define(member, total);
  Ids initial = collect(ir::initial(node), [&](Ref field) { return scalar(field); });
  define(member, builder_.branch(
                     any, [&] { return call(node, joined(initial, total)); }, [&] { return initial; }));
}

bool Fuser::is_here(Ref array, const Position& position) const {
  return (position.flat != ir::none && position.flat == position_.flat) ||
         (position.coordinates == position_.coordinates && decisions_.equalities(graph_[array].shape()) == space_);
}

void Fuser::compute(Id member) {
  define(member, produce(member, carry_over(position_, space_, graph_.nodes[member].shape())));
}

Stage Fuser::finish(Ids yields) && {
  extend(yields, output_values_);
  const bool displaced = mirrored_ && !outputs_.empty();
  if (displaced) yields.push_back(position_.flat);
  return {std::move(builder_).finish(std::move(yields)), decisions_.slots(space_), std::move(outputs_), displaced};
}

}  // namespace keel::detail::plan
