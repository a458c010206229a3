// The order of a tile program's steps: branches, loops, barriers, and stopping after a failure.
#include <algorithm>

#include "codegen/declarations.hpp"
#include "codegen/tiles/writer.hpp"

namespace keel::detail::codegen {

void TileWriter::write_block(ir::Id number) {
  for (const plan::Step& step : plan_.blocks[number].steps) {
    std::visit(Overloaded{[&](const plan::Launch& launch) { write_step(plan_.kernels[launch.kernel]); },
                          [&](const plan::Compute& compute) { write_compute(compute); },
                          [&](const plan::Transfer& transfer) {
                            if (transfer.from != transfer.to) move({{transfer.to}}, {{transfer.from}});
                          },
                          [&](const plan::Control& control) {
                            control.op == Op::branch ? write_branch(control) : write_loop(control);
                          },
                          [](const auto& /*alias*/) {}},
               step.action);
  }
}

void TileWriter::write_compute(const plan::Compute& compute) {
  const auto scalars = [&](const plan::Slots& slots) {
    return collect(slots, [&](Slot slot) { return scalar(slot); });
  };
  const auto write = [&] {
    const Code code = emit(*compute.function, scalars(compute.arguments), compute.function->results(),
                           first_site(kernel_, *compute.function));
    add_code(code);
    assign(scalars(compute.results), code.results);
  };
  scalars_.at(compute.results[0]).is_per_lane ? for_each_lane(write) : block("", write);
  if (compute.function->may_fail()) stop_on_failure(true);
}

/// Assigns the scalars among them, all at once. The arrays have one local on both sides.
void TileWriter::move(const plan::Variables& to, const plan::Variables& from) {
  for (const bool per_lane : {true, false}) {
    std::vector<std::size_t> moved;
    for (std::size_t k = 0; k < to.size(); ++k) {
      if (scalars_.contains(to[k].slot) && scalars_.at(to[k].slot).is_per_lane == per_lane) moved.push_back(k);
    }
    const auto write = [&] {
      for (const std::size_t k : moved)
        line("{} next{} = {};", ir::name_of(scalars_.at(to[k].slot).type), k, scalar(from[k].slot));
      for (const std::size_t k : moved) line("{} = next{};", scalar(to[k].slot), k);
    };
    if (!moved.empty()) per_lane ? for_each_lane(write) : block("", write);
  }
}

void TileWriter::write_branch(const plan::Control& branch) {
  wait_for_all();
  for (const ir::Id side : branch.blocks) {
    block(side == branch.blocks[0] ? fmt::format("if ({})", scalar(branch.extras[0])) : "else", [&] {
      write_block(side);
      move(branch.results, plan_.blocks[side].results);
      wait_for_all();
    });
  }
}

void TileWriter::write_loop(const plan::Control& loop) {
  const ir::Id body = loop.blocks[loop.op == Op::while_loop ? 1 : 0];
  const plan::Variables state = joined(std::span(plan_.blocks[body].parameters).last(loop.initial.size()));
  const auto round = [&] {
    write_block(body);
    move(state, plan_.blocks[body].results);
    wait_for_all();
    if (program_.team > 1) line("REJOIN();");
  };
  move(state, loop.initial);
  wait_for_all();
  if (loop.op == Op::for_loop) {
    write_rounds(loop, round);
  } else {
    block("while (true)", [&] {
      const plan::Block& test = plan_.blocks[loop.blocks[0]];
      move(test.parameters, state);
      write_block(loop.blocks[0]);
      wait_for_all();
      line("if (!{}) break;", scalar(test.results[0].slot));
      round();
    });
  }
  move(loop.results, state);
}

void TileWriter::write_rounds(const plan::Control& loop, const Body& round) {
  const int number = loops_++;
  const plan::Block& body = plan_.blocks[loop.blocks[0]];
  block("", [&] {
    line("i64 turn{} = {};", number, scalar(loop.extras[0]));
    line("const i64 end{} = {};", number, scalar(loop.extras[1]));
    if (const Lookahead ahead = find_lookahead(body); ahead.rounds > 1) write_rounds_ahead(number, body, ahead, round);
    block(fmt::format("{1}for (; turn{0} < end{0}; ++turn{0})", number, is_for_gpu_ ? "NO_UNROLL " : ""), [&] {
      line("{} = turn{};", scalar(body.parameters[0].slot), number);
      round();
    });
  });
}

// Later steps trust what earlier ones gave, as an index or as the bound of a loop.
void TileWriter::stop_on_failure(bool is_known_to_all) {
  if (is_known_to_all && program_.team > 1) line("REJOIN();");
  line("if ({}) return;", is_known_to_all || program_.team == 1 ? "failed" : "any_in_team(failed, words)");
}

/// A barrier, if the step uses what other threads may still be writing, or writes what they may still be using.
void TileWriter::wait_for(const plan::Kernel& step) {
  std::set<ir::Id> reads, writes;
  for (const plan::Argument& argument : step.arguments) {
    if (argument.role == plan::Argument::Role::scalar || !program_.local_of.contains(argument.slot)) continue;
    const plan::Local::Home home = program_.local(argument.slot).home;
    if (home != plan::Local::Home::registers && home != plan::Local::Home::input &&
        home != plan::Local::Home::whole_output)
      (argument.role == plan::Argument::Role::read ? reads : writes).insert(program_.local_of.at(argument.slot));
  }
  const auto meet = [](const std::set<ir::Id>& a, const std::set<ir::Id>& b) {
    return std::ranges::find_first_of(a, b) != a.end();
  };
  if (meet(reads, written_) || meet(writes, written_) || meet(writes, read_)) wait_for_all();
  read_.merge(reads);
  written_.merge(writes);
}

void TileWriter::wait_for_all() {
  if (program_.team > 1 && !(read_.empty() && written_.empty())) line("team_barrier();");
  read_.clear();
  written_.clear();
}

}  // namespace keel::detail::codegen
