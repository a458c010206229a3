#include "plan/tiles/plan_nests.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/variance.hpp"
#include "keel/detail/operations.hpp"
#include "plan/tiles/draft.hpp"
#include "plan/tiles/extract.hpp"
#include "transform/batch/nests.hpp"
#include "transform/batch/row_clusters.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::plan {
namespace {

using analysis::Assumptions;
using ir::Id;
using ir::Ref;
using ir::Refs;
using ir::Scalar;
using transform::Rewriter;

class TilePlanner {
 public:
  TilePlanner(Assumptions& assumptions, const tuning::Target& target, const tuning::Options& options)
      : assumptions_(assumptions), target_(target), options_(options) {}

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
    if (!prepare_for_team(own.graph, assumptions_))
      return "a team cannot run one of its operations, or the shapes of its results differ";

    const std::size_t rank = ir::index_space(nest).size();
    const auto draft_of = [&](bool recomputes) {
      return std::make_unique<Draft>(own.graph, rank, own.arguments.size(), assumptions_, target_, options_,
                                     tuning::Target::Recomputing{.freely = recomputes});
    };
    std::unique_ptr<Draft> draft = draft_of(false);
    if (!draft->is_bounded) return "one of its extents has no known bound";
    if (const auto reason = choose_team(draft->program, draft->outputs, rows, target_, options_)) return *reason;
    if (has_inner_nest && draft->program.scratch_bytes > 0) return "its inner nests do not fit the chip";
    if (own.has_strided_rows && !transposes && draft->program.reads_along_rows())
      return tile(out, nest, rows, true, programs);
    // A GPU computes a long row again faster than it stores it.
    if (draft->program.scratch_bytes > 0 && draft->program.team > 1) {
      std::unique_ptr<Draft> other = draft_of(true);
      if (other->is_bounded && !choose_team(other->program, other->outputs, rows, target_, options_) &&
          other->program.scratch_bytes < draft->program.scratch_bytes)
        draft = std::move(other);
    }
    return call(out, nest, own, draft->decisions(), std::move(draft->program), programs);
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
    return out.transposed(array, with_last(axes, argument.last_axis));
  }

  static Ref shaped(Rewriter& out, Ref result, const Refs& shape) {
    return out.add(ir::Result{}, {out.graph.type_of(result)}, {.inputs = {&result, 1}, .shape = shape})[0];
  }

  static Ref with_rows_first(Rewriter& out, Ref result, Refs rows, Refs shape, Ref size) {
    if (rows.size() + shape.size() > max_rank) std::tie(rows, shape) = std::pair{Refs{out.product(rows)}, Refs{size}};
    ir::Ids axes(rows.size() + shape.size());
    for (Id k = 0; k < axes.size(); ++k) axes[k] = static_cast<Id>((k + shape.size()) % axes.size());
    return out.transposed(shaped(out, result, joined(shape, rows)), axes);
  }

  Assumptions& assumptions_;
  const tuning::Target& target_;
  const tuning::Options& options_;
};

Nests::Batched refusal_of(const ir::Graph& graph, const ir::Node& nest, std::string_view reason) {
  return {{"not a tile program: " + std::string(reason), nest.source},
          collect(analysis::nodes_within(graph, nest.as<ir::Control>()->body()),
                  [&](Id id) { return graph.nodes[id].source; })};
}

std::vector<transform::RowCluster> clusters_of(const ir::Graph& graph, Assumptions& assumptions,
                                               const tuning::Target& target, const tuning::Options& options) {
  std::optional<Inlining> inlining;
  return transform::find_row_clusters(graph, assumptions, target, options, [&](Id id) {
    if (!inlining) {
      const Placement placement(graph, target.replays_loops);
      const Equalities equalities(graph, placement, &assumptions);
      inlining.emplace(graph, placement, Uses(graph, equalities, assumptions), Updates(graph));
    }
    return inlining->is_inlined(id);
  });
}

}  // namespace

ir::Graph plan_nests(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target,
                     const tuning::Options& options, Nests& nests) {
  TilePlanner plan_tile(assumptions, target, options);
  return transform::replace_nests(graph, [&](Rewriter& out, const ir::Node& nest) {
    if (options.forces("tiles", "off")) return transform::batch(out, nest);
    TilePlanner::Outcome outcome = plan_tile(out, nest, nests.tiles);
    if (Refs* results = std::get_if<Refs>(&outcome)) return std::move(*results);
    nests.batched.push_back(refusal_of(graph, nest, std::get<std::string_view>(outcome)));
    return transform::batch(out, nest);
  });
}

// A cluster that no team suits stays as it was written, so the others are then planned again without it.
ir::Graph plan_rows(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target,
                    const tuning::Options& options, Nests& nests) {
  using namespace transform;
  TilePlanner plan_tile(assumptions, target, options);
  for (std::vector clusters = clusters_of(graph, assumptions, target, options); !clusters.empty();) {
    const ir::Graph nested = prune(simplify(specialise(nest_rows(graph, clusters, target), assumptions)));
    TilePrograms programs = nests.tiles;
    std::vector<RowCluster> accepted;
    std::size_t met = 0;
    const ir::Graph planned = replace_nests(nested, [&](Rewriter& out, const ir::Node& nest) -> std::optional<Refs> {
      const RowCluster& cluster = clusters[met++];
      TilePlanner::Outcome outcome = plan_tile(out, nest, programs);
      if (Refs* results = std::get_if<Refs>(&outcome)) return accepted.push_back(cluster), std::move(*results);
      nests.batched.push_back(refusal_of(nested, nest, std::get<std::string_view>(outcome)));
      return std::nullopt;
    });
    ensure(met == clusters.size(), "a cluster of rows has lost its nest");
    if (accepted.size() == met) {
      nests.tiles = std::move(programs);
      return prune(simplify(specialise(planned, assumptions)));
    }
    clusters = std::move(accepted);
  }
  return graph;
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
