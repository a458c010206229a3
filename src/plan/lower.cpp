// Lowering: segmented scans become scans with flags, sorts become radix sorts, and a permute that atomics cannot do
// becomes one that does not collide. All of it is ordinary graph, and fuses like the rest.
#include <algorithm>

#include "ir/segments.hpp"
#include "ir/splice.hpp"
#include "plan/lower_sort.hpp"
#include "plan/operators.hpp"
#include "plan/passes.hpp"
#include "plan/rewrite.hpp"

namespace keel::detail::plan {
namespace {

using ir::Builder;
using ir::Id;
using ir::Ids;
using ir::Ref;
using ir::Refs;

class Lowering {
 public:
  Lowering(Rewriter& rewriter, const ir::Node& node) : rewriter_(rewriter), node_(node) {}

  /// Bits are less to clear and to read, but take atomics to set.
  Refs segmented_scan(bool as_bits) {
    const Ref offsets = node_.extras().back();
    const Ref extent = node_.shape().back();
    const Refs count = rewriter_.shape_of(offsets);
    const Refs places = rewriter_.add_map(count, {}, {offsets, count[0], extent}, [&](Builder& b, const Ids& in) {
      const auto offset = [&](Id k) { return b.cast(Type::i64, b.load(in[1], {&k, 1})); };
      const Id one = b.integer(1);
      const Id previous = offset(b.apply(Op::max, {b.subtract(in[0], one), b.integer(0)}));
      const Id token =
          ir::check_offset(b, in[0], previous, offset(in[0]), b.subtract(in[2], one), in[3], true, node_.source);
      const Id inside = b.apply(Op::inside, {offset(in[0]), b.add(in[3], one)});
      return Ids{b.apply(Op::guard, {token, b.select(inside, offset(in[0]), b.integer(-1))})};
    });
    Refs extras = joined(node_.extras());
    extras.back() = as_bits ? flags_as_bits(places[0], plus_one(extent)) : flags_as_bytes(places[0], plus_one(extent));
    return rewriter_.add(node_.operation, node_.types, {node_.inputs(), extras, node_.captures(), node_.shape()});
  }

  /// Each place first elects one of the elements that go there, which then writes all its fields.
  Refs scatter_by_election(bool last_wins) {
    const Refs inputs = rewriter_.add_flattened(node_);
    const Refs count = rewriter_.shape_of(inputs[0]);
    const Refs places{rewriter_.add_product(joined(node_.shape()))};
    const Refs votes{inputs[0], rewriter_.add_positions(count[0])};
    // Only the places that get a vote are ever read, so the others are never written.
    Refs winners = rewriter_.add(ir::Permute{}, {Type::i64}, {votes, {}, {}, places});
    if (last_wins) {
      Builder b;
      const Id greater = b.apply(Op::max, b.parameters(std::vector(2, Type::i64)));
      winners = rewriter_.add(ir::Permute{std::move(b).finish({greater})}, {Type::i64}, {votes, winners, {}, places});
    }
    const Refs targets = rewriter_.add_map(count, {inputs[0]}, winners, [](Builder& b, const Ids& in) {
      const auto if_won = [&] {
        return Ids{b.select(b.apply(Op::equal, {b.load(in[2], {&in[1], 1}), in[0]}), in[1], b.integer(-1))};
      };
      return b.branch(
          b.apply(Op::less, {in[1], b.integer(0)}), [&] { return Ids{in[1]}; }, if_won);
    });
    return without_collisions(joined(targets, std::span(inputs).subspan(1)));
  }

  /// Sorts by target, and scans each run of equal targets. The last of a run has its fold.
  Refs permute_by_sorting(const Target& device) {
    const Refs inputs = rewriter_.add_flattened(node_);
    const Refs count = rewriter_.shape_of(inputs[0]);
    const Ref order = order_of_small_keys(rewriter_, inputs[0], rewriter_.add_product(joined(node_.shape())));
    const Refs sorted = rewriter_.add_gather(inputs, order);
    const Refs starts =
        rewriter_.add_map({plus_one(count[0])}, {}, {sorted[0], count[0]}, [](Builder& b, const Ids& in) {
          const Id before = b.subtract(in[0], b.integer(1));
          const auto differs = [&] {
            const Id target = b.load(in[1], {in.data(), 1});
            return Ids{b.apply(Op::bit_or, {b.apply(Op::not_equal, {b.load(in[1], {&before, 1}), target}),
                                            b.apply(Op::less, {target, b.integer(0)})})};
          };
          const Id between =
              b.apply(Op::bit_and, {b.apply(Op::less, {b.integer(0), in[0]}), b.apply(Op::less, {in[0], in[2]})});
          return b.branch(between, differs, [&] { return Ids{b.boolean(true)}; });
        });
    const Refs folds = scan_runs(joined(std::span(sorted).subspan(1)), starts, device);
    const Refs targets = rewriter_.add_map(count, {sorted[0]}, starts, [](Builder& b, const Ids& in) {
      const Id next = b.add(in[0], b.integer(1));
      return Ids{b.select(b.load(in[2], {&next, 1}), in[1], b.integer(-1))};
    });
    return without_collisions(joined(targets, folds));
  }

  /// Takes locks if the targets fit in the room that the device has for that, and else sorts. An input that both sides
  /// used would be stored, so each gets maps of its own.
  Refs permute_by_size(const Target& target) {
    const std::int64_t cells = target.locked_bytes / locked_cell_bytes(wide_types(target));
    if (cells == 0) return permute_by_sorting(target);
    const Ref is_small =
        rewriter_.add_map({}, {}, {rewriter_.add_product(joined(node_.shape()))}, [&](Builder& b, const Ids& in) {
          return Ids{b.apply(Op::less_equal, {in[0], b.integer(cells)})};
        })[0];
    return rewriter_.add_branch(
        is_small, joined(node_.shape()),
        [&] { return Lowering(rewriter_, rewriter_.with_own_maps()).permute_with_locks(target); },
        [&] { return Lowering(rewriter_, rewriter_.with_own_maps()).permute_by_sorting(target); });
  }

 private:
  /// A permute's types, with `double` for each sum of `float`s, which then keeps its small terms.
  [[nodiscard]] std::vector<Type> wide_types(const Target& target) const {
    std::vector<Type> wide = node_.types;
    for (std::size_t k = 0; k < wide.size() && target.has_wide_numbers; ++k) {
      if (is_float_sum(*node_.as<ir::Permute>()->combine, k)) wide[k] = Type::f64;
    }
    return wide;
  }

  /// The permute's operator, on those types.
  [[nodiscard]] ir::FunctionPtr wide_operator(const std::vector<Type>& wide) const {
    const ir::Function& combine = *node_.as<ir::Permute>()->combine;
    Builder b;
    const Ids operands = b.parameters(joined(wide, wide));
    Ids arguments;
    for (const Id id : combine.parameters()) {
      arguments.push_back(arguments.size() < operands.size() ? b.cast(combine[id].type, operands[arguments.size()])
                                                             : b.parameter(combine[id].type, combine[id].immediate));
    }
    Ids results = ir::splice(b, combine, arguments);
    for (std::size_t k = 0; k < wide.size(); ++k) {
      if (wide[k] != node_.types[k]) results[k] = b.add(operands[k], operands[wide.size() + k]);
    }
    return std::move(b).finish(results);
  }

  Refs converted(std::span<const Ref> fields, const std::vector<Type>& types, const Refs& shape) {
    if (collect(fields, [&](Ref field) { return rewriter_.graph().type_of(field); }) == types) return joined(fields);
    // Scalar code takes its operands as captures.
    const Refs operands = joined(fields), none;
    return rewriter_.add_map(shape, shape.empty() ? none : operands, shape.empty() ? operands : none,
                             [&](Builder& b, const Ids& in) {
                               Ids results;
                               for (const Type type : types)
                                 results.push_back(b.cast(type, in[shape.size() + results.size()]));
                               return results;
                             });
  }

  Refs permute_with_locks(const Target& target) {
    const std::vector<Type> wide = wide_types(target);
    const Refs shape = joined(node_.shape());
    const std::span values = node_.inputs().subspan(1);
    const Refs inputs = joined(node_.inputs().first(1), converted(values, wide, rewriter_.shape_of(values[0])));
    const Refs into = converted(node_.extras(), wide, shape);
    return converted(
        rewriter_.add(ir::Permute{wide_operator(wide)}, wide, {inputs, into, node_.captures(), shape, node_.checks()}),
        node_.types, shape);
  }

  /// Scans each run of a permute's sorted values.
  Refs scan_runs(const Refs& values, const Refs& starts, const Target& target) {
    const Refs count = rewriter_.shape_of(values[0]);
    const std::vector<Type> wide = wide_types(target);
    const ir::Scan scan{{.combine = wide_operator(wide), .end_axis = 1, .segmented = true}};
    return converted(rewriter_.add(scan, wide, {converted(values, wide, count), starts, node_.captures(), count}),
                     node_.types, count);
  }

  Ref plus_one(Ref extent) {
    return rewriter_.add_map({}, {}, {extent},
                             [](Builder& b, const Ids& in) { return Ids{b.add(in[0], b.integer(1))}; })[0];
  }

  Refs fill(const Refs& shape, Type type, ir::Word word) {
    return rewriter_.add_map(shape, {}, {}, [&](Builder& b, const Ids& /*in*/) { return Ids{b.constant(type, word)}; });
  }

  /// `count` flags, which are true at `places`.
  Ref flags_as_bytes(Ref places, Ref count) {
    const Refs inputs{places, fill(rewriter_.shape_of(places), Type::boolean, 1)[0]};
    return rewriter_.add(ir::Permute{}, {Type::boolean},
                         {inputs, fill({count}, Type::boolean, 0), {}, {&count, 1}, node_.checks()})[0];
  }

  Ref flags_as_bits(Ref places, Ref count) {
    const auto word = [](Builder& b, Id place) { return b.apply(Op::shift_right, {place, b.integer(5)}); };
    const auto bit = [](Builder& b, Id place) {
      return b.apply(Op::shift_left, {b.constant(Type::u32, 1), b.apply(Op::bit_and, {place, b.integer(31)})});
    };
    const Refs shape = rewriter_.add_map(
        {}, {}, {count}, [&](Builder& b, const Ids& in) { return Ids{b.add(word(b, in[0]), b.integer(1))}; });
    const Refs inputs = rewriter_.add_map(rewriter_.shape_of(places), {places}, {}, [&](Builder& b, const Ids& in) {
      return Ids{word(b, in[1]), bit(b, in[1])};
    });
    Builder either;
    const Id joint = either.apply(Op::bit_or, either.parameters(std::vector(2, Type::u32)));
    const Refs words = rewriter_.add(ir::Permute{std::move(either).finish({joint})}, {Type::u32},
                                     {inputs, fill(shape, Type::u32, 0), {}, shape, node_.checks()});
    return rewriter_.add_map({count}, {}, words, [&](Builder& b, const Ids& in) {
      return Ids{b.cast(Type::boolean, b.apply(Op::bit_and, {b.load(in[1], Ids{word(b, in[0])}), bit(b, in[0])}))};
    })[0];
  }

  Refs without_collisions(const Refs& inputs) {
    return rewriter_.add(ir::Permute{node_.as<ir::Permute>()->combine, false}, node_.types,
                         {inputs, node_.extras(), node_.captures(), node_.shape()});
  }

  Rewriter& rewriter_;
  const ir::Node& node_;
};

}  // namespace

ir::Graph lower(const ir::Graph& graph, const Target& target, const Options& options) {
  Rewriter rewriter(graph);
  return rewriter.run([&](Id /*old*/, ir::Node node) {
    Lowering lowering(rewriter, node);
    if (const auto* scan = node.as<ir::Scan>(); scan != nullptr && scan->segmented)
      return lowering.segmented_scan(target.permutes_with_atomics);
    if (node.as<ir::Sort>() != nullptr) return lower_sort(rewriter, node);
    if (const auto* permute = node.as<ir::Permute>();
        permute != nullptr && permute->collides && target.permutes_with_atomics) {
      const OperatorTraits traits(permute->combine.get(), node.types.size());
      const bool any_order_agrees = !traits.basic.empty() && std::ranges::none_of(node.types, is_floating);
      const bool keeps_order = (options.deterministic && !any_order_agrees) || options.forces("permute", "sorted");
      if (keeps_order || !suits_atomics(permute->combine.get(), node.types, options)) {
        if (!permute->combine) return lowering.scatter_by_election(options.deterministic);
        return keeps_order ? lowering.permute_by_sorting(target) : lowering.permute_by_size(target);
      }
    }
    return rewriter.graph().add(std::move(node));
  });
}

}  // namespace keel::detail::plan
