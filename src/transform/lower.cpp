// Lowering: segmented scans become scans with flags, sorts become radix sorts, and a permute that atomics cannot do
// becomes one that does not collide. All of it is ordinary graph, and fuses like the rest.
#include <algorithm>

#include "analysis/operators.hpp"
#include "ir/segments.hpp"
#include "transform/lower_sort.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

using ir::Builder;

Ref plus_one(Rewriter& out, Ref extent) {
  return out.compute({extent}, [](const Scalars& in) { return Scalars{in[0] + 1}; })[0];
}

/// `count` flags, which are true at `places`.
Ref flags_as_bytes(Rewriter& out, Ref places, Ref count) {
  const Refs inputs{places, out.fill(out.shape_of(places), Type::boolean, 1)};
  return out.add(ir::Permute{}, {Type::boolean},
                 {inputs, Refs{out.fill({count}, Type::boolean, 0)}, {}, {&count, 1}})[0];
}

/// Bits are less to clear and to read, but take atomics to set.
Ref flags_as_bits(Rewriter& out, Ref places, Ref count) {
  const auto word = [](const Scalar& place) { return apply(Op::shift_right, place, 5); };
  const auto bit = [](Builder& b, const Scalar& place) {
    return apply(Op::shift_left, {b, b.constant(Type::u32, 1)}, place & 31);
  };
  const Refs shape = out.compute({count}, [&](const Scalars& in) { return Scalars{word(in[0]) + 1}; });
  const Refs inputs = out.map(out.shape_of(places), {places}, {}, [&](Builder& b, const Scalars& in) {
    return Scalars{word(in[1]), bit(b, in[1])};
  });
  const Refs words = out.add(ir::Permute{Rewriter::basic_operator(Op::bit_or, std::array{Type::u32})}, {Type::u32},
                             {inputs, Refs{out.fill(shape, Type::u32, 0)}, {}, shape});
  return out.map({count}, {}, words, [&](Builder& b, const Scalars& in) {
    return Scalars{(in[1][word(in[0])] & bit(b, in[0])).as(Type::boolean)};
  })[0];
}

Refs lower_segmented_scan(Rewriter& out, const ir::Node& node, const tuning::Target& target) {
  const Ref offsets = ir::segments(node), extent = node.shape().back();
  const Refs count = out.shape_of(offsets);
  const Refs places = out.map(count, {}, {offsets, count[0], extent}, [&](Builder& b, const Scalars& in) {
    const Scalar previous = in[1][max(in[0] - 1, 0)].as(Type::i64), offset = in[1][in[0]].as(Type::i64);
    const Scalar token(b, ir::check_offset(b, in[0].id(), previous.id(), offset.id(), (in[2] - 1).id(), in[3].id(),
                                           true, node.source));
    return Scalars{apply(Op::guard, token, select(inside(offset, in[3] + 1), offset, -1))};
  });
  const Ref flags =
      (target.permutes_with_atomics ? flags_as_bits : flags_as_bytes)(out, places[0], plus_one(out, extent));
  return out.add(ir::FlaggedScan{*node.as<ir::Scan>()}, node.types,
                 {node.inputs(), joined(ir::initial(node), Refs{flags}), node.captures(), node.shape()});
}

/// The ways to run a permute whose elements collide, without atomic operations on its fields.
class PermuteLowering {
 public:
  PermuteLowering(Rewriter& out, ir::Node node, const tuning::Target& target)
      : out_(out), node_(std::move(node)), combine_(node_.as<ir::Permute>()->combine), wide_(node_.types) {
    for (std::size_t k = 0; k < wide_.size() && combine_ && target.has_wide_numbers; ++k) {
      if (analysis::is_float_sum(*combine_, k)) wide_[k] = Type::f64;
    }
  }

  /// Each place first elects one of the elements that go there, which then writes all its fields.
  Refs by_election(bool last_wins) {
    const Refs inputs = out_.flattened(node_.inputs()), count = out_.shape_of(inputs[0]);
    const Refs places{out_.product(node_.shape())}, votes{inputs[0], out_.positions(count[0])};
    // Only the places that get a vote are ever read, so the others are never written.
    Refs winners = out_.add(ir::Permute{}, {Type::i64}, {votes, {}, {}, places});
    if (last_wins)
      winners = out_.add(ir::Permute{Rewriter::basic_operator(Op::max, std::array{Type::i64})}, {Type::i64},
                         {votes, winners, {}, places});
    const Refs targets = out_.map(count, {inputs[0]}, winners, [](Builder& /*b*/, const Scalars& in) {
      return ir::branch(
          in[1] < 0, [&] { return Scalars{in[1]}; },
          [&] { return Scalars{select(equal(in[2][in[1]], in[0]), in[1], -1)}; });
    });
    return without_collisions(joined(targets, std::span(inputs).subspan(1)));
  }

  /// Sorts by target, and scans each segment of equal targets. The last of a segment has its fold.
  Refs by_sorting() {
    const Refs inputs = out_.flattened(node_.inputs()), count = out_.shape_of(inputs[0]);
    const Refs sorted = out_.gather(inputs, order_of_small_keys(out_, inputs[0], out_.product(node_.shape())));
    const Refs starts =
        out_.map({plus_one(out_, count[0])}, {}, {sorted[0], count[0]}, [](Builder& b, const Scalars& in) {
          const auto differs = [&] {
            return Scalars{apply(Op::not_equal, in[1][in[0] - 1], in[1][in[0]]) | (in[1][in[0]] < 0)};
          };
          return ir::branch((0 < in[0]) & (in[0] < in[2]), differs, [&] { return Scalars{{b, b.boolean(true)}}; });
        });
    const ir::FlaggedScan scan{{{.combine = wide_operator(), .end_axis = 1, .segmented = true}}};
    const Refs folds = converted(
        out_.add(scan, wide_, {converted(std::span(sorted).subspan(1), wide_), starts, node_.captures(), count}),
        node_.types);
    const Refs targets = out_.map(count, {sorted[0]}, starts, [](Builder& /*b*/, const Scalars& in) {
      return Scalars{select(in[2][in[0] + 1], in[1], -1)};
    });
    return without_collisions(joined(targets, folds));
  }

  Refs with_locks() {
    const Refs inputs = joined(Refs{ir::targets(node_)}, converted(ir::values(node_), wide_));
    const Refs into = converted(ir::into(node_), wide_);
    return converted(out_.add(ir::Permute{wide_operator()}, wide_, {inputs, into, node_.captures(), node_.shape()}),
                     node_.types);
  }

  [[nodiscard]] std::int64_t locked_bin_bytes() const { return analysis::locked_bin_bytes(wide_); }

 private:
  /// The permute's operator, on the wide types.
  [[nodiscard]] ir::FunctionPtr wide_operator() const {
    Builder b;
    const Scalars operands = ir::scalars(b, b.parameters(joined(wide_, wide_)));
    Scalars arguments;
    for (const Id id : combine_->parameters()) {
      const ir::Instruction& parameter = (*combine_)[id];
      arguments.push_back(arguments.size() < operands.size()
                              ? operands[arguments.size()].as(parameter.type)
                              : Scalar(b, b.parameter(parameter.type, parameter.immediate)));
    }
    Scalars results = ir::call(b, *combine_, arguments);
    for (std::size_t k = 0; k < wide_.size(); ++k) {
      if (wide_[k] != node_.types[k]) results[k] = operands[k] + operands[wide_.size() + k];
    }
    return std::move(b).finish(ir::ids_of(b, results));
  }

  Refs converted(std::span<const Ref> fields, const std::vector<Type>& types) {
    if (out_.types_of(fields) == types) return joined(fields);
    return out_.map(out_.shape_of(fields[0]), [&](ir::FunctionWriter& f) {
      Scalars results;
      for (const Type type : types) results.push_back(f.element(fields[results.size()]).as(type));
      return results;
    });
  }

  Refs without_collisions(const Refs& inputs) {
    return out_.add(ir::Permute{combine_, false}, node_.types,
                    {inputs, node_.extras(), node_.captures(), node_.shape()});
  }

  Rewriter& out_;
  ir::Node node_;
  ir::FunctionPtr combine_;
  std::vector<Type> wide_;  // The permute's types, with `double` for each sum of `float`s, which keeps its small terms.
};

/// An old node, after adding copies of the last few maps on the way to it that nothing else uses.
ir::Node with_own_maps(Rewriter& out, const ir::Node& old, const std::vector<int>& users, int depth = 8) {
  ir::Node node = out.translated(old);
  std::map<Id, Refs> copies;
  for (std::size_t k = 0; k < old.inputs().size(); ++k) {
    const Ref input = old.inputs()[k];
    const ir::Node& map = out.old[input];
    if (depth == 0 || map.as<ir::Map>() == nullptr || map.home != old.home || users[input.node] > 1) continue;
    if (!copies.contains(input.node)) copies[input.node] = out.put(with_own_maps(out, map, users, depth - 1));
    node.all[k] = copies[input.node][input.result];
  }
  return node;
}

/// Takes locks if the targets fit in the room that the device has for that, and else sorts. An input that both sides
/// used would be stored, so each gets maps of its own.
Refs permute_by_size(Rewriter& out, const ir::Node& old, const std::vector<int>& users, const tuning::Target& target) {
  PermuteLowering lowering(out, out.translated(old), target);
  const std::int64_t bins = target.locked_bytes / lowering.locked_bin_bytes();
  if (bins == 0) return lowering.by_sorting();
  const Refs shape = out(old.shape());
  const Ref is_small = out.compute({out.product(shape)}, [&](const Scalars& in) { return Scalars{in[0] <= bins}; })[0];
  const auto side = [&] { return PermuteLowering(out, with_own_maps(out, old, users), target); };
  return out.branch(
      is_small, shape, [&] { return side().with_locks(); }, [&] { return side().by_sorting(); });
}

}  // namespace

ir::Graph lower(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target,
                const tuning::Options& options) {
  const std::vector<int> users = graph.user_counts();
  return Rewriter::run(graph, [&](Rewriter& out, Id /*id*/, const ir::Node& node) -> std::optional<Refs> {
    const auto* scan = node.as<ir::Scan>();
    const auto* permute = node.as<ir::Permute>();
    if (scan == nullptr && permute == nullptr && node.as<ir::Sort>() == nullptr) return std::nullopt;
    out.checks = out(node.checks());
    if (scan != nullptr)
      return scan->segmented ? std::optional(lower_segmented_scan(out, out.translated(node), target)) : std::nullopt;
    if (permute == nullptr) return lower_sort(out, out.translated(node), assumptions);
    if (!permute->collides || !target.permutes_with_atomics) return std::nullopt;

    const analysis::OperatorTraits traits(permute->combine.get(), node.types.size());
    const bool any_order_agrees = !traits.basic.empty() && std::ranges::none_of(node.types, is_floating);
    const bool keeps_order = (options.deterministic && !any_order_agrees) || options.forces("permute", "sorted");
    if (!keeps_order && analysis::suits_atomics(permute->combine.get(), node.types, options)) return std::nullopt;
    if (!permute->combine) return PermuteLowering(out, out.translated(node), target).by_election(options.deterministic);
    return keeps_order ? PermuteLowering(out, out.translated(node), target).by_sorting()
                       : permute_by_size(out, node, users, target);
  });
}

}  // namespace keel::detail::transform
