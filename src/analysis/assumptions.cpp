#include "analysis/assumptions.hpp"

#include "ir/evaluate.hpp"

namespace keel::detail::analysis {

using ir::Id;
using ir::Ref;
using ir::Scalar;

Assumptions::Assumptions(const ir::Graph& program, std::span<const ir::Word> arguments)
    : parameters_(
          collect(program.regions[0].parameters, [&](Ref ref) { return builder_.parameter(program.type_of(ref)); })),
      samples_(joined(arguments)) {}

std::optional<Scalar> Assumptions::value_of(const ir::Graph& graph, Ref ref) {
  if (const auto* constant = graph[ref].as<ir::Constant>())
    return Scalar(builder_, builder_.constant(graph.type_of(ref), constant->word));
  if (const auto* precomputed = graph[ref].as<ir::Precomputed>()) return Scalar(builder_, precomputed->value);
  return std::nullopt;
}

std::optional<Scalar> Assumptions::size_of(const ir::Graph& graph, std::span<const Ref> shape) {
  Scalar size = real(1);
  for (const Ref extent : shape) {
    const std::optional<Scalar> value = value_of(graph, extent);
    if (!value) return std::nullopt;
    size = size * value->as(Type::f64);
  }
  return size;
}

Ref Assumptions::add_node(ir::GraphBuilder& out, const Scalar& value) {
  if (const std::optional<ir::Word> word = builder_.constant_of(value.id())) return out.constant(value.type(), *word);
  return out.add_hoisted(ir::Precomputed{value.id()}, {value.type()}, {})[0];
}

ir::Word Assumptions::sample(Id value) {
  while (samples_.size() <= value) {
    const ir::Instruction& next = builder_[static_cast<Id>(samples_.size())];
    std::array<ir::Word, 3> operands{};
    std::ranges::transform(next.operands, operands.begin(), [&](Id operand) { return samples_[operand]; });
    samples_.push_back(
        ir::evaluate_pure(next, next.operands.empty() ? next.type : builder_[next.operands[0]].type, operands));
  }
  return samples_[value];
}

bool Assumptions::holds(const Scalar& condition) { return answers_[condition.id()] = sample(condition.id()) != 0; }

std::int64_t Assumptions::pin(const Scalar& value) {
  const auto found = ir::from_word<std::int64_t>(sample(value.id()));
  holds(equal(value, found));
  return found;
}

bool Assumptions::are_equal(const ir::Graph& graph, Ref a, Ref b) {
  if (a == b) return true;
  const std::optional<Scalar> first = value_of(graph, a), second = value_of(graph, b);
  return first && second && holds(equal(*first, *second));
}

std::optional<std::int64_t> Assumptions::excess(const ir::Graph& graph, const Scalar& value, Ref extent) {
  constexpr std::int64_t max_excess = 16, min_ratio = 8;
  const std::optional<Scalar> length = value_of(graph, extent);
  if (!length) return std::nullopt;
  const Scalar difference = value - *length, limit = min(*length / min_ratio, max_excess);
  if (!holds((difference <= limit) & (apply(Op::negate, limit) <= difference))) return std::nullopt;
  return pin(difference);
}

ir::FunctionPtr Assumptions::finish(const ir::Ids& values) && {
  Scalar all(builder_, builder_.boolean(true));
  for (const auto& [id, answer] : answers_) all = all & (answer ? Scalar(builder_, id) : !Scalar(builder_, id));
  return std::move(builder_).finish(joined(ir::Ids{all.id()}, values));
}

}  // namespace keel::detail::analysis
