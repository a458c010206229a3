#include "plan/tiles/locals.hpp"

#include <algorithm>
#include <set>

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;

class Assigner {
 public:
  Assigner(TileProgram& program, const Decisions& decisions)
      : program_(program), plan_(program.plan), decisions_(decisions) {}

  Ids run(std::size_t supplied) {
    for (const Variable parameter : std::span(plan_.blocks[0].parameters).first(supplied)) {
      if (!is_array(parameter.slot)) continue;
      const auto number = static_cast<std::int64_t>(program_.locals.size());
      program_.locals.push_back({node_of(parameter.slot).types[0], 0, Local::Home::input, number});
      hold(parameter.slot, static_cast<Id>(number));
    }
    for (const Variable blank : std::span(plan_.blocks[0].parameters).subspan(supplied))
      hold(blank.slot, new_local(blank.slot));
    walk(0);
    return collect(plan_.blocks[0].results,
                   [&](Variable result) { return is_array(result.slot) ? local_of(result.slot) : ir::none; });
  }

 private:
  [[nodiscard]] const ir::Node& node_of(Slot slot) const {
    return decisions_.graph[decisions_.placement.numbering().value(slot)];
  }
  [[nodiscard]] bool is_array(Slot slot) const {
    return slot < decisions_.placement.numbering().count() && node_of(slot).rank() > 0;
  }
  [[nodiscard]] Slots shape_of(Slot slot) const { return decisions_.slots(node_of(slot).shape()); }
  [[nodiscard]] Id local_of(Slot slot) const { return program_.local_of.at(slot); }

  void hold(Slot slot, Id local) {
    program_.local_of[slot] = local;
    live_.insert(slot);
  }

  Id new_local(Slot like) {
    program_.locals.push_back({decisions_.graph.type_of(decisions_.placement.numbering().value(like)),
                               program_.size_of(shape_of(like)).most});
    return static_cast<Id>(program_.locals.size() - 1);
  }

  /// The next value of a loop's state goes where the last one was, if that is no longer needed.
  Id local_for(Slot slot) {
    const auto home = homes_.find(slot);
    if (home == homes_.end() || std::ranges::any_of(live_, [&](Slot other) { return local_of(other) == home->second; }))
      return new_local(slot);
    Local& local = program_.locals[home->second];
    local.capacity = std::max(local.capacity, program_.size_of(shape_of(slot)).most);
    return home->second;
  }

  void copy(std::vector<Step>& steps, Slot from, Id to) {
    Local& local = program_.locals[to];
    local.capacity = std::max(local.capacity, program_.size_of(shape_of(from)).most);
    append_copy(program_, steps, local_of(from), to, shape_of(from));
  }

  /// A local with the elements of a buffer, that may be written to.
  Id take_over(std::vector<Step>& steps, Slot slot, bool is_free) {
    const auto shares = [&](Slot other) { return other != slot && local_of(other) == local_of(slot); };
    if (is_free && program_.local(slot).home != Local::Home::input && std::ranges::none_of(live_, shares))
      return local_of(slot);
    const Id local = new_local(slot);
    copy(steps, slot, local);
    return local;
  }

  void walk(Id block) {
    std::vector<Step> steps;
    for (Step& step : std::exchange(plan_.blocks[block].steps, {})) {
      if (const auto* launch = std::get_if<Launch>(&step.action)) place_results(steps, launch->kernel, step.last_uses);
      if (const auto* alias = std::get_if<Alias>(&step.action)) hold(alias->to, local_of(alias->from));
      if (const auto* control = std::get_if<Control>(&step.action))
        control->op == Op::branch ? walk_branch(*control) : walk_loop(steps, *control);
      for (const Slot slot : step.last_uses) live_.erase(slot);
      steps.push_back(std::move(step));
    }
    plan_.blocks[block].steps = std::move(steps);
  }

  void place_results(std::vector<Step>& steps, std::size_t number, const Slots& last_uses) {
    const Kernel kernel = plan_.kernels[number];  // A copy adds kernels.
    for (const Kernel::Allocation& allocation : kernel.allocations) {
      if (is_array(allocation.slot)) hold(allocation.slot, local_for(allocation.slot));
    }
    for (const Permute* permute : kernel.permutes()) {
      for (std::size_t k = 0; k < permute->targets.size(); ++k) {
        const Slot into = permute->into[k];
        const bool is_read = std::ranges::any_of(kernel.arguments, [&](const Argument& argument) {
          return argument.role == Argument::Role::read && argument.slot == into;
        });
        hold(kernel.arguments[permute->targets[k]].slot,
             take_over(steps, into, !is_read && std::ranges::count(last_uses, into) > 0));
      }
    }
  }

  void walk_branch(const Control& branch) {
    const std::set<Slot> before = live_;
    for (const Id side : branch.blocks) {
      walk(side);
      live_ = before;
    }
    for (std::size_t k = 0; k < branch.results.size(); ++k) {
      const Slot first = plan_.blocks[branch.blocks[0]].results[k].slot,
                 second = plan_.blocks[branch.blocks[1]].results[k].slot;
      if (!is_array(first)) continue;
      const Id local = local_of(first) == local_of(second) ? local_of(first) : new_local(first);
      for (const Id side : branch.blocks) {
        if (local != local_of(first)) copy(plan_.blocks[side].steps, plan_.blocks[side].results[k].slot, local);
      }
      hold(branch.results[k].slot, local);
    }
  }

  void walk_loop(std::vector<Step>& steps, const Control& loop) {
    const Id body = loop.blocks[loop.op == Op::while_loop ? 1 : 0];
    const auto parameter = [&](Id block, std::size_t k) {
      return std::span(plan_.blocks[block].parameters).last(loop.initial.size())[k].slot;
    };
    std::map<std::size_t, Id> state;
    for (std::size_t k = 0; k < loop.initial.size(); ++k) {
      const Slot initial = loop.initial[k].slot;
      if (!is_array(initial)) continue;
      hold(parameter(body, k), state[k] = take_over(steps, initial, std::ranges::count(loop.handed_over, initial) > 0));
    }
    for (const Slot slot : loop.handed_over) live_.erase(slot);

    const std::set<Slot> before = live_;
    if (loop.op == Op::while_loop) {
      for (const auto& [k, local] : state) hold(parameter(loop.blocks[0], k), local);
      walk(loop.blocks[0]);
      live_ = before;
    }
    for (const auto& [k, local] : state) homes_.emplace(plan_.blocks[body].results[k].slot, local);
    walk(body);
    end_round(plan_.blocks[body], state);
    live_ = before;
    for (const auto& [k, local] : state) {
      live_.erase(parameter(body, k));
      hold(loop.results[k].slot, local);
    }
  }

  /// Copies the next state into the loop's locals. What lies in another item's local is moved out of the way first.
  void end_round(Block& body, const std::map<std::size_t, Id>& state) {
    std::map<std::size_t, Id> sources;
    for (const auto& [k, local] : state) {
      const Slot next = body.results[k].slot;
      const auto is_its_home = [&](const auto& item) { return item.second == local_of(next); };
      if (local_of(next) != local)
        sources[k] = std::ranges::any_of(state, is_its_home) ? take_over(body.steps, next, false) : local_of(next);
    }
    for (const auto& [k, source] : sources) {
      const Slots shape = shape_of(body.results[k].slot);
      Local& local = program_.locals[state.at(k)];
      local.capacity = std::max(local.capacity, program_.size_of(shape).most);
      append_copy(program_, body.steps, source, state.at(k), shape);
    }
  }

  TileProgram& program_;
  Plan& plan_;
  const Decisions& decisions_;
  std::set<Slot> live_;
  std::map<Slot, Id> homes_;  // For the results of loops' bodies.
};

}  // namespace

void append_copy(TileProgram& program, std::vector<Step>& steps, Id from, Id to, const Slots& shape) {
  const Type type = program.locals[to].type;
  const auto slot_of = [&](Id local) {
    program.plan.initial_scalars.push_back(0);
    const auto slot = static_cast<Slot>(program.plan.initial_scalars.size() - 1);
    program.local_of[slot] = local;
    return slot;
  };
  ir::Builder b;
  const Ids index = b.parameters(std::vector(1 + shape.size(), Type::i64));
  const Id element = b.load(b.argument(type, 0), {index.data(), 1});
  Kernel copy;
  copy.produce = {std::move(b).finish({element}), shape, {1}};
  copy.arguments = {{Argument::Role::read, type, slot_of(from)}, {Argument::Role::write, type, slot_of(to)}};
  program.plan.kernels.push_back(std::move(copy));
  steps.push_back({Launch{program.plan.kernels.size() - 1}});
}

Ids assign_locals(TileProgram& program, const Decisions& decisions, std::size_t supplied) {
  return Assigner(program, decisions).run(supplied);
}

}  // namespace keel::detail::plan
