// Issues the loads of several rounds of a loop together, where their places do not depend on its state.
//
// A GPU thread that loads, computes and loads again waits for memory in each round. Few rows cannot hide that.
#include <algorithm>

#include "analysis/accesses.hpp"
#include "codegen/tiles/writer.hpp"

namespace keel::detail::codegen {
namespace {

/// For the loads that are in flight, and for the copies of the body.
constexpr int max_registers = 64, max_unrolled_cost = 1024, max_rounds = 32;

/// The buffers and scalars that a block sets.
std::set<plan::Slot> set_in(const plan::Plan& plan, const plan::Block& block) {
  std::set<plan::Slot> slots;
  for (const plan::Variable parameter : block.parameters) slots.insert(parameter.slot);
  for (const plan::Step& step : block.steps) {
    if (const auto* compute = std::get_if<plan::Compute>(&step.action))
      slots.insert(compute->results.begin(), compute->results.end());
    if (const auto* transfer = std::get_if<plan::Transfer>(&step.action)) slots.insert(transfer->to);
    const auto* launch = std::get_if<plan::Launch>(&step.action);
    for (const plan::Argument& argument :
         launch != nullptr ? plan.kernels[launch->kernel].arguments : std::vector<plan::Argument>{}) {
      if (argument.role == plan::Argument::Role::write) slots.insert(argument.slot);
    }
  }
  return slots;
}

}  // namespace

TileWriter::Lookahead TileWriter::find_lookahead(const plan::Block& body) const {
  const auto is_control = [](const plan::Step& step) { return std::holds_alternative<plan::Control>(step.action); };
  // A compiler for CPU cores takes minutes over a body that has many copies of a barrier.
  if (!is_for_gpu_ || (program_.team > 1 && !program_.has_warps) || std::ranges::any_of(body.steps, is_control))
    return {};
  std::set<Slot> late = set_in(plan_, body);
  late.erase(body.parameters[0].slot);
  std::set<ir::Id> changing;
  for (const Slot slot : late) {
    if (program_.local_of.contains(slot)) changing.insert(program_.local_of.at(slot));
  }
  const auto is_late = [&](Slot slot) { return late.contains(slot); };

  Lookahead ahead;
  int registers = 0, cost = 1;
  bool may_have_failed = false;
  const auto look_at = [&](const plan::Kernel& step, const plan::Stage& stage, bool is_shared_out) {
    const ir::Function& function = *stage.function;
    const std::int64_t items = ceil_div(program_.size_of(stage.space).most, program_.team);
    cost += static_cast<int>(std::min<std::int64_t>(items * ir::cost_of(function), max_unrolled_cost));
    may_have_failed = may_have_failed || function.may_fail();
    if (may_have_failed || !is_shared_out || items > 4 || program_.size_of(stage.space).least == 0 ||
        std::ranges::any_of(stage.space, is_late) || (program_.team == 1 && items > 1))
      return;
    std::vector<bool> is_early(function.values.size());
    ir::Ids loads;
    for (ir::Id id = 0; id < is_early.size(); ++id) {
      const ir::Instruction& value = function[id];
      is_early[id] = value.home == 0 && !ir::is_control(value.op) &&
                     std::ranges::all_of(value.operands, [&](ir::Id operand) { return bool{is_early[operand]}; });
      if (value.op == Op::parameter)
        is_early[id] =
            is_early[id] && std::ranges::count(std::span(function.parameters()).last(stage.given()), id) == 0;
      const Slot slot = value.op == Op::argument || value.op == Op::load
                            ? step.arguments[function[value.op == Op::load ? value.operands[0] : id].immediate].slot
                            : ir::none;
      const bool is_array = program_.local_of.contains(slot);
      if (value.op == Op::argument)
        is_early[id] = !is_late(slot) && !(is_array && changing.contains(program_.local_of.at(slot)));
      if (value.op == Op::load && is_early[id] && is_array && program_.local(slot).home >= plan::Local::Home::scratch)
        loads.push_back(id);
    }
    registers += static_cast<int>(loads.size() * items);
    if (!loads.empty()) ahead.loads.emplace_back(&step, &stage, loads);
  };
  for (const plan::Step& step : body.steps) {
    if (const auto* compute = std::get_if<plan::Compute>(&step.action)) {
      may_have_failed = may_have_failed || compute->function->may_fail();
      if (may_have_failed || compute->function->has_loop() || std::ranges::any_of(compute->arguments, is_late))
        continue;
      ahead.computes.push_back(compute);
      for (const Slot result : compute->results) late.erase(result);
    } else if (const auto* launch = std::get_if<plan::Launch>(&step.action)) {
      const plan::Kernel& kernel = plan_.kernels[launch->kernel];
      look_at(kernel, kernel.produce, !kernel.consume || (program_.team > 1 && plan::is_of_whole_space(kernel)));
      if (kernel.consume) look_at(kernel, *kernel.consume, std::holds_alternative<plan::FoldSkeleton>(kernel.skeleton));
    }
  }
  if (ahead.loads.empty()) return {};
  const int usual = std::clamp(std::min(max_registers / registers, max_unrolled_cost / cost), 1, max_rounds);
  ahead.rounds = static_cast<int>(sizes_.get("tile.register_tile_size", usual, {1, max_rounds}));
  return ahead;
}

void TileWriter::write_rounds_ahead(int loop, const plan::Block& body, const Lookahead& ahead, const Body& round) {
  const auto name_of = [](std::size_t stage, ir::Id load) { return fmt::format("early{}_{}", stage, load); };
  const auto for_each_round = [&](const Body& write) {
    block(fmt::format("UNROLL for (int ahead = 0; ahead < {}; ++ahead)", ahead.rounds), [&] {
      line("{} = turn{} + ahead;", scalar(body.parameters[0].slot), loop);
      write();
    });
  };
  block(fmt::format("NO_UNROLL for (; turn{0} < end{0} && (u64)end{0} - (u64)turn{0} >= {1}; turn{0} += {1})", loop,
                    ahead.rounds),
        [&] {
          for (std::size_t k = 0; const auto& [step, stage, loads] : ahead.loads) {
            const bool has_items = program_.team > 1 && !stage->space.empty();
            for (const ir::Id load : loads) {
              line("{} {}[{}][{}];", ir::name_of((*stage->function)[load].type), name_of(k, load), ahead.rounds,
                   program_.items_for(stage->space));
              loaded_[stage][load] = fmt::format("{}[ahead][{}]", name_of(k, load), has_items ? "e" : "0");
            }
            ++k;
          }
          for_each_round([&] {
            for (const plan::Compute* compute : ahead.computes) write_compute(*compute);
            for (const auto& early : ahead.loads) {
              const plan::Stage& stage = *std::get<1>(early);
              const ir::Ids& loads = std::get<2>(early);
              for_each(stage.space, true, false, [&](const Position& position) {
                const Code code =
                    code_of(*std::get<0>(early), *stage.function,
                            joined(Names{position.flat}, position.coordinates, Names(stage.given(), "0")), loads);
                add_code(code);
                assign(collect(loads, [&](ir::Id load) { return loaded_.at(&stage).at(load); }), code.results);
              });
            }
          });
          for_each_round(round);
        });
  loaded_.clear();
}

}  // namespace keel::detail::codegen
