// Writes an update as a permute, which touches only the slice, or as a choice for each element, which fuses and tiles.
//
//   update(x, k, v)   →   permute(x, [k], [v])      or      generate { i == k ? v : x(i) }
//
// It is a choice where the whole array is gone through anyway: if the slice is most of it, or if a loop makes or reads
// all of it in each round, as for a point source or a fixed edge.
#include <algorithm>

#include "analysis/loops.hpp"
#include "analysis/updates.hpp"
#include "analysis/uses.hpp"
#include "ir/splice.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

/// Each update in a chain of choices adds a test to every element.
constexpr int max_choices = 16;

Refs as_permute(Rewriter& out, const ir::Node& update, bool writes_once) {
  const Ids& axes = update.as<ir::Update>()->axes;
  const bool is_point = out[update.inputs()[0]].rank() == 0;
  const Refs shape = is_point ? Refs{out.integer(1)} : out.shape_of(update.inputs()[0]);
  const Refs inputs = out.map(shape, [&](ir::FunctionWriter& f) {
    Scalar target(f.builder(), f.builder().integer(0));
    for (std::size_t k = 0; k < axes.size(); ++k) {
      target = target * f.capture(update.shape()[k]) + f.capture(ir::offset(update, k));
      if (axes[k] != ir::none) target = target + f.leading()[axes[k]] * f.capture(ir::step(update, k));
    }
    return is_point ? joined(Scalars{target}, collect(update.inputs(), [&](Ref value) { return f.capture(value); }))
                    : Scalars{target};
  });
  return out.add(ir::Permute{.collides = false, .writes_once = writes_once, .may_skip = false}, update.types,
                 {is_point ? inputs : joined(inputs, update.inputs()), ir::into(update), {}, update.shape()});
}

/// The function of an update as a choice. Where a small update's values read an array of the same shape at the place
/// that they replace, they use the element at the map's own index. So that array need not be stored, and can be tiled.
class Choice {
 public:
  Choice(ir::FunctionWriter& writer, const ir::Graph& graph, const ir::Node& update, Assumptions& assumptions,
         bool is_small)
      : f_(writer), graph_(graph), update_(update), assumptions_(assumptions), is_small_(is_small) {}

  Scalars write() { return on_axis(0, {}); }

  /// Whether the values read the array itself nowhere else.
  [[nodiscard]] bool is_local() const { return is_local_; }

  /// The nodes that were written into the function, and that use the array itself.
  [[nodiscard]] const std::set<Id>& readers() const { return readers_; }

 private:
  /// The tests are nested, so that a compiler can move those of the first axes out of a loop along the last.
  Scalars on_axis(std::size_t k, const Scalars& within) {
    if (k == update_.rank()) return collect(update_.inputs(), [&](Ref field) { return value(field, within, 0); });
    const Scalar i = f_.leading()[k], first = offset(k);
    const Id axis = update_.as<ir::Update>()->axes[k];
    const Ref count = axis != ir::none ? graph_[update_.inputs()[0]].shape()[axis] : Ref{};
    const auto rest = [&] { return on_axis(k + 1, axis != ir::none ? joined(within, Scalars{i - first}) : within); };
    if (axis != ir::none && assumptions_.are_equal(graph_, count, update_.shape()[k])) return rest();
    return ir::branch(axis != ir::none ? inside(i - first, f_.capture(count)) : equal(i, first), rest,
                      [&] { return collect(ir::into(update_), [&](Ref field) { return f_.element(field); }); });
  }

  /// Offsets 0 and 1 become constants, so that `analysis::Edges` sees a test of an edge and keeps it out of the
  /// interior.
  Scalar offset(std::size_t k) {
    const std::optional<Scalar> given = assumptions_.value_of(graph_, ir::offset(update_, k));
    for (std::int64_t position = 0; given && position < 2; ++position) {
      if (assumptions_.holds(equal(*given, position))) return {f_.builder(), f_.builder().integer(position)};
    }
    return f_.capture(ir::offset(update_, k));
  }

  [[nodiscard]] bool is_target(Ref array) const { return std::ranges::count(ir::into(update_), array) > 0; }

  [[nodiscard]] bool is_grid(Ref array) const {
    const auto are_equal = [&](Ref a, Ref b) { return assumptions_.are_equal(graph_, a, b); };
    return is_target(array) || std::ranges::equal(graph_[array].shape(), update_.shape(), are_equal);
  }

  [[nodiscard]] bool reads_grid(Ref array, int depth) const {
    constexpr int max_depth = 6;
    const ir::Node& node = graph_[array];
    if (is_grid(array)) return true;
    return depth < max_depth && node.home == update_.home && node.checks().empty() &&
           (node.as<ir::Map>() != nullptr || node.as<ir::Reindex>() != nullptr) && !analysis::is_nesting(node) &&
           std::ranges::any_of(joined(node.inputs(), node.captures()), [&](Ref operand) {
             return graph_[operand].home == update_.home && reads_grid(operand, depth + 1);
           });
  }

  /// Whether an index is the coordinate, given that the element is one of the slice.
  bool is_coordinate(const Scalar& index, std::size_t k) {
    if (index.id() == f_.leading()[k].id()) return true;
    if (update_.as<ir::Update>()->axes[k] != ir::none) return false;
    const std::optional<Ref> captured = f_.captured(index);
    if (captured) return assumptions_.are_equal(graph_, *captured, ir::offset(update_, k));
    const std::optional<ir::Word> word = f_.builder().constant_of(index.id());
    const std::optional<Scalar> given = assumptions_.value_of(graph_, ir::offset(update_, k));
    return word && given && assumptions_.holds(equal(*given, ir::from_word<std::int64_t>(*word)));
  }

  Scalar value(Ref array, const Scalars& index, int depth) {
    if (!is_small_ || !reads_grid(array, depth)) return f_.load(array, index);
    if (is_grid(array)) {
      bool is_here = true;
      for (std::size_t k = 0; k < index.size(); ++k) is_here = is_here && is_coordinate(index[k], k);
      is_local_ = is_local_ && (is_here || !is_target(array));
      return is_here ? f_.element(array) : f_.load(array, index);
    }
    const ir::Node& node = graph_[array];
    if (std::ranges::any_of(node.all, [&](Ref operand) { return is_target(operand); })) readers_.insert(array.node);
    if (const auto* view = node.as<ir::Reindex>()) {
      Scalars from;
      for (const Id axis : view->axes) {
        const Scalar first = f_.capture(ir::offset(node, from.size()));
        from.push_back(axis == ir::none ? first : index[axis] * f_.capture(ir::step(node, from.size())) + first);
      }
      return value(node.inputs()[array.result], from, depth + 1);
    }
    ir::Builder& b = f_.builder();
    const ir::Function& function = *node.as<ir::Map>()->function;
    Ids arguments = ir::ids_of(b, index);
    for (const Ref input : node.inputs()) arguments.push_back(value(input, index, depth + 1).id());
    for (const Ref capture : node.captures())
      arguments.push_back(graph_[capture].rank() > 0 ? ir::none : value(capture, {}, depth + 1).id());
    const auto load = [&](Id id, const Ids& operands) -> std::optional<Id> {
      if (function[id].op != Op::load) return std::nullopt;
      return value(*ir::operand_of(node, function[id].operands[0]), ir::scalars(b, std::span(operands).subspan(1)),
                   depth + 1)
          .id();
    };
    return {b, ir::splice(b, function, arguments, {&function.results()[array.result], 1}, load)[0]};
  }

  ir::FunctionWriter& f_;
  const ir::Graph& graph_;
  const ir::Node& update_;
  Assumptions& assumptions_;
  bool is_small_, is_local_ = true;
  std::set<Id> readers_;
};

class UpdateLowering {
 public:
  UpdateLowering(const ir::Graph& graph, Assumptions* assumptions)
      : graph_(graph),
        assumptions_(assumptions),
        owners_(analysis::find_owners(graph)),
        users_(graph.user_counts()),
        is_swept_(graph.nodes.size()) {
    for (auto id = static_cast<Id>(graph.nodes.size()); id-- > 0;) {
      const ir::Node& node = graph.nodes[id];
      if (node.as<ir::Update>() != nullptr && is_swept_[id]) is_swept_[ir::into(node)[0].node] = true;
      for (const Ref operand : analysis::is_producer(node) ? joined(node.inputs(), node.captures()) : Refs{}) {
        if (graph[operand].home == node.home && node.rank() > 0 && is_most_of(node.shape(), graph[operand].shape()))
          is_swept_[operand.node] = true;
      }
    }
  }

  std::optional<Refs> operator()(Rewriter& out, Id id, const ir::Node& old) {
    if (old.as<ir::Update>() == nullptr) return std::nullopt;
    const ir::Node node = out.translated(old);
    const bool is_small = !is_most_of(graph_[old.inputs()[0]].shape(), old.shape());
    out.checks = joined(node.checks());
    if (assumptions_ == nullptr || !suits_choice(id, old, is_small)) return as_permute(out, node, writes_once(id, old));
    return out.map(joined(node.shape()),
                   [&](ir::FunctionWriter& f) { return Choice(f, out.graph, node, *assumptions_, is_small).write(); });
  }

 private:
  [[nodiscard]] bool is_most_of(std::span<const Ref> part, std::span<const Ref> whole) const {
    if (assumptions_ == nullptr || part.size() != whole.size()) return false;
    const std::optional<Scalar> first = assumptions_->size_of(graph_, part),
                                second = assumptions_->size_of(graph_, whole);
    return first && second && assumptions_->holds(*second < *first + *first);
  }

  bool suits_choice(Id id, const ir::Node& node, bool is_small) {
    for (std::size_t k = 0; k < node.rank(); ++k) {
      if (!graph_.is_constant(ir::step(node, k), 1)) return false;
    }
    const Id into = ir::into(node)[0].node;
    const ir::Node& array = graph_.nodes[into];
    const int before = choices_.contains(into) ? choices_.at(into) : 0;
    if (is_small) {
      const bool is_made = before > 0 || array.as<ir::Map>() != nullptr;
      if (node.home == 0 || array.home != node.home || before == max_choices || !(is_made || is_swept_[id]))
        return false;
      ir::FunctionWriter trial(graph_, std::vector(node.rank(), Type::i64));
      Choice choice(trial, graph_, node, *assumptions_, true);
      choice.write();
      if (!choice.is_local() || (!is_swept_[id] && users_[into] > 1 + std::ssize(choice.readers()))) return false;
    }
    choices_[id] = before + 1;
    return true;
  }

  /// Whether it only fills a loop's state, with another slice in each round.
  [[nodiscard]] bool writes_once(Id id, const ir::Node& node) const {
    const auto loop =
        node.home != 0 ? analysis::CountedLoop::of(graph_, graph_.nodes[owners_[node.home]]) : std::nullopt;
    const auto is_filled = [&](Ref result) {
      const Ref array = ir::into(node)[result.result];
      const auto item = std::ranges::find(loop->state, array);
      return item != loop->state.end() && users_[array.node] == 1 &&
             loop->results[item - loop->state.begin()] == result;
    };
    if (!loop || users_[id] > 1 || !std::ranges::all_of(graph_.results_of(id), is_filled)) return false;
    for (std::size_t k = 0; k < node.rank(); ++k) {
      if (node.as<ir::Update>()->axes[k] == ir::none && analysis::counts_rounds(graph_, *loop, ir::offset(node, k)))
        return true;
    }
    return false;
  }

  const ir::Graph& graph_;
  Assumptions* assumptions_;
  Ids owners_;
  std::vector<int> users_;
  std::vector<bool> is_swept_;           // Whether its own region goes on to read most of it.
  std::unordered_map<Id, int> choices_;  // For an update that became a choice: how many are in a row.
};

}  // namespace

ir::Graph lower_updates(const ir::Graph& graph, Assumptions* assumptions) {
  return Rewriter::run(graph, UpdateLowering(graph, assumptions));
}

}  // namespace keel::detail::transform
