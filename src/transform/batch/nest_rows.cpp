// Finds the work that goes row by row in a graph that was written without nests.
//
//   ys = sort(xs); zs = scan(ys)   →   (ys, zs) = nest(i: y = sort(xs(i, :)); y, scan(y))
#include <algorithm>

#include "ir/splice.hpp"
#include "transform/batch/nests.hpp"

namespace keel::detail::transform {
namespace {

bool is_along_rows(const ir::Node& node) {
  const auto* scan = node.as<ir::Scan>();
  return node.rank() > 1 &&
         (node.as<ir::Sort>() != nullptr || (scan != nullptr && !scan->segmented && scan->end_axis == node.rank()));
}

/// Nodes whose first axes are the same rows, and that read each other only within a row.
struct Cluster {
  Refs rows;
  Ids members;
  bool is_open = true;  // Whether no other node has used one of them yet.
};

class Clustering {
 public:
  Clustering(const ir::Graph& graph, const std::function<bool(const ir::Node&)>& is_seed) : graph_(graph) {
    for (Id id = 0; id < graph.nodes.size(); ++id) {
      const ir::Node& node = graph.nodes[id];
      std::set<Id> read;
      for (const Ref operand : values_used_by(node)) {
        if (cluster_of.contains(operand.node) && clusters[cluster_of.at(operand.node)].is_open)
          read.insert(cluster_of.at(operand.node));
      }
      const bool joins = !read.empty() && std::ranges::all_of(read, [&](Id k) {
        return clusters[k].rows == clusters[*read.begin()].rows && can_join(node, k);
      });
      if (joins) {
        for (const Id other : read) merge(*read.begin(), other);
        add(*read.begin(), id);
        continue;
      }
      for (const Id k : read) clusters[k].is_open = false;
      if (!is_seed(node)) continue;
      clusters.push_back({joined(node.shape().first(node.rank() - 1)), {}});
      add(static_cast<Id>(clusters.size() - 1), id);
    }
  }

  std::vector<Cluster> clusters;
  std::map<Id, Id> cluster_of;

 private:
  [[nodiscard]] Refs values_used_by(const ir::Node& node) const {
    Refs used = joined(node.all);
    const auto* control = node.as<ir::Control>();
    for (const Id region : control != nullptr ? control->regions : std::array{ir::none, ir::none}) {
      if (region != ir::none) extend(used, graph_.regions[region].results);
    }
    return used;
  }

  void add(Id cluster, Id node) {
    clusters[cluster].members.push_back(node);
    cluster_of[node] = cluster;
  }

  void merge(Id into, Id other) {
    if (into == other) return;
    for (const Id member : std::exchange(clusters[other].members, {})) add(into, member);
    std::ranges::sort(clusters[into].members);
  }

  [[nodiscard]] bool can_join(const ir::Node& node, Id number) const {
    const Cluster& cluster = clusters[number];
    const std::size_t rank = cluster.rows.size();
    const auto is_member = [&](Ref operand) {
      return cluster_of.contains(operand.node) && cluster_of.at(operand.node) == number;
    };
    const auto has_rows = [&](const ir::Node& array) {
      return array.rank() >= rank && std::ranges::equal(array.shape().first(rank), cluster.rows);
    };
    if (node.home != graph_.nodes[cluster.members[0]].home || !has_rows(node) || node.rank() > rank + 1 ||
        !node.checks().empty() || std::ranges::any_of(node.extras(), is_member))
      return false;
    if (const auto* map = node.as<ir::Map>()) {
      const ir::Function& function = *map->function;
      return !function.has_nested_fold() && std::ranges::all_of(function.values, [&](const ir::Instruction& load) {
        return load.op != Op::load || !is_member(*ir::operand_of(node, load.operands[0])) ||
               std::ranges::equal(std::span(load.operands).subspan(1, rank),
                                  std::span(function.parameters()).first(rank));
      });
    }
    if (const auto* view = node.as<ir::Reindex>()) {
      for (std::size_t k = 0; k < view->axes.size(); ++k) {
        if (k < rank ? view->axes[k] != k || !graph_.is_constant(ir::offset(node, k), 0) ||
                           !graph_.is_constant(ir::step(node, k), 1)
                     : view->axes[k] < rank)
          return false;
      }
      return std::ranges::all_of(node.inputs(), [&](Ref input) { return has_rows(graph_[input]); });
    }
    const ir::Combining* along = ir::combining_of(node.operation);
    const bool is_on_last_axis = along != nullptr ? !along->segmented && along->first_axis >= rank
                                                  : node.as<ir::Sort>() != nullptr && node.rank() > rank;
    return is_on_last_axis && std::ranges::none_of(node.captures(), is_member);
  }

  const ir::Graph& graph_;
};

/// Writes the members of a cluster for one row.
class RowWriter {
 public:
  RowWriter(Rewriter& out, const Cluster& cluster) : out_(out), rank_(cluster.rows.size()) {
    for (std::size_t k = 0; k < rank_; ++k) index_.push_back(out.add_parameter(Type::i64, {}, false));
    for (const Id id : cluster.members) {
      const ir::Node& node = out.old.nodes[id];
      out.source = node.source;
      out.checks = out(node.checks());
      const Refs made = write(node);
      for (Id k = 0; k < made.size(); ++k) members[{id, k}] = made[k];
    }
  }

  std::map<Ref, Ref> members;

 private:
  Refs shape_of(const ir::Node& node) { return out_(node.shape().subspan(rank_)); }

  Ref row_of(Ref array) {
    if (members.contains(array)) return members.at(array);
    const Refs shape = shape_of(out_.old[array]);
    ir::Reindex view{Ids(rank_, ir::none)};
    Refs placement;
    for (const Ref i : index_) extend(placement, Refs{i, out_.integer(1)});
    for (Id k = 0; k < shape.size(); ++k) {
      view.axes.push_back(k);
      extend(placement, Refs{out_.integer(0), out_.integer(1)});
    }
    return out_.add(view, {out_.old.type_of(array)}, {Refs{out_(array)}, placement, {}, shape})[0];
  }

  Refs write(const ir::Node& node) {
    const Refs inputs = collect(node.inputs(), [&](Ref input) { return row_of(input); });
    if (node.as<ir::Map>() != nullptr) return write_map(node, inputs);
    ir::Operation operation = node.operation;
    const auto rank = static_cast<Id>(rank_);
    std::span extras = node.extras();
    std::visit(
        [&]<class T>(T& op) {
          if constexpr (std::derived_from<T, ir::Combining>) op.first_axis -= rank, op.end_axis -= rank;
          if constexpr (std::same_as<T, ir::Reindex>) {
            op.axes = collect(std::span(op.axes).subspan(rank),
                              [&](Id axis) { return axis == ir::none ? axis : axis - rank; });
            extras = extras.subspan(2 * rank_);
          }
        },
        operation);
    return out_.add(operation, node.types, {inputs, out_(extras), out_(node.captures()), shape_of(node)});
  }

  Refs write_map(const ir::Node& node, const Refs& inputs) {
    const ir::Function& function = *node.as<ir::Map>()->function;
    return out_.map(shape_of(node), [&](ir::FunctionWriter& f) {
      ir::Builder& b = f.builder();
      const Scalars leading = joined(collect(index_, [&](Ref i) { return f.capture(i); }), f.leading(),
                                     collect(inputs, [&](Ref input) { return f.element(input); }));
      const Ids captures = collect(node.captures(), [&](Ref capture) {
        return members.contains(capture) ? ir::none : f.capture(out_(capture)).id();
      });
      const auto load = [&](Id id, const Ids& operands) -> std::optional<Id> {
        if (function[id].op != Op::load || operands[0] != ir::none) return std::nullopt;
        return f
            .load(members.at(*ir::operand_of(node, function[id].operands[0])),
                  ir::scalars(b, std::span(operands).subspan(1 + rank_)))
            .id();
      };
      return ir::scalars(b,
                         ir::splice(b, function, joined(ir::ids_of(b, leading), captures), function.results(), load));
    });
  }

  Rewriter& out_;
  std::size_t rank_;
  Refs index_;
};

}  // namespace

bool has_row_work(const ir::Graph& graph) { return std::ranges::any_of(graph.nodes, is_along_rows); }

ir::Graph nest_rows(const ir::Graph& graph, analysis::Assumptions& assumptions, const tuning::Target& target,
                    const tuning::Options& options) {
  const auto is_within = [&](const ir::Node& node, std::int64_t longest) {
    const std::optional<Scalar> length = assumptions.value_of(graph, node.shape().back());
    return length && assumptions.holds(*length <= longest);
  };
  // A longer row is better off with the whole device.
  constexpr std::int64_t max_sorted = 1 << 14, max_scanned = 1 << 12, max_scanned_in_lanes = 24;
  const bool is_forced = options.forces("tiles", "on");
  Clustering found(graph, [&](const ir::Node& node) {
    return is_along_rows(node) &&
           is_within(node, node.as<ir::Sort>() != nullptr || is_forced ? max_sorted : max_scanned);
  });
  // A core has a better kernel for one scan alone, unless its vectors can hold many short rows.
  std::erase_if(found.cluster_of, [&](const auto& member) {
    const Ids& members = found.clusters[member.second].members;
    const ir::Node& seed = graph.nodes[members[0]];
    return target.teams.max_size == 1 && !is_forced && seed.as<ir::Scan>() != nullptr &&
           !is_within(seed, max_scanned_in_lanes) &&
           std::ranges::count_if(members, [&](Id id) { return is_along_rows(graph.nodes[id]); }) == 1;
  });
  return Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& /*node*/) -> std::optional<Refs> {
    if (!found.cluster_of.contains(id)) return std::nullopt;
    const Cluster& cluster = found.clusters[found.cluster_of.at(id)];
    if (id != cluster.members.back()) return Refs{};

    Refs values;
    for (const Id member : cluster.members) extend(values, graph.results_of(member));
    const Id body = out.region([&] {
      const RowWriter row(out, cluster);
      return collect(values, [&](Ref value) { return row.members.at(value); });
    });
    const Ref nest = out.control(Op::nest, {body, ir::none}, {}, out(cluster.rows));
    for (Id k = 0; k < values.size(); ++k) out.bind(values[k], out.result(nest, k, out(graph[values[k]].shape())));
    return out(graph.results_of(id));
  });
}

}  // namespace keel::detail::transform
