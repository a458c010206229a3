#include "plan/fusion/nested_folds.hpp"

#include <algorithm>
#include <map>

#include "ir/splice.hpp"
#include "support/utility.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;

/// Whether a failure of each value is sure to be one of the function, or of the loop that the value stands in.
std::vector<bool> find_certain(const ir::Function& function) {
  std::vector<bool> certain(function.values.size());
  mark_certain(function, 0, certain);
  for (const ir::Instruction& value : function.values) {
    if (ir::is_loop(value.op)) mark_certain(function, value.regions[0], certain);
  }
  return certain;
}

class Siblings {
 public:
  explicit Siblings(const ir::Function& function)
      : function_(function),
        certain_(find_certain(function)),
        rounds_(function.values.size()),
        order_(function.regions.size()) {
    for (Id region = 0; region < order_.size(); ++region) arrange(region);
  }

  [[nodiscard]] bool found_any() const { return found_any_; }
  [[nodiscard]] const ir::Order& order() const { return order_; }

 private:
  /// The latest round of what a value, or anything inside it, uses from `region`.
  [[nodiscard]] int round_before(const ir::Instruction& value, Id region) const {
    int round = 0;
    const auto use = [&](const Ids& ids) {
      for (const Id id : ids) round = std::max(round, function_[id].home == region ? rounds_[id] : 0);
    };
    use(value.operands);
    for (const Id inner : value.regions) {
      if (inner == ir::none) continue;
      use(function_.regions[inner].results);
      for (const Id id : function_.regions[inner].body) round = std::max(round, round_before(function_[id], region));
    }
    return round;
  }

  /// Merged folds fail together, so a guard around one must not matter to the other.
  [[nodiscard]] bool can_merge(Id a, Id b) const {
    const Id length = function_[a].operands[0];
    const Id other = function_[b].operands[0];
    const auto fails_inside = [&](Id fold) {
      return std::ranges::any_of(function_[fold].regions, [&](Id region) {
        return std::ranges::any_of(function_.regions[region].results, [&](Id id) { return function_[id].may_fail; });
      });
    };
    const bool start_together = length == other || (certain_[length] && certain_[other]);
    return function_.unguarded(length) == function_.unguarded(other) &&
           ((certain_[a] && certain_[b]) || (start_together && !fails_inside(a) && !fails_inside(b)));
  }

  /// A fold starts a round after all it needs, so the folds of one round are independent.
  void arrange(Id region) {
    std::map<int, std::vector<Ids>> folds;
    std::map<int, Ids> others{{0, {}}};
    for (const Id id : function_.regions[region].body) {
      const bool is_fold = function_[id].op == Op::reduce;
      const int round = rounds_[id] = round_before(function_[id], region) + (is_fold ? 1 : 0);
      if (!is_fold) {
        others[round].push_back(id);
        continue;
      }
      std::vector<Ids>& batches = folds[round];
      const auto batch = std::ranges::find_if(batches, [&](const Ids& known) {
        return std::ranges::all_of(known, [&](Id member) { return can_merge(member, id); });
      });
      found_any_ = found_any_ || batch != batches.end();
      (batch != batches.end() ? *batch : batches.emplace_back()).push_back(id);
    }
    for (const auto& [round, ids] : others) {
      extend(order_[region], folds[round]);
      if (!ids.empty()) order_[region].push_back(ids);
    }
  }

  const ir::Function& function_;
  std::vector<bool> certain_;
  std::vector<int> rounds_;
  ir::Order order_;
  bool found_any_ = false;
};

void add_lengths(const ir::Function& function, Id region, NestedSkeleton& skeleton) {
  for (const Id id : function.regions[region].body) {
    const ir::Instruction& value = function[id];
    if (value.op != Op::reduce) {
      for (const Id inner : value.regions) {
        if (inner != ir::none) add_lengths(function, inner, skeleton);
      }
      continue;
    }
    const ir::Instruction& length = function[function.unguarded(value.operands[0])];
    if (length.op == Op::argument) {
      skeleton.length_arguments.push_back(static_cast<Id>(length.immediate));
    } else if (length.op == Op::constant) {
      skeleton.fixed_length = std::max(skeleton.fixed_length, ir::from_word<std::int64_t>(length.immediate));
    } else {
      skeleton.lengths_vary = true;
    }
  }
}

}  // namespace

void mark_certain(const ir::Function& function, Id region, std::vector<bool>& certain) {
  const auto mark = [&](std::span<const Id> values) {
    for (const Id value : values) certain[value] = certain[value] || function[value].home == region;
  };
  mark(function.regions[region].results);
  const Ids& body = function.regions[region].body;
  for (std::size_t k = body.size(); k-- > 0;) {
    const ir::Instruction& value = function[body[k]];
    if (certain[body[k]]) mark(std::span(value.operands).first(value.op == Op::select ? 1 : value.operands.size()));
  }
}

std::int64_t min_shared_length(const tuning::Options& options, std::int64_t usual) {
  if (options.forces("nested", "group")) return 0;
  return options.forces("nested", "thread") ? std::numeric_limits<std::int64_t>::max()
                                            : options.sizes.get("nested.least_length", usual);
}

ir::FunctionPtr merge_sibling_folds(ir::FunctionPtr function) {
  // Folds inside merged ones become siblings in their turn.
  while (function->has_nested_fold()) {
    const Siblings siblings(*function);
    if (!siblings.found_any()) break;
    function = ir::reordered(*function, siblings.order());
  }
  return function;
}

NestedSkeleton nested_skeleton(const ir::Function& function) {
  NestedSkeleton skeleton;
  add_lengths(function, 0, skeleton);
  return skeleton;
}

}  // namespace keel::detail::plan
