#include "plan/tiles/outline.hpp"

#include <algorithm>

#include "plan/fusion/nested_folds.hpp"
#include "plan/tiles/program.hpp"

namespace keel::detail::plan {

using ir::Id;
using ir::Ids;
using ir::Ref;
using ir::Refs;
using ir::Scalar;
using ir::Scalars;

Outliner::Outliner(const Kernel& kernel, ir::FunctionPtr source, int threads)
    : kept(std::move(source)), function(*kept), certain(function.values.size()) {
  out.source = kernel.source;
  held[function.parameters()[0]] = out.add_parameter(Type::i64, {}, false);
  for (ir::Word k = 0; const Argument& argument : kernel.arguments) {
    const bool is_scalar = argument.role == Argument::Role::scalar;
    if (argument.role != Argument::Role::write)
      arguments_[k] =
          out.add_parameter(argument.type, is_scalar ? Refs{} : Refs{out.integer(Bounds::endless)}, is_scalar);
    ++k;
  }
  if (function.parameters().size() > 1) space = {out.integer(threads)};
  mark_certain(function, 0, certain);
}

Scalars Outliner::evaluate(ir::FunctionWriter& f, Id region, std::span<const Id> roots, const std::map<Id, Id>& given,
                           const ir::Substitute& substitute) const {
  const auto supply = [&](Id id) -> std::optional<Id> {
    if (given.contains(id)) return given.at(id);
    if (held.contains(id)) return f.element(held.at(id)).id();
    if (function[id].op == Op::argument) return f.capture(arguments_.at(function[id].immediate)).id();
    return function[id].op == Op::parameter && function[id].home == 0 ? std::optional(f.leading()[0].id())
                                                                      : std::nullopt;
  };
  return ir::scalars(f.builder(), ir::splice_given(f.builder(), function, region, roots, supply, substitute));
}

Refs Outliner::add_map(Id region, std::span<const Id> roots, const ir::Substitute& substitute) {
  return roots.empty()
             ? Refs{}
             : out.map(space, [&](ir::FunctionWriter& f) { return evaluate(f, region, roots, {}, substitute); });
}

Ids Outliner::results_of(Id control) const {
  Ids results = function.regions[function[control].home].body;
  std::erase_if(results, [&](Id id) { return function[id].op != Op::result || function[id].operands[0] != control; });
  return results;
}

void Outliner::hold_results(Id control, const Refs& values) {
  for (const Id result : results_of(control)) held[result] = values[function[result].immediate];
}

void Outliner::hold(Id region, Ids values) {
  std::erase_if(values, [&](Id id) {
    const Op op = function[id].op;
    return held.contains(id) || op == Op::constant || op == Op::argument || op == Op::parameter || !stands_alone(id);
  });
  const Refs made = add_map(region, values);
  for (std::size_t k = 0; k < values.size(); ++k) held[values[k]] = made[k];
}

Ids Outliner::used_within(Id control) const {
  std::set<Id> used;
  for (const Id region : function[control].regions) {
    for (const Id id : region != ir::none ? ir::free_values(function, region) : Ids{}) used.insert(id);
  }
  return joined(used);
}

std::size_t argument_for(const Kernel& kernel, Slot scalar) {
  const auto is_it = [&](const Argument& argument) {
    return argument.role == Argument::Role::scalar && argument.slot == scalar;
  };
  return static_cast<std::size_t>(std::ranges::find_if(kernel.arguments, is_it) - kernel.arguments.begin());
}

Scalars extents_in(ir::Builder& builder, const Kernel& kernel) {
  return collect(kernel.produce.space, [&](Slot extent) {
    return Scalar(builder, builder.argument(Type::i64, argument_for(kernel, extent)));
  });
}

Ids index_of(const Scalar& flat, std::span<const Scalar> extents) {
  Ids index(1 + extents.size(), flat.id());
  Scalar rest = flat;
  for (std::size_t k = extents.size(); k-- > 1;) {
    const Scalar rows = (rest.as(Type::u64) / extents[k].as(Type::u64)).as(Type::i64);
    index[1 + k] = (rest - rows * extents[k]).id();
    index[1] = (rest = rows).id();
  }
  return index;
}

namespace {

/// Each fold becomes a node that the team shares, and so each branch and loop around one becomes a node too.
class TeamForm : Outliner {
 public:
  explicit TeamForm(const Kernel& kernel) : Outliner(kernel, of_one_index(kernel), 1) {}

  std::optional<ir::Graph> write() && {
    out.graph.regions[0].results = write_region(0);
    return out.graph.has<ir::Fold>() ? std::optional(std::move(out.graph)) : std::nullopt;
  }

 private:
  static ir::FunctionPtr of_one_index(const Kernel& kernel) {
    ir::Builder b;
    const Scalar flat(b, b.parameter(Type::i64));
    const Ids results = ir::splice(b, *kernel.produce.function, index_of(flat, extents_in(b, kernel)));
    return std::move(b).finish(results);
  }

  [[nodiscard]] bool has(Id region, const std::function<bool(Op)>& is_wanted) const {
    return region != ir::none && std::ranges::any_of(function.regions[region].body, [&](Id id) {
             return is_wanted(function[id].op) || has(function[id].regions[0], is_wanted) ||
                    has(function[id].regions[1], is_wanted);
           });
  }

  Refs write_region(Id region) {
    mark_certain(function, region, certain);
    const auto is_fold = [](Op op) { return op == Op::reduce; };
    for (const Id id : function.regions[region].body) {
      const ir::Instruction& value = function[id];
      if (!ir::is_control(value.op)) continue;
      const Ids results = results_of(id);
      const auto within = [&](const auto& is_wanted) {
        return has(value.regions[0], is_wanted) || has(value.regions[1], is_wanted);
      };
      if (!std::ranges::all_of(results, [&](Id result) { return stands_alone(result); })) {
        if (ir::is_loop(value.op) || within(ir::is_loop)) guarded_.push_back(id);
      } else if (needs_guarded_loop(id) || !(value.op == Op::reduce ? has_plain_operator(value) : within(is_fold))) {
        if (ir::is_loop(value.op) || within(ir::is_loop)) hold(region, results);
      } else {
        hold(region, used_within(id));
        hold_results(id, value.op == Op::reduce ? write_fold(value) : write_control(value));
      }
    }
    return add_map(region, function.regions[region].results);
  }

  /// Whether a branch or loop uses the result of a loop that cannot be held, which would then run again in each step.
  [[nodiscard]] bool needs_guarded_loop(Id control) const {
    const std::vector<bool> needed =
        ir::needed_by(function, used_within(control), [&](Id id) { return held.contains(id) || stands_alone(id); });
    return std::ranges::any_of(guarded_, [&](Id loop) { return bool{needed[loop]}; });
  }

  /// A team's operator also runs on garbage, and uses only scalars.
  [[nodiscard]] bool has_plain_operator(const ir::Instruction& fold) const {
    return !has(fold.regions[1], [](Op op) { return op == Op::check || op == Op::load || ir::is_loop(op); }) &&
           std::ranges::all_of(ir::free_values(function, fold.regions[1]), [&](Id id) { return stands_alone(id); });
  }

  Refs write_fold(const ir::Instruction& fold) {
    const ir::Function::Region &element = function.regions[fold.regions[0]],
                               &combine = function.regions[fold.regions[1]];
    const Refs elements = out.map(add_map(fold.home, fold.operands), [&](ir::FunctionWriter& f) {
      return evaluate(f, fold.regions[0], element.results, {{element.parameters[0], f.leading()[0].id()}});
    });
    const std::vector<Type> types = out.types_of(elements);
    ir::FunctionWriter f(out.graph, joined(types, types));
    std::map<Id, Id> operands;
    for (const Id parameter : combine.parameters) operands.emplace(parameter, f.leading()[operands.size()].id());
    const Scalars combined = evaluate(f, fold.regions[1], combine.results, operands);
    const ir::FunctionWriter::Written written = std::move(f).finish(combined);
    return out.add(ir::Fold{{written.function, 0, 1}}, types, {.inputs = elements, .captures = written.captures});
  }

  Refs write_control(const ir::Instruction& control) {
    const Refs operands = add_map(control.home, control.operands);
    std::array regions = control.regions;
    for (Id& region : regions) {
      if (region == ir::none) continue;
      region = out.region([&] {
        for (const Id id : function.regions[region].parameters)
          held[id] = out.add_parameter(function[id].type, {}, false);
        return write_region(region);
      });
    }
    const auto state = operands.begin() + (control.op == Op::branch ? 1 : control.op == Op::for_loop ? 2 : 0);
    const Ref node = out.control(control.op, regions, {state, operands.end()}, {operands.begin(), state});
    Refs results;
    for (Id k = 0; k < out.graph.regions[out[node].as<ir::Control>()->body()].results.size(); ++k)
      results.push_back(out.result(node, k, {}));
    return results;
  }

  Ids guarded_;  // The loops whose failure a `select` may hold back.
};

}  // namespace

std::optional<Outline> outline_for_teams(const Kernel& kernel, int team) {
  std::optional<ir::Graph> graph = TeamForm(kernel).write();
  return graph ? std::optional(Outline{.graph = std::move(*graph), .team = team, .purpose = "for each element"})
               : std::nullopt;
}

}  // namespace keel::detail::plan
