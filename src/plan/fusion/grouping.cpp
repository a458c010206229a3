#include "plan/fusion/grouping.hpp"

#include <algorithm>
#include <set>

#include "analysis/operators.hpp"
#include "analysis/uses.hpp"
#include "ir/operands.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ref;

bool contains(const ir::Ids& ids, Id id) { return std::ranges::find(ids, id) != ids.end(); }

/// The shape that a node's kernel goes through.
std::span<const Ref> space_of(const ir::Graph& graph, const ir::Node& node) {
  return is_producer(node) || node.as<ir::Call>() != nullptr ? node.shape() : graph[node.inputs()[0]].shape();
}

/// Whether a map loads a row of a tile program, and that row is short: `pin_small_extents` makes constants only of such
/// lengths. A core transposes the row into its lanes block by block, which it cannot do inside a fold or a scan.
bool is_short_row(const ir::Graph& graph, const ir::Node& node) {
  return node.as<ir::Map>() != nullptr && node.as<ir::Map>()->is_stored && node.rank() == 1 &&
         graph[node.shape()[0]].as<ir::Constant>() != nullptr;
}

}  // namespace

bool is_basic_total(const ir::Node& node) {
  const auto* fold = node.as<ir::Fold>();
  return fold != nullptr && node.rank() == 0 &&
         !analysis::OperatorTraits(fold->combine.get(), node.types.size()).basic.empty();
}

Grouping::Grouping(const ir::Graph& graph, const Placement& placement, const Equalities& equalities, const Uses& uses,
                   const Updates& updates, const Inlining& inlining, const tuning::Target& target,
                   const Options& options)
    : graph_(graph),
      placement_(placement),
      equalities_(equalities),
      uses_(uses),
      updates_(updates),
      inlining_(inlining),
      options_(options),
      joins_siblings_(!options.forces("sibling_fusion", "off")),
      joins_scatters_(joins_siblings_ && target.permutes_with_atomics),
      users_(graph.user_counts()),
      group_of_(graph.nodes.size(), ir::none),
      ready_(graph.nodes.size()),
      is_output_(placement.numbering().count()) {
  for (const ir::Graph::Region& region : graph.regions) mark_used(region.results);
  std::map<Id, ir::Ids> followers;
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    if (inlining.is_inlined(id) || node.as<ir::Parameter>() != nullptr) continue;
    if (placement.is_host({id, 0}) || node.as<ir::Result>() != nullptr) {
      ready_[id] = latest(node.as<ir::Result>() != nullptr ? node.inputs() : node.captures(), node.home);
      mark_used(node.captures());
      if (node.as<ir::Result>() != nullptr && graph[node.inputs()[0]].as<ir::Filter>() != nullptr) {
        groups_[group_of_[node.inputs()[0].node]].results.push_back(id);
      }
    } else if (node.as<ir::Control>() != nullptr || node.as<ir::Reshape>() != nullptr ||
               node.as<ir::Exchange>() != nullptr) {
      ready_[id] = id + 1;
      mark_used(node.all);
      for (const Id region : ir::regions_of(node)) mark_used(graph.regions[region].results);
    } else if (const std::optional<Id> partner = later_partner(id)) {
      mark_used(needs_of(id).others);
      extend(followers[*partner], joined(ir::Ids{id}, followers[id]));
    } else {
      add(id);
      for (const Id follower : followers.contains(id) ? followers[id] : ir::Ids{}) add(follower);
    }
  }
}

void Grouping::mark_used(std::span<const Ref> values) {
  for (const Ref value : values) {
    is_output_[placement_.numbering()(value)] = true;
    if (group_of_[value.node] != ir::none) groups_[group_of_[value.node]].is_awaited = true;
  }
}

Grouping::Needs Grouping::needs_of(Id id) const {
  Needs needs;
  std::set<std::pair<Id, bool>> seen;
  std::vector<std::pair<Id, bool>> waiting{{id, true}};
  while (!waiting.empty()) {
    const Id reader = waiting.back().first;
    const bool node_is_aligned = waiting.back().second;
    waiting.pop_back();
    needs.has_stencil = needs.has_stencil || (node_is_aligned && uses_.neighbours(reader) > 0);
    uses_.for_each(reader, [&](Ref operand, Use use) {
      const bool aligned = node_is_aligned && use == Use::aligned && !placement_.is_known(operand);
      if (!inlining_.is_inlined(operand.node)) {
        (aligned ? needs.aligned : needs.others).push_back(operand);
        extend(needs.others, graph_[operand].shape());
        if (use != Use::buffer) needs.loaded.push_back(operand);
      } else if (seen.emplace(operand.node, aligned).second) {
        waiting.emplace_back(operand.node, aligned);
        needs.inlined.push_back(operand.node);
      }
    });
  }
  return needs;
}

Id Grouping::latest(std::span<const Ref> values, Id region) const {
  Id place = 0;
  for (const Ref value : values) {
    if (graph_[value].home == region) place = std::max(place, ready_[value.node]);
  }
  return place;
}

/// Whether a collective can share a kernel with permutes: it is one by atomics, or a fold of everything in any order.
/// The operators run side by side, so a fold's also sees values that are only meant for a permute's.
bool Grouping::suits_scatters(Id id) const {
  const ir::Node& node = graph_.nodes[id];
  const ir::Function* combine = ir::function_of(node.operation);
  if (combine == nullptr || combine->may_fail() || combine->has_loop()) return false;
  const analysis::OperatorTraits traits(combine, node.types.size());
  if (const auto* permute = node.as<ir::Permute>())
    return permute->collides && !traits.basic.empty() && analysis::suits_atomics(combine, node.types, options_);
  return node.as<ir::Fold>() != nullptr && node.rank() == 0 && traits.commutes;
}

/// Whether a node and a group make a kernel with permutes, in which no member needs another's result in full, or
/// reads an array that a permute could otherwise update in place.
bool Grouping::joins_scatters(const FusionGroup& group, Id id, const Needs& needs) const {
  const ir::Node& node = graph_.nodes[id];
  const auto is_permute = [&](Id member) { return graph_.nodes[member].as<ir::Permute>() != nullptr; };
  const ir::Ids collectives = joined(group.collectives, is_producer(node) ? ir::Ids{} : ir::Ids{id});
  if (!joins_scatters_ || std::ranges::none_of(collectives, is_permute) || group.space.empty() || group.has_stencil ||
      group.nests || needs.has_stencil || is_nesting(node))
    return false;
  const auto is_own = [&](Ref value) { return group_of_[value.node] == group_of_[group.first]; };
  const auto is_own_result = [&](Ref value) { return is_own(value) && !contains(group.producers, value.node); };
  const auto is_read = [&](Ref array) {
    return group.reads.contains(array) || std::ranges::count(needs.loaded, array) > 0;
  };
  return equalities_(space_of(graph_, node)) == group.space && std::ranges::none_of(needs.others, is_own) &&
         std::ranges::none_of(needs.aligned, is_own_result) && std::ranges::all_of(collectives, [&](Id member) {
           return suits_scatters(member) &&
                  (!is_permute(member) || std::ranges::none_of(ir::into(graph_.nodes[member]), is_read));
         });
}

Grouping::Admission Grouping::admit(FusionGroup& group, Id id, const Needs& needs) {
  constexpr std::string_view has_other_form = "the two need kernels of different kinds";
  const ir::Node& node = graph_.nodes[id];
  if (!(group.bulk + inlining_.bulk(id)).fits()) return "together they have more code or arguments than a kernel may";
  if (!is_producer(node) && is_short_row(graph_, graph_.nodes[group.first])) return has_other_form;
  if (joins_scatters(group, id, needs) && (!updates_.stands_alone(id) || !group.is_awaited))
    return is_producer(node) ? &group.producers : &group.collectives;
  if (updates_.stands_alone(id)) return "it writes in place, after the other readers of its array";
  bool reads_producers = false;
  bool reads_results = false;
  for (const Ref operand : needs.aligned) {
    if (group_of_[operand.node] != group_of_[group.first]) continue;
    if (graph_[operand].as<ir::Permute>() != nullptr) return has_other_form;
    (contains(group.producers, operand.node) ? reads_producers : reads_results) = true;
  }
  const auto if_so = [&](bool can_join, ir::Ids& list) { return can_join ? Admission(&list) : has_other_form; };
  const ir::Node* collective = group.collectives.empty() ? nullptr : &graph_.nodes[group.collectives.back()];
  if (collective != nullptr && collective->as<ir::Call>() != nullptr) return has_other_form;
  if (reads_results || (collective != nullptr && is_producer(node) && node.rank() == 0 && collective->rank() == 0)) {
    const auto loops = [&](Id member) {
      const ir::Function* function = ir::function_of(graph_.nodes[member].operation);
      return function != nullptr && function->has_loop();
    };
    if (loops(id) || std::ranges::any_of(needs.inlined, loops))
      return "it has a loop, which might not end on the results of a kernel that has failed";
    return if_so(is_producer(node) && !reads_producers && !needs.has_stencil &&
                     ir::combining_of(collective->operation) != nullptr,
                 group.consumers);
  }
  // A stencil keeps a kernel in which its interior runs without tests.
  if (is_producer(node)) {
    if (collective == nullptr) return &group.producers;
    const bool suits = !is_nesting(node) && (!needs.has_stencil || (group.has_stencil && is_basic_total(*collective)));
    return if_so(suits && (reads_producers || collective->as<ir::Fold>() != nullptr), group.producers);
  }
  const auto* fold = node.as<ir::Fold>();
  const bool has_its_space = equalities_(space_of(graph_, node)) == group.space;
  if (group.has_stencil && !(is_basic_total(node) && has_its_space))
    return "only a plain fold of a whole array can join a stencil";
  if (collective == nullptr)
    return if_so(!group.nests && node.as<ir::Call>() == nullptr && (reads_producers || fold != nullptr),
                 group.collectives);
  const auto* other = collective->as<ir::Fold>();
  return if_so(joins_siblings_ && graph_.nodes[group.collectives[0]].as<ir::Permute>() == nullptr && fold != nullptr &&
                   other != nullptr && !fold->segmented && !other->segmented && fold->first_axis == other->first_axis &&
                   fold->end_axis == other->end_axis && has_its_space,
               group.collectives);
}

/// Whether it is a map that only gives a result of its branch or loop.
bool Grouping::is_next_state(Id id) const {
  const ir::Node& node = graph_.nodes[id];
  return node.home != 0 && users_[id] == 1 && node.as<ir::Map>() != nullptr && !inlining_.is_inlined(id) &&
         std::ranges::count(graph_.regions[node.home].results, id, &Ref::node) > 0;
}

/// Nothing waits for an update such as `x + alpha * p`. So it goes with a later one that reads `p` too, as in CG.
std::optional<Id> Grouping::later_partner(Id id) const {
  const ir::Node& node = graph_.nodes[id];
  if (!joins_siblings_ || node.rank() == 0 || !is_next_state(id)) return std::nullopt;
  const auto arrays_of = [&](Id reader) {
    std::set<Ref> arrays;
    std::ranges::copy_if(needs_of(reader).aligned, std::inserter(arrays, arrays.end()),
                         [&](Ref ref) { return graph_[ref].rank() > 0; });
    return arrays;
  };
  const std::set<Ref> own = arrays_of(id);
  if (own.size() != 2 || latest(joined(own), node.home) > 0) return std::nullopt;
  for (const Ref result : graph_.regions[node.home].results) {
    if (result.node > id && graph_[result].home == node.home && graph_[result].rank() > 0 &&
        is_next_state(result.node) &&
        std::ranges::any_of(arrays_of(result.node), [&](Ref array) { return own.contains(array); }))
      return result.node;
  }
  return std::nullopt;
}

void Grouping::add(Id id) {
  const ir::Node& node = graph_.nodes[id];
  const Needs needs = needs_of(id);
  const ir::Refs space = equalities_(space_of(graph_, node));
  const Id barrier = latest(needs.others, node.home);
  const Id operand = latest(needs.aligned, node.home);

  ir::Ids candidates;
  if (operand > barrier) candidates.push_back(group_of_[operand - 1]);
  const auto sibling = latest_over_.find({node.home, space});
  if (joins_siblings_ && sibling != latest_over_.end()) {
    const FusionGroup& group = groups_[sibling->second];
    if (group.first + 1 > std::max(barrier, operand) || (!group.is_awaited && joins_scatters(group, id, needs)))
      candidates.push_back(sibling->second);
  }
  // A counter need not have a launch of its own.
  const auto total = latest_total_.find(node.home);
  if (joins_siblings_ && space.empty() && total != latest_total_.end() && is_next_state(id) &&
      groups_[total->second].first + 1 > std::max(barrier, operand))
    candidates.push_back(total->second);

  ir::Ids* list = nullptr;
  std::string_view reason =
      operand > 0 && operand <= barrier ? "it also needs what that kernel, or a later one, has made in full" : "";
  for (const Id candidate : candidates) {
    if (candidate == ir::none || list != nullptr) continue;
    const Admission admission = admit(groups_[candidate], id, needs);
    if (const auto* admitted = std::get_if<ir::Ids*>(&admission)) list = *admitted;
    if (list == nullptr && operand > barrier && reason.empty()) reason = std::get<std::string_view>(admission);
    group_of_[id] = candidate;
  }
  if (list == nullptr) {
    latest_over_[{node.home, space}] = group_of_[id] = static_cast<Id>(groups_.size());
    groups_.push_back(
        {.first = id, .space = space, .reason = operand > 0 && group_of_[operand - 1] != ir::none ? reason : ""});
    list = is_producer(node) ? &groups_.back().producers : &groups_.back().collectives;
  }

  FusionGroup& group = groups_[group_of_[id]];
  // Folds stay last.
  list->insert(
      node.as<ir::Permute>() == nullptr
          ? list->end()
          : std::ranges::find_if(*list, [&](Id member) { return graph_.nodes[member].as<ir::Fold>() != nullptr; }),
      id);
  if (barrier > group.first || operand > group.first + 1 || updates_.stands_alone(id)) group.first = id;
  group.reads.insert(needs.loaded.begin(), needs.loaded.end());
  if (!is_producer(node) && space != group.space) {  // Its operands were reshaped, so the size is the same.
    const auto old = latest_over_.find({node.home, std::exchange(group.space, space)});
    if (old != latest_over_.end() && old->second == group_of_[id]) latest_over_.erase(old);
  }
  extend(group.inlined, needs.inlined);
  group.bulk = group.bulk + inlining_.bulk(id);
  group.has_stencil = group.has_stencil || needs.has_stencil;
  group.nests = group.nests || is_nesting(node);
  if (node.as<ir::Fold>() != nullptr && node.rank() == 0) latest_total_[node.home] = group_of_[id];
  for (const Id member : group.first == id ? joined(group.producers, group.collectives, group.consumers) : ir::Ids{id})
    ready_[member] = group.first + 1;
  for (const Ref value : joined(needs.aligned, needs.others)) {
    if (group_of_[value.node] != group_of_[id]) mark_used({&value, 1});
  }
}

}  // namespace keel::detail::plan
