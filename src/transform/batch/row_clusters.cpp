#include "transform/batch/row_clusters.hpp"

#include <algorithm>

#include "analysis/operators.hpp"
#include "analysis/uses.hpp"
#include "ir/operands.hpp"

namespace keel::detail::transform {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;
using ir::Refs;

/// The shape that a sort, scan or fold goes through, and the first of the last axes that it goes along. That is 0 for
/// any other node.
std::pair<std::span<const Ref>, std::size_t> lines_of(const ir::Graph& graph, const ir::Node& node) {
  if (node.as<ir::Sort>() != nullptr) return {node.shape(), node.rank() - 1};
  const ir::Combining* along = ir::combining_of(node.operation);
  if (along == nullptr || along->segmented) return {};
  const std::span space = graph[node.inputs()[0]].shape();
  return {space, along->end_axis == space.size() && along->first_axis < along->end_axis ? along->first_axis : 0};
}

struct Growing : RowCluster {
  std::size_t max_rank = 0;  // That of the operation that it grew from.
  bool is_open = true;       // Whether no other node has used one of its nodes yet.
};

/// Grows clusters forwards from each operation along rows.
class Clustering {
 public:
  explicit Clustering(const ir::Graph& graph) : graph_(graph) {
    for (Id id = 0; id < graph.nodes.size(); ++id) {
      const ir::Node& node = graph.nodes[id];
      Refs used = joined(node.all);
      for (const Id region : ir::regions_of(node)) extend(used, graph.regions[region].results);
      std::set<Id> read;
      for (const Ref operand : used) {
        if (cluster_of_.contains(operand.node) && clusters[cluster_of_.at(operand.node)].is_open)
          read.insert(cluster_of_.at(operand.node));
      }
      if (!read.empty() && join(id, read)) continue;
      for (const Id k : read) clusters[k].is_open = false;
      const auto [space, first_axis] = lines_of(graph, node);
      if (first_axis == 0) continue;
      clusters.push_back({{joined(space.first(first_axis)), {id}}, space.size()});
      cluster_of_[id] = static_cast<Id>(clusters.size() - 1);
    }
  }

  /// Whether a node has a cluster's rows, and reads the arrays for which `is_member` holds only in its own row.
  [[nodiscard]] bool stays_in_row(const ir::Node& node, const Growing& cluster,
                                  const std::function<bool(Ref)>& is_member) const {
    const std::size_t rank = cluster.rows.size();
    const auto has_rows = [&](const ir::Node& array) {
      return array.rank() >= rank && std::ranges::equal(array.shape().first(rank), cluster.rows);
    };
    if (node.home != graph_.nodes[cluster.members[0]].home || !has_rows(node) || node.rank() > cluster.max_rank ||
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
    if (analysis::is_view(node)) {
      const auto* view = node.as<ir::Reindex>();
      for (std::size_t k = 0; view != nullptr && k < view->axes.size(); ++k) {
        if (k < rank ? view->axes[k] != k || !graph_.is_constant(ir::offset(node, k), 0) ||
                           !graph_.is_constant(ir::step(node, k), 1)
                     : view->axes[k] < rank)
          return false;
      }
      return std::ranges::all_of(node.inputs(), [&](Ref input) { return has_rows(graph_[input]); });
    }
    const ir::Combining* along = ir::combining_of(node.operation);
    const bool is_within_row = along != nullptr ? !along->segmented && along->first_axis >= rank
                                                : node.as<ir::Sort>() != nullptr && node.rank() == rank + 1;
    return is_within_row && std::ranges::none_of(node.captures(), is_member);
  }

  std::vector<Growing> clusters;

 private:
  /// Adds a node to the clusters that it reads, which become one.
  bool join(Id id, const std::set<Id>& read) {
    const ir::Node& node = graph_.nodes[id];
    Growing& first = clusters[*read.begin()];
    const auto is_member = [&](Ref operand) {
      return cluster_of_.contains(operand.node) && read.contains(cluster_of_.at(operand.node));
    };
    const auto is_total = [&](Ref operand) {
      return is_member(operand) && std::ranges::count(clusters[cluster_of_.at(operand.node)].totals, operand.node) > 0;
    };
    const bool is_across =
        folds_rows(node, first) && std::ranges::none_of(joined(node.extras(), node.captures()), is_member);
    if (std::ranges::any_of(node.all, is_total) || !std::ranges::all_of(read, [&](Id k) {
          return clusters[k].rows == first.rows && graph_.nodes[clusters[k].members[0]].home == node.home &&
                 (is_across || stays_in_row(node, clusters[k], is_member));
        }))
      return false;
    for (const Id other : read) {
      if (&clusters[other] == &first) continue;
      for (const Id member : joined(clusters[other].members, clusters[other].totals))
        cluster_of_[member] = *read.begin();
      extend(first.members, std::exchange(clusters[other].members, {}));
      extend(first.totals, std::exchange(clusters[other].totals, {}));
      std::ranges::sort(first.members);
      first.max_rank = std::max(first.max_rank, clusters[other].max_rank);
    }
    (is_across ? first.totals : first.members).push_back(id);
    cluster_of_[id] = *read.begin();
    return true;
  }

  /// Whether it folds all of a cluster's rows into one, by basic operations.
  [[nodiscard]] static bool folds_rows(const ir::Node& node, const Growing& cluster) {
    const auto* fold = node.as<ir::Fold>();
    return fold != nullptr && !fold->segmented && fold->first_axis == 0 && fold->end_axis == cluster.rows.size() &&
           node.checks().empty() && !analysis::OperatorTraits(fold->combine.get(), node.types.size()).basic.empty();
  }

  const ir::Graph& graph_;
  std::map<Id, Id> cluster_of_;
};

/// Decides what becomes of each cluster.
class Selection {
 public:
  Selection(const ir::Graph& graph, analysis::Assumptions& assumptions, const tuning::Target& target,
            const tuning::Options& options, const std::function<bool(Id)>& is_inlined)
      : graph_(graph),
        assumptions_(assumptions),
        is_inlined_(is_inlined),
        clustering_(graph),
        users_(graph.nodes.size()),
        is_for_gpu_(target.teams.max_size > 1),
        is_forced_(options.forces("tiles", "on")) {
    for (Id id = 0; id < graph.nodes.size(); ++id) {
      for (const Ref operand : graph.nodes[id].all) users_[operand.node].insert(id);
      for (const Id region : ir::regions_of(graph.nodes[id])) {
        for (const Ref result : graph.regions[region].results) users_[result.node].insert(id);
      }
    }
    for (const Ref result : graph.regions[0].results) users_[result.node].insert(ir::none);
  }

  std::vector<RowCluster> run() && {
    std::vector<Growing> chosen;
    for (Growing& cluster : clustering_.clusters) {
      if (!cluster.members.empty() && settle(cluster)) chosen.push_back(cluster);
    }
    for (const Growing& cluster : chosen) {
      for (const Id id : joined(cluster.members, cluster.totals, cluster.kept)) taken_.insert(id);
    }
    for (Growing& cluster : chosen) {
      if (count_in_order(cluster) == 0) take_producers(cluster);
    }
    return {chosen.begin(), chosen.end()};
  }

 private:
  /// How many of its members are sorts or scans.
  [[nodiscard]] std::ptrdiff_t count_in_order(const RowCluster& cluster) const {
    return std::ranges::count_if(cluster.members, [&](Id id) {
      return graph_.nodes[id].as<ir::Sort>() != nullptr || graph_.nodes[id].as<ir::Scan>() != nullptr;
    });
  }

  /// False if the cluster is better left as it is.
  bool settle(Growing& cluster) {
    const std::size_t rank = cluster.rows.size();
    const auto is_member = [&](Id id) { return std::ranges::binary_search(cluster.members, id); };
    const auto is_wide = [&](Id id) { return graph_.nodes[id].rank() > rank; };
    const std::ptrdiff_t in_order = count_in_order(cluster);
    if (in_order == 0 && std::ranges::none_of(cluster.members, is_wide)) return false;

    const auto serves_totals = [&](Id id) {
      return std::ranges::all_of(
          users_[id], [&](Id user) { return is_member(user) || std::ranges::count(cluster.totals, user) > 0; });
    };
    if (in_order == 0 && std::ranges::all_of(cluster.members, serves_totals) && suits_blocks(cluster)) return true;
    for (const Id total : std::exchange(cluster.totals, {})) cluster.kept.insert(total);

    bool reads_row_again = false;
    for (const Id id : cluster.members) {
      const ir::Node& node = graph_.nodes[id];
      const auto is_on_chip = [&](Ref operand) {
        return is_member(operand.node) && is_wide(operand.node) && !cluster.kept.contains(operand.node);
      };
      if (is_wide(id) && is_inlined_(id) && std::ranges::none_of(node.all, is_on_chip)) cluster.kept.insert(id);
      reads_row_again = reads_row_again || (is_wide(id) && !is_inlined_(id)) ||
                        (node.as<ir::Fold>() != nullptr && is_member(node.inputs()[0].node));
    }
    // A longer row is better off with the whole device.
    constexpr double max_sorted = tuning::Target::Teams::max_sorted, max_scanned = 1 << 12, max_scanned_in_lanes = 24,
                     max_folded = 1 << 20;
    const auto fits = [&](Id id) {
      const ir::Node& node = graph_.nodes[id];
      if (node.as<ir::Fold>() != nullptr) return is_within(node, cluster, max_folded);
      if (node.as<ir::Scan>() == nullptr) return node.as<ir::Sort>() == nullptr || is_within(node, cluster, max_sorted);
      // A core has a better kernel for one scan alone, unless its vectors can hold many short rows.
      return is_within(node, cluster,
                       is_forced_                      ? max_sorted
                       : !is_for_gpu_ && in_order == 1 ? max_scanned_in_lanes
                                                       : max_scanned);
    };
    return (in_order > 0 || reads_row_again) && std::ranges::all_of(cluster.members, fits);
  }

  bool is_within(const ir::Node& node, const RowCluster& cluster, double limit) {
    const std::optional<ir::Scalar> length =
        assumptions_.size_of(graph_, graph_[node.inputs()[0]].shape().subspan(cluster.rows.size()));
    return length && assumptions_.holds(*length <= assumptions_.real(limit));
  }

  /// One pass in place of two pays if the rows are many, and a team can hold the totals. A core must fill its vectors
  /// from one row.
  bool suits_blocks(const RowCluster& cluster) {
    constexpr double min_rows = 1 << 13, max_width = 1 << 12, min_width_on_core = 512;
    const auto is_wide = [&](Id total) { return graph_.nodes[total].rank() > 0; };
    const auto fits = [&](Id total) {
      const ir::Node& node = graph_.nodes[total];
      return is_within(node, cluster, max_width) &&
             (is_for_gpu_ || is_forced_ || !is_wide(total) || !is_within(node, cluster, min_width_on_core));
    };
    if (std::ranges::none_of(cluster.totals, is_wide)) return false;
    const std::optional<ir::Scalar> count = assumptions_.size_of(graph_, cluster.rows);
    return count && assumptions_.holds(assumptions_.real(is_forced_ ? 1 : min_rows) <= *count) &&
           std::ranges::all_of(cluster.totals, fits);
  }

  /// Adds the maps before its folds, so that a row that several members read is computed once.
  void take_producers(Growing& cluster) {
    constexpr int max_taken = 32;
    const Id last = cluster.last();
    std::set<Id> members(cluster.members.begin(), cluster.members.end()), waiting;
    const auto look_at = [&](Id id) {
      for (const Ref operand : joined(graph_.nodes[id].inputs(), graph_.nodes[id].captures()))
        waiting.insert(operand.node);
    };
    std::ranges::for_each(members, look_at);
    for (int count = 0; !waiting.empty() && count < max_taken;) {
      const Id id = waiting.extract(std::prev(waiting.end())).value();
      const ir::Node& node = graph_.nodes[id];
      const auto is_it = [&](Ref operand) { return operand.node == id; };
      const auto allows = [&](Id user) {
        return members.contains(user) ? clustering_.stays_in_row(graph_.nodes[user], cluster, is_it)
                                      : user > last && cluster.totals.empty() && !taken_.contains(user);
      };
      if (taken_.contains(id) || node.as<ir::Map>() == nullptr || node.as<ir::Map>()->is_stored ||
          node.rank() != cluster.max_rank || !clustering_.stays_in_row(node, cluster, is_it) ||
          !std::ranges::all_of(users_[id], allows))
        continue;
      members.insert(id);
      taken_.insert(id);
      if (is_inlined_(id) && cluster.totals.empty()) cluster.kept.insert(id);
      look_at(id);
      ++count;
    }
    cluster.members = joined(members);
  }

  const ir::Graph& graph_;
  analysis::Assumptions& assumptions_;
  const std::function<bool(Id)>& is_inlined_;
  Clustering clustering_;
  std::vector<std::set<Id>> users_;  // A control node uses its regions' results, and `none` the program's.
  std::set<Id> taken_;
  bool is_for_gpu_, is_forced_;
};

}  // namespace

Id RowCluster::last() const { return std::ranges::max(joined(members, totals, kept)); }

bool has_row_work(const ir::Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const ir::Node& node) { return lines_of(graph, node).second > 0; });
}

std::vector<RowCluster> find_row_clusters(const ir::Graph& graph, analysis::Assumptions& assumptions,
                                          const tuning::Target& target, const tuning::Options& options,
                                          const std::function<bool(Id)>& is_inlined) {
  return Selection(graph, assumptions, target, options, is_inlined).run();
}

}  // namespace keel::detail::transform
