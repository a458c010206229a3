// The steps of a tile program in which a core's vectors run along a row, and not across rows.
#include <algorithm>

#include "analysis/accesses.hpp"
#include "codegen/c_text.hpp"
#include "codegen/tiles/writer.hpp"

namespace keel::detail::codegen {

using Home = plan::Local::Home;

// A long row has several vectors of totals, since each must wait for its last operation.
void TileWriter::fold_in_parts(const plan::Kernel& step, Space along, const Names& totals, bool has_neutral,
                               const std::function<Position(const std::string&)>& position_of) {
  constexpr int many_parts = 4 * plan::vector_parts;
  const plan::Bounds bounds = program_.size_of(along);
  const int most =
      (has_neutral ? bounds.most : bounds.least) >= 4 * std::int64_t{many_parts} ? many_parts : plan::vector_parts;
  const std::string length = size_of(along);
  const auto parts_at = [&](std::string_view index) {
    Names parts;
    while (parts.size() < totals.size()) parts.push_back(fmt::format("parts{}[{}]", parts.size(), index));
    return parts;
  };
  const auto for_each_part = [&](int count, const Body& body) { block(fmt::format("FOR_EACH_PART({})", count), body); };
  const auto add_parts = [&] { add_to_line(step, position_of("(done + part)"), parts_at("part"), ""); };

  // The last step reaches back into the one before it, and leaves out what it repeats.
  const auto add_rest = [&] {
    if (bounds.least < plan::vector_parts)
      return block(fmt::format("FOR_EACH_PART({}) if (done + part < {})", plan::vector_parts, length), add_parts);
    line("const int repeated = (int)(done + {0} - {1}); done = {1} - {0};", plan::vector_parts, length);
    for_each_part(plan::vector_parts, [&] {
      const Names parts = parts_at("part"), next = declare_per_lane("next", step.value_types);
      assign(next, parts);
      add_to_line(step, position_of("(done + part)"), next, "");
      for (std::size_t k = 0; k < parts.size(); ++k) line("{0} = (int)part < repeated ? {0} : {1};", parts[k], next[k]);
    });
  };

  for (std::size_t k = 0; k < totals.size(); ++k)
    line("alignas(64) {} {};", stored_name(step.value_types[k]), parts_at(std::to_string(most))[k]);
  for_each_part(most, [&] {
    assign(parts_at("part"), has_neutral ? totals : run_stage(step, step.produce, position_of("part")));
  });
  line("i64 done = {};", has_neutral ? 0 : most);
  for (int count = most; count > 1; count /= 2) {
    if (count == most || count == plan::vector_parts)
      block(fmt::format("for (; done + {0} <= {1}; done += {0})", count, length),
            [&] { for_each_part(count, add_parts); });
    if (count == plan::vector_parts) block(fmt::format("if (done < {})", length), add_rest);
    for_each_part(count / 2, [&] {
      assign(parts_at("part"), combine(step, parts_at("part"), parts_at(fmt::format("{} + part", count / 2))));
    });
  }
  assign(totals, parts_at("0"));
}

/// Whether a map moves rows between the lanes of locals and arrays in which each row's elements lie together.
bool TileWriter::crosses_lanes(const plan::Kernel& step) const {
  const plan::Stage& stage = step.produce;
  if (program_.lanes != plan::vector_parts || stage.space.empty() || stage.displaced || stage.function->has_loop() ||
      program_.size_of(std::span(stage.space).last(1)).least < plan::vector_parts)
    return false;
  const ir::Function& function = *stage.function;
  const analysis::Accesses accesses(function);
  const ir::Ids along{function.parameters()[0], function.parameters().back()};
  bool crosses = false;
  for (const ir::Instruction& load : function.values) {
    const Slot slot = load.op == Op::load ? step.arguments[function[load.operands[0]].immediate].slot : ir::none;
    if (!program_.local_of.contains(slot)) continue;
    const ir::Id index = load.operands[1];
    const Home home = program_.local(slot).home;
    const bool is_contiguous = home == Home::input && accesses.has_unit_stride(index, along);
    if (home == Home::input ? !is_contiguous && accesses.depends(index, along)
                            : index != along[0] || home == Home::output)
      return false;
    crosses = crosses || (is_contiguous && accesses.form(index).terms().size() > 1);
  }
  for (const ir::Id output : stage.outputs) {
    const plan::Local& local = program_.local(step.arguments[output].slot);
    if (local.home == Home::output && program_.has_rows_last[local.place]) return false;
    crosses = crosses || local.home == Home::output;
  }
  return crosses;
}

/// It goes along each row of a square block, and the locals' parts of that are transposed before and after. The last
/// block reaches back into the one before it.
void TileWriter::write_map_by_blocks(const plan::Kernel& step) {
  const Space space = step.produce.space;
  const std::string width = scalar(space.back());
  std::map<ir::Id, plan::Argument::Role> locals;
  for (const plan::Argument& argument : step.arguments) {
    if (argument.role == plan::Argument::Role::scalar || !program_.local_of.contains(argument.slot)) continue;
    const Home home = program_.local(argument.slot).home;
    if (home == Home::chip || home == Home::scratch) locals[program_.local_of.at(argument.slot)] = argument.role;
  }
  for_each_in_turn(space.first(space.size() - 1), "i", false, [&](const Position& outer) {
    const auto position_of = [&](const std::string& k) {
      return Position{fmt::format("({} * {} + {})", outer.flat, width, k), joined(outer.coordinates, Names{k})};
    };
    const std::string corner = position_of("done").flat;
    block(fmt::format("for (i64 wanted = 0; wanted < {}; wanted += TILE_LANES)", width), [&] {
      line("const i64 done = min_of(wanted, {} - TILE_LANES);", width);
      for (const auto& [local, role] : locals) {
        line("alignas(64) {} block{}[TILE_LANES * TILE_LANES];", stored_name(program_.locals[local].type), local);
        if (role == plan::Argument::Role::read)
          line("transpose_block(block{0}, m{0} + {1} * TILE_LANES);", local, corner);
      }
      is_in_block_ = true;
      block("FOR_EACH_ROW", [&] {
        block("FOR_EACH_PART(TILE_LANES)", [&] { run_stage(step, step.produce, position_of("(done + part)")); });
      });
      is_in_block_ = false;
      for (const auto& [local, role] : locals) {
        if (role == plan::Argument::Role::write)
          line("transpose_block(m{0} + {1} * TILE_LANES, block{0});", local, corner);
      }
    });
  });
}

}  // namespace keel::detail::codegen
