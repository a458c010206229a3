#include "ir/function_writer.hpp"

namespace keel::detail::ir {

FunctionWriter::FunctionWriter(const Graph& graph, std::span<const Type> leading)
    : graph_(graph), leading_(scalars(builder_, builder_.parameters(leading))) {}

Scalar FunctionWriter::declare(Parameters& parameters, Ref value, std::size_t rank) {
  const auto [known, is_new] = parameters.ids.try_emplace(value);
  if (is_new) known->second = builder_.outer_parameter(graph_.type_of(parameters.in_order.emplace_back(value)), rank);
  return {builder_, known->second};
}

Scalar FunctionWriter::element(Ref array) {
  return graph_[array].rank() == 0 ? capture(array) : declare(inputs_, array, 0);
}

Scalar FunctionWriter::capture(Ref value) {
  const auto* constant = graph_[value].as<Constant>();
  if (constant != nullptr) return {builder_, builder_.constant(graph_.type_of(value), constant->word)};
  return declare(captures_, value, graph_[value].rank());
}

Scalar FunctionWriter::load(Ref array, const Scalars& index) {
  if (index.empty()) return capture(array);
  const Id parameter = capture(array).id();
  return {builder_, builder_.load(parameter, ids_of(builder_, index))};
}

Scalars FunctionWriter::arguments_of(const Node& node) {
  Scalars arguments = leading_;
  for (const Ref input : node.as<Map>() != nullptr ? node.inputs() : std::span<const Ref>())
    arguments.push_back(element(input));
  for (const Ref value : node.captures()) arguments.push_back(capture(value));
  return arguments;
}

std::optional<Ref> FunctionWriter::captured(const Scalar& parameter) const {
  for (const auto& [value, id] : captures_.ids) {
    if (id == parameter.id()) return value;
  }
  return std::nullopt;
}

FunctionWriter::Written FunctionWriter::finish(const Scalars& results) && {
  Ids roots = ids_of(builder_, results), parameters = ids_of(builder_, leading_);
  const std::vector<bool> needed = needed_by(builder_.function(), roots);
  for (Parameters* const group : {&inputs_, &captures_}) {
    std::erase_if(group->in_order, [&](Ref value) { return !needed[group->ids.at(value)]; });
    for (const Ref value : group->in_order) parameters.push_back(group->ids.at(value));
  }
  builder_.set_parameters(std::move(parameters));
  return {std::move(builder_).finish(std::move(roots)), std::move(inputs_.in_order), std::move(captures_.in_order)};
}

}  // namespace keel::detail::ir
