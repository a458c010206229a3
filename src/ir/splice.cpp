#include "ir/splice.hpp"

#include <algorithm>
#include <unordered_map>

#include "support/utility.hpp"

namespace keel::detail::ir {
namespace {

Ids regions_down_to(const Function& function, Id region) {
  Ids around;
  for (; region != none; region = function.regions[region].parent) around.insert(around.begin(), region);
  return around;
}

class Splicer {
 public:
  Splicer(Builder& builder, const Function& function, std::span<const Id> roots, const Substitute& substitute,
          const Order* order = nullptr)
      : builder_(builder),
        function_(function),
        substitute_(substitute),
        order_(order),
        needed_(needed_by(function, roots)),
        copy_(function.values.size(), none) {}

  void copy_region(Id region, std::span<const Id> arguments) {
    const Function::Region& source = function_.regions[region];
    for (std::size_t k = 0; k < arguments.size(); ++k) copy_[source.parameters[k]] = arguments[k];
    if (order_ == nullptr) return copy_values(source.body);
    for (const Ids& batch : (*order_)[region])
      function_[batch[0]].op == Op::reduce ? copy_folds(batch) : copy_values(batch);
  }

  /// Copies what is needed of a region and of those around it.
  void copy_up_to(Id region, std::span<const Id> roots, const std::function<std::optional<Id>(Id)>& given) {
    needed_ = needed_by(function_, roots, [&](Id id) { return (copy_[id] = given(id).value_or(none)) != none; });
    for (Id id = 0; id < needed_.size(); ++id) needed_[id] = needed_[id] && copy_[id] == none;
    for (const Id inner : regions_down_to(function_, region)) copy_region(inner, {});
  }

  void jam(std::span<const Id> folds, int factor) {
    jammed_ = folds;
    jam_factor_ = factor;
  }

  [[nodiscard]] Ids copies(std::span<const Id> ids) const {
    return collect(ids, [&](Id id) { return copy_[id]; });
  }

 private:
  void copy_values(const Ids& ids) {
    for (const Id id : ids) {
      if (needed_[id]) copy_[id] = copy_value(id);
    }
  }

  Id copy_value(Id id) {
    const Instruction& value = function_[id];
    Ids operands = copies(value.operands);
    if (const auto supplied = substitute_ ? substitute_(id, operands) : std::nullopt) return *supplied;
    switch (value.op) {
      case Op::constant: return builder_.constant(value.type, value.immediate);
      case Op::argument: return builder_.argument(value.type, value.immediate);
      case Op::cast:
      case Op::bit_cast: return builder_.cast(value.type, operands[0], value.op);
      case Op::load: return builder_.load(operands[0], std::span(operands).subspan(1));
      case Op::check:
        return builder_.check(operands[0], std::span(operands).subspan(1), function_.sites[value.immediate]);
      case Op::result: return control_results_.at(value.operands[0])[value.immediate];
      case Op::branch:
      case Op::while_loop:
      case Op::for_loop: control_results_[id] = copy_control(value, std::move(operands)); return none;
      case Op::reduce: std::ranges::count(jammed_, id) > 0 ? copy_jammed(id) : copy_folds({id}); return none;
      default: return builder_.apply(value.op, std::move(operands));
    }
  }

  Ids results_of(Id region, std::span<const Id> arguments) {
    copy_region(region, arguments);
    return copies(function_.regions[region].results);
  }

  /// Whether a side of a branch is quicker to compute than to jump over, and harmless to compute in vain. A branch
  /// between two such sides becomes a `select`, so that both spellings give the same code.
  [[nodiscard]] bool is_trivial(Id side) const {
    constexpr int max_cost = 6;
    int cost = 0;
    for (const Id id : function_.regions[side].body) {
      const Op op = function_[id].op;
      if (op > Op::select) return false;
      cost += info(op).cost;
    }
    return cost <= max_cost;
  }

  Ids copy_control(const Instruction& value, Ids operands) {
    if (value.op == Op::branch && std::ranges::all_of(value.regions, [&](Id side) { return is_trivial(side); })) {
      Ids results = results_of(value.regions[0], {});
      const Ids others = results_of(value.regions[1], {});
      for (std::size_t k = 0; k < results.size(); ++k) results[k] = builder_.select(operands[0], results[k], others[k]);
      return results;
    }
    if (value.op == Op::branch) {
      return builder_.branch(
          operands[0], [&] { return results_of(value.regions[0], {}); },
          [&] { return results_of(value.regions[1], {}); });
    }
    std::array regions = value.regions;
    for (Id& region : regions) {
      if (region == none) continue;
      const Id source = std::exchange(region, builder_.open_region());
      const Ids parameters = builder_.parameters(types_of(function_, function_.regions[source].parameters));
      if (value.op == Op::for_loop && builder_.constant_of(operands[0]).value_or(~Word{0}) <= highest(Type::i64)) {
        builder_.assume_inside(parameters[0], operands[1]);
      }
      builder_.close_region(results_of(source, parameters));
    }
    return builder_.control(value.op, std::move(operands), regions);
  }

  /// Nested folds of one length become one, with their fields side by side and the guards of all.
  void copy_folds(const Ids& folds) {
    const auto length_of = [&](Id fold) { return copy_[function_[fold].operands[0]]; };
    const auto width_of = [&](Id fold) { return function_.regions[function_[fold].regions[0]].results.size(); };
    Id length = length_of(folds[0]);
    for (const Id fold : folds) {
      for (Id other = length_of(fold); other != length_of(folds[0]) && builder_[other].op == Op::guard;
           other = builder_[other].operands[1]) {
        length = builder_.apply(Op::guard, {builder_[other].operands[0], length});
      }
    }

    const Id produce = builder_.open_region();
    const Id index = builder_.parameter(Type::i64);
    builder_.assume_inside(index, builder_.unguarded(length));
    Ids element;
    for (const Id fold : folds) extend(element, results_of(function_[fold].regions[0], {&index, 1}));
    builder_.close_region(element);

    const Id combine = builder_.open_region();
    const std::vector<Type> types = collect(element, [&](Id id) { return builder_[id].type; });
    const Ids left = builder_.parameters(types);
    const Ids right = builder_.parameters(types);
    Ids combined;
    for (const Id fold : folds) {
      const auto own = [&](std::span<const Id> all) { return all.subspan(combined.size(), width_of(fold)); };
      extend(combined, results_of(function_[fold].regions[1], joined(own(left), own(right))));
    }
    builder_.close_region(combined);

    const Ids totals = builder_.control(Op::reduce, {length}, {produce, combine});
    std::span<const Id> rest = totals;
    for (const Id fold : folds)
      control_results_[fold] = joined(std::exchange(rest, rest.subspan(width_of(fold))).first(width_of(fold)));
  }

  /// Past the end, the last step computes the last element again and leaves it out.
  void copy_jammed(Id fold) {
    Builder& b = builder_;
    const auto [element_region, combine_region] = function_[fold].regions;
    const Id length = copy_[function_[fold].operands[0]];
    const Id end = b.unguarded(length);
    const Id last = b.subtract(end, b.integer(1));
    const Id produce = b.open_region();
    const Id first = b.multiply(b.parameter(Type::i64), b.integer(jam_factor_));
    Ids total;
    Ids tokens;
    for (int k = 0; k < jam_factor_; ++k) {
      const Id wanted = b.add(first, b.integer(k));
      const Id index = k == 0 ? first : b.apply(Op::min, {wanted, last});
      b.assume_inside(index, end);
      const Ids element = results_of(element_region, {&index, 1});
      const Ids combined = k == 0 ? element : results_of(combine_region, joined(total, element));
      total.resize(element.size());
      for (std::size_t field = 0; field < total.size(); ++field) {
        total[field] =
            k == 0 ? element[field] : b.select(b.apply(Op::less, {wanted, end}), combined[field], total[field]);
        if (b[element[field]].may_fail) tokens.push_back(b.cast(Type::boolean, element[field]));
      }
    }
    // Each element's failure counts, used or not. Saying so lets the folds inside them be merged.
    for (const Id token : tokens) {
      for (Id& field : total) field = b.apply(Op::guard, {token, field});
    }
    b.close_region(total);

    const Id combine = b.open_region();
    b.close_region(
        results_of(combine_region, b.parameters(types_of(function_, function_.regions[combine_region].parameters))));
    const Id steps = b.apply(Op::divide, {b.add(length, b.integer(jam_factor_ - 1)), b.integer(jam_factor_)});
    control_results_[fold] = b.control(Op::reduce, {steps}, {produce, combine});
  }

  Builder& builder_;
  const Function& function_;
  const Substitute& substitute_;
  const Order* order_;
  std::span<const Id> jammed_;
  int jam_factor_ = 1;
  std::vector<bool> needed_;
  Ids copy_;
  std::unordered_map<Id, Ids> control_results_;
};

}  // namespace

Ids splice(Builder& builder, const Function& function, std::span<const Id> arguments, std::span<const Id> roots,
           const Substitute& substitute) {
  ensure(arguments.size() == function.parameters().size(), "a function spliced with the wrong number of arguments");
  Splicer splicer(builder, function, roots, substitute);
  splicer.copy_region(0, arguments);
  return splicer.copies(roots);
}

Ids splice_inner(Builder& builder, const Function& function, std::span<const Id> arguments, Id region,
                 std::span<const Id> inner_arguments, std::span<const Id> roots, const Substitute& substitute) {
  Splicer splicer(builder, function, roots, substitute);
  for (const Id inner : regions_down_to(function, region))
    splicer.copy_region(inner, inner == 0 ? arguments : inner == region ? inner_arguments : std::span<const Id>());
  return splicer.copies(roots);
}

Ids splice_given(Builder& builder, const Function& function, Id region, std::span<const Id> roots,
                 const std::function<std::optional<Id>(Id)>& given, const Substitute& substitute) {
  Splicer splicer(builder, function, {}, substitute);
  splicer.copy_up_to(region, roots, given);
  return splicer.copies(roots);
}

FunctionPtr rewritten(const Function& function,
                      const std::function<std::optional<Id>(Builder&, Id, const Ids&)>& substitute) {
  Builder builder;
  const Ids parameters = collect(function.parameters(),
                                 [&](Id id) { return builder.parameter(function[id].type, function[id].immediate); });
  Ids results = splice(builder, function, parameters, function.results(),
                       [&](Id id, const Ids& operands) { return substitute(builder, id, operands); });
  return std::move(builder).finish(std::move(results));
}

FunctionPtr jammed(const Function& function, std::span<const Id> folds, int factor) {
  Builder builder;
  const Substitute nothing;
  Splicer splicer(builder, function, function.results(), nothing);
  splicer.jam(folds, factor);
  splicer.copy_region(0, builder.parameters(types_of(function, function.parameters())));
  return std::move(builder).finish(splicer.copies(function.results()));
}

FunctionPtr reordered(const Function& function, const Order& order) {
  Builder builder;
  const Substitute nothing;
  Splicer splicer(builder, function, function.results(), nothing, &order);
  splicer.copy_region(0, builder.parameters(types_of(function, function.parameters())));
  return std::move(builder).finish(splicer.copies(function.results()));
}

}  // namespace keel::detail::ir
