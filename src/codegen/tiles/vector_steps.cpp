// The steps of a tile program in which a core's vectors run along a row, and not across rows.
#include <algorithm>

#include "analysis/accesses.hpp"
#include "codegen/c_text.hpp"
#include "codegen/tiles/writer.hpp"
#include "codegen/vector_fold.hpp"

namespace keel::detail::codegen {

using Home = plan::Local::Home;

// A long row has several vectors of totals, since each must wait for its last operation.
void TileWriter::fold_in_parts(const plan::Kernel& step, Space along, const Names& totals, bool has_neutral,
                               const std::function<Position(const std::string&)>& position_of) {
  constexpr int many_parts = 4 * plan::vector_parts;
  const plan::Bounds bounds = program_.size_of(along);
  const bool is_long = (has_neutral ? bounds.most : bounds.least) >= 4 * std::int64_t{many_parts};
  VectorFold{.types = step.value_types,
             .length = size_of(along),
             .parts = is_long ? many_parts : plan::vector_parts,
             .may_reach_back = bounds.least >= plan::vector_parts,
             .starts_from_elements = !has_neutral,
             .line = [&](const std::string& text) { line("{}", text); },
             .block = [&](const std::string& head, const Body& body) { block(head, body); },
             .element = [&](const std::string& k) { return run_stage(step, step.produce, position_of(k)); },
             .combine = [&](const Names& into, const Names& later) { assign(into, combine(step, into, later)); }}
      .write(totals);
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
    // A local that is shorter than the space is only read under a branch, and has no whole blocks beyond its end.
    if (home != Home::input && program_.local(slot).capacity < program_.size_of(stage.space).most) return false;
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
