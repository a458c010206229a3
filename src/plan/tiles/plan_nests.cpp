#include "plan/tiles/plan_nests.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/ranges.hpp"
#include "analysis/variance.hpp"
#include "ir/verify.hpp"
#include "keel/detail/operations.hpp"
#include "plan/fusion/decide.hpp"
#include "plan/passes.hpp"
#include "plan/schedule/schedule.hpp"
#include "plan/tiles/extract.hpp"
#include "plan/tiles/locals.hpp"
#include "plan/tiles/teams.hpp"
#include "transform/batch/nests.hpp"
#include "transform/lower_sort.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::plan {
namespace {

using analysis::Assumptions;
using ir::Id;
using ir::Ref;
using ir::Refs;
using ir::Scalar;
using transform::Rewriter;

/// Whether a team has a step for it. An operator may use scalars, but nothing that could go wrong on the garbage beyond
/// the end of an array.
bool has_step(const ir::Graph& graph, const ir::Node& node) {
  if (node.as<ir::Filter>() != nullptr || node.as<ir::Call>() != nullptr) return false;
  if (node.as<ir::Reshape>() != nullptr) return node.rank() > 0 && graph[node.inputs()[0]].rank() > 0;
  if (node.as<ir::Permute>() != nullptr && node.rank() == 0) return false;
  const ir::Combining* along = ir::combining_of(node.operation);
  if (along != nullptr && (along->segmented || along->first_axis == along->end_axis)) return false;
  const ir::Function* combine = node.as<ir::Map>() == nullptr ? ir::function_of(node.operation) : nullptr;
  return combine == nullptr ||
         (!combine->may_fail() && !combine->has_loop() &&
          std::ranges::all_of(node.captures(), [&](Ref capture) { return graph[capture].rank() == 0; }));
}

/// Larger extents are known to three binary digits, so that calls of similar sizes share a program.
std::optional<Bounds> bounds_of(const ir::Graph& graph, Ref extent, analysis::Ranges& ranges,
                                Assumptions& assumptions) {
  const Scalar high = ranges.bounds_of(extent).high;
  if (!assumptions.holds(high < assumptions.real(0x1p30))) return std::nullopt;
  const Scalar most = max(high.as(Type::i64), 0);
  const bool is_exact = graph.is_given(extent);
  if (assumptions.holds(most <= max_pinned_extent))
    return Bounds{is_exact ? assumptions.pin(most) : 0, assumptions.pin(most)};
  const std::int64_t shift = assumptions.pin(61 - apply(Op::countl_zero, most - 1).as(Type::i64));
  const std::int64_t digits = assumptions.pin(apply(Op::shift_right, most - 1, shift));
  return Bounds{is_exact ? (digits << shift) + 1 : 0, (digits + 1) << shift};
}

class TilePlanner {
 public:
  TilePlanner(Assumptions& assumptions, const tuning::Target& target, const tuning::Options& options)
      : assumptions_(assumptions), target_(target), options_(options) {
    target_.replays_loops = false;
  }

  /// The results, or why there is no tile program.
  using Outcome = std::variant<Refs, std::string_view>;

  Outcome operator()(Rewriter& out, const ir::Node& nest, TilePrograms& programs) {
    const std::optional<Scalar> count = assumptions_.size_of(out.old, ir::index_space(nest));
    if (!count || !assumptions_.holds(assumptions_.real(0) < *count))
      return "the number of its rows is zero, or not known before the run";
    const Rows rows{
        [&](std::int64_t n) { return assumptions_.holds(assumptions_.real(static_cast<double>(n)) <= *count); },
        [&](std::int64_t n) {
          return assumptions_.holds(n <= *assumptions_.value_of(out.old, ir::index_space(nest).back()));
        }};
    return tile(out, nest, rows, false, programs);
  }

 private:
  Outcome tile(Rewriter& out, const ir::Node& nest, const Rows& rows, bool transposes, TilePrograms& programs) {
    Extracted own = extract(out.old, nest, transposes);
    // An inner nest gives the rows more axes, unless they fill the device as they are.
    const bool has_inner_nest = own.graph.has_nest();
    if (has_inner_nest && !rows.are_at_least(std::max<std::int64_t>(target_.teams.threads / 32, 64)))
      return "its inner nests fill the device better";
    if (!prepare(own.graph)) return "a team cannot run one of its operations, or the shapes of its results differ";

    const ir::Graph& graph = own.graph;
    const Fusion fusion(graph, assumptions_, target_, options_);
    TileProgram program;
    program.plan = schedule(fusion.decisions);
    find_last_uses(program.plan);
    if (!describe(program, fusion.decisions, ir::index_space(nest).size()))
      return "one of its extents has no known bound";
    const ir::Ids locals =
        assign_locals(program, fusion.decisions, ir::index_space(nest).size() + own.arguments.size());
    std::vector<Output> outputs;
    for (const Ref result : graph.regions[0].results)
      outputs.push_back(
          {fusion.decisions.slot(result), locals[outputs.size()], fusion.decisions.slots(graph[result].shape())});
    if (const auto reason = choose_team(program, outputs, rows, target_, options_)) return *reason;
    if (has_inner_nest && program.scratch_bytes > 0) return "its inner nests do not fit the chip";
    if (own.has_strided_rows && !transposes && program.reads_along_rows()) return tile(out, nest, rows, true, programs);
    return call(out, nest, own, fusion.decisions, std::move(program), programs);
  }

  /// The passes that a region needs. False if it has what no team can do.
  bool prepare(ir::Graph& graph) {
    using namespace transform;
    while (graph.has_nest()) graph = prune(simplify(specialise_part(replace_nests(graph, batch), assumptions_)));
    graph = prune(simplify(pin_small_extents(specialise_part(graph, assumptions_), assumptions_)));
    const auto has_known_shape = [&](Ref result) {
      return std::ranges::all_of(graph[result].shape(), [&](Ref extent) { return graph.is_given(extent); });
    };
    if (graph.regions[0].results.empty() || !std::ranges::all_of(graph.regions[0].results, has_known_shape) ||
        !std::ranges::all_of(graph.nodes, [&](const ir::Node& node) { return has_step(graph, node); }))
      return false;
    graph = prune(simplify(lower_updates(drop_overwritten_starts(graph, assumptions_), &assumptions_)));
    graph =
        prune(simplify(pin_small_extents(specialise_part(lower_sorts_for_teams(graph), assumptions_), assumptions_)));
    store_shared_rows(graph, assumptions_);
    graph = delay_updates(graph);
    ir::verify(graph);
    return true;
  }

  /// Lists the scalars. False if an extent has no known bound.
  bool describe(TileProgram& program, const Decisions& decisions, std::size_t rank) {
    const ir::Graph& graph = decisions.graph;
    const std::span index = std::span(graph.regions[0].parameters).first(rank);
    const analysis::Variance variance(graph, analysis::nodes_within(graph, 0), index);
    analysis::Ranges ranges(graph, assumptions_);
    program.indices = decisions.slots(index);
    for (Id id = 0; id < graph.nodes.size(); ++id) {
      const ir::Node& node = graph.nodes[id];
      program.diverges = program.diverges || variance.any_varies(node.shape()) ||
                         (node.as<ir::Control>() != nullptr && variance.diverges(node));
      for (const Ref result : node.rank() == 0 && !decisions.inlining.is_inlined(id) ? graph.results_of(id) : Refs{})
        program.scalars[decisions.slot(result)] = {graph.type_of(result),
                                                   variance.varies(id) || !decisions.placement.is_host(result)};
    }
    const auto bound = [&](std::span<const Slot> space) {
      return std::ranges::all_of(space, [&](Slot slot) {
        const std::optional<Bounds> bounds =
            bounds_of(graph, decisions.placement.numbering().value(slot), ranges, assumptions_);
        if (bounds) program.extents[slot] = *bounds;
        return bounds.has_value();
      });
    };
    for (Id id = 0; id < graph.nodes.size(); ++id) {
      const ir::Node& node = graph.nodes[id];
      const bool is_input = node.as<ir::Parameter>() != nullptr && node.home == 0;
      if (!is_input && !decisions.inlining.is_inlined(id) && !bound(decisions.slots(node.shape()))) return false;
    }
    // An input that is copied whole needs its bounds too.
    for (const ir::Node& node : graph.nodes) {
      const bool copies = node.as<ir::Control>() != nullptr || node.as<ir::Permute>() != nullptr;
      for (const Ref operand : copies ? node.all : Refs{}) {
        if (!bound(decisions.slots(graph[operand].shape()))) return false;
      }
    }
    for (const ir::Graph::Region& region : graph.regions) {
      for (const Ref result : region.results) {
        if (!bound(decisions.slots(graph[result].shape()))) return false;
      }
    }
    return std::ranges::all_of(program.plan.kernels, [&](Kernel& step) {
      step.interior.reset();
      return bound(step.produce.space) && (!step.consume || bound(step.consume->space));
    });
  }

  Refs call(Rewriter& out, const ir::Node& nest, const Extracted& own, const Decisions& decisions, TileProgram program,
            TilePrograms& programs) {
    const ir::Graph& graph = own.graph;
    const auto outside = [&](Ref given) { return assumptions_.add_node(out, *assumptions_.value_of(graph, given)); };
    const Refs rows = out(ir::index_space(nest));
    const std::vector<int> users = graph.user_counts();
    Refs inputs, scalars;
    for (std::size_t k = 0; k < own.arguments.size(); ++k) {
      const Ref parameter = graph.regions[0].parameters[rows.size() + k];
      if (graph[parameter].rank() > 0) {
        if (users[parameter.node] == 0) continue;
        program.locals[program.local_of.at(decisions.slot(parameter))].place = std::ssize(inputs);
        inputs.push_back(laid_out(out, own.arguments[k]));
      } else {
        scalars.push_back(out(own.arguments[k].value));
        program.given.push_back(decisions.slot(parameter));
      }
    }
    for (const Slot slot : program.plan.precomputed) {
      scalars.push_back(outside(decisions.placement.numbering().value(slot)));
      program.given.push_back(slot);
    }

    const Refs& results = graph.regions[0].results;
    const std::vector<Refs> shapes =
        collect(results, [&](Ref result) { return collect(graph[result].shape(), outside); });
    const Refs sizes = collect(shapes, [&](const Refs& shape) { return out.product(shape); });
    const std::vector<bool> has_rows_last = program.has_rows_last;
    programs.push_back(std::make_shared<const TileProgram>(std::move(program)));
    const Refs made = out.add(ir::Call{ir::Tile{programs.size() - 1}},
                              collect(results, [&](Ref result) { return graph.type_of(result); }),
                              {inputs, sizes, scalars, rows, out(nest.checks())});
    return collect(made, [&](Ref result) {
      const Refs& shape = shapes[result.result];
      return has_rows_last[result.result]
                 ? with_rows_first(out, result, rows, shape, sizes[result.result])
                 : shaped(out, result,
                          rows.size() + shape.size() <= max_rank ? joined(rows, shape)
                                                                 : Refs{out.product(joined(rows, shape))});
    });
  }

  static Ref laid_out(Rewriter& out, const Extracted::Argument& argument) {
    const Ref array = out(argument.value);
    if (argument.last_axis == ir::none) return array;
    // A map that is fused into a transpose would load all its operands with strides.
    if (auto* map = std::get_if<ir::Map>(&out.graph.nodes[array.node].operation)) map->is_stored = true;
    ir::Ids axes(out[array].rank());
    std::iota(axes.begin(), axes.end(), 0);
    return permuted(out, array, with_last(axes, argument.last_axis));
  }

  /// A view whose axis k is the array's `axes[k]`.
  static Ref permuted(Rewriter& out, Ref array, const ir::Ids& axes) {
    ir::Reindex view{axes};
    Refs placement, shape;
    for (Id k = 0; k < axes.size(); ++k) {
      view.axes[axes[k]] = k;
      extend(placement, Refs{out.integer(0), out.integer(1)});
      shape.push_back(out[array].shape()[axes[k]]);
    }
    return out.add(view, {out.graph.type_of(array)}, {Refs{array}, placement, {}, shape})[0];
  }

  static Ref shaped(Rewriter& out, Ref result, const Refs& shape) {
    return out.add(ir::Result{}, {out.graph.type_of(result)}, {.inputs = {&result, 1}, .shape = shape})[0];
  }

  static Ref with_rows_first(Rewriter& out, Ref result, Refs rows, Refs shape, Ref size) {
    if (rows.size() + shape.size() > max_rank) std::tie(rows, shape) = std::pair{Refs{out.product(rows)}, Refs{size}};
    ir::Ids axes(rows.size() + shape.size());
    for (Id k = 0; k < axes.size(); ++k) axes[k] = static_cast<Id>((k + shape.size()) % axes.size());
    return permuted(out, shaped(out, result, joined(shape, rows)), axes);
  }

  Assumptions& assumptions_;
  tuning::Target target_;
  const tuning::Options& options_;
};

}  // namespace

ir::Graph plan_nests(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target,
                     const tuning::Options& options, Nests& nests) {
  TilePlanner plan_tile(assumptions, target, options);
  return transform::replace_nests(graph, [&](Rewriter& out, const ir::Node& nest) {
    if (options.forces("tiles", "off")) return transform::batch(out, nest);
    TilePlanner::Outcome outcome = plan_tile(out, nest, nests.tiles);
    if (Refs* results = std::get_if<Refs>(&outcome)) return std::move(*results);
    nests.batched.push_back({{"not a tile program: " + std::string(std::get<std::string_view>(outcome)), nest.source},
                             collect(analysis::nodes_within(graph, nest.as<ir::Control>()->body()),
                                     [&](Id id) { return graph.nodes[id].source; })});
    return transform::batch(out, nest);
  });
}

void remark_on_batches(Plan& plan, const Nests& nests) {
  for (const Nests::Batched& batch : nests.batched) {
    const auto is_in_batch = [&](const Kernel::Origin& origin) {
      return std::ranges::any_of(batch.sources, [&](Location source) {
        return source.file == origin.source.file && source.line == origin.source.line;
      });
    };
    const auto first = std::ranges::find_if(
        plan.kernels, [&](const Kernel& kernel) { return std::ranges::any_of(kernel.origins, is_in_batch); });
    if (first != plan.kernels.end()) first->remarks.push_back(batch.remark);
  }
}

}  // namespace keel::detail::plan
